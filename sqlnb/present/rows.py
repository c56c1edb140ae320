"""Some rows of a result, cut down to the width of a terminal."""

import re
from collections.abc import Sequence
from typing import Any

from sqlnb.present.document import Grid, cell
from sqlnb.present.numbers import percent

LONGEST_TEXT = 30
GAP = 3
# The answers themselves. They get room before any other column, whatever their prefix.
ANSWERS = (
    *("prediction", "probability", "feature", "value", "evidence"),
    *("class", "effect", "ratio", "low", "high"),
)


def fitted(names: Sequence[str], rows: Sequence[Sequence[Any]], width: int) -> tuple[Grid, int]:
    """The table, and how many of the result's columns it stands for."""
    values = {name: [row[place] for row in rows] for place, name in enumerate(names)}
    ranks = _ranks(values)
    merged = [f"{name}_probability" for name in ranks]
    if ranks:
        prefix = next(iter(ranks)).removesuffix("top_1")
        if values.get(f"{prefix}prediction") == values.get(f"{prefix}top_1"):
            merged += [f"{prefix}prediction", f"{prefix}probability"]
    columns = {
        name: ranks.get(name) or _shown(values[name]) for name in names if name not in merged
    }

    def priority(name: str) -> tuple[bool, ...]:
        is_constant = len(set(map(cell, columns[name]))) < 2
        return name not in ranks, not name.endswith(ANSWERS), is_constant

    kept: list[str] = []
    room = width + GAP
    for name in sorted(columns, key=priority):
        needed = max(map(len, map(cell, [name, *columns[name]]))) + GAP
        if not kept or name in ranks or needed <= room:  # the ranks wrap if they must
            kept.append(name)
            room -= needed
    kept.sort(key=list(names).index)
    grid = Grid(kept, list(zip(*(columns[name] for name in kept))), most=None)
    return grid, len(kept) + len(merged)


def _ranks(values: dict[str, list[Any]]) -> dict[str, list[str]]:
    """The columns of `top_k`, each class's name with its probability."""
    return {
        name: [f"{label} {percent(p, 0)}" for label, p in zip(labels, probabilities)]
        for name, labels in values.items()
        if re.search(r"top_\d+$", name)
        and (probabilities := values.get(f"{name}_probability"))
        and all(isinstance(p, float) for p in probabilities)
    }


def _shown(values: list[Any]) -> list[Any]:
    if all(value is None or (isinstance(value, float) and value.is_integer()) for value in values):
        # Counts that are kept as doubles.
        return [value if value is None else int(value) for value in values]
    values = [str(value) if type(value) is int else value for value in values]  # 2007, not 2,007
    is_long = [isinstance(value, str) and len(value) > LONGEST_TEXT for value in values]
    return [
        value[: LONGEST_TEXT - 1] + "…" if long else value for value, long in zip(values, is_long)
    ]
