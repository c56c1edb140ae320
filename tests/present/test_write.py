import datetime
import os

import duckdb
import openpyxl
import pytest

from sqlnb.errors import DataError, LimitError, OptionError
from sqlnb.present.write import replacing, write_file
from sqlnb.sources.files import read_files

SUFFIXES = [".parquet", ".csv", ".tsv", ".jsonl", ".xlsx"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_values_survive_a_round_trip(con, tmp_path, suffix):
    rows = con.sql("""
        select '007' as "a""b", 0.125::double as result_rows, 'é,"x"\n\t\\ y' as "it's", 5 as n
        union all select '=1+1', 1e-300, null, null
    """)
    path = tmp_path / f"it's [out]{suffix}"
    write_file(rows, path)
    table = read_files(con, path)
    assert table.relation.columns == rows.columns
    assert [(a, float(p), t, n) for a, p, t, n in table.typed().fetchall()] == rows.fetchall()
    assert os.listdir(tmp_path) == [path.name]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_failure_leaves_the_old_file_and_no_other(con, put, tmp_path, suffix):
    path = put("old", f"out{suffix}")
    failing = con.sql("select if(range < 5000, range, error('late')) as n from range(6000)")
    with pytest.raises(duckdb.Error):
        write_file(failing, path)
    assert path.read_text() == "old" and os.listdir(tmp_path) == [path.name]


def test_an_interrupt_leaves_no_file(tmp_path):
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "out.html") as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert not os.listdir(tmp_path)


def test_replacing_keeps_the_mode_and_follows_a_link(put, tmp_path):
    path, link = put("old"), tmp_path / "link.csv"
    path.chmod(0o640)
    link.symlink_to(path)
    with replacing(link) as draft:
        draft.write_text("new")
    assert path.read_text() == "new" and path.stat().st_mode & 0o777 == 0o640


def test_an_input_is_never_overwritten(con, put, tmp_path):
    source = put("a\n1\n")
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    for name in ("data.csv", "soft.csv", "hard.csv"):
        with pytest.raises(OptionError, match="also an input"):
            write_file(con.sql("select 2"), tmp_path / name, [source])
    assert source.read_text() == "a\n1\n"


def test_unusable_paths_are_refused(con, tmp_path):
    with pytest.raises(OptionError, match=r"\.parquet"):
        write_file(con.sql("select 1"), tmp_path / "out.doc")
    with pytest.raises(DataError, match="folder exists"):
        write_file(con.sql("select 1"), tmp_path / "absent" / "out.csv")


def test_a_sheet_holds_no_formulas_and_loses_no_digits(con, tmp_path):
    rows = con.sql("""
        select '=1+1' as "=a", '{=A1}', 1234567890123456789, 'nan'::double, [1, 2],
               date '2024-01-31', true, 1.5, '<r>x</r>'
    """)
    write_file(rows, tmp_path / "out.xlsx")
    header, row = openpyxl.load_workbook(tmp_path / "out.xlsx").active.rows
    assert all(cell.data_type != "f" for cell in header + row)
    assert [cell.value for cell in row] == [
        *("=1+1", "{=A1}", "1234567890123456789", "nan", "[1, 2]"),
        *(datetime.datetime(2024, 1, 31), True, 1.5, "<r>x</r>"),
    ]


@pytest.mark.parametrize("query", ["from range(1048576)", "select repeat('x', 32768)"])
def test_excels_limits_are_refused(con, tmp_path, query):
    with pytest.raises(LimitError, match=r"\.parquet"):
        write_file(con.sql(query), tmp_path / "out.xlsx")
    assert not os.listdir(tmp_path)
