"""Models stored in each released format must load, whole, and score as they did.

tests/stored/ has one compressed database for each format version, with a model of each method,
the rows in `new_rows`, and their probabilities in `expected`. When the version changes, add the
new one with `python -m tests.store.test_formats`, and never rewrite an old one.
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


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def stored(request, tmp_path):
    path = tmp_path / "stored.duckdb"
    path.write_bytes(gzip.decompress(archive(request.param).read_bytes()))
    return path


@pytest.mark.parametrize("name", MODELS)
def test_a_stored_model_scores_the_same_from_a_read_only_database(stored, name):
    with duckdb.connect(stored, read_only=True) as con:
        wanted = shares(con.sql(f"from expected.{name}"))
        assert_close(shares(sqlnb.load(name, con=con).predict("new_rows")), wanted)
        assert_close(shares(con.sql(f"from nb_{name}.predict('new_rows')")), wanted)


@pytest.mark.parametrize("name", MODELS)
def test_a_stored_model_gains_todays_tables_and_macros(stored, name):
    with sqlnb.load(name, con=stored) as model:
        con = model.configure().con
        wanted = shares(con.sql(f"from expected.{name}"))
        [(version,)] = con.sql(f"select format_version from nb_{name}.info").fetchall()
        assert version == FORMAT_VERSION
        assert_close(shares(con.sql(model.to_sql("new_rows", inline=False))), wanted)
        scored = con.sql(f"select unnest(nb_{name}.score(r)) from new_rows as r")
        assert_close(shares(scored), wanted)


@pytest.mark.parametrize("name", ["naive", "tuned"])
def test_a_stored_model_updates_and_forgets(stored, name):
    with sqlnb.load(name, con=stored) as model:
        wanted = shares(model.con.sql(f"from expected.{name}"))
        assert model.update(mixed(3, 200), batch="new").rows == 1730
        assert abs(shares(model.predict("new_rows")) - wanted).max() > 1e-3
        assert_close(shares(model.forget(batch="new").predict("new_rows")), wanted)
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
