"""A model's results on labelled rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sqlnb.core.scorecard import Scorecard
from sqlnb.core.snapshot import Snapshot
from sqlnb.count.scan import check_readable
from sqlnb.evaluate import notices, overlap
from sqlnb.evaluate.metrics import SCALARS, Metrics
from sqlnb.evaluate.totals import Totals, fetch_totals, score_resolution
from sqlnb.features.expressions import Expressions
from sqlnb.features.sample import Preview, sample_for
from sqlnb.features.survey import no_rows
from sqlnb.features.target import typed_labels
from sqlnb.methods import method_of
from sqlnb.score.decide import Decision, Outcome
from sqlnb.score.inline import Terms
from sqlnb.sources import Source
from sqlnb.store.store import Store


@dataclass(frozen=True, eq=False, repr=False)
class Measures:
    """Metrics on labelled rows. Shares are fractions.

    The metrics from `auc` to `f1` are those of the `positive` class. Without one, as with more
    than two classes, they are the mean over classes.
    """

    rows: int
    positive: Any
    decision: Decision
    accuracy: float
    balanced_accuracy: float
    kappa: float
    log_loss: float
    brier: float
    calibration_error: float
    auc: float
    pr_auc: float
    sensitivity: float
    specificity: float
    ppv: float
    npv: float
    f1: float
    intervals: dict[str, tuple[float, float]]  # 95%, for the proportions
    baseline: dict[str, float]  # the same metrics with no model
    confusion: pd.DataFrame  # actual classes down, predicted across
    per_class: pd.DataFrame
    calibration: pd.DataFrame
    roc: pd.DataFrame
    missing_share: float  # of all the values that the model reads
    unseen_share: float  # of its categorical values
    notices: tuple[str, ...]

    @property
    def metrics(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in SCALARS}


def evaluate(
    store: Store,
    card: Scorecard,
    source: Source,
    decision: Decision,
    sample_weight: str | bool | None,
) -> Measures:
    weight = sample_weight if isinstance(sample_weight, str) else None
    if sample_weight in (None, True) and source.header.get(
        card.snapshot.settings.sample_weight or ""
    ):
        weight = card.snapshot.settings.sample_weight
    structure = card.structure
    sample = sample_for(source, structure, weight)
    check_readable(source, structure, labelled=True, weight=weight)
    terms = Terms(Expressions(structure, source.header, source.dialect, strict=False), [card])
    resolution = score_resolution(
        card.snapshot, len(sample.labels) if sample.complete else source.size
    )
    totals = fetch_totals(
        source, card.snapshot, Outcome(terms, terms.scores()), decision, weight, None, resolution
    )
    if totals.outcomes.empty:
        raise no_rows(source, structure.target.name, source.size)
    repeated = overlap.in_training(sample, store.fingerprints())
    return Measures(**summarise(totals, card.snapshot, card.priors, decision, sample, repeated))


def summarise(
    totals: Totals,
    snapshot: Snapshot,
    priors: np.ndarray,
    decision: Decision,
    sample: Preview,
    found: list[str],
    repeats: int = 1,
    out_of_fold: bool = False,
) -> dict[str, Any]:
    """The fields of `Measures`. `found` is the notices so far."""
    positive, known = decision.positive_class(snapshot), len(snapshot.classes)
    metrics = Metrics(totals, snapshot.classes, positive, repeats)
    labels = pd.Index([*typed_labels(snapshot), *metrics.labels[known:]], dtype=object)
    per_class = metrics.per_class()
    scalars, baseline = metrics.scalars(per_class), metrics.baseline(priors)
    unseen = notices.unseen_shares(sample, snapshot)
    rows = int(totals.outcomes["n"].sum()) // repeats
    found = [
        *notices.worse_than_no_model(
            scalars["log_loss"],
            baseline["log_loss"],
            known / rows if out_of_fold else 0,
            method_of(snapshot).caveat,
        ),
        *found,
        *notices.giveaways(sample),
        *notices.gaps(sample, unseen),
        *notices.unknown_labels(
            metrics.labels[known:], metrics.confusion[known:].sum() / metrics.total
        ),
    ]
    is_whole = (metrics.confusion == metrics.confusion.round()).all()
    confusion = pd.DataFrame(metrics.confusion, labels.rename("actual"), labels.rename("predicted"))
    points = [
        (labels[klass], *point)
        for klass, curve in metrics.curves.items()
        if curve.is_defined
        for point in curve.points()
    ]
    return scalars | {
        "rows": rows,
        "positive": None if positive is None else labels[positive],
        "decision": decision,
        "intervals": metrics.intervals(per_class),
        "baseline": baseline,
        "confusion": confusion.astype("int64") if is_whole else confusion,
        "per_class": per_class.set_axis(labels.rename("class")),
        "calibration": metrics.calibration(),
        "roc": pd.DataFrame(points, columns=["class", "false_positive_rate", "sensitivity"]),
        "missing_share": notices.missing_share(sample),
        "unseen_share": float(np.mean(list(unseen.values()))) if unseen else 0.0,
        "notices": tuple(found),
    }
