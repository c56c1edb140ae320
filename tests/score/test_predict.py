import gc

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import sqlnb
from tests.helpers import EVERY_KIND, PENGUINS, assert_close, mixed, shares, simple


def table(rows, columns="x y"):
    return pd.DataFrame(rows, columns=columns.split())


COLOURS = table([("red", "A")] * 3 + [("blue", "B")])


def test_an_unseen_or_missing_value_gives_the_priors():
    scored = (
        sqlnb.fit(COLOURS, "y", method="naive").predict(pd.DataFrame({"x": ["green", None]})).df()
    )
    assert list(scored.columns) == ["x", "prediction", "probability", "p_A", "p_B"]
    assert_close(shares(scored), [[0.75, 0.25]] * 2)
    assert_close(scored["probability"], [0.75, 0.75])


def test_a_row_with_a_missing_value_still_counts_for_its_other_columns():
    model = sqlnb.fit(
        table([("a", None, "A"), ("b", "u", "B")], "x z y"),
        "y",
        features=["x", "z"],
        method="naive",
    )
    assert model.predict_one({"x": "a", "z": None})["p_A"] == pytest.approx(2 / 3)


@pytest.mark.parametrize("make", [pa.table, pl.DataFrame])
@pytest.mark.parametrize("kind", ["gaussian", "categorical", {"kind": "binned", "cuts": [5]}])
def test_nan_and_infinity_are_missing(make, kind):
    odd = [np.nan, np.inf, -np.inf]
    model = sqlnb.fit(
        make({"x": [1.0, 2, 8, 9, *odd], "y": list("AABBAAA")}),
        "y",
        features={"x": kind},
        method="naive",
    )
    assert model.counts["n"].sum() + model.moments["n"].sum() == 4
    assert_close(shares(model.predict(make({"x": odd}))), [[5 / 7, 2 / 7]] * 3)


def test_a_number_that_is_constant_in_one_class_scores_finitely():
    rows = table([(0.1, "A")] * 3 + [(1.5, "B"), (2.5, "B")])
    scored = sqlnb.fit(rows, "y", features={"x": "gaussian"}, method="naive").predict(
        table([(0.1, ""), (1e90, "")])
    )
    assert np.isfinite(shares(scored)).all() and list(scored.df()["prediction"]) == ["A", "B"]


@pytest.mark.parametrize("options", [{}, {"features": {"x": "gaussian"}}, {"features": ["x"]}])
def test_a_constant_number_gives_the_priors(options):
    model = sqlnb.fit(table([(0.1, "A")] * 7 + [(0.1, "B")] * 3), "y", method="naive", **options)
    assert_close(shares(model.predict(pd.DataFrame({"x": [0.1, 4]}))), [[0.7, 0.3]] * 2)


def test_units_do_not_matter():
    rows = simple()[["height", "wait", "y"]]
    wanted = shares(sqlnb.fit(rows, "y", method="naive").predict(rows))
    for scales in ((1e6, 1), (1e-7, 1e-7)):
        scaled = rows.assign(height=rows["height"] * scales[0], wait=rows["wait"] * scales[1])
        assert_close(shares(sqlnb.fit(scaled, "y", method="naive").predict(scaled)), wanted)


def test_row_order_column_order_threads_and_format_do_not_matter(con, tmp_path):
    rows = simple(rows=3000)
    first = sqlnb.fit(rows, "y", method="naive")
    con.execute("set threads = 1")
    shuffled = rows.sample(frac=1, random_state=0).iloc[:, ::-1]
    shuffled.to_csv(tmp_path / "rows.csv", index=False)
    shuffled.to_parquet(tmp_path / "rows.parquet", index=False)
    for name in ("rows.csv", "rows.parquet"):
        model = sqlnb.fit(tmp_path / name, "y", con=con, replace=True, method="naive")
        assert model.kinds == first.kinds
        assert_close(shares(model.predict(rows)), shares(first.predict(rows)))


def test_very_low_scores_do_not_underflow():
    names = [f"x{number}" for number in range(1155)]  # each adds ln(1/2) to both classes
    rows = pd.DataFrame({name: list("abab") for name in names} | {"y": list("AABB")})
    e = np.e
    model = sqlnb.fit(rows, "y", priors={"A": e / (1 + e), "B": 1 / (1 + e)}, method="naive")
    scored = model.predict(rows[:1], log_scores=True).df()
    assert scored["log_A"][0] < -800
    assert_close(shares(scored), [[0.731059, 0.268941]], 1e-6)


