"""The `cells` table: what each value of a coded or crossed feature means, as conditions on columns.

A value applies to a row when each of its `part`s does, and a part when one of its table rows
does. Within a part, a row that names a value beats a range, and a row without a test takes
whatever the others leave.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from sqlnb.core import specs
from sqlnb.core.crosses import split_names
from sqlnb.core.scorecard import Scorecard, Table


class Cell(NamedTuple):
    column_name: str
    category: str  # what the column's own value falls in
    equals: str | None = None
    lower: float = np.nan  # a range holds its lower end
    upper: float = np.nan
    is_missing: bool = False


COLUMNS = ["feature", "value", "part", *Cell._fields]


def cell_rows(card: Scorecard) -> pd.DataFrame:
    """The table. Features whose values are a column's own need no rows."""
    rows = []
    combined: list[pd.DataFrame] = []
    values = {term.feature.name: term.values for term in card.terms if isinstance(term, Table)}
    for feature in card.structure.features:
        if isinstance(feature, specs.Interaction):
            combined += _combinations(feature)
        elif isinstance(feature, specs.Cross):
            combined += _seen_combinations(feature, values[feature.name])
        else:
            rows += [(feature.name, cell.category, part, *cell) for part, cell in _cells(feature)]
    frames = [pd.DataFrame(rows, columns=COLUMNS)] * bool(rows) + combined
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()


def part_rows(features: Iterable[specs.Feature]) -> list[tuple[str, int, Cell]]:
    """Each distinct (feature, part, condition), which is all that the join reads of the table."""
    return [(feature.name, *numbered) for feature in features for numbered in _cells(feature)]


def _combinations(feature: specs.Interaction) -> Iterator[pd.DataFrame]:
    values = np.array(feature.values, dtype=object)
    codes = np.unravel_index(range(len(values)), [len(part.values) for part in feature.parts])
    for number, (part, code) in enumerate(zip(feature.parts, codes), 1):
        categories = np.array(part.values, dtype=object)[code]
        named = {"feature": feature.name, "value": values, "part": number, "category": categories}
        yield pd.DataFrame(named).merge(pd.DataFrame(_of_column(part)), on="category")[COLUMNS]


def _seen_combinations(feature: specs.Cross, values: np.ndarray) -> Iterator[pd.DataFrame]:
    """A range that none of them has still gets a row, without a value."""
    names = split_names(values, len(feature.parts))
    for number, (part, categories) in enumerate(zip(feature.parts, names), 1):
        named = pd.DataFrame({"value": values, "category": categories}, dtype=object)
        cells = _of_column(part) or [
            Cell(part.column, name, is_missing=True)
            if part.missing_is_value and name == specs.MISSING
            else Cell(part.column, name, name)
            for name in pd.unique(categories)
        ]
        rows = named.merge(pd.DataFrame(cells, columns=Cell._fields), on="category", how="right")
        yield rows.assign(feature=feature.name, part=number)[COLUMNS]


def _cells(feature: specs.Feature) -> list[tuple[int, Cell]]:
    if isinstance(feature, specs.Rule):
        return list(_of_rule(feature))
    parts = feature.parts if isinstance(feature, specs.Interaction | specs.Cross) else (feature,)
    return [(number, cell) for number, part in enumerate(parts, 1) for cell in _of_column(part)]


def _of_rule(rule: specs.Rule) -> Iterator[tuple[int, Cell]]:
    """Each condition has the category 1 where it holds, and 0 for any other value."""
    for number, test in enumerate(rule.conditions, 1):
        if test.among is None:
            lower, upper = (np.nan if end is None else end for end in (test.lower, test.upper))
            yield number, Cell(test.column, "1", lower=lower, upper=upper)
        for member in test.among or ():
            yield number, Cell(test.column, "1", equals=member)
        yield number, Cell(test.column, "0")


def _of_column(feature: specs.Feature) -> list[Cell]:
    match feature:
        case specs.Bernoulli(column=name):
            zero = [Cell(name, "0", equals="0"), Cell(name, "0", equals="false")]
            return [Cell(name, "0", upper=0), *zero, Cell(name, "1", lower=0)]
        case specs.Binned(column=name, values=values):
            ranges = pairwise((np.nan, *feature.cuts, np.nan))
            cells = [Cell(name, value, None, *ends) for value, ends in zip(values, ranges)]
            if feature.spike is not None:
                cells.append(Cell(name, values[len(cells)], specs.spell(feature.spike)))
        case specs.Grouped(column=name, values=values):
            groups = zip(values, feature.groups)
            cells = [Cell(name, value, member) for value, group in groups for member in group]
            cells.append(Cell(name, specs.OTHER))
        case _:
            return []
    return cells + [Cell(name, specs.MISSING, is_missing=True)] * feature.missing_is_value
