"""The leaves that a row reaches, as SQL: nested CASEs for small trees, else a walk over lists."""

from __future__ import annotations

from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from sqlnb.core.forest import Forest
from sqlnb.core.specs import Tree
from sqlnb.engine.templates import Sql, macros

if TYPE_CHECKING:
    from sqlnb.features.expressions import Expressions


def leaves(read: Expressions) -> Sql:
    """A list of the leaf reached in each tree, numbered through all the trees from 1."""
    forest = read.structure.forest
    sql = macros("features/trees.sql", read.dialect)
    if forest.is_small:
        codes = map(read.code, forest.trees)
        listed = sql.numbered_through(zip(codes, forest.leaves_before))
        return read.steps.define("combinations", "leaves", listed)
    return read.steps.define("feature_values", "leaves", _walk(read, forest))


def leaf_codes(read: Expressions) -> dict[str, Sql]:
    """The code of the leaf reached, by the tree's name."""
    forest = read.structure.forest
    sql = macros("features/trees.sql", read.dialect)
    reached = None if forest.is_small else leaves(read)
    codes = {}
    for number, (tree, before) in enumerate(zip(forest.trees, forest.leaves_before), 1):
        with read.steps.about(tree.name):
            if reached is None:
                code = read.steps.define("feature_values", "code", _nested(read, tree))
            else:
                code = read.steps.define("combinations", "code", sql.code(reached, number, before))
        codes[tree.name] = code
    return codes


def _nested(read: Expressions, tree: Tree) -> Sql:
    sql = macros("features/trees.sql", read.dialect)
    below: dict[int, Sql] = {}
    for position, split in reversed(list(enumerate(tree.splits))):
        yes, no = (below.pop(to) if to > 0 else Sql(-to) for to in (split.yes, split.no))
        below[position] = sql.split(read.condition(split.condition), yes, no, split.missing_passes)
    return below.get(0, Sql(1))


def _walk(read: Expressions, forest: Forest) -> Sql:
    """The splits as lists, which sql/features/trees.sql describes."""
    sql = macros("features/trees.sql", read.dialect)
    splits = forest.splits
    tests = splits["test"].to_numpy()
    inputs: list[Sql] = []
    input_of = np.zeros(len(splits), dtype=int)
    cuts = np.zeros(len(splits))
    bits = np.zeros(0, dtype=bool)
    for name, own in _by_column(splits, is_cut=True):
        inputs.append(read.reading(name))
        input_of[own] = len(inputs)
        cuts[own] = tests[own]
    numbers = len(inputs)
    for name, own in _by_column(splits, is_cut=False):
        sets = _as_bits(tests[own])
        known = read.keys(read.structure.column[name], sets.values)
        inputs.append(sql.place_among(known, read.reading(name)))
        input_of[own] = len(inputs)
        cuts[own] = len(bits) + sets.starts
        bits = np.append(bits, sets.bits)
    yes, no = forest.children + (forest.children >= 0)
    return sql.walk(
        inputs=inputs,
        numbers=numbers,
        roots=forest.roots + (forest.roots >= 0),
        depth=len(forest.levels),
        input_of=input_of,
        cuts=cuts,
        words=_as_words(bits),
        masks=_as_words(np.eye(32, dtype=bool).ravel()),
        missing_passes=splits["missing_passes"].to_numpy(int),
        yes=yes,
        no=no,
    )


def _by_column(splits: pd.DataFrame, *, is_cut: bool) -> list[tuple[str, np.ndarray]]:
    """The splits on each column that cut a number, or else those that list categories."""
    groups = splits.groupby(["column", "is_cut"], sort=False).indices
    return [(name, own) for (name, cuts), own in groups.items() if cuts == is_cut]


class _Sets(NamedTuple):
    values: list[str]
    bits: np.ndarray  # for each different set: a 0 for any other value, then a bit for each value
    starts: np.ndarray  # where each split's set begins


def _as_bits(listed: np.ndarray) -> _Sets:
    set_of_split, sets = pd.factorize(listed)
    places, values = pd.factorize(np.fromiter(chain.from_iterable(sets), dtype=object))
    bits = np.zeros((len(sets), 1 + len(values)), dtype=bool)
    bits[np.repeat(np.arange(len(sets)), list(map(len, sets))), 1 + places] = True
    return _Sets(list(values), bits, set_of_split * bits.shape[1])


def _as_words(bits: np.ndarray) -> np.ndarray:
    padded = np.append(bits, np.zeros(-len(bits) % 32, dtype=bool))
    return np.packbits(padded, bitorder="little").view("<i4")
