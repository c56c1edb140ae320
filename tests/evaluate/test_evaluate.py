import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.preprocessing import label_binarize

import sqlnb
from tests.helpers import assert_close, mixed, shares, simple


def scikit_learn(scored, classes, weights=None):
    y, predicted, p, w = (
        scored["y"],
        scored["prediction"],
        shares(scored),
        {"sample_weight": weights},
    )
    is_binary, own = len(classes) == 2, label_binarize(y, classes=classes)
    average = (
        {"pos_label": classes[1]} if is_binary else {"average": "macro", "zero_division": np.nan}
    )
    ranked = (own[:, 0], p[:, 1]) if is_binary else (own, p)
    cells = metrics.multilabel_confusion_matrix(y, predicted, **w)[1 if is_binary else 0 :]
    return {
        "accuracy": metrics.accuracy_score(y, predicted, **w),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, predicted, **w),
        "kappa": metrics.cohen_kappa_score(y, predicted, **w),
        "auc": metrics.roc_auc_score(*ranked, **w),
        "pr_auc": metrics.average_precision_score(*ranked, **w),
        "log_loss": metrics.log_loss(y, p, **w),
        "brier": metrics.brier_score_loss(y, p, labels=classes, **w),
        "sensitivity": metrics.recall_score(y, predicted, **average, **w),
        "specificity": np.mean(cells[:, 0, 0] / cells[:, 0].sum(axis=1)),
        "ppv": metrics.precision_score(y, predicted, **average, **w),
        "npv": np.mean(cells[:, 0, 0] / cells[:, :, 0].sum(axis=1)),
        "f1": metrics.f1_score(y, predicted, **average, **w),
    }


@settings(max_examples=12)
@given(
    st.integers(0, 1000),
    st.integers(2, 4),
    st.booleans(),
    st.sampled_from([["colour", "level"], ["height", "flag"]]),
)
def test_every_metric_equals_scikit_learns_with_ties_and_weights(seed, classes, weighted, features):
    model, test = (
        sqlnb.fit(mixed(seed, 90, classes), "y", features=features, method="naive"),
        mixed(seed + 1, 70, classes),
    )
    result, scored = (
        model.evaluate(test, sample_weight="w" if weighted else None),
        model.predict(test).df(),
    )
    weights = test["w"] if weighted else None
    for name, wanted in scikit_learn(scored, model.classes, weights).items():
        assert getattr(result, name) == pytest.approx(wanted, abs=1e-9), name
    assert_close(
        result.confusion,
        metrics.confusion_matrix(test["y"], scored["prediction"], sample_weight=weights),
    )


@pytest.mark.parametrize(("classes", "strength"), [(2, 1), (2, 0.01), (3, 0.01), (3, 20), (10, 1)])
def test_rounded_scores_keep_the_results_of_timid_and_bold_models(classes, strength, monkeypatch):
    random = np.random.default_rng(0)
    patient = np.arange(20_000) // 4
    y = random.integers(0, classes, 5_000)[patient]
    x = y + random.normal(size=5_000)[patient] + 0.5 * random.normal(size=len(y))
    rows = pd.DataFrame({"patient": patient, "ward": patient % 5, "x": x, "y": y})
    model = sqlnb.fit(rows, "y", features=["x"], feature_weights={"x": strength}, method="naive")
    priors = dict(enumerate(np.arange(1, classes + 1) / sum(range(classes + 1))))
    given = {"by": "ward", "group_by": "patient", "priors": priors}
    exact = model.evaluate(rows, **given)
    monkeypatch.setattr("sqlnb.evaluate.groupings.EXACT_SCORES", 0)
    rounded = model.evaluate(rows, **given)
    assert rounded.auc != exact.auc and rounded.log_loss == pytest.approx(exact.log_loss)
    tolerance = 1e-5 if classes == 2 else 2e-3  # with few rows to a step, their order is luck
    assert_close([rounded.auc, rounded.pr_auc], [exact.auc, exact.pr_auc], tolerance)
    assert_close(rounded.subgroups["auc"], exact.subgroups["auc"], 5e-4)
    assert rounded.calibration_slope == pytest.approx(exact.calibration_slope, rel=0.01)
    for name, interval in exact.intervals.items():
        width = pytest.approx(np.ptp(interval), rel=0.4, nan_ok=True)
        assert np.ptp(rounded.intervals[name]) == width, name
    assert rounded.calibration[["low", "high"]].notna().all(axis=None)


