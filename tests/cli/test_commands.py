import io
import json
import os
import signal
import subprocess
import sys
import time

import duckdb
import pandas as pd
import pytest

import sqlnb
from tests.helpers import FIXTURES, PENGUINS, assert_close, run_cli, shares

FIT = ("fit", PENGUINS, "--target", "species", "--method", "naive")


def csv(done):
    return pd.read_csv(io.StringIO(done.out))


def test_fit_prints_rows_classes_and_each_kind_with_its_reason(cli):
    out = cli(
        *FIT, "--exclude", "sex,island", "--kinds", "body_mass_g=binned", "--alpha", "0.5"
    ).out
    assert "344 rows, 3 classes" in out and "whole numbers, 3 values" in out and "as asked" in out
    assert "island" not in out and cli("show").out == out
    assert json.loads(cli("show", "--json").out)["classes"][0] == {
        "class": "Adelie",
        "rows": 152,
        "prior": 152 / 344,
    }
    assert list(csv(cli("list"))["name"]) == ["model"]
    cli("drop")
    assert csv(cli("list")).empty


def test_predict_writes_a_pipe_json_files_and_tables(cli):
    cli(*FIT)
    wanted = shares(sqlnb.fit(PENGUINS, "species", method="naive").predict(PENGUINS))
    assert_close(shares(csv(cli("predict", PENGUINS))), wanted)
    assert len(json.loads(cli("predict", PENGUINS, "--json", "--where", "year = 2007").out)) == 110
    for name, read in {
        "o.csv": pd.read_csv,
        "o.parquet": pd.read_parquet,
        "o.xlsx": pd.read_excel,
    }.items():
        cli("predict", PENGUINS, "-o", name)
        assert_close(shares(read(name)), wanted)
    cli("predict", PENGUINS, "--into", "scored")
    assert "--replace" in cli("predict", PENGUINS, "--into", "scored", fails=True).err
    cli("predict", PENGUINS, "--into", "scored", "--replace", "--top-k", "2", "--prefix", "nb ")
    with duckdb.connect("models.duckdb") as con:
        assert "nb top_2" in con.table("scored").columns


def test_output_never_overwrites_the_input_and_a_failure_harms_nothing(cli, tmp_path):
    cli(*FIT)
    rows = pd.read_csv(PENGUINS)
    rows.to_csv("new.csv", index=False)
    rows.assign(year="?!").to_csv("bad.csv", index=False)
    with duckdb.connect("models.duckdb") as con:
        con.execute("create table t as from 'new.csv'; create view v as from t")
    before = {path.name: path.read_bytes() for path in tmp_path.glob("*.csv")}
    assert "input" in cli("predict", "new.csv", "-o", "new.csv", fails=True).err
    assert '--na-values "?!"' in cli("predict", "bad.csv", "-o", "new.csv", fails=True).err
    for source in ("t", "v"):
        assert (
            "is the input"
            in cli("predict", source, "--into", "main.T", "--replace", fails=True).err
        )
    assert "schema" in cli("predict", "t", "--into", "nb_model.counts", "--replace", fails=True).err
    assert {
        path.name: path.read_bytes() for path in tmp_path.iterdir() if path.suffix != ".duckdb"
    } == before


def test_evaluation_verbs(cli, tmp_path):
    cli("fit", PENGUINS, "--target", "sex")
    result = json.loads(
        cli("evaluate", PENGUINS, "--json", "--positive", "female", "--costs", "female:male=5").out
    )
    wanted = sqlnb.fit(PENGUINS, "sex", method="naive").evaluate(
        PENGUINS, positive="female", costs={("female", "male"): 5}
    )
    assert result["sensitivity"] == pytest.approx(wanted.sensitivity)
    assert "also occur" in cli("evaluate", PENGUINS).err and "agrees" in cli("verify", PENGUINS).out
    assert len(csv(cli("explain", PENGUINS, "--top", "1"))) == 344
    assert "ratio" in csv(cli("show", "--table", "likelihood-ratios"))
    cli("report", PENGUINS)
    out = cli(
        "cv",
        PENGUINS,
        "--target",
        "species",
        "--folds",
        "3",
        "-o",
        "folds.csv",
        "--report",
        "cv.html",
    ).out
    assert "3-fold" in out and set(pd.read_csv("folds.csv")["fold"]) == {1, 2, 3}
    assert (
        "Cross-validated" in (tmp_path / "cv.html").read_text()
        and (tmp_path / "report.html").exists()
    )
    compared = cli(
        "compare",
        PENGUINS,
        "--target",
        "species",
        "--folds",
        "2",
        "--methods",
        "naive,tree",
        "--no-peers",
    )
    assert list(csv(compared)["method"]) == ["naive", "tree", "no model"]


