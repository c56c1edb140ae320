"""The ways to turn one column into categories: ranges of a number, values, groups of values."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from sqlnb.core.specs import (
    MISSING,
    Binned,
    Categorical,
    Column,
    Grouped,
)
from sqlnb.features.cuts import cuts_at, quantile_places, supervised_places
from sqlnb.methods.tuned.derived import is_arithmetic, is_date
from sqlnb.methods.tuned.evidence import category_count
from sqlnb.methods.tuned.groups import LEAST_AGREEMENT, agreement
from sqlnb.methods.tuned.rows import Rows, View

MOST_RANGES = 32
LEAST_ROWS_A_CODE = 200

# How finely a column is seen. "whole" is every value by itself, and "sharp" is cut by the labels.
Grain = Literal["whole", "fine", "medium", "coarse", "halved", "sharp"]


def ranked(column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's place among the sorted values, with missing after them all; and those values."""
    if column.dtype == object or len(pd.unique(column[:1000])) < 500:
        ranks, values = pd.factorize(column, sort=True)
        return np.where(ranks < 0, len(values), ranks).astype(np.int32), values
    values, ranks = np.unique(column, return_inverse=True)  # sorting beats a large hash table
    return ranks.astype(np.int32), values[~np.isnan(values)]


@dataclass(eq=False)
class Views:
    """One column at each grain. Each view is made when it is first asked for."""

    rows: Rows
    column: Column
    feature: Binned | Categorical  # a Binned with cuts is the user's own, and keeps them
    ranks: np.ndarray
    values: np.ndarray
    is_day: bool = False  # of the month, which mostly stands in for the exact date

    def __post_init__(self) -> None:
        has_missing = self.feature.missing_is_value or bool(self.ranks.max() == len(self.values))
        self.feature = replace(self.feature, missing_is_value=has_missing)
        self.is_fixed = isinstance(self.feature, Binned) and bool(self.feature.cuts)
        self.is_number = isinstance(self.feature, Binned) and not self.is_fixed
        self._is_dated = is_date(self.column) or self.is_day
        self._made: dict[Grain, View] = {}

    def __getitem__(self, grain: Grain) -> View:
        if grain not in self._made:
            view = self._make(grain)
            equal = (made for made in self._made.values() if made.feature == view.feature)
            self._made[grain] = next(equal, view)
        return self._made[grain]

    @property
    def main(self) -> View:
        return self["fine" if self.is_number and not self.is_code else "whole"]

    @cached_property
    def is_code(self) -> bool:
        """Whether a number is one of a closed set, such as the months, and not an amount.

        Each value has ample evidence of its own, which says nothing of a value beyond them.
        """
        if not 2 < len(self.values) <= 31 or (self.values % 1).any():
            return False
        return bool(self._weights.min() >= max(LEAST_ROWS_A_CODE, self._weights.mean() / 3))

    @property
    def repeats(self) -> bool:
        """Whether its values recur often enough for each to have evidence of its own."""
        return not is_arithmetic(self.column) and 4 * len(self.values) <= len(self.ranks)

    @property
    def is_open(self) -> bool:
        """Whether a combination with all of its values is worth making a cross."""
        return len(self.values) > 4 and self.repeats and not self.is_fixed

    def in_cross(self, grain: Grain) -> Grain:
        """The nearest grain that a cross can have: it takes whole categories, and not groups."""
        if not self.is_number:
            return "whole"
        return "medium" if grain == "whole" and not self.repeats else grain

    def _make(self, grain: Grain) -> View:
        if isinstance(self.feature, Binned) and self.is_fixed:
            return self._binned(self.feature)
        if grain != "whole":
            return self._ranges(grain) if self.is_number else self._groups(grain)
        feature = Categorical(
            self.feature.name,
            self.column.name,
            self.feature.missing_is_value,
            min_rows=self.feature.min_rows,
        )
        categories = len(self.values) + feature.missing_is_value

        def names() -> list[str]:
            return [*map(self.column.name_of, self.values.tolist()), MISSING][:categories]

        return View(
            feature, self.ranks, categories, names, self._is_dated or self._may_name_cases()
        )

    def _may_name_cases(self) -> bool:
        """Many values that each settle the label are either codes, or ids of an unusual name."""
        has_many = len(self.values) >= max(20, len(self.ranks) ** 0.5)
        return has_many and agreement(self.ranks, self.rows.labels) >= LEAST_AGREEMENT

    def _coded(self, feature: Binned | Grouped, codes: np.ndarray) -> View:
        """`codes` has the category of each value, and then of missing."""
        categories = category_count(feature)
        return View(feature, codes[self.ranks], categories, lambda: feature.values, self._is_dated)

    @cached_property
    def _weights(self) -> np.ndarray:
        return np.bincount(self.ranks, self.rows.weights)[: len(self.values)]

    # Numbers

    def _ranges(self, grain: Grain) -> View:
        assert isinstance(self.feature, Binned)
        if grain in ("sharp", "halved") and len(self._sharp_places):
            places = self._sharp_places[: 1 if grain == "halved" else None]
        else:
            medium = int(np.clip(1.5 * self.rows.effective**0.25, 3, 12))
            ranges = {"fine": MOST_RANGES, "medium": medium, "coarse": 4}.get(grain, 2)
            places = self._grid[quantile_places(self._grid_counts.sum(axis=1), ranges) - 1]
        if is_date(self.column):
            cuts = tuple(self.values[np.sort(places)].tolist())  # a number between may be no date
        else:
            cuts = cuts_at(self.values, places)
        return self._binned(replace(self.feature, cuts=cuts))

    @cached_property
    def _grid(self) -> np.ndarray:
        """The places where a cut may go. Each class has a like say, so a rare one is not lost."""
        if len(self.values) <= 256:
            return np.arange(1, len(self.values))
        rows = self.rows
        class_weights = np.bincount(rows.labels, rows.weights).clip(min=1e-300)
        balanced = (1 / class_weights)[rows.labels] + rows.classes / rows.effective
        weights = np.bincount(self.ranks, rows.weights * balanced)[: len(self.values)]
        return quantile_places(weights, 256)

    @cached_property
    def _grid_counts(self) -> np.ndarray:
        codes = self._stepped(self._grid, len(self._grid) + 1)[self.ranks]
        return self.rows.count(codes, len(self._grid) + 2)[:-1][: len(self.values)]

    @cached_property
    def _sharp_places(self) -> np.ndarray:
        return self._grid[supervised_places(self._grid_counts, MOST_RANGES - 1) - 1]

    def _stepped(self, places: np.ndarray, missing: int) -> np.ndarray:
        """The range of each value, and then the code for missing."""
        lengths = np.diff([0, *places, len(self.values), len(self.values) + 1])
        return np.append(np.arange(len(places) + 1), missing).astype(np.uint16).repeat(lengths)

    def _binned(self, feature: Binned) -> View:
        places = np.searchsorted(self.values, feature.cuts)
        codes = self._stepped(places, category_count(feature) - 1)
        if feature.spike is not None:
            codes[:-1][self.values == feature.spike] = len(feature.cuts) + 1
        return self._coded(feature, codes)

    # Categories

    def _groups(self, grain: Grain) -> View:
        by_label = self._groups_by_label
        if grain in ("coarse", "sharp", "halved") and by_label:
            groups = by_label[grain == "halved"]
        else:
            medium = int(np.clip(2 * self.rows.effective**0.25, 4, 24))
            count = {"coarse": 4, "halved": 1 if len(self.values) > 2 else 2}.get(grain, medium)
            groups = list(self._commonest[:count, None])
        codes = np.full(len(self.values) + 1, len(groups), dtype=np.uint16)
        codes[-1] += 1  # missing
        for position, group in enumerate(groups):
            codes[group] = position
        members = tuple(tuple(map(self.column.name_of, self.values[group])) for group in groups)
        view = Grouped(self.feature.name, self.column.name, members, self.feature.missing_is_value)
        return self._coded(view, codes)

    @cached_property
    def _commonest(self) -> np.ndarray:
        return np.argsort(-self._weights.round(6), kind="stable")[:64]

    @cached_property
    def _groups_by_label(self) -> list[list[np.ndarray]]:
        """Common values in up to four groups of like labels, and in two; or nothing."""
        # Grouping rarer values by their labels would mostly memorise those labels.
        common = self._commonest[self._weights[self._commonest] >= 10]
        if len(common) <= 2:
            return []
        codes = np.full(len(self.values) + 1, len(common))
        codes[common] = np.arange(len(common))
        counts = self.rows.count(codes[self.ranks], len(common) + 1)[:-1]
        order = _line_up(counts)
        places = supervised_places(counts[order], 3)
        return [
            [np.sort(group) for group in np.split(common[order], np.sort(chosen))]
            for chosen in (places, places[:1])
            if len(chosen)
        ]


def _line_up(counts: np.ndarray) -> np.ndarray:
    """Order values along the direction in which their class shares differ most."""
    totals = counts.sum(axis=1, keepdims=True)
    shift = (counts - totals * counts.sum(axis=0) / totals.sum()) / (totals + 5)
    direction = np.linalg.svd(shift * np.sqrt(totals), full_matrices=False)[2][0]
    direction *= np.sign(direction[np.abs(direction).round(9).argmax()])  # its sign is arbitrary
    return np.argsort((shift @ direction).round(9), kind="stable")
