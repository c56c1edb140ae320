"""Where the table is in a delimited file, judged from its first rows and its last."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path

from sqlnb.core.missing import MISSING_SPELLINGS
from sqlnb.errors import DataError
from sqlnb.sources.files.cells import looks_numeric, unique_names
from sqlnb.sources.files.options import FileOptions
from sqlnb.sources.files.paths import suffix
from sqlnb.sources.files.text import last_lines

Row = list[str]

_HEAD_LINES = 60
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
    skip: int  # rows down to and including the header
    names: tuple[str, ...]

    def record_pattern(self) -> bytes:
        """A regular expression for one whole row."""
        mark, quote = re.escape(self.delimiter), re.escape(self.quote)
        cell = rf"[^{mark}\r\n]*+"
        if quote:
            cell = rf"(?> ?(?:{quote}[^{quote}]*+{quote})++ *|(?! ?{quote}){cell})"
        return rf"(?=[^\r\n]){cell}(?:{mark}{cell}){{{len(self.names) - 1}}}{mark}*".encode()


@dataclass(frozen=True)
class Head:
    """The top of a file."""

    layout: Layout
    data_start: int  # in bytes
    titles: list[Row]  # the rows above the header that held something
    rows: list[Row]  # the first rows of data
    broken_header: bool  # a cell of the header, or above it, holds a line break


def read_head(text: Path, shown: Path, options: FileOptions) -> Head:
    """Find the delimiter and header of the UTF-8 file `text`, called `shown` in messages."""
    with text.open(encoding="utf-8", errors="replace", newline="") as file:
        lines = list(islice(file, (options.skip_rows or 0) + _HEAD_LINES))
    sizes = [len(line.encode()) for line in lines]
    lines[:1] = [line.removeprefix("\ufeff") for line in lines[:1]]
    quote = '"' if options.quote is None else options.quote
    declared = re.fullmatch(r'"?sep=(.)"?[,;\t]*\s*', lines[0], re.I) if lines else None
    if declared:
        lines[0] = "\n"
    delimiter = options.delimiter or (declared[1] if declared else None)
    delimiter = delimiter or _delimiter(lines[options.skip_rows :], quote, shown)
    rows, ends = _parse(lines, delimiter, quote)
    if not any(map(any, rows[options.skip_rows :])):
        raise DataError(f'"{shown}" is empty. Give a file with a header and rows.')
    at = _header_position(rows) if options.skip_rows is None else options.skip_rows
    at = next(position for position in range(at, len(rows)) if any(rows[position]))
    header, data = rows[at], [row for row in rows[at + 1 :] if any(row)]
    if options.skip_rows is None and _is_data(header, [row for row in data if row != header]):
        raise DataError(
            f'"{shown}" seems to have no header: line {at + 1} holds values, such as '
            f'"{header[0]}". Add a row of column names, or pass skip_rows={at} if these are names.'
        )
    width = min(len(header), max(map(_extent, [header, *data])))
    layout = Layout(delimiter, quote, at + 1, tuple(unique_names(header[:width])))
    titles = [row for row in rows[:at] if any(row)]
    return Head(layout, sum(sizes[: ends[at]]), titles, data, ends[at] != at + 1)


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


def _delimiter(lines: Sequence[str], quote: str, shown: Path) -> str:
    """The mark that splits the header, and most rows alike. Commas lose ties: cells hold them."""
    usual = "\t" if suffix(shown) == ".tsv" else ","
    scores = {usual: (0.0, 0)}
    for mark in "\t;,|":
        rows = _parse(lines, mark, quote)[0] if any(mark in line for line in lines) else []
        if any(map(any, rows)):
            table = [row for row in rows[_header_position(rows) :] if any(row)]
            alike = sum(len(row) >= _extent(table[0]) >= _extent(row) for row in table)
            loose_quotes = sum(cell.endswith('"') for cell in table[0])
            if len(table[0]) > 1:
                scores[mark] = (alike / sum(map(any, rows)), -loose_quotes)
    return max(sorted(scores, key="\t;,|".index), key=scores.__getitem__)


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


def refuse_footer(text: Path, shown: Path, head: Head) -> None:
    """Refuse a last row that sums up the table or comments on it."""
    layout = head.layout
    lines = [line.decode(errors="replace") for line in last_lines(text)[-_HEAD_LINES:]]
    used = [at for at, line in enumerate(lines) if line.strip(f' \t\r\n"{layout.delimiter}')]
    if len(layout.names) < 2 or len(head.rows) < 3 or not used or lines[used[-1]].count('"') % 2:
        return
    rows = [_parse([lines[at]], layout.delimiter, layout.quote)[0][0] for at in used]
    last, others = rows[-1], rows[:-1] + [row for row in head.rows if row != rows[-1]]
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
        line = breaks - sum(line.endswith("\n") for line in lines[used[-1] :]) + 1
        raise DataError(
            f'Line {line:,} of "{shown}" looks like {kind}: {lines[used[-1]].strip()[:80]}\n'
            "Pass skip_footer=1 to leave it out, or skip_footer=0 if it is data."
        )
