import inspect
import pickle
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import sqlnb
from sqlnb import NaiveBayesClassifier
from sqlnb.core.options import Options
from tests.helpers import assert_close, shares, simple

ROWS = simple(classes=3)
X, Y = ROWS.drop(columns="y"), ROWS["y"]


@parametrize_with_checks([NaiveBayesClassifier("naive")])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_has_the_options_of_fit():
    parameters = set(inspect.signature(NaiveBayesClassifier).parameters)
    assert parameters == {option.name for option in fields(Options)} - {"sample_weight", "prefix"}


@pytest.mark.parametrize(("given", "method"), [({}, "tuned"), ({"alpha": 1.0}, "naive")])
def test_its_parameters_choose_the_method_as_in_fit(given, method):
    assert NaiveBayesClassifier(**given).fit(X, Y).snapshot_.settings.method == method


@pytest.mark.parametrize("method", ["naive", "tuned", "tree"])
def test_a_mixed_frame_scores_as_in_fit_after_pickling_and_storing(method):
    estimator = pickle.loads(pickle.dumps(NaiveBayesClassifier(method).fit(X, Y)))
    scored = sqlnb.fit(ROWS, "y", method=method).predict(X).df()
    assert_close(estimator.predict_proba(X), shares(scored))
    assert list(estimator.predict(X)) == list(scored["prediction"])
    assert_close(shares(estimator.to_model().predict(X)), shares(scored))


def test_partial_fit_equals_one_fit_even_with_classes_that_come_late():
    kinds = dict.fromkeys(X, "categorical") | dict.fromkeys(["height", "spend", "wait"], "gaussian")
    estimator = NaiveBayesClassifier(features=kinds)
    for label in ("k1", "k2", "k0"):
        estimator.partial_fit(X[label == Y], Y[label == Y], classes=["k0", "k1", "k2"])
        assert estimator.predict_proba(X).shape == (200, 3)
    assert_close(
        estimator.predict_proba(X), NaiveBayesClassifier(features=kinds).fit(X, Y).predict_proba(X)
    )


def test_partial_fit_that_begins_on_a_few_rows_learns_as_well_as_one_fit(monkeypatch):
    monkeypatch.setattr("sqlnb.estimator.ENOUGH_ROWS", 100)
    estimator, new = NaiveBayesClassifier(), simple(seed=1, classes=3)
    for rows in np.split(np.arange(200), [1, 5, 40, 50, 150]):
        estimator.partial_fit(X.iloc[rows], Y.iloc[rows], classes=["k0", "k1", "k2"])
    assert estimator.snapshot_.tally.rows == 200
    assert not estimator._early  # no row is held any more
    whole = NaiveBayesClassifier().fit(X, Y)
    assert estimator.score(new[X.columns], new["y"]) > whole.score(new[X.columns], new["y"]) - 0.05


def test_it_works_in_a_pipeline_and_a_grid_search():
    pipeline = make_pipeline(FunctionTransformer(), NaiveBayesClassifier())
    search = GridSearchCV(
        pipeline, {"naivebayesclassifier__alpha": [1, 1e6]}, cv=2, scoring="neg_log_loss"
    )
    assert search.fit(X, Y).best_params_ == {"naivebayesclassifier__alpha": 1}


@pytest.mark.parametrize(
    "classes",
    [
        np.array(["2024-01-01", "2024-01-02T03:04:05.5"], dtype="datetime64[ns]"),
        np.array(["2024-01-01", "2024-01-02"], dtype="datetime64[D]"),
        np.array(["NA", "a "]),
        np.array([False, True]),
    ],
)
def test_any_label_is_a_class_as_given(classes):
    frame, y = pd.DataFrame({"x": list("ab") * 5}), np.tile(classes, 5)
    estimator = NaiveBayesClassifier("naive").fit(frame, y)
    assert_close(estimator.predict_proba(frame[:2]), np.array([[6, 1], [1, 6]]) / 7)
    assert (estimator.predict(frame) == y).all()


@pytest.mark.filterwarnings("error")
def test_named_columns_raise_no_warning_and_log_probabilities_stay_finite():
    frame = pd.DataFrame({"x": [0.0, 2.0, 1.0, 3.0]})
    estimator = NaiveBayesClassifier("naive").fit(frame, list("AABB"))
    assert_close(estimator.predict_log_proba(pd.DataFrame({"x": [1001.5]})), [[-1000, 0]])
