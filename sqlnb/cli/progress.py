"""The line that shows that a long command is still working."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import duckdb


@contextmanager
def progress(con: duckdb.DuckDBPyConnection) -> Iterator[None]:
    """A line that appears after a second, with the progress of the current query."""
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner

    start = time.monotonic()
    spinner = Spinner("dots")

    def line() -> Any:
        seconds = time.monotonic() - start
        percent = con.query_progress()
        spinner.update(
            text=f"{seconds:.0f} s" + (f", this step {percent:.0f}%" if percent > 0 else "")
        )
        return spinner if seconds > 1 else ""

    with Live(
        get_renderable=line, console=Console(stderr=True), transient=True, redirect_stdout=False
    ):
        yield
