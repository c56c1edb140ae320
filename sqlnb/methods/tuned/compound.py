"""Views that combine several columns."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from sqlnb.core.crosses import join_names
from sqlnb.core.specs import Categorical, Cross, Interaction
from sqlnb.methods.tuned.rows import View


def combined(views: Sequence[View], most_seen: float) -> View | None:
    """An interaction of ranges and groups, or else the cross of what was seen together.

    There is no cross of more than `most_seen` categories, or of no more than a part has.
    """
    parts: Any = tuple(view.feature for view in views)
    name = " and ".join(part.name for part in parts)
    may_be_new = any(view.may_be_new for view in views)
    shape = [view.categories for view in views]
    size = math.prod(shape)
    if not any(isinstance(part, Categorical) for part in parts):
        grid = Interaction(name, parts)
        return View(grid, _keys(views, slice(None)), size, lambda: grid.values, may_be_new)
    if size > most_seen:
        # So many rows, drawn from just `most_seen` even categories, would repeat some 32 times.
        trial = _keys(views, slice(int(8 * math.sqrt(most_seen))))
        if len(trial) - len(pd.unique(trial)) < 16:
            return None
    codes, seen = _renumbered(_keys(views, slice(None)), size)
    if not max(shape) < len(seen) <= most_seen:
        return None
    places = np.unravel_index(seen, shape)

    def names() -> np.ndarray:
        return join_names([np.asarray(v.names(), dtype=object)[at] for v, at in zip(views, places)])

    return View(Cross(name, parts), codes, len(seen), names, may_be_new, places)


def _keys(views: Sequence[View], rows: slice) -> np.ndarray:
    keys = views[0].codes[rows].astype(np.intp)
    for view in views[1:]:
        keys *= view.categories
        keys += view.codes[rows]
    return keys


def _renumbered(keys: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Each key's place among those that occur, and those."""
    if size > 16 * len(keys):
        return pd.factorize(keys)
    occurs = np.zeros(size, dtype=bool)
    occurs[keys] = True
    seen = np.flatnonzero(occurs)
    places = np.empty(size, dtype=np.int32)
    places[seen] = np.arange(len(seen))
    return places.take(keys), seen
