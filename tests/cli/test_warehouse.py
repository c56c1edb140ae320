"""The command line on a database that it only reads."""

import json

import duckdb
import pytest

import sqlnb
from sqlnb.engine.database import scratch

LATE = "select carrier, delay > 15 as late from sales.flights"
WAREHOUSE = ("--warehouse", "it's ours.duckdb")
FIT = ("--target", "late", "--method", "naive")


@pytest.fixture
def warehouse(tmp_path):
    path = tmp_path / WAREHOUSE[1]
    with duckdb.connect(path) as con:
        con.execute(
            "create schema sales; create table sales.flights as "
            "select ['AA', 'UA'][range % 2 + 1] as carrier, range as delay from range(20);"
            f"create view labelled as {LATE}"
        )
        sqlnb.fit("from labelled limit 18", "late", con=con, method="naive")  # a namesake
    return path


def test_the_warehouse_is_read_and_the_model_is_stored_elsewhere(cli, warehouse):
    before = warehouse.read_bytes()
    cli("fit", LATE, *FIT, *WAREHOUSE)
    cli("update", "labelled", *WAREHOUSE)
    cli("verify", "warehouse.labelled", *WAREHOUSE)
    cli("predict", "sales.flights", "--into", "scored", *WAREHOUSE)
    assert json.loads(cli("evaluate", LATE, "--json", *WAREHOUSE).out)["accuracy"] == 0.8
    cli("cv", LATE, *FIT, "--folds", 2, "--db", "none.duckdb", *WAREHOUSE)
    assert warehouse.read_bytes() == before
    with duckdb.connect("models.duckdb") as con:
        assert sqlnb.load(con=con).rows == 40
        assert con.sql("select count(*) from scored").fetchall() == [(20,)]
    again = ("predict", "select carrier from scored", "--into", "scored", "--replace")
    assert "is the input" in cli(*again, fails=True).err


def test_a_warehouse_that_cannot_be_used_leaves_no_database(cli, warehouse, put, tmp_path):
    put("a,b\n1,2\n", "t.csv")
    for flags, message in [
        (("--warehouse", "gone.duckdb"), "no database"),
        (("--warehouse", "t.csv"), "not a DuckDB database"),
        ((*WAREHOUSE, "--db", warehouse), "another --db"),
        ((*WAREHOUSE, "--threads", 0), "--threads"),
        ((*WAREHOUSE, "--memory-limit", "lots"), "--memory-limit"),
    ]:
        assert message in cli("fit", LATE, *FIT, *flags, fails=True).err
    assert list(tmp_path.glob("*.duckdb")) == [warehouse]


def test_the_limits_reach_duckdb(cli, request):
    request.addfinalizer(lambda: scratch().execute("reset threads; reset memory_limit"))
    cli("fit", "select range % 2 as x, x = 0 as late from range(9)", *FIT)
    asked = "select 0 as x, current_setting('threads') as n, current_setting('memory_limit') as m"
    [row] = json.loads(
        cli("predict", asked, "--json", "--threads", 3, "--memory-limit", "512MiB").out
    )
    assert (row["n"], row["m"]) == (3, "512.0 MiB")
