"""pandas, Polars and Arrow frames, which DuckDB scans in place."""

from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import duckdb
import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection as Connection
from duckdb import DuckDBPyRelation as Relation

from sqlnb.core.specs import spell
from sqlnb.engine.database import columns_of, explain
from sqlnb.engine.execute import execute, project
from sqlnb.engine.templates import Sql, macros
from sqlnb.errors import DataError
from sqlnb.sources.base import WIDEST_DECIMAL, Field, Header
from sqlnb.sources.relation import RelationSource


class FrameSource(RelationSource):
    """Rows in memory, which cannot change."""

    con: Connection

    def arrays_apart(self, sql: Sql) -> list[np.ndarray]:
        """`arrays`, on a connection of its own, so that several threads can ask at once."""
        with self.running(), self.con.cursor() as cursor:
            return list(columns_of(execute(cursor, sql)).values())

    def beside(self, columns: Mapping[Sql, np.ndarray]) -> tuple[Sql, Relation]:
        """A `table` of these rows with more columns, and what a lazy query of it `needs`."""
        more = self.con.from_df(pd.DataFrame({str(name): x for name, x in columns.items()}))
        return macros("sources/frames.sql").side_by_side(self.table, Sql(more.sql_query())), more


def frame_source(con: Connection, frame: Any, header: Header) -> FrameSource:
    """A frame's rows as they are now, whatever its owner does to it later."""
    if hasattr(frame, "collect"):  # a Polars LazyFrame
        frame = frame.collect()
    if hasattr(frame, "read_all"):  # an Arrow reader can be scanned only once
        frame = frame.read_all()
    names = list(map(str, getattr(frame, "column_names", None) or frame.columns))
    _check_names(names)
    header = replace(header, most_rows=len(frame))
    decimals: dict[str, int] = {}
    if isinstance(frame, pd.DataFrame):
        frame, decimals = _for_duckdb(frame)
        declared = [name for name, kind in zip(names, frame.dtypes) if kind == "category"]
        header = replace(header, fields=tuple(Field(name, "other", "", True) for name in declared))

    def scan(rows: Any) -> Relation:
        if not isinstance(rows, pd.DataFrame):
            return con.from_arrow(_PolarsStream(rows) if hasattr(rows, "clone") else rows)
        relation = con.from_df(rows)
        if decimals:
            return project(relation, macros("sources/frames.sql").with_decimals(decimals))
        return relation

    def draw(share: float) -> Relation:
        rows = np.random.default_rng(0).choice(len(frame), int(share * len(frame)), replace=False)
        rows.sort()
        return scan(frame.take(rows) if hasattr(frame, "take") else frame[rows])

    try:
        source = FrameSource(scan(frame), header, con, repeatable=True, draw=draw)
    except duckdb.Error as error:
        raise explain(error) or DataError(f"DuckDB cannot read the frame: {error}") from None
    source.size = len(frame)
    if isinstance(frame, pd.DataFrame):  # whose size DuckDB knows, and which is one chunk if small
        source.joins = "any"
    return source


class _PolarsStream:
    """A Polars frame as a bare Arrow stream. Given the frame itself, DuckDB imports pyarrow."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame.clone()  # which copies no data

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return self._frame.clone().__arrow_c_stream__(requested_schema)


def _check_names(names: list[str]) -> None:
    if not names:
        raise DataError("The frame has no columns.")
    if (repeated := pd.Index(names).str.lower().duplicated()).any():
        raise DataError(
            f'The frame has two columns named "{names[repeated.argmax()]}", and SQL ignores '
            "letter case. Rename one of them."
        )


def _for_duckdb(frame: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, int]]:
    """A copy in types that DuckDB has, and the scale of each column of decimals, which is text."""
    frame = frame.copy(deep=not _copies_on_write())
    decimals: dict[str, int] = {}
    for place, (name, kind) in enumerate(frame.dtypes.items()):
        values_kind = kind.categories.dtype if kind == "category" else kind
        if isinstance(kind, pd.SparseDtype):
            frame.isetitem(place, frame.iloc[:, place].sparse.to_dense())
        elif isinstance(values_kind, pd.IntervalDtype | pd.PeriodDtype):
            categories = frame.iloc[:, place].astype("category")
            frame.isetitem(place, categories.cat.rename_categories(str))
        elif pd.api.types.is_object_dtype(kind):
            typed, scale = _in_one_type(column := frame.iloc[:, place])
            if typed is not column:
                frame.isetitem(place, typed)
            decimals |= {} if scale is None else {str(name): scale}
    return frame, decimals


def _copies_on_write() -> bool:
    return int(pd.__version__.partition(".")[0]) >= 3 or pd.options.mode.copy_on_write is True


def _in_one_type(column: pd.Series) -> tuple[pd.Series, int | None]:
    """Objects in a type that holds them all, and their scale if they are exact decimals.

    DuckDB would choose the type from a thousand of them, and force the others into it.
    """
    if pd.api.types.infer_dtype(column, skipna=True) in ("string", "empty"):
        return column, None
    column = column.where(column.notna(), None)
    present = column.dropna()
    types = set(map(type, present))

    def all_are(*wanted: type) -> bool:
        return all(issubclass(found, wanted) for found in types)

    if all_are(bool, np.bool_):
        return column.astype("boolean"), None
    if all_are(Integral) and -(2**63) <= present.min() <= present.max() < 2**63:
        return column.astype("Int64"), None
    if all_are(Integral, Decimal) and (scale := _scale_of(present)) is not None:
        return _as_text(column), scale
    if all_are(Real, Decimal):
        return column.astype(float), None
    if any(issubclass(found, str) for found in types):
        return _as_text(column), None
    return column, None  # lists, mappings, dates or bytes


def _scale_of(numbers: pd.Series) -> int | None:
    """The digits after the point of a DECIMAL that holds all these numbers, if any does."""
    exact = [n if isinstance(n, Decimal) else Decimal(int(n)) for n in numbers]
    if not all(number.is_finite() for number in exact):
        return None
    scale = max(0, *(-int(number.as_tuple().exponent) for number in exact))
    whole_digits = max(0, *(number.adjusted() + 1 for number in exact))
    return scale if whole_digits + scale <= WIDEST_DECIMAL else None


def _as_text(column: pd.Series) -> pd.Series:
    def written(value: Any) -> str | None:
        if isinstance(value, float | np.floating) and np.isfinite(value):
            return spell(float(value))
        return None if value is None else str(value)

    return pd.Series(list(map(written, column)), index=column.index, dtype=object)