def test_intervals_calibration_and_the_baseline():
    model, test = sqlnb.fit(simple()[:151], "y", method="naive"), simple(1, 301)
    result, scored = model.evaluate(test, positive="k0"), model.predict(test).df()
    is_right, is_positive = scored["prediction"] == scored["y"], scored["y"] == "k0"
    for name, rows in (("accuracy", is_right), ("sensitivity", is_right[is_positive])):
        assert_close(
            result.intervals[name], binomtest(rows.sum(), len(rows)).proportion_ci(method="wilson")
        )
    observed, predicted = calibration_curve(is_positive, scored["p_k0"], n_bins=10)
    sizes = np.histogram(scored["p_k0"], np.linspace(0, 1, 11))[0]
    gap = np.average(abs(observed - predicted), weights=sizes[sizes > 0])
    assert result.calibration_error == pytest.approx(gap)
    priors = np.tile(model.card.priors, (len(test), 1))
    assert result.baseline["log_loss"] == pytest.approx(metrics.log_loss(test["y"], priors))
    assert result.baseline["accuracy"] == pytest.approx(
        (test["y"] == model.classes[priors[0].argmax()]).mean()
    )
    assert result.positive == "k0" and "95% interval" in repr(result)


def test_a_decision_changes_the_predictions_that_are_judged():
    rows = simple()
    result = sqlnb.fit(rows, "y", method="naive").evaluate(rows, threshold=0)
    assert (result.sensitivity, result.specificity) == (1, 0)


def test_a_label_never_seen_is_an_error_and_no_label_is_skipped():
    rows = pd.DataFrame({"x": list("aabb"), "y": list("AABB")})
    result = sqlnb.fit(rows, "y", method="naive").evaluate(rows.assign(y=["A", "new", "B", None]))
    assert (result.rows, result.accuracy) == (3, pytest.approx(2 / 3))
    assert (
        result.confusion.loc["new", "A"] == 1
        and "never seen" in result.notices[-1] + result.notices[0]
    )


def test_a_bad_weight_or_no_label_column_is_an_error():
    model = sqlnb.fit(simple(), "y", method="naive")
    with pytest.raises(sqlnb.DataError, match="weight"):
        model.evaluate(simple().assign(w=-1), sample_weight="w")
    with pytest.raises(sqlnb.DataError, match='no column "y"'):
        model.evaluate(simple().drop(columns="y"))


