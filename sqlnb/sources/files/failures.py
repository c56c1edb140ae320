"""DuckDB's reader errors, retold with the file, the line and the remedy."""

import re
from collections.abc import Mapping
from pathlib import Path

import duckdb

from sqlnb.errors import DataError
from sqlnb.sources.files.text import ENCODING_REMEDY

# What DuckDB says, and what that means. Groups of the pattern fill in the advice.
_FAULTS = {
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
    "Maximum line size": "The row is too long. Look for a quote that is not closed.",
    "Malformed JSON|JSON transform error|expected records": (
        "Each line must be one whole JSON object, whose keys are neither empty nor repeated."
    ),
    "failed to cast column": "Give that column the same type in every file.",
    "(?i)parquet|don't know what type|thrift|TProtocol|snappy|zstd|gzip|magic bytes": (
        "It is damaged, incomplete or in another format. Copy or export it again."
    ),
    "No files found|Cannot open file": "Check that it is still there and may be read.",
}
# Faults that DuckDB reports without the name of the file.
_UNNAMED = (
    "TProtocol|don't know what type|(?i:decompression fail)|Parquet file is likely"
    "|json_read expected records"
)


def explain(error: duckdb.Error, originals: Mapping[Path, Path]) -> DataError | None:
    """`originals` gives the user's file for each file that DuckDB was reading."""
    text = str(error).split("\nLINE ")[0]
    named = [file for read, file in originals.items() if str(read.absolute()) in text]
    if not named:
        if not re.search(_UNNAMED, text):
            return None
        named = list(originals.values())
    where = f'"{named[0]}"' + (" or a file read with it" if len(set(named)) > 1 else "")
    if line := re.search(r"(?:Error on Line:|in line|in record/value) (\d+)", text):
        number = int(line[1]) - ("Malformed JSON" in text)  # that error counts one too many
        where = f"line {number:,} of {where}"
    written = re.search(r"Original Line: \s*(.{0,80})", text)
    detail = written[1].strip() if written else text.splitlines()[0].partition("Error: ")[2]
    detail = re.sub(r' in file ".*", (at byte \d+ )?in (line|record/value) \d+', "", detail)
    for pattern, advice in _FAULTS.items():
        if fault := re.search(pattern, text):
            return DataError(f"Cannot read {where}: {detail}\n{advice.format(*fault.groups())}")
    return None