def test_zero_likelihood_in_every_class_gives_the_priors():
    rows = table([("a", "u", "A"), ("a", "u", "A"), ("b", "v", "B")], "x z y")
    model = sqlnb.fit(rows, "y", alpha=0)
    assert model.predict_one({"x": "a", "z": "v"})["p_A"] == pytest.approx(2 / 3)
    assert model.predict_one({"x": "a", "z": "u"})["p_B"] == 0
    exported = model.to_sql("rows")
    assert_close(
        shares(model.con.from_df(rows).query("rows", exported)), shares(model.predict(rows))
    )
    assert np.isposinf(model.explain(rows[:1], top=1).df()["evidence"][0])


def test_a_class_without_values_takes_the_columns_distribution():
    rows = table([(1.0, "A"), (3.0, "A"), (None, "B"), (None, "B")])
    model = sqlnb.fit(rows, "y", features={"x": "gaussian"}, method="naive")
    assert model.predict_one({"x": 2.7})["p_A"] == pytest.approx(0.5)


def test_bernoulli_smooths_over_two_values():
    model = sqlnb.fit(
        table([(1, 0), (0, 1), (0, 2)]), "y", features={"x": "bernoulli"}, method="naive"
    )
    present = model.log_probabilities.query("value == '1'").sort_values("class")
    assert_close(np.exp(present["log_probability"]), [2 / 3, 1 / 3, 1 / 3])


@pytest.mark.parametrize(
    ("sql_type", "labels", "names"),
    [
        ("integer", ["9", "10"], ["p_9", "p_10"]),
        ("double", ["0.0", "1.0"], ["p_0.0", "p_1.0"]),
        ("boolean", ["false", "true"], ["p_false", "p_true"]),
        ("date", ["2020-01-02", "2021-01-01"], ["p_2020-01-02", "p_2021-01-01"]),
        ("decimal(4,2)", ["1.25", "2"], ["p_1.25", "p_2"]),
        ("bigint", [str(2**60), str(2**60 + 1)], [f"p_{2**60}", f"p_{2**60 + 1}"]),
    ],
)
def test_a_prediction_has_the_labels_type(con, sql_type, labels, names):
    con.execute(
        f"create table t as select unnest(['a', 'b']) as x, unnest($1)::{sql_type} as y", [labels]
    )
    sqlnb.fit("t", "y", con=con, method="naive")
    model = sqlnb.load(con=con)
    for scored in (model.predict("t"), con.sql("from nb_model.predict('t')")):
        assert scored.columns[-2:] == names and scored.types[1] == scored.types[2]
        assert all(row[1] == row[2] for row in scored.fetchall())
    assert model.evaluate("t").accuracy == 1


@pytest.mark.parametrize(
    "labels", [["NO", "YES"], [10, 20], [0.5, 1.0], ["007", "08"], ["False", "True"]]
)
def test_a_files_labels_keep_their_spelling(tmp_path, labels):
    (tmp_path / "t.csv").write_text("x,y\na,{}\nb,{}\n".format(*labels))
    model = sqlnb.fit(tmp_path / "t.csv", "y", method="naive")
    assert model.classes == labels
    assert list(model.predict(tmp_path / "t.csv").df()["prediction"]) == labels


def test_similar_labels_get_distinct_columns_that_later_classes_do_not_move():
    model = sqlnb.fit(table([("u", "a b"), ("v", "a_b")]), "y", method="naive")
    model.update(table([("w", "A_B")]))
    assert model.predict(COLOURS).columns[-3:] == ["p_A_B_2", "p_a b", "p_a_b"]


def test_a_tie_goes_to_the_first_class_on_every_path(con):
    con.execute("create table t as from (values ('a', 'B'), ('a', 'A')) as rows(x, y)")
    model = sqlnb.fit("t", "y", con=con, features=["x"], method="naive")
    queries = ["from nb_model.predict('t')", "from nb_model.explain('t')", model.to_sql("t")]
    for scored in (model.predict("t"), *map(con.sql, queries)):
        assert set(scored.df()["prediction"]) == {"A"}
    assert model.predict_one({"x": "a"})["prediction"] == "A"


def test_columns_are_matched_by_name_and_an_absent_one_is_named():
    rows = simple()
    model = sqlnb.fit(rows, "y", method="naive")
    renamed = rows.iloc[:, ::-1].rename(columns=str.upper)
    assert_close(shares(model.predict(renamed)), shares(model.predict(rows)), 0)
    with pytest.raises(sqlnb.DataError, match='no column "height"'):
        model.predict(rows.drop(columns="height"))


