"""From a tuned model's counts to its scores."""

from dataclasses import replace

import numpy as np

from sqlnb.core.scorecard import Scorecard, Table, safe_log
from sqlnb.core.snapshot import Snapshot
from sqlnb.methods.tuned.evidence import Counts, Smoothing, evidence, part_codes


def estimate(snapshot: Snapshot) -> Scorecard:
    fitted, features = snapshot.structure.fitted, snapshot.structure.features
    assert fitted is not None
    class_weights = snapshot.tally.class_weights(snapshot.classes)[None, :, None]
    offsets = np.array([fitted.offsets.get(label, 0.0) for label in snapshot.classes])
    terms, estimates = [], []
    for feature, table in zip(features, snapshot.tally.tables(features, snapshot.classes).values()):
        weights = np.ascontiguousarray(table.weights.T)
        counts = Counts(weights[None], class_weights, parts=part_codes(feature, table.values))
        scores = np.zeros_like(table.weights) + fitted.carriers.get(feature.name, 0) * offsets
        for weight, *smoothing in fitted.mixture(feature.name):
            scores += weight * evidence(feature, counts, Smoothing(*smoothing))[0].T
        terms.append(Table.ignoring_unseen(feature, table.values, scores))
        shares = table.weights / table.weights.sum(axis=0).clip(min=1e-300)
        estimates.append(Table.ignoring_unseen(feature, table.values, safe_log(shares)))
    return replace(
        Scorecard.of_priors(snapshot),
        terms=tuple(terms),
        offsets=0.0 if fitted.carriers else offsets,
        weights=fitted.weights,
        estimates=tuple(estimates),
    )
