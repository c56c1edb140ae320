"""From a feature's counts to the table that scoring looks up.

    evidence = ln((observed + pseudo-weight) / (expected + pseudo-weight))

`observed` is a class's weight in a category. `expected` is what it would be if the category said
nothing new: the category's weight times the class's share, and for a combination of columns also
times each part's own ratio. An empty category or an empty class therefore has evidence 0.

Tables here are layers x classes x categories. A model has one layer. Tuning has one for each way
of leaving rows out, so that it judges a feature by the very formula that will score it.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sqlnb.core.crosses import Part, factorized
from sqlnb.core.specs import Bag, Binned, Cross, Feature, Grouped, Interaction

MOST_CUTS_LENDING = 256  # the kernel is square in the ranges, so a longer list goes without


class Smoothing(NamedTuple):
    pseudo_weight: float  # positive, in the units of the row weights
    spread: float = 0.0  # how far a range lends its counts, as a share of the number of ranges
    is_line: bool = False  # whether all of a number's ranges share one rising or falling line


class Counts(NamedTuple):
    weights: np.ndarray  # layers x classes x categories
    class_weights: np.ndarray  # layers x classes x 1
    # What a row that is left out takes from its class in its category, and from the category.
    from_class: np.ndarray = np.zeros((1, 1, 1))
    from_category: np.ndarray = np.zeros((1, 1, 1))
    parts: Sequence[np.ndarray] = ()  # for a cross: the `places` of each `Part`

    def beat_chance(self) -> bool:
        """Whether the categories differ in their classes by far more than sampling would make."""
        table = self.weights[0].astype(float)
        expected = table.sum(axis=0) * table.sum(axis=1, keepdims=True) / max(table.sum(), 1e-300)
        held = table > 0
        statistic = 2 * table[held] @ np.log(table[held] / expected[held])
        freedom = (held.any(axis=0).sum() - 1) * (len(table) - 1)
        return bool(statistic > freedom + 3 * np.sqrt(2 * max(freedom, 0)) + 3)


def evidence(feature: Feature, counts: Counts, smoothing: Smoothing) -> np.ndarray:
    """The evidence of each category for each class."""
    if isinstance(feature, Binned) and smoothing.is_line:
        return _line(feature, counts, smoothing.pseudo_weight)
    if isinstance(feature, Bag):
        # Shares of tokens, not of rows: else every word would repeat that a class is wordy.
        counts = counts._replace(class_weights=counts.weights.sum(axis=2, keepdims=True))
    if isinstance(feature, Cross):
        return np.log(_cross_ratio(counts, smoothing.pseudo_weight))
    parts = feature.parts if isinstance(feature, Interaction) else (feature,)
    return np.log(_grid_ratio(parts, counts, smoothing))


def cross_parts(feature: Feature, values: np.ndarray) -> list[Part]:
    return factorized(values, len(feature.parts)) if isinstance(feature, Cross) else []


def category_count(part: Binned | Grouped) -> int:
    """`len(part.values)`, without spelling them."""
    if isinstance(part, Grouped):
        return len(part.groups) + 1 + part.missing_is_value
    return len(part.cuts) + 1 + (part.spike is not None) + part.missing_is_value


def _ratio(
    table: np.ndarray, counts: Counts, pseudo_weight: float, known: np.ndarray | float = 1.0
) -> np.ndarray:
    """Observed over expected, where `known` is the ratio that the parts already account for."""
    total = counts.class_weights.sum(axis=1, keepdims=True)
    shares = np.maximum(counts.class_weights - counts.from_class, 0) / np.where(total, total, 1)
    # Subtraction, here or by `forget`, can leave a count just below zero.
    observed = np.maximum(table - counts.from_class, 0)
    expected = np.maximum(table.sum(axis=1, keepdims=True) - counts.from_category, 0) * shares
    return (observed + pseudo_weight) / (expected * known + pseudo_weight)


def _cross_ratio(counts: Counts, pseudo_weight: float) -> np.ndarray:
    """For the combinations that were seen. Adding them up gives each part's own counts."""
    table = counts.weights
    known: np.ndarray | float = 1.0
    for codes in counts.parts:
        lines = table.reshape(table.shape[0] * table.shape[1], -1)
        margin = np.array([np.bincount(codes, line) for line in lines], dtype=table.dtype)
        beside = margin.take(codes, axis=1).reshape(table.shape)
        known = known * _ratio(beside, counts, pseudo_weight)
    return _ratio(table, counts, pseudo_weight, known)


