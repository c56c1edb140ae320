"""The best split of each node of a level, from counts by (node, feature, bin, class).

A cell is one (node, feature, bin), and a histogram is the cells of one (node, feature). Many
histograms are searched at once. Classes are the first axis of every array that has them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sqlnb.features.cuts import entropy
from sqlnb.methods.trees.bins import Bins, NumberBins

EXHAUSTIVE_VALUES = 10  # up to this many categories at a node, every partition is tried
ORDERS_TRIED = 4  # beyond, they are put in order of each of this many classes' shares
CHUNK = 250_000  # numbers in an intermediate array


class BestSplits(NamedTuple):
    """One for each node that has rows. Where none is found, every row is on the right."""

    node: np.ndarray
    feature: np.ndarray
    is_found: np.ndarray
    rows: np.ndarray  # classes x (left, right) x nodes
    weights: np.ndarray  # the same
    sizes: np.ndarray  # how many of the bins below belong to each node
    bin: np.ndarray
    is_left: np.ndarray


@dataclass(frozen=True, eq=False)
class Histograms:
    """Cells, in order of node, feature and bin."""

    node: np.ndarray
    feature: np.ndarray
    bin: np.ndarray
    rows: np.ndarray  # classes x cells
    weights: np.ndarray  # classes x cells

    @cached_property
    def starts(self) -> np.ndarray:
        return np.flatnonzero(changes(self.node) | changes(self.feature))

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts, append=len(self.node))

    @cached_property
    def of_cell(self) -> np.ndarray:
        """The histogram that each cell is in."""
        return np.repeat(np.arange(len(self.starts)), self.sizes)


class Splitter:
    def __init__(self, bins: Sequence[Bins], classes: int, criterion: str, least_rows: int) -> None:
        self.classes = classes
        self.criterion = criterion
        self.least_rows = least_rows
        self.is_number = np.array([isinstance(column, NumberBins) for column in bins])
        self.missing = np.array([column.missing for column in bins])

    def best(
        self, counts: dict[str, np.ndarray], preference: np.ndarray, takes_first: np.ndarray
    ) -> BestSplits:
        """Each node's split of least impurity.

        `preference` ranks each node's features, to break ties. A node that `takes_first` has the
        best split of the first feature that has any.
        """
        chunks = [
            self._choose(histograms, preference, takes_first)
            for histograms in _histograms(counts, self.classes)
        ]
        return BestSplits(*(np.concatenate(field, axis=-1) for field in zip(*chunks)))

    def _choose(
        self, cells: Histograms, preference: np.ndarray, takes_first: np.ndarray
    ) -> BestSplits:
        found = _Candidates(cells, self)
        node = cells.node[cells.starts]
        feature = cells.feature[cells.starts]
        cost = np.where(takes_first[node] & np.isfinite(found.cost), 0, found.cost)
        order = np.lexsort((preference[node, feature], cost, node))
        best = order[changes(node[order])]

        is_best = np.zeros(len(node), dtype=bool)
        is_best[best] = True
        chosen = np.flatnonzero(is_best[cells.of_cell])
        is_left = found.is_left[chosen]
        starts = np.flatnonzero(changes(cells.node[chosen]))

        def by_side(counts: np.ndarray) -> np.ndarray:
            sides = counts.take(chosen, axis=1)[:, None] * np.array([is_left, ~is_left])
            return np.add.reduceat(sides, starts, axis=-1)

        return BestSplits(
            node[best],
            feature[best],
            np.isfinite(cost[best]),
            by_side(cells.rows),
            by_side(cells.weights),
            cells.sizes[best],
            cells.bin[chosen],
            is_left,
        )


class _Candidates:
    """Each histogram's best split: its `cost` (infinite if it has none) and its left cells."""

    def __init__(self, cells: Histograms, splitter: Splitter) -> None:
        self.cost = np.full(len(cells.starts), np.inf)
        self.is_left = np.zeros(len(cells.node), dtype=bool)
        self._cells = cells
        self._splitter = splitter
        self._rows = cells.rows.sum(axis=0)
        self._total_rows = np.add.reduceat(self._rows, cells.starts)
        self._totals = np.add.reduceat(cells.weights, cells.starts, axis=1)

        can_split = (cells.sizes > 1) & ((self._totals > 0).sum(axis=0) > 1)
        is_number = splitter.is_number[cells.feature[cells.starts]]
        self._search_numbers(can_split & is_number)
        self._search_categories(can_split & ~is_number)

    def _search_numbers(self, wanted: np.ndarray) -> None:
        """Missing values are tried above every number, and then below."""
        cells = self._cells
        self._try_cuts(self._cells_in(wanted))
        last = cells.starts + cells.sizes - 1
        has_missing = cells.bin[last] == self._splitter.missing[cells.feature[last]]
        taken = self._cells_in(wanted & has_missing)
        self._try_cuts(self._sorted(taken, taken != last[cells.of_cell[taken]]))

    def _search_categories(self, wanted: np.ndarray) -> None:
        """With two classes, the best partition is a cut in order of one's share (Breiman).

        With more classes, or a least size of leaf, that cut is only a good one.
        """
        cells = self._cells
        classes = self._splitter.classes
        if classes > 2 or self._splitter.least_rows > 1:
            for size in range(2, EXHAUSTIVE_VALUES + 1):
                self._try_partitions(np.flatnonzero(wanted & (cells.sizes == size)), size)
            wanted = wanted & (cells.sizes > EXHAUSTIVE_VALUES)
        if not wanted.any():
            return
        taken = self._cells_in(wanted)
        whole = cells.weights.sum(axis=0)[taken]
        largest = np.argsort(-self._totals, axis=0, kind="stable")
        for klass in largest[: ORDERS_TRIED if classes > 2 else 1]:
            shares = cells.weights[klass[cells.of_cell[taken]], taken] / whole
            self._try_cuts(self._sorted(taken, shares))

    def _cells_in(self, wanted: np.ndarray) -> np.ndarray:
        return np.flatnonzero(wanted[self._cells.of_cell])

    def _sorted(self, taken: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """Some cells, with those of each histogram in order of a number from 0 to 1."""
        key = (self._cells.of_cell[taken] << 32) + np.rint(shares * 2.0**31).astype(np.int64)
        return taken[np.argsort(key, kind="stable")]

    def _try_cuts(self, taken: np.ndarray) -> None:
        """Try each cut through some histograms, whose cells are given in the order to cut."""
        if not len(taken):
            return
        histogram = self._cells.of_cell[taken]
        starts = np.flatnonzero(changes(histogram))
        searched = histogram[starts]
        sizes = self._cells.sizes[searched]

        def running(values: np.ndarray) -> np.ndarray:
            sums = values.cumsum(axis=-1)
            return sums - np.repeat(sums[..., starts] - values[..., starts], sizes, axis=-1)

        weights = running(self._cells.weights.take(taken, axis=1))
        costs = self._costs(weights, running(self._rows[taken]), histogram)
        least = np.minimum.reduceat(costs, starts)
        at_least = np.flatnonzero(costs == np.repeat(least, sizes))
        best = at_least[changes(histogram[at_least])]
        is_better = least < self.cost[searched]
        self.cost[searched[is_better]] = least[is_better]
        is_left = np.arange(len(taken)) <= np.repeat(best, sizes)
        changed = np.repeat(is_better, sizes)
        self.is_left[taken[changed]] = is_left[changed]

    def _try_partitions(self, histograms: np.ndarray, size: int) -> None:
        """Try every way to part the cells of some histograms, which are all of one size."""
        lefts = (np.arange(1, 2 ** (size - 1)) >> np.arange(size)[:, None]) & 1  # cells x ways
        step = max(CHUNK // (lefts.shape[1] * self._splitter.classes), 1)
        for start in range(0, len(histograms), step):
            some = histograms[start : start + step]
            members = self._cells.starts[some][:, None] + np.arange(size)
            weights = self._cells.weights.take(members, axis=1) @ lefts.astype(float)
            costs = self._costs(weights, self._rows[members] @ lefts, some[:, None])
            self.cost[some] = costs.min(axis=1)
            is_found = np.isfinite(self.cost[some])
            self.is_left[members[is_found]] = lefts.T[costs[is_found].argmin(axis=1)]

    def _costs(self, weights: np.ndarray, rows: np.ndarray, histogram: np.ndarray) -> np.ndarray:
        """The impurity that is left by splits with these class weights and rows on their left."""
        criterion = self._splitter.criterion
        totals = self._totals.take(histogram, axis=1)
        both = impurity(weights, criterion) + impurity(np.maximum(totals - weights, 0), criterion)
        smaller_side = np.minimum(rows, self._total_rows[histogram] - rows)
        # Rounded, so that the order in which weights were summed cannot break a tie.
        costs = (both / totals.sum(axis=0)).round(11)
        return np.where(smaller_side >= self._splitter.least_rows, costs, np.inf)


def impurity(weights: np.ndarray, criterion: str) -> np.ndarray:
    """The impurity of class weights along the first axis, times their total."""
    if criterion == "entropy":
        return entropy(weights.T).T
    total = weights.sum(axis=0)
    gini = total - np.einsum("k...,k...->...", weights, weights) / np.maximum(total, 1e-300)
    # Classification error is often the same for many splits, and Gini then picks among them.
    return gini if criterion == "gini" else total - weights.max(axis=0) + 1e-6 * gini


def changes(values: np.ndarray) -> np.ndarray:
    """Whether each value differs from the one before."""
    changed = np.ones(len(values), dtype=bool)
    changed[1:] = values[1:] != values[:-1]
    return changed


def _histograms(counts: dict[str, np.ndarray], classes: int) -> Iterator[Histograms]:
    """A level's counts, made dense a few nodes at a time."""
    key = counts["node"].astype(np.int64) << 32 | counts["feature"].astype(np.int64) << 16
    key |= counts["bin"]
    order = np.argsort(key)
    key = key[order]
    node_starts = np.flatnonzero(changes(key >> 32))
    bounds = node_starts[changes(node_starts // max(CHUNK // classes, 1))][1:]
    for keys, taken in zip(np.split(key, bounds), np.split(order, bounds)):
        is_new = changes(keys)
        cells = keys[is_new]
        place = (counts["class"][taken], is_new.cumsum() - 1)
        rows = np.zeros((classes, len(cells)), dtype=np.int64)
        rows[place] = counts["n"][taken]
        weights = np.zeros(rows.shape)
        weights[place] = counts["weight"][taken]
        yield Histograms(cells >> 32, (cells >> 16) & 0xFFFF, cells & 0xFFFF, rows, weights)
