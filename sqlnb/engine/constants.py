"""A model's long lists, as one row that a step is cross joined to. For DuckDB only.

A list that is written into an expression is built anew for each chunk of rows, and copied with
the plan. In this row it is parsed once. Unlike a join by value, the rows keep their order.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from sqlnb.engine.templates import Sql, macros


class Constants:
    def __init__(self) -> None:
        # What is of one type is laid end to end, so that the row has few columns to plan.
        self._tables: dict[int, list[Sequence[np.ndarray]]] = defaultdict(list)  # by width
        self._rows: Counter[int] = Counter()
        self._vocabularies: dict[str, list[Collection[Any]]] = defaultdict(list)  # by SQL type
        self._buckets: dict[str, list[int]] = defaultdict(list)  # how many each of those has
        self._sql = macros("engine/constants.sql")

    def __bool__(self) -> bool:
        return bool(self._tables or self._vocabularies)

    def table(self, columns: Sequence[np.ndarray]) -> Callable[[Sql], Sql]:
        """A function from a place to its number or, for several columns, to a struct of them."""
        width = len(columns)
        start = self._rows[width]
        self._tables[width].append(columns)
        self._rows[width] += len(columns[0])
        return lambda place: self._sql.item(width, start, place)

    def finder(self, values: Collection[Any], sql_type: str) -> Callable[[Sql], Sql]:
        """A function from a value to its position among some. Those of one type share a table."""
        start = sum(self._buckets[sql_type])
        size = 1 << (2 * len(values) // 3).bit_length()  # the nearest power of two
        self._vocabularies[sql_type].append(values)
        self._buckets[sql_type].append(size)
        return lambda x: self._sql.position(x, sql_type, start, size)

    def ballast(self) -> Sql:
        """A column that makes each of the rows wider than this one, so that they are streamed."""
        return self._sql.ballast(16 + sum(4 + width // 10 for width in self._tables))

    def render(self) -> Sql:
        tables = [list(map(np.concatenate, zip(*parts))) for parts in self._tables.values()]
        return self._sql.row(tables, self._vocabularies, self._buckets)
