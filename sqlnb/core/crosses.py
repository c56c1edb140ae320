"""The names of a cross's values, to and from the names of its parts' values."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

SEPARATOR = " | "
ESCAPES = (("\\", "\\\\"), ("|", "\\|"))  # in this order


class Part(NamedTuple):
    """One part of some combinations."""

    places: np.ndarray  # of each combination's name, among these
    names: np.ndarray


def join_names(parts: Iterable[Iterable[str]]) -> np.ndarray:
    """One name for each combination. `parts` has a name for each combination in each part."""
    names = [SEPARATOR.join(map(_escaped, combination)) for combination in zip(*parts)]
    return np.array(names, dtype=object)


def split_names(names: Sequence[str] | np.ndarray, parts: int) -> np.ndarray:
    """The reverse, as parts x combinations."""
    whole = SEPARATOR.join(names)
    pieces = whole.split(SEPARATOR) if len(names) else []
    if "\\" in whole:
        pieces = [re.sub(r"\\(.)", r"\1", piece) for piece in pieces]
    return np.array(pieces, dtype=object).reshape(-1, parts).T


def factorized(names: Sequence[str] | np.ndarray, parts: int) -> list[Part]:
    return [Part(*pd.factorize(own)) for own in split_names(names, parts)]


def _escaped(name: str) -> str:
    for plain, escaped in ESCAPES:
        name = name.replace(plain, escaped)
    return name
