from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sqlnb
from sqlnb.core.options import Options
from sqlnb.core.specs import Categorical, Column, Condition
from sqlnb.core.structure import Structure
from sqlnb.features.sample import Sample
from sqlnb.methods.naive import mining
from sqlnb.methods.naive.mining import items_of, mine
from sqlnb.methods.naive.pruning import covering
from tests.helpers import FIXTURES, assert_close, shares, simple


def brute_force(rows, support, confidence, longest=4):
    columns = list("abcde")
    for chosen in (some for size in range(1, longest + 1) for some in combinations(columns, size)):
        for values, covered in rows.groupby(list(chosen)):
            for label, weight in covered.groupby("y")["w"].sum().items():
                if (
                    weight >= support * rows["w"].sum()
                    and weight >= confidence * covered["w"].sum()
                ):
                    conditions = tuple(
                        Condition(name, (value,)) for name, value in zip(chosen, values)
                    )
                    yield (
                        conditions,
                        label,
                        weight / rows["w"].sum(),
                        weight / covered["w"].sum(),
                        covered.index,
                    )


def random_rows(seed):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(
        random.choice(list("uvw"), (40, 5), p=[0.6, 0.3, 0.1]), columns=list("abcde")
    )
    return rows.assign(y=random.integers(0, 2, 40), w=random.integers(1, 3, 40) * 1.0)


def items_in(rows):
    columns = {name: Column(name, "text") for name in "abcde"}
    structure = Structure(None, (), tuple(Categorical(name, name) for name in columns))
    labels, weights = rows["y"].to_numpy(), rows["w"].to_numpy()
    return items_of(structure, Sample(rows, columns, labels, weights, np.ones(len(rows)), 2))


@given(
    st.integers(0, 1000),
    st.sampled_from([0.0625, 0.125]),
    st.sampled_from([0.5, 0.75]),
    st.integers(2, 4),
)
def test_mined_rules_equal_a_brute_force_search(seed, support, confidence, longest):
    rows = random_rows(seed)
    items = items_in(rows)
    options = Options(
        rules=True, min_support=support, min_confidence=confidence, max_conditions=longest
    )
    found = [
        (items.conditions_of(r), r.klass, round(r.support, 9), round(r.confidence, 9))
        for r in mine(items, options)
    ]
    wanted = {
        (c, label, round(s, 9), round(sure, 9))
        for c, label, s, sure, _ in brute_force(rows, support, confidence, longest)
    }
    assert set(found) == wanted and len(found) == len(wanted)
    assert found == sorted(found, key=lambda rule: (-rule[3], -rule[2], len(rule[0])))


def covering_by_brute_force(rows):
    ranked = sorted(
        brute_force(rows, 0.05, 0.8),
        key=lambda r: (-r[3], -r[2], len(r[0]), [str(c) for c in r[0]]),
    )
    uncovered = rows
    for conditions, label, support, confidence, covered in ranked:
        if (uncovered["y"][uncovered.index.intersection(covered)] == label).any():
            yield conditions, label, support, confidence, covered
            uncovered = uncovered.drop(covered, errors="ignore")


def left_out_loss(rows):
    """Textbook Naive Bayes, counted anew without each row."""
    table, loss = rows.drop(columns="y").to_numpy(), 0
    for row, label in enumerate(rows["y"]):
        joint = []
        for klass in (0, 1):
            others = table[(rows["y"] == klass) & (np.arange(len(rows)) != row)]
            values = rows.drop(columns="y").nunique().to_numpy()
            likelihoods = ((others == table[row]).sum(axis=0) + 1) / (len(others) + values)
            joint.append(len(others) * likelihoods.prod())
        loss -= np.log(joint[label] / sum(joint))
    return loss


