"""What a model knows of each column's values in training, whatever its method made of them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from sqlnb.core import specs
from sqlnb.core.histogram import Histogram
from sqlnb.core.snapshot import Snapshot
from sqlnb.core.tally import Tally, pool

# From moments alone, the training values are taken to lie within this many standard deviations.
DEVIATIONS = 4


@dataclass(frozen=True, eq=False)
class Reference:
    """Some rows, counted by a feature of one column and regardless of their class."""

    feature: specs.ColumnFeature
    rows: int
    present: int  # the rows that have a value or, in a text, its tokens
    counts: pd.Series  # by value; empty for a numeric feature
    moments: tuple[float, float] | None = None  # a numeric feature's mean and variance
    extent: tuple[float, float] | None = None
    is_whole: bool = True  # whether a value that is not in `counts` was never seen

    @property
    def is_open(self) -> bool:
        """Whether new rows can have values that these had not."""
        return self.feature.shape in ("open", "bag")

    @cached_property
    def expected_unseen(self) -> float:
        """The share of new values that would not be in `counts` anyway (Good and Turing).

        It is the share of these rows whose value would not be there without that row.
        """
        left_out = self.present - self.counts.sum()
        least = self.counts.min() if left_out else 1
        return float((left_out + self.counts[self.counts == least].sum()) / max(self.present, 1))


class Tallied:
    """A tally, from which to draw the reference of any of its features."""

    def __init__(self, tally: Tally) -> None:
        self._tally = tally
        self._rows_of = tally.counts.groupby("feature", sort=False).indices
        self._values = tally.counts["value"].to_numpy(object)
        self._sizes = tally.counts["n"].to_numpy()

    @cached_property
    def _moments(self) -> pd.DataFrame:
        return pool(self._tally.moments, ("feature",)).set_index("feature")

    def of(self, feature: specs.ColumnFeature) -> Reference:
        cells = self._rows_of.get(feature.name, [])
        places, values = pd.factorize(self._values[cells], sort=True)
        totals = np.bincount(places, self._sizes[cells], len(values)).astype("int64")
        counts = pd.Series(totals, pd.Index(values, dtype=object))
        if isinstance(feature, specs.Coded):
            counts = counts.reindex(feature.values, fill_value=0)
        if specs.MISSING in counts.index:
            counts = counts.drop(specs.MISSING)
        if not isinstance(feature, specs.Numeric) or feature.name not in self._moments.index:
            return Reference(feature, self._tally.rows, int(counts.sum()), counts)
        rows, weight, mean, m2 = self._moments.loc[feature.name, ["n", "weight", "mean", "m2"]]
        moments = mean, m2 / weight
        return Reference(
            feature, self._tally.rows, int(rows), counts, moments, _extent(feature, *moments)
        )


def _extent(feature: specs.Feature, mean: float, variance: float) -> tuple[float, float]:
    ends = mean + DEVIATIONS * np.sqrt(variance) * np.array([-1, 1])
    low, high = np.exp(ends.clip(max=700)) if feature.kind == "lognormal" else ends
    return float(f"{low:.3g}"), float(f"{high:.3g}")


class References:
    """The reference of each of a model's columns, drawn when it is first needed."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.structure = snapshot.structure
        self._histograms = {h.feature.column: h for h in self.structure.histograms}
        self._drawn: dict[str, Reference | None] = {}
        alone = (
            feature
            for feature in self.structure.features
            if isinstance(feature, specs.ColumnFeature) and not self._only_adds_detail(feature)
        )
        self._features = {feature.column: feature for feature in sorted(alone, key=_detail)}

    def of(self, column: str) -> Reference | None:
        """None for a column of an old model that is read only along with others."""
        if column not in self._drawn:
            self._drawn[column] = self._draw(column)
        return self._drawn[column]

    def is_dated(self, column: str) -> bool:
        """Whether it still describes the rows of `fit`, though the model has changed since."""
        return not self.structure.is_as_fitted and column not in self._features

    def _only_adds_detail(self, feature: specs.ColumnFeature) -> bool:
        """Whether it counts the exact values of a number that is also cut into ranges."""
        histogram = self._histograms.get(feature.column)
        return bool(histogram and histogram.extent and isinstance(feature, specs.Categorical))

    def _draw(self, column: str) -> Reference | None:
        histogram = self._histograms.get(column)
        feature = self._features.get(column)
        if histogram and (self.structure.is_as_fitted or feature is None):
            return _from_histogram(histogram)
        if feature is None:
            return None
        counted = self._counts.of(feature)
        if histogram and histogram.extent:
            ends = (*histogram.extent, *(counted.extent or ()))
            return replace(counted, extent=(min(ends), max(ends)))
        return counted

    @cached_property
    def _counts(self) -> Tallied:
        return Tallied(self.snapshot.tally)


def _detail(feature: specs.Feature) -> tuple[int, int]:
    """How much a feature says of its column: words most, then every value, then ranges."""
    if isinstance(feature, specs.Coded):
        return 1, len(feature.values)
    if isinstance(feature, specs.Text):
        return 0 if feature.tokens in ("pairs", "pieces") else 3, 0
    return 0 if isinstance(feature, specs.Numeric) else 2, 0


def _from_histogram(histogram: Histogram) -> Reference:
    sizes = np.fromiter(histogram.counts.values(), "int64")
    return Reference(
        histogram.feature,
        histogram.rows,
        histogram.present,
        pd.Series(sizes, pd.Index(list(histogram.counts), dtype=object)),
        extent=histogram.extent,
        is_whole=histogram.is_whole,
    )
