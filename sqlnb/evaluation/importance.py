"""What a model's counts say about each feature, over all rows."""

from typing import Any

import numpy as np
import pandas as pd

from sqlnb.counting.snapshot import Snapshot
from sqlnb.errors import ModelError
from sqlnb.evaluation.metrics import Z, ratio
from sqlnb.features.specs import Bag, Numeric, Tree
from sqlnb.options import TREES
from sqlnb.scoring.decide import Decision
from sqlnb.scoring.information import contingency_tables, mutual_information
from sqlnb.scoring.scorecard import Scorecard, Table
from sqlnb.trees.paths import node_weights
from sqlnb.trees.splits import impurity


def importance(snapshot: Snapshot, card: Scorecard) -> pd.DataFrame:
    """Shares that sum to 1, of what suits the method.

    naive    the feature's weight times its mutual information with the class
    tuned    the evidence that it gives the true class over the others, on average
    trees    the Gini impurity that the column's splits remove
    """
    features, rows = snapshot.structure.features, snapshot.tally.classes["weight"].sum()
    counts = snapshot.tally.tables(
        [f for f in features if not isinstance(f, Numeric)], snapshot.classes
    )
    amounts = {feature.name: 0.0 for feature in features if not isinstance(feature, Tree)}
    if snapshot.settings.method in TREES:
        for tree in features:
            assert isinstance(tree, Tree)
            left = impurity(node_weights(tree, counts[tree.name].weights), "gini")
            for position, split in enumerate(tree.splits):
                removed = left[position] - left[split.yes] - left[split.no]
                amounts[split.column] = amounts.get(split.column, 0) + removed
    elif snapshot.settings.method == "tuned":
        for term in card.terms:
            assert isinstance(term, Table)
            centred = term.scores[:-1] - (term.scores[:-1] @ card.frequencies)[:, None]
            amounts[term.feature.name] = (counts[term.feature.name].weights * centred).sum()
    else:
        tables = contingency_tables(snapshot, counts)
        for feature in features:
            table = tables[feature.name]
            per_row = table.sum() / rows if isinstance(feature, Bag) else min(table.sum() / rows, 1)
            amounts[feature.name] = (
                (card.weights or {})[feature.name] * mutual_information(table) * per_row
            )
    values = np.array(list(amounts.values()), dtype=float).clip(min=0)
    table = pd.DataFrame({"feature": list(amounts), "importance": values / (values.sum() or 1)})
    return table.sort_values(["importance", "feature"], ascending=[False, True], ignore_index=True)


def likelihood_ratios(snapshot: Snapshot, positive: Any) -> pd.DataFrame:
    """From unsmoothed counts, for one class or else for each against the rest.

    The interval is that of a ratio of proportions (Katz). Where either count is 0, half a row
    is added to each cell for the ratio and its interval.
    """
    if snapshot.settings.method in TREES:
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
        labels = np.tile(np.array(snapshot.labels, dtype=object)[classes], len(values))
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
