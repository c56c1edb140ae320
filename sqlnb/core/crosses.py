"""The names of a cross's values, to and from the names of its parts' values."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

SEPARATOR = " | "
ESCAPES = (("\\", "\\\\"), ("|", "\\|"))  # in this order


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


def _escaped(name: str) -> str:
    for plain, escaped in ESCAPES:
        name = name.replace(plain, escaped)
    return name
