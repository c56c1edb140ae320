import csv
import datetime
import json
import os
import warnings

import duckdb
import openpyxl
import pandas as pd
import pytest

from sqlnb.errors import DataError, LimitError, Notice, OptionError
from sqlnb.present.formats import write_file
from sqlnb.sources.files import read_files
from tests.helpers import disk_of

SUFFIXES = [".parquet", ".csv", ".tsv", ".jsonl", ".xlsx"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_values_survive_a_round_trip(con, tmp_path, suffix):
    rows = con.sql("""
        select '007' as "a""b", 0.125::double as result_rows, 'é,"x"\n\t\\ y' as "it's", 5 as n
        union all select '+44 20', 1e-300, null, null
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


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_full_disk_is_an_error_that_names_the_output_and_keeps_it(con, put, tmp_path, suffix):
    path = put("old", f"out{suffix}")
    rows = con.sql("select md5(range::varchar) as code from range(2000)")
    with pytest.raises(DataError, match=f"Cannot write .*out{suffix}.*too large"), disk_of(9_000):
        write_file(rows, path)
    assert path.read_text() == "old" and os.listdir(tmp_path) == [path.name]


FORMULAS = [
    '=HYPERLINK("http://example.invalid", "x")',
    "=A1",
    " =1",
    "\t=1",
    "@SUM(A1:A9)",
    "+SUM (A1)",
    "-2+3+cmd|' /C calc'!A0",
    "+1+1",
    "-A1*2",
    "+'[book]Sheet'!A1",
    "-\nSUM(A1)",
]
PLAIN = ["-5", "-1.5e+10", "+44 20", "+1 (555) 123-4567", "@ann", "@ann hi! #1", "+++", "-ve", "="]


def cells_written(con, path, texts):
    frame = pd.DataFrame({texts[0]: texts, "kind": pd.Categorical(texts)})
    write_file(con.from_df(frame), path)
    with path.open(newline="") as file:
        return list(csv.reader(file, delimiter="\t" if path.suffix == ".tsv" else ","))


@pytest.mark.parametrize("name", ["out.csv", "out.tsv"])
def test_a_formula_stays_text_with_a_notice(con, tmp_path, name):
    with pytest.warns(Notice, match="formula"):
        header, *rows = cells_written(con, tmp_path / name, FORMULAS)
    assert header == ["'" + FORMULAS[0], "kind"]
    assert rows == [["'" + text] * 2 for text in FORMULAS]


def test_signs_and_handles_are_unchanged(con, tmp_path):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        header, *rows = cells_written(con, tmp_path / "out.csv", PLAIN)
    assert header == ["-5", "kind"] and rows == [[text] * 2 for text in PLAIN]


def test_json_has_null_for_nan_at_any_depth_and_exact_text(con, tmp_path):
    rows = con.sql("""
        select 'nan'::double as a, ['inf'::float, 1.5] as b, '=NaN()' as c,
               {'x y': [['-inf'::double]], 'z': 'NaN'} as d, map {'k': 'nan'::double} as e,
               null::struct(x double) as f, ['nan'::double, 2]::double[2] as g
    """)
    write_file(rows, tmp_path / "out.jsonl")
    assert json.loads((tmp_path / "out.jsonl").read_text(), parse_constant=pytest.fail) == {
        "a": None,
        "b": [None, 1.5],
        "c": "=NaN()",
        "d": {"x y": [[None]], "z": "NaN"},
        "e": {"k": None},
        "f": None,
        "g": [None, 2],
    }
