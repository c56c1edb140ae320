"""Where the table is in a delimited file, judged from its first rows and its last."""

import csv
import re
import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path

from sqlnb.core import limits
from sqlnb.core.missing import MISSING_SPELLINGS
from sqlnb.errors import DataError, OptionError, notify
from sqlnb.sources.files.cells import looks_numeric, unique_names
from sqlnb.sources.files.failures import empty
from sqlnb.sources.files.options import FileOptions
from sqlnb.sources.files.text import last_lines
from sqlnb.sources.locations import suffix

Row = list[str]

EDGE_LINES = 60  # how many are read at each end of a file
_SURVEY_MARK = re.compile(r'\{"ImportId":.*|(Open-Ended )?Response')
_TOTAL = re.compile(
    r"((grand|sub)[ -]?)?(totals?|totale|totaal|sum|summe|gesamt|average|mean)"
    r"( ?\(.*\)| \d+| général| general)?:?",
    re.IGNORECASE,
)
_NOTE = re.compile(
    r"(sources?|notes?):|(generated|exported|printed) (on|by|at|from)\b|©|\(?\d+ rows", re.I
)


@dataclass(frozen=True)
class Layout:
    delimiter: str
    quote: str
    skip: int  # rows above the data
    names: tuple[str, ...]
    unnamed: tuple[str, ...]  # the last names, if their cells in the header are blank


@dataclass(frozen=True)
class Head:
    """The top of a file."""

    layout: Layout
    data_start: int  # in bytes
    rows: list[Row]  # the first rows of data
    broken_header: bool  # a cell above the data holds a line break


def read_head(text: Path, shown: str, options: FileOptions) -> Head:
    """Find the delimiter and header of the UTF-8 file `text`, called `shown` in messages."""
    with text.open(encoding="utf-8", errors="replace", newline="") as file:
        lines = list(islice(file, head_lines(options)))
    sizes = [len(line.encode()) for line in lines]
    lines[:1] = [line.removeprefix("\ufeff") for line in lines[:1]]
    quote = '"' if options.quote is None else options.quote
    declared = re.fullmatch(r'"?sep=(.)"?[,;\t]*\s*', lines[0], re.I) if lines else None
    if declared:
        lines[0] = "\n"
    delimiter = options.delimiter or (declared[1] if declared else None)
    delimiter = delimiter or _delimiter(lines[options.skip_rows :], quote, shown)
    rows, ends = _parse(lines, delimiter, quote)
    used = [at for at in range(options.skip_rows or 0, len(rows)) if any(rows[at])]
    if not used:
        raise empty(shown)
    header, skip = _find_header(rows, used, shown, options)
    data = [row for row in rows[skip:] if any(row)]
    # Blank names at the right are columns if the rows have cells for them, even empty ones.
    width = max(_extent(header), min(len(header), min(map(len, data), default=0)))
    limits.check_columns(shown, width)
    names = tuple(unique_names(header[:width]))
    layout = Layout(delimiter, quote, skip, names, names[_extent(header) :])
    lines_above = ends[skip - 1] if skip else 0
    return Head(layout, sum(sizes[:lines_above]), data, lines_above != skip)


def head_lines(options: FileOptions) -> int:
    return (options.skip_rows or 0) + (options.header_rows or 0) + EDGE_LINES


