"""CSV, TSV and worksheets: every cell as text, streamed by DuckDB's reader."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection, DuckDBPyRelation

from sqlnb.engine.execute import execute, plan
from sqlnb.engine.templates import Sql, render
from sqlnb.errors import notify
from sqlnb.sources.files.layout import Layout, read_head, refuse_footer
from sqlnb.sources.files.numbers import PATTERNS, decimal_marks, hint_pattern
from sqlnb.sources.files.options import FileOptions
from sqlnb.sources.files.paths import FORMATS, literal, suffix
from sqlnb.sources.files.table import WHOLE, FileTable
from sqlnb.sources.files.text import (
    SMALL_BYTES,
    as_utf8,
    drop_last_lines,
    spread_records,
    tidy_copy,
)
from sqlnb.sources.files.workbook import sheet_as_csv

_FORMAT_SAMPLE_CELLS = 100_000


@dataclass(frozen=True)
class _Part:
    """One of the user's files, and the UTF-8 text that stands for it."""

    original: Path
    text: Path
    layout: Layout
    data_start: int
    stored_numbers: frozenset[str]  # columns in which a workbook holds real numbers


@dataclass(frozen=True)
class _Run:
    """Consecutive files of one layout, which one call of the reader serves."""

    parts: list[_Part]
    marks: dict[str, str] = field(default_factory=dict)  # of the columns to rewrite
    rows: int | None = None  # known only for small files

    @property
    def size(self) -> int:
        return sum(part.text.stat().st_size for part in self.parts)


class DelimitedTable(FileTable):
    untyped = True

    def __init__(
        self,
        con: DuckDBPyConnection,
        path: str,
        files: Sequence[Path],
        options: FileOptions,
        text_columns: Collection[str],
    ) -> None:
        super().__init__(con, path, files)
        self._options = options
        self._text_columns = {name.lower() for name in text_columns}
        parts = [self._open(file) for file in files]
        with self._probing() as probe:
            self._runs = [
                self._inspect(probe, _Run(list(run)))
                for _, run in groupby(parts, lambda part: part.layout)
            ]
        self._sql = self._select(self._runs)
        self.relation = plan(con, self._sql)

    def sample(self, rows: int) -> tuple[DuckDBPyRelation, bool]:
        if sum(math.inf if run.rows is None else run.rows for run in self._runs) <= WHOLE * rows:
            return self.relation, True
        if sum(run.size for run in self._runs) > SMALL_BYTES:
            runs, estimate = self._spread(self._runs, rows)
            if estimate > 2 * WHOLE * rows:
                return plan(self._con, self._select(runs)), False
        return self._scan_for_sample(self._sql, rows)

    def typed(self) -> DuckDBPyRelation:
        columns = [(name, self._types.get(name, "VARCHAR")) for name in self.relation.columns]
        return plan(self._con, render("sources/files/typed.sql", rows=self._sql, columns=columns))

    @cached_property
    def _types(self) -> dict[str, str]:
        columns = [name for name in self.relation.columns if name.lower() not in self._text_columns]
        types: dict[str, str] = {}
        with self._probing() as probe:
            for limit in (2048, None):  # the first rows rule out most columns of text
                if columns:
                    sql = render(
                        "sources/files/lossless_types.sql",
                        rows=self._sql,
                        columns=columns,
                        limit=limit,
                    )
                    types |= dict(execute(probe, sql).fetchall())
                columns = [name for name in columns if types.get(name) != "VARCHAR"]
        return types

    def _open(self, file: Path) -> _Part:
        options, numbers = self._options, frozenset[int]()
        if FORMATS[suffix(file)] == "workbook":
            text = self._scratch.new_file()
            numbers = sheet_as_csv(file, options.sheet, text)
            options = replace(options, delimiter=",", quote=None)
        else:
            text = as_utf8(file, options.encoding, self._scratch)
        if options.skip_footer:
            text = tidy_copy(text, self._scratch, newline="") if text == file else text
            drop_last_lines(text, options.skip_footer)
        head = read_head(text, file, options)
        if head.broken_header:  # DuckDB would take the break in it for the file's kind of line end
            text = tidy_copy(text, self._scratch)
            head = read_head(text, file, options)
        if options.skip_footer is None:
            refuse_footer(text, file, head)
        if head.titles and options.skip_rows is None:
            notify(
                f'Took line {head.layout.skip} of "{file}" as the header, and left out what is '
                "above it. Pass skip_rows to choose another line."
            )
        self._originals[text] = file
        stored = frozenset(name for at, name in enumerate(head.layout.names) if at in numbers)
        return _Part(file, text, head.layout, head.data_start, stored)

    def _inspect(self, probe: DuckDBPyConnection, run: _Run) -> _Run:
        """Check that the reader accepts the run's first rows, and find its local numbers."""
        first, decimal = run.parts[0], self._options.decimal
        names, delimiter = first.layout.names, first.layout.delimiter
        small = run.size <= SMALL_BYTES
        rows = SMALL_BYTES if small else max(200, _FORMAT_SAMPLE_CELLS // len(names))
        survey = partial(
            render, "sources/files/survey.sql", limit=rows, hint=hint_pattern(delimiter, decimal)
        )
        try:
            [(count, hinted)] = execute(probe, survey(rows=self._select([run]))).fetchall()
        except duckdb.InvalidInputException:
            # The reader rejects mixed line ends and lines of spaces. A copy mends only those.
            run = _Run([self._tidied(part) for part in run.parts])
            [(count, hinted)] = execute(probe, survey(rows=self._select([run]))).fetchall()
        run = replace(run, rows=count if small else None)
        columns = [name for name in names if name.lower() not in self._text_columns]
        if not columns or (small and not hinted):
            return run
        seen = self._select([run] if small else self._spread([run], rows)[0])
        stored = {name for part in run.parts for name in part.stored_numbers}
        marks = decimal_marks(probe, seen, columns, stored, delimiter, decimal, first.original)
        return replace(run, marks=marks)

    def _tidied(self, part: _Part) -> _Part:
        text = tidy_copy(part.text, self._scratch)
        self._originals[text] = part.original
        return replace(part, text=text)

    def _spread(self, runs: Sequence[_Run], rows: int) -> tuple[list[_Run], float]:
        """Small files that stand for the runs, and an estimate of the rows that they stand for."""
        size, estimate, samples = sum(run.size for run in runs), 0.0, []
        for run in runs:
            layout, parts = replace(run.parts[0].layout, skip=0), []
            for part in run.parts:
                share = max(1, rows * part.text.stat().st_size // size)
                text = self._scratch.new_file()
                estimate += spread_records(
                    part.text, layout.record_pattern(), part.data_start, share, text
                )
                parts.append(replace(part, text=text, layout=layout))
            samples.append(replace(run, parts=parts))
        return samples, estimate

    def _select(self, runs: Sequence[_Run]) -> Sql:
        readers = []
        for run in runs:
            layout = run.parts[0].layout
            readers.append(
                {
                    "paths": [literal(part.text) for part in run.parts],
                    "layout": layout,
                    "marks": run.marks,
                    "partitions": self._partitions([p.original for p in run.parts], layout.names),
                }
            )
        return render("sources/files/delimited.sql", readers=readers, patterns=PATTERNS)
