"""Small tables of totals as a dict of arrays, which is taken apart far sooner than a frame."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

Cells = dict[str, np.ndarray]


def picked(cells: Cells, rows: Any) -> Cells:
    return {name: column[rows] for name, column in cells.items()}


def split(cells: Cells, key: str) -> dict[Any, Cells]:
    """The rows of each value of a column, in the values' order."""
    numbers, values = pd.factorize(cells[key], sort=True)
    order = np.argsort(numbers, kind="stable")
    starts = np.searchsorted(numbers[order], np.arange(len(values)))  # those without one come first
    return {x: picked(cells, rows) for x, rows in zip(values, np.split(order, starts)[1:])}


def stacked(parts: Sequence[Cells]) -> Cells:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