@pytest.mark.parametrize("trained", ["integer", "double", "varchar"])
@pytest.mark.parametrize("kind", ["categorical", "gaussian", "bernoulli"])
def test_the_same_value_scores_the_same_in_any_type(con, trained, kind):
    con.execute(
        f"create table t as select (i % 3)::{trained} as x, i % 3 = 1 or i < 4 as y from range(30) "
        "r(i)"
    )
    model = sqlnb.fit("t", "y", con=con, features={"x": kind}, method="naive")
    wanted = model.predict_one({"x": 1})["p_true"]
    assert abs(wanted - model.predict_one({"x": None})["p_true"]) > 0.01
    for value in ("1", "1.0::double", "1.00", "'1'", "'1.0'", "' 1 '", "true"):
        con.execute(f"create or replace table new as select {value} as x")
        assert shares(model.predict("new"))[0, 1] == pytest.approx(wanted, abs=1e-12)
        assert shares(con.sql("from nb_model.predict('new')"))[0, 1] == pytest.approx(
            wanted, abs=1e-12
        )
    if kind == "categorical":  # 1.4 is not rounded to 1
        assert model.predict_one({"x": 1.4}) == model.predict_one({"x": None})


def test_a_value_that_cannot_be_read_is_an_error_on_every_path(con):
    model = sqlnb.fit(simple()[["height", "y"]], "y", con=con, method="naive")
    con.execute("create table new as select 'unknown' as height")
    with pytest.raises(sqlnb.DataError, match=r'"height" holds "unknown".*na_values'):
        model.predict("new")
    with pytest.raises(sqlnb.DataError, match='"height" holds "unknown"'):
        model.predict_one({"height": "unknown"})
    with pytest.raises(duckdb.Error, match='"height" holds "unknown"'):
        con.sql("from nb_model.predict('new')").fetchall()
    assert_close(shares(model.predict("new", na_values=["unknown"])), [[0.5, 0.5]])


def test_an_output_never_overwrites_an_input(con):
    model = sqlnb.fit(COLOURS, "y", con=con, method="naive")
    con.execute("create table new as select 'red' as x, 7 as Prediction")
    with pytest.raises(sqlnb.DataError, match="prefix"):
        model.predict("new")
    with pytest.raises(duckdb.Error, match="prefix"):
        con.sql("from nb_model.predict('new')").fetchall()
    assert model.predict("new", prefix="nb_").fetchall()[0][:3] == ("red", 7, "A")
    model.configure(prefix="nb_")
    assert con.sql("from nb_model.predict('new')").columns[2] == "nb_prediction"


def test_rows_stay_in_order_through_joins_and_searches(con, tmp_path):
    con.execute(f"""
        copy (select i as id, 'v' || hash(i) % 3000 as wide, 'v' || hash(i, 1) % 9 as narrow,
                     'w' || hash(i, 2) % 50 || ' x' as note, hash(i, 3) % 2 as y
              from range(300000) r(i))
        to '{tmp_path}/t.csv'""")
    path = str(tmp_path / "t.csv")
    for features in (["narrow"], {"wide": "categorical", "note": "text"}):
        model = sqlnb.fit(
            path, "y", con=con, features=features, where="id < 2000", replace=True, method="naive"
        )
        for scored in (model.predict(path), con.sql(f"from nb_model.predict('{path}')")):
            assert (scored.df()["id"] == np.arange(300000)).all()


def test_a_lazy_result_keeps_its_model_and_its_frame():
    rows = simple()
    model = sqlnb.fit(rows, "y", method="naive")
    given = rows.copy()
    scored, wanted = model.predict(given), shares(model.predict(rows))
    given["height"] = 0.0
    model.update(simple(1)).predict(simple(2)).fetchall()
    del model, given
    gc.collect()
    assert_close(shares(scored), wanted, 0)


def test_filters_and_aggregates_over_many_classes_plan_without_blowing_up(con):
    con.execute("set memory_limit = '500MB'")
    rows = mixed(rows=400, classes=40)
    model = sqlnb.fit(rows, "y", con=con, features=EVERY_KIND)
    scored = model.predict(rows)
    found = (
        scored.filter("probability > 0.5 and prediction <> 'k0'").aggregate("count(*)").fetchall()
    )
    assert found == [(len(scored.df().query("probability > 0.5 and prediction != 'k0'")),)]
    assert scored.aggregate("avg(probability)").fetchall()[0][0] == pytest.approx(
        scored.df()["probability"].mean()
    )


def test_no_rows_in_gives_no_rows_out():
    model = sqlnb.fit(PENGUINS, "species", method="naive")
    assert model.predict(PENGUINS, where="false").fetchall() == []


