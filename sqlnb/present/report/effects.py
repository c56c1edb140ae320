"""A report's charts of what the model does with each column."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sqlnb.core import specs
from sqlnb.present.charts import Axis, Chart
from sqlnb.present.numbers import signed
from sqlnb.present.report.by_value import MOST_CLASSES_AS_BARS, ByValue, charts_by_class
from sqlnb.present.report.curves import curves
from sqlnb.present.report.privacy import Disclosure
from sqlnb.score.answers import value_named
from sqlnb.score.effects import effects_at, has_effect

MOST_EFFECTS = 10
MOST_VALUES = 12
MOST_WORDS = 30


def effect_charts(
    shown: Disclosure, columns: Sequence[str], classes: Mapping[int, str]
) -> list[Chart]:
    """A curve for each number and a table for each category, in the order of the columns."""
    card = shown.card
    is_crowded = len(classes) > MOST_CLASSES_AS_BARS
    structure = card.structure
    compounds = [column.name for column in structure.derived if len(column.sources) > 1]
    names = [name for name in (*columns, *compounds) if classes and has_effect(card, name)]
    names.sort(key=lambda name: min(map(columns.index, _sources(shown, name))))
    charts: list[Chart] = []
    tables: list[ByValue] = []
    for name in names[: MOST_EFFECTS * (4 if is_crowded else 1)]:
        if shown.is_continuous(name) and not is_crowded:
            charts += curves(shown, name, classes)
        elif table := _table(shown, name, list(classes)):
            tables.append(table)
            if not is_crowded:
                charts += charts_by_class([table], classes, name, signed)
    if is_crowded:
        return charts_by_class(tables, classes, "Effect on each class", signed)
    return charts


def _sources(shown: Disclosure, name: str) -> tuple[str, ...]:
    column = shown.card.structure.column[name]
    return column.sources if isinstance(column, specs.Derived) else (name,)


def _table(shown: Disclosure, name: str, classes: list[int]) -> ByValue | None:
    """The values that matter most, by how strong and how common they are."""
    names, probes, rows = _probes(shown, name)
    if not names:
        return None
    effects = effects_at(shown.card, name, probes)
    if np.abs(effects[:, classes]).max() < 0.005:
        return None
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
    if shown.is_continuous(name):
        span = shown.span(name) if column.type == "number" else None
        ticks = Axis(name, *span).ticks() if span else []
        return [f"{tick:,.12g}" for tick in ticks], ticks, np.ones(len(ticks))
    rows = shown.values(name)
    if column.type == "number":
        rows = rows.sort_index(key=lambda names: names.astype(float))
    probes = [[x] if column.type == "list" else value_named(column, x) for x in rows.index]
    return list(rows.index), probes, rows.to_numpy()
