import warnings

import numpy as np
import pandas as pd
import pytest

import sqlnb
from tests.helpers import EVERY_KIND, mixed, simple

TRAIN, NEW = simple(0, 1500), simple(1, 1500).drop(columns="y")
METHODS = {
    "naive": {},
    "tuned": {},
    "tree": {"max_depth": 6},
    "forest": {"n_trees": 3, "max_depth": 4},
}


@pytest.fixture(scope="module", params=METHODS)
def model(request):
    return sqlnb.fit(TRAIN, "y", method=request.param, **METHODS[request.param]).copy()


def said(work):
    with warnings.catch_warnings(record=True, action="always") as raised:
        work()
    return [str(warning.message) for warning in raised if warning.category is sqlnb.Notice]


def test_rows_like_the_training_rows_show_no_drift(model):
    table = model.drift(NEW).set_index("column")
    assert {"height", "wait", "colour"} <= set(table.index) <= set(NEW.columns)
    assert table["psi"].max() < 0.04 and not table["unseen_share"].any()
    assert table["missing_share"].to_dict() == pytest.approx(
        NEW[table.index].isna().mean().to_dict()
    )


def test_another_unit_or_spelling_comes_first(model):
    first = model.drift(NEW.assign(wait=NEW["wait"] * 1.6)).iloc[0]
    assert first["column"] == "wait" and first["psi"] > 0.25
    first = model.drift(NEW.replace({"colour": {"blue": "Blue"}})).iloc[0]
    assert first["column"] == "colour"
    assert first["unseen_share"] == pytest.approx((NEW["colour"].dropna() == "blue").mean())


def test_the_index_is_the_textbook_one():
    new = NEW.assign(colour=NEW["colour"].mask(NEW["height"] > 176, "red"))
    old, now = (rows["colour"].value_counts(normalize=True, dropna=False) for rows in (TRAIN, new))
    found = sqlnb.fit(TRAIN, "y", method="naive", features=["colour"]).drift(new)
    assert found["psi"][0] == pytest.approx(((now - old) * np.log(now / old)).sum())


@pytest.mark.parametrize("method", ["naive", "tuned"])
def test_what_was_learned_later_counts_too(method):
    later = simple(2, 4000).assign(wait=lambda rows: rows["wait"] * 2)
    model = sqlnb.fit(TRAIN, "y", method=method, features=["wait"], batch="first")
    assert model.drift(later)["psi"][0] > 0.5
    model.update(later).forget(batch="first")
    assert model.drift(later)["psi"][0] < 1e-6 and model.drift(NEW)["psi"][0] > 0.5


def test_every_kind_of_column_has_a_line():
    model, new = sqlnb.fit(mixed(0, 600), "y", features=EVERY_KIND), mixed(1, 600)
    assert model.drift(new)["psi"].max() < 0.1
    table = model.drift(new.assign(note=new["note"] + " zebra")).set_index("column")
    assert table.index[0] == "note" and len(table) == 13 and table["unseen_share"].iloc[0] > 0.2
    assert table.loc["note", "missing_share"] == pytest.approx(new["note"].isna().mean(), abs=0.2)


def test_a_tree_knows_its_common_categories_well_enough(monkeypatch):
    def rows(seed):
        codes = np.random.default_rng(seed).integers(0, 400, 2000)
        return pd.DataFrame({"code": [f"c{code}" for code in codes], "y": codes % 2})

    monkeypatch.setattr("sqlnb.features.histograms.MOST_CATEGORIES", 100)
    first = sqlnb.fit(rows(0), "y", method="tree", max_depth=2).drift(rows(1))
    assert first["unseen_share"][0] < 0.05 and first["psi"][0] < 0.1


def test_new_values_are_no_drift_where_most_come_once():
    def rows(seed):
        codes = np.random.default_rng(seed).zipf(1.2, 3000)
        return pd.DataFrame({"code": codes.astype(str), "y": codes % 2})

    first = sqlnb.fit(rows(0), "y", kinds={"code": "categorical"}, method="naive").drift(rows(1))
    assert first["unseen_share"][0] > 0.2 and first["psi"][0] < 0.05


def test_few_rows_or_none_are_said_to_be_so(model):
    assert "only 20 rows" in said(lambda: model.drift(NEW[:20]))[0]
    with pytest.raises(sqlnb.DataError, match="no rows"):
        model.drift(NEW[:0])


@pytest.mark.parametrize(
    ("case", "notice"),
    [
        ({"height": 199, "wait": "3.5", "colour": " red", "spend": None}, None),
        ({"height": 1.7}, '"height" is 1.7, far outside what was learned'),
        ({"wait": "88"}, '"wait" is 88, far outside'),
        ({"colour": "bleu"}, '"bleu", which was not seen in training. Did you mean "blue"?'),
    ],
)
def test_one_case_with_an_unfamiliar_value_gets_a_notice(model, case, notice):
    found = said(lambda: model.predict_one(case))
    assert [notice in text for text in found] == [True] * (notice is not None)


def test_words_that_are_mostly_new_get_a_notice():
    model = sqlnb.fit(mixed(), "y", method="naive", features={"note": "text"})
    assert not said(lambda: model.predict_one({"note": "Alpha,beta!"}))
    assert "75% of the words" in said(lambda: model.predict_one({"note": "un deux alpha trois"}))[0]


def test_a_test_set_in_another_unit_gets_a_notice(model):
    notices = model.evaluate(simple(1).assign(height=lambda rows: rows["height"] / 100)).notices
    assert any('100% of the values of "height"' in notice for notice in notices)
