import duckdb
import pytest

import sqlnb
from sqlnb.errors import DataError
from sqlnb.sources.files import parquet, read_files


@pytest.fixture
def save(con, put):
    def to_parquet(query, name):
        path = put("", name)
        con.sql(query).to_parquet(str(path))
        return path

    return to_parquet


def test_columns_and_types_may_drift(read, save, tmp_path):
    save("select 1 as x, 7 as code, 3 as n", "1.parquet")
    save("select '007' as code, 1.6::double as X, 0.5::float as n, true as extra", "2.parquet")
    assert read(tmp_path / "*.parquet") == [
        ("x", "code", "n", "extra"),
        (1.0, "7", 3.0, None),
        (1.6, "007", 0.5, True),
    ]


@pytest.mark.parametrize(
    ("first", "second", "joined"),
    [
        ("1::double", "'1'", [1, 1]),
        ("1::double", "'1.0'", [1, 1]),
        ("1::decimal(4, 2)", "'unsure'", ["1", "unsure"]),
        ("16777217", "0.1::float", [16777217, 0.1]),
        ("0.1::double", "0.1::float", [0.1, 0.1]),
        ("null", "[1]", [None, [1]]),
    ],
)
def test_a_value_is_the_same_whatever_its_files_type(read, save, tmp_path, first, second, joined):
    save(f"select {first} as y", "1.parquet")
    save(f"select {second} as y", "2.parquet")
    assert [value for (value,) in read(tmp_path)[1:]] == joined


def test_types_that_cannot_be_joined_are_refused(read, save, tmp_path):
    save("select [1] as x", "1.parquet")
    save("select 2.5 as x", "2.parquet")
    with pytest.raises(DataError, match="same type in every file"):
        read(tmp_path)


def test_hive_partitions_become_columns(read, save, put, tmp_path):
    save("select 1 as file_index", "lake/year=2026/zip=007/a.parquet")
    save("select 2 as file_index", "lake/year=2027/zip=__HIVE_DEFAULT_PARTITION__/a.parquet")
    put("", "lake/_SUCCESS")
    expected = [("file_index", "year", "zip"), (1, 2026, "007"), (2, 2027, None)]
    assert read(tmp_path / "lake") == read(tmp_path / "lake/**/*.parquet") == expected


@pytest.fixture
def sorted_lake(con, save, tmp_path, monkeypatch):
    def made(files, block_rows):
        monkeypatch.setattr(parquet, "_BLOCK_ROWS", block_rows)
        size = 20_000 // files
        for n in range(files):
            save(f"from range({n * size}, {(n + 1) * size}) t(n)", f"part={n}/it's [1].parquet")
        return read_files(con, tmp_path)

    return made


@pytest.mark.parametrize("block_rows", [100, 100_000])
@pytest.mark.parametrize("files", [1, 10])
def test_a_sample_spans_sorted_data(sorted_lake, files, block_rows):
    table = sorted_lake(files, block_rows)
    sample = table.draw(400)
    rows = sample.fetchall()
    assert table.size == 20_000 and 340 <= len(rows) <= 460
    assert (sample.columns, sample.types) == (table.relation.columns, table.relation.types)
    assert {n // 1000 for n, _ in rows} == set(range(20))
    assert all(part == n * files // 20_000 for n, part in rows)


@pytest.mark.parametrize("block_rows", [100, 500])
@pytest.mark.parametrize("files", [1, 10])
def test_a_glance_is_a_part_of_the_sample(sorted_lake, files, block_rows):
    table = sorted_lake(files, block_rows)
    glance, sample = (set(draw(2_000).fetchall()) for draw in (table.glance, table.draw))
    assert 200 < len(glance) < 500 and len(glance - sample) < 0.1 * len(glance)
    assert {n // 4_000 for n, _ in glance} == set(range(5))


def test_labels_that_a_glance_misses_are_still_sampled(save, monkeypatch):
    monkeypatch.setattr(parquet, "_BLOCK_ROWS", 2_000)
    columns = "nullif(range % 4, 0) as x, if(range < 3000, range % 2, null) as y"
    path = save(f"select {columns} from range(100000)", "a.parquet")
    result = sqlnb.fit(path, "y", method="naive").evaluate(path)
    assert result.missing_share == pytest.approx(0.25, abs=0.07)


def test_a_file_sorted_by_store_keeps_its_best_column(save):
    path = save(
        "select 's' || range // 20 as store, (range // 20) % 2 as y from range(400000)", "a.parquet"
    )
    assert sqlnb.fit(path, "y", method="naive").kinds == {"store": "categorical"}


def test_damage_is_explained(con, save):
    path = save("select range::varchar as n from range(5000)", "a.parquet")
    content = path.read_bytes()
    path.write_bytes(content[:4] + b"\xff" * 200 + content[204:])
    table = read_files(con, path)
    with pytest.raises(duckdb.Error) as caught:
        table.relation.fetchall()
    assert "damaged" in str(table.explain_failure(caught.value))
    path.write_bytes(content[:-20])
    with pytest.raises(DataError, match=r"(?s)a\.parquet.*damaged"):
        read_files(con, path)
