"""What a model's counts say about each feature, over all rows."""

from typing import Any

import numpy as np
import pandas as pd

from sqlnb.core.scorecard import Scorecard
from sqlnb.core.snapshot import Snapshot
from sqlnb.core.specs import Numeric, Tree
from sqlnb.errors import ModelError
from sqlnb.evaluate.metrics import Z, ratio
from sqlnb.features.target import typed_labels
from sqlnb.methods import method_of
from sqlnb.score.decide import Decision


def importance(card: Scorecard) -> pd.DataFrame:
    """Each feature's share of what the method takes to matter, most first."""
    amounts = method_of(card.snapshot).importance(card)
    values = np.array(list(amounts.values()), dtype=float).clip(min=0)
    table = pd.DataFrame({"feature": list(amounts), "importance": values / (values.sum() or 1)})
    return table.sort_values(["importance", "feature"], ascending=[False, True], ignore_index=True)


def likelihood_ratios(snapshot: Snapshot, positive: Any) -> pd.DataFrame:
    """From unsmoothed counts, for one class or else for each against the rest.

    The interval is that of a ratio of proportions (Katz). Where either count is 0, half a row
    is added to each cell for the ratio and its interval.
    """
    if any(isinstance(feature, Tree) for feature in snapshot.structure.features):
        raise ModelError(
            "A tree has no counts by column, and so no likelihood ratios. See its rules."
        )
    features = [f for f in snapshot.structure.features if not isinstance(f, Numeric)]
    chosen, parts = Decision(positive).positive_class(snapshot), []
    classes = np.arange(len(snapshot.classes)) if chosen is None else np.array([chosen])
    for name, table in snapshot.tally.tables(features, snapshot.classes).items():
        weights, values = (
            part[table.weights.any(axis=1)] for part in (table.weights, table.values)
        )
        own, others = (
            weights[:, classes],
            (weights.sum(axis=1, keepdims=True) - weights)[:, classes],
        )
        counts = np.broadcast_arrays(own, own.sum(axis=0), others, others.sum(axis=0))
        named = dict(
            zip(("in_class", "class_total", "in_others", "others_total"), map(np.ravel, counts))
        )
        labels = np.tile(np.array(typed_labels(snapshot), dtype=object)[classes], len(values))
        parts.append(
            pd.DataFrame(
                {"feature": name, "value": values.repeat(len(classes)), "class": labels, **named}
            )
        )
    columns = ["feature", "value", "class", "in_class", "class_total", "in_others", "others_total"]
    found = (
        pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=columns, dtype=float)
    )
    half = 0.5 * ((found["in_class"] == 0) | (found["in_others"] == 0))
    own, others = found["in_class"] + half, found["in_others"] + half
    own_total, others_total = found["class_total"] + 2 * half, found["others_total"] + 2 * half
    found["ratio"] = ratio(own / own_total, others / others_total)
    margin = np.exp(
        Z * np.sqrt((1 / own - 1 / own_total + 1 / others - 1 / others_total).clip(lower=0))
    )
    return found.assign(low=found["ratio"] / margin, high=found["ratio"] * margin)
