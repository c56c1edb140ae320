"""The leaves that a row reaches, as SQL: nested CASEs for small trees, else a walk over lists."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from sqlnb.engine.templates import Sql, macros

if TYPE_CHECKING:
    from sqlnb.features.expressions import Expressions

BITS_IN_A_LITERAL = 63


class _Sets(NamedTuple):
    """The splits that list values of one column."""

    splits: np.ndarray
    place: Sql  # of a row's value among all that they list, from 1; 0 for any other
    bits: np.ndarray  # different sets x places
    set_of: np.ndarray  # by split


class Leaves:
    """Writes the expressions for the trees of a structure."""

    def __init__(self, read: Expressions) -> None:
        self._read = read
        self._forest = read.structure.forest
        self._sql = macros("features/trees.sql", read.dialect)

    @cached_property
    def listed(self) -> Sql:
        """The leaf in each tree as one list, numbered through all the trees from 1."""
        if self._forest.is_small:
            return self._sql.numbered_through(zip(self.codes.values(), self._forest.leaves_before))
        return self._read.steps.define("combinations", "leaves", self._walk())

    @cached_property
    def codes(self) -> dict[str, Sql]:
        """The code of the leaf in each tree, by the tree's name."""
        forest = self._forest
        if not forest.is_small:
            return {
                tree.name: self._sql.code(self.listed, number + 1, forest.leaves_before[number])
                for number, tree in enumerate(forest.trees)
            }
        names = [tree.name for tree in forest.trees]
        aliases = self._read.steps.define_each("combinations", "leaf", names, self._nested())
        return dict(zip(names, aliases))

    def _nested(self) -> list[Sql]:
        """Each tree as one expression."""
        forest = self._forest
        splits = list(chain.from_iterable(tree.splits for tree in forest.trees))
        by_bits = dict(self._bit_tests())
        written: dict[int, Sql] = {}
        for at, split in reversed(list(enumerate(splits))):
            test = by_bits.get(at) or self._read.condition(split.condition)
            yes, no = (
                written.pop(child) if own > 0 else Sql(-own)
                for own, child in zip((split.yes, split.no), forest.children[:, at])
            )
            written[at] = self._sql.split(test, yes, no, split.missing_passes)
        return [written.get(root, Sql(1)) for root in forest.roots]

    def _bit_tests(self) -> Iterator[tuple[int, Sql]]:
        """Looking a value up once a row is faster than comparing its text at each split."""
        for sets in self._sets():
            if sets.bits.shape[1] <= BITS_IN_A_LITERAL:
                literals = sets.bits @ (1 << np.arange(sets.bits.shape[1]))
                for at, literal in zip(sets.splits, literals[sets.set_of]):
                    yield at, self._sql.has_bit(self._sql.bigint(literal), sets.place)

    def _walk(self) -> Sql:
        """The splits as lists, which sql/features/trees.sql describes."""
        forest = self._forest
        inputs: list[Sql] = []
        input_of = np.zeros(len(forest.splits), dtype=int)
        cuts = np.zeros(len(forest.splits))
        bits = np.zeros(0, dtype=bool)
        for name, own, tests in self._by_column(is_cut=True):
            inputs.append(self._read.reading(name))
            input_of[own] = len(inputs)
            cuts[own] = tests
        numbers = len(inputs)
        for sets in self._sets():
            inputs.append(sets.place)
            input_of[sets.splits] = len(inputs)
            cuts[sets.splits] = len(bits) + sets.set_of * sets.bits.shape[1]
            bits = np.append(bits, sets.bits)
        bits = np.append(bits, np.zeros(-len(bits) % 32, dtype=bool))
        yes, no = forest.children + (forest.children >= 0)
        engine, folded = self._read.engine, self._read.steps.folded
        lists = {
            "__nb_input_of": engine.integers(input_of),
            "__nb_cuts": engine.doubles(cuts),
            "__nb_words": engine.integers(np.packbits(bits, bitorder="little").view("<i4")),
            "__nb_missing_passes": engine.integers(forest.splits["missing_passes"].to_numpy(int)),
            "__nb_yes": engine.integers(yes),
            "__nb_no": engine.integers(no),
        }
        return self._sql.walk(
            inputs=self._read.steps.define("tree_inputs", "inputs", engine.list(inputs)),
            numbers=numbers,
            roots=folded(engine.integers(forest.roots + (forest.roots >= 0))),
            depth=len(forest.levels),
            lists={name: folded(items) for name, items in lists.items()},
        )

    def _sets(self) -> Iterator[_Sets]:
        for name, own, tests in self._by_column(is_cut=False):
            set_of, sets = pd.factorize(tests)
            places, values = pd.factorize(np.fromiter(chain.from_iterable(sets), dtype=object))
            bits = np.zeros((len(sets), 1 + len(values)), dtype=bool)
            bits[np.repeat(np.arange(len(sets)), list(map(len, sets))), 1 + places] = True
            yield _Sets(own, self._place(name, list(values), own), bits, set_of)

    def _place(self, name: str, values: list[str], splits: np.ndarray) -> Sql:
        """It is NULL for a missing value only if some split tells that from an unlisted one."""
        read = self._read
        column = read.structure.column[name]
        found = read.look_up(column, read.finder(column, values))
        minds_missing = self._forest.splits["missing_passes"].to_numpy()[splits].any()
        place = self._sql.place(found, read.reading(column) if minds_missing else None)
        with read.steps.about(name):
            return read.steps.define("feature_values", "place", place)

    def _by_column(self, *, is_cut: bool) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
        """Each column's splits that cut a number, or else that list values; and their tests."""
        splits = self._forest.splits
        for (name, cuts), own in splits.groupby(["column", "is_cut"], sort=False).indices.items():
            if cuts == is_cut:
                yield name, own, splits["test"].to_numpy()[own]
