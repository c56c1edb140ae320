"""What is known of one case so far, as a person types it."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sqlnb.core import specs
from sqlnb.core.scorecard import Scorecard
from sqlnb.core.structure import Structure
from sqlnb.errors import DataError, OptionError, choices
from sqlnb.sources.base import Family

_FAMILY_OF_TYPE: dict[str, Family] = {"number": "fraction", "boolean": "boolean", "list": "list"}


class Finding(NamedTuple):
    family: Family
    value: Any  # None if it is known to be missing


@dataclass(frozen=True)
class Findings:
    """Some of a model's columns. One that is absent gives no evidence, not even as missing."""

    structure: Structure
    given: dict[str, Finding]  # by the model's name for the column
    unused: list[str]  # the other names that were given

    @classmethod
    def of(cls, row: Mapping[str, Any], structure: Structure) -> Findings:
        if not hasattr(row, "items"):
            raise OptionError(
                'A case is a mapping, such as {"age": 30}. Use predict for many rows.'
            )
        exact = {column.name: column for column in structure.columns}
        loose = {name.strip().lower(): column for name, column in exact.items()}
        given: dict[str, Finding] = {}
        unused = []
        for key, value in row.items():
            column = exact.get(str(key)) or loose.get(str(key).strip().lower())
            if column is None:
                unused.append(str(key))
            elif column.name in given:
                raise DataError(f'The row has "{column.name}" twice. Give each column once.')
            else:
                given[column.name] = _typed(value, column)
        if len(given) < len(exact):
            _refuse_strangers(unused, structure)
        return cls(structure, given, unused)

    @property
    def absent(self) -> list[str]:
        return [column.name for column in self.structure.columns if column.name not in self.given]

    def of_column(self, name: str) -> Finding:
        return self.given.get(name) or _typed(None, self.structure.column[name])

    def frame(self, rows: int = 1) -> pd.DataFrame:
        """The case so many times, with None in each column that is absent."""
        names = [column.name for column in self.structure.columns]
        return pd.DataFrame({name: [self.of_column(name).value] * rows for name in names})


def knowing(card: Scorecard, columns: Collection[str]) -> Scorecard:
    """The scorecard without the terms that need any other source column."""

    def can_speak(feature: specs.Feature) -> bool:
        # One false condition settles a rule, and each count in a bag stands by itself.
        enough = any if isinstance(feature, specs.Rule | specs.Bag) else all
        return enough(name in columns for name in card.structure.sources(feature))

    return replace(card, terms=tuple(term for term in card.terms if can_speak(term.feature)))


def _refuse_strangers(names: list[str], structure: Structure) -> None:
    """In a row that lacks a column, a name that the training table did not have is a slip."""
    idle = {name.strip().lower() for name in (*structure.left_out, structure.target.name)}
    if strangers := [name for name in names if name.strip().lower() not in idle]:
        known = [column.name for column in structure.columns]
        raise DataError(f'The model has no column "{strangers[0]}". {choices(strangers[0], known)}')


def _typed(value: Any, column: specs.Column) -> Finding:
    if isinstance(value, list | tuple | set | np.ndarray):
        return Finding("list", [None if item is None else str(item) for item in value])
    if value is None or pd.isna(value):
        return Finding(_FAMILY_OF_TYPE.get(column.type, "text"), None)
    if isinstance(value, bool | np.bool_):
        return Finding("boolean", bool(value))
    is_code = isinstance(value, Integral | Decimal) and column.type == "text"
    if isinstance(value, Real | Decimal) and not is_code:
        return Finding("fraction", float(value))
    return Finding("text", column.written(value) if column.type == "text" else str(value))
