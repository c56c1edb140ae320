"""From a tuned model's counts to its scores: in NumPy, and in SQL for exported pipelines."""

from dataclasses import replace
from typing import Any

import numpy as np

from sqlnb.core import crosses
from sqlnb.core.crosses import Part
from sqlnb.core.scorecard import Scorecard, Table, safe_log
from sqlnb.core.snapshot import Snapshot
from sqlnb.core.specs import Binned, Coded, Feature, Interaction
from sqlnb.core.structure import Fitted
from sqlnb.core.tally import Tally
from sqlnb.engine.templates import Sql, render
from sqlnb.methods.protocol import CountsInSql
from sqlnb.methods.tuned.evidence import MOST_CUTS_LENDING, Counts, Smoothing, cross_parts, evidence


def estimate(snapshot: Snapshot) -> Scorecard:
    fitted = snapshot.structure.fitted
    features = snapshot.structure.features
    assert fitted is not None
    class_weights = snapshot.tally.class_weights(snapshot.classes)[None, :, None]
    offsets = _offsets(fitted, snapshot.classes)
    terms, estimates = [], []
    for feature, table in zip(features, snapshot.tally.tables(features, snapshot.classes).values()):
        weights = np.ascontiguousarray(table.weights.T)
        parts = cross_parts(feature, table.values)
        counts = Counts(weights[None], class_weights, parts=[part.places for part in parts])
        scores = np.zeros_like(table.weights) + fitted.carriers.get(feature.name, 0) * offsets
        for weight, *smoothing in fitted.mixture(feature.name):
            scores += weight * evidence(feature, counts, Smoothing(*smoothing))[0].T
        shares = table.weights / table.weights.sum(axis=0).clip(min=1e-300)
        kept = _are_common(feature, table.values, snapshot.tally)
        term = Table.ignoring_unseen(feature, table.values[kept], scores[kept])
        terms.append(replace(term, parts=[Part(part.places[kept], part.names) for part in parts]))
        estimates.append(Table.ignoring_unseen(feature, table.values[kept], safe_log(shares[kept])))
    return replace(
        Scorecard.of_priors(snapshot),
        terms=tuple(terms),
        offsets=0.0 if fitted.carriers else offsets,
        weights=fitted.weights,
        estimates=tuple(estimates),
    )


def importance(card: Scorecard) -> dict[str, float]:
    """The evidence that each feature gives the true class over the others, on average.

    Each row is left out of its own evidence, or else a feature of many values would gain by luck.
    """
    fitted = card.structure.fitted
    features = card.structure.features
    tally = card.snapshot.tally
    assert fitted is not None
    class_weights = tally.class_weights(card.classes)[None, :, None]
    one_row = np.full((1, 1, 1), class_weights.sum() / tally.rows)
    from_class = np.concatenate([0 * one_row, one_row])
    frequencies = card.frequencies[:, None]
    amounts = dict.fromkeys((feature.name for feature in features), 0.0)
    for feature, table in zip(features, tally.tables(features, card.classes).values()):
        weights = np.ascontiguousarray(table.weights.T)
        parts = [part.places for part in cross_parts(feature, table.values)]
        counts = Counts(weights[None], class_weights, from_class, one_row, parts)
        for weight, *smoothing in fitted.mixture(feature.name):
            others, own = evidence(feature, counts, Smoothing(*smoothing))
            mean = (frequencies * others).sum(axis=0) + frequencies * (own - others)
            amounts[feature.name] += weight * float((weights * (own - mean)).sum())
    return amounts


def estimate_sql(snapshot: Snapshot, found: CountsInSql) -> dict[str, Sql]:
    fitted = snapshot.structure.fitted
    features = snapshot.structure.features
    assert fitted is not None
    if not features:
        return {}
    described = [_described(feature, fitted) for feature in features]
    sql = render(
        "methods/tuned/scores.sql",
        counts=found.counts,
        classes=found.classes,
        labels=snapshot.classes,
        offsets=_offsets(fitted, snapshot.classes),
        features=described,
        smoothings=[
            {"feature": feature.name, "factor": weight, **Smoothing(*smoothing)._asdict()}
            for feature in features
            for weight, *smoothing in fitted.mixture(feature.name)
        ],
        most_parts=max(len(feature["sizes"]) for feature in described),
        most_cuts=MOST_CUTS_LENDING,
        separator=crosses.SEPARATOR,
    )
    return {"log_probabilities": sql}


def _are_common(feature: Feature, values: np.ndarray, tally: Tally) -> np.ndarray | slice:
    """Which values enough rows have for them to be given a score, and so to be exported."""
    if feature.min_rows == 1:
        return slice(None)
    own = tally.counts[tally.counts["feature"] == feature.name]
    return own.groupby("value", sort=False)["n"].sum()[values].to_numpy() >= feature.min_rows


def _described(feature: Feature, fitted: Fitted) -> dict[str, Any]:
    parts = feature.parts if isinstance(feature, Interaction) else [feature]
    coded = [part for part in parts if isinstance(part, Coded)]
    return {
        "feature": feature.name,
        "shape": feature.shape,
        "min_rows": feature.min_rows,
        "carried": fitted.carriers.get(feature.name, 0),
        "sizes": [len(part.values) for part in coded],
        "ranges": [len(part.cuts) + 1 if isinstance(part, Binned) else 0 for part in coded],
        "coded_values": feature.values if isinstance(feature, Coded) else (),
    }


def _offsets(fitted: Fitted, classes: list[str]) -> np.ndarray:
    """A class that arrived after tuning has none."""
    return np.array([fitted.offsets.get(label, 0.0) for label in classes])
