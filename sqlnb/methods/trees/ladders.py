"""The fine bins that a column is counted in before any cut is chosen."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sqlnb.core import specs
from sqlnb.core.specs import Feature, Split, spell
from sqlnb.features.profile import Profile, between
from sqlnb.features.sample import Sample
from sqlnb.methods.trees.paths import ANY_NUMBER

EXACT_VALUES = 2_000  # up to this many in a small table, every gap between values can be a cut
QUANTILE_BINS = 128
CATEGORIES = 255  # rarer ones share a bin


@dataclass(frozen=True, eq=False)
class Ladder:
    """A column's bins. Their codes count from 1, and the last is for missing values."""

    feature: specs.Binned | specs.Grouped
    missing: int
    is_ordered: bool
    numbers: np.ndarray | None = None  # each bin's one value, where bins are that fine

    def cut(self, below: int, above: int) -> float:
        """The cut between two bins that have no rows between them."""
        if self.numbers is not None:
            return between(self.numbers[below - 1], self.numbers[above - 1])
        assert isinstance(self.feature, specs.Binned)
        return self.feature.cuts[(below + above) // 2 - 1]

    def split(self, yes: list[int], no: list[int], yes_is_larger: bool) -> tuple[Split, bool]:
        """The question that parts two sets of bins, and whether it has swapped the sets."""
        saw_missing = self.missing in (*yes, *no)
        if self.is_ordered:
            known_yes, known_no = (
                [code for code in side if code != self.missing] for side in (yes, no)
            )
            test = self.cut(max(known_yes), min(known_no)) if known_no else ANY_NUMBER
            passes = self.missing in yes if saw_missing else yes_is_larger
            return Split(self.feature.column, test, passes, 0, 0, saw_missing), False
        # Values that the question does not list, such as new ones, get the answer no.
        other = self.missing - 1
        swapped = other in yes or (yes_is_larger and other not in no)
        listed = no if swapped else yes
        assert isinstance(self.feature, specs.Grouped)
        among = tuple(sorted(self.feature.groups[code - 1][0] for code in listed if code < other))
        return Split(self.feature.column, among, self.missing in listed, 0, 0, saw_missing), swapped


def ladder(feature: Feature, sample: Sample) -> Ladder:
    """A number's bins are in order, and a category's are not."""
    assert isinstance(feature, specs.ColumnFeature)
    name, column = feature.column, sample.columns[feature.column]
    profile = sample.profile(name)
    if isinstance(feature, specs.Categorical):
        order = pd.DataFrame({"rarity": -profile.weights, "value": profile.values}).sort_values(
            ["rarity", "value"]
        )
        groups = tuple((column.name_of(value),) for value in order["value"][:CATEGORIES])
        return Ladder(specs.Grouped(name, name, groups, True), len(groups) + 2, False)
    given = feature.cuts if isinstance(feature, specs.Binned) else ()
    if not given and profile.distinct <= EXACT_VALUES and (sample.expansion == 1).all():
        numbers = np.sort(profile.values)
        groups = tuple((spell(number),) for number in numbers)
        return Ladder(specs.Grouped(name, name, groups, True), len(groups) + 2, True, numbers)
    few = profile.distinct <= QUANTILE_BINS
    even = Profile(column, profile.values, profile.rows, np.ones(profile.distinct), False)
    cuts = given or (
        even.quantile_cuts(profile.distinct) if few else profile.quantile_cuts(QUANTILE_BINS)
    )
    return Ladder(specs.Binned(name, name, cuts, None, True), len(cuts) + 2, True)
