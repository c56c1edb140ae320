"""Sources that DuckDB reads: tables, views, relations, frames and files."""

from __future__ import annotations

import re
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

import duckdb
import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection as Connection
from duckdb import DuckDBPyRelation as Relation

from sqlnb.engine.database import columns_of, explained, long_frame, scratch
from sqlnb.engine.execute import execute, materialize, plan, plan_over, project, restrict
from sqlnb.engine.steps import Joins
from sqlnb.engine.templates import Sql, identifier, macros, render
from sqlnb.errors import OptionError
from sqlnb.sources.base import Family, Field, Header, Source
from sqlnb.sources.files import FileTable

_FAMILIES: dict[Family, tuple[str, ...]] = {
    "integer": tuple(
        sign + size
        for sign in ("", "u")
        for size in ("tinyint", "smallint", "integer", "bigint", "hugeint")
    ),
    "fraction": ("float", "double", "decimal"),
    "text": ("varchar", "enum"),
    "boolean": ("boolean",),
    "list": ("list", "array"),
    "nested": ("struct", "map", "union", "variant"),
}
SURELY_STREAMED = 1_000  # expected rows, which outweigh any one row of a model's constants
_FAMILY_OF = {name: family for family, names in _FAMILIES.items() for name in names}


def fields_of(relation: Relation) -> tuple[Field, ...]:
    def describe(name: str, sql_type: Any) -> Field:
        family = _FAMILY_OF.get(sql_type.id)
        if family is None:
            family = "time" if sql_type.id.startswith(("date", "time", "interval")) else "other"
        # An ENUM could not hold a label that arrives later.
        return Field(
            name, family, "VARCHAR" if family == "text" else str(sql_type), sql_type.id == "enum"
        )

    return tuple(map(describe, relation.columns, relation.types))


def joins_at(expected_rows: int) -> Joins:
    return "any" if expected_rows >= SURELY_STREAMED else "by key"


def _in_lower_case(result: pd.DataFrame) -> pd.DataFrame:
    """As all of sqlnb's own names are."""
    if all(map(str.isupper, result.columns)):
        raise OptionError(
            "This connection turns names into capitals, which would also rename a model's "
            "tables. Run RESET preserve_identifier_case first."
        )
    return result


class RelationSource(Source):
    """Any DuckDB relation. It is always read on its own connection.

    Where that connection is known, give it as `con`: queries then name the rows directly, and
    are planned once instead of three times. `draw` takes a share of the rows without a scan.
    """

    dialect = "duckdb"

    def __init__(
        self,
        relation: Relation,
        header: Header,
        con: Connection | None = None,
        *,
        repeatable: bool = False,
        draw: Callable[[float], Relation] | None = None,
        files: FileTable | None = None,
    ) -> None:
        self.relation = relation
        self.con = con
        self.files = files
        self._draw = draw
        declared = {field.name for field in header.fields if field.is_category}
        fields = (
            replace(f, is_category=True) if f.name in declared else f for f in fields_of(relation)
        )
        self.header = replace(header, fields=tuple(fields))
        self.table = Sql("source_rows" if con is None else f"({relation.sql_query()}\n)")
        self.repeatable = repeatable  # whether every scan gives the same rows in the same order
        self.is_columnar = repeatable and (files is None or files.is_columnar)

    def fetch(self, sql: Sql) -> pd.DataFrame:
        with self.running():
            return _in_lower_case(self._run(sql).df())

    def fetch_many(self, sql: Sql) -> pd.DataFrame:
        with self.running():
            return _in_lower_case(long_frame(self.lazy(sql)))

    def arrays(self, sql: Sql) -> list[np.ndarray]:
        with self.running():
            return list(columns_of(self._run(sql)).values())

    def _run(self, sql: Sql) -> Relation | Connection:
        return self.lazy(sql) if self.con is None else execute(self.con, sql)

    def lazy(self, sql: Sql, needs: object = None) -> Relation:
        with self.running():
            result = (
                plan_over(self.relation, str(self.table), sql)
                if self.con is None
                else plan(self.con, sql)
            )
        assert result is not None  # it is a query
        # Frames and temporary files last as long as their owners do, so the result holds those.
        weakref.finalize(result, id, (self, needs))
        return result

    def table_in_order(self) -> Sql:
        return self.table if self.keeps_order else macros("sources/order.sql").restored(self.table)

    @cached_property
    def keeps_order(self) -> bool:
        return bool(self.arrays(macros("sources/order.sql").is_kept())[0][0])

    @cached_property
    def joins(self) -> Joins:
        """DuckDB may gather, in any order, the rows of a cross join's side if it expects few.

        The ballast of `Constants` prevents that only in a query that reads some prediction.
        """
        [plan] = self.arrays(render("sources/estimate.sql", source=self.table))[1]
        expected = re.search(r'"Estimated Cardinality": "(\d+)"', plan)
        return joins_at(int(expected[1]) if expected else 0)

    def derive(self, relation: Relation, *, repeatable: bool | None = None) -> RelationSource:
        """A source of other rows that are made from these, and read in the same way."""
        repeatable = self.repeatable if repeatable is None else repeatable
        return RelationSource(
            relation, self.header, self.con, repeatable=repeatable, files=self.files
        )

    def where(self, condition: str) -> RelationSource:
        typed = self.typed()
        try:
            # Parsed elsewhere first, since a syntax error would abort the caller's transaction.
            scratch().extract_statements(f"select 1 where ({condition}\n)")
            return typed.derive(restrict(typed.relation, condition))
        except duckdb.Error as error:
            raise OptionError(
                f"where is not a usable SQL condition (text goes in single quotes). {error}"
            ) from None

    def typed(self) -> RelationSource:
        return self

    def sample(
        self, rows: int, names: Sequence[str], *, glance: bool = False
    ) -> tuple[RelationSource, bool]:
        with self.running():
            relation, complete = self._sampled(rows, glance)
            if len(set(names)) < len(relation.columns):
                relation = project(relation, ", ".join(map(identifier, dict.fromkeys(names))))
            header = replace(self.header, most_rows=self.size if complete else rows)
            return RelationSource(materialize(relation), header, self.con), complete

    def _sampled(self, rows: int, glance: bool) -> tuple[Relation, bool]:
        if self.is_taken_whole(rows):
            return self.relation, True
        if self._draw is not None:
            return self._draw(rows / self.size), False
        return self.lazy(
            macros("sources/sample.sql").by_chance(self.table, rows / self.size)
        ), False

    @contextmanager
    def running(self) -> Iterator[None]:
        """The context in which to run a query over these rows, to get errors in plain words."""
        with explained():
            try:
                yield
            except duckdb.Error as error:
                if known := self.files and self.files.explain_failure(error):
                    raise known from error
                raise


class FileSource(RelationSource):
    files: FileTable

    def __init__(self, files: FileTable, header: Header, con: Connection) -> None:
        header = replace(header, cells=files.untyped, units=files.units(), paths=tuple(files.paths))
        header = replace(header, most_rows=files.size)
        super().__init__(files.relation, header, con, repeatable=True, files=files)
        self.size = files.size
        if files.is_columnar and len(files.paths) == 1:  # whose size DuckDB knows
            self.joins = joins_at(files.size)

    def typed(self) -> RelationSource:
        with self.running():
            return self.derive(self.files.typed()) if self.files.untyped else self

    def _sampled(self, rows: int, glance: bool) -> tuple[Relation, bool]:
        draw = self.files.glance if glance else self.files.draw
        drawn = None if self.is_taken_whole(rows) else draw(rows)
        return super()._sampled(rows, glance) if drawn is None else (drawn, False)
