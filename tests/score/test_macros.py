"""The stored macros, against Python's results."""

import duckdb
import pandas as pd
import pytest

import sqlnb
from tests.helpers import HOSTILE, assert_close, mixed, shares, simple


@pytest.fixture(scope="module")
def db():
    """The models `two` and `three`, named for their classes, and rows with a fourth."""
    with duckdb.connect() as con:
        con.from_df(simple(1, 150, 4).reset_index(names="id")).create("t")
        sqlnb.fit(simple(), "y", con=con, name="two", method="naive")
        sqlnb.fit(simple(classes=3), "y", con=con, name="three", method="naive")
        yield con


def arguments(options):
    def literal(value):
        return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else value

    return "".join(f", {name} := {literal(value)}" for name, value in options.items())


def same(found, wanted):
    pd.testing.assert_frame_equal(found.df(), wanted.df(), rtol=0, atol=1e-9)


def metrics(con, call):
    return dict(con.sql(f"from {call}").fetchall())


def assert_same_metrics(found, result):
    wanted = {"rows": result.rows} | {name: result.metrics[name] for name in list(found)[1:]}
    assert len(found) == 14
    assert found == pytest.approx(wanted, abs=1e-9)


DECISIONS = [
    ("two", {}),
    ("two", {"threshold": 0.2}),
    ("two", {"positive": "k0", "threshold": 0.9}),
    ("three", {}),
    ("three", {"positive": "k1", "threshold": 0.6}),
]


@pytest.mark.parametrize(("name", "options"), DECISIONS)
def test_each_macro_decides_as_python_does(db, name, options):
    model, given = sqlnb.load(name, db), arguments(options)
    same(db.sql(f"from nb_{name}.predict('t'{given})"), model.predict("t", **options))
    same(db.sql(f"from nb_{name}.explain('t', top := 2{given})"), model.explain("t", 2, **options))
    assert_same_metrics(
        metrics(db, f"nb_{name}.evaluate('t'{given})"), model.evaluate("t", **options)
    )


@pytest.mark.parametrize("prefix", ["churn_", HOSTILE[1], HOSTILE[6], HOSTILE[7]])
def test_predict_takes_a_query_and_a_prefix(db, prefix):
    query = "select *, 7 as threshold, 8 as prefix from t where colour <> 'red' and threshold = 7"
    found = db.sql(f"from nb_two.predict($1{arguments({'prefix': prefix})})", params=[query])
    same(found, sqlnb.load("two", db).predict(db.sql(query), prefix=prefix))


def test_two_models_score_the_same_rows_in_turn(db):
    both = db.sql("from nb_three.predict('from nb_two.predict(''t'', prefix := ''two_'')')").df()
    assert_close(shares(both), shares(sqlnb.load("three", db).predict("t")))
    assert "two_p_k1" in both


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("nb_two.predict('t', positive := 'k9')", '"k9", which is not a class'),
        ("nb_two.predict('t', threshold := 20)", "from 0 to 1, not 20"),
        ("nb_two.evaluate('t', threshold := '0.2); drop table t')", "from 0 to 1"),
        ("nb_three.predict('t', threshold := 0.2)", "needs positive"),
        ("nb_two.predict('t', prefix := '__nb_')", "reserved"),
        ("nb_two.predict('select *, 1 as A_P_K0 from t', prefix := 'a_')", "also an output"),
        ("nb_two.explain('t', top := 0)", "top must be a whole number"),
        ("nb_two.explain('t', top := 1.5)", "top must be a whole number"),
        ("nb_two.evaluate('from t where false')", "no rows"),
        ("nb_two.predict(null)", "Give the name of a table"),
    ],
)
def test_a_wrong_argument_is_named(db, call, cause):
    with pytest.raises(duckdb.Error, match=cause):
        db.sql(f"from {call}").fetchall()


def test_evaluate_weighs_rows_if_they_have_the_weight_column(con):
    rows = mixed()[["colour", "height", "w", "y"]].assign(y=lambda rows: rows["y"] == "k1")
    model = sqlnb.fit(rows, "y", con=con, method="naive", sample_weight="w")
    for name, given in {"weighted": rows, "plain": rows.drop(columns="w")}.items():
        con.from_df(given).create(name)
        found = metrics(con, f"nb_model.evaluate('{name}', positive := false)")
        assert_same_metrics(found, model.evaluate(name, positive=False))


