"""What surrounds every command: the database, progress, notices, and printing the result."""

from __future__ import annotations

import json
import logging
import math
import os
import shutil
import signal
import socket
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd

from sqlnb.cli.flags import in_flags
from sqlnb.engine.database import explained, opened, scratch
from sqlnb.engine.execute import execute, plan_over, tracer
from sqlnb.engine.templates import macros
from sqlnb.engine.workspace import Workspace
from sqlnb.errors import Notice, OptionError
from sqlnb.model import Model
from sqlnb.present.document import Document, printable
from sqlnb.present.rows import fitted
from sqlnb.present.write import write_file
from sqlnb.sources import Reading, RelationSource, Source
from sqlnb.sources.base import Header
from sqlnb.sources.catalog import find_table, name_parts, qualified
from sqlnb.sources.postgres import Postgres, PostgresQuery
from sqlnb.store.store import Store

PREVIEW_ROWS = 20
GRACE = 0.7  # seconds in which to clean up after Ctrl-C


class Session(ExitStack):
    def __init__(
        self, db: Path, name: str, as_json: bool, show_sql: bool, options: dict[str, Any]
    ) -> None:
        super().__init__()
        self.enter_context(_prompt_to_stop())
        self.db, self.name, self.as_json, self.options = db, name, as_json, options
        self._server = options.pop("postgres", None)
        self._progress = self.enter_context(ExitStack())
        self._shows_progress = sys.stderr.isatty() and not show_sql
        self.enter_context(warnings.catch_warnings())
        warnings.simplefilter("always", Notice)
        warnings.showwarning = lambda message, *where, **more: self.notice(str(message))
        self._said: set[str] = set()
        self.enter_context(explained())
        if show_sql:
            handler = logging.StreamHandler(sys.stderr)
            tracer.addHandler(handler)
            tracer.setLevel(logging.DEBUG)
            self.callback(tracer.removeHandler, handler)

    def connect(
        self, *, write: bool = False, create: bool = False, optional: bool = False
    ) -> duckdb.DuckDBPyConnection:
        """The database: read-only unless the command writes, and in memory if it needs none."""
        db = None if optional and not self.db.exists() else self.db
        con = self.enter_context(opened(db, read_only=not write, create=create))
        execute(con, "set enable_progress_bar = true; set enable_progress_bar_print = false")
        if self._shows_progress:
            self._progress.enter_context(_progress(con))
            self.callback(self._progress.close)
        return con

    def model(self, *, write: bool = False) -> Model:
        store = Store(self.connect(write=write), self.name)
        store.read()
        return Model(store)

    def source(self, text: str) -> Any:
        return text if self._server is None else Postgres(self._server, text)

    def rows_for(self, model: Model, text: str) -> Source:
        """The source, opened with its flags, which are then taken out of `options`."""
        reading, self.options = Reading.split(self.options)
        return model.open_rows(self.source(text), reading)

    def notice(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            print(f"Notice: {printable(in_flags(message))}", file=sys.stderr)

    def done(self, message: str) -> None:
        self._progress.close()
        print(printable(message), file=sys.stderr)

    def text(self, text: str) -> None:
        self._progress.close()
        sys.stdout.buffer.write(text.encode())

    def show(self, document: Document, facts: Any) -> None:
        self._progress.close()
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
                write_file(rows, output, [self.db, *(source.header.paths if source else ())])
                self.done(f"Wrote {output}")
            elif sys.stdout.isatty() and not self.as_json:
                self._preview(rows, 10 * PREVIEW_ROWS if is_small else PREVIEW_ROWS)
            else:
                self._pipe(rows)

    def _preview(self, rows: duckdb.DuckDBPyRelation, most: int) -> None:
        first = rows.limit(most + 1).fetchall()
        grid = fitted(list(rows.columns), first[:most], shutil.get_terminal_size().columns)
        self.show(Document("", [grid]), None)
        if len(first) > most or len(grid.columns) < len(rows.columns):
            shown = f"{len(grid.rows)} rows and {len(grid.columns)} of {len(rows.columns)} columns"
            self.done(f"Showing {shown}. For all, use -o FILE or a pipe.")

    def _pipe(self, rows: duckdb.DuckDBPyRelation) -> None:
        # By way of a file, so that a failure prints no half of a table.
        workspace = Workspace()
        path = workspace.folder / "rows"
        plan_over(rows, "result", macros("present/output.sql").copy(str(path), self.as_json))
        self._progress.close()
        with path.open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)

    def check_room(
        self, con: duckdb.DuckDBPyConnection, table: str, source: str, replace: bool
    ) -> None:
        parts = name_parts(table)
        if len(parts) > 1 and parts[-2].lower() in [
            f"nb_{name}".lower() for name in Store(con, self.name).names()
        ]:
            raise OptionError(f'"{table}" is in a model\'s schema. Choose another.')
        if find_table(con, table, Header(())) is None:
            return
        if (read := find_table(con, source, Header(()))) is not None:
            inputs = {
                name_parts(source)[-1],
                source,
                *con.get_table_names(read.relation.sql_query()),
            }
            if parts[-1].lower() in map(str.lower, inputs):
                raise OptionError(
                    f'"{table}" is the input, and is never overwritten. Choose another name.'
                )
        if not replace:
            raise OptionError(f'Table "{table}" exists already. Pass replace=True to replace it.')

    def store(self, rows: Any, table: str, source: Source, *, replace: bool, view: bool) -> None:
        if isinstance(rows, PostgresQuery):
            (rows.to_view if view else rows.to_table)(table, replace=replace)
        else:
            assert isinstance(source, RelationSource)
            try:
                with source.running():
                    plan_over(
                        rows,
                        "result",
                        macros("present/output.sql").create(qualified(name_parts(table)), replace),
                    )
            except (duckdb.CatalogException, duckdb.BinderException) as error:
                raise OptionError(
                    f'Cannot create "{table}": {str(error).splitlines()[0]}'
                ) from None
        self.done(f"Created {table}")


@contextmanager
def _progress(con: duckdb.DuckDBPyConnection) -> Iterator[None]:
    """A line that appears after a second, with the progress of the current query."""
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner

    start, spinner = time.monotonic(), Spinner("dots")

    def line() -> Any:
        seconds, percent = time.monotonic() - start, con.query_progress()
        spinner.update(
            text=f"{seconds:.0f} s" + (f", this step {percent:.0f}%" if percent > 0 else "")
        )
        return spinner if seconds > 1 else ""

    with Live(
        get_renderable=line, console=Console(stderr=True), transient=True, redirect_stdout=False
    ):
        yield


@contextmanager
def _prompt_to_stop() -> Iterator[None]:
    """End the process soon after Ctrl-C, even while DuckDB plans a query or waits for a thread.

    Whatever is half done by then is in a transaction or a temporary file, so nothing is lost.
    """
    receiver, sender = socket.socketpair()
    sender.setblocking(False)

    def watch() -> None:
        with receiver:
            while signals := receiver.recv(16):
                if signal.SIGINT in signals:
                    time.sleep(GRACE)
                    os._exit(130)

    previous = signal.set_wakeup_fd(sender.fileno())
    threading.Thread(target=watch, daemon=True).start()
    with sender:
        try:
            yield
        finally:
            signal.set_wakeup_fd(previous)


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