def _grid_ratio(parts: Sequence[Feature], counts: Counts, smoothing: Smoothing) -> np.ndarray:
    """For one column, or for every combination of the categories of several."""
    pseudo_weight, spread = smoothing.pseudo_weight, smoothing.spread
    if len(parts) == 1:
        return _ratio(_lend(counts.weights, 2, parts[0], spread), counts, pseudo_weight)
    shape = [category_count(part) for part in parts]  # type: ignore[arg-type]

    def as_grid(table: np.ndarray) -> np.ndarray:
        return table.reshape(*table.shape[:2], *(shape if table.shape[2] > 1 else [1] * len(shape)))

    counts = Counts._make((*map(as_grid, counts[:4]), ()))
    lent = counts.weights
    known: np.ndarray | float = 1.0
    for axis, part in enumerate(parts, 2):
        others = tuple(other for other in range(2, lent.ndim) if other != axis)
        margin = counts.weights.sum(axis=others, keepdims=True)
        known = known * _ratio(_lend(margin, axis, part, spread), counts, pseudo_weight)
        lent = _lend(lent, axis, part, spread)
    ratio = _ratio(lent, counts, pseudo_weight, known)
    return ratio.reshape(*ratio.shape[:2], -1)


def _lend(table: np.ndarray, axis: int, part: Feature, spread: float) -> np.ndarray:
    """Add to each range a fading share of its neighbours, so that fine ranges are not noisy."""
    if not (spread and isinstance(part, Binned) and 0 < len(part.cuts) <= MOST_CUTS_LENDING):
        return table
    kernel = _kernel(len(part.cuts) + 1, table.shape[axis], spread, table.dtype)
    stacked = table.reshape(-1, table.shape[axis], int(np.prod(table.shape[axis + 1 :])))
    lent = stacked[:, :, 0] @ kernel if stacked.shape[2] == 1 else kernel @ stacked
    return lent.reshape(table.shape)


@lru_cache(maxsize=256)
def _kernel(ranges: int, categories: int, spread: float, dtype: np.dtype) -> np.ndarray:
    kernel = np.eye(categories)  # the spike and missing have no neighbours
    position = np.arange(ranges)
    kernel[:ranges, :ranges] = np.exp(-np.abs(position[:, None] - position) / (spread * ranges))
    return np.where(kernel > 1e-20, kernel, 0).astype(dtype)


def _line(feature: Binned, counts: Counts, pseudo_weight: float) -> np.ndarray:
    """Each class as a bell curve over the normal scores of the ranges, all of one width.

    The evidence of one class against another is then a straight line in those scores.
    """
    is_range = np.arange(counts.weights.shape[2]) <= len(feature.cuts)
    table = counts.weights * is_range
    totals = table.sum(axis=1, keepdims=True)
    total = totals.sum(axis=2, keepdims=True) + 2 * pseudo_weight
    rank = (totals.cumsum(axis=2) - totals / 2 + pseudo_weight) / total
    score = 4.91 * (rank**0.14 - (1 - rank) ** 0.14)  # Tukey's stand-in for the normal quantile
    score = score - (score * totals).sum(axis=2, keepdims=True) / total

    sizes = table.sum(axis=2, keepdims=True) + pseudo_weight
    sums = (table * score).sum(axis=2, keepdims=True)
    squares = (totals * score**2).sum(axis=2, keepdims=True) + 2 * pseudo_weight
    variance = (squares - (sums**2 / sizes).sum(axis=1, keepdims=True)) / total
    means = (sums - counts.from_class * score) / np.maximum(
        sizes - counts.from_class, pseudo_weight
    )
    return is_range * means * (score - means / 2) / variance
