import numpy as np
import pandas as pd
import pytest

import sqlnb
from tests.helpers import EVERY_KIND, assert_close, crossed, mixed, shares, simple


def best_two(model, rows):
    ranked = np.sort(shares(model.predict(rows)), axis=1)
    return ranked[:, -1], ranked[:, -2]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"feature_weights": "gain_ratio", "unseen": "smooth", "complement": True},
        {"one_vs_all": True},
        {"rules": ["height < 172 and colour = red"]},
        {"method": "tuned"},
    ],
)
def test_evidence_adds_up_to_the_log_odds(con, options):
    model = sqlnb.fit(mixed(rows=600), "y", con=con, features=EVERY_KIND, **options)
    new = mixed(1, 30)
    con.from_df(new).create("new")
    best, second = best_two(model, new)
    for explained in (model.explain(new).df(), con.sql("from nb_model.explain('new')").df()):
        by_row = explained.groupby("row")
        assert_close(by_row["evidence"].sum(), np.log(best / second))
        assert list(by_row["prediction"].first()) == list(model.predict(new).df()["prediction"])


def test_each_token_has_its_own_evidence():
    rows = pd.DataFrame(
        {"note": ["win cash", "win win", "hello mum"], "y": ["spam", "spam", "ham"]}
    )
    model = sqlnb.fit(rows, "y", features={"note": "text"}, method="naive")
    explained = model.explain(pd.DataFrame({"note": ["WIN, win mum zebra"]})).df()
    assert list(explained["value"].fillna("")) == ["win", "mum", ""]
    assert_close(explained["evidence"], np.log([((4 / 8) / (1 / 6)) ** 2, (1 / 8) / (2 / 6), 2]))


def test_top_keeps_the_strongest_features(con):
    rows = simple()
    con.from_df(rows).create("t")
    model = sqlnb.fit("t", "y", con=con, method="naive")
    whole = (
        model.explain("t")
        .df()
        .query("feature != '(prior)'")
        .groupby("row")
        .head(2)
        .reset_index(drop=True)
    )
    assert list(whole.columns[:5]) == ["row", "prediction", "feature", "value", "evidence"]
    for top in (model.explain("t", top=2), con.sql("from nb_model.explain('t', top := 2)")):
        pd.testing.assert_frame_equal(top.df(), whole)


@pytest.mark.parametrize("options", [{"method": "tree"}, {"method": "forest", "n_trees": 5}])
def test_a_trees_path_adds_up_to_the_margin(options):
    rows = simple(classes=3)
    model = sqlnb.fit(rows, "y", max_depth=3, **options)
    best, second = best_two(model, rows)
    assert_close(model.explain(rows).df().groupby("row")["evidence"].sum(), best - second)


def test_a_tree_explains_a_row_by_its_path_in_order():
    rows = pd.DataFrame({"x": [1.5, 2.5, 3.5, 4.5, 5.5], "y": list("AABCC")})
    path = sqlnb.fit(rows, "y", method="tree").explain(rows[2:3]).df()
    assert list(path["value"].fillna("")) == ["", "x >= 3", "x < 4"]


def test_an_explanation_follows_the_decision():
    rows = simple()
    model = sqlnb.fit(rows, "y", method="naive")
    scored, by_row = (
        model.predict(rows, threshold=0.1).df(),
        model.explain(rows, threshold=0.1).df().groupby("row"),
    )
    assert list(by_row["prediction"].first()) == list(scored["prediction"])
    toward = np.where(scored["prediction"] == "k1", 1, -1)
    assert_close(by_row["evidence"].sum(), toward * np.log(scored["p_k1"] / scored["p_k0"]))


METHODS = [{"method": "naive"}, {"method": "tuned"}, {"method": "forest", "n_trees": 3}]


@pytest.mark.parametrize("options", METHODS, ids=lambda options: options["method"])
def test_key_columns_come_along(con, options):
    rows = simple().assign(place=lambda rows: rows.index + 100, amounts="same")
    model = sqlnb.fit(simple(), "y", con=con, **options)
    explained = model.explain(rows, top=1, keep=["place", "amounts"]).df()
    assert list(explained.columns[:4]) == ["place", "amounts", "row", "prediction"]
    assert list(explained["place"]) == list(rows["place"])
    con.from_df(rows).create("t")
    by_macro = con.sql("from nb_model.explain('t', top := 1, keep := ['place', 'amounts'])").df()
    pd.testing.assert_frame_equal(by_macro, explained)
    with pytest.raises(sqlnb.OptionError, match="of its own"):
        model.explain(rows.assign(value=1), keep="value")
    with pytest.raises(sqlnb.DataError, match='Did you mean "place"'):
        model.explain(rows, keep="plaice")


def test_zero_evidence_is_no_reason():
    rows = pd.DataFrame({"tells": list("aaabbb"), "idle": list("pqrpqr"), "y": list("AAABBB")})
    model = sqlnb.fit(rows, "y", method="naive")
    new = pd.DataFrame({"tells": ["a", None], "idle": ["p", "unseen"]})
    assert list(model.explain(new, top=2).df()["feature"]) == ["tells", "(prior)"]
    assert list(model.explain(new).df()["feature"]) == ["tells", "(prior)", "(prior)"]


def test_explanations_and_importance_speak_of_the_users_columns():
    rows = crossed()
    model = sqlnb.fit(rows, "y", method="tuned")
    explained, names = model.explain(rows[:50]).df(), {"x", "a", "b", "a with b"}
    assert not explained.duplicated(["row", "feature"]).any()
    together = explained[explained["feature"] == "a with b"]
    assert list(together["value"]) == list(rows["a"][:50] + ", " + rows["b"][:50])
    importance = model.importance()
    assert set(importance["feature"][:2]) == {"x", "a with b"}
    assert importance["feature"].is_unique and importance["importance"].sum() == pytest.approx(1)
    assert all(set(name.split(" with ")) <= names | {"b and x"} for name in importance["feature"])


@pytest.mark.parametrize("top", [1, 3, 11])
def test_the_top_reasons_are_the_first_of_all_of_them_even_where_they_tie(top):
    rows = simple()
    rows = rows.assign(**{f"copy_{n}": rows["colour"] for n in range(3)})
    model = sqlnb.fit(rows, "y", method="naive")
    everything = model.explain(rows.dropna()).df().query("feature != '(prior)'")
    expected = everything.groupby("row").head(top).reset_index(drop=True)
    assert expected.equals(model.explain(rows.dropna(), top=top).df())
