"""Intervals, calibration and differences, against statsmodels, SciPy and the bootstrap."""

import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit, logit, ndtr

import sqlnb
from sqlnb.evaluate.curves import Curve
from sqlnb.evaluate.intervals import on_logit_scale
from tests.helpers import assert_close, shares, simple


def visits(seed, patients=150, each=4, classes=2):
    """A patient's visits share their label, and most of their error."""
    random = np.random.default_rng(seed)
    patient = np.arange(patients).repeat(each)
    y = random.integers(0, classes, patients)[patient]
    x = y + random.normal(size=patients)[patient] + 0.3 * random.normal(size=len(y))
    return pd.DataFrame({"patient": patient, "x": x, "z": random.normal(0.5 * y), "y": y})


def fitted(classes=2, features=("x", "z")):
    return sqlnb.fit(visits(0, classes=classes), "y", method="naive", features=list(features))


def auc(y, p):
    return stats.mannwhitneyu(p[y], p[~y]).statistic / y.sum() / (~y).sum()


def bootstrap(statistic, groups, draws=400):
    """The standard error of a function of some rows' positions, resampling whole groups."""
    members = np.array(list(pd.Series(groups).groupby(groups).indices.values()))
    picks = np.random.default_rng(0).integers(0, len(members), (draws, len(members)))
    return np.std([statistic(members[pick].ravel()) for pick in picks], axis=0)


def error(interval):
    return (interval[1] - interval[0]) / 2 / 1.96


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("group_by", [None, "patient"])
def test_calibration_slope_and_intercept_equal_statsmodels(group_by, weighted):
    model, test = fitted(), visits(1).assign(w=np.resize([1, 2, 0.5], 600) ** weighted)
    result = model.evaluate(test, group_by=group_by, sample_weight="w")
    logits = logit(shares(model.predict(test))[:, 1])
    groups = np.arange(600) if group_by is None else test["patient"]
    how = {"cov_type": "cluster", "cov_kwds": {"groups": groups}}
    given = {"family": sm.families.Binomial(), "var_weights": test["w"]}
    fits = {
        "calibration_slope": sm.GLM(test["y"], sm.add_constant(logits), **given),
        "calibration_intercept": sm.GLM(test["y"], np.ones(600), offset=logits, **given),
    }
    for name, glm in fits.items():
        with warnings.catch_warnings(action="ignore"):
            wanted = glm.fit(**how)
        assert getattr(result, name) == pytest.approx(wanted.params.iloc[-1], abs=1e-6)
        assert error(result.intervals[name]) == pytest.approx(wanted.bse.iloc[-1], rel=0.02)


def test_a_slope_that_has_no_finite_value_is_nan():
    rows = pd.DataFrame({"x": list("ab") * 10, "y": list("AB") * 10})
    result = sqlnb.fit(rows, "y", method="naive").evaluate(rows)
    assert np.isnan(result.calibration_slope) and result.calibration_intercept == pytest.approx(0)
    assert result.intervals["auc"] == (pytest.approx(0.722, abs=1e-3), 1)


@pytest.mark.parametrize("is_exact", [True, False])
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("group_by", [None, "patient"])
def test_intervals_agree_with_a_bootstrap(group_by, classes, is_exact, monkeypatch):
    monkeypatch.setattr("sqlnb.evaluate.groupings.EXACT_SCORES", 10**6 * is_exact)
    model, test = fitted(classes), visits(1, classes=classes)
    result = model.evaluate(test, group_by=group_by)
    y, p = test["y"].to_numpy(), shares(model.predict(test))

    def statistic(rows):
        ranks = stats.rankdata(p[rows], axis=0)
        own = y[rows, None] == np.arange(classes)
        areas = ((ranks * own).sum(0) / own.sum(0) - (own.sum(0) + 1) / 2) / (~own).sum(0)
        return areas.mean(), (p[rows].argmax(axis=1) == y[rows]).mean()

    groups = np.arange(600) if group_by is None else test["patient"].to_numpy()
    found = [error(result.intervals[name]) for name in ("auc", "accuracy")]
    assert found == pytest.approx(bootstrap(statistic, groups), rel=0.12)


