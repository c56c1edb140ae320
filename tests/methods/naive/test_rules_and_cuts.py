from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sqlnb
from sqlnb.core.options import Options
from sqlnb.core.specs import Condition
from sqlnb.features.sample import Sample
from sqlnb.methods.naive.rules import mine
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


@given(
    st.integers(0, 1000),
    st.sampled_from([0.0625, 0.125]),
    st.sampled_from([0.5, 0.75]),
    st.integers(2, 4),
)
def test_mined_rules_equal_a_brute_force_search(seed, support, confidence, longest):
    rows = random_rows(seed)
    met = {
        Condition(name, (value,)): (rows[name] == value).to_numpy()
        for name, value in product("abcde", "uvw")
    }
    sample = Sample(rows, {}, rows["y"].to_numpy(), rows["w"].to_numpy(), np.ones(40), 2)
    options = Options(
        rules=True, min_support=support, min_confidence=confidence, max_conditions=longest
    )
    found = [
        (r.conditions, r.klass, round(r.support, 9), round(r.confidence, 9))
        for r in mine(met, sample, options)
    ]
    wanted = {
        (c, label, round(s, 9), round(sure, 9))
        for c, label, s, sure, _ in brute_force(rows, support, confidence, longest)
    }
    assert set(found) == wanted and len(found) == len(wanted)
    assert found == sorted(found, key=lambda rule: (-rule[3], -rule[2], len(rule[0])))


def test_rules_are_pruned_by_coverage_and_stored_as_a_table():
    rows = random_rows(0)
    ranked = sorted(
        brute_force(rows, 0.05, 0.8),
        key=lambda r: (-r[3], -r[2], len(r[0]), [str(c) for c in r[0]]),
    )
    uncovered, wanted = rows, []
    for conditions, label, support, confidence, covered in ranked:
        if (uncovered["y"][uncovered.index.intersection(covered)] == label).any():
            wanted.append(
                [
                    " and ".join(map(str, conditions)),
                    label,
                    pytest.approx(support),
                    pytest.approx(confidence),
                ]
            )
            uncovered = uncovered.drop(covered, errors="ignore")
    stored = sqlnb.fit(rows, "y", rules=True, sample_weight="w").rules
    assert (
        len(wanted) > 3
        and stored[["rule", "class", "support", "confidence"]].to_numpy().tolist() == wanted
    )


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
