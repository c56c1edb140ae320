"""CSV, TSV and worksheets: every cell as text, streamed by DuckDB's reader."""

import os
import re
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path

import duckdb
import numpy as np
from duckdb import DuckDBPyConnection as Connection
from duckdb import DuckDBPyRelation as Relation

from sqlnb.core import limits
from sqlnb.engine.execute import execute, plan
from sqlnb.engine.templates import render
from sqlnb.sources.files.layout import EDGE_LINES, Layout, head_lines, read_head, refuse_footer
from sqlnb.sources.files.numbers import PATTERNS, NumberFormat, number_formats
from sqlnb.sources.files.options import FileOptions
from sqlnb.sources.files.table import FileTable, Scan
from sqlnb.sources.files.text import drop_last_lines, random_lines
from sqlnb.sources.files.workbook import sheet_as_csv
from sqlnb.sources.locations import is_url, literal

_CELL_OPTIONS = ("decimal", "skip_rows", "skip_footer", "header_rows", "column_names")


@dataclass(frozen=True)
class _Part:
    """One of the user's files, and the UTF-8 text that stands for it."""

    original: str
    text: str
    layout: Layout
    data_start: int  # in bytes
    stored_numbers: frozenset[str] = frozenset()  # columns in which a workbook holds real numbers


@dataclass(frozen=True)
class _Run:
    """Consecutive files of one layout, which one call of the reader serves."""

    parts: list[_Part]
    rows: int = 0
    formats: dict[str, NumberFormat] = field(default_factory=dict)  # of the columns to rewrite
    empty: frozenset[str] = frozenset()  # columns with neither a name nor a value
    has_breaks: bool = False  # some cell holds a line break, so a line may not be a row


class DelimitedTable(FileTable):
    accepts: tuple[str, ...] = ("encoding", "delimiter", "quote", *_CELL_OPTIONS)
    untyped = True

    def draw(self, rows: int) -> Relation | None:
        if any(run.has_breaks or is_url(part.text) for run in self._runs for part in run.parts):
            return None
        random = np.random.default_rng(0)
        scans = []
        for run in self._runs:
            sizes = np.array([os.path.getsize(part.text) for part in run.parts])
            counts = random.poisson(rows * run.rows / self.size * sizes / sizes.sum())
            parts = [self._drawn(part, count, random) for part, count in zip(run.parts, counts)]
            scans.append(self._scan(replace(run, parts=parts)))
        return plan(self._con, self._select(scans))

    def units(self) -> dict[str, str]:
        formats = (item for run in self._runs for item in run.formats.items())
        return {name: unit for name, (mark, unit) in formats if mark == "."}

    def typed(self) -> Relation:
        return plan(self._con, self._select(self._scans, self._cell_types))

    @cached_property
    def _cell_types(self) -> dict[str, str]:
        with self._probing() as probe:
            return self._lossless_types(probe, self._scans, self.relation.columns)

    def _open(self, probe: Connection, files: list[str]) -> list[Scan]:
        parts = [self._part(probe, file) for file in files]
        runs = groupby(parts, lambda part: part.layout)
        self._runs = [self._surveyed(probe, _Run(list(run))) for _, run in runs]
        self.size = sum(run.rows for run in self._runs)
        return list(map(self._scan, self._runs))

    def _part(self, probe: Connection, file: str) -> _Part:
        text = self._copies.as_utf8(file, self._options.encoding, b"\n\r", limits.ROW_BYTES)
        return self._laid_out(probe, file, text, self._options)

    def _laid_out(self, probe: Connection, file: str, text: str, options: FileOptions) -> _Part:
        if options.skip_footer:
            text = self._copies.copy(text) if text == file else text
            drop_last_lines(Path(text), options.skip_footer)
        ends, lines_left_out = self._ends(probe, text)
        head = read_head(ends, file, options)
        if head.broken_header:  # DuckDB would take the break in it for the file's kind of line end
            text = self._copies.copy(text, tidy=True)
        if options.skip_footer is None:
            refuse_footer(ends, file, head, lines_left_out)
        return _Part(file, text, head.layout, head.data_start)

    def _ends(self, probe: Connection, text: str) -> tuple[Path, int]:
        """A local file with the first and last lines of a text, and how many it leaves out."""
        if not is_url(text):
            return Path(text), 0
        first = head_lines(self._options)
        sql = render("sources/files/ends.sql", path=literal(text), first=first, last=EDGE_LINES)
        [(lines, count)] = execute(probe, sql).fetchall()
        with self._copies.writing(text) as path:
            path.write_bytes("".join(f"{line}\n" for line in lines).encode())
        return path, count - len(lines)

    def _surveyed(self, probe: Connection, run: _Run) -> _Run:
        """Read every row once, so that nothing is decided by the start of a file."""
        layout = run.parts[0].layout
        decimal = self._options.decimal
        survey = partial(
            self._fetch,
            probe,
            "survey",
            columns=layout.names,
            expects_point=layout.delimiter == "," and decimal != ",",
        )
        try:
            found = survey([self._scan(run)])
        except duckdb.InvalidInputException as error:
            # The reader rejects mixed line ends and lines of spaces. A copy mends only those.
            if not re.search(r"invalid state|Found: 1\b", str(error)):
                raise
            run = _Run([self._tidied(part) for part in run.parts])
            found = survey([self._scan(run)])
        holds = {name: kind for name, _, kind, _ in found}
        numeric = self._retypable([name for name in holds if holds[name] not in (None, "other")])
        formats = {}
        if any(holds[name] != "point" for name in numeric):
            stored = {name for part in run.parts for name in part.stored_numbers}
            cells = self._select([self._scan(run)])
            shown = run.parts[0].original
            formats = number_formats(
                probe, cells, numeric, stored, layout.delimiter, decimal, shown
            )
        empty = frozenset(name for name in self._retypable(layout.unnamed) if not holds.get(name))
        has_breaks = any(has_break for *_, has_break in found)
        return _Run(run.parts, found[0][1] if found else 0, formats, empty, has_breaks)

    def _tidied(self, part: _Part) -> _Part:
        return replace(part, text=self._copies.copy(part.text, tidy=True))

    def _drawn(self, part: _Part, count: int, random: np.random.Generator) -> _Part:
        with self._copies.writing(part.original) as path:
            path.write_bytes(b"\n".join(random_lines(part.text, part.data_start, count, random)))
        return replace(part, text=str(path), layout=replace(part.layout, skip=0))

    def _scan(self, run: _Run) -> Scan:
        layout = run.parts[0].layout
        columns = {name: self._sql.cell(at) for at, name in enumerate(layout.names)}
        for name, (mark, _) in run.formats.items():
            columns[name] = self._sql.plain_number(columns[name], mark, PATTERNS[mark])
        return Scan(
            self._sql.delimited([literal(part.text) for part in run.parts], layout),
            [part.original for part in run.parts],
            {name: cell for name, cell in columns.items() if name not in run.empty},
            self._sql.is_filled(layout.names),
        )


class SheetTable(DelimitedTable):
    accepts = ("sheet", *_CELL_OPTIONS)

    def _part(self, probe: Connection, file: str) -> _Part:
        with self._copies.reading(file) as content, self._copies.writing(file) as text:
            numbers = sheet_as_csv(content, file, self._options.sheet, text)
        part = self._laid_out(probe, file, str(text), replace(self._options, delimiter=","))
        stored = frozenset(name for at, name in enumerate(part.layout.names) if at in numbers)
        return replace(part, stored_numbers=stored)
