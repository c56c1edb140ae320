"""A model's trees as flat arrays, in which a whole level is one step of arithmetic."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from operator import attrgetter

import numpy as np
import pandas as pd

from sqlnb.core.specs import Split, Tree

MOST_NESTED_SPLITS = 1_023  # a full tree of depth 10


class Forest:
    """One or more trees, with their splits and their leaves numbered through all of them.

    A node is referred to as in a `Split`: by a split's position, or by minus a leaf's number from
    1. An array by node has the splits and then the leaves in reverse, so that either indexes it.
    """

    def __init__(self, trees: Sequence[Tree]) -> None:
        self.trees = tuple(trees)
        self.sizes = np.array([len(tree.splits) for tree in trees], dtype=int)  # in splits
        self.first_split = self.sizes.cumsum() - self.sizes
        self.leaves_before = self.first_split + np.arange(len(trees))
        self.roots = np.where(self.sizes > 0, self.first_split, -1 - self.leaves_before)

    @property
    def is_small(self) -> bool:
        """Whether to write it as nested CASEs: the fastest form a row, but slow to plan."""
        return bool(self.sizes.sum() <= MOST_NESTED_SPLITS)

    @cached_property
    def splits(self) -> pd.DataFrame:
        """The fields of each `Split`, whose `yes` and `no` still count within its own `tree`."""
        splits = list(chain.from_iterable(tree.splits for tree in self.trees))
        columns = {
            name: pd.Series(np.fromiter(map(attrgetter(name), splits), kind), dtype=kind)
            for name, kind in zip(Split._fields, (object, object, bool, int, int, bool))
        }
        return pd.DataFrame(columns).assign(
            tree=np.repeat(np.arange(len(self.trees)), self.sizes),
            is_cut=np.array([not isinstance(split.test, tuple) for split in splits], dtype=bool),
        )

    @cached_property
    def children(self) -> np.ndarray:
        """(yes, no) x splits."""
        own = self.splits[["yes", "no"]].to_numpy().T
        tree = self.splits["tree"].to_numpy()
        return own + np.where(own > 0, self.first_split[tree], -self.leaves_before[tree])

    @cached_property
    def levels(self) -> list[np.ndarray]:
        """The splits at each depth, from the roots down."""
        levels = []
        nodes = self.roots
        while len(splits := nodes[nodes >= 0]):
            levels.append(splits)
            nodes = self.children[:, splits].ravel()
        return levels

    def node_weights(self, leaves: np.ndarray) -> np.ndarray:
        """Each node's class weights, from those of the leaves."""
        weights = np.vstack([np.zeros((self.sizes.sum(), leaves.shape[1])), leaves[::-1]])
        for splits in reversed(self.levels):
            weights[splits] = weights[self.children[:, splits]].sum(axis=0)
        return weights


def distinct_rows(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Most leaves are alike. Here is each different row once, and the place of each row."""
    frame = pd.DataFrame(numbers)
    places = frame.groupby(list(frame.columns), sort=False, dropna=False).ngroup().to_numpy()
    distinct = np.empty((places.max() + 1, numbers.shape[1]))
    distinct[places] = numbers
    return distinct, places
