"""A report's charts of what the model does with each column."""

import calendar
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sqlnb.core import specs
from sqlnb.present.charts import Axis, Chart, Series, lines
from sqlnb.present.report.by_value import MOST_CLASSES_AS_BARS, ByValue, charts_by_class
from sqlnb.present.report.privacy import Disclosure
from sqlnb.score.answers import parts_of, value_named
from sqlnb.score.effects import effect_table, effects_at, has_effect

MOST_EFFECTS = 10
MOST_VALUES = 12
MOST_WORDS = 30


def effect_charts(
    shown: Disclosure, columns: Sequence[str], classes: Mapping[int, str]
) -> list[Chart]:
    """A curve for each number and a table for each category, in the order of the columns."""
    card, is_crowded = shown.card, len(classes) > MOST_CLASSES_AS_BARS
    parts = [
        part
        for name in columns[: 4 * MOST_EFFECTS]
        for part in parts_of(card, name)
        if has_effect(card, part) and not shown.is_identifier(part)
    ]
    charts: list[Chart] = []
    tables: list[ByValue] = []
    for name in parts[: None if is_crowded else MOST_EFFECTS] if classes else ():
        if shown.is_continuous(name) and not is_crowded:
            charts += _curve(shown, name, classes)
        elif table := _table(shown, name, list(classes)):
            tables.append(table)
            if not is_crowded:
                charts += charts_by_class([table], classes, name, signed)
    return (
        charts_by_class(tables, classes, "Effect on each class", signed) if is_crowded else charts
    )


def signed(evidence: float) -> str:
    return f"{evidence:+z.2f}".replace("-", "−").replace("inf", "∞")


def _curve(shown: Disclosure, name: str, classes: Mapping[int, str]) -> list[Chart]:
    values, effects = effect_table(shown.card, name)
    ends = values[["lower", "upper"]].to_numpy(float)
    across = _axis(shown, name, ends[np.isfinite(ends)])
    if across is None:
        return []
    if _formula(shown, name) == "date":
        ends = _days(ends)
    inside = (ends[:, 1] >= across.low) & (ends[:, 0] <= across.high)
    heights = effects[inside][:, list(classes)]
    finite = heights[np.isfinite(heights)]
    low, high = finite.min(initial=-0.5), finite.max(initial=0.5)  # so that small looks small
    margin = 0.05 * (high - low)
    series = [Series("no effect", [across.low, across.high], [0, 0], "reference")] + [
        Series(label, ends[inside].ravel(), column.repeat(2))
        for label, column in zip(classes.values(), heights.T)
    ]
    missing = effects[values["value"] == specs.MISSING][:, list(classes)]
    note = f"A missing value adds {signed(missing.item())}." if missing.size == 1 else ""
    up = Axis("added to the log odds", low - margin, high + margin)
    return [lines(name, note, series, across, up, height=190)]


def _axis(shown: Disclosure, name: str, ends: np.ndarray) -> Axis | None:
    if name in shown.sample.readings:
        span = shown.span(name)
        return span and Axis(name, *span)
    if not len(ends) or ends.min() == ends.max():
        return None
    if _formula(shown, name) != "date":
        return Axis(name, ends.min(), ends.max())
    first, last = _days(np.array([ends.min(), ends.max()]))
    months = np.arange(*(np.datetime64(int(day), "D").astype("M8[M]") + 1 for day in (first, last)))
    marks = months[:: 1 + len(months) // 6].astype("M8[D]").astype(float)
    axis = Axis(name, first, last, lambda day: str(np.datetime64(int(day), "D")))
    return replace(axis, marks=list(marks) or [first, last])


def _days(dates: np.ndarray) -> np.ndarray:
    """Days since 1970, of numbers of the form YYYYMMDD. A cut need not be a real date."""
    known = np.where(np.isfinite(dates), dates, 19700101).astype(int)
    months = 12 * (known // 10_000 - 1970) + (known // 100 % 100).clip(1, 13) - 1
    days = months.astype("M8[M]").astype("M8[D]").astype(float) + (known % 100).clip(1, 32) - 1
    return np.where(np.isfinite(dates), days, dates)


def _formula(shown: Disclosure, name: str) -> str | None:
    column = shown.card.structure.column[name]
    return column.formula if isinstance(column, specs.Derived) else None


def _table(shown: Disclosure, name: str, classes: list[int]) -> ByValue | None:
    """The values that matter most, by how strong and how common they are."""
    names, probes, rows = _probes(shown, name)
    if not names:
        return None
    effects = effects_at(shown.card, name, probes)
    strength = effects[:, classes].clip(-50, 50) * np.sqrt(rows)[:, None]
    if len(classes) == 1:
        strength = np.column_stack([strength, -strength])
    # Each class in turn takes its best value, so that none crowds the others out.
    by_turns = np.argsort(-strength, axis=0, kind="stable").ravel()
    kept = np.sort(pd.unique(by_turns)[: MOST_WORDS if shown.is_bag(name) else MOST_VALUES])
    if shown.card.structure.column[name].type in ("text", "list"):
        own = effects[kept][:, classes]
        kept = kept[np.lexsort((-own.max(axis=1), own.argmax(axis=1)))]
    note = "Added to the log odds."
    if len(kept) < len(names):
        note += f" The {len(kept)} that matter most, among the common ones."
    return ByValue(name, note, [names[place] for place in kept], effects[kept])


def _probes(shown: Disclosure, name: str) -> tuple[list[str], list[Any], np.ndarray]:
    """Values that may be shown: their names, what a source would hold, and their rows."""
    column = shown.card.structure.column[name]
    calendars = {"weekday": list(calendar.day_name), "month": list(calendar.month_name)[1:]}
    if (formula := _formula(shown, name)) in calendars:
        names = calendars[formula]
        return names, list(range(1, len(names) + 1)), np.ones(len(names))
    if formula or shown.is_continuous(name):
        span = None if formula else shown.span(name)
        ticks = Axis(name, *span).ticks() if span else []
        return [f"{tick:,.12g}" for tick in ticks], ticks, np.ones(len(ticks))
    rows = shown.values(name)
    if column.type == "number":
        rows = rows.sort_index(key=lambda names: names.astype(float))
    probes = [[x] if column.type == "list" else value_named(column, x) for x in rows.index]
    return list(rows.index), probes, rows.to_numpy()
