"""The one way in: from locations to the table of their format."""

import os
from collections.abc import Collection, Sequence

from duckdb import DuckDBPyConnection as Connection

from sqlnb.sources.files.delimited import DelimitedTable, SheetTable
from sqlnb.sources.files.json_lines import JsonTable
from sqlnb.sources.files.options import FileOptions
from sqlnb.sources.files.parquet import ParquetTable
from sqlnb.sources.files.table import FileTable
from sqlnb.sources.listing import list_files
from sqlnb.sources.locations import location_of

Location = str | os.PathLike[str]

_TABLES: dict[str, type[FileTable]] = {
    "delimited text": DelimitedTable,
    "a workbook": SheetTable,
    "JSON": JsonTable,
    "Parquet": ParquetTable,
}


def read_files(
    con: Connection,
    source: Location | Sequence[Location],
    options: FileOptions | None = None,
    text_columns: Collection[str] = (),
) -> FileTable:
    """Open files, globs, folders or URLs on `con`. `text_columns` are never rewritten or typed."""
    paths = [source] if isinstance(source, str | os.PathLike) else source
    listing = list_files(con, list(map(location_of, paths)))
    table = _TABLES[listing.format]
    options = options or FileOptions()
    options.allow_only(table.accepts, f'"{next(iter(listing.files))}", which is {listing.format}')
    return table(con, listing, options, text_columns)
