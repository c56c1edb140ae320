import gzip

import pytest

import sqlnb
from sqlnb.errors import DatabaseError, Notice
from tests.helpers import PENGUINS, disk_of


@pytest.mark.parametrize("name", ["r.csv", "r.csv.gz", "r.ndjson", "r.TSV.zst"])
def test_a_data_file_is_not_taken_for_a_database(put, name):
    content = gzip.compress(b"a\n1\n") if name.endswith(".gz") else b'{"a": 1}\n'
    path = put(content, name)
    with pytest.raises(DatabaseError, match="is a data file"):
        sqlnb.fit(PENGUINS, "species", con=path)
    with pytest.raises(DatabaseError, match="is a data file"):
        sqlnb.list_models(path)
    assert path.read_bytes() == content


def test_closing_on_a_full_disk_says_where_the_model_is(tmp_path):
    model = sqlnb.fit(PENGUINS, "species", method="naive", con=tmp_path / "m.duckdb")
    with pytest.warns(Notice, match=r"\.wal file.*disk is full"), disk_of(20_000):
        model.close()
    with sqlnb.load(con=tmp_path / "m.duckdb") as model:
        assert model.rows == 344
