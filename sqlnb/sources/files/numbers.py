"""Which columns hold numbers in a local format, and what their decimal mark is."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from duckdb import DuckDBPyConnection

from sqlnb.core.missing import MISSING_SPELLINGS
from sqlnb.engine.execute import execute
from sqlnb.engine.templates import Sql, render
from sqlnb.errors import DataError, notify

_SPACE = r"[ \t\x{A0}\x{202F}\x{2009}]"
_CURRENCY = "[$€£¥₹]"
_PLAIN = rf"{_SPACE}*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?{_SPACE}*"


def _pattern(mark: str) -> str:
    """Matches a number whose decimal mark is `mark`, with its sign, currency or per cent."""
    other = "," if mark == "." else r"\."
    groups = [rf"[1-9]\d{{0,2}}({between}\d{{3}})+" for between in (other, _SPACE, "['’]")]
    lakhs = [r"[1-9]\d?(,\d\d)+,\d{3}"] if mark == "." else []
    digits = rf"(({'|'.join([*groups, *lakhs])}|\d+)([{mark}]\d+)?|[{mark}]\d+)([eE][-+]?\d+)?"
    amount = rf"({_CURRENCY}{_SPACE}*[-−]?{digits}|{digits}({_SPACE}*({_CURRENCY}|%))?)"
    return rf"{_SPACE}*([-+−]?{amount}|\({amount}\)|{amount}-){_SPACE}*"


PATTERNS = {mark: _pattern(mark) for mark in ".,"}


def hint_pattern(delimiter: str, decimal: str | None) -> str:
    """A cheap search, in cells joined by `|`, that passes over most files of plain numbers."""
    hints = [rf"\d({_SPACE}|['’])\d{{3}}", r",\d|[%−]|\([\d.]|\d- *(\||$)", _CURRENCY]
    if delimiter != "," or decimal == ",":
        hints.append(r"\d\.\d{3}(\D|$)")
    return "|".join(hints)


@dataclass(frozen=True)
class _Evidence:
    """What one column shows. Each text is an example of such a cell."""

    name: str
    needs_point: str | None  # 1.5 or 1,234.5
    needs_comma: str | None  # 1,5 or 1.234,5
    either: str | None  # 1.234 or 1,234
    local: bool  # some number is not plain
    units: list[str]


def decimal_marks(
    probe: DuckDBPyConnection,
    rows: Sql,
    columns: Collection[str],
    stored: Collection[str],
    delimiter: str,
    decimal: str | None,
    shown: Path,
) -> dict[str, str]:
    """The decimal mark of each of `columns`, in the query `rows`, that needs rewriting.

    A column's own cells decide; failing that the other columns, and then the delimiter.
    The `stored` columns hold a workbook's own numbers, which are always written with a point.
    """
    sql = render(
        "sources/files/number_formats.sql",
        rows=rows,
        columns=list(columns),
        missing=MISSING_SPELLINGS,
        plain=_PLAIN,
        point=PATTERNS["."],
        comma=PATTERNS[","],
        unit=f"{_CURRENCY}|%",
    )
    found = [_Evidence(*row) for row in execute(probe, sql).fetchall()]
    shown_marks = {mark for column in found for mark in _own_marks(column)}
    marks = {}
    for column in found:
        where = f'Column "{column.name}" of "{shown}"'
        own = _own_marks(column)
        if len(own) > 1 and decimal is None:
            raise DataError(
                f'{where} holds both "{column.needs_point}" and "{column.needs_comma}". '
                f"Use one decimal mark, or {_as_text(column)}."
            )
        if len(column.units) > 1:
            raise DataError(
                f"{where} mixes {' and '.join(column.units)}. Use one unit, or {_as_text(column)}."
            )
        if column.name in stored or own == {"."}:
            mark = "."
        elif decimal or own:
            mark = decimal or ","
        elif not (mark := _settle(column.either or "", shown_marks, delimiter)) and column.either:
            raise DataError(
                f'{where} holds "{column.either}", where the mark may set off decimals or '
                'thousands. Pass decimal="." or decimal=",".'
            )
        # A sample may miss a column's few local numbers, so a known format covers every column.
        if column.local or mark == "," or decimal:
            marks[column.name] = mark or "."
        if delimiter == "," and column.needs_comma and decimal is None:
            notify(
                f'{where} holds "{column.needs_comma}", which was read with a decimal comma. '
                f"If it is not a number, {_as_text(column)}."
            )
    return marks


def _settle(cell: str, other_columns: set[str], delimiter: str) -> str:
    """The decimal mark for a cell such as 1.234 or 1,234, or "" if nothing settles it."""
    if delimiter == ",":
        return "" if "," in other_columns else "."
    if other_columns:
        return min(other_columns) if len(other_columns) == 1 else ""
    return "," if delimiter == ";" and "," in cell else ""


def _own_marks(column: _Evidence) -> set[str]:
    return {mark for mark, cell in ((".", column.needs_point), (",", column.needs_comma)) if cell}


def _as_text(column: _Evidence) -> str:
    return f'pass kinds={{"{column.name}": "categorical"}} to keep its text'
