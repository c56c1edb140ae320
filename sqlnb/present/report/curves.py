"""A number's or a date's effect as a curve.

Each point is the mean over some neighbouring rows. That smooths a column whose every value has an
effect of its own, and shows no single row's value.
"""

import calendar
from collections.abc import Mapping

import numpy as np
import pandas as pd

from sqlnb.features.cuts import quantile_cuts
from sqlnb.present.charts import Axis, Chart, Series, lines
from sqlnb.present.numbers import signed
from sqlnb.present.report.by_value import ByValue, charts_by_class
from sqlnb.present.report.privacy import LEAST_ROWS, Disclosure
from sqlnb.score.effects import effects_at

MOST_POINTS = 60
MOST_ROWS = 6_000
MOST_ROWS_FOR_TREES = 300  # each visits every node
SECONDS_A_DAY = 86_400


def curves(shown: Disclosure, name: str, classes: Mapping[int, str]) -> list[Chart]:
    """One for a number. A date also has one for each cycle that the model uses."""
    if (span := shown.span(name)) is None:
        return []
    x = np.sort(shown.sample.readings[name])
    x = x[(x >= span[0]) & (x <= span[1])]
    x = x[:: 1 + len(x) // (MOST_ROWS_FOR_TREES if shown.card.link == "average" else MOST_ROWS)]
    distinct, places = np.unique(x, return_inverse=True)
    found = effects_at(shown.card, name, [*distinct, None]).clip(-50, 50)
    effects = found[places]
    missing = found[-1, list(classes)]
    note = ""
    if (
        len(missing) == 1
        and abs(missing[0]) >= 0.005
        and np.isnan(shown.sample.readings[name]).any()
    ):
        note = f"A missing value adds {signed(missing[0])}."
    structure = shown.card.structure
    if structure.column[name].type != "time":
        return _curve(Axis(name, *span), x, effects, classes, note)

    used = {column.formula for column in structure.derived if column.sources == (name,)}
    times = pd.to_datetime(x, unit="s")
    charts = []
    if used & {"date", "month", "day"}:
        charts += _curve(_time_axis(name, span), x, effects, classes, note)
    if "hour" in used:
        charts += _curve(Axis(f"{name}, by hour", 0, 23), times.hour.to_numpy(), effects, classes)
    if "weekday" in used:
        means = _means(effects, times.day_of_week)
        days = [calendar.day_name[day] for day in means.index]
        table = ByValue(f"{name}, by weekday", "Added to the log odds.", days, means.to_numpy())
        charts += charts_by_class([table] if days else [], classes, name, signed)
    return charts


def _curve(
    across: Axis, x: np.ndarray, effects: np.ndarray, classes: Mapping[int, str], note: str = ""
) -> list[Chart]:
    cuts = quantile_cuts(x.astype(float), np.ones(len(x)), min(MOST_POINTS, len(x) // 6 or 1))
    points = _means(np.column_stack([x, effects[:, list(classes)]]), np.digitize(x, cuts))
    if len(points) < 2:
        return []
    middles, *heights = points.to_numpy().T
    if not across.marks:
        margin = 0.02 * np.ptp(middles)
        across = Axis(across.title, middles[0] - margin, middles[-1] + margin)
    series = [Series(label, middles, y) for label, y in zip(classes.values(), heights)]
    no_effect = Series("no effect", [across.low, across.high], [0, 0], "reference")
    # The axis is never short, so that a small effect looks small.
    low, high = np.min(heights, initial=-0.5), np.max(heights, initial=0.5)
    up = Axis("added to the log odds", 1.08 * low, 1.08 * high)
    return [lines(across.title, note, [no_effect, *series], across, up, 190)]


def _means(values: np.ndarray, groups: np.ndarray) -> pd.DataFrame:
    """Of each group that has enough rows."""
    grouped = pd.DataFrame(values).groupby(groups)
    return grouped.mean()[grouped.size() >= LEAST_ROWS]


def _time_axis(name: str, span: tuple[float, float]) -> Axis:
    """Marked at the starts of some years, months or days."""
    days = (span[1] - span[0]) / SECONDS_A_DAY
    unit = "Y" if days > 1500 else "M" if days > 120 else "D"
    first, last = np.array(span, dtype="int64").astype("M8[s]").astype(f"M8[{unit}]")
    starts = np.arange(first + 1, last + 1)
    starts = starts[:: 1 + len(starts) // 7]
    names = dict(zip(starts.astype("M8[s]").astype(float), map(str, starts))) or {span[0]: ""}
    return Axis(name, *span, spell=names.__getitem__, marks=list(names))
