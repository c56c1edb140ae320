"""The scikit-learn estimator. It keeps the model in memory, and `to_model` stores it."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logsumexp
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import _check_partial_fit_first_call, check_classification_targets
from sklearn.utils.validation import (
    _check_sample_weight,
    assert_all_finite,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from sqlnb.core.snapshot import Snapshot
from sqlnb.core.tally import add
from sqlnb.count.batch import Batch, batch_name, count_batch
from sqlnb.engine.database import Database, scratch
from sqlnb.engine.execute import project
from sqlnb.engine.templates import identifier
from sqlnb.features.sample import preview
from sqlnb.features.survey import Survey
from sqlnb.methods import estimate, fit_options, method_for, method_named
from sqlnb.methods.learn import learn
from sqlnb.model import Model
from sqlnb.score.predict import Output, predict
from sqlnb.sources import Reading, in_duckdb, open_source
from sqlnb.store.changes import require_additive
from sqlnb.store.store import open_store

_WEIGHT, _PREFIX = "sample weight of sqlnb", "output of sqlnb: "
ENOUGH_ROWS = 20_000  # to choose a structure on for good
GROWTH = 1.5  # of the rows, after which it is chosen again


class NaiveBayesClassifier(ClassifierMixin, BaseEstimator):
    """sqlnb behind scikit-learn's interface. The parameters are the options of `sqlnb.fit`.

    One that is None is not given, so the method is "tuned" unless another parameter needs "naive".
    A DataFrame may mix text, categories and numbers, unencoded and with missing values. The
    columns of an array are named x0, x1 and so on.

    >>> X = pd.DataFrame({"sky": ["sun", "sun", "rain", "rain"], "wind": [1.5, 2.0, 7.5, 6.0]})
    >>> fitted = NaiveBayesClassifier("naive").fit(X, ["play", "play", "stay", "stay"])
    >>> fitted.predict(X[:1]).tolist()
    ['play']
    """

    def __init__(
        self,
        method: str | None = None,
        *,
        features: Any = None,
        kinds: Any = None,
        exclude: Any = (),
        alpha: float | None = None,
        priors: Any = None,
        variance_floor: float | None = None,
        feature_weights: Any = None,
        dictionary: str | None = None,
        unseen: str | None = None,
        one_vs_all: bool | None = None,
        tokens: str | None = None,
        ngrams: int | None = None,
        min_count: int | None = None,
        complement: bool | None = None,
        bins: Any = None,
        rules: Any = None,
        min_support: float | None = None,
        min_confidence: float | None = None,
        max_conditions: int | None = None,
        criterion: str | None = None,
        max_depth: int | None = None,
        min_samples_leaf: int | None = None,
        n_trees: int | None = None,
        max_features: int | None = None,
        group_by: str | None = None,
        seed: int = 0,
    ) -> None:
        # scikit-learn reads the parameters from this signature, and wants each kept as given.
        for name, value in dict(locals()).items():
            if name != "self":
                setattr(self, name, value)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> NaiveBayesClassifier:
        rows, target = self._first_rows(X, y, sample_weight)
        self._learn_anew(rows, target)
        self._early: list[pd.DataFrame] = []
        self._set_classes(np.unique(column_or_1d(y)))
        return self

    @available_if(lambda self: not method_named(method_for(self.get_params())).not_additive_because)
    def partial_fit(
        self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None
    ) -> NaiveBayesClassifier:
        """Learn from more rows.

        A structure that depends on the labels is chosen again as the first 20,000 rows arrive,
        and until then the estimator holds those rows. Any other is chosen by the first call.
        """
        if classes is not None or hasattr(self, "classes_"):
            _check_partial_fit_first_call(self, classes)
        if hasattr(self, "snapshot_"):
            require_additive(self.snapshot_, "update")
            target = self.snapshot_.structure.target.name
            rows = _labelled(self._frame(X, reset=False), y, sample_weight, target)
            self._learn_more(rows, target)
        else:
            rows, target = self._first_rows(X, y, sample_weight)
            self._learn_anew(rows, target)
            options = fit_options(self.get_params())
            self._early = [rows] if method_named(options.method).uses_labels(options) else []
        labels = np.unique(column_or_1d(y))
        self._set_classes(np.union1d(getattr(self, "classes_", labels), labels))
        has_every_class = len(self.snapshot_.classes) == len(self.classes_)
        if self._chosen_on >= (ENOUGH_ROWS if has_every_class else 10 * ENOUGH_ROWS):
            self._early = []
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each of `classes_`, for each row."""
        return self._by_class(X, "p", never_seen=0)

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """Its logarithm, which stays finite where the probability itself rounds to 0."""
        scores = self._by_class(X, "log", never_seen=-np.inf)
        return scores - logsumexp(scores, axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        probabilities = self.predict_proba(X)
        is_best = probabilities >= probabilities.max(axis=1, keepdims=True) * (1 - 1e-10)
        return self.classes_[is_best.argmax(axis=1)]

    def to_model(
        self, con: Database = None, name: str = "model", *, replace: bool = False
    ) -> Model:
        """Store the fitted model, to explain it, export it or score with it in SQL."""
        check_is_fitted(self, "snapshot_")
        whole = Batch(batch_name(None, "fit"), self.snapshot_.tally)
        with open_store(con, name) as store:
            store.create(self.snapshot_, [whole], replace)
            return Model(store)

    def _by_class(self, X: Any, stem: str, never_seen: float) -> np.ndarray:
        """The outputs `<stem>_<label>`, in the order of `classes_`."""
        check_is_fitted(self, "snapshot_")
        frame, outputs = self._frame(X, reset=False), self.snapshot_.outputs
        output = Output(prefix=_PREFIX, log_scores=stem == "log")
        scored = predict(self.card_, open_source(frame, scratch(), Reading()), output)
        names = (_PREFIX + stem + name.removeprefix("p") for name in outputs.values())
        columns = project(scored, ", ".join(map(identifier, names))).fetchnumpy().values()
        found, absent = dict(zip(outputs, columns)), np.full(len(frame), never_seen, dtype=float)
        return np.column_stack([found.get(label, absent) for label in self._labels])

    def _set_classes(self, classes: np.ndarray) -> None:
        """Keep the classes, and the text by which the model knows each."""
        structure = self.snapshot_.structure.with_features(())
        source = open_source(pd.DataFrame({structure.target.name: classes}), scratch(), Reading())
        self.classes_ = classes
        self._labels = preview(source, structure, None, complete=True).labels

    def _first_rows(self, X: Any, y: Any, sample_weight: Any) -> tuple[pd.DataFrame, str]:
        """The rows with their labels, and the name of that column."""
        frame, target = self._frame(X, reset=True), str(getattr(y, "name", None) or "class")
        while target.lower() in frame.columns.str.lower():
            target += "_"
        self._is_array = not hasattr(X, "columns")
        return _labelled(frame, y, sample_weight, target), target

    def _learn_anew(self, rows: pd.DataFrame, target: str) -> None:
        given, source = self.get_params(), open_source(rows, scratch(), Reading())
        if given["features"] is None and not given["exclude"] and self._is_array:
            # An array has no identifiers to leave out.
            given["features"] = [name for name in rows if name not in (target, _WEIGHT)]
        weighted = fit_options(given | {"sample_weight": _WEIGHT if _WEIGHT in rows else None})
        use = method_named(weighted.method).column_use(weighted)
        # scikit-learn compares predictions with the labels exactly as they were given.
        learned = learn(source, Survey(source, target, weighted, use, exact_labels=True))
        self._keep(
            Snapshot.of(learned.structure, fit_options(given).settings, learned.counted.tally())
        )
        self._chosen_on = len(rows)

    def _learn_more(self, rows: pd.DataFrame, target: str) -> None:
        if self._early and sum(map(len, self._early)) + len(rows) >= GROWTH * self._chosen_on:
            every = pd.concat([*self._early, rows], ignore_index=True).fillna({_WEIGHT: 1})
            self._learn_anew(every, target)
            self._early = [every]
            return
        source, snapshot = open_source(rows, scratch(), Reading()), self.snapshot_
        batch = count_batch(
            "more", source, snapshot.structure, _WEIGHT if _WEIGHT in rows else None
        )
        self._keep(snapshot.with_tally(add([snapshot.tally, batch.tally])))
        if self._early:
            self._early.append(rows)

    def _keep(self, snapshot: Snapshot) -> None:
        self.snapshot_, self.card_ = snapshot, estimate(snapshot)

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if hasattr(X, "columns"):
            validate_data(self, X, reset=reset, skip_check_array=True)
            frame = X if isinstance(X, pd.DataFrame) else _as_pandas(X)
        else:
            frame = pd.DataFrame(
                validate_data(self, X, reset=reset, dtype=float, ensure_all_finite=False)
            )
        names = getattr(self, "feature_names_in_", [f"x{n}" for n in range(frame.shape[1])])
        return frame.set_axis(list(names), axis=1)


def _labelled(frame: pd.DataFrame, y: Any, sample_weight: Any, target: str) -> pd.DataFrame:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    labels = column_or_1d(y, warn=True)
    assert_all_finite(labels, input_name="y")
    check_classification_targets(labels)
    check_consistent_length(frame, labels)
    extra = {target: labels}
    if sample_weight is not None:
        extra[_WEIGHT] = _check_sample_weight(sample_weight, labels, ensure_non_negative=True)
    return pd.concat([frame, pd.DataFrame(extra, index=frame.index)], axis=1)


def _as_pandas(frame: Any) -> pd.DataFrame:
    """Another library's frame, by way of DuckDB: its own `to_pandas` would need pyarrow."""
    return in_duckdb(open_source(frame, scratch(), Reading()), "The estimator").relation.df()
