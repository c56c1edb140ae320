import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sqlnb
from tests.helpers import EVERY_KIND, assert_close, assert_same_tally, dump, mixed, shares, simple


def every_kind(rows, **options):
    return sqlnb.fit(rows, "y", features=EVERY_KIND, sample_weight="w", **options)


@settings(max_examples=5)
@given(st.integers(0, 1000), st.lists(st.booleans(), min_size=1, max_size=3))
def test_any_split_into_updates_and_merges_equals_one_fit(seed, merges):
    rows = mixed(seed, 50)
    whole = every_kind(rows)
    ends = np.sort(np.random.default_rng(seed).choice(range(1, 50), len(merges), replace=False))
    first, *others = (rows.iloc[part] for part in reversed(np.split(np.arange(50), ends)))
    model = sqlnb.fit(first, like=whole)
    for part, merge in zip(others, merges):
        model.merge(sqlnb.fit(part, like=whole)) if merge else model.update(part)
    assert_same_tally(sqlnb.load(con=model.con).snapshot.tally, whole.snapshot.tally)
    assert_close(shares(model.predict(rows)), shares(whole.predict(rows)))


@settings(max_examples=5)
@given(st.integers(0, 1000), st.booleans())
def test_update_then_forget_restores_the_model(seed, by_name):
    model, more = every_kind(mixed(seed, 30, 2)), mixed(seed + 1, 20, 4).assign(height=1e10)
    before = model.snapshot
    model.update(more, batch="more")
    assert len(model.classes) == 4
    model.forget(batch="more") if by_name else model.forget(more.iloc[::-1])
    assert_same_tally(model.snapshot.tally, before.tally)
    assert model.snapshot.outputs == before.outputs and len(model.batches) == 1


def test_rows_learned_one_at_a_time_and_a_late_class_equal_one_fit():
    rows = simple(rows=12, classes=3).sort_values("y")
    whole = sqlnb.fit(rows, "y", method="naive")
    model = sqlnb.fit(rows[:1], like=whole)
    for place in range(1, len(rows)):
        model.update(rows[place : place + 1])
    assert_close(shares(model.predict(rows)), shares(whole.predict(rows)))


def test_many_updates_without_a_class_do_not_move_it():
    rows = simple()[["height", "y"]]
    model = sqlnb.fit(rows, "y", method="naive")
    before = model.snapshot.tally.moments.query("`class` == 'k1'").to_numpy().tolist()
    for height in range(0, 100, 4):
        model.update(pd.DataFrame({"height": [height + 0.5], "y": ["k0"]}))
    assert model.snapshot.tally.moments.query("`class` == 'k1'").to_numpy().tolist() == before


def test_given_priors_stay_and_a_new_class_needs_one():
    model = sqlnb.fit(simple(), "y", priors={"k0": 0.9, "k1": 0.1}, method="naive").update(
        simple(1)
    )
    unknown = dict.fromkeys(model.kinds)
    assert model.predict_one(unknown)["p_k0"] == pytest.approx(0.9)
    with pytest.raises(sqlnb.OptionError, match='"k2" has no prior'):
        model.update(simple(2, classes=3))
    model.update(simple(2, classes=3), priors="uniform")
    assert model.rows == 600 and model.predict_one(unknown)["p_k2"] == pytest.approx(1 / 3)


def test_a_batch_sent_twice_counts_once():
    model = sqlnb.fit(simple(), "y", method="naive").update(simple(1), batch="january")
    shard = sqlnb.fit(simple(2), like=model)
    model.merge(shard)
    for again in (
        lambda: model.update(simple(1), batch="january"),
        lambda: model.merge(shard),
        lambda: model.merge(model),
    ):
        with pytest.raises(sqlnb.ModelError, match="already"):
            again()
    assert model.rows == 600


