"""The values that a column can take, as far as a model tells them apart."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from sqlnb.core import specs
from sqlnb.core.crosses import split_names
from sqlnb.core.scorecard import Density, Scorecard
from sqlnb.core.specs import MISSING, Column
from sqlnb.core.tally import CountTable

POINTS_A_CLASS = 21
_NORMAL_SCORES = np.array(NormalDist().quantiles(2 * POINTS_A_CLASS)[::2])


@dataclass(frozen=True, eq=False)
class View:
    """How one feature, or one part of it, divides a column; and the weight of each division."""

    feature: specs.Feature
    counts: CountTable

    @classmethod
    def all_of(cls, card: Scorecard) -> dict[str, list[View]]:
        """Every counted view, by its column."""
        counted = [
            feature
            for feature in card.structure.features
            if not isinstance(feature, specs.Numeric | specs.Rule | specs.Tree | specs.CountColumns)
        ]
        views: dict[str, list[View]] = {}
        for feature, table in zip(
            counted, card.snapshot.tally.tables(counted, card.classes).values()
        ):
            for view in _margins(feature, table):
                views.setdefault(view.feature.columns[0], []).append(view)
        return views


def _margins(feature: specs.Feature, table: CountTable) -> Iterator[View]:
    if isinstance(feature, specs.Interaction):
        codes = np.unravel_index(range(len(table.values)), [len(p.values) for p in feature.parts])
        names: Any = [np.array(p.values, dtype=object)[c] for p, c in zip(feature.parts, codes)]
    elif isinstance(feature, specs.Cross):
        names = split_names(table.values, len(feature.parts))
    else:
        yield View(feature, table)
        return
    for part, part_names in zip(feature.parts, names):
        summed = pd.DataFrame(table.weights).groupby(part_names).sum()
        yield View(part, CountTable(summed.index.to_numpy(object), summed.to_numpy()))


def examples(column: Column, feature: specs.Feature, names: Iterable[str]) -> list[Any]:
    """For each of some of a feature's values, what a source could hold to have that value."""
    known: dict[str, Any] = {MISSING: None}
    match feature:
        case specs.Binned(cuts=cuts, spike=spike):
            known |= zip(feature.values, [*_within(cuts, spike), *[spike] * (spike is not None)])
        case specs.Grouped(groups=groups):
            known[specs.OTHER] = _ungrouped(column, groups)
            known |= zip(feature.values, (value_named(column, group[0]) for group in groups))
        case specs.Tags():
            return [[name] for name in names]
    return [known[name] if name in known else value_named(column, name) for name in names]


def _ungrouped(column: Column, groups: Iterable[Iterable[str]]) -> Any:
    """A value that is in none of some groups."""
    if column.type == "boolean":
        return 0.0 if "true" in chain.from_iterable(groups) else 1.0
    return specs.OTHER if column.type == "text" else np.pi


def value_named(column: Column, name: str) -> Any:
    return name if column.type == "text" else float({"true": 1, "false": 0}.get(name, name))


def _within(cuts: tuple[float, ...], spike: float | None) -> list[float]:
    """A number in each range, other than the spike."""
    first = min(cuts[0], 0) if cuts else 0
    lowers = [first - max(abs(first), 1), *cuts]
    return [np.nextafter(x, np.inf) if x == spike else x for x in lowers]


def quantiles(density: Density) -> np.ndarray:
    """Classes x points: equally likely values of a number in each class, near enough."""
    mean = density.means[:, None]
    spread = np.sqrt(density.variances)[:, None]
    match density.feature.distribution:
        case "lognormal":  # its moments are those of the logarithm
            return np.exp(mean + spread * _NORMAL_SCORES)
        case "poisson":
            return np.round(mean + np.sqrt(mean) * _NORMAL_SCORES).clip(min=0)
        case "gamma":  # Wilson and Hilferty's cube
            ratio = spread / mean / 3
            return mean * (1 - ratio**2 + ratio * _NORMAL_SCORES).clip(min=1e-3) ** 3
    return mean + spread * _NORMAL_SCORES


def as_sources(card: Scorecard, names: Iterable[str]) -> Scorecard:
    """The same scorecard, reading some derived columns from the rows instead of computing them."""
    structure = card.structure
    chosen = set(names)
    plain = [Column(c.name, "number") for c in structure.derived if c.name in chosen]
    structure = replace(
        structure,
        columns=(*structure.columns, *plain),
        derived=tuple(column for column in structure.derived if column.name not in chosen),
    )
    return replace(card, snapshot=replace(card.snapshot, structure=structure))


def parts_of(card: Scorecard, name: str) -> list[str]:
    """A column, and what is derived from it alone, such as a timestamp's hour."""
    return [name, *(column.name for column in card.structure.derived if column.sources == (name,))]
