"""A feature's tables in all the folds, as the columns of numbers that a query holds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from sqlnb.core.crosses import Part
from sqlnb.core.scorecard import Table
from sqlnb.core.specs import Feature

ByClass = dict[int, np.ndarray]  # only for the classes that a feature affects


@dataclass(frozen=True, eq=False)
class Stacked:
    feature: Feature
    values: np.ndarray
    scores: np.ndarray  # folds x (values + 1) x classes
    parts: Sequence[Part]  # as in a `Table`

    @classmethod
    def of(cls, versions: Sequence[Table], *, is_relative: bool) -> Stacked:
        """Over one vocabulary. Relative scores are less the first class's."""
        values = versions[0].values
        parts = versions[0].parts
        each = [table.scores for table in versions]
        if not all(np.array_equal(table.values, values) for table in versions[1:]):
            values = pd.unique(np.concatenate([table.values for table in versions]))
            parts = ()
            # A value that a fold never saw is at -1, which is its row for unseen values.
            rows = (np.append(pd.Index(table.values).get_indexer(values), -1) for table in versions)
            each = [own[row] for own, row in zip(each, rows)]
        scores = np.stack(each)
        scores = scores - scores[..., :1] if is_relative else scores
        return cls(versions[0].feature, values, scores, parts)

    @cached_property
    def columns(self) -> ByClass:
        """The scores of the values and then of an unseen one, fold by fold."""
        return _by_class(self.scores)

    @cached_property
    def unseen(self) -> ByClass:
        """What a value that is not in the table adds, in each fold."""
        return _by_class(self.scores[:, -1])

    def member(self, name: str) -> ByClass:
        return _by_class(self.scores[:, place_of(self.values, name)])

    @property
    def nowhere(self) -> int:
        """The place, from 1, in `with_nowhere` of a value that gives no evidence."""
        return len(self.values) + 1 + bool(self.unseen)

    @property
    def with_nowhere(self) -> ByClass:
        if not self.unseen:
            return self.columns
        return _by_class(np.pad(self.scores, [(0, 0), (0, 1), (0, 0)]))


def place_of(values: np.ndarray, value: str) -> int:
    """A value's row in a table's scores: the last, if the table does not have it."""
    return int(next(iter(np.flatnonzero(values == value)), -1))


def _by_class(scores: np.ndarray) -> ByClass:
    columns = scores.reshape(-1, scores.shape[-1]).T.copy()
    return {int(klass): columns[klass] for klass in np.flatnonzero(columns.any(axis=1))}
