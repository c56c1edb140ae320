"""A cross as a grid, in which its parts' places find a score by arithmetic and not by name."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from sqlnb.core import specs
from sqlnb.core.crosses import factorized
from sqlnb.engine.templates import Sql, first_of, macros
from sqlnb.features.expressions import Expressions
from sqlnb.score.stacked import Stacked

MOST_CELLS_PER_VALUE = 4  # an emptier grid takes more room than the names do
MOST_PADDING = 50_000  # scores, in an expression, which builds its lists anew for each chunk


class Axis(NamedTuple):
    values: pd.Index
    place: Sql  # of a row's value, from 1; for any other, one past the last


class Grids:
    def __init__(self, read: Expressions) -> None:
        self._read = read
        self._axes: dict[tuple[str, bool], Axis] = {}  # the first of each column, to share

    def axis(self, feature: specs.Categorical, values: np.ndarray) -> Axis:
        place = self._read.place_or_last(feature, values)
        axis = Axis(pd.Index(values, dtype=object), place)
        self._axes.setdefault((feature.column, feature.missing_is_value), axis)
        return axis

    def of(self, cross: specs.Cross, table: Stacked) -> tuple[Stacked, Sql] | None:
        """The table with a row for each cell, and a row's place in it. None if names do better."""
        steps = self._read.steps
        if not (steps.has_constants or steps.is_expression):
            return None
        places, distinct = zip(*(table.parts or factorized(table.values, len(cross.parts))))
        known = list(map(self._known, cross.parts, distinct))
        sizes = [len(values) + 1 for values in known]
        most = MOST_CELLS_PER_VALUE * len(table.values)
        if steps.is_expression:
            most = min(most, len(table.values) + MOST_PADDING // table.scores.shape[-1])
        if math.prod(sizes) > most:
            return None
        indices = [
            values.get_indexer(pd.Index(own, dtype=object))[at]
            for values, own, at in zip(known, distinct, places)
        ]
        scores = np.zeros((len(table.scores), math.prod(sizes), table.scores.shape[-1]))
        scores[:, np.ravel_multi_index(indices, sizes)] = table.scores[:, :-1]
        place, *others = (self._place(part, values) for part, values in zip(cross.parts, known))
        for inner, size in zip(others, sizes[1:]):
            place = macros("features/features.sql").combined(place, inner, size)
        return replace(table, values=np.arange(scores.shape[1] - 1), scores=scores), place

    def _known(self, part: specs.Binned | specs.Categorical, names: np.ndarray) -> pd.Index:
        """A part's values: its column's own, if those are looked up anyway and will do."""
        if isinstance(part, specs.Binned):
            return pd.Index(part.values, dtype=object)
        shared = self._axes.get((part.column, part.missing_is_value))
        if shared is not None and (shared.values.get_indexer(names) >= 0).all():
            return shared.values
        return pd.Index(names, dtype=object)

    def _place(self, part: specs.Binned | specs.Categorical, values: pd.Index) -> Sql:
        if isinstance(part, specs.Binned):
            return first_of(self._read.code(part), Sql(len(values) + 1))
        shared = self._axes.get((part.column, part.missing_is_value))
        if shared is not None and shared.values is values:
            return shared.place
        return self.axis(part, values.to_numpy()).place
