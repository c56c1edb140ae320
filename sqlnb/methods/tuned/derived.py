"""Numbers worth computing from a row: the parts of a date, and differences and ratios."""

import re
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from sqlnb.core.specs import Column, Derived, Formula

DATE_PARTS: tuple[Formula, ...] = ("date", "month", "day", "weekday", "hour")
DATES: tuple[Formula, ...] = ("date", "date from")
DAY = 86_400
MOST_PAIRS = 10
LEAST_CORRELATION = 0.7
_NAMES = {"difference": "{} - {}", "ratio": "{} / {}", "days between": "days from {1} to {0}"}
_DAY_IN_NAME = re.compile("day(?:_?of_?month)?")


def derive(formula: Formula, *sources: str) -> Derived:
    name = _NAMES.get(formula, formula + " of {}").format(*sources)
    if formula == "date from":
        name = f"date from {', '.join(sources)}"
    return Derived(name, "number", formula=formula, sources=sources)


def of_dates(names: Sequence[str]) -> list[Derived]:
    pairs = list(combinations(names, 2))[:MOST_PAIRS]
    parts = [derive(part, name) for name in names for part in DATE_PARTS]
    return parts + [derive("days between", end, start) for start, end in pairs]


def of_calendars(columns: Mapping[str, np.ndarray]) -> list[Derived]:
    """The dates that are spread over columns such as `day` and `month`, given their values."""

    def named(word: str, pattern: str, most: int) -> list[str]:
        """Those whose name is the pattern with this word in it, and which count up to `most`."""
        fitting = [name for name in columns if name.lower() == pattern.replace("\0", word)]
        return [name for name in fitting if np.isin(columns[name], range(1, most + 1)).all()][:1]

    found = []
    for name, values in columns.items():
        pattern = _DAY_IN_NAME.sub("\0", name.lower(), count=1)
        is_day = "\0" in pattern and len(values) > 7 and np.isin(values, range(1, 32)).all()
        if is_day and (month := named("month", pattern, 12)):
            found.append(derive("date from", *named("year", pattern, 9999), *month, name))
    return found


def of_numbers(columns: Mapping[str, tuple[np.ndarray, np.ndarray]]) -> list[Derived]:
    """Where two numbers move together, what sets a row apart is how far they do not.

    Each column has its rows' ranks, in a random order, and its sorted values.
    """
    names = [name for name, (_, values) in columns.items() if len(values) > 8]
    if len(names) < 2:
        return []
    scores = np.array([_standardised(*columns[name]) for name in names])
    correlations = np.triu(scores @ scores.T, 1).round(9)
    found = []
    for place in np.argsort(-correlations, axis=None, kind="stable")[:MOST_PAIRS]:
        if correlations.flat[place] >= LEAST_CORRELATION:
            pair = [names[at] for at in divmod(int(place), len(names))]
            first, second = (columns[name][1] for name in pair)
            if 1 / 3 < _width(first) / _width(second) < 3:  # else they are in different units
                found.append(derive("difference", *pair))
            if min(first[0], second[0]) >= 0:
                found.append(derive("ratio", *pair))
    return found


def _standardised(ranks: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Some rows' ranks, with a mean of 0 and a length of 1. A missing one is at the mean."""
    ranks = ranks[:2000]
    present = ranks < len(values)
    centred = present * (ranks - ranks @ present.astype(float) / max(present.sum(), 1))
    return centred / max(float(np.linalg.norm(centred)), 1e-9)


def _width(values: np.ndarray) -> float:
    return float(values[len(values) * 3 // 4] - values[len(values) // 4])


def stands_for(column: Column) -> str | None:
    """The date column of which this is the chief part."""
    return column.sources[0] if isinstance(column, Derived) and column.formula == "date" else None


def is_arithmetic(column: Column) -> bool:
    return isinstance(column, Derived) and column.formula not in (*DATE_PARTS, *DATES)


def is_date(column: Column) -> bool:
    return isinstance(column, Derived) and column.formula in DATES


def computed(column: Derived, sources: Sequence[np.ndarray]) -> np.ndarray:
    """As sql/features/derived.sql computes it, but for the last digits of a quotient or a gap."""
    x, y = sources[0], sources[-1]
    if column.formula == "date from":
        return 100.0 ** np.arange(len(sources))[::-1] @ np.array(sources)
    if column.formula in DATE_PARTS:
        return np.where(np.isnan(x), np.nan, _date_part(column.formula, np.nan_to_num(x)))
    with np.errstate(all="ignore"):
        if column.formula == "ratio":
            result = np.where(np.abs(y) > 1e-100, x / y, np.nan)
        else:
            result = (x - y) / (DAY if column.formula == "days between" else 1)
        # Else 0.3 - 0.1 and 0.4 - 0.2 would be two values, with room for a cut between them.
        fraction, exponent = np.frexp(result)
        return np.ldexp(np.round(fraction * 2**32) / 2**32, exponent)


def _date_part(part: Formula, seconds: np.ndarray) -> np.ndarray:
    hours = np.floor(seconds / 3600).astype(np.int64)
    if part == "hour":
        return hours % 24
    if part == "weekday":
        return (hours // 24 + 3) % 7 + 1
    places, distinct = pd.factorize(hours // 24)
    days = distinct.astype("datetime64[D]")
    months = days.astype("datetime64[M]")
    year, month = np.divmod(months.astype(np.int64), 12)
    day = (days - months).astype(np.int64) + 1
    date = (1970 + year) * 10_000 + (month + 1) * 100 + day
    return {"date": date, "month": month + 1, "day": day}[part][places]
