"""The one way in: from a path to the table of its format."""

import os
import zlib
from collections.abc import Collection

from duckdb import DuckDBPyConnection

from sqlnb.errors import DataError, OptionError
from sqlnb.sources.files.delimited import DelimitedTable
from sqlnb.sources.files.json_lines import JsonTable
from sqlnb.sources.files.options import FileOptions
from sqlnb.sources.files.parquet import ParquetTable
from sqlnb.sources.files.paths import find_files
from sqlnb.sources.files.table import FileTable

_NO_OPTIONS = FileOptions()


def read_files(
    con: DuckDBPyConnection,
    path: str | os.PathLike[str],
    options: FileOptions = _NO_OPTIONS,
    text_columns: Collection[str] = (),
) -> FileTable:
    """Open a file, glob or folder on `con`. `text_columns` are never rewritten or typed."""
    path = os.fspath(path)
    kind, files = find_files(path)
    if options.sheet is not None and kind != "workbook":
        raise OptionError(f'"{path}" is not a workbook, so it has no sheets. Leave out sheet.')
    try:
        if kind == "parquet":
            return ParquetTable(con, path, files)
        table = JsonTable if kind == "json" else DelimitedTable
        return table(con, path, files, options, text_columns)
    except (OSError, EOFError, zlib.error) as error:
        raise DataError(
            f'Cannot read "{path}": {error}. Check that it is whole and may be read.'
        ) from error
