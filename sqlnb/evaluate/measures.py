"""The result of an evaluation, and how it is put together from totals."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sqlnb.core.decision import NEEDS_POSITIVE, Decision
from sqlnb.core.keywords import public
from sqlnb.core.scorecard import Scorecard
from sqlnb.errors import OptionError
from sqlnb.evaluate import notices
from sqlnb.evaluate.curves import Curve
from sqlnb.evaluate.metrics import SCALARS, Metrics
from sqlnb.evaluate.references import References
from sqlnb.evaluate.subgroups import Subgroups
from sqlnb.evaluate.thresholds import choose_threshold, results_at, threshold_table
from sqlnb.evaluate.totals import Totals
from sqlnb.evaluate.unfamiliar import unfamiliar
from sqlnb.features.sample import Preview
from sqlnb.features.target import typed_labels
from sqlnb.methods import method_of


@dataclass(frozen=True, eq=False, repr=False)
class Measures:
    """Metrics on labelled rows. Shares are fractions.

    The metrics from `auc` to `f1` are those of the `positive` class. Without one, as with more
    than two classes, they are the mean over classes, and calibration is that of the prediction.
    """

    rows: int
    positive: Any
    prevalence: float | None  # of the positive class
    decision: Decision
    accuracy: float
    balanced_accuracy: float
    kappa: float
    log_loss: float
    brier: float
    calibration_error: float
    calibration_slope: float  # 1 is right, and less is too confident
    calibration_intercept: float  # 0 is right, and less is too high
    auc: float
    pr_auc: float
    sensitivity: float
    specificity: float
    ppv: float
    npv: float
    f1: float
    intervals: dict[str, tuple[float, float]]  # 95%
    group_by: str | None  # the column whose groups the intervals respect
    baseline: dict[str, float]  # the same metrics with no model
    confusion: pd.DataFrame  # actual classes down, predicted across
    per_class: pd.DataFrame
    calibration: pd.DataFrame
    roc: pd.DataFrame
    thresholds: pd.DataFrame  # empty without a positive class
    by: tuple[str, ...]
    subgroups: pd.DataFrame  # empty without `by`
    missing_share: float  # of all the values that the model reads
    unseen_share: float  # of its categorical values
    notices: tuple[str, ...]
    _curve: Curve | None  # of the positive class

    @property
    def metrics(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in SCALARS}

    @public
    def threshold_for(
        self,
        *,
        sensitivity: float | None = None,
        specificity: float | None = None,
        budget: float | None = None,
    ) -> float:
        """The threshold that reaches a sensitivity or a specificity on these rows, or that flags
        as many as a `budget` allows: a number of rows or, below 1, a share of them.
        """
        return choose_threshold(
            self._curve, sensitivity=sensitivity, specificity=specificity, budget=budget
        )

    def at_threshold(self, threshold: float) -> dict[str, float]:
        """The row that `thresholds` would have for any threshold."""
        Decision(threshold=threshold)
        if self._curve is None:
            raise OptionError(NEEDS_POSITIVE)
        return results_at(self._curve, np.array([float(threshold)])).to_dict("records")[0]


@dataclass(frozen=True)
class Judged:
    """How some totals came about."""

    card: Scorecard  # for its classes and its priors
    decision: Decision
    subgroups: Subgroups | None = None
    group_by: str | None = None
    repeats: int = 1
    is_out_of_fold: bool = False

    def metrics(self, totals: Totals) -> Metrics:
        return Metrics(
            totals,
            self.card.classes,
            self.decision.positive_class(self.card.snapshot),
            repeats=self.repeats,
            is_grouped=self.group_by is not None,
        )


def measure(totals: Totals, judged: Judged, sample: Preview, overlaps: Sequence[str]) -> Measures:
    """`overlaps` is any notice of test rows that were trained on."""
    snapshot = judged.card.snapshot
    metrics = judged.metrics(totals)
    sample = sample.of_source(snapshot.structure)
    unknown = metrics.labels[len(snapshot.classes) :]
    labels = pd.Index([*typed_labels(snapshot), *unknown], dtype=object)
    baseline = metrics.baseline(judged.card.priors)
    references = References(snapshot)
    unseen = notices.unseen_shares(sample, references)
    far = [] if judged.is_out_of_fold else unfamiliar(references, sample.readings, unseen=False)
    curve = None if metrics.positive is None else metrics.curves[metrics.positive]
    # Priors that are counted without the test rows do worse than the baseline, by about this.
    margin = len(snapshot.classes) / metrics.rows if judged.is_out_of_fold else 0
    unknown_share = metrics.confusion[len(snapshot.classes) :].sum() / metrics.total
    found = (
        *notices.worse_than_no_model(
            metrics.scalars["log_loss"], baseline["log_loss"], margin, method_of(snapshot).caveat
        ),
        *overlaps,
        *notices.giveaways(sample),
        *far,
        *notices.gaps(sample, unseen),
        *notices.unknown_labels(unknown, unknown_share),
    )
    return Measures(
        **_values(metrics),
        rows=metrics.rows,
        positive=None if metrics.positive is None else labels[metrics.positive],
        prevalence=metrics.prevalence,
        decision=judged.decision,
        intervals={name: (low, high) for name, (low, high) in metrics.intervals().items()},
        group_by=judged.group_by,
        baseline=baseline,
        confusion=_confusion(metrics.confusion, labels),
        per_class=metrics.per_class().set_axis(labels.rename("class")),
        calibration=metrics.calibration(),
        roc=_roc(metrics, labels),
        thresholds=threshold_table(curve),
        by=judged.subgroups.names if judged.subgroups else (),
        subgroups=_subgroups(totals, judged),
        missing_share=notices.missing_share(sample),
        unseen_share=float(np.mean(list(unseen.values()))) if unseen else 0.0,
        notices=found,
        _curve=curve,
    )


def _values(metrics: Metrics) -> dict[str, Any]:
    return metrics.scalars | {name: fit.value for name, fit in metrics.recalibrations.items()}


def _confusion(weights: np.ndarray, labels: pd.Index) -> pd.DataFrame:
    table = pd.DataFrame(weights, labels.rename("actual"), labels.rename("predicted"))
    return table.astype("int64") if (weights == weights.round()).all() else table


def _roc(metrics: Metrics, labels: pd.Index) -> pd.DataFrame:
    points = [
        (labels[klass], *point)
        for klass, curve in metrics.curves.items()
        if curve.is_defined
        for point in curve.points()
    ]
    return pd.DataFrame(points, columns=["class", "false_positive_rate", "sensitivity"])


def _subgroups(totals: Totals, judged: Judged) -> pd.DataFrame:
    if judged.subgroups is None:
        return pd.DataFrame()
    # Values that are spelt apart in the source may be one once they are cleaned.
    names = totals.subgroup_names
    parts = defaultdict(list)
    for number, part in totals.each("subgroup").items():
        parts[names[number]].append(part)
    results = {}
    for name, same in parts.items():
        metrics = judged.metrics(Totals.combined(same))
        row: dict[str, Any] = {"rows": metrics.rows}
        if metrics.prevalence is not None:
            row["prevalence"] = metrics.prevalence
        row |= _values(metrics)
        for metric, interval in metrics.intervals().items():
            row[f"{metric}_low"], row[f"{metric}_high"] = interval
        results[name] = row
    return judged.subgroups.table(results)
