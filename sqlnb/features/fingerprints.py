"""Hashes of rows, by which equal rows are recognised."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def row_hashes(columns: Iterable[np.ndarray], rows: int) -> np.ndarray:
    """A 48-bit hash of each row, from columns of floats or of text.

    Stored models hold these, and `forget` looks rows up by them, so the function cannot change.
    """
    combined = np.zeros(rows, dtype=np.uint64)
    for values in columns:
        if values.dtype != object:
            values = np.where(np.isnan(values), np.nan, values + 0.0)  # one NaN, and one zero
        combined = combined * _MULTIPLIER + pd.util.hash_array(values)
    return (combined >> np.uint64(16)).astype(np.int64)
