"""The `cells` table: what each value of a coded or crossed feature means, as conditions on columns.

A value applies to a row when each of its `part`s does, and a part when one of its table rows
does. Within a part, a row that names a value beats a range, and a row without a test takes
whatever the others leave.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, product
from typing import Any, NamedTuple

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
    features = card.structure.features
    values = {term.feature.name: term.values for term in card.terms if isinstance(term, Table)}
    conditions: list[tuple[Any, ...]] = []
    value_names: list[str | None] = []  # for each row of the table
    places: list[int] = []  # of its condition
    for feature in features:
        categories = _categories(feature, values.get(feature.name))
        for number, cell in (*_cells(feature), *_of_whole_parts(feature, categories)):
            # A range that no combination has still gets a row, without a value.
            own = (
                categories[number - 1].get(cell.category, [None]) if categories else [cell.category]
            )
            value_names += own
            places += [len(conditions)] * len(own)
            conditions.append((feature.name, number, *cell))
    if not conditions:
        return pd.DataFrame()
    table = pd.DataFrame(conditions, columns=["feature", "part", *Cell._fields], dtype=object)
    table = table.astype({"part": int, "lower": float, "upper": float, "is_missing": bool})
    return table.take(places).assign(value=pd.array(value_names, dtype=object))[COLUMNS]


def part_rows(features: Iterable[specs.Feature]) -> list[tuple[str, int, Cell]]:
    """Each distinct (feature, part, condition), which is all that the join reads of the table."""
    return [(feature.name, *numbered) for feature in features for numbered in _cells(feature)]


def _categories(feature: specs.Feature, values: np.ndarray | None) -> list[dict[str, list[str]]]:
    """For each part of a combination: the values that have each of its categories."""
    names: Iterable[Iterable[str]]
    if values is None or not isinstance(feature, specs.Interaction | specs.Cross):
        return []
    if isinstance(feature, specs.Cross):
        names = split_names(values, len(feature.parts))
    else:
        names = zip(*product(*(part.values for part in feature.parts)))
    found: list[dict[str, list[str]]] = [defaultdict(list) for _ in feature.parts]
    for by_category, categories in zip(found, names):
        for category, value in zip(categories, values):
            by_category[category].append(value)
    return found


def _of_whole_parts(
    feature: specs.Feature, categories: Sequence[Iterable[str]]
) -> Iterator[tuple[int, Cell]]:
    """In a cross, each value of a column may be a category."""
    for number, (part, names) in enumerate(zip(specs.parts_of(feature), categories), 1):
        if not isinstance(part, specs.Categorical):
            continue
        for name in names:
            is_missing = part.missing_is_value and name == specs.MISSING
            yield (
                number,
                Cell(part.column, name, None if is_missing else name, is_missing=is_missing),
            )


def _cells(feature: specs.Feature) -> list[tuple[int, Cell]]:
    if isinstance(feature, specs.Rule):
        return list(_of_rule(feature))
    parts = specs.parts_of(feature)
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
