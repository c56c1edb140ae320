"""Hashes of rows, by which equal rows are recognised."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_OF_NO_TEXT = np.uint64(2**64 - 1)


def row_hashes(columns: Iterable[np.ndarray], rows: int) -> np.ndarray:
    """A 48-bit hash of each row, from columns of floats or of text.

    Stored models hold these, and `forget` looks rows up by them, so the function cannot change.
    """
    return combined(map(value_hashes, columns), rows)


def value_hashes(values: np.ndarray) -> np.ndarray:
    if values.dtype != object:
        one_nan_and_zero = np.where(np.isnan(values), np.nan, values + 0.0)
        return pd.util.hash_array(one_nan_and_zero)
    return text_hashes(*pd.factorize(values))


def text_hashes(places: np.ndarray, distinct: np.ndarray) -> np.ndarray:
    """`value_hashes`, of text that is factorized already."""
    return np.append(pd.util.hash_array(distinct, categorize=False), _OF_NO_TEXT)[places]


def combined(columns: Iterable[np.ndarray], rows: int) -> np.ndarray:
    """`row_hashes`, from columns of `value_hashes`."""
    total = np.zeros(rows, dtype=np.uint64)
    for hashes in columns:
        total = total * _MULTIPLIER + hashes
    return (total >> np.uint64(16)).astype(np.int64)
