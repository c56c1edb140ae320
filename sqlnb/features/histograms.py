"""Drawing the histograms that a structure keeps."""

import math
from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

import numpy as np
import pandas as pd

from sqlnb.core import specs
from sqlnb.core.histogram import Histogram
from sqlnb.core.structure import Structure
from sqlnb.features.cuts import cuts_at, quantile_places
from sqlnb.features.sample import Preview

RANGES = 10
MOST_CATEGORIES = 1_000


def with_histograms(structure: Structure, sample: Preview) -> Structure:
    """A histogram for each column, unless the model takes it only as categories, and counts all."""
    parts = [part for f in structure.features for part in specs.parts_of(f)]
    cut = {part.column for part in parts if isinstance(part, specs.Binned)}
    counted = {
        feature.column
        for feature in structure.features
        if isinstance(feature, specs.Categorical | specs.Text | specs.Tags)
    } - cut
    histograms = tuple(
        _of_column(column, sample.readings[column.name], sample.complete)
        for column in structure.columns
        if column.name not in counted
    )
    return replace(structure, histograms=histograms, is_as_fitted=True)


def _of_column(column: specs.Column, readings: np.ndarray, is_whole: bool) -> Histogram:
    present = readings[pd.notna(readings)]
    if column.type in ("text", "boolean"):
        sizes = pd.Series(present).value_counts().sort_index()
        if len(sizes) > MOST_CATEGORIES:
            sizes = sizes[sizes > sizes.nlargest(MOST_CATEGORIES + 1).min()]
        counts = {column.name_of(value): int(size) for value, size in sizes.items()}
        is_whole = is_whole and sizes.sum() == len(present)
        feature = specs.Categorical(column.name, column.name)
        return Histogram(feature, counts, len(readings), len(present), bool(is_whole))
    cuts: tuple[float, ...] = ()
    extent = None
    if column.type == "number" and len(present):  # a later time is no surprise, so it has neither
        values, sizes = np.unique(present, return_counts=True)
        cuts = cuts_at(values, quantile_places(sizes, RANGES))
        extent = _rounded_outwards(values[0], values[-1])
    ranges = specs.Binned(column.name, column.name, cuts)
    sizes = np.diff([0, *((present < cut).sum() for cut in cuts), len(present)])
    counts = dict(zip(ranges.values, sizes.tolist()))
    return Histogram(ranges, counts, len(readings), len(present), is_whole, extent)


def _rounded_outwards(low: float, high: float) -> tuple[float, float]:
    """To two digits of each or of their distance, so that no row's own value is kept."""

    def rounded(x: float, towards: str) -> float:
        scale = min(abs(x), high - low) or abs(x) or 1
        unit = Decimal(1).scaleb(math.floor(math.log10(scale)) - 1)
        return float((Decimal(repr(float(x))) / unit).to_integral_value(towards) * unit)

    return rounded(low, ROUND_FLOOR), rounded(high, ROUND_CEILING)
