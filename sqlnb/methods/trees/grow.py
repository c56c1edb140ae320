"""Growing a tree, or a forest, one level at a time from GROUP BY counts."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from sqlnb.core import limits, specs
from sqlnb.core.structure import Structure
from sqlnb.count.scan import check_readable, class_sizes
from sqlnb.errors import DataError, OptionError
from sqlnb.features.sample import stratified_sample
from sqlnb.methods.trees.bins import Bins, candidate_bins
from sqlnb.methods.trees.build import Grown, TreeBuilder
from sqlnb.methods.trees.rows import BinnedRows, binned_rows
from sqlnb.methods.trees.splits import Splitter
from sqlnb.sources import Source, in_duckdb

DEEPEST = 64
SMALL_TABLE = 20_000  # rows, up to which a leaf may hold just one
MOST_LEAVES = 5_000  # in a tree on a larger table
ROWS_AT_ONCE = 4_000_000  # rows x trees in one scan


@dataclass(frozen=True)
class Growth:
    """How trees are to be grown."""

    criterion: str
    max_depth: int | None
    min_samples_leaf: int | None
    seed: int
    bootstraps: int = 0  # how many trees to grow on bootstrap samples; 0 for one tree on all rows
    max_features: int | None = None  # how many each node draws; None to try them all in order


class OpenNodes(NamedTuple):
    """The nodes of a level that may yet be split. SQL knows them by their positions here."""

    node: np.ndarray
    depth: np.ndarray
    is_retry: np.ndarray  # none of the features that it drew could split it, so it tries them all


def grow_trees(
    source: Source, structure: Structure, growth: Growth, weight: str | None
) -> tuple[list[Grown], list[str]]:
    """The trees, and the classes in the order of their leaves' counts."""
    source = in_duckdb(source, "Growing trees")
    _check_features(source, structure)
    sizes = class_sizes(source, structure, weight)
    check_readable(source, structure)
    sample = stratified_sample(source, structure, sizes, weight, growth.seed)
    # In order of name, so that ties between columns do not depend on the table's layout.
    features = sorted(structure.features, key=lambda feature: feature.name)
    bins = [candidate_bins(feature, sample) for feature in features]
    size = sum(sizes.values())
    usual_leaf = 1 if size <= SMALL_TABLE else math.ceil(size / MOST_LEAVES)
    splitter = Splitter(bins, len(sizes), growth.criterion, growth.min_samples_leaf or usual_leaf)
    grower = _Grower(bins, splitter, growth)
    with binned_rows(source, structure, bins, list(sizes), weight) as rows:
        if not growth.bootstraps:
            rows.place_at_root()
            return grower.grow(rows, 1), list(sizes)
        trees = []
        together = max(ROWS_AT_ONCE // size, 1)
        for first in range(0, growth.bootstraps, together):
            count = min(together, growth.bootstraps - first)
            rows.place_bootstraps(first, count, growth.seed)
            trees += grower.grow(rows, count)
    return trees, list(sizes)


def _check_features(source: Source, structure: Structure) -> None:
    for feature in structure.features:
        if isinstance(feature, specs.Bag):
            raise OptionError(
                f'A tree cannot split on "{feature.name}", of kind {feature.kind}. Leave it out.'
            )
    if not structure.features:
        raise DataError(f"There is no usable column for a tree in {source.header.description}.")


class _Grower:
    def __init__(self, bins: list[Bins], splitter: Splitter, growth: Growth) -> None:
        self.bins = bins
        self.splitter = splitter
        self.max_depth = growth.max_depth or DEEPEST
        self.max_features = growth.max_features
        self.random = np.random.default_rng(growth.seed)
        self.splits = 0

    def grow(self, rows: BinnedRows, trees: int) -> list[Grown]:
        """Grow the trees at whose roots the rows have been placed."""
        builder = TreeBuilder(self.bins, trees)
        level = OpenNodes(np.arange(trees), np.zeros(trees, int), np.zeros(trees, bool))
        while len(level.node):
            level = self._split(level, rows, builder)
        return builder.trees()

    def _split(self, level: OpenNodes, rows: BinnedRows, builder: TreeBuilder) -> OpenNodes:
        """Split a level's nodes, send their rows down, and return the next level."""
        preference, drawn = self._draw(level)
        best = self.splitter.best(rows.count(drawn), preference, level.is_retry)
        found = best.is_found
        self.splits += int(found.sum())
        limits.check_splits(self.splits)

        # These are (left, right) x nodes. A node without a split is its own right side.
        node = np.tile(level.node[best.node], (2, 1))
        node[:, found] = builder.add_splits(node[0], best)
        depth = np.tile(level.depth[best.node] + found, (2, 1))
        is_retry = np.tile(~found, (2, 1))
        may_retry = ~level.is_retry[best.node] & (drawn is not None)
        is_open = self._can_split(best.rows) & (depth < self.max_depth) & (found | may_retry)
        is_leaf = ~is_open & best.rows.any(axis=0)
        builder.add_leaves(node[is_leaf], best.rows[:, is_leaf], best.weights[:, is_leaf])

        if is_open.any():
            rows.descend(best, np.where(is_open, is_open.cumsum().reshape(2, -1) - 1, -1))
        return OpenNodes(node[is_open], depth[is_open], is_retry[is_open])

    def _draw(self, level: OpenNodes) -> tuple[np.ndarray, pd.DataFrame | None]:
        """Each node's rank for every feature, and the (node, feature) pairs to count if not all."""
        in_order = np.arange(len(self.bins), dtype=np.int16)
        preference = np.broadcast_to(in_order, (len(level.node), len(self.bins)))
        if self.max_features is None:
            return preference, None
        preference = self.random.permuted(preference, axis=1)
        node, feature = np.nonzero((preference < self.max_features) | level.is_retry[:, None])
        return preference, pd.DataFrame({"node": node, "feature": feature}, dtype="int32")

    def _can_split(self, rows: np.ndarray) -> np.ndarray:
        is_mixed = (rows > 0).sum(axis=0) > 1
        return is_mixed & (rows.sum(axis=0) >= 2 * self.splitter.least_rows)