@pytest.mark.parametrize(
    "decision", [{"positive": "k0", "threshold": 0.1}, {"costs": {("k1", "k0"): 9}}]
)
def test_a_stored_decision_is_followed_everywhere(con, decision):
    con.from_df(simple()).create("t")
    model = sqlnb.fit("t", "y", con=con, method="naive")
    model.update(simple(1))
    wanted, usual = (model.predict("t", **given).df()["prediction"] for given in (decision, {}))
    assert not wanted.equals(usual)
    accuracy = model.evaluate("t", **decision).accuracy
    model.configure(**decision).update(simple(2), batch="b").forget(batch="b")
    model = sqlnb.load(con=con)
    for found in (
        model.predict("t"),
        model.copy().predict(simple()),
        model.explain("t", top=1),
        con.sql("from nb_model.predict('t')"),
        con.sql("from nb_model.explain('t', top := 1)"),
        con.sql(model.to_sql("t")),
        con.sql(model.to_sql("t", inline=False)),
    ):
        assert found.df()["prediction"].equals(wanted)
    assert model.evaluate("t").accuracy == accuracy
    assert metrics(con, "nb_model.evaluate('t')")["accuracy"] == pytest.approx(accuracy)
    changed = wanted.ne(usual).idxmax()
    assert (
        model.predict_one(simple().drop(columns="y").iloc[changed].to_dict())["prediction"]
        == wanted[changed]
    )
    con.execute(model.to_script("t", "t"))
    scripted = sqlnb.fit(simple(), like=model).predict(simple()).df()["prediction"]
    assert con.table("model_predictions").df()["prediction"].equals(scripted)
    model.configure(threshold=None, costs=None)
    assert model.predict("t").df()["prediction"].equals(usual)


def test_a_stored_threshold_is_not_applied_to_another_class(con):
    con.from_df(simple()).create("t")
    model = sqlnb.fit("t", "y", con=con, method="naive").configure(threshold=0.2)
    with pytest.raises(sqlnb.OptionError, match='stored threshold is for class "k1"'):
        model.predict("t", positive="k0")
    with pytest.raises(duckdb.Error, match="stored threshold"):
        con.sql("from nb_model.predict('t', positive := 'k0')").fetchall()
    with pytest.raises(sqlnb.OptionError, match="not a class"):
        model.configure(positive="k7")


def test_score_works_wherever_an_expression_does(db):
    wanted = sqlnb.load("two", db).predict("t").df()
    same(db.sql("select *, unnest(nb_two.score(t)) from t"), sqlnb.load("two", db).predict("t"))
    likely = db.sql("""select id from t c where nb_two.score(c).p_k1 > 0.5
        order by nb_two.score(c).p_k1 desc, id""")
    ranked = wanted.query("p_k1 > 0.5").sort_values(["p_k1", "id"], ascending=[False, True])
    assert likely.df()["id"].tolist() == ranked["id"].tolist()
    db.execute("""create temp table risks as select *, 0e0 as risk from t;
        update risks c set risk = nb_two.score(c).p_k1;
        create temp view both_models as
            select nb_two.score(t).p_k1 as p_k1, nb_three.score(t).p_k2 as p_k2 from t""")
    assert_close(db.table("risks").df()["risk"], wanted["p_k1"])
    assert_close(
        db.table("both_models").df()["p_k2"], sqlnb.load("three", db).predict("t").df()["p_k2"]
    )


def test_a_typed_row_may_leave_columns_out_but_not_misspell_one(db):
    model = sqlnb.load("three", db)
    [(found,)] = db.sql("select nb_three.score({COLOUR: ' red', height: 170})").fetchall()
    wanted = model.predict_one(dict.fromkeys(model.kinds) | {"colour": "red", "height": 170})
    assert found == pytest.approx(wanted, abs=1e-9)
    with pytest.raises(duckdb.Error, match='has "hieght"'):
        db.sql("select nb_three.score({colour: 'red', hieght: 170}).prediction").fetchall()
    with pytest.raises(duckdb.Error, match='"height" holds "tall"'):
        db.sql("select nb_three.score({height: 'tall'})").fetchall()


def test_score_needs_no_join_for_long_vocabularies(con):
    con.execute("""create table t as select i % 3 as y, 'v' || (i % 6000) as name, i % 900 as code,
        'w' || (i % 700) || ' x' || (i % 3) as note from range(9000) r(i)""")
    kinds = {"name": "categorical", "code": "categorical", "note": "text"}
    model = sqlnb.fit("t", "y", con=con, features=kinds, unseen="smooth")
    new = "select name || repeat('?', y // 2) as name, code + y code, note || ' z' note from t"
    found = con.sql(f"select unnest(nb_model.score(q)) from ({new}) q")
    assert_close(shares(found), shares(model.predict(con.sql(new))))


def test_a_field_that_is_left_out_is_no_evidence_where_a_missing_one_is(con):
    rows = simple(missing=0)[["colour", "height", "y"]]
    rows.loc[(rows["y"] == "k0") & (rows.index % 4 > 0), "height"] = None
    model = sqlnb.fit(rows, "y", con=con)
    found = con.sql("""select p from (
        select nb_model.score({colour: 'red'}).p_k0 as p union all
        select nb_model.score({colour: 'red', height: null}).p_k0 as p where p > 0) order by p""")
    wanted = [
        model.predict_one({"colour": "red"} | more)["p_k0"] for more in ({}, {"height": None})
    ]
    assert wanted[1] > wanted[0] + 0.1
    assert_close(found.df()["p"], wanted)
