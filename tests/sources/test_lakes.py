"""URLs, Arrow datasets and Delta tables."""

import glob
import gzip
import logging
import traceback

import deltalake
import duckdb
import pandas as pd
import pyarrow.dataset
import pytest
from fsspec.implementations.memory import MemoryFileSystem

import sqlnb
from sqlnb.errors import DataError
from sqlnb.sources import Reading, open_source
from tests.helpers import assert_close, shares

ROWS = pd.DataFrame(
    {
        "n": range(100),
        "colour": ["red", "blue", "red", "green"] * 25,
        "y": ["a", "b", "a", "a", "b"] * 20,
        "year": [2025] * 50 + [2026] * 50,
    }
)
OPTIONS = {"method": "naive", "kinds": {"year": "categorical"}, "exclude": ["n"]}
SECRET = "s3cr3t"


class Lake(MemoryFileSystem):
    """An object store in memory, whose URLs may carry a password and a signature."""

    protocol = "lake"
    cachable = False

    def __init__(self):
        super().__init__()
        self.store = {}
        self.pseudo_dirs = [""]

    @classmethod
    def _strip_protocol(cls, path):
        name = path.removeprefix("lake://").rpartition("@")[2].partition("?sig=")[0]
        return super()._strip_protocol(name)

    def glob(self, path, **options):
        """A signed URL or a plain name is echoed unchecked, as a remote store may do."""
        is_echoed = "?sig=" in path or not glob.has_magic(path)
        return [path] if is_echoed else super().glob(path, **options)


@pytest.fixture
def lake(con):
    store = Lake()
    con.register_filesystem(store)
    for year, part in ROWS.groupby("year"):
        part = part.drop(columns="year")
        store.pipe(f"parquet/year={year}/0.parquet", part.to_parquet(index=False))
        store.pipe(f"csv/year={year}/0.csv.gz", gzip.compress(part.to_csv(index=False).encode()))
        store.pipe(f"json/year={year}/0.jsonl", part.to_json(orient="records", lines=True).encode())
    store.pipe("parquet/_temporary/0.parquet", b"half written")
    return store


def assert_same_as_the_frame(source, con):
    model = sqlnb.fit(source, "y", con=con, **OPTIONS)
    expected = sqlnb.fit(ROWS, "y", **OPTIONS)
    assert model.rows == 100 and set(model.kinds) == {"colour", "year"}
    assert_close(shares(model.predict(source).order("n")), shares(expected.predict(ROWS)))


@pytest.mark.parametrize(
    "place", ["parquet", "parquet/*", "parquet/**/*.parquet", "csv/", "json/year=202?/*.jsonl"]
)
def test_a_partitioned_lake_is_read_where_it_is(con, lake, place, caplog):
    with caplog.at_level(logging.DEBUG, "sqlnb.sql"):
        assert_same_as_the_frame(f"lake://{place}", con)
    assert "lake://" in caplog.text and "read_blob" not in caplog.text


def test_a_remote_file_is_read_as_a_local_one_is(con, lake, put):
    def rows(url, **options):
        source = open_source(url, con, Reading(**options))
        return source.relation.fetchall()

    text = "A title\n\ncity;size\n" + "Málaga;1,5\n" * 200 + "Total;300\n"
    lake.pipe("a.csv", text.encode())
    with pytest.raises(DataError, match=r"Line 204 .*totals"):
        rows("lake://a.csv")
    assert rows("lake://a.csv", skip_footer=0) == rows(put(text), skip_footer=0)
    lake.pipe("a.csv", text.encode("cp1252"))
    with pytest.raises(DataError, match="encoding="):
        rows("lake://a.csv")
    assert rows("lake://a.csv", encoding="cp1252", skip_footer=1) == [("Málaga", "1.5")] * 200
    lake.pipe("a.parquet", ROWS.to_parquet())
    assert len(rows("lake://a.parquet")) == len(rows("lake://a.parquet?sig=1")) == 100
    lake.pipe("t/data/a.csv", b"n\n1\n")
    lake.pipe("t/metadata/v1.metadata.json", b"{}")
    for url in ("lake://t", "lake://t/*/*.csv", "lake://t/data/"):
        with pytest.raises(DataError, match="Iceberg"):
            rows(url)


def test_credentials_reach_no_model_message_or_log(con, lake, caplog, recwarn, tmp_path):
    lake.pipe("good.csv", b"A title\n\n" + ROWS.to_csv(index=False).encode())
    for name in ("ragged.csv", "junk.parquet", "junk.jsonl", "junk.xlsx", "junk.csv.xz", "a.bin"):
        lake.pipe(name, b"a,b\n1,2\n1,2,3\n")

    def url(name):
        return f"lake://ann:{SECRET}=/{SECRET}@{name}?sig={SECRET}"

    said = []
    with caplog.at_level(logging.DEBUG, "sqlnb.sql"):
        model = sqlnb.fit(url("good.csv"), "y", con=con, method="naive")
        model.update([url("good.csv"), url("csv/year=2025/0.csv.gz")])
        model.report(tmp_path / "report.html", url("good.csv"))
        model.save(tmp_path / "model.duckdb")
        names = ["good.csv", "gone.csv", "gone.parquet", "gone/", "gone/*.csv", *lake.ls("", False)]
        queries = [
            f"from read_parquet('{url('x' * 200)}', nonsense = 1)",
            f"from '{url('a.pq')}' (",
        ]
        for source in [*map(url, names), *queries, f"from read_csv('{url('gone.csv')}')"]:
            with pytest.raises(sqlnb.Error) as caught:
                sqlnb.fit(source, "no such label", con=con, name="other")
            error = caught.value
            while error is not None:
                said += traceback.format_exception_only(error)
                error = error.__cause__ or error.__context__
    said += [caplog.text, *(str(notice.message) for notice in recwarn)]
    said += [path.read_text(errors="ignore") for path in tmp_path.iterdir()]
    assert "lake://***@good.csv?***" in caplog.text and len(recwarn)
    assert [text[:300] for text in said if SECRET in text] == []


def test_an_arrow_dataset(con, tmp_path):
    ROWS.to_parquet(tmp_path, partition_cols=["year"])
    assert_same_as_the_frame(pyarrow.dataset.dataset(tmp_path, partitioning="hive"), con)


@pytest.mark.parametrize("settings", [{}, {"delta.enableDeletionVectors": "true"}])
def test_a_delta_table_has_no_deleted_rows(con, tmp_path, settings):
    folder = tmp_path / "t"
    deltalake.write_deltalake(folder, ROWS, partition_by=["year"], configuration=settings)
    before = deltalake.DeltaTable(folder)
    deltalake.DeltaTable(folder).delete("n % 5 < 2")
    for source in (folder, folder.as_uri(), deltalake.DeltaTable(folder)):
        assert open_source(source, con, Reading()).size == 60
    assert_same_as_the_frame(before, con)
    for files in (tmp_path, folder / "*/*.parquet", folder / "year=2025"):
        with pytest.raises(DataError, match=f'Delta table.*"{folder}"'):
            sqlnb.fit(files, "y")


def test_a_store_that_duckdb_cannot_reach_leaves_the_transaction_usable(con, lake):
    con.execute("begin; create table work as select 1")
    for url in ("lake://gone.parquet", "lake://gone/", "unknown://a/b.csv"):
        with pytest.raises(DataError, match=url):
            open_source(url, con, Reading())
    con.execute("commit")
    assert isinstance(con.table("work"), duckdb.DuckDBPyRelation)
