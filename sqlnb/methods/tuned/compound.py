"""Views that are made of several things: combinations of columns, and bags of tokens."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from sqlnb.core.crosses import join_names
from sqlnb.core.specs import Bag, Categorical, Cross, Interaction
from sqlnb.methods.tuned.rows import Rows, View

MOST_COUNTS = 2_000_000  # tokens x classes in one table; the rarest tokens beyond are not judged


def combined(views: Sequence[View], most_seen: float) -> View | None:
    """An interaction of ranges and groups, or else the cross of what was seen together.

    There is no cross of more than `most_seen` categories, or of no more than a part has.
    """
    parts: Any = tuple(view.feature for view in views)
    name = " and ".join(part.name for part in parts)
    is_dated = any(view.is_dated for view in views)
    shape = [view.categories for view in views]
    size = math.prod(shape)
    if not any(isinstance(part, Categorical) for part in parts):
        grid = Interaction(name, parts)
        return View(grid, _keys(views, slice(None)), size, lambda: grid.values, is_dated)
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

    return View(Cross(name, parts), codes, len(seen), names, is_dated, places)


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


def tokens(rows: Rows, feature: Bag, bags: np.ndarray) -> View:
    from scipy.sparse import csr_array  # slow to import, and most tables have no bag

    lists = [bag if isinstance(bag, list | tuple | np.ndarray) else () for bag in bags[rows.order]]
    owners = np.repeat(np.arange(len(lists)), [len(bag) for bag in lists])
    codes, values = pd.factorize(
        np.fromiter(chain.from_iterable(lists), dtype=object, count=len(owners)), sort=True
    )
    values = values if len(values) else np.array([""], dtype=object)
    ones = np.ones(len(owners), dtype=np.float32)
    matrix = csr_array((ones, (owners, codes)), shape=(len(lists), len(values)))
    if len(values) > (most := MOST_COUNTS // rows.classes):
        commonest = np.argsort(-matrix.sum(axis=0), kind="stable")[:most]
        matrix, values = matrix[:, commonest], values[commonest]
    return View(feature, matrix.indices, len(values), lambda: values, tokens=matrix)
