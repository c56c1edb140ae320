"""Arrow datasets and Delta tables, which DuckDB scans afresh for each query."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from sqlnb.errors import DataError, OptionError
from sqlnb.sources.base import Header
from sqlnb.sources.locations import is_url, location_of
from sqlnb.sources.relation import RelationSource


def dataset_source(con: Connection, dataset: Any, header: Header) -> RelationSource:
    """An Arrow dataset. Only the columns that a query needs are read."""
    paths = _local(getattr(dataset, "files", ()))
    return RelationSource(con.from_arrow(dataset), replace(header, paths=paths), con)


def delta_source(con: Connection, table: Any, header: Header) -> RelationSource:
    """A `DeltaTable` at the version that it has loaded, or the latest version in a folder."""
    try:
        import deltalake
        import pyarrow  # noqa: F401 (deltalake needs it for a dataset, but does not require it)
    except ImportError:
        raise OptionError(
            f'{header.description} is a Delta table, which needs: pip install ".[delta]"'
        ) from None
    try:
        table = deltalake.DeltaTable(table) if isinstance(table, str) else table
        header = replace(header, paths=_local(table.file_uris()))
        try:
            rows = table.to_pyarrow_dataset()
        except deltalake.exceptions.DeltaProtocolError:  # deletion vectors, or renamed columns
            rows = _Rescanned(table)
        return RelationSource(con.from_arrow(rows), header, con)
    except (deltalake.exceptions.DeltaError, OSError) as error:
        detail = str(error).splitlines()[0]
        raise DataError(f"Cannot read {header.description} as a Delta table: {detail}") from error


class _Rescanned:
    """A Delta table through deltalake's own engine. Its stream can be read only once."""

    def __init__(self, table: Any) -> None:
        self._table = table

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._table.scan().__arrow_c_stream__(requested_schema)


def _local(files: Any) -> tuple[Path, ...]:
    return tuple(Path(file) for file in map(location_of, files) if not is_url(file))
