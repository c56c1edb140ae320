"""Sources that DuckDB reads: tables, views, relations, frames and files."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import duckdb
import numpy as np
import pandas as pd
from duckdb import DuckDBPyRelation as Relation

from sqlnb.database import explained, scratch, traced
from sqlnb.errors import DataError, OptionError
from sqlnb.files import FileTable
from sqlnb.sources.base import Family, Field, Header, Source
from sqlnb.templates import Sql, render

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
_FAMILY_OF = {name: family for family, names in _FAMILIES.items() for name in names}


def fields_of(relation: Relation) -> tuple[Field, ...]:
    def describe(name: str, sql_type: Any) -> Field:
        family = _FAMILY_OF.get(sql_type.id)
        if family is None:
            family = "time" if sql_type.id.startswith(("date", "time", "interval")) else "other"
        # An ENUM could not hold a label that arrives later.
        return Field(name, family, "VARCHAR" if family == "text" else str(sql_type))

    return tuple(map(describe, relation.columns, relation.types))


class RelationSource(Source):
    """Any DuckDB relation. It is always read on its own connection."""

    dialect = "duckdb"
    table = Sql("source_rows")
    repeatable = False  # whether every scan gives the same rows in the same order

    def __init__(self, relation: Relation, header: Header, *, repeatable: bool = False) -> None:
        self.relation = relation
        self.header = replace(header, fields=fields_of(relation))
        self.repeatable = repeatable

    def fetch(self, sql: Sql) -> pd.DataFrame:
        with self.running():
            return self.lazy(sql).df()

    def arrays(self, sql: Sql) -> list[np.ndarray]:
        with self.running():
            return list(map(_unmasked, self.lazy(sql).fetchnumpy().values()))

    def lazy(self, sql: Sql, needs: object = None) -> Relation:
        with self.running():
            result = self.relation.query(str(self.table), traced(sql))
        assert result is not None  # it is a query
        # Temporary files last as long as their owners do, so the result holds on to those.
        weakref.finalize(result, id, (self, needs))
        return result

    def derive(self, relation: Relation, *, repeatable: bool | None = None) -> RelationSource:
        """A source of other rows that are made from these, and read in the same way."""
        repeatable = self.repeatable if repeatable is None else repeatable
        derived = RelationSource(relation, self.header, repeatable=repeatable)
        derived.running = self.running  # type: ignore[method-assign]
        return derived

    def where(self, condition: str) -> RelationSource:
        typed = self.typed()
        try:
            # Parsed elsewhere first, since a syntax error would abort the caller's transaction.
            scratch().extract_statements(f"select 1 where ({condition}\n)")
            return typed.derive(typed.relation.filter(condition))
        except duckdb.Error as error:
            raise OptionError(f"where is not a usable SQL condition. {error}") from None

    def typed(self) -> RelationSource:
        return self

    def sample(self, rows: int, names: Sequence[str]) -> tuple[RelationSource, bool]:
        with self.running():
            relation, complete = self._spread(rows, names)
            return RelationSource(relation.materialize(), self.header, repeatable=True), complete

    def _spread(self, rows: int, names: Sequence[str]) -> tuple[Relation, bool]:
        if self.size <= 5 * rows:
            return self.relation, True
        return self._draw(rows / self.size, names), False

    def _draw(self, share: float, names: Sequence[str]) -> Relation:
        values = {"source": self.table, "names": names, "share": share, "by_rowid": False}
        return self.lazy(render("spread.sql", **values))

    @contextmanager
    def running(self) -> Iterator[None]:
        """The context in which to run a query over these rows, to get errors in plain words."""
        with explained():
            yield


class ShortcutSource(RelationSource):
    """A table or a frame, which can be sampled without a scan."""

    def __init__(self, relation: Relation, header: Header, draw: Callable[[float], Relation]):
        super().__init__(relation, header, repeatable=True)
        self._shortcut = draw

    def _draw(self, share: float, names: Sequence[str]) -> Relation:
        return self._shortcut(share)


class FileSource(RelationSource):
    def __init__(self, files: FileTable, header: Header) -> None:
        header = replace(header, cells=files.untyped, paths=tuple(files.paths))
        super().__init__(files.relation, header, repeatable=True)
        self.files = files

    def typed(self) -> RelationSource:
        with self.running():
            return self.derive(self.files.typed()) if self.files.untyped else self

    def _spread(self, rows: int, names: Sequence[str]) -> tuple[Relation, bool]:
        return self.files.sample(rows)

    @contextmanager
    def running(self) -> Iterator[None]:
        with explained():
            try:
                yield
            except duckdb.Error as error:
                if (known := self.files.explain_failure(error)) is None:
                    raise
                raise known from error


def frame_source(con: duckdb.DuckDBPyConnection, frame: Any, header: Header) -> RelationSource:
    """A pandas, Polars or Arrow frame, scanned in place."""
    if hasattr(frame, "collect"):  # a Polars LazyFrame
        frame = frame.collect()
    if hasattr(frame, "read_all"):  # an Arrow reader can be scanned only once
        frame = frame.read_all()
    scan: Callable[[Any], Relation]
    if isinstance(frame, pd.DataFrame):
        frame = frame.copy(deep=False)  # later changes to the caller's frame do not reach this
        names, scan = list(map(str, frame.columns)), con.from_df
    else:
        names, scan = getattr(frame, "column_names", None) or frame.columns, con.from_arrow
    if not names:
        raise DataError("The frame has no columns.")
    if (repeated := pd.Index(names).str.lower().duplicated()).any():
        raise DataError(
            f'The frame has two columns named "{names[repeated.argmax()]}", and SQL ignores '
            "letter case. Rename one of them."
        )

    def draw(share: float) -> Relation:
        rows = np.random.default_rng(0).choice(len(frame), int(share * len(frame)), replace=False)
        rows.sort()
        return scan(frame.take(rows) if hasattr(frame, "take") else frame[rows])

    try:
        return ShortcutSource(scan(frame), header, draw)
    except duckdb.Error as error:
        raise DataError(f"DuckDB cannot read the frame: {error}") from None


def _unmasked(array: Any) -> np.ndarray:
    if not isinstance(array, np.ma.MaskedArray):
        return array
    return np.where(array.mask, np.array(None if array.dtype == object else np.nan), array.data)
