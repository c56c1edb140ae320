"""What a command prints: results on stdout, and notices and progress on stderr."""

from __future__ import annotations

import json
import math
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd

from sqlnb.cli.flags import in_flags
from sqlnb.cli.progress import progress
from sqlnb.engine.database import explained, scratch
from sqlnb.engine.execute import plan_over
from sqlnb.engine.templates import macros
from sqlnb.engine.workspace import Workspace
from sqlnb.present.document import Document, printable, printable_lines
from sqlnb.present.formats import write_exact_csv, write_file, write_json
from sqlnb.present.rows import fitted
from sqlnb.sources import RelationSource, Source
from sqlnb.sources.postgres import PostgresQuery

PREVIEW_ROWS = 20


class Printer:
    def __init__(self, databases: list[Path], as_json: bool) -> None:
        self.as_json = as_json
        self._databases = databases  # which no result may overwrite
        self._progress = ExitStack()
        self._said: set[str] = set()

    def start_progress(self, con: duckdb.DuckDBPyConnection) -> None:
        self._progress.enter_context(progress(con))

    def stop_progress(self) -> None:
        self._progress.close()

    def notice(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            print(f"Notice: {printable(in_flags(message))}", file=sys.stderr)

    def done(self, message: str) -> None:
        self.stop_progress()
        print(printable(message), file=sys.stderr)

    def text(self, text: str) -> None:
        """Exact in a pipe. A terminal is shown any control characters, and does not obey them."""
        self.stop_progress()
        sys.stdout.buffer.write((printable_lines(text) if sys.stdout.isatty() else text).encode())
        sys.stdout.buffer.flush()

    def show(self, document: Document, facts: Any) -> None:
        self.stop_progress()
        page = Document(document.title, document.parts)
        if self.as_json:
            print(json.dumps(_plain(facts), indent=2, default=str, allow_nan=False))
        elif sys.stdout.isatty():
            from rich.console import Console

            Console().print(page)
        else:
            print(page.text())
        sys.stdout.flush()
        for notice in document.notices:
            self.notice(notice)

    def table(self, rows: Any, output: Path | None = None, source: Source | None = None) -> None:
        """Write rows to a file, as CSV to a pipe, or the first few to a terminal."""
        is_small = isinstance(rows, pd.DataFrame)
        if is_small:
            rows = scratch().from_df(rows)
        elif isinstance(rows, PostgresQuery):
            rows = rows.relation()
        with source.running() if isinstance(source, RelationSource) else explained():
            if output is not None:
                write_file(
                    rows, output, [*self._databases, *(source.header.paths if source else ())]
                )
                self.done(f"Wrote {output}")
            elif sys.stdout.isatty() and not self.as_json:
                self._preview(rows, 10 * PREVIEW_ROWS if is_small else PREVIEW_ROWS)
            else:
                self._pipe(rows)

    def _preview(self, rows: duckdb.DuckDBPyRelation, most: int) -> None:
        first = plan_over(
            rows, "result_rows", macros("present/output.sql").first(most + 1)
        ).fetchall()
        grid, columns = fitted(list(rows.columns), first[:most], shutil.get_terminal_size().columns)
        self.show(Document("", [grid]), None)
        if len(first) > most or columns < len(rows.columns):
            shown = f"{len(grid.rows)} rows and {columns} of {len(rows.columns)} columns"
            self.done(f"Showing {shown}. For all, use -o FILE or a pipe.")

    def _pipe(self, rows: duckdb.DuckDBPyRelation) -> None:
        # By way of a file, so that a failure prints no half of a table.
        with Workspace() as workspace:
            path = workspace.path()
            if self.as_json:
                write_json(rows, path, as_array=True)
            else:
                write_exact_csv(rows, path)
            with path.open(encoding="utf-8", newline="") as file:
                while text := file.read(2**20):
                    self.text(text)


def _plain(value: Any) -> Any:
    """JSON has no NaN and no tables."""
    if isinstance(value, pd.DataFrame):
        value = value.to_dict("records")
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
