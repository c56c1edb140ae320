from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy

import sqlnb
from tests.helpers import assert_close, shares, simple

IMPURITY = {"gini": lambda p: 1 - p @ p, "entropy": entropy, "error": lambda p: 1 - p.max()}


def cost(rows, goes_left, criterion):
    sides = [
        part.groupby("y")["w"].sum().to_numpy() for part in (rows[goes_left], rows[~goes_left])
    ]
    return sum(side.sum() * IMPURITY[criterion](side / side.sum()) for side in sides)


def every_split(rows):
    for cut in [*rows["number"].dropna().unique(), np.inf]:
        yield from (rows["number"] < cut, ~(rows["number"] >= cut))
    values = rows["category"].fillna("missing")
    for size in range(1, values.nunique()):
        yield from (values.isin(some) for some in combinations(values.unique(), size))


@given(
    st.integers(0, 1000),
    st.sampled_from(list(IMPURITY)),
    st.integers(2, 4),
    st.sampled_from([1, 4]),
)
def test_each_split_is_as_good_as_the_best_by_brute_force(seed, criterion, classes, leaf):
    random = np.random.default_rng(seed)
    columns = {
        "number": random.normal(size=40).round(1),
        "category": random.choice(list("abcd"), 40),
    }
    rows = pd.DataFrame(columns).mask(random.random((40, 2)) < 0.1)
    rows = rows.assign(y=random.integers(0, classes, 40), w=random.choice([0.5, 1, 3], 40))
    options = {
        "criterion": criterion,
        "min_samples_leaf": leaf,
        "sample_weight": "w",
        "max_depth": 2,
    }
    [tree] = sqlnb.fit(rows, "y", method="tree", **options).snapshot.structure.features
    pending = [(0, rows)]
    while pending:
        node, here = pending.pop()
        split, allowed = (
            tree.splits[node],
            [s for s in every_split(here) if leaf <= s.sum() <= len(here) - leaf],
        )
        x = here[split.column]
        passes = (x.isin(split.test) if isinstance(split.test, tuple) else x < split.test) | (
            x.isna() & split.missing_passes
        )
        assert min(passes.sum(), (~passes).sum()) >= leaf
        assert (
            cost(here, passes, criterion) <= min(cost(here, s, criterion) for s in allowed) + 1e-9
        )
        pending += [
            (to, here[side]) for to, side in ((split.yes, passes), (split.no, ~passes)) if to > 0
        ]


@pytest.mark.parametrize(
    "options", [{"method": "tree"}, {"method": "forest", "n_trees": 7, "priors": "uniform"}]
)
def test_every_path_scores_as_the_reference_does(con, options):
    con.from_df(simple(1, classes=3).reset_index()).create("new")
    sqlnb.fit(simple(classes=3), "y", con=con, **options)
    model = sqlnb.load(con=con)
    assert model.verify("new").ok
    assert_close(shares(con.sql(model.to_sql("new"))), shares(model.predict("new")))


def test_the_sql_sends_training_rows_to_the_leaves_that_counted_them():
    rows = simple(rows=300, classes=3, missing=0.2)
    model = sqlnb.fit(rows, "y", method="tree", max_depth=5)
    assert_close(shares(model.predict(rows)).sum(axis=0), [100, 100, 100])
    assert model.evaluate(rows).accuracy == pytest.approx(model.rules["support"].sum())


def test_many_categories_are_split_and_a_new_one_follows_the_larger_side():
    rows = pd.DataFrame({"x": [f"v{n % 30}" for n in range(300)], "y": np.arange(300) % 3 == 0})
    model = sqlnb.fit(rows, "y", method="tree", max_depth=1)
    assert (
        model.evaluate(rows).accuracy == 1
        and model.predict_one({"x": "new"})["prediction"] is False
    )


def test_a_large_table_is_cut_at_quantiles(con):
    con.execute(
        "create table t as select hash(i) % 100000 / 1e5 as x, x > 0.3 and x < 0.8 as y from "
        "range(80000) r(i)"
    )
    assert sqlnb.fit("t", "y", con=con, method="tree", max_depth=2).evaluate("t").accuracy > 0.99


def test_a_tree_prints_as_rules():
    rows = pd.DataFrame({"age": [20.5, 30.5, 60.5, 70.5, None], "y": list("AABBB")})
    model = sqlnb.fit(rows, "y", method="tree")
    assert list(model.rules["rule"]) == ["age < 45.5", "(age >= 45.5 or missing)"]
    assert "age < 45.5" in repr(model)


def test_a_forest_depends_on_the_seed_and_not_on_row_order():
    rows = simple()

    def forest(rows, seed):
        return sqlnb.fit(
            rows, "y", method="forest", n_trees=4, seed=seed
        ).snapshot.structure.features

    first = forest(rows, 0)
    assert first == forest(rows.iloc[::-1, ::-1], 0) != forest(rows, 1)
    assert len({tree.splits for tree in first}) == 4


def test_a_forest_grows_in_several_scans_when_rows_are_many(monkeypatch):
    monkeypatch.setattr("sqlnb.methods.trees.grow.ROWS_AT_ONCE", 450)
    model = sqlnb.fit(simple(), "y", method="forest", n_trees=5)
    assert len({tree.splits for tree in model.snapshot.structure.features}) == 5
    assert model.evaluate(simple(1)).accuracy > 0.7