def _find_header(
    rows: list[Row], used: list[int], shown: str, options: FileOptions
) -> tuple[Row, int]:
    """The names, and the number of rows above the data. `used` are the rows that hold anything."""
    is_open = options.skip_rows is None and options.column_names is None
    at = _header_position(rows) if is_open else used[0]
    header = list(options.column_names or rows[at])
    if options.column_names and not _extent(rows[at]) <= len(header) <= len(rows[at]):
        raise OptionError(
            f'column_names has {len(header)} names, but line {at + 1} of "{shown}" has '
            f"{len(rows[at])} cells. Give a name for each, or skip_rows to start at another line."
        )
    if is_open and _is_data(header, [rows[n] for n in used if n > at and rows[n] != header]):
        raise DataError(
            f'"{shown}" seems to have no header: line {at + 1} holds values, such as '
            f'"{header[0]}". Name its columns, as in column_names=["a", "b"], '
            f"or pass skip_rows={at} if these are names."
        )
    if at > used[0]:
        notify(
            f'Took line {at + 1} of "{shown}" as the header, and left out what is above it. '
            "Pass skip_rows to choose another line."
        )
    if options.header_rows is not None:
        return header, min(at + options.header_rows, len(rows))
    named = int(rows[at] == header)
    below = [position for position in used if position >= at + named]
    if not (extra := _more_header([rows[position] for position in below])):
        return header, at + named
    example = textwrap.shorten(max(rows[below[0]], key=len), 50)
    notify(
        f'Left out {extra} row(s) at the top of "{shown}" that describe the columns, such as '
        f'"{example}". Pass header_rows={named} if they are data.'
    )
    return header, below[extra - 1] + 1


def _more_header(rows: Sequence[Row]) -> int:
    """How many of the first rows are units, questions or a survey tool's own names.

    Such a row has no number, and no cell that its column repeats. It also has a survey tool's
    mark, or words above numbers, of which one alone may be a code unless it has no digit.
    """
    found = 0
    for count, row in enumerate(rows[:3], start=1):
        if any(map(looks_numeric, row)):
            break
        cells = [(cell, _column(rows[count:], at)) for at, cell in enumerate(row)]
        cells = [(cell, below) for cell, below in cells if cell not in MISSING_SPELLINGS]
        units = [cell for cell, below in cells if len(below) > 2 and all(map(looks_numeric, below))]
        has_units = len(units) > 1 or any(not re.search(r"\d", unit) for unit in units)
        is_new = len(row) > 1 and not any(cell in below for cell, below in cells)
        if is_new and (has_units or any(map(_SURVEY_MARK.fullmatch, row))):
            found = count
    return found


def _parse(lines: Sequence[str], delimiter: str, quote: str) -> tuple[list[Row], list[int]]:
    """Rows of trimmed cells, and the line on which each row ends."""
    reader = csv.reader(
        lines,
        delimiter=delimiter,
        quotechar=quote or None,
        quoting=csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE,
        skipinitialspace=delimiter != " ",
    )
    limit = csv.field_size_limit(2**31 - 1)
    try:
        parsed = [([cell.strip() for cell in row], reader.line_num) for row in reader]
    finally:
        csv.field_size_limit(limit)
    return [row for row, _ in parsed], [end for _, end in parsed]


def _delimiter(lines: Sequence[str], quote: str, shown: str) -> str:
    """The mark that splits the header, and most rows alike. Commas lose ties: cells hold them."""
    usual = "\t" if suffix(shown) == ".tsv" else ","
    scores = {usual: (0.0, 0)}
    marks = "\t;,| " if suffix(shown) == ".data" else "\t;,|"
    for mark in marks:
        rows = _parse(lines, mark, quote)[0] if any(mark in line for line in lines) else []
        if any(map(any, rows)):
            table = [row for row in rows[_header_position(rows) :] if any(row)]
            alike = sum(len(row) >= _extent(table[0]) >= _extent(row) for row in table)
            loose_quotes = sum(cell.endswith('"') for cell in table[0])
            if len(table[0]) > 1:
                scores[mark] = (alike / sum(map(any, rows)), -loose_quotes)
    return max(sorted(scores, key=marks.index), key=scores.__getitem__)


