"""A query's text as a source."""

import pyarrow as pa
import pytest

import sqlnb
from sqlnb.sources import Reading, open_source

LATE = "select carrier, delay / 60 > 0.25 as late from flights"


@pytest.fixture
def flights(con):
    con.execute(
        "create table flights as select ['AA', 'UA'][range % 2 + 1] as carrier, range as delay "
        "from range(20)"
    )


@pytest.mark.parametrize(
    "query", [LATE, f"-- a note\n({LATE});", f"/* a */ WITH t AS ({LATE}) FROM t -- the end"]
)
def test_a_label_may_be_an_expression(con, flights, query):
    model = sqlnb.fit(query, "late", con=con, method="naive", where="carrier <> 'DL'")
    assert model.rows == 20 and model.classes == [False, True]
    assert model.predict("select 'AA' as carrier").df()["p_true"].item() == pytest.approx(0.2)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("select 1; drop table flights", "one SELECT"),
        ("with t as (select 1) delete from flights", "one SELECT"),
        ("select dely from flights", "dely.*delay"),
        ("select * form flights", "syntax"),
    ],
)
def test_a_bad_query_changes_nothing(con, flights, query, message):
    con.execute("begin")
    with pytest.raises(sqlnb.Error, match=message):
        sqlnb.fit(query, "late", con=con)
    assert con.sql("select count(*) from flights").fetchall() == [(20,)]


def test_a_file_that_is_named_like_a_query_is_a_file(con, put, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    put("a,b\n007,x\n", "from 2020.csv")
    assert open_source("from 2020.csv", con, Reading()).relation.fetchall() == [("007", "x")]


def test_the_files_that_a_query_reads_are_known_as_inputs(con, put):
    path = put("a,b\n1,x\n")
    assert open_source(f"from '{path}'", con, Reading()).header.paths == (path,)


def test_a_query_in_postgresql(postgres):
    name = postgres.load(pa.table({"x": list("aabb"), "delay": [1, 2, 30, 40]}))[1]
    source = sqlnb.Postgres(postgres.server, f"select x, delay > 15 as late from {name};")
    model = sqlnb.fit(source, "late", method="naive")
    assert model.predict_one({"x": "b"})["p_true"] == pytest.approx(0.75)
    with pytest.raises(sqlnb.OptionError, match="input"):
        model.predict(source).to_table(name, replace=True)


def test_exported_sql_may_read_a_query(con, flights):
    model = sqlnb.fit(LATE, "late", con=con, method="naive")
    for inline in (True, False):
        scored = con.sql(model.to_sql("select 'AA' as carrier;", inline=inline)).df()
        assert scored["p_true"].item() == pytest.approx(0.2)
