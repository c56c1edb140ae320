"""A column's candidate bins, and the question that parts two sets of them."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sqlnb.core import specs
from sqlnb.core.specs import ANY_NUMBER, Feature, spell
from sqlnb.features.cuts import between, quantile_cuts
from sqlnb.features.sample import Sample

EXACT_VALUES = 2_000  # up to this many in a small table, every gap between values can be a cut
QUANTILE_BINS = 128
CATEGORIES = 255  # rarer ones share a bin
LEEWAY = 0.01  # a cut is the midpoint, which is safest for new rows, less its needless digits


@dataclass(frozen=True, eq=False)
class Partitions:
    """Several splits on one column: the bins that had rows at each, and the side of each bin."""

    starts: np.ndarray  # where each split's bins begin
    bin: np.ndarray
    is_left: np.ndarray
    left_is_larger: np.ndarray  # for each split

    def any(self, where: np.ndarray) -> np.ndarray:
        return np.logical_or.reduceat(where, self.starts)

    def for_each_bin(self, of_split: np.ndarray) -> np.ndarray:
        return np.repeat(of_split, np.diff(self.starts, append=len(self.bin)))


class Questions(NamedTuple):
    """Several splits on one column, in the terms of `specs.Split`."""

    test: list[float] | list[tuple[str, ...]]
    missing_passes: np.ndarray
    saw_missing: np.ndarray
    yes_is_left: np.ndarray


@dataclass(frozen=True, eq=False)
class Bins:
    """The bins that a column is counted in. Codes count from 1, and the last is for missing."""

    feature: specs.Binned | specs.Grouped

    @property
    def missing(self) -> int:
        if isinstance(self.feature, specs.Binned):
            return len(self.feature.cuts) + 2
        return len(self.feature.groups) + 2

    def questions(self, parts: Partitions) -> Questions:
        yes_is_left = self._yes_is_left(parts)
        is_yes = parts.is_left == parts.for_each_bin(yes_is_left)
        is_missing = parts.bin == self.missing
        saw_missing = parts.any(is_missing)
        yes_is_larger = parts.left_is_larger == yes_is_left
        passes = np.where(saw_missing, parts.any(is_missing & is_yes), yes_is_larger)
        return Questions(self._tests(parts, is_yes), passes, saw_missing, yes_is_left)

    def _yes_is_left(self, parts: Partitions) -> np.ndarray:
        raise NotImplementedError

    def _tests(self, parts: Partitions, is_yes: np.ndarray) -> list[float] | list[tuple[str, ...]]:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class NumberBins(Bins):
    """Ranges of a number, or else one bin for each of its `values`."""

    values: np.ndarray | None = None

    def cuts(self, below: np.ndarray, above: np.ndarray) -> np.ndarray:
        """The cuts between pairs of bins that have no rows between them."""
        if self.values is not None:
            return between(self.values[below - 1], self.values[above - 1], LEEWAY)
        assert isinstance(self.feature, specs.Binned)
        return np.array(self.feature.cuts)[(below + above) // 2 - 1]

    def _yes_is_left(self, parts: Partitions) -> np.ndarray:
        return parts.is_left[parts.starts]  # the side of the lowest numbers

    def _tests(self, parts: Partitions, is_yes: np.ndarray) -> list[float]:
        below = np.maximum.reduceat(parts.bin * (is_yes & (parts.bin < self.missing)), parts.starts)
        above = np.minimum.reduceat(np.where(is_yes, self.missing, parts.bin), parts.starts)
        tests = np.full(len(below), ANY_NUMBER)
        is_cut = above < self.missing
        tests[is_cut] = self.cuts(below[is_cut], above[is_cut])
        return tests.tolist()


class CategoryBins(Bins):
    """One bin for each common value, in order of name, and one for all the others."""

    feature: specs.Grouped

    def _yes_is_left(self, parts: Partitions) -> np.ndarray:
        """Values that a question does not list, such as new ones, get the answer no."""
        is_other = parts.bin == self.missing - 1
        other_is_right = parts.any(is_other & ~parts.is_left)
        return np.where(parts.any(is_other), other_is_right, ~parts.left_is_larger)

    def _tests(self, parts: Partitions, is_yes: np.ndarray) -> list[tuple[str, ...]]:
        names = np.array([name for (name,) in self.feature.groups], dtype=object)
        is_listed = is_yes & (parts.bin <= len(names))
        listed = tuple(names[parts.bin[is_listed] - 1])
        ends = np.add.reduceat(is_listed, parts.starts, dtype=int).cumsum()
        return [listed[start:end] for start, end in pairwise([0, *ends.tolist()])]


def candidate_bins(feature: Feature, sample: Sample) -> Bins:
    if isinstance(feature, specs.Categorical):
        return _category_bins(feature.column, sample)
    return number_bins(feature, sample)


def number_bins(feature: Feature, sample: Sample) -> NumberBins:
    [name] = feature.columns
    if isinstance(feature, specs.Binned) and feature.cuts:
        return NumberBins(specs.Binned(name, name, feature.cuts, missing_is_value=True))
    profile = sample.profile(name)
    if profile.distinct <= EXACT_VALUES and (sample.expansion == 1).all():
        values = np.sort(profile.values)
        groups = tuple((spell(value),) for value in values.tolist())
        return NumberBins(specs.Grouped(name, name, groups, missing_is_value=True), values)
    cuts = quantile_cuts(profile.values, profile.weights, QUANTILE_BINS)
    return NumberBins(specs.Binned(name, name, cuts, missing_is_value=True))


def _category_bins(name: str, sample: Sample) -> CategoryBins:
    profile = sample.profile(name)
    names = map(profile.column.name_of, profile.values)
    commonest = sorted(zip(-profile.weights, names))[:CATEGORIES]
    groups = tuple(sorted((value,) for _, value in commonest))
    return CategoryBins(specs.Grouped(name, name, groups, missing_is_value=True))