class TestDecisions:
    @pytest.fixture(scope="class")
    @classmethod
    def model(cls):
        return sqlnb.fit(
            table([("a", 1)] * 9 + [("b", 1), ("a", 0)] + [("b", 0)] * 9), "y", alpha=0
        )

    def test_other_priors_give_the_local_probability(self, model):
        assert model.predict_one({"x": "a"})["p_1"] == pytest.approx(0.9)
        local = model.predict_one({"x": "a"}, priors={1: 0.01, 0: 0.99})
        assert (local["prediction"], round(local["p_1"], 3)) == (0, 0.083)

    @pytest.mark.parametrize(
        ("threshold", "wanted"), [(0, [1, 1]), (0.5, [1, 0]), (0.95, [0, 0]), (1, [0, 0])]
    )
    def test_a_threshold_decides_for_the_positive_class(self, model, threshold, wanted):
        scored = model.predict(pd.DataFrame({"x": ["a", "b"]}), threshold=threshold).df()
        assert list(scored["prediction"]) == wanted
        assert_close(scored["probability"], shares(scored)[[0, 1], wanted])

    def test_costs_pick_the_least_expected_cost(self):
        rows, costs = simple(classes=3), np.array([[0, 1, 7], [2, 0, 1], [1, 30, 0.5]])
        model = sqlnb.fit(rows, "y", method="naive")
        pairs = {(f"k{a}", f"k{p}"): costs[a, p] for a, p in np.argwhere(costs != 1 - np.eye(3))}
        for given in (costs, pairs, pd.DataFrame(costs, model.classes, model.classes)):
            scored = model.predict(rows, costs=given).df()
            assert list(scored["prediction"]) == [
                f"k{k}" for k in (shares(scored) @ costs).argmin(axis=1)
            ]

    def test_top_k_lists_the_classes_in_order(self):
        rows = simple(classes=4)
        scored = sqlnb.fit(rows, "y", method="naive").predict(rows, top_k=3).df()
        order = np.argsort(-shares(scored), axis=1, kind="stable")
        for rank in range(3):
            assert list(scored[f"top_{rank + 1}"]) == [f"k{k}" for k in order[:, rank]]
            assert_close(scored[f"top_{rank + 1}_probability"], -np.sort(-shares(scored))[:, rank])

    @pytest.mark.parametrize(
        ("options", "named"),
        [
            ({"threshold": 2}, "threshold"),
            ({"positive": 7, "threshold": 0.5}, "not a class"),
            ({"costs": [[0, 1]]}, "2 x 2"),
            ({"priors": {1: 1.0}}, "no prior"),
            ({"priors": {0: 2, 1: 2}}, "sum to 1"),
            ({"top_k": 0}, "top_k"),
            ({"treshold": 1}, "no option"),
        ],
    )
    def test_a_bad_option_is_named(self, model, options, named):
        with pytest.raises(sqlnb.OptionError, match=named):
            model.predict(pd.DataFrame({"x": ["a"]}), **options)


def test_a_prediction_can_be_kept_as_a_view_however_long_its_vocabulary(tmp_path):
    with duckdb.connect(tmp_path / "views.duckdb") as con:
        con.execute(
            "create table t as select 'v' || i % 9000 as x, i % 3 as y from range(27000) t(i)"
        )
        sqlnb.fit("t", "y", con=con, method="naive").predict("t").create_view("scored")
    with duckdb.connect(tmp_path / "views.duckdb") as con:
        assert con.sql("select count(*) from scored where prediction = y").fetchall() == [(27000,)]


@pytest.mark.parametrize("values", [5, 50, 500])
def test_text_in_a_dictionary_is_cleaned_and_told_from_missing_text(con, tmp_path, values):
    random = np.random.default_rng(0)
    known = [f"v {number}" for number in range(values)]
    train = pd.DataFrame({"x": known * 9, "y": random.choice(["A", "B"], values * 9)})
    model = sqlnb.fit(train, "y", con=con, kinds={"x": "categorical"})
    meanings = {"v 0": "v 0", known[-1]: known[-1], " v 1": "v 1", "v\u00a02\t": "v 2"}
    meanings |= dict.fromkeys([None, "", " ", "\x01", "\x00v 0", "NA", "new"], "unseen")
    picks = np.sort(random.integers(0, len(meanings), 40_000))  # so that some chunks have no miss
    path = str(tmp_path / "rows.parquet")
    pd.DataFrame({"x": np.array(list(meanings))[picks]}).to_parquet(path)
    wanted = shares(model.predict(pd.DataFrame({"x": list(meanings.values())})).df())[picks]
    assert_close(shares(model.predict(path).df()), wanted)
    assert_close(shares(con.sql(f"from nb_model.predict('{path}')").df()), wanted)
    assert_close(shares(con.sql(f"select unnest(nb_model.score(r)) from '{path}' r").df()), wanted)
