"""How models and results print, in a terminal and in a notebook. Users' text is never markup."""

from __future__ import annotations

import html
import io
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

# A terminal would act on control characters, so they are shown as their pictures.
_VISIBLE = {code: 0x2400 + code for code in range(32)} | dict.fromkeys(range(127, 160), 0xFFFD)


def printable(text: str) -> str:
    return text.translate(_VISIBLE)


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def cell(value: Any) -> str:
    if value is None or isinstance(value, bool | str):
        return "" if value is None else printable(str(value))
    if isinstance(value, Integral):
        return f"{int(value):,}"
    if isinstance(value, Real):
        return "" if math.isnan(value) else f"{float(value):,.4f}"
    return printable(str(value))


@dataclass(frozen=True)
class Grid:
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    most: int | None = 40  # rows to show

    def is_numeric(self, column: int) -> bool:
        return any(
            isinstance(row[column], Real) and not isinstance(row[column], bool) for row in self.rows
        )

    def shown(self) -> Iterator[list[str]]:
        for row in self.rows[: self.most]:
            yield [text if len(text) <= 400 else text[:399] + "…" for text in map(cell, row)]
        if hidden := len(self.rows) - len(self.rows[: self.most]):
            yield [f"... {hidden:,} more", *[""] * (len(self.columns) - 1)]


@dataclass(frozen=True)
class Document:
    title: str
    parts: Sequence[str | Grid] = ()
    notices: Sequence[str] = ()

    def __rich_console__(self, console: Any, options: Any) -> Iterator[Any]:
        from rich import box
        from rich.table import Table
        from rich.text import Text

        if self.title:
            yield Text(printable(self.title), style="bold")
        for part in self.parts:
            if isinstance(part, str):
                yield Text(printable(part))
                continue
            table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
            for number, name in enumerate(part.columns):
                justify: Any = "right" if part.is_numeric(number) else "left"
                table.add_column(Text(printable(name)), justify=justify, overflow="fold")
            for row in part.shown():
                table.add_row(*map(Text, row))
            yield from (Text(), table) if self.title else (table,)
        for notice in self.notices:
            yield from (Text(), Text(f"Notice: {printable(notice)}", style="yellow"))

    def text(self) -> str:
        from rich.console import Console

        page = io.StringIO()
        Console(file=page, width=100, force_terminal=False, force_jupyter=False).print(self)
        return "\n".join(line.rstrip() for line in page.getvalue().splitlines())

    def html(self) -> str:
        def element(tag: str, text: str, side: str = "left") -> str:
            return f'<{tag} style="text-align: {side}">{html.escape(text)}</{tag}>'

        def table(grid: Grid) -> str:
            sides = ["right" if grid.is_numeric(n) else "left" for n in range(len(grid.columns))]
            rows = [("th", grid.columns), *(("td", row) for row in grid.shown())]
            lines = ("".join(element(tag, *pair) for pair in zip(row, sides)) for tag, row in rows)
            return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"

        parts = [*self.parts, *(f"Notice: {notice}" for notice in self.notices)]
        body = "".join(
            element("p", part) if isinstance(part, str) else table(part) for part in parts
        )
        return f'<div class="tex2jax_ignore mathjax_ignore">{element("h4", self.title)}{body}</div>'


class Displayed:
    """Prints as the `Document` that it describes itself by."""

    def describe(self) -> Document:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self.describe().text()

    def __rich__(self) -> Document:
        return self.describe()

    def _repr_html_(self) -> str:
        return self.describe().html()
