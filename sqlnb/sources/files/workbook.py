"""A worksheet as CSV text, so that it is then read like any other table of cells."""

import csv
import datetime
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING

from sqlnb.errors import DataError, OptionError, choices
from sqlnb.sources.files.failures import empty

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook


def sheet_as_csv(content: IO[bytes], path: str, sheet: str | None, target: Path) -> frozenset[int]:
    """Write the sheet to `target`, and return the positions of columns with stored fractions.

    Their decimal point is ours, whatever mark the cells typed as text may use.
    """
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_filelike(content) as book:
            chosen = _choose(book, sheet, path)
    except CalamineError as error:
        raise DataError(
            f'Cannot read "{path}" as a workbook: {error}. Save it again as .xlsx, '
            "with no password."
        ) from error
    fractions: set[int] = set()
    with target.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL)
        for row in _rows(chosen):
            fractions.update(
                at for at, cell in enumerate(row) if isinstance(cell, float) and cell % 1
            )
            writer.writerow(map(_text, row))
    return frozenset(fractions)


def _choose(book: "CalamineWorkbook", sheet: str | None, path: str) -> "CalamineSheet":
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    listed = [meta for meta in book.sheets_metadata if meta.typ == SheetTypeEnum.WorkSheet]
    if sheet is not None:
        for meta in listed:
            if meta.name.strip().lower() == str(sheet).strip().lower():
                return book.get_sheet_by_name(meta.name, load_merged_cells=True)
        names = [meta.name for meta in listed]
        raise OptionError(f'"{path}" has no sheet "{sheet}". {choices(sheet, names)}')
    visible = [
        book.get_sheet_by_name(meta.name, load_merged_cells=True)
        for meta in listed
        if meta.visible == SheetVisibleEnum.Visible
    ]
    filled = [one for one in visible if one.height]
    tables = [one for one in filled if one.height > 1 and one.width > 1] or filled
    if not tables:
        raise empty(path)
    if len(tables) > 1:
        listing = ", ".join(f'"{one.name}"' for one in tables)
        raise DataError(
            f'"{path}" has data on the sheets {listing}. '
            f'Choose one, such as sheet="{tables[0].name}".'
        )
    return tables[0]


def _rows(sheet: "CalamineSheet") -> Iterator[Sequence[object]]:
    """The sheet's rows, with a cell that is merged down a column repeated in each of them."""
    if sheet.start is None:
        return
    merged = defaultdict(list)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        for number in range(top + 1, bottom + 1) if left == right else ():
            merged[number].append(left - sheet.start[1])
    above: Sequence[object] = ()
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for number, row in enumerate(rows):
        repeated = merged.get(number, ())
        above = [above[at] if at in repeated else cell for at, cell in enumerate(row)]
        yield above


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16:
        return str(int(cell))
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return str(cell.date())
    return str(getattr(cell, "value", cell))  # an error cell's value is its code, such as #N/A
