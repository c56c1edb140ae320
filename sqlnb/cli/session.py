"""What surrounds every command: its database, its source, its options and its output."""

from __future__ import annotations

import logging
import sys
import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import duckdb

from sqlnb.cli.output import Printer
from sqlnb.cli.signals import stopping_promptly
from sqlnb.engine.database import explained, opened, scratch, write_through
from sqlnb.engine.execute import execute, tracer
from sqlnb.engine.warehouse import attach_warehouse, limit_resources
from sqlnb.engine.workspace import remove_abandoned
from sqlnb.errors import Notice, OptionError
from sqlnb.model import Model
from sqlnb.present.document import printable_lines
from sqlnb.present.models import model_facts
from sqlnb.sources import Reading, Source
from sqlnb.sources.postgres import Postgres
from sqlnb.store.store import Store

_RESOURCES = ("memory_limit", "threads")


class _Harmless(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable_lines(record.getMessage())


class Session(ExitStack):
    def __init__(
        self, db: Path, name: str, as_json: bool, show_sql: bool, options: dict[str, Any]
    ) -> None:
        super().__init__()
        self.db = db
        self.name = name
        self.options = options
        self._server = options.pop("postgres", None)
        self._warehouse = options.pop("warehouse", None)
        self._resources = {name: options.pop(name) for name in _RESOURCES if name in options}
        if self._server and self._warehouse:
            raise OptionError("Give either --postgres or --warehouse, not both.")
        self.out = Printer([db, self._warehouse] if self._warehouse else [db], as_json)
        self._shows_progress = sys.stderr.isatty() and not show_sql
        self.enter_context(stopping_promptly())
        remove_abandoned()
        self.enter_context(warnings.catch_warnings())
        warnings.simplefilter("always", Notice)
        warnings.showwarning = lambda message, *where, **more: self.out.notice(str(message))
        self.enter_context(explained())
        if show_sql:
            handler = logging.StreamHandler(sys.stderr)
            handler.setFormatter(_Harmless())
            tracer.addHandler(handler)
            self.callback(tracer.setLevel, tracer.level)
            tracer.setLevel(logging.DEBUG)
            self.callback(tracer.removeHandler, handler)

    def connect(
        self, *, write: bool = False, create: bool = False, optional: bool = False
    ) -> duckdb.DuckDBPyConnection:
        """The database: read-only unless the command writes, and in memory if it needs none."""
        db = None if optional and not self.db.exists() else self.db
        con = self.enter_context(opened(db, read_only=not write, create=create))
        if write:
            write_through(con)
        if self._resources:
            limit_resources(con, self._resources)
            limit_resources(scratch(), self._resources)
        if self._warehouse:
            attach_warehouse(con, self._warehouse)
        execute(con, "set enable_progress_bar = true; set enable_progress_bar_print = false")
        if self._shows_progress:
            self.out.start_progress(con)
            self.callback(self.out.stop_progress)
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

    def show_model(self, model: Model) -> None:
        self.out.show(model.describe(), model_facts(model.name, model.card))
