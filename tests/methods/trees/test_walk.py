"""Trees that are walked as data, against the same trees as nested CASEs and as a join."""

import numpy as np
import pandas as pd
import pytest

import sqlnb
from tests.helpers import HOSTILE, assert_close, shares, simple
from tests.sources.test_engines import arrow, assert_scores_alike


def table(seed, rows):
    """With more categories than one word has bits, and columns whose being missing is telling."""
    frame = simple(seed, rows, classes=3).replace({"red": HOSTILE[12]})
    random = np.random.default_rng(seed)
    return frame.assign(
        place=[f"p{number}" for number in random.integers(0, 70 + 9 * seed, rows)],
        gone=np.where(frame["y"] == "k0", np.nan, random.normal(size=rows)),
        absent=np.where((frame["y"] == "k1") & (frame.index % 2 == 0), None, "here"),
    )


@pytest.fixture
def walked(monkeypatch):
    monkeypatch.setattr("sqlnb.core.forest.MOST_NESTED_SPLITS", 0)


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (300, {"method": "forest", "n_trees": 6, "priors": "uniform"}),
        (300, {"method": "tree", "min_samples_leaf": 3, "features": ["height", "spend"]}),
        (300, {"method": "tree", "features": ["place", "flag", "level"]}),
        (6, {"method": "forest", "n_trees": 30}),
    ],
    ids=["forest", "only cuts", "only categories", "some trees are one leaf"],
)
def test_every_form_gives_the_same_answers(con, request, rows, options):
    con.from_df(table(1, 80)).create("new")
    nested = sqlnb.fit(table(0, rows), "y", **options)
    wanted = shares(nested.predict(table(1, 80)))
    reasons = nested.explain(table(1, 80)).df()

    request.getfixturevalue("walked")
    model = sqlnb.fit(table(0, rows), "y", con=con, **options)
    assert "list_reduce" in model.to_sql("new")
    for found in (model.predict("new"), con.sql(model.to_sql("new", inline=False))):
        assert_close(shares(found), wanted)
    assert_close(shares(con.sql("from nb_model.predict('new')")), wanted)
    pd.testing.assert_frame_equal(con.sql("from nb_model.explain('new')").df(), reasons)
    assert model.verify("new").ok


def test_every_engine_walks_alike(engine, walked):
    model = sqlnb.fit(table(0, 200), "y", method="forest", n_trees=3)
    assert_scores_alike(engine, model, arrow(table(1, 40)))


def test_the_query_of_a_large_forest_is_short():
    rows = simple(rows=1500).assign(y=np.random.default_rng(0).integers(0, 2, 1500))
    model = sqlnb.fit(rows, "y", method="forest", n_trees=10)
    splits = len(model.snapshot.structure.forest.splits)
    assert splits > 3000 and len(model.to_sql("t")) < 35 * splits