def test_verbs_that_change_and_move_a_model(cli):
    cli(*FIT, "--where", "year = 2007", "--features", "island,body_mass_g")
    assert "(+114)" in cli("update", PENGUINS, "--where", "year = 2008", "--batch", "2008").out
    assert "already" in cli("update", PENGUINS, "--batch", "2008", fails=True).err
    cli("fit", PENGUINS, "--where", "year = 2009", "--like", "model", "--name", "shard")
    cli("export", "--format", "model", "--name", "shard", "-o", "shard.duckdb")
    assert "344 rows" in cli("merge", "shard", "--from-db", "shard.duckdb").out
    assert "(-114)" in cli("forget", "--batch", "2008").out
    assert "0.3333" in cli("configure", "--priors", "uniform").out
    assert "120 rows" in cli("import", "shard.duckdb", "--db", "other.duckdb").out
    assert len(duckdb.connect().sql(cli("export", PENGUINS).out).fetchall()) == 344


def test_cuts_then_rules_then_naive_bayes_is_one_command(cli):
    cli("fit", FIXTURES / "new_thyroid.csv", "--target", "class", "--bins", "tree", "--rules")
    assert len(csv(cli("show", "--table", "rules"))) > 2
    cli(
        "fit",
        FIXTURES / "kondrashova_counts.csv",
        "--from-counts",
        "--dictionary",
        "shared",
        "--replace",
    )


def test_show_sql_prints_the_statements_to_stderr(cli):
    done = cli(*FIT, "--show-sql", "--json")
    assert "group by" in done.err and json.loads(done.out)["rows"] == 344


def test_a_mistake_is_one_message_with_no_traceback_and_leaves_no_database(tmp_path):
    done = run_cli("fit", PENGUINS, "--target", "speces", cwd=tmp_path, check=False)
    assert (
        done.returncode == 1
        and done.stderr.count("\n") == 1
        and 'Did you mean "species"' in done.stderr
    )
    assert not list(tmp_path.iterdir())


def test_commands_that_only_read_let_other_readers_in(cli, tmp_path):
    cli(*FIT)
    with duckdb.connect("models.duckdb", read_only=True):
        assert (
            "Adelie"
            in run_cli("show", cwd=tmp_path, env=os.environ | {"PYTHONIOENCODING": "ascii"}).stdout
        )


def test_help_imports_nothing_heavy():
    code = (
        "import sys, sqlnb.cli; print({'duckdb', 'pandas', 'numpy', 'jinja2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_ctrl_c_stops_an_endless_fit_and_leaves_the_old_model(cli, tmp_path):
    cli(*FIT)
    with duckdb.connect("models.duckdb") as con:
        con.execute(
            "create view endless as select i % 7 as x, i % 2 as y from range(1e15::bigint) r(i) "
            "where hash(i) > 9"
        )
    command = [
        sys.executable,
        "-m",
        "sqlnb",
        "fit",
        "endless",
        "--target",
        "y",
        "--replace",
        "--show-sql",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as fit:
        next(line for line in fit.stderr if "endless" in line)
        time.sleep(0.3)
        fit.send_signal(signal.SIGINT)
        try:
            assert "Traceback" not in fit.communicate(timeout=60)[1] and fit.returncode == 130
        finally:
            fit.kill()
    assert "344 rows" in cli("show").out


def test_a_terminal_gets_the_answers_and_as_many_other_columns_as_fit(cli, monkeypatch):
    cli(*FIT)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True, raising=False)
    scored = cli("predict", PENGUINS)
    assert (
        "probability" in scored.out
        and "bill_length_mm" in scored.out
        and "Showing 20 rows" in scored.err
    )
    assert "ratio" in cli("show", "--table", "likelihood-ratios").out