def test_rules_are_pruned_by_coverage_then_by_their_use_and_stored_as_a_table():
    rows = random_rows(0).assign(w=1.0)
    items, covers = items_in(rows), list(covering_by_brute_force(rows))
    found = covering(mine(items, Options(rules=True, min_support=0.05)), items)
    assert list(map(items.conditions_of, found)) == [conditions for conditions, *_ in covers]

    wanted, table = [], rows.drop(columns="w")
    for conditions, label, support, confidence, covered in covers:
        text = " and ".join(map(str, conditions))
        with_rule = table.assign(**{text: table.index.isin(covered)})
        if left_out_loss(with_rule) < left_out_loss(table):
            table = with_rule
            wanted.append([text, label, pytest.approx(support), pytest.approx(confidence)])
    stored = sqlnb.fit(rows.drop(columns="w"), "y", rules=True, min_support=0.05).rules
    assert 3 < len(wanted) < len(covers)
    assert stored[["rule", "class", "support", "confidence"]].to_numpy().tolist() == wanted


def test_a_weight_of_two_gives_the_rules_of_two_rows():
    rows = random_rows(1)
    repeated = rows.loc[rows.index.repeat(rows["w"])].drop(columns="w")
    weighted = sqlnb.fit(rows, "y", rules=True, sample_weight="w").rules
    pd.testing.assert_frame_equal(weighted, sqlnb.fit(repeated, "y", rules=True).rules)


def test_a_large_search_is_narrowed_by_default_and_refused_for_a_given_support(monkeypatch):
    items = items_in(random_rows(0))
    whole = set(mine(items, Options(rules=True)))
    for limit in ("USUAL_EFFORT", "MOST_EFFORT"):
        monkeypatch.setattr(mining, limit, mining.Effort(sets=5, pairs=10_000))
    narrowed = set(mine(items, Options(rules=True)))
    assert narrowed < whole and max(len(rule.items) for rule in narrowed) == 4
    with pytest.raises(sqlnb.LimitError, match="Raise min_support"):
        list(mine(items, Options(rules=True, min_support=0.01)))


@pytest.mark.parametrize(
    "rule", ["170 <= height < 180 and colour = red", {"height": (170, 180), "colour": ["red"]}]
)
def test_a_users_rule_is_a_zero_one_feature(rule):
    rows = simple(missing=0)
    flagged = rows.assign(both=rows["height"].between(170, 180) & (rows["colour"] == "red"))
    wanted = shares(sqlnb.fit(flagged, "y", method="naive").predict(flagged))
    assert_close(shares(sqlnb.fit(rows, "y", rules=[rule]).predict(rows)), wanted)


@pytest.mark.parametrize(
    ("rule", "cause"),
    [("hight < 3", "Did you mean"), ("colour < 3", "cannot test"), ("what", "Cannot read")],
)
def test_a_bad_rule_is_named(rule, cause):
    with pytest.raises(sqlnb.OptionError, match=cause):
        sqlnb.fit(simple(), "y", rules=[rule])


@pytest.mark.parametrize("bins", ["mdl", "tree"])
def test_supervised_cuts_find_the_boundaries_and_drop_noise(bins):
    x = np.arange(100) + 0.5
    rows = pd.DataFrame(
        {"x": x, "noise": np.random.default_rng(0).normal(size=100), "y": (x > 30) & (x < 70)}
    )
    model = sqlnb.fit(rows, "y", bins=bins)
    assert [feature.cuts for feature in model.snapshot.structure.features] == [(30, 70)]
    assert "found no cut" in model.left_out["noise"]


def test_a_column_is_kept_though_the_tree_prefers_its_twin():
    x = np.arange(100) + 0.5
    model = sqlnb.fit(pd.DataFrame({"a": x, "b": 2 * x, "y": x > 30}), "y", bins="tree")
    assert [feature.cuts for feature in model.snapshot.structure.features] == [(30,), (60,)]


def test_mdl_gives_the_well_known_cuts_of_the_pima_data():
    features = sqlnb.fit(
        FIXTURES / "pima_diabetes.csv", "class", bins="mdl"
    ).snapshot.structure.features
    cuts = {feature.name: feature.cuts for feature in features}
    assert (
        cuts["glucose"] == (99.5, 127.5, 154.5)
        and cuts["age"] == (28.5,)
        and "blood_pressure" not in cuts
    )
