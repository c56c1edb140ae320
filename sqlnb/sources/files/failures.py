"""DuckDB's reader errors, retold with the file, the line and the remedy."""

import os
import re
from collections.abc import Mapping

import duckdb

from sqlnb.core import limits
from sqlnb.engine.database import gist
from sqlnb.errors import DataError, LimitError, hide_credentials
from sqlnb.sources.locations import is_url, split_query

ENCODING_REMEDY = 'Pass its encoding, such as encoding="cp1252", or save it as UTF-8.'
TOO_LONG = (
    f"A row is past the limit: {limits.ROW_BYTES // 10**6} MB in delimited text or a sheet, and "
    f"{limits.RECORD_BYTES // 10**6} MB in JSON. Look for a quote that is not closed, "
    "or shorten the cell."
)
_TOO_DEEP = f"A record is past the limit of {limits.JSON_DEPTH} levels of nesting. Flatten it."
_IN_PYTHON = "^Traceback"  # a failure in a file system that was registered through fsspec

# What DuckDB says, and what that means. Groups of the pattern fill in the advice.
_FAULTS = {
    "Maximum line size|maximum_object_size": TOO_LONG,
    "maximum recursion depth": _TOO_DEEP,
    r"Expected Number of Columns: (\d+) Found: 1\b": (
        "The row has 1 cell but the header has {0}. Complete or delete it; "
        "for a note below the data, pass skip_footer=1."
    ),
    r"Expected Number of Columns: (\d+) Found: (\d+)": (
        "The row does not have the header's {0} cell(s). Complete it, or put quotes around "
        "values that hold the delimiter. If the header was mistaken, pass delimiter or skip_rows."
    ),
    "unterminated quote": (
        'A quoted value is not closed. Write a quote inside it as "", '
        'or pass quote="" if the file never quotes its values.'
    ),
    "Invalid unicode|invalid UTF-8": f"The text is not UTF-8. {ENCODING_REMEDY}",
    "state machine reached an invalid state": (
        "Its line ends or quotes are not consistent. Save it again with one kind of line end."
    ),
    "Malformed JSON|JSON transform error|expected records": (
        "Each line must be one whole JSON object, whose keys are neither empty nor repeated."
    ),
    f"No files found|Cannot open file|HTTP Error|{_IN_PYTHON}": (
        "Check that it is there and may be read."
    ),
    "(?i)parquet|don't know what type|thrift|TProtocol|snappy|zstd|gzip|magic bytes": (
        "It is damaged, incomplete or in another format. Copy or export it again."
    ),
}
# Faults that DuckDB reports without the name of the file.
_UNNAMED = (
    "TProtocol|don't know what type|(?i:decompression fail)|Parquet file is likely"
    "|json_read expected records|maximum recursion depth|" + _IN_PYTHON
)


def explain(error: duckdb.Error, originals: Mapping[str, str]) -> DataError | None:
    """`originals` gives the user's file for each file that DuckDB was reading."""
    text = hide_credentials(str(error).split("\nLINE ")[0])
    named = [file for read, file in originals.items() if _as_reported(read) in text]
    if not named:
        if not re.search(_UNNAMED, text):
            return None
        named = list(originals.values())
    where = f'"{named[0]}"' + (" or a file read with it" if len(set(named)) > 1 else "")
    if line := re.search(r"(?:Error on Line:|in line|in record/value) (\d+)", text):
        number = int(line[1]) - ("Malformed JSON" in text)  # that error counts one too many
        where = f"line {number:,} of {where}"
    written = re.search(r"Original Line: \s*(.{0,80})", text)
    detail = written[1].strip() if written else gist(text)
    detail = re.sub(r' in file ".*", (at byte \d+ )?in (line|record/value) \d+', "", detail)
    for pattern, advice in _FAULTS.items():
        if fault := re.search(pattern, text):
            if advice in (TOO_LONG, _TOO_DEEP):
                return LimitError(f"Cannot read {where}. {advice}")
            return DataError(f"Cannot read {where}: {detail}\n{advice.format(*fault.groups())}")
    return None


def empty(file: str) -> DataError:
    return DataError(f'"{file}" is empty. Give a file that holds rows.')


def _as_reported(file: str) -> str:
    """The part of a file's name that DuckDB's messages are sure to have."""
    return hide_credentials(split_query(file)[0] if is_url(file) else os.path.abspath(file))
