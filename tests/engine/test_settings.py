"""What only DuckDB does gives the same results whatever its session's settings are."""

import duckdb
import numpy as np
import pandas as pd
import pytest

import sqlnb
from tests.engines import DuckDB
from tests.helpers import EVERY_KIND, mixed, simple


def assert_alike(work, rows):
    """Some work makes the same frames of a table by default and under unusual settings."""
    results = []
    with DuckDB().unusual() as unusual:
        for con in (duckdb.connect(), unusual.con):
            con.from_df(rows).create("t")
            results.append(work(con))
    for wanted, found in zip(*results):
        pd.testing.assert_frame_equal(found, wanted, rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    "options",
    [
        {"folds": 3},
        {"folds": "loo"},
        {"folds": "site"},
        {"folds": 2, "group_by": "site"},
        {"folds": 3, "order_by": "day"},
    ],
    ids=str,
)
def test_folds(options):
    def work(con):
        result = sqlnb.cross_validate("t", "y", con=con, method="naive", features=kinds, **options)
        return [result.predictions.df(), result.confusion]

    kinds = {name: EVERY_KIND[name] for name in ("colour", "height", "note")}
    rows = mixed(rows=30).replace({"y": {"k2": "K0"}})
    assert_alike(work, rows.assign(site=list("aAb") * 10, day=range(30)))


@pytest.mark.parametrize(
    "options",
    [
        {"method": "naive", "features": EVERY_KIND},
        {"method": "naive", "features": ["colour", "wait"], "bins": "tree", "rules": True},
        {"method": "tuned", "features": ["colour", "level", "wait"]},
        {"method": "forest", "features": ["colour", "wait"], "n_trees": 2, "max_depth": 3},
    ],
    ids=["naive", "rules", "tuned", "forest"],
)
def test_a_stored_model_and_all_its_queries(options):
    def work(con):
        sqlnb.fit("t", "y", con=con, **options)
        model = sqlnb.load(con=con)
        queries = ["from nb_model.predict('t')", model.to_sql("t"), model.to_sql("t", inline=False)]
        return [
            model.predict("t", top_k=2).df(),
            model.explain("t", top=2).df(),
            model.evaluate("t").per_class,
            *(con.sql(query).df() for query in queries),
        ]

    rows = mixed(rows=90).replace({"y": {"k2": "K0"}, "colour": {"grey": "Red"}})
    assert_alike(work, rows)


def test_many_rows_keep_their_order_and_their_groups():
    with DuckDB().unusual() as engine:
        con = engine.con
        con.execute("""
            create table t as select range as id, id // 7 as patient, id % 3 as x, id % 2 as y
            from range(400000) order by id asc""")
        options = {"con": con, "method": "naive", "features": ["x"]}
        scored = sqlnb.fit("t", "y", **options).predict("t").df()
        result = sqlnb.cross_validate("t", "y", folds=2, group_by="patient", **options)
        folded = result.predictions.df()
    assert (np.diff(scored["id"]) == 1).all() and (np.diff(folded["id"]) == 1).all()
    assert folded.groupby("patient")["fold"].nunique().max() == 1


def test_an_error_keeps_its_words():
    with DuckDB().unusual() as engine, pytest.raises(sqlnb.DataError, match=r'^A "b"$'):
        sqlnb.fit(engine.con.sql("""select error('sqlnb: A "b"')::int as x, 1 as y"""), "y")


def test_names_in_capitals_are_refused_before_anything_is_stored(con):
    con.execute("set preserve_identifier_case = 'uppercase'")
    with pytest.raises(sqlnb.OptionError, match="RESET preserve_identifier_case"):
        sqlnb.fit(simple(), "y", con=con)
    assert sqlnb.list_models(con) == []