def test_forgetting_some_rows_equals_never_learning_them():
    rows = mixed()
    model = every_kind(rows[:80], batch="a").update(rows[80:], batch="b")
    model.forget(rows[10:25])
    assert set(model.batches["batch"]) == {"a", "b"}
    with pytest.warns(sqlnb.Notice, match="now one"):
        model.forget(rows[75:85])
    kept = rows.drop([*range(10, 25), *range(75, 85)])
    assert_same_tally(model.snapshot.tally, every_kind(kept).snapshot.tally)
    with pytest.raises(sqlnb.ModelError, match="part of"):
        model.forget(batch="b")
    with pytest.raises(sqlnb.ModelError, match="already"):
        model.update(rows[80:], batch="b")


def test_forgetting_rows_of_a_batch_too_large_to_fingerprint():
    rows = simple(rows=200)[["colour", "height", "y"]].sample(60_000, replace=True, random_state=0)
    model = sqlnb.fit(rows, "y", method="naive").forget(rows[:500])
    assert_same_tally(model.snapshot.tally, sqlnb.fit(rows[500:], like=model).snapshot.tally)
    with pytest.raises(sqlnb.ModelError, match=r'not all learned.*"violet"'):
        model.forget(rows[:1].assign(colour="violet"))


def test_what_cannot_be_forgotten_is_refused_with_nothing_changed(con):
    rows = simple(missing=0)
    rows.loc[0, "height"] = 1e10
    model = sqlnb.fit(rows, "y", con=con, batch="all", method="naive").forget(rows[5:6])
    before = dump(con)
    for cause, forget in {
        "never learned": lambda: model.forget(rows[1:2].assign(height=171.0)),
        "forgotten already": lambda: model.forget(rows[5:6]),
        "accurately": lambda: model.forget(rows[:1]),
        "no batch": lambda: model.forget(batch="none"),
        "without rows": lambda: model.forget(batch="all"),
        "Say what": model.forget,
    }.items():
        with pytest.raises(sqlnb.Error, match=cause):
            forget()
    assert dump(con) == before


@pytest.mark.parametrize("by_name", [True, False])
def test_a_forgotten_value_leaves_no_trace(con, by_name):
    secret = mixed(1, 1, missing=0).assign(
        colour="secret", note="secret word", tags=[["secret"]], y="secret"
    )
    model = (
        every_kind(mixed(), con=con)
        if by_name
        else every_kind(pd.concat([mixed(), secret]), con=con)
    )

    def everything():
        macros = con.execute(
            "select macro_definition from duckdb_functions() where schema_name = 'nb_model'"
        )
        return repr(macros.fetchall()) + dump(con)[0]

    if by_name:
        model.update(secret, batch="b")
    assert "secret" in everything()
    model.forget(batch="b") if by_name else model.forget(secret)
    assert "secret" not in everything()


def test_other_structures_do_not_merge():
    model = sqlnb.fit(simple(), "y", method="naive")
    with pytest.raises(sqlnb.ModelError, match=r'"height".*like='):
        model.merge(sqlnb.fit(simple(1), "y", kinds={"height": "binned"}, method="naive"))


def test_settings_change_without_the_data(con):
    rows = simple()
    con.from_df(rows).create("t")
    sqlnb.fit("t", "y", con=con, method="naive").configure(alpha=7, priors="uniform")
    wanted = shares(sqlnb.fit(rows, "y", alpha=7, priors="uniform").predict(rows))
    assert_close(shares(con.sql("from nb_model.predict('t')")), wanted)
    with pytest.raises(sqlnb.OptionError, match="without fitting again"):
        sqlnb.load(con=con).configure(bins=4)


@pytest.mark.parametrize("options", [{"method": "tree"}, {"method": "forest", "n_trees": 2}])
def test_trees_refuse_to_change_and_say_why(options):
    rows = simple()
    model = sqlnb.fit(rows, "y", **options)
    for verb, argument in (("update", rows), ("forget", rows), ("merge", model)):
        with pytest.raises(sqlnb.ModelError, match="each split was chosen"):
            getattr(model, verb)(argument)
