"""What a column holds: its distinct values and how often each occurs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sqlnb.core.specs import Column
from sqlnb.features.cuts import quantile_cuts

MOST_NUMBER_CATEGORIES = 20
LEAST_ROWS_PER_CATEGORY = 5


@dataclass(frozen=True, eq=False)
class Profile:
    """A column's distinct values that are not missing, with each one's rows and weight."""

    column: Column
    values: np.ndarray  # floats, or else text
    rows: np.ndarray
    weights: np.ndarray
    complete: bool  # whether it covers every row, or only a sample
    missing_rows: float = 0
    stray: str | None = None  # text that keeps an apparent measurement from being a number

    @classmethod
    def of(
        cls, column: Column, values: Any, rows: np.ndarray, weights: np.ndarray, complete: bool
    ) -> Profile:
        places, distinct = pd.factorize(values)
        # The first total is of the missing values.
        rows, weights = (np.bincount(places + 1, by, len(distinct) + 1) for by in (rows, weights))
        return cls(column, np.asarray(distinct), rows[1:], weights[1:], complete, float(rows[0]))

    @classmethod
    def raw(cls, name: str, values: np.ndarray, weights: np.ndarray, complete: bool) -> Profile:
        """Some rows' values as their source has them."""
        return cls.of(Column(name, "text"), values, np.ones(len(values)), weights, complete)

    def mapped(self, values: Any, **column: Any) -> Profile:
        """The profile once each value is rewritten; None or NaN drops it."""
        rewritten = values if isinstance(values, np.ndarray) else np.array(values, dtype=object)
        changed = replace(self.column, **column)
        mapped = Profile.of(changed, rewritten, self.rows, self.weights, self.complete)
        return replace(mapped, missing_rows=mapped.missing_rows + self.missing_rows)

    def including(self, text: str) -> Profile:
        """The profile with one more row, of a value that the sample did not have."""
        values = np.append(self.values.astype(object), text)
        rows, weights = np.append(self.rows, 1), np.append(self.weights, 1)
        return replace(self, values=values, rows=rows, weights=weights)

    @property
    def distinct(self) -> int:
        return len(self.values)

    @cached_property
    def size(self) -> float:
        """Rows, or their weight if that is more: a row of weight 3 is three rows."""
        return float(max(self.rows.sum(), self.weights.sum()))

    @cached_property
    def whole(self) -> bool:
        return bool((self.values == np.floor(self.values)).all())

    @property
    def recurs(self) -> bool:
        """Whether these are a few values, each seen often enough to be a category."""
        is_often = self.size >= LEAST_ROWS_PER_CATEGORY * self.distinct
        return self.distinct <= MOST_NUMBER_CATEGORIES and is_often

    @property
    def is_few(self) -> bool:
        """Whether they are whole numbers too."""
        return self.recurs and self.whole

    def quantile_cuts(self, bins: int, without: float | None = None) -> tuple[float, ...]:
        """Cuts between neighbouring values that make bins of about equal weight."""
        kept = self.values != without
        return quantile_cuts(self.values[kept], self.weights[kept], bins)
