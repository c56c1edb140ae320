"""What a model's counts say about each feature, over all rows."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sqlnb.core.decision import Decision
from sqlnb.core.scorecard import Scorecard
from sqlnb.core.snapshot import Snapshot
from sqlnb.core.specs import Numeric, Tree
from sqlnb.core.subjects import subject
from sqlnb.errors import ModelError
from sqlnb.evaluate.intervals import Z, ratio
from sqlnb.features.target import typed_labels
from sqlnb.methods import method_of


def importance(card: Scorecard) -> pd.DataFrame:
    """The share of each column, and of each set of columns that is read together, most first."""
    amounts: dict[str, float] = defaultdict(float)
    for name, _, amount in _amounts(card):
        amounts[name] += amount
    return pd.DataFrame(_as_shares(amounts).items(), columns=["feature", "importance"])


def column_importance(card: Scorecard) -> dict[str, float]:
    """Each column once, most first. Columns that are read together have equal parts of that."""
    amounts = {column.name: 0.0 for column in card.structure.columns}
    for _, columns, amount in _amounts(card):
        for name in columns:
            amounts[name] += amount / len(columns)
    return _as_shares(amounts)


def _amounts(card: Scorecard) -> Iterator[tuple[str, Sequence[str], float]]:
    """What the method takes to matter, which it gives by feature or else by column."""
    structure = card.structure
    features = {f.name: f for f in structure.features if not isinstance(f, Tree)}
    for name, amount in method_of(card.snapshot).importance(card).items():
        if name in features:
            yield subject(structure, features[name]), structure.sources(features[name]), amount
        else:
            yield name, [name], amount


def _as_shares(amounts: Mapping[str, float]) -> dict[str, float]:
    whole = sum(max(amount, 0) for amount in amounts.values()) or 1
    shares = {name: max(float(amount), 0) / whole for name, amount in amounts.items()}
    return dict(sorted(shares.items(), key=lambda item: (-item[1], item[0])))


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
    chosen = Decision(positive).positive_class(snapshot)
    parts = []
    classes = np.arange(len(snapshot.classes)) if chosen is None else np.array([chosen])
    for name, table in snapshot.tally.tables(features, snapshot.classes).items():
        is_seen = table.weights.any(axis=1)
        weights = table.weights[is_seen]
        values = table.values[is_seen]
        own = weights[:, classes]
        others = (weights.sum(axis=1, keepdims=True) - weights)[:, classes]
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
    variance_of_log = 1 / own - 1 / own_total + 1 / others - 1 / others_total
    margin = np.exp(Z * np.sqrt(variance_of_log.clip(lower=0)))
    return found.assign(low=found["ratio"] / margin, high=found["ratio"] * margin)
