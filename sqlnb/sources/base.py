"""The engine boundary. All that sqlnb asks of the place where the rows live is in `Source`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from sqlnb.core.missing import clean
from sqlnb.core.specs import spell
from sqlnb.engine.steps import Joins
from sqlnb.engine.templates import Sql, render
from sqlnb.errors import DataError, choices

if TYPE_CHECKING:
    from sqlnb.sources.relation import RelationSource

Family = Literal["integer", "fraction", "text", "boolean", "list", "time", "nested", "other"]
NaValues = Sequence[Any] | Mapping[str, Any] | str | None

FEW_ROWS = 15_000
WIDEST_DECIMAL = 38  # digits, in DuckDB


@dataclass(frozen=True)
class Field:
    """One column of a source."""

    name: str
    family: Family
    sql_type: str  # as DuckDB would name it
    is_category: bool = False  # an ENUM, or a frame's categorical, whatever its values look like


@dataclass(frozen=True)
class Header:
    """What is known of a source without reading it."""

    fields: tuple[Field, ...]
    description: str = "the source"
    cells: bool = False  # text comes from a file's cells: perhaps padded, perhaps blank
    na_values: NaValues = None
    units: Mapping[str, str] = field(default_factory=dict)  # that a reader took off, by column
    paths: tuple[Path, ...] = ()
    most_rows: int | None = None  # about

    @property
    def has_few_rows(self) -> bool:
        """Whether a query takes longer to plan than to run."""
        return self.most_rows is not None and self.most_rows <= FEW_ROWS

    def get(self, name: str) -> Field | None:
        """A column by its name, or else by its name in any case and with any padding."""
        return self._exact.get(name) or self._loose.get(name.strip().lower())

    def find(self, name: str, role: str) -> Field:
        if found := self.get(name):
            return found
        raise DataError(
            f'There is no column "{name}" ({role}) in {self.description}. '
            + choices(name, self._exact)
        )

    def free_name(self, name: str) -> str:
        """A name like this one that no column has."""
        while self.get(name):
            name += "_"
        return name

    def missing(self, name: str) -> tuple[str, ...]:
        """What the user says means "no value" in a column."""
        given = self.na_values
        if isinstance(given, Mapping):
            found = self.get(name)
            given = next((marks for key, marks in given.items() if self.get(key) is found), None)
        marks = [] if given is None else [given] if isinstance(given, str | int | float) else given
        return tuple(clean(mark) if isinstance(mark, str) else spell(mark) for mark in marks)

    @cached_property
    def _exact(self) -> dict[str, Field]:
        return {column.name: column for column in self.fields}

    @cached_property
    def _loose(self) -> dict[str, Field]:
        return {column.name.strip().lower(): column for column in self.fields}


class Source(ABC):
    """Rows in some engine. Queries name them as `table`."""

    dialect: str
    table: Sql
    header: Header
    is_columnar = False  # whether scans of different columns cost no more than one of them all

    @abstractmethod
    def fetch(self, sql: Sql) -> pd.DataFrame:
        """Run a query whose result is small: counts, totals or a bounded sample."""

    @abstractmethod
    def lazy(self, sql: Sql) -> Any:
        """A query over the rows, in the engine's own lazy form."""

    @abstractmethod
    def sample(
        self, rows: int, names: Sequence[str], *, glance: bool = False
    ) -> tuple[RelationSource, bool]:
        """About `rows` rows from all over the source, held locally, and whether that is all.

        It has at least the columns named. A `glance` may be a part of them that is quick to read.
        """

    def is_taken_whole(self, rows: int) -> bool:
        """Whether a sample of about `rows` is all of the source."""
        return self.size <= 5 * rows

    @abstractmethod
    def where(self, condition: str) -> Source:
        """The rows that meet a condition, written by the user in the engine's own SQL."""

    def fetch_many(self, sql: Sql) -> pd.DataFrame:
        """`fetch`, for counts that may have very many rows."""
        return self.fetch(sql)

    def arrays(self, sql: Sql) -> list[np.ndarray]:
        """A bounded result of text and doubles, column by column, with None or NaN for NULL."""
        columns = (column for _, column in self.fetch(sql).items())
        return [
            column.to_numpy(float)
            if column.dtype.kind in "if"
            else column.to_numpy(object, na_value=None)
            for column in columns
        ]

    def table_in_order(self) -> Sql:
        """`table`, for a query whose rows should come in the source's order, if it has one."""
        return self.table

    @cached_property
    def joins(self) -> Joins:
        """What these rows can be joined to, and still be streamed."""
        return "by key"

    def typed(self) -> Source:
        """The same rows with the types that they should keep in an output."""
        return self

    @cached_property
    def size(self) -> int:
        return int(
            self.fetch(render("sources/size.sql", self.dialect, source=self.table)).iloc[0, 0]
        )