def _extent(row: Row) -> int:
    """The width of a row without its empty trailing cells."""
    return next((len(row) - back for back, cell in enumerate(reversed(row)) if cell), 0)


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _header_position(rows: Sequence[Row]) -> int:
    """The first row, unless a fuller row of names follows sparse rows such as titles."""
    used = [position for position, row in enumerate(rows) if any(row)]
    usual = Counter(_extent(rows[position]) for position in used).most_common(1)[0][0]
    header = used[0]
    for above, position in pairwise(used):
        best, row = rows[header], rows[position]
        if _filled(best) >= usual:
            break
        if _filled(row) <= _filled(best) or _extent(row) < usual:
            continue
        set_apart = position > above + 1 or best[0].startswith("#")
        title = _filled(best) == 1 and (" " in "".join(best) or (len(best) > 1 and bool(best[0])))
        numbers = sum(map(looks_numeric, row))
        named = not numbers and not any(cell in MISSING_SPELLINGS for cell in row if cell)
        over_numbers = any(any(map(looks_numeric, r)) for r in rows[position + 1 : position + 2])
        grouped = _filled(best) <= _filled(row) - 2 and named and over_numbers
        if not (grouped or (set_apart and (named or title)) or (title and numbers < _filled(row))):
            break
        header = position
    return header


def _column(rows: Sequence[Row], position: int) -> list[str]:
    cells = (row[position] for row in rows if position < len(row))
    return [cell for cell in cells if cell not in MISSING_SPELLINGS]


def _is_data(header: Row, rows: Sequence[Row]) -> bool:
    """Whether most of a would-be header's cells are like the cells below them."""
    numbers = [cell for cell in header if looks_numeric(cell)]
    if len(numbers) > 1 and all(cell.isdecimal() and len(cell) < 9 for cell in numbers):
        steps = {int(after) - int(before) for before, after in pairwise(numbers)}
        if steps == {1}:
            return False  # years, or the column numbers that pandas writes
    alike = 0
    for position, name in enumerate(header):
        cells = _column(rows, position)
        numeric = bool(cells) and all(map(looks_numeric, cells))
        if numeric and name not in MISSING_SPELLINGS and not looks_numeric(name):
            return False
        alike += (numeric and looks_numeric(name)) or name in cells
    return 2 * alike > _filled(header)


def refuse_footer(text: Path, shown: str, head: Head, lines_left_out: int) -> None:
    """Refuse a last row that sums up the table or comments on it. `text` may lack its middle."""
    layout = head.layout
    lines = [line.decode(errors="replace") for line in last_lines(text)[-EDGE_LINES:]]
    used = [at for at, line in enumerate(lines) if line.strip(f' \t\r\n"{layout.delimiter}')]
    if len(layout.names) < 2 or len(head.rows) < 3 or not used or lines[used[-1]].count('"') % 2:
        return
    rows = [_parse([lines[at]], layout.delimiter, layout.quote)[0][0] for at in used]
    last = rows[-1]
    others = rows[:-1] + [row for row in head.rows if row != rows[-1]]
    words = [cell for cell in last if cell not in MISSING_SPELLINGS and not looks_numeric(cell)]
    if len(words) != 1:
        return
    column = _column(others, last.index(words[0]))
    if _filled(last) > 1:
        kind = "a totals row" if _TOTAL.fullmatch(words[0]) and words[0] not in column else None
    else:
        set_apart = len(used) > 1 and used[-2] < used[-1] - 1 and " " in words[0]
        among_numbers = bool(column) and all(map(looks_numeric, column)) and " " in words[0]
        noted = _NOTE.match(words[0]) or _TOTAL.fullmatch(words[0])
        kind = "a footer" if set_apart or among_numbers or noted else None
    if kind:
        with text.open("rb") as file:
            breaks = sum(block.count(b"\n") for block in iter(lambda: file.read(2**24), b""))
        line = lines_left_out + breaks - sum(line.endswith("\n") for line in lines[used[-1] :]) + 1
        raise DataError(
            f'Line {line:,} of "{shown}" looks like {kind}: {lines[used[-1]].strip()[:80]}\n'
            "Pass skip_footer=1 to leave it out, or skip_footer=0 if it is data."
        )
