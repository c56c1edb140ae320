"""Dates, derived numbers and sparse crosses, wherever a model is counted or scored."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import sqlnb
from sqlnb.core.specs import Cross, Interaction
from tests.helpers import EVERY_KIND, assert_close, assert_same_tally, mixed, shares
from tests.methods.tuned.tables import deliveries

NEW = deliveries(1, 200).reset_index(names="place")


@pytest.fixture(scope="module")
def model():
    return sqlnb.fit(deliveries(), "late")


def test_each_sort_of_feature_is_found_where_it_is_true(model):
    structure = model.snapshot.structure
    found = {(type(feature), frozenset(feature.columns)) for feature in structure.features}
    assert (Cross, frozenset({"shop", "date of sent"})) in found
    assert (Interaction, frozenset({"load", "heat"})) in found
    assert {"hour", "date"} <= {column.formula for column in structure.derived}
    assert any(set(column.sources) == {"length", "width"} for column in structure.derived)
    assert model.evaluate(deliveries(1)).log_loss < 0.41


def test_every_way_to_score_agrees_with_the_reference(model):
    unseen = NEW[:20].assign(sent=NEW["sent"] + pd.Timedelta(days=400), shop="new")
    assert model.verify(
        pd.concat([NEW, unseen, NEW[:5].assign(sent=NEW["sent"].where(NEW["place"] < 0))])
    ).ok


def test_cells_describe_each_value_of_a_cross(model):
    features = model.snapshot.structure.features
    cross = next(f for f in features if set(f.columns) == {"shop", "date of sent"})
    tables = model.con.table("nb_model.cells").df(), model.counts
    cells, counts = (table[table["feature"] == cross.name] for table in tables)
    assert set(cells["value"].dropna()) == set(counts["value"])
    assert {"a | b", "back\\slash", "20200229"} <= set(cells["equals"])


def test_crosses_update_and_forget(model):
    own = model.copy()
    whole = sqlnb.fit(pd.concat([deliveries(), NEW]), like=model)
    assert_close(shares(own.update(NEW).predict(NEW)), shares(whole.predict(NEW)))
    assert_same_tally(own.forget(NEW).snapshot.tally, model.snapshot.tally)


def test_each_engine_counts_and_scores_alike(model, engine):
    source, table = engine.load(pa.table(NEW))
    counted = sqlnb.fit(source, like=model).snapshot.tally
    sql = model.to_sql(table, dialect=engine.dialect)
    scored = engine.query(f"select place, p_false, p_true from ({sql}) as scored")
    assert_same_tally(counted, sqlnb.fit(NEW, like=model).snapshot.tally)
    assert_close(shares(scored.sort_values("place")), shares(model.predict(NEW)))


@pytest.mark.parametrize("table", ["deliveries", "mixed"])
def test_the_script_retrains_without_python(model, con, table):
    train, new = deliveries(2, 1500), NEW
    if table == "mixed":
        train, new = mixed(1), mixed(2, 30).reset_index(names="place")
        model = sqlnb.fit(mixed(), "y", method="tuned", features=EVERY_KIND, sample_weight="w")
    con.from_df(train).create("train")
    con.from_df(new).create("new")
    con.execute(model.to_script("train", "new"))
    found = shares(con.sql("from model_predictions order by place"))
    assert_close(found, shares(sqlnb.fit(train, like=model).predict(new)))
    assert np.ptp(found) > 0.5


def test_random_folds_of_a_model_that_leans_on_dates_say_that_they_flatter():
    rows = deliveries(rows=2500)[["sent", "shop", "late"]]
    at_random = sqlnb.cross_validate(rows, "late", folds=2)
    in_order = sqlnb.cross_validate(rows, "late", folds=2, order_by="sent")
    assert any(
        "flatters the future" in text and 'order_by="sent"' in text for text in at_random.notices
    )
    assert not any("flatters the future" in text for text in in_order.notices)
    assert at_random.log_loss < in_order.log_loss < 1.01 * in_order.baseline["log_loss"]


def test_a_month_that_was_never_seen_is_not_taken_for_the_last_one():
    random = np.random.default_rng(0)
    month, day = random.integers(1, 9, 6000), random.integers(1, 29, 6000)
    luck = random.normal(size=(9, 29)) + 2 * (np.arange(9) == 6)[:, None]
    rows = pd.DataFrame({"month": month, "day": day, "y": random.logistic(luck[month, day]) > 0})
    model = sqlnb.fit(rows[month <= 6], "y")
    assert [column.name for column in model.snapshot.structure.derived] == ["date from month, day"]
    assert model.evaluate(rows[month > 6]).log_loss < 0.72
    assert model.verify(rows[:100]).ok
