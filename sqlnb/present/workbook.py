"""A result as an Excel workbook, in which text is never a formula and no digit is lost."""

import datetime
import math
import re
from decimal import Decimal
from itertools import chain
from pathlib import Path

from duckdb import DuckDBPyRelation

from sqlnb.engine.execute import plan_over
from sqlnb.engine.templates import macros
from sqlnb.errors import LimitError

_EXCEL_ROWS = 1_048_576
_EXCEL_COLUMNS = 16_384
_EXCEL_CHARACTERS = 32_767
_EXCEL_DIGITS = 15
_EXCEL_TYPES = re.compile(
    r"u?(tiny|small|big|huge)?int(eger)?|float|double|decimal|boolean|date|timestamp"
)
_LEAVE_EXCEL = "Write .parquet or .csv instead."


def write_workbook(relation: DuckDBPyRelation, draft: Path) -> None:
    import xlsxwriter

    sql = macros("present/output.sql")
    names = relation.columns
    if len(names) > _EXCEL_COLUMNS:
        raise LimitError(f"A sheet holds at most {_EXCEL_COLUMNS:,} columns. {_LEAVE_EXCEL}")
    # One more scan refuses in seconds; finding out while writing would take minutes.
    [(count,)] = plan_over(relation, "result_rows", sql.count_up_to(_EXCEL_ROWS)).fetchall()
    if count >= _EXCEL_ROWS:
        raise LimitError(f"A sheet holds at most {_EXCEL_ROWS - 1:,} rows. {_LEAVE_EXCEL}")
    values = {
        name: sql.column(name) if _EXCEL_TYPES.fullmatch(kind.id) else sql.as_text(sql.column(name))
        for name, kind in zip(names, relation.types)
    }
    cells = plan_over(relation, "result_rows", sql.select(values.items()))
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
