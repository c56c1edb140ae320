"""Curves on two axes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from sqlnb.present.charts.canvas import (
    COLOURS,
    GRID,
    INK,
    LINE,
    MARGIN,
    SOFT,
    Canvas,
    Chart,
    width_of,
    wrap,
)


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    spell: Callable[[float], str] = "{:,.12g}".format
    marks: Sequence[float] = ()  # in place of round numbers

    @classmethod
    def of_shares(cls, title: str, high: float = 1) -> "Axis":
        return cls(title, 0, high, lambda share: f"{100 * share:.6g}%")

    def ticks(self) -> list[float]:
        if len(self.marks) or self.high <= self.low:
            return list(self.marks) or [self.low]
        rough = (self.high - self.low) / 6
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        return [multiple * step for multiple in range(first, last + 1)]

    def shares(self, values: Any) -> np.ndarray:
        """How far along the axis some values are."""
        return ((np.asarray(values, float) - self.low) / (self.high - self.low or 1)).clip(0, 1)


@dataclass(frozen=True)
class Series:
    name: str
    x: Any
    y: Any
    style: Literal["line", "dots", "reference"] = "line"
    intervals: Any = ()  # the low and high y of each point


def lines(
    title: str, note: str, series: Sequence[Series], across: Axis, up: Axis, height: float = 270
) -> Chart:
    """More curves than there are colours are all drawn alike, without a legend."""
    canvas = Canvas(title, note, 500)
    curves = [one.name for one in series if one.style != "reference"]
    is_crowded = len(curves) > len(COLOURS)
    colours = dict.fromkeys(curves, COLOURS[0]) if is_crowded else dict(zip(curves, COLOURS))
    if len(curves) > 1 and not is_crowded:
        canvas.legend(list(colours.items()))
    up_title = wrap(up.title, height)
    left = MARGIN + LINE * len(up_title) + max(width_of(up.spell(y)) for y in up.ticks()) + 10
    width = canvas.width - left - width_of(across.spell(across.ticks()[-1])) / 2 - MARGIN
    bottom = canvas.top + 6 + height

    def x_of(values: Any) -> np.ndarray:
        return left + width * across.shares(values)

    def y_of(values: Any) -> np.ndarray:
        return bottom - height * up.shares(values)

    for tick, y in zip(up.ticks(), y_of(up.ticks())):
        canvas.add("line", x1=left, x2=left + width, y1=y, y2=y, stroke=GRID)
        canvas.label([up.spell(tick)], left - 6, y, text_anchor="end")
    free = 0.0  # where the last figure on the axis ends
    for tick, x in zip(across.ticks(), x_of(across.ticks())):
        canvas.add("line", x1=x, x2=x, y1=bottom - height, y2=bottom, stroke=GRID)
        half = width_of(across.spell(tick)) / 2
        if x - half >= free:
            canvas.label([across.spell(tick)], x, bottom + 12, text_anchor="middle")
            free = x + half + 4
    for one in series:
        for x, (low, high) in zip(x_of(one.x), y_of(one.intervals)):
            if np.isfinite(low + high):
                canvas.add("line", x1=x, x2=x, y1=low, y2=high, stroke=COLOURS[0], opacity=0.5)
        _draw(canvas, one, x_of(one.x), y_of(one.y), colours.get(one.name, SOFT), is_crowded)

    centred = {"text_anchor": "middle", "fill": INK}
    from_edge = MARGIN + LINE * len(up_title) / 2
    canvas.label(up_title, height / 2 - bottom, from_edge, transform="rotate(-90)", **centred)
    across_title = wrap(across.title, width)
    canvas.top = bottom + 24 + LINE * len(across_title)
    middle = canvas.top - LINE * len(across_title) / 2
    canvas.label(across_title, left + width / 2, middle, **centred)
    return canvas.finish()


def _draw(
    canvas: Canvas, series: Series, x: np.ndarray, y: np.ndarray, colour: str, is_faint: bool
) -> None:
    points = [point for point in zip(x, y) if np.isfinite(point).all()]
    style: dict[str, Any] = {"stroke_width": 2, "opacity": 0.35 if is_faint else 1}
    if series.style == "reference":
        style = {"stroke_dasharray": "4 4"}
    path = " ".join(f"{across:.1f},{up:.1f}" for across, up in points)
    canvas.add(
        "polyline", points=path, fill="none", stroke=colour, stroke_linejoin="round", **style
    )
    for across, up in points if series.style == "dots" else ():
        canvas.add("circle", cx=across, cy=up, r=3.5, fill=colour)
