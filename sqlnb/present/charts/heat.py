"""A table of shaded cells."""

from collections.abc import Sequence

import numpy as np

from sqlnb.present.charts.canvas import (
    COLOURS,
    GRID,
    INK,
    LINE,
    MARGIN,
    Canvas,
    Chart,
    width_of,
    wrap,
)

LONGEST_LABEL = 400  # pixels, after which it wraps
MOST_ROOMY_COLUMNS = 5


def heat(
    title: str,
    note: str,
    rows: Sequence[str],
    columns: Sequence[str],
    shades: np.ndarray,
    texts: Sequence[Sequence[str]],
) -> Chart:
    """A shade is from -1 to 1, and a negative one has another colour."""
    is_roomy = len(columns) <= MOST_ROOMY_COLUMNS
    row_labels = [wrap(name, 160 if is_roomy else LONGEST_LABEL) for name in rows]
    left = MARGIN + _widest(row_labels) + 8
    size = 12 if is_roomy else 9
    least_width = max(width_of(text) for row in texts for text in row) * size / 12 + 4
    if is_roomy:
        cell_width = max(least_width, min((490 - left) / len(columns), 120), 70)
        column_labels = [wrap(name, cell_width - 4) for name in columns]
        header = LINE * max(map(len, column_labels)) + 4.0
    else:  # the names stand on end
        column_labels = [wrap(name, LONGEST_LABEL) for name in columns]
        cell_width = max(least_width, LINE * max(map(len, column_labels)) + 2)
        cell_width = max(cell_width, min((490 - left) / len(columns), 44))
        header = _widest(column_labels) + 6
    canvas = Canvas(title, note, max(500, left + cell_width * len(columns) + MARGIN))
    middles = left + cell_width * (np.arange(len(columns)) + 0.5)
    for lines, x in zip(column_labels, middles):
        if is_roomy:
            canvas.label(lines, x, canvas.top + header / 2 - 2, text_anchor="middle", fill=INK)
        else:
            canvas.label(lines, 4 - canvas.top - header, x, transform="rotate(-90)", fill=INK)
    canvas.top += header

    for lines, row_shades, row_texts in zip(row_labels, np.nan_to_num(shades), texts):
        height = max(LINE * len(lines) + 2, 44 if is_roomy else min(cell_width, 24))
        middle = canvas.top + height / 2
        canvas.label(lines, left - 8, middle, text_anchor="end", fill=INK)
        band = {"y": canvas.top, "height": height - 1}
        canvas.add("rect", x=left, width=cell_width * len(columns), fill=GRID, opacity=0.35, **band)
        for x, shade, text in zip(middles, row_shades, row_texts):
            if abs(shade) >= 0.01:
                paint = {"fill": COLOURS[int(shade < 0)], "opacity": min(abs(float(shade)), 1.0)}
                canvas.add("rect", x=x - cell_width / 2, width=cell_width - 1, **band, **paint)
            if text:
                ink = "#fff" if abs(shade) > 0.65 else INK
                canvas.label([text], x, middle - 1, text_anchor="middle", font_size=size, fill=ink)
        canvas.top += height
    return canvas.finish()


def _widest(labels: Sequence[Sequence[str]]) -> float:
    return max(width_of(line) for lines in labels for line in lines)
