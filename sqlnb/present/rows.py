"""Some rows of a result, cut down to the width of a terminal."""

from collections.abc import Sequence
from typing import Any

from sqlnb.present.document import Grid, cell

LONGEST_TEXT = 30
GAP = 3
# The answers themselves. They get room before any other column, whatever their prefix.
ANSWERS = ("prediction", "probability", "feature", "value", "evidence", "ratio", "low", "high")


def fitted(columns: Sequence[str], rows: Sequence[Sequence[Any]], width: int) -> Grid:
    by_column = [_shown([row[n] for row in rows]) for n in range(len(columns))]
    widths = [
        max(map(len, map(cell, [name, *values]))) + GAP for name, values in zip(columns, by_column)
    ]

    def priority(n: int) -> tuple[bool, bool]:
        return not columns[n].endswith(ANSWERS), len(set(map(cell, by_column[n]))) < 2

    kept: list[int] = []
    for n in sorted(range(len(columns)), key=priority):
        if not kept or sum(widths[k] for k in kept) + widths[n] <= width + GAP:
            kept.append(n)
    kept.sort()
    return Grid([columns[n] for n in kept], list(zip(*(by_column[n] for n in kept))), most=None)


def _shown(values: list[Any]) -> list[Any]:
    if all(value is None or (isinstance(value, float) and value.is_integer()) for value in values):
        return [
            value if value is None else int(value) for value in values
        ]  # counts kept as doubles
    values = [str(value) if type(value) is int else value for value in values]  # 2007, not 2,007
    is_long = [isinstance(value, str) and len(value) > LONGEST_TEXT for value in values]
    return [
        value[: LONGEST_TEXT - 1] + "…" if long else value for value, long in zip(values, is_long)
    ]
