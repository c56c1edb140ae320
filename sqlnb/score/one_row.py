"""Scoring a single row: the usual query, over a row of parameters."""

from collections.abc import Mapping
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from sqlnb.core.scorecard import Scorecard
from sqlnb.core.specs import Column
from sqlnb.engine.database import explained, scratch
from sqlnb.engine.execute import execute
from sqlnb.engine.templates import Sql, identifier, macros
from sqlnb.errors import DataError, OptionError
from sqlnb.score.predict import Output, predict_sql
from sqlnb.sources import Field, Header
from sqlnb.sources.base import Family

_TYPES: dict[Family, str] = {
    "fraction": "DOUBLE",
    "text": "VARCHAR",
    "boolean": "BOOLEAN",
    "list": "VARCHAR[]",
}
_FAMILIES: dict[str, Family] = {
    "number": "fraction",
    "text": "text",
    "boolean": "boolean",
    "list": "list",
}


class RowScorer:
    """Keeps the SQL for each combination of value types that it has met."""

    def __init__(self, card: Scorecard) -> None:
        self.card = card
        self._queries: dict[str, Sql] = {}

    def score(self, row: Mapping[str, Any], output: Output) -> dict[str, Any]:
        if not hasattr(row, "keys"):
            raise OptionError(
                'predict_one takes a mapping, such as {"age": 30}. Use predict for many rows.'
            )
        given = Header(tuple(Field(str(name), "other", "") for name in row.keys()), "the row")  # noqa: SIM118
        values = {str(name): value for name, value in row.items()}
        columns = self.card.structure.columns
        if absent := [f'"{column.name}"' for column in columns if not given.get(column.name)]:
            listed = ", ".join(absent[:8]) + ", ..." * (len(absent) > 8)
            raise DataError(
                f"The row has no column {listed}. Give None for a value that is unknown."
            )
        names = [given.find(column.name, "").name for column in columns]
        typed = [_typed(values[name], column) for name, column in zip(names, columns)]
        fields = tuple(
            Field(c.name, family, _TYPES[family]) for c, (family, _) in zip(columns, typed)
        )
        key = repr(([field.family for field in fields], output))
        if key not in self._queries:
            if len(self._queries) > 100:
                self._queries.clear()
            source = macros("score/scoring.sql").parameters(
                [(identifier(f.name), Sql(f.sql_type)) for f in fields]
            )
            self._queries[key] = predict_sql(self.card, source, Header(fields), "duckdb", output)
        with scratch() as con, explained():
            result = execute(con, self._queries[key], [value for _, value in typed])
            names = [column[0] for column in result.description]
            return dict(list(zip(names, result.fetchall()[0]))[max(len(fields), 1) :])


def _typed(value: Any, column: Column) -> tuple[Family, Any]:
    if isinstance(value, list | tuple | set | np.ndarray):
        return "list", [None if item is None else str(item) for item in value]
    if value is None or pd.isna(value):
        return _FAMILIES[column.type], None
    if isinstance(value, bool | np.bool_):
        return "boolean", bool(value)
    if isinstance(value, Real | Decimal) and not (
        isinstance(value, Integral) and column.type == "text"
    ):
        return "fraction", float(value)
    return "text", str(value)
