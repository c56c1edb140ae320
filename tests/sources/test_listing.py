"""Which files a path, a glob, a folder or a list stands for."""

import bz2
import gzip
import lzma

import pandas as pd
import pytest

import sqlnb
from sqlnb.errors import DataError, Notice, OptionError
from sqlnb.sources import Reading, open_source


@pytest.fixture
def rows(con):
    def rows_of(source, **options):
        opened = open_source(source, con, Reading(**options))
        return opened.relation.fetchall()

    return rows_of


def test_linked_partitions_are_read_and_no_file_twice(rows, put, tmp_path):
    put("n\n1\n", "lake/year=1/a.csv")
    put("n\n2\n", "archive/a.csv")
    (tmp_path / "lake/year=2").symlink_to(tmp_path / "archive")
    (tmp_path / "lake/latest").symlink_to(tmp_path / "lake/year=1")
    (tmp_path / "lake/year=1/up").symlink_to(tmp_path / "lake")
    expected = [("1", "1"), ("2", "2")]
    for source in ("lake", "lake/*", "lake/**", "lake/**/*.csv"):
        assert rows(tmp_path / source) == expected


def test_compressed_files_are_read_beside_plain_ones(rows, con, put, tmp_path):
    put("n\n1\n", "a.csv")
    con.sql("select 2 as n").to_csv(str(tmp_path / "b.csv.zst"), compression="zstd")
    for n, name, module in [(3, "c.csv.gz", gzip), (4, "d.csv.bz2", bz2), (5, "e.csv.xz", lzma)]:
        put(module.compress(f"n\n{n}\n".encode()), name)
    put("", "f.csv.zip")
    with pytest.warns(Notice, match=r"Left out .*f\.csv\.zip"):
        assert rows(tmp_path) == [(n,) for n in "12345"]
    put(gzip.compress(b"n\n1\n"), "a.csv.gz")
    with pytest.raises(DataError, match="same rows"):
        rows(tmp_path)


@pytest.mark.parametrize("ending", [".gz", ".bz2", ".xz", ".zst"])
def test_a_damaged_archive_is_refused(rows, put, ending):
    with pytest.raises(DataError, match="whole"):
        rows(put("n\n1\n2\n3\n4\n", f"a.csv{ending}"))


@pytest.mark.parametrize("pattern", ["", "*", "**", "**/*.csv"])
def test_what_a_writer_left_behind_is_not_data(rows, put, tmp_path, pattern):
    put("n\n1\n", "_out/part-0.csv")
    for name in ("_temporary/0/part-0.csv", ".part-0.csv", "~$part-0.csv", "_manifest.json"):
        put("n\n9\n", f"_out/{name}")
    assert rows(tmp_path / "_out" / pattern) == [("1",)]
    assert rows(tmp_path / "_out/_temp*") == [("9",)]


@pytest.mark.parametrize("pattern", ["", "t", "t/data", "t/data/*.csv"])
@pytest.mark.parametrize(
    ("log", "name"),
    [("metadata/v1.metadata.json", "Iceberg"), (".hoodie/hoodie.properties", "Hudi")],
)
def test_other_table_formats_are_refused_by_name(rows, put, tmp_path, pattern, log, name):
    put("n\n1\n", "t/data/a.csv")
    put("{}", f"t/{log}")
    with pytest.raises(DataError, match=name):
        rows(tmp_path / pattern)


def test_a_list_keeps_its_order_and_its_partitions(rows, put, tmp_path):
    first, second = put("n\n1\n", "k=a/1.csv"), put("n\n2\n", "k=b/2.csv")
    assert rows([second, first.as_uri(), str(tmp_path / "*/2.csv")]) == [("2", "b"), ("1", "a")]
    with pytest.raises(DataError, match=r'gone\.csv" matches no file'):
        rows([first, tmp_path / "gone.csv"])
    with pytest.raises(DataError, match="empty"):
        rows([])


def test_an_option_that_would_do_nothing_is_refused(con, put, tmp_path):
    frame = pd.DataFrame({"x": ["a", "b"], "y": [0, 1]})
    frame.to_parquet(tmp_path / "t.parquet")
    frame.to_excel(tmp_path / "t.xlsx")
    con.from_df(frame).create("t")
    for source, option, value in [
        (frame, "sheet", "one"),
        ("t", "skip_rows", 0),
        ("from t", "decimal", ","),
        (tmp_path / "t.parquet", "delimiter", ";"),
        (tmp_path / "t.xlsx", "encoding", "cp1252"),
        (put('{"y": 1}', "t.jsonl"), "column_names", ["y"]),
    ]:
        with pytest.raises(OptionError, match=f"{option} has no effect"):
            sqlnb.fit(source, "y", con=con, **{option: value})
