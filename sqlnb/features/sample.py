"""The bounded sample on which structure is chosen."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sqlnb.features.specs import Column


@dataclass(frozen=True)
class Sample:
    """Rows that have been read by their columns' types.

    In `frame`, numbers and booleans are floats with NaN for missing, and text is objects with
    None. A bag's column holds each row's list of tokens.
    """

    frame: pd.DataFrame
    columns: dict[str, Column]
    labels: np.ndarray  # each row's class, as a position in the sorted classes
    weights: np.ndarray  # the user's row weights, all positive; ones without them
    expansion: np.ndarray  # how many source rows each row stands for; ones if all were taken
    classes: int
