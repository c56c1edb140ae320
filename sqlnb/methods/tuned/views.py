"""The ways to turn one column into categories: ranges of a number, groups of values, tokens."""

import math
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd
from scipy.special import xlogy

from sqlnb.core.specs import Bag, Binned, Categorical, Feature, Grouped
from sqlnb.methods.tuned.evidence import category_count
from sqlnb.methods.tuned.rows import Encoded, Rows

MOST_COUNTS = 500_000  # categories x classes in one table; the rarest values beyond are pooled


def main_view(rows: Rows, feature: Feature) -> Encoded:
    """The column in the most detail that the sample supports."""
    column = rows.column(feature)
    if isinstance(feature, Bag):
        return _tokens(rows, feature, column)
    if isinstance(feature, Binned):
        if feature.cuts or feature.spike is not None:
            return _binned(feature, column)
        ranges = int(np.clip(2 * rows.effective ** (1 / 3), 3, 32))
        values, weights = _distinct(column, rows.weights)
        return _binned(_cut_at(feature, values, _quantiles(weights, ranges)), column)
    assert isinstance(feature, Categorical)
    codes, values = _by_frequency(column, rows.weights)
    kept = min(len(values), MOST_COUNTS // rows.classes)
    feature = replace(feature, missing_is_value=bool((codes < 0).any()))
    return Encoded(feature, np.where(codes < 0, kept + 1, np.minimum(codes, kept)), kept + 2)


def coarse_views(rows: Rows, feature: Feature) -> list[Encoded]:
    """Views that can be parts of an interaction: medium, coarse, halved, and supervised."""
    column = rows.column(feature)
    if isinstance(feature, Binned):
        if feature.cuts or feature.spike is not None:
            return [_binned(feature, column)] * 4
        return [_binned(view, column) for view in _ranges(rows, feature, column)]
    return _groups(rows, feature, column) if isinstance(feature, Categorical) else []


def _ranges(rows: Rows, feature: Binned, column: np.ndarray) -> list[Binned]:
    values, weights = _distinct(column, rows.weights)
    grid = _quantiles(weights, 256)
    codes = np.where(
        np.isfinite(column), np.searchsorted(values[grid], column, side="right"), len(grid) + 1
    )
    supervised = grid[_splits(rows.count(codes, len(grid) + 2)[:-1], 31) - 1]
    supervised = supervised if len(supervised) else _quantiles(weights, 2)
    medium = _quantiles(weights, int(np.clip(1.5 * rows.effective**0.25, 3, 12)))
    choices = medium, _quantiles(weights, 4), supervised[:1], supervised
    return [_cut_at(feature, values, positions) for positions in choices]


def _groups(rows: Rows, feature: Categorical, column: np.ndarray) -> list[Encoded]:
    codes, values = _by_frequency(column, rows.weights)

    def grouped(groups: list[np.ndarray]) -> Encoded:
        lookup = np.full(len(values) + 1, len(groups), dtype=np.uint8)
        lookup[-1] += 1  # missing, whose code is -1
        for position, group in enumerate(groups):
            lookup[group] = position
        members = tuple(
            tuple(rows.sample.columns[feature.column].name_of(value) for value in values[group])
            for group in groups
        )
        view = Grouped(feature.name, feature.column, members, bool((codes < 0).any()))
        return Encoded(view, lookup[codes], category_count(view))

    def commonest(count: int) -> Encoded:
        return grouped(list(np.arange(min(count, len(values)))[:, None]))

    medium = commonest(int(np.clip(2 * rows.effective**0.25, 4, 24)))
    listed = min(len(values), 64)
    counts = rows.count(np.where(codes < 0, listed, np.minimum(codes, listed)), listed + 1)[:-1]
    # Grouping rarer values by their labels would mostly memorise those labels.
    counts = counts[counts.sum(axis=1) >= 10]
    if len(counts) > 2:
        order = _line_up(counts)
        splits = _splits(counts[order], 3)
        if len(splits):
            coarse, halved = (
                grouped([np.sort(group) for group in np.split(order, np.sort(positions))])
                for positions in (splits, splits[:1])
            )
            return [medium, coarse, halved, coarse]
    return [medium, commonest(4), commonest(1 if len(values) > 2 else 2), medium]


def _tokens(rows: Rows, feature: Bag, column: np.ndarray) -> Encoded:
    bags = [bag if isinstance(bag, list | tuple | np.ndarray) else () for bag in column]
    owners = np.repeat(np.arange(len(bags)), [len(bag) for bag in bags])
    tokens = np.fromiter(chain.from_iterable(bags), dtype=object, count=len(owners))
    codes, _ = _by_frequency(tokens, rows.weights[owners])
    known = (codes >= 0) & (codes < MOST_COUNTS // rows.classes)
    kept = int(codes[known].max(initial=0)) + 1
    pairs, repeats = np.unique(owners[known] * kept + codes[known], return_counts=True)
    return Encoded(feature, pairs % kept, kept, pairs // kept, repeats)


def _by_frequency(column: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Codes from the commonest value to the rarest, with -1 for missing; and those values."""
    codes, values = pd.factorize(column, sort=True)
    totals = np.bincount(codes + 1, weights, len(values) + 1)[1:]
    order = np.argsort(-totals.round(6), kind="stable")
    return np.append(np.argsort(order), -1)[codes], values[order]


def _line_up(counts: np.ndarray) -> np.ndarray:
    """Order values along the direction in which their class shares differ most."""
    totals = counts.sum(axis=1, keepdims=True)
    shift = (counts - totals * counts.sum(axis=0) / totals.sum()) / (totals + 5)
    direction = np.linalg.svd(shift * np.sqrt(totals), full_matrices=False)[2][0]
    direction *= np.sign(direction[np.abs(direction).round(9).argmax()])  # its sign is arbitrary
    return np.argsort((shift @ direction).round(9), kind="stable")


def _distinct(column: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    present = np.isfinite(column)
    values, positions = np.unique(column[present], return_inverse=True)
    return values, np.bincount(positions, weights[present])


def _quantiles(weights: np.ndarray, ranges: int) -> np.ndarray:
    """Where to cut sorted values into at most this many ranges of similar weight."""
    if len(weights) <= ranges:
        return np.arange(1, len(weights))
    # A heavy value, such as a common zero, counts as one range and leaves the rest to the others.
    for _ in range(8):
        weights = np.minimum(weights, weights.sum() / ranges)
    middles = ((np.cumsum(weights) - weights / 2) / weights.sum() * ranges).round(9)
    return np.flatnonzero(np.diff(np.floor(middles))) + 1


def _splits(counts: np.ndarray, most: int) -> np.ndarray:
    """Where to cut ordered categories to separate the classes, best cut first.

    A cut must gain more log-likelihood than it takes to say where it is and what it changes.
    """
    running = np.vstack([np.zeros(counts.shape[1]), counts.cumsum(axis=0)])

    def likelihood(part: np.ndarray) -> np.ndarray:
        total = part.sum(axis=-1)
        return xlogy(part, part).sum(axis=-1) - xlogy(total, total)

    def best(start: int, end: int) -> tuple[float, int, int, int]:
        if end - start < 2:
            return 0.0, start, start, end
        inner, whole = running[start + 1 : end], running[end] - running[start]
        gains = likelihood(inner - running[start]) + likelihood(running[end] - inner)
        gains = (gains - likelihood(whole)).round(6)
        cost = math.log(len(inner)) + np.count_nonzero(whole)
        return gains.max() - cost, start + 1 + int(gains.argmax()), start, end

    pending, found = [best(0, len(counts))], list[int]()
    while len(found) < most and (choice := max(pending))[0] > 0:
        _, position, start, end = choice
        pending.remove(choice)
        pending += [best(start, position), best(position, end)]
        found.append(position)
    return np.array(found, dtype=np.intp)


def _cut_at(feature: Binned, values: np.ndarray, positions: np.ndarray) -> Binned:
    cuts = (_between(float(values[at - 1]), float(values[at])) for at in np.sort(positions))
    return replace(feature, cuts=tuple(cuts))


def _between(low: float, high: float) -> float:
    """A short number above `low` and not above `high`, so that a range is easy to read."""
    if high - low == 1 and high.is_integer():
        return high
    middle = low / 2 + high / 2
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    return next((cut for cut in rounded if abs(cut - middle) < high / 4 - low / 4), high)


def _binned(feature: Binned, column: np.ndarray) -> Encoded:
    missing = ~np.isfinite(column)
    feature = replace(feature, missing_is_value=bool(missing.any()))
    categories = category_count(feature)
    codes = np.searchsorted(feature.cuts, column, side="right")
    if feature.spike is not None:
        codes[column == feature.spike] = len(feature.cuts) + 1
    codes[missing] = categories - 1
    return Encoded(feature, codes.astype(np.min_scalar_type(categories)), categories)
