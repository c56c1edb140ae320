"""The best split of each node, from counts by (node, feature, bin, class).

A cell is one (node, feature, bin), and a segment is the cells of one (node, feature). All the
segments of a level are searched at once.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

EXHAUSTIVE_VALUES = 10  # up to this many categories at a node, every partition is tried
CHUNK = 2_000_000  # numbers in an intermediate array


@dataclass(frozen=True, eq=False)
class Cells:
    """In order of node, feature and bin."""

    node: np.ndarray
    feature: np.ndarray
    bin: np.ndarray
    rows: np.ndarray  # cells x classes
    weights: np.ndarray  # cells x classes

    @cached_property
    def starts(self) -> np.ndarray:
        return np.flatnonzero(changes(self.node) | changes(self.feature))

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts, append=len(self.node))

    @cached_property
    def segment(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.starts)), self.sizes)


def changes(values: np.ndarray) -> np.ndarray:
    return np.diff(values, prepend=-1) != 0


def cells_of(counts: dict[str, np.ndarray], classes: int) -> Iterator[Cells]:
    """A level's counts, made dense a few nodes at a time."""
    key = (
        (counts["node"].astype(np.int64) << 32)
        | (counts["feature"].astype(np.int64) << 16)
        | counts["bin"]
    )
    order = np.argsort(key)
    key = key[order]
    node_starts = np.flatnonzero(changes(key >> 32))
    bounds = node_starts[changes(node_starts // max(CHUNK // classes, 1))]
    for start, end in zip(bounds, [*bounds[1:], len(key)]):
        is_new, taken = changes(key[start:end]), order[start:end]
        cell, keys = np.cumsum(is_new) - 1, key[start:end][is_new]
        rows, weights = (
            np.zeros((len(keys), classes), dtype=np.int64),
            np.zeros((len(keys), classes)),
        )
        rows[cell, counts["class"][taken]] = counts["n"][taken]
        weights[cell, counts["class"][taken]] = counts["weight"][taken]
        yield Cells(keys >> 32, (keys >> 16) & 0xFFFF, keys & 0xFFFF, rows, weights)


def impurity(weights: np.ndarray, criterion: str) -> np.ndarray:
    """Impurity times total weight, over the last axis."""
    total = weights.sum(axis=-1)
    if criterion == "entropy":
        return _x_log_x(total) - _x_log_x(weights).sum(axis=-1)
    gini = total - np.einsum("...k,...k->...", weights, weights) / total.clip(min=1e-300)
    # Classification error is often the same for many splits, and Gini then picks among them.
    return gini if criterion == "gini" else total - weights.max(axis=-1) + 1e-6 * gini


def _x_log_x(x: np.ndarray) -> np.ndarray:
    return x * np.log(x.clip(min=1e-300))


class Search:
    """Each segment's best split: its `cost` (infinite if it has none) and the cells on `yes`."""

    def __init__(
        self,
        cells: Cells,
        is_ordered: np.ndarray,
        missing: np.ndarray,
        criterion: str,
        least_rows: int,
    ) -> None:
        self.cells, self._criterion, self._least_rows = cells, criterion, least_rows
        self.cost = np.full(len(cells.starts), np.inf)
        self.yes = np.zeros(len(cells.node), dtype=bool)
        self._rows = cells.rows.sum(axis=1)
        self._total_rows = np.add.reduceat(self._rows, cells.starts)
        self._totals = np.add.reduceat(cells.weights, cells.starts)

        ordered, sizes = is_ordered[cells.feature[cells.starts]], cells.sizes
        is_missing = cells.bin == missing[cells.feature]
        self._scan(ordered & (sizes > 1), None)
        has_missing = is_missing[cells.starts + sizes - 1]
        self._scan(ordered & has_missing & (sizes > 2), np.where(is_missing, 0, cells.bin))
        for size in range(2, EXHAUSTIVE_VALUES + 1):
            self._try_all(np.flatnonzero(~ordered & (sizes == size)), size)
        if (many := ~ordered & (sizes > EXHAUSTIVE_VALUES)).any():
            # With two classes the best partition is a cut in this order (Breiman). With more,
            # it is a good one, tried for each of the node's largest classes.
            shares = cells.weights / cells.weights.sum(axis=1, keepdims=True)
            largest = np.argsort(-self._totals, axis=1, kind="stable")
            for rank in range(min(shares.shape[1], 4) if shares.shape[1] > 2 else 1):
                self._scan(
                    many, shares[np.arange(len(shares)), largest[cells.segment, rank]].round(12)
                )

    def _costs(self, weights: np.ndarray, rows: np.ndarray, segments: np.ndarray) -> np.ndarray:
        totals = self._totals[segments]
        both = impurity(weights, self._criterion) + impurity(
            (totals - weights).clip(min=0), self._criterion
        )
        allowed = np.minimum(rows, self._total_rows[segments] - rows) >= self._least_rows
        # Rounded, so that the order in which weights were summed cannot break a tie.
        return np.where(allowed, (both / totals.sum(axis=-1)).round(11), np.inf)

    def _scan(self, wanted: np.ndarray, key: np.ndarray | None) -> None:
        """Try every cut through the wanted segments, with their cells in order of `key`."""
        taken = np.flatnonzero(wanted[self.cells.segment])
        if not len(taken):
            return
        segment = self.cells.segment[taken]
        if key is not None:
            taken = taken[np.lexsort((key[taken], segment))]
        is_first = changes(segment)
        starts, run = np.flatnonzero(is_first), np.cumsum(is_first) - 1

        def running(values: np.ndarray) -> np.ndarray:
            sums = np.cumsum(values, axis=0)
            return sums - (sums[starts] - values[starts])[run]

        costs = self._costs(running(self.cells.weights[taken]), running(self._rows[taken]), segment)
        least = np.minimum.reduceat(costs, starts)
        places = np.arange(len(taken))
        best = np.minimum.reduceat(np.where(costs == least[run], places, len(taken)), starts)
        better = least < self.cost[segment[starts]]
        self.cost[segment[starts][better]] = least[better]
        self.yes[taken[better[run]]] = (places <= best[run])[better[run]]

    def _try_all(self, segments: np.ndarray, size: int) -> None:
        sides = (np.arange(1, 2 ** (size - 1))[:, None] >> np.arange(size)) & 1
        step = max(CHUNK // (len(sides) * self._totals.shape[1]), 1)
        for start in range(0, len(segments), step):
            some = segments[start : start + step]
            members = self.cells.starts[some][:, None] + np.arange(size)
            weights = sides.astype(float) @ self.cells.weights[members]
            costs = self._costs(weights, self._rows[members] @ sides.T, some[:, None])
            self.cost[some], self.yes[members] = costs.min(axis=1), sides[costs.argmin(axis=1)]
