import json
import os
import sys

import duckdb
import pandas as pd
import pytest

from tests.helpers import PENGUINS, disk_of

FIT = ("fit", PENGUINS, "--target", "species", "--method", "naive")
ESCAPES = "\x1b]0;title\x07\x9b2J\\x41'"


def has_controls(text):
    return any(character in text for character in "\x1b\x07\x9b")


def test_exported_sql_holds_no_escapes_and_means_the_same(cli):
    rows = pd.DataFrame({"x": [ESCAPES, "b"] * 10, "y": ["yes", "no"] * 10})
    rows.to_csv("rows.csv", index=False)
    assert not has_controls(cli("fit", "rows.csv", "--target", "y", "--show-sql").err)
    sql = cli("export", "rows").out
    assert not has_controls(sql)
    assert list(duckdb.sql(sql).df()["prediction"]) == list(rows["y"])


def test_a_terminal_obeys_nothing_in_a_name_and_a_pipe_is_exact(cli, monkeypatch):
    rows = pd.DataFrame({ESCAPES: ["=A1", "b"] * 10, "y": [ESCAPES, "no"] * 10})
    rows.to_csv("rows.csv", index=False)
    assert not has_controls(cli("fit", "rows.csv", "--target", "y", "--show-sql").err)
    assert list(duckdb.sql(cli("export", "rows").out).df()["prediction"]) == list(rows["y"])
    assert f"\n=A1,{ESCAPES}," in cli("predict", "rows.csv").out
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True, raising=False)
    assert not has_controls(cli("export").out + cli("predict", "rows.csv", "--json").out)


def test_json_output_has_null_for_nan(cli):
    cli(*FIT)
    with duckdb.connect("models.duckdb") as con:
        con.execute(f"create table t as select *, 'nan'::double as z from '{PENGUINS}' limit 1")
    [row] = json.loads(cli("predict", "t", "--json").out, parse_constant=pytest.fail)
    assert row["z"] is None


@pytest.mark.parametrize("room", [100, 20_000, 500_000])
def test_a_fit_that_does_not_reach_the_file_fails_and_leaves_none(cli, room):
    with disk_of(room):
        assert "disk is full" in cli(*FIT, fails=True).err
    assert not os.listdir()


def test_a_change_that_does_not_reach_the_file_fails_and_changes_nothing(cli):
    cli(*FIT)
    with disk_of(os.path.getsize("models.duckdb")):
        assert "disk is full" in cli("update", PENGUINS, fails=True).err
    assert "344 rows" in cli("show").out


def test_help_lists_the_choices(cli):
    assert "script" in cli("export", "--help").out and "--folds" in cli("cv", "--help").out
