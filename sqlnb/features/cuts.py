"""Where to cut a number into ranges: at quantiles, or where the classes part.

A *place* is a position among sorted values or bins: place 3 has three of them below it.
A *cut* is the number itself, and belongs to the range above it.
"""

import math
from collections.abc import Callable

import numpy as np

# The log-likelihood that a cut must gain, from the class weights below and above it and the
# number of places that were tried.
Penalty = Callable[[np.ndarray, np.ndarray, int], float]


def distinct(numbers: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted values that are not missing, and the weight of each."""
    present = np.isfinite(numbers)
    values, positions = np.unique(numbers[present], return_inverse=True)
    return values, np.bincount(positions, weights[present])


def quantile_cuts(numbers: np.ndarray, weights: np.ndarray, ranges: int) -> tuple[float, ...]:
    """Cuts that make at most this many ranges, of about equal weight."""
    values, totals = distinct(numbers, weights)
    return cuts_at(values, quantile_places(totals, ranges))


def quantile_places(weights: np.ndarray, ranges: int) -> np.ndarray:
    """Where to cut sorted values into at most this many ranges of similar weight."""
    if len(weights) <= ranges:
        return np.arange(1, len(weights))
    # A heavy value, such as a common zero, counts as one range and leaves the rest to the others.
    for _ in range(8):
        weights = np.minimum(weights, weights.sum() / ranges)
    middles = ((np.cumsum(weights) - weights / 2) / weights.sum() * ranges).round(9)
    return np.flatnonzero(np.diff(np.floor(middles))) + 1


def cuts_at(values: np.ndarray, places: np.ndarray) -> tuple[float, ...]:
    """The cuts at some places among sorted values, in order and easy to read."""
    places = np.sort(places)
    low, high = values[places - 1], values[places]
    is_next_whole = (high - low == 1) & (high == np.floor(high))
    return tuple(np.where(is_next_whole, high, between(low, high, leeway=0.25)).tolist())


def between(low: np.ndarray, high: np.ndarray, leeway: float) -> np.ndarray:
    """For each gap, the number with the fewest digits within `leeway` gaps of its middle.

    It is above `low`, and not above `high`.
    """
    middle = low / 2 + high / 2
    slack = leeway * (high - low)
    cut = np.where(middle > low, middle, high)
    enough = np.ceil(-np.log10(2 * slack.clip(min=1e-300)))
    for decimals in (enough, enough - 1):
        scale = 10 ** np.abs(decimals).clip(max=22)  # the last power of ten that a double holds
        rounded = np.where(
            decimals >= 0, np.round(middle * scale) / scale, np.round(middle / scale) * scale
        )
        is_near = (np.abs(rounded - middle) <= slack) & (rounded > low) & (rounded <= high)
        cut = np.where(is_near, rounded, cut)
    return cut + 0.0  # never -0.0


def parameter_penalty(below: np.ndarray, above: np.ndarray, tried: int) -> float:
    """What it takes to say where a cut is, and one nat for each class share that it changes."""
    return math.log(tried) + np.count_nonzero(below + above)


def mdl_penalty(below: np.ndarray, above: np.ndarray, tried: int) -> float:
    """Fayyad and Irani's minimum description length of a cut."""
    parts = np.array([below + above, below, above])
    classes = np.count_nonzero(parts, axis=1)
    entropies = entropy(parts) / parts.sum(axis=1)
    where = math.log(max(parts[0].sum() - 1, 1))
    which_classes = math.log(3 ** int(classes[0]) - 2)
    return where + which_classes - float((classes * entropies) @ [1, -1, -1])


def supervised_places(
    counts: np.ndarray, most: float = math.inf, penalty: Penalty = parameter_penalty
) -> np.ndarray:
    """Where to cut ordered bins x classes so as to separate the classes, best cut first."""

    def best(start: int, end: int) -> tuple[float, int, int, int]:
        """The best cut of some bins: its gain less its penalty, its place, and these bounds."""
        below = counts[start : end - 1].cumsum(axis=0)
        above = counts[end - 1 : start : -1].cumsum(axis=0)[::-1]
        if not len(below):
            return 0.0, start, start, end
        # Rounded, so that the order in which weights were summed cannot break a tie.
        gains = (entropy(below[0] + above[0]) - entropy(below) - entropy(above)).round(6)
        at = int(gains.argmax())
        worth = gains[at] - penalty(below[at], above[at], len(gains)) if gains[at] > 0 else 0.0
        return worth, start + 1 + at, start, end

    pending = [best(0, len(counts))]
    found: list[int] = []
    while len(found) < most and (choice := max(pending))[0] > 0:
        _, place, start, end = choice
        pending.remove(choice)
        pending += [best(start, place), best(place, end)]
        found.append(place)
    return np.array(found, dtype=np.intp)


def entropy(weights: np.ndarray) -> np.ndarray:
    """The entropy of class weights along the last axis, in nats, times their total."""
    return _x_log_x(weights.sum(axis=-1)) - _x_log_x(weights).sum(axis=-1)


def _x_log_x(x: np.ndarray) -> np.ndarray:
    return x * np.log(np.maximum(x, 1e-300))
