"""Figures by value and class: as bars for a few classes, and in one shaded table for many."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sqlnb.present.charts import Chart, bars, heat

MOST_CLASSES_AS_BARS = 4
MOST_CLASSES_DRAWN = 45
MOST_ROWS_SHADED = 48


@dataclass(frozen=True, eq=False)
class ByValue:
    column: str
    note: str
    values: list[str]
    figures: np.ndarray  # values x all the model's classes


def charts_by_class(
    tables: Sequence[ByValue],
    classes: Mapping[int, str],
    title: str,
    spell: Callable[[float], str],
    scale: float | None = None,
) -> list[Chart]:
    """`scale` is the figure with the darkest shade, and by default the largest."""
    if not tables or not classes:
        return []
    if len(classes) <= MOST_CLASSES_AS_BARS:
        return [
            bars(
                table.column,
                table.note,
                table.values,
                {name: table.figures[:, klass] for klass, name in classes.items()},
                spell,
                least_span=0 if scale else 1,
            )
            for table in tables
        ]
    rows = [
        (f"{table.column}: {value}", figures)
        for table in tables
        for value, figures in zip(table.values, table.figures)
        if not (value in ("0", "false") and len(table.values) == 2)  # it mirrors the other
    ][:MOST_ROWS_SHADED]
    drawn = list(classes)[:MOST_CLASSES_DRAWN]
    figures = np.array([figures[drawn] for _, figures in rows])
    darkest = scale or np.abs(figures[np.isfinite(figures)]).max(initial=1e-9)
    is_roomy = len(drawn) <= 20
    texts = [[spell(x) if is_roomy and np.isfinite(x) else "" for x in row] for row in figures]
    names = [classes[klass] for klass in drawn]
    note = f"The darkest shade is {spell(darkest)}." + " Orange is against." * (scale is None)
    if len(drawn) < len(classes):
        note += f" These are the first {len(drawn)} of {len(classes):,} classes."
    labels = [label for label, _ in rows]
    return [heat(title, note, labels, names, (figures / darkest).clip(-1, 1), texts)]


def rounded(number: float, span: tuple[float, float]) -> float:
    """To about a fiftieth of a column's range: near enough to read, and no row's own value."""
    return round(float(number), -math.floor(math.log10((span[1] - span[0]) / 20))) + 0.0
