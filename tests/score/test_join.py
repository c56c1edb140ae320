"""The join over the stored tables, against the inlined query and against a join written by hand."""

import numpy as np
import pandas as pd
import pytest

import sqlnb
from tests.helpers import EVERY_KIND, HOSTILE, assert_close, mixed, shares, simple

SIMPLE = ["colour", "level", "flag", "height", "spend", "wait"]
RULES = ["height < 172 and colour = red", "height >= 160 and height < 175", {"level": [1, 2]}]
MODELS = {
    "every kind": {
        "features": EVERY_KIND,
        "rules": RULES,
        "feature_weights": {"wait": 2, "note": 0},
    },
    "zeros": {"features": EVERY_KIND, "alpha": 0, "sample_weight": "w"},
    "unseen": {"features": EVERY_KIND, "unseen": "smooth", "dictionary": "shared", "min_count": 9},
    "against all": {"features": EVERY_KIND, "one_vs_all": True, "priors": "uniform"},
    "spike": {
        "method": "naive",
        "features": ["apples", "seen", "x"],
        "kinds": {"seen": "bernoulli"},
    },
    "tuned": {"method": "tuned", "features": [*SIMPLE, "note", "x", "z"]},
    "tree": {"method": "tree", "features": SIMPLE},
    "forest": {"method": "forest", "features": SIMPLE, "n_trees": 4, "priors": "uniform"},
}


def table(seed, rows, classes):
    """With a spike in `x`, which says most together with `z`."""
    frame, random = mixed(seed, rows, classes), np.random.default_rng(seed)
    z = random.normal(size=rows)
    x = (
        ((z > 0) ^ (frame["y"] == "k0"))
        * random.exponential(size=rows)
        * (random.random(rows) < 0.8)
    )
    return frame.assign(x=x, z=z, seen=frame["seen"].astype("boolean"))


@pytest.mark.parametrize("name", MODELS)
def test_the_join_the_inlined_query_and_a_loaded_model_agree(con, name):
    model = sqlnb.fit(table(0, 900 if name == "tuned" else 90, 3), "y", con=con, **MODELS[name])
    before_the_table = model.to_sql("new_rows", inline=False)
    con.from_df(table(1, 60, 4).replace({"grey": "pink"})).create("new_rows")
    wanted = model.predict("new_rows").df()
    for found in (
        con.sql(before_the_table).df(),
        con.sql(model.to_sql("new_rows", inline=False)).df(),
        sqlnb.load(con=con).predict("new_rows").df(),
    ):
        assert list(found.columns) == list(wanted.columns)
        assert found["prediction"].equals(wanted["prediction"])
        assert_close(shares(found), shares(wanted))


@pytest.mark.parametrize(
    "options",
    [
        {"threshold": 0.2, "positive": "k1", "prefix": "nb_"},
        {"costs": {("k0", "k1"): 9, ("k2", "k0"): 4}},
        {"priors": {"k0": 0.7, "k1": 0.3, "k2": 0}, "top_k": 2},
        {"log_scores": True},
    ],
)
def test_the_join_takes_the_options_of_predict(con, options):
    con.from_df(simple(classes=3)).create("t")
    model = sqlnb.fit("t", "y", method="naive", con=con)
    found = con.sql(model.to_sql("t", inline=False, **options)).df()
    pd.testing.assert_frame_equal(found, model.predict("t", **options).df(), rtol=1e-9)


def test_the_stored_tables_are_the_model(con):
    con.from_df(simple()).create("t")
    model = sqlnb.fit("t", "y", method="naive", con=con)
    join = model.to_sql("t", inline=False)
    for edit in (
        "update nb_model.log_probabilities set score = 1 where value = 'red' and class = 'k0'",
        "update nb_model.classes set intercept = intercept - 1 where class = 'k1'",
        "update nb_model.parameters set mean = mean + 3 where class = 'k1'",
        "delete from nb_model.log_probabilities",
    ):
        before = shares(con.sql(join))
        con.execute(edit)
        assert np.abs(shares(con.sql(join)) - before).max() > 0.01
        assert_close(shares(sqlnb.load(con=con).predict("t")), shares(con.sql(join)))


def test_the_join_follows_an_update_and_an_attached_model(con):
    con.from_df(simple()).create("t")
    con.execute("attach ':memory:' as other; use other")
    model = sqlnb.fit(simple(), "y", method="naive", con=con)
    con.execute("use memory")
    join = model.to_sql("t", inline=False)
    model.update(simple(1))
    assert_close(shares(con.sql(join)), shares(model.predict("t")))


def test_a_join_written_by_hand_gives_the_same_probabilities(con):
    con.from_df(simple(missing=0).reset_index()).create("t")
    kinds = {"colour": "categorical", "height": "gaussian", "wait": {"kind": "binned", "bins": 4}}
    model = sqlnb.fit("t", "y", features=kinds, feature_weights={"height": 0.5}, con=con)
    by_hand = """
        with scores as (
            select index, classes.class, exp(intercept + colour.score + wait.score + height.weight
                * (-ln(2 * pi() * variance) / 2 - (t.height - mean) ** 2 / (2 * variance))) as odds
            from t, nb_model.classes, nb_model.parameters as height, nb_model.cells,
                 nb_model.log_probabilities as colour, nb_model.log_probabilities as wait
            where (colour.feature, colour.value, colour.class) = ('colour', t.colour, classes.class)
              and (wait.feature, wait.value) = (cells.feature, cells.value)
              and t.wait >= coalesce(lower, '-inf') and t.wait < coalesce(upper, 'inf')
              and height.class = classes.class and wait.class = classes.class
        )
        select odds / sum(odds) over (partition by index) from scores order by index, class"""
    assert_close(con.sql(by_hand).df().to_numpy().reshape(-1, 2), shares(model.predict("t")))


def test_hostile_names_and_a_case_blind_session_change_nothing(con):
    rows = simple(classes=3).replace({"k0": "a", "k1": "A", "k2": HOSTILE[6], "grey": "RED"})
    rows = rows.rename(columns={"colour": HOSTILE[12], "height": "class", "level": "*/ --"})
    con.from_df(rows).create("t")
    wanted = shares(sqlnb.fit(rows, "y", method="naive").predict(rows))
    con.execute("set default_collation = 'nocase'; set default_order = 'desc'")
    model = sqlnb.fit("t", "y", method="naive", con=con)
    assert_close(shares(con.sql(model.to_sql("t", inline=False))), wanted)
    assert_close(shares(sqlnb.load(con=con).predict("t")), wanted)


def test_the_inlined_query_names_its_columns_and_classes():
    model = sqlnb.fit(simple().rename(columns={"height": "größe (cm)"}), "y", method="naive")
    query = model.to_sql("t")
    assert all(name in query for name in ("__nb_place_colour", "__nb_score_k1", "-- größe (cm)"))