@pytest.mark.parametrize(("events", "others", "distance"), [(20, 400, 1.0), (60, 60, 2.0)])
def test_the_aucs_interval_covers_the_truth_95_times_in_100(events, others, distance):
    random, own, covered = np.random.default_rng(0), np.arange(events + others) < events, []
    counts = {"own": own, "own_squares": own, "others": ~own, "other_squares": ~own}
    for _ in range(1000):
        p = expit(random.normal(distance * own))
        curve = Curve({"score": p, "lowest": p, "highest": p} | counts)
        low, high = on_logit_scale(curve.auc, curve.auc_variance(), events)
        covered.append(low <= ndtr(distance / np.sqrt(2)) <= high)
    assert curve.auc == pytest.approx(auc(own, p))
    assert 0.93 <= np.mean(covered) <= 0.97


def test_copies_within_a_group_narrow_no_interval():
    model, test = fitted(), visits(1, 300, each=1)
    once = model.evaluate(test)
    copied = model.evaluate(pd.concat([test] * 5), group_by="patient")
    for name, interval in once.intervals.items():
        assert error(copied.intervals[name]) == pytest.approx(error(interval), rel=0.03), name
    assert_close(copied.calibration["high"], once.calibration["high"], 0.03)
    assert 'groups of "patient"' in repr(copied)


def test_cross_validation_respects_its_groups():
    options = {"folds": 3, "method": "naive", "features": ["x"]}
    rows = visits(1, each=6)
    apart = sqlnb.cross_validate(rows, "y", **options)
    for repeats in (1, 2):
        grouped = sqlnb.cross_validate(rows, "y", group_by="patient", repeats=repeats, **options)
        assert 2 < error(grouped.intervals["auc"]) / error(apart.intervals["auc"]) < 2.6


def test_the_bins_of_a_rare_outcome_tell_its_risks_apart():
    random = np.random.default_rng(0)
    y = random.random(20_000) < 0.01
    rows = pd.DataFrame({"x": random.normal(1.5 * y), "y": y})
    model = sqlnb.fit(rows, "y", method="naive")
    bins, p = model.evaluate(rows).calibration, shares(model.predict(rows))[:, 1]
    assert len(bins) == 10 and bins["weight"].max() < 4000 and bins["weight"].iloc[-1] < 400
    parts = np.split(np.argsort(p), bins["weight"].cumsum().astype(int)[:-1])
    assert_close(bins[["predicted", "observed"]], [(p[i].mean(), y[i].mean()) for i in parts])
    wanted = stats.binomtest(y[parts[-1]].sum(), len(parts[-1])).proportion_ci(method="wilson")
    assert_close(bins[["low", "high"]].iloc[-1], wanted)


@pytest.mark.parametrize("group_by", [None, "patient"])
def test_stored_models_are_compared_in_pairs(group_by):
    models, test = {"both": fitted(), "one": fitted(features=["x"])}, visits(1)
    table = sqlnb.compare(test, models=models, group_by=group_by).set_index("method")
    assert list(table.index) == ["both", "one", "no model"]
    y = test["y"].to_numpy() == 1
    both, one = (shares(model.predict(test))[:, 1] for model in models.values())
    losses = [-np.log(np.where(y, p, 1 - p)) for p in (one, both)]
    groups = np.arange(600) if group_by is None else test["patient"].to_numpy()
    paired = stats.ttest_rel(*(pd.Series(loss).groupby(groups).mean() for loss in losses))
    row = table.loc["one"]
    assert_close(
        row[["log_loss_difference_low", "log_loss_difference_high"]], paired.confidence_interval()
    )
    assert row["auc_difference"] == pytest.approx(auc(y, one) - auc(y, both))
    wanted = bootstrap(lambda i: auc(y[i], one[i]) - auc(y[i], both[i]), groups, 300)
    found = error((row["auc_difference_low"], row["auc_difference_high"]))
    assert found == pytest.approx(wanted, rel=0.12)


def test_a_stored_model_is_tested_on_the_rows_of_the_folds(con):
    sqlnb.fit(simple(), "y", con=con, name="old", method="naive")
    given = {"con": con, "methods": "naive", "models": "old", "peers": False, "folds": 2}
    with pytest.warns(sqlnb.Notice, match='Model "old": 200 of 200 test rows also occur'):
        table = sqlnb.compare(simple(), "y", against="old", **given).set_index("method")
    assert table.loc["old", "auc"] == pytest.approx(sqlnb.load("old", con).evaluate(simple()).auc)
    assert table.loc["old", "auc_difference"] == 0 > table.loc["naive", "auc_difference"]
    with pytest.raises(sqlnb.OptionError, match="tested as they are"):
        sqlnb.compare(simple(), con=con, models=["old"], folds=2)
    with pytest.raises(sqlnb.OptionError, match='predicts "y", not "flag"'):
        sqlnb.compare(simple(), "flag", con=con, models=["old"])
