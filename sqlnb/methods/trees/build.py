"""Trees as specifications, from the splits and leaves that growing finds level by level."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from sqlnb.core.specs import Split, Tree
from sqlnb.methods.trees.bins import Bins, Partitions
from sqlnb.methods.trees.splits import BestSplits, changes


class Grown(NamedTuple):
    """A tree, and what reached its leaves, in the order of their codes."""

    splits: tuple[Split, ...]
    rows: np.ndarray  # leaves x classes
    weights: np.ndarray


class _Splits(NamedTuple):
    node: np.ndarray
    feature: np.ndarray
    children: np.ndarray  # (left, right) x splits
    left_is_larger: np.ndarray
    sizes: np.ndarray  # how many of the bins below belong to each split
    bin: np.ndarray
    is_left: np.ndarray


class _Leaves(NamedTuple):
    node: np.ndarray
    rows: np.ndarray  # classes x leaves
    weights: np.ndarray


class TreeBuilder:
    """Nodes are numbered through all the trees as they are made, starting with the roots."""

    def __init__(self, bins: Sequence[Bins], trees: int) -> None:
        self._bins = bins
        self._trees = trees
        self._tree_of = np.arange(trees)  # by node
        self._splits: list[_Splits] = []
        self._leaves: list[_Leaves] = []

    def add_splits(self, nodes: np.ndarray, best: BestSplits) -> np.ndarray:
        """Split the nodes that have a split, and return their (left, right) x splits children."""
        found = best.is_found
        parents = nodes[found]
        children = len(self._tree_of) + np.arange(2 * len(parents)).reshape(2, -1)
        self._tree_of = np.concatenate([self._tree_of, *[self._tree_of[parents]] * 2])
        left, right = best.weights.sum(axis=0)[:, found]
        own = np.repeat(found, best.sizes)
        self._splits.append(
            _Splits(
                parents,
                best.feature[found],
                children,
                left > right * (1 + 1e-12),
                best.sizes[found],
                best.bin[own].astype(np.int16),
                best.is_left[own],
            )
        )
        return children

    def add_leaves(self, nodes: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> None:
        self._leaves.append(_Leaves(nodes, rows, weights))

    def trees(self) -> list[Grown]:
        """Every tree that had any rows: a tiny table's bootstrap sample can be empty."""
        splits = _Splits(*(np.concatenate(field, axis=-1) for field in zip(*self._splits)))
        leaves = _Leaves(*(np.concatenate(field, axis=-1) for field in zip(*self._leaves)))
        by_tree = list(zip(self._by_tree(splits.node), self._by_tree(leaves.node)))
        branch = np.zeros(len(self._tree_of), dtype=int)  # how a `Split` refers to each node
        for own_splits, own_leaves in by_tree:
            branch[splits.node[own_splits]] = np.arange(len(own_splits))
            branch[leaves.node[own_leaves]] = -1 - np.arange(len(own_leaves))
        asked = self._questions(splits, branch)
        return [
            Grown(tuple(asked[own]), leaves.rows.T[ends], leaves.weights.T[ends])
            for own, ends in by_tree
            if len(ends)
        ]

    def _by_tree(self, nodes: np.ndarray) -> list[np.ndarray]:
        return _positions(self._tree_of[nodes], self._trees)

    def _questions(self, splits: _Splits, branch: np.ndarray) -> np.ndarray:
        """A `Split` for each split, worked out for one column at a time."""
        asked = np.empty(len(splits.node), dtype=object)
        split_of_bin = np.repeat(np.arange(len(asked)), splits.sizes)
        splits_on = _positions(splits.feature, len(self._bins))
        bins_on = _positions(splits.feature[split_of_bin], len(self._bins))
        for bins, own, cells in zip(self._bins, splits_on, bins_on):
            if not len(own):
                continue
            starts = np.flatnonzero(changes(split_of_bin[cells]))
            questions = bins.questions(
                Partitions(
                    starts, splits.bin[cells], splits.is_left[cells], splits.left_is_larger[own]
                )
            )
            children = branch[splits.children[:, own]]
            yes, no = np.where(questions.yes_is_left, children, children[::-1]).tolist()
            made = map(
                Split,
                [bins.feature.column] * len(own),
                questions.test,
                questions.missing_passes.tolist(),
                yes,
                no,
                questions.saw_missing.tolist(),
            )
            asked[own] = np.fromiter(made, dtype=object)
        return asked


def leaf_counts(trees: Sequence[Tree], grown: Sequence[Grown], classes: list[str]) -> pd.DataFrame:
    """The counts that the counting pass would give for these trees, which growing has found."""
    rows = np.vstack([tree.rows for tree in grown])
    weights = np.vstack([tree.weights for tree in grown])
    names = np.array([tree.name for tree in trees], dtype=object)
    values = np.array([value for tree in trees for value in tree.values], dtype=object)
    leaf, klass = np.nonzero(rows)
    return pd.DataFrame(
        {
            "fold": 0,
            "feature": names.repeat([len(tree.rows) for tree in grown])[leaf],
            "value": values[leaf],
            "class": np.array(classes, dtype=object)[klass],
            "n": rows[leaf, klass],
            "weight": weights[leaf, klass],
        }
    )


def _positions(groups: np.ndarray, count: int) -> list[np.ndarray]:
    """For each group from 0, the positions of its members."""
    ends = np.bincount(groups, minlength=count).cumsum()
    return np.split(np.argsort(groups.astype(np.int16), kind="stable"), ends[:-1])