class TestNotices:
    @staticmethod
    def said(train, test, **options):
        return " ".join(
            sqlnb.fit(train, "y", **{"method": "naive"} | options).evaluate(test).notices
        )

    def test_an_honest_holdout_has_none(self):
        assert self.said(simple(missing=0), simple(1, missing=0)) == ""

    def test_test_rows_that_were_in_training(self):
        train = simple(missing=0)
        assert "30 of 230 test rows also occur" in self.said(
            train, pd.concat([train[:30], simple(1, missing=0)])
        )

    def test_repeats_that_chance_explains_are_not_noticed(self):
        assert "also occur" not in self.said(
            simple(), simple(1), features=["colour", "level", "flag"]
        )

    def test_a_schedule_that_recurs_is_not_an_overlap(self):
        def month(seed):
            flights = simple(missing=0)[["colour", "height", "wait"]]
            return flights.assign(y=np.random.default_rng(seed).random(200) < 0.25)

        assert "also occur" not in self.said(month(1), month(2))
        both = sqlnb.cross_validate(pd.concat([month(1), month(2)]), "y", folds=2, method="naive")
        assert "twin" not in " ".join(both.notices)
        copied = sqlnb.cross_validate(pd.concat([month(1)] * 2), "y", folds=2, method="naive")
        assert "400 of 400 rows have an identical twin" in " ".join(copied.notices)

    @pytest.mark.parametrize("features", [["flag", "colour"], ["colour", "level", "flag"]])
    def test_training_rows_are_noticed_however_few_features_the_model_keeps(self, features):
        model = sqlnb.fit(simple(), "y", method="tuned", features=features)
        assert "200 of 200 test rows also occur" in " ".join(model.evaluate(simple()).notices)
        assert "also occur" not in " ".join(model.evaluate(simple(1)).notices)

    @pytest.mark.parametrize("method", ["naive", "tuned", "tree"])
    def test_doing_worse_than_no_model_comes_first(self, method):
        swapped = simple(1).replace({"y": {"k0": "k1", "k1": "k0"}})
        notices = sqlnb.fit(simple(), "y", method=method).evaluate(swapped).notices
        assert len(notices) > 1 and "worse than no model" in notices[0]

    @pytest.mark.parametrize("folds", [7, "loo"])
    def test_doing_as_well_as_no_model_is_not_worse(self, folds):
        rows = pd.DataFrame({"x": "same", "y": list("AAB") * 11})
        assert sqlnb.cross_validate(rows, "y", folds=folds, method="naive").notices == ()

    @pytest.mark.parametrize(
        "leak", [lambda rows: rows["y"] + "!", lambda rows: rows["wait"] + 99 * (rows["y"] == "k1")]
    )
    def test_a_feature_that_gives_away_the_label(self, leak):
        assert '"leak" alone nearly' in self.said(
            *(simple(seed, missing=0).assign(leak=leak) for seed in (0, 1))
        )

    def test_unseen_and_missing_values(self):
        test = simple(1, missing=0)
        test.loc[:49, "colour"], test.loc[:19, "height"] = "violet", np.nan
        said = self.said(simple(missing=0), test)
        assert (
            'not seen in training: 25% of "colour"' in said
            and 'Missing values: 10% of "height"' in said
        )

    def test_overconfidence_points_to_tuning(self):
        train, test = (
            simple(seed).assign(**{f"c{n}": lambda rows: rows["height"] for n in range(30)})
            for seed in (0, 1)
        )
        assert 'method="tuned"' in self.said(train, test)
        assert any(
            'method="tuned"' in said
            for said in sqlnb.cross_validate(train, "y", folds=2, method="naive").notices
        )


@pytest.mark.parametrize(
    "options", [{"method": "naive"}, {"method": "tuned"}, {"method": "tree", "max_depth": 2}]
)
def test_importance_puts_the_informative_column_first(options):
    rows = simple(rows=500)[["wait", "y"]]
    rows["noise"] = np.random.default_rng(0).choice(list("abc"), len(rows))
    importance = sqlnb.fit(rows, "y", **options).importance()
    assert importance["feature"][0].startswith("wait") and importance[
        "importance"
    ].sum() == pytest.approx(1)


def test_likelihood_ratios_come_with_their_counts():
    rows = pd.DataFrame(
        {"test": ["+"] * 8 + ["-"] * 2 + ["+"] * 3 + ["-"] * 27, "ill": [True] * 10 + [False] * 30}
    )
    positive = (
        sqlnb.fit(rows, "ill", method="naive").likelihood_ratios().set_index("value").loc["+"]
    )
    assert list(positive[["in_class", "class_total", "in_others", "others_total"]]) == [
        8,
        10,
        3,
        30,
    ]
    assert positive["ratio"] == pytest.approx(
        metrics.class_likelihood_ratios(rows["ill"], rows["test"] == "+")[0]
    )
    assert positive["low"] < 8 < positive["high"]
