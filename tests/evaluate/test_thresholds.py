import pandas as pd
import pytest

import sqlnb
from tests.helpers import assert_close, shares, simple

TEST = simple(1, 400)


@pytest.fixture(scope="module")
def model():
    return sqlnb.fit(simple(), "y", method="naive")


def test_each_threshold_does_what_its_row_says(model):
    table, p = model.evaluate(TEST).thresholds, shares(model.predict(TEST))[:, 1]
    y, flags = TEST["y"].to_numpy() == "k1", p >= table[["threshold"]].to_numpy()
    hits, false_alarms = (flags & y).sum(axis=1), (flags & ~y).sum(axis=1)
    odds = table["threshold"] / (1 - table["threshold"])
    wanted = {
        "flagged": flags.sum(axis=1),
        "sensitivity": hits / y.sum(),
        "specificity": 1 - false_alarms / (~y).sum(),
        "ppv": hits / pd.Series(flags.sum(axis=1)),
        "npv": (~flags & ~y).sum(axis=1) / pd.Series((~flags).sum(axis=1)),
        "lift": hits / pd.Series(flags.sum(axis=1)) / y.mean(),
        "net_benefit": (hits - odds * false_alarms) / len(y),
    }
    pd.testing.assert_frame_equal(table.drop(columns="threshold"), pd.DataFrame(wanted))
    assert {0.05, 0.5} < set(table["threshold"]) and table["threshold"].is_monotonic_increasing


@pytest.mark.parametrize("is_exact", [True, False])
def test_a_threshold_is_chosen_by_a_target(model, is_exact, monkeypatch):
    monkeypatch.setattr("sqlnb.evaluate.groupings.EXACT_SCORES", 10**6 * is_exact)
    result = model.evaluate(TEST)

    def at(**target):
        return model.evaluate(TEST, threshold=result.threshold_for(**target))

    assert at(sensitivity=0.9).sensitivity == 0.9 and at(sensitivity=1).sensitivity == 1
    assert at(specificity=0.95).specificity == 0.95
    assert at(budget=30).confusion["k1"].sum() == 30 and at(budget=0.1).confusion["k1"].sum() == 40
    assert len(repr(result.threshold_for(sensitivity=0.9))) <= 6


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ({}, "one of"),
        ({"sensitivity": 0.9, "budget": 3}, "one of"),
        ({"sensitivity": 90}, "a share"),
        ({"budget": 5}, "highest probability alone flags 10"),
    ],
)
def test_a_target_that_cannot_be_met_is_named(target, cause):
    rows = pd.DataFrame({"x": list("ab") * 10, "y": list("AB") * 10})
    with pytest.raises(sqlnb.OptionError, match=cause):
        sqlnb.fit(rows, "y", method="naive").evaluate(rows).threshold_for(**target)


def test_among_several_classes_thresholds_need_a_positive_one():
    rows = simple(classes=3)
    model = sqlnb.fit(rows, "y", method="naive")
    assert model.evaluate(rows).thresholds.empty
    with pytest.raises(sqlnb.OptionError, match="positive="):
        model.evaluate(rows).threshold_for(sensitivity=0.9)
    row = model.evaluate(rows, positive="k1").at_threshold(0.2)
    assert_close(row["ppv"], model.evaluate(rows, positive="k1", threshold=0.2).ppv)
