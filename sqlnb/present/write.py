"""Result files, which appear whole or not at all."""

import datetime
import math
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import cast

import duckdb
from duckdb import DuckDBPyRelation

from sqlnb.engine.execute import plan_over
from sqlnb.engine.templates import render
from sqlnb.engine.workspace import Workspace
from sqlnb.errors import DataError, LimitError, OptionError

PathName = str | os.PathLike[str]

_SUFFIXES = (".parquet", ".csv", ".tsv", ".jsonl", ".xlsx")
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS, _EXCEL_DIGITS = 1_048_576, 16_384, 32_767, 15
_EXCEL_TYPES = re.compile(
    r"u?(tiny|small|big|huge)?int(eger)?|float|double|decimal|boolean|date|timestamp"
)
_LEAVE_EXCEL = "Write .parquet or .csv instead."


@contextmanager
def replacing(path: PathName, inputs: Iterable[PathName] = ()) -> Iterator[Path]:
    """Yield a temporary path, whose file replaces `path` only if the block succeeds."""
    target = Path(os.path.realpath(os.path.expanduser(path)))
    try:
        if target.exists():
            if not target.is_file():
                raise OptionError(f'"{path}" is not a regular file. Give a file name.')
            if any(os.path.exists(source) and target.samefile(source) for source in inputs):
                raise OptionError(f'"{path}" is also an input. Write to another file.')
            if not os.access(target, os.W_OK):
                raise OptionError(f'"{path}" is read-only. Write to another file.')
        # Beside the target, since only a rename within one file system is atomic.
        with Workspace(within=target.parent) as workspace:
            draft = workspace.path(Path(path).suffix)
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            os.replace(draft, target)
    except OSError as error:
        raise _unwritable(path, error.strerror or error) from error


def write_texts(folder: PathName, texts: Mapping[str, str]) -> list[Path]:
    """Write some files, given by name, into a folder."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        with replacing(Path(folder, name)) as draft:
            draft.write_text(text, encoding="utf-8")
    return [Path(folder, name) for name in texts]


def write_file(relation: DuckDBPyRelation, path: PathName, inputs: Iterable[PathName] = ()) -> None:
    """Stream the rows to a file, in the format that its suffix names."""
    suffix = Path(path).suffix.lower()
    if suffix not in _SUFFIXES:
        raise OptionError(f'Cannot tell the format of "{path}". Use {", ".join(_SUFFIXES)}.')
    with replacing(path, inputs) as draft:
        try:
            if suffix == ".parquet":
                relation.to_parquet(str(draft))
            elif suffix == ".jsonl":
                lines = _query(relation, render("present/json_text.sql"))
                lines.to_csv(str(draft), header=False, sep="\x01", quotechar="", escapechar="")
            elif suffix == ".xlsx":
                _write_workbook(relation, draft)
            else:
                relation.to_csv(str(draft), header=True, sep="\t" if suffix == ".tsv" else ",")
        except duckdb.IOException as error:
            if draft.parent.name not in str(error):
                raise
            raise _unwritable(path, str(error).rpartition(": ")[2]) from error


def _query(relation: DuckDBPyRelation, sql: str) -> DuckDBPyRelation:
    return cast(DuckDBPyRelation, plan_over(relation, "result_rows", sql))


def _unwritable(path: PathName, reason: object) -> DataError:
    return DataError(
        f'Cannot write "{path}": {reason}. '
        "Check that its folder exists, may be written to and has room."
    )


def _write_workbook(relation: DuckDBPyRelation, draft: Path) -> None:
    import xlsxwriter

    names = relation.columns
    if len(names) > _EXCEL_COLUMNS:
        raise LimitError(f"A sheet holds at most {_EXCEL_COLUMNS:,} columns. {_LEAVE_EXCEL}")
    # One more scan refuses in seconds; finding out while writing would take minutes.
    [(count,)] = relation.limit(_EXCEL_ROWS).count("*").fetchall()
    if count >= _EXCEL_ROWS:
        raise LimitError(f"A sheet holds at most {_EXCEL_ROWS - 1:,} rows. {_LEAVE_EXCEL}")
    columns = [(name, _EXCEL_TYPES.fullmatch(kind.id)) for name, kind in zip(names, relation.types)]
    cells = _query(relation, render("present/sheet_cells.sql", columns=columns))
    book = xlsxwriter.Workbook(draft, {"constant_memory": True, "tmpdir": draft.parent})
    book.use_zip64()
    sheet = book.add_worksheet()
    dates = {
        datetime.date: book.add_format({"num_format": "yyyy-mm-dd"}),
        datetime.datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
    }
    for number, row in enumerate(chain([names], cells.iter_rows())):
        for position, value in enumerate(row):
            if isinstance(value, bool):
                sheet.write_boolean(number, position, value)
            elif isinstance(value, int | float | Decimal) and _fits_excel(value):
                sheet.write_number(number, position, value)
            elif isinstance(value, datetime.date) and value.year > 1900:
                sheet.write_datetime(number, position, value, dates[type(value)])
            elif value is not None and sheet.write_string(number, position, str(value)):
                raise LimitError(
                    f'Row {number:,} of column "{names[position]}" is longer than the '
                    f"{_EXCEL_CHARACTERS:,} characters that a cell holds. {_LEAVE_EXCEL}"
                )
    try:
        book.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise OSError(str(error)) from error


def _fits_excel(number: float | Decimal) -> bool:
    """Excel has no NaN or infinity, and rounds to 15 digits: such values are written as text."""
    if isinstance(number, float):
        return math.isfinite(number)
    return len("".join(map(str, Decimal(number).as_tuple().digits)).rstrip("0")) <= _EXCEL_DIGITS
