"""Horizontal bars from zero, with a label for each row and the figure beside each bar."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from sqlnb.present.charts.canvas import (
    COLOURS,
    INK,
    LINE,
    MARGIN,
    SOFT,
    Canvas,
    Chart,
    width_of,
    wrap,
)


def bars(
    title: str,
    note: str,
    labels: Sequence[str],
    series: Mapping[str, np.ndarray],
    spell: Callable[[float], str],
    width: float = 500,
    least_span: float = 0,
) -> Chart:
    """Each series has a value for each label. NaN and infinity have a figure, and no true bar.

    The full width stands for at least `least_span`, so that small values look small.
    """
    canvas = Canvas(title, note, width)
    if len(series) > 1:
        canvas.legend(list(zip(series, COLOURS)))
    values = np.column_stack(list(series.values())).astype(float)
    finite = values[np.isfinite(values)]
    longest = np.abs(finite).max(initial=0) or 1
    lengths = np.nan_to_num(values, posinf=longest, neginf=-longest)
    label_room = min(max(map(width_of, labels), default=0), 0.45 * width)
    figure_room = max((width_of(spell(value)) for value in values.flat), default=0) + 8
    start = MARGIN + label_room + 8
    low, high = lengths.min(initial=0), lengths.max(initial=0)
    scale = (width - start - figure_room) / (max(high - low, least_span) or 1)
    zero = start - low * scale
    pitch = 18 if len(series) == 1 else 13
    top = canvas.top
    for label, row, row_lengths in zip(labels, values, lengths * scale):
        lines = wrap(label, label_room + 0.01)
        height = max(LINE * len(lines), pitch * len(series)) + 4
        middle = canvas.top + height / 2
        canvas.label(lines, start - 8, middle, text_anchor="end", fill=INK)
        for number, (value, length) in enumerate(zip(row, row_lengths)):
            y = middle + pitch * (number - (len(series) - 1) / 2)
            colour = COLOURS[number if len(series) > 1 else int(value < 0)]
            box = {"x": zero + min(length, 0), "width": abs(length), "height": pitch - 3}
            canvas.add("rect", y=y - (pitch - 3) / 2, fill=colour, **box)
            canvas.label([spell(value)], zero + max(length, 0) + 4, y, font_size=11)
        canvas.top += height
    canvas.add("line", x1=zero, x2=zero, y1=top, y2=canvas.top, stroke=SOFT, stroke_width=0.5)
    return canvas.finish()
