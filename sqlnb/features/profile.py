"""What a column holds: its distinct values and how often each occurs."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sqlnb.core.missing import MISSING_SPELLINGS
from sqlnb.core.specs import Column
from sqlnb.errors import DataError
from sqlnb.sources import Field, Header

MOST_WHOLE_CATEGORIES, LEAST_ROWS_PER_CATEGORY = 20, 5

# Among a file's categories. "None" and "-" are left alone there, as they are often real answers.
MISSING_CATEGORIES = ("", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "NaN", "nan", "?", ".")

SPACES = " \u00a0\u2007\u2009\u202f\u3000"  # padding, as SQL's trim sees it

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|[-+]?(inf|infinity)", re.I | re.A)
_CODE = re.compile(r"0\d+.*|[-+]?\d{16,}")  # leading zeros, or more digits than a double keeps
_NEARLY_A_NUMBER = re.compile(r"[<>≤≥~]=?\s*-?[\d.,]+|-?[\d.,]+\s*[+*%]|-?\d+,[\d.,]+")
_PLACE = re.compile(r"countr|region|continent|market|territor|geo|iso|area", re.I)
_FALSE, _TRUE = ("false", "f", "no", "n"), ("true", "t", "yes", "y")


@dataclass(frozen=True, eq=False)
class Profile:
    """A column's distinct values that are not missing, with each one's rows and weight."""

    column: Column
    values: np.ndarray  # floats, or else text
    rows: np.ndarray
    weights: np.ndarray
    complete: bool  # whether it covers every row, or only a sample
    stray: str | None = None  # text that keeps an apparent measurement from being a number

    @classmethod
    def of(
        cls, column: Column, values: Any, rows: np.ndarray, weights: np.ndarray, complete: bool
    ) -> Profile:
        codes, distinct = pd.factorize(values)
        present = codes >= 0
        totals = [np.bincount(codes[present], by[present], len(distinct)) for by in (rows, weights)]
        return cls(column, np.asarray(distinct), totals[0], totals[1], complete)

    def mapped(self, values: Any, **column: Any) -> Profile:
        """The profile once each value is rewritten; None or NaN drops it."""
        rewritten = values if isinstance(values, np.ndarray) else np.array(values, dtype=object)
        changed = replace(self.column, **column)
        return Profile.of(changed, rewritten, self.rows, self.weights, self.complete)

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
    def is_few(self) -> bool:
        """Whether these are a few whole numbers, each seen often enough to be a category."""
        is_often = self.size >= LEAST_ROWS_PER_CATEGORY * self.distinct
        return self.distinct <= MOST_WHOLE_CATEGORIES and self.whole and is_often

    def quantile_cuts(self, bins: int, without: float | None = None) -> tuple[float, ...]:
        """Cuts between neighbouring values that make bins of about equal weight."""
        kept = np.flatnonzero(self.values != without)
        order = kept[np.argsort(self.values[kept])]
        values, below = self.values[order], np.cumsum(self.weights[order])
        if len(values) < 2:
            return ()
        targets = below[-1] * np.arange(1, bins) / bins * (1 - 1e-12)
        places = np.unique(np.searchsorted(below, targets).clip(max=len(values) - 2))
        return tuple(between(values[place], values[place + 1]) for place in places)


def between(low: float, high: float) -> float:
    """The midpoint, without the trailing digits of rounding. It is above `low`."""
    middle = low / 2 + high / 2
    return float(next((cut for cut in (float(f"{middle:.12g}"), middle) if low < cut < high), high))


def typed_profile(field: Field, raw: Profile, header: Header) -> Profile:
    """Decide how a column is read, from its values as the source has them."""
    marks = header.missing(field.name)
    if field.family == "boolean":
        return raw.mapped(raw.values, type="boolean")
    if field.family in ("integer", "fraction"):
        return as_numbers(raw, marks)
    if field.family == "text":
        return _text_profile(raw, marks, header.cells)
    return raw


def as_numbers(raw: Profile, marks: tuple[str, ...]) -> Profile:
    """The values that read as finite numbers."""
    numbers = np.asarray(pd.to_numeric(raw.values, errors="coerce"), dtype=float)
    absent = np.isin(numbers, pd.to_numeric(list(marks), errors="coerce"))
    finite = np.where((np.abs(numbers) < 1e100) & ~absent, numbers, np.nan)
    return raw.mapped(finite, type="number", missing=marks, trim=False)


def as_text(raw: Profile, marks: tuple[str, ...], cells: bool) -> Profile:
    """Categories. Only a file's cells are trimmed and searched for spellings of missing."""
    values = [value.strip(SPACES) for value in raw.values] if cells else list(raw.values)
    if cells:
        usual = set(MISSING_CATEGORIES) - ({"NA"} if _na_is_a_code(raw.column, values) else set())
        marks = (*(mark for mark in MISSING_CATEGORIES if mark in usual), *marks)
    kept = [None if value in marks else value for value in values]
    booleans = tuple(
        next((value for value in kept if value and value.lower() in words), words[0])
        for words in (_FALSE, _TRUE)
    )
    missing = tuple(dict.fromkeys(marks))
    return raw.mapped(kept, type="text", missing=missing, trim=cells, booleans=booleans)


def _text_profile(raw: Profile, marks: tuple[str, ...], cells: bool) -> Profile:
    absent = {*MISSING_SPELLINGS, *marks}
    values = [value.strip(SPACES) for value in raw.values]
    present = np.array([value not in absent for value in values], dtype=bool)
    is_number = np.array([bool(_NUMBER.fullmatch(value)) for value in values], dtype=bool) & present
    others = [value for value, other in zip(values, present & ~is_number) if other]
    has_codes = any(_CODE.fullmatch(value) for value, number in zip(values, is_number) if number)
    if is_number.any() and not others and not has_codes:
        return as_numbers(raw.mapped(values), marks)
    truths = {"true": 1.0, "false": 0.0}
    if cells and others and not is_number.any() and set(map(str.lower, others)) <= truths.keys():
        read = np.array([truths.get(value.lower(), np.nan) for value in values])
        return raw.mapped(read, type="boolean", missing=marks)
    text = as_text(raw, marks, cells)
    if others and is_number.any() and not has_codes:
        share = raw.rows[is_number].sum() / raw.rows[present].sum()
        numbers = as_numbers(raw.mapped(values), marks)
        censored = all(_NEARLY_A_NUMBER.fullmatch(value) for value in others)
        is_mostly = censored or share >= 0.9 or (share >= 0.5 and len(others) <= 3)
        # A few whole numbers, as in 1, 2, 3+, are categories with or without the rest.
        if is_mostly and not numbers.is_few and (numbers.distinct >= 5 or not numbers.whole):
            return replace(text, stray=others[0])
    return text


def _na_is_a_code(column: Column, values: list[str]) -> bool:
    """Whether NA stands among capital-letter codes or places, as Namibia or North America does."""
    others = [value for value in values if value not in MISSING_CATEGORIES]
    if _PLACE.search(column.name):
        return True
    codes = [value for value in others if re.fullmatch(r"[A-Z]{2,5}", value)]
    return 2 * len(codes) > len(others) and not set(codes) <= {"YES", "NO", "POS", "NEG"}


def refuse_stray(profile: Profile) -> None:
    if profile.stray is not None:
        name = profile.column.name
        raise DataError(
            f'Column "{name}" is mostly numbers but holds "{profile.stray}". Correct the value, '
            f'pass na_values=["{profile.stray}"] to treat it as missing, or pass '
            f'kinds={{"{name}": "categorical"}} if these are codes.'
        )
