"""A model's long lists, as one row that a step is cross joined to. For DuckDB only.

A list that is written into an expression is built anew for each chunk of rows, and copied with
the plan. In this row it is parsed once. Unlike a join by value, the rows keep their order.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sqlnb.engine.templates import Sql, macros


class Constants:
    def __init__(self) -> None:
        self.lists: dict[Sql, Sql] = {}  # the alias of each
        self.vocabularies: dict[str, list[Sequence[Any]]] = defaultdict(list)  # by SQL type
        self._sql = macros("engine/constants.sql")

    def __bool__(self) -> bool:
        return bool(self.lists or self.vocabularies)

    def numbers(self, columns: Sequence[np.ndarray]) -> Sql:
        """The alias of a list of numbers or, for several columns, of a list of their rows."""
        listed = self._sql.numbers(columns)
        return self.lists.setdefault(listed, Sql(f"__nb_list_{len(self.lists) + 1}"))

    def finder(self, values: Sequence[Any], sql_type: str) -> Callable[[Sql], Sql]:
        """A function from a value to its position among some. Those of one type share a table."""
        earlier = self.vocabularies[sql_type]
        start = sum(map(len, earlier))
        earlier.append(values)
        return lambda x: self._sql.position(x, sql_type, start, len(values))

    def render(self) -> Sql:
        return self._sql.row(self.lists, self.vocabularies)
