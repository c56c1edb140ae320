"""Trees on partly known rows. At a question about an unknown column a row goes both ways, in the
proportions that the training rows did.
"""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import pandas as pd

from sqlnb.core.snapshot import Snapshot
from sqlnb.features.cuts import entropy
from sqlnb.methods.trees.paths import leaf_weights

Readings = Mapping[str, np.ndarray]  # of the known columns, all of one length
ROWS_AT_ONCE = 16  # each takes a number for every node


def class_shares(snapshot: Snapshot, known: Readings) -> np.ndarray:
    """Rows x classes, averaged over the trees. With nothing known there is one row."""
    forest = snapshot.structure.forest
    weights = _node_weights(snapshot)
    leaves = slice(len(forest.splits), None)
    shares = weights[leaves] / weights[leaves].sum(axis=1, keepdims=True) / len(forest.trees)
    parts = []
    for start in range(0, max(map(len, known.values()), default=1), ROWS_AT_ONCE):
        some = {name: values[start : start + ROWS_AT_ONCE] for name, values in known.items()}
        parts.append(_reach(snapshot, weights, some)[leaves].T @ shares)
    return np.vstack(parts)


def expected_gains(snapshot: Snapshot, known: Readings) -> dict[str, float]:
    """For one row, the nats that each column's questions gain, by the chance of meeting them."""
    forest = snapshot.structure.forest
    weights = _node_weights(snapshot)
    splits = slice(len(forest.splits))
    entropies = entropy(weights)
    removed = entropies[splits] - entropies[forest.children].sum(axis=0)
    gains = removed / weights[splits].sum(axis=1)
    expected = _reach(snapshot, weights, known)[splits, 0] * gains / len(forest.trees)
    return pd.Series(expected).groupby(forest.splits["column"]).sum().to_dict()


@lru_cache(maxsize=1)  # one case, or one report, asks the same trees many times
def _node_weights(snapshot: Snapshot) -> np.ndarray:
    return snapshot.structure.forest.node_weights(leaf_weights(snapshot))


def _reach(snapshot: Snapshot, weights: np.ndarray, known: Readings) -> np.ndarray:
    """Nodes x rows: the share of each row that arrives at each node."""
    forest = snapshot.structure.forest
    sizes = weights.sum(axis=1)
    yes, no = forest.children
    rows = max(map(len, known.values()), default=1)
    passing = np.tile((sizes[yes] / sizes[: len(yes)])[:, None], rows)
    for name, values in known.items():
        asking = forest.splits[forest.splits["column"] == name]
        passing[asking.index] = _passes(snapshot, asking, name, values)
    reach = np.zeros((len(sizes), rows))
    reach[forest.roots] = 1
    for level in forest.levels:
        reach[yes[level]] = reach[level] * passing[level]
        reach[no[level]] = reach[level] * (1 - passing[level])
    return reach


def _passes(snapshot: Snapshot, splits: pd.DataFrame, name: str, values: np.ndarray) -> np.ndarray:
    """Splits x rows, for the splits on one column."""
    column = snapshot.structure.column[name]
    is_cut = splits["is_cut"].to_numpy()
    passes = np.zeros((len(splits), len(values)), dtype=bool)
    for row, value in enumerate(values):
        if pd.isna(value):
            passes[:, row] = splits["missing_passes"]
            continue
        if is_cut.any():
            passes[is_cut, row] = value < splits["test"][is_cut].to_numpy(float)
        category = column.name_of(value)
        passes[~is_cut, row] = [category in members for members in splits["test"][~is_cut]]
    return passes
