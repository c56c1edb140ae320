"""Which columns hold numbers in a local format, and what their decimal mark is."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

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


@dataclass(frozen=True)
class _Evidence:
    """What one column shows. Each text is an example of such a cell."""

    name: str
    needs_point: str | None  # 1.5 or 1,234.5
    needs_comma: str | None  # 1,5 or 1.234,5
    either: str | None  # 1.234 or 1,234
    local: bool  # some number is not plain
    units: list[str]
    lists: bool  # every cell with a comma could be choices, and some, such as 1,2,3, must be
    rising: bool  # every cell with a comma could be two choices, as 1,2 could


class NumberFormat(NamedTuple):
    mark: str  # before the decimals
    unit: str  # a currency, a per cent sign, or nothing


def number_formats(
    probe: DuckDBPyConnection,
    rows: Sql,
    columns: Collection[str],
    stored: Collection[str],
    delimiter: str,
    decimal: str | None,
    shown: str,
) -> dict[str, NumberFormat]:
    """The format of each of `columns`, in the query `rows`, that needs rewriting.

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
    if decimal is None:
        found = _without_choices(found, delimiter, shown)
    shown_marks = {mark for column in found for mark in _own_marks(column)}
    formats = {}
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
        if column.local or mark == ",":
            formats[column.name] = NumberFormat(mark or ".", "".join(column.units))
        if delimiter == "," and column.needs_comma and decimal is None:
            notify(
                f'{where} holds "{column.needs_comma}", which was read with a decimal comma. '
                f"If it is not a number, {_as_text(column)}."
            )
    return formats


def _without_choices(found: list[_Evidence], delimiter: str, shown: str) -> list[_Evidence]:
    """Leave out the columns in which a comma parts the choices of a survey's question."""
    found = [column for column in found if not column.lists]
    with_commas = [column for column in found if column.needs_comma]
    if delimiter != "," or not all(column.rising for column in with_commas):
        return found
    for column in with_commas:
        notify(
            f'Column "{column.name}" of "{shown}" holds "{column.needs_comma}", which was read as '
            'several choices. If it is a number, pass decimal=",".'
        )
    return [column for column in found if column not in with_commas]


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
