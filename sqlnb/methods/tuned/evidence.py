"""From a feature's counts to the table that scoring looks up.

    evidence = ln((observed + pseudo-weight) / (expected + pseudo-weight))

`observed` is a class's weight in a category. `expected` is what it would be if the category said
nothing new: the category's weight times the class's share, and for an interaction also times each
part's own ratio. An empty category or an empty class therefore has evidence 0.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sqlnb.core.specs import Bag, Binned, Feature, Grouped, Interaction


class Smoothing(NamedTuple):
    pseudo_weight: float  # positive, in the units of the row weights
    spread: float = 0.0  # how far a range lends its counts, as a share of the number of ranges


def evidence(
    feature: Feature, counts: np.ndarray, class_weights: np.ndarray, smoothing: Sequence[float]
) -> np.ndarray:
    """The evidence of each category (rows) for each class (columns), from summed row weights."""
    counts = np.asarray(counts, dtype=float)
    nothing = np.zeros((1, *counts.shape))
    return _log_ratio(feature, counts, class_weights, smoothing, nothing, nothing[0, :, :1])[0]


def held_out_evidence(
    feature: Feature,
    counts: np.ndarray,
    squares: np.ndarray,
    class_weights: np.ndarray,
    smoothing: Sequence[float],
) -> np.ndarray:
    """Two tables for a row left out of the counts: for the other classes, and for its own.

    `squares` sums the squared row weights. The row is taken to have the typical weight of its
    category and class, which is exact for equal weights and for a row that is alone there.
    """
    tiny = np.finfo(float).tiny
    from_class = np.stack([np.zeros_like(counts), squares / (counts + tiny)])
    from_category = (squares.sum(axis=1) / (counts.sum(axis=1) + tiny))[:, None]
    return _log_ratio(feature, counts, class_weights, smoothing, from_class, from_category)


def category_count(part: Binned | Grouped) -> int:
    """`len(part.values)`, without spelling them."""
    if isinstance(part, Grouped):
        return len(part.groups) + 1 + part.missing_is_value
    return len(part.cuts) + 1 + (part.spike is not None) + part.missing_is_value


def _log_ratio(
    feature: Feature,
    counts: np.ndarray,
    class_weights: np.ndarray,
    smoothing: Sequence[float],
    from_class: np.ndarray,
    from_category: np.ndarray,
) -> np.ndarray:
    """One table for each layer of `from_class`, with the two amounts taken out of the counts."""
    pseudo_weight, spread = smoothing
    if isinstance(feature, Bag):
        # Shares of tokens, not of rows: else every word would repeat that a class is wordy.
        class_weights = counts.sum(axis=0)
    parts: Sequence[Feature] = [feature]
    shape = [len(counts)]
    if isinstance(feature, Interaction):
        parts, shape = feature.parts, [category_count(part) for part in feature.parts]
    classes, table_shape = counts.shape[1], from_class.shape
    from_class = from_class.reshape(len(from_class), *shape, classes)
    from_category = from_category.reshape(*shape, 1)
    shares = np.maximum(class_weights - from_class, 0) / (np.sum(class_weights) or 1.0)

    def ratio(table: np.ndarray, axes: Sequence[int], known: np.ndarray | float) -> np.ndarray:
        for axis in axes:
            table = _lend(table, axis, parts[axis], spread)
        # Subtraction, here or by `forget`, can leave a count just below zero.
        observed = np.maximum(table - from_class, 0)
        expected = np.maximum(table.sum(axis=-1, keepdims=True) - from_category, 0) * shares
        return (observed + pseudo_weight) / (expected * known + pseudo_weight)

    grid, axes = counts.reshape(*shape, classes), range(len(parts))
    known: np.ndarray | float = 1.0
    if len(parts) > 1:
        for axis in axes:
            margin = grid.sum(axis=tuple(other for other in axes if other != axis), keepdims=True)
            known = known * ratio(margin, [axis], 1.0)
    return np.log(ratio(grid, axes, known)).reshape(table_shape)


def _lend(table: np.ndarray, axis: int, part: Feature, spread: float) -> np.ndarray:
    """Add to each range a fading share of its neighbours, so that fine bins are not noisy."""
    # The kernel is square in the ranges, so a user's very long list of cuts goes without.
    if not (spread and isinstance(part, Binned) and 0 < len(part.cuts) <= 256):
        return table
    kernel = _kernel(len(part.cuts) + 1, table.shape[axis], spread)
    stacked = table.reshape(*table.shape[: axis + 1], -1)
    return (kernel @ stacked).reshape(table.shape)


@lru_cache(maxsize=256)
def _kernel(ranges: int, categories: int, spread: float) -> np.ndarray:
    kernel = np.eye(categories)  # the spike and missing have no neighbours
    position = np.arange(ranges)
    kernel[:ranges, :ranges] = np.exp(-np.abs(position[:, None] - position) / (spread * ranges))
    return kernel
