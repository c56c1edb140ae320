"""Models stored in each released format must load, whole, and score as they did.

tests/stored/ has one compressed database for each format version, with a model of each method,
the rows in `new_rows`, and their probabilities in `expected`. When the version changes, add the
new one with `python -m tests.storage.test_formats`, and never rewrite an old one.
"""

import gzip
import tempfile
from pathlib import Path

import duckdb
import pytest

import sqlnb
from sqlnb.store.tables import FORMAT_VERSION
from tests.helpers import EVERY_KIND, ROOT, assert_close, mixed, shares

SIMPLE = ["colour", "level", "flag", "height", "wait"]
MODELS = {
    "naive": {
        "features": EVERY_KIND,
        "sample_weight": "w",
        "rules": ["height < 172 and colour = red"],
    },
    "against_all": {
        "features": SIMPLE,
        "one_vs_all": True,
        "priors": {"k0": 0.5, "k1": 0.25, "k2": 0.25},
    },
    "tuned": {"features": [*SIMPLE, "note"], "kinds": {"note": "text"}, "method": "tuned"},
    "tree": {"features": SIMPLE, "method": "tree", "max_depth": 4},
    "forest": {"features": SIMPLE, "method": "forest", "max_depth": 3, "n_trees": 3},
}


def archive(version):
    return ROOT / f"tests/stored/format_{version}.duckdb.gz"


@pytest.mark.parametrize("version", [1])
@pytest.mark.parametrize("name", MODELS)
def test_a_stored_model_loads_and_scores_the_same(tmp_path, version, name):
    (tmp_path / "stored.duckdb").write_bytes(gzip.decompress(archive(version).read_bytes()))
    with sqlnb.load(name, con=tmp_path / "stored.duckdb") as model:
        wanted = shares(model.con.sql(f"from expected.{name}"))
        assert_close(shares(model.predict("new_rows")), wanted)
        assert_close(shares(model.con.sql(f"from nb_{name}.predict('new_rows')")), wanted)
        if model.method in ("naive", "tuned"):  # its ledger is whole too
            assert model.forget(batch="later").rows == 1500


def write_archive():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "stored.duckdb")
        with duckdb.connect(path) as con:
            con.from_df(mixed(1, 20)).create("new_rows")
            con.execute("create schema expected")
            for name, options in MODELS.items():
                model = sqlnb.fit(mixed(rows=1500), "y", con=con, name=name, **options)
                if model.method in ("naive", "tuned"):
                    model.update(mixed(2, 30), batch="later")
                model.predict("new_rows").create(f"expected.{name}")
        with archive(FORMAT_VERSION).open("xb") as file:
            file.write(gzip.compress(path.read_bytes()))


if __name__ == "__main__":
    write_archive()
