"""Where rows come from."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
from duckdb import DuckDBPyConnection as Connection
from duckdb import DuckDBPyRelation as Relation

from sqlnb.core.options import Keywords
from sqlnb.engine.database import explained
from sqlnb.errors import DataError, OptionError, hide_credentials
from sqlnb.sources.base import Field, Header, NaValues, Source
from sqlnb.sources.catalog import find_table, no_such_table
from sqlnb.sources.files import FileOptions, read_files
from sqlnb.sources.frames import frame_source
from sqlnb.sources.lakes import dataset_source, delta_source
from sqlnb.sources.listing import is_delta
from sqlnb.sources.locations import is_path, location_of
from sqlnb.sources.postgres import Postgres, PostgresSource
from sqlnb.sources.queries import is_query, query_source
from sqlnb.sources.relation import FileSource, RelationSource

__all__ = ["Field", "Header", "Reading", "RelationSource", "Source", "in_duckdb", "open_source"]


@dataclass(frozen=True)
class Reading(FileOptions, Keywords):
    """The options that every verb takes for its source."""

    where: str | None = None
    """An SQL condition that chooses rows."""
    na_values: NaValues = None
    """More spellings of a missing value: a list, or a list for each column."""


def open_source(
    source: Any, con: Connection, reading: Reading, text_columns: Iterable[str] = ()
) -> Source:
    """Whatever a user passed, as a `Source`. A file's `text_columns` are kept as written."""
    with explained():
        opened = _open(source, con, reading, tuple(text_columns))
        if isinstance(reading.na_values, Mapping):
            for name in reading.na_values:
                opened.header.find(name, "named in na_values")
        return opened if reading.where is None else opened.where(reading.where)


def in_duckdb(source: Source, work: str) -> RelationSource:
    """A source for work that only DuckDB can do."""
    if not isinstance(source, RelationSource):
        raise OptionError(
            f"{work} runs on DuckDB only, and {source.header.description} is in {source.dialect}. "
            "Give it the rows that you need as a frame or a Parquet file."
        )
    return source


def _open(source: Any, con: Connection, reading: Reading, text_columns: tuple[str, ...]) -> Source:
    def header(description: str) -> Header:
        return Header((), description, na_values=reading.na_values)

    if isinstance(source, str) and (table := find_table(con, source, header(f'"{source}"'))):
        opened: Source = table
    elif isinstance(source, str) and is_query(source):
        opened = query_source(con, source, header("the query"))
    elif locations := _locations(source):
        more = f" and {len(locations) - 1:,} more" if len(locations) > 1 else ""
        named = header(f'"{hide_credentials(locations[0])}"{more}')
        if more or not is_delta(con, locations[0]):
            return FileSource(read_files(con, locations, reading, text_columns), named, con)
        opened = delta_source(con, locations[0], named)
    elif isinstance(source, str):
        raise no_such_table(con, source)
    else:
        opened = _open_object(source, con, header)
    reading.allow_only((), opened.header.description)
    return opened


def _locations(source: Any) -> list[str]:
    """The paths and URLs that a source consists of, if it does."""
    if isinstance(source, str) and not is_path(source):
        return []
    paths = source if isinstance(source, list | tuple) else [source]
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        return []
    if not paths:
        raise DataError("The list of files is empty. Check the pattern that it came from.")
    return list(map(location_of, paths))


def _open_object(source: Any, con: Connection, header: Callable[[str], Header]) -> Source:
    if isinstance(source, Source):
        return source
    if isinstance(source, Relation):
        return RelationSource(source, header("the relation"))
    library = type(source).__module__.partition(".")[0]
    if isinstance(source, Postgres):
        return PostgresSource(source, header(f'"{source.table}"'))
    if library == "pyspark" and hasattr(source, "sparkSession"):
        from sqlnb.sources.spark import SparkSource

        return SparkSource(source, header("the Spark frame"))
    if library == "deltalake" and hasattr(source, "table_uri"):
        return delta_source(con, source, header("the Delta table"))
    if library == "pyarrow" and hasattr(source, "scanner"):
        return dataset_source(con, source, header("the Arrow dataset"))
    is_frame = any(hasattr(source, name) for name in ("collect", "columns", "read_all"))
    if isinstance(source, pd.DataFrame) or (library in ("polars", "pyarrow") and is_frame):
        return frame_source(con, source, header("the frame"))
    if isinstance(source, Mapping):
        raise OptionError(
            "A mapping cannot be a source. Make it a frame, or use predict_one for one row."
        )
    raise OptionError(
        f"This {type(source).__name__} cannot be a source. Give a table's name, a query, a path, "
        "a URL, a list of paths, a DuckDB relation, an Arrow dataset, a Delta table, or a pandas, "
        "Polars, Arrow or Spark frame."
    )
