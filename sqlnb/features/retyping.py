"""Columns whose types are known only when DuckDB binds a macro or an export.

One that arrives in the model's own type is read as it is. Any other takes a longer way, which is
written and planned once for all the columns that are read alike.
"""

from collections import defaultdict
from collections.abc import Callable

from sqlnb.engine.nesting import HELPER_PREFIX, INPUT
from sqlnb.engine.steps import ITEM, Steps
from sqlnb.engine.templates import Sql, macros


class Retyping:
    def __init__(self, steps: Steps) -> None:
        self._steps = steps
        self._sql = macros("features/retyping.sql")
        self._groups: dict[tuple[str, Sql], dict[Sql, Sql]] = defaultdict(dict)  # items by column

    def text(self, x: Sql, respell: Callable[[Sql], Sql]) -> Sql:
        item = self._sql.with_type(x)
        if self._steps.is_expression:
            return self._field("text", respell, x, item)
        respelled = self._steps.map("readings", "respelled", respell, item)
        return self._steps.define("readings", "written", self._sql.written_or(x, respelled))

    def number(self, x: Sql, name: str, parse: Callable[[Sql], Sql]) -> Sql:
        item = self._sql.unless_numeric(x, name)
        if self._steps.is_expression:
            return self._steps.define("readings", "parsed", self._field("number", parse, x, item))
        parsed = self._steps.map("readings", "numbers", parse, item)
        return self._steps.define("readings", "parsed", self._sql.number_or(x, parsed))

    def added_to(self, row: Sql) -> Sql:
        """The scalar macro's row, with a field for each group of columns that are read alike."""
        fields = {
            _field_name(number): self._sql.group(kind, function, items)
            for number, ((kind, function), items) in enumerate(self._groups.items(), 1)
        }
        return self._sql.with_fields(row, fields) if fields else row

    def _field(self, kind: str, function: Callable[[Sql], Sql], x: Sql, item: Sql) -> Sql:
        key = kind, function(ITEM)
        items = self._groups[key]
        items[x] = item
        name = _field_name(list(self._groups).index(key) + 1)
        return Sql(f"{INPUT}.{name}[{list(items).index(x) + 1}]")


def _field_name(number: int) -> Sql:
    return Sql(f"{HELPER_PREFIX}typed_{number}")
