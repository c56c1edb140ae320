"""The reading options. Each is the remedy that some refusal names."""

import io
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields

from sqlnb.errors import OptionError


@dataclass(frozen=True)
class FileOptions:
    """How to read a file. None means that the file itself decides."""

    sheet: str | None = None
    """The name of a workbook's sheet."""
    encoding: str | None = None
    """Any text encoding that Python knows, such as "cp1251"."""
    decimal: str | None = None
    """The decimal mark, "." or ","."""
    delimiter: str | None = None
    """The character between cells."""
    quote: str | None = None
    """The character around cells, or "" if cells are never quoted."""
    skip_rows: int | None = None
    """The number of rows above the header."""
    skip_footer: int | None = None
    """The number of non-blank lines below the data."""
    header_rows: int | None = None
    """The number of rows that the header takes. The first of them holds the names."""
    column_names: Sequence[str] | None = None
    """A name for each column of a file that has no header."""

    def __post_init__(self) -> None:
        if self.delimiter == r"\t":  # a shell makes a real tab hard to type
            object.__setattr__(self, "delimiter", "\t")
        if self.decimal not in (None, ".", ","):
            raise OptionError(f'decimal must be "." or ",", not {self.decimal!r}.')
        if self.delimiter is not None and not _is_mark(self.delimiter):
            raise OptionError(f"delimiter must be one ASCII character, not {self.delimiter!r}.")
        if self.quote not in (None, "") and not _is_mark(self.quote):
            raise OptionError(f'quote must be one ASCII character or "", not {self.quote!r}.')
        if self.delimiter == ('"' if self.quote is None else self.quote):
            raise OptionError("delimiter and quote must be different characters.")
        for name in ("skip_rows", "skip_footer", "header_rows"):
            rows = getattr(self, name)
            if rows is not None and (not isinstance(rows, int) or rows < 0):
                raise OptionError(f"{name} must be a whole number, 0 or more, not {rows!r}.")
        if self.column_names is not None:
            object.__setattr__(self, "column_names", _names(self.column_names))
        elif self.header_rows == 0:
            raise OptionError('With no header, name the columns, as in column_names=["a", "b"].')
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding or "utf-8")
        except (LookupError, TypeError):
            raise OptionError(
                f'Unknown encoding {self.encoding!r}. Use a name such as "utf-8" or "cp1252".'
            ) from None

    def allow_only(self, accepted: Collection[str], source: str) -> None:
        """Refuse an option that would change nothing in how a source is read."""
        for option in fields(FileOptions):
            if option.name not in accepted and getattr(self, option.name) is not None:
                raise OptionError(f"{option.name} has no effect on {source}. Leave it out.")


def _names(given: object) -> tuple[str, ...]:
    names = tuple(given) if isinstance(given, Collection) and not isinstance(given, str) else ()
    if not names or not all(isinstance(name, str) and name.strip() for name in names):
        raise OptionError(f"column_names must be a list of names, not {given!r}.")
    if len({name.strip().lower() for name in names}) < len(names):
        raise OptionError("column_names holds a name twice, and SQL ignores letter case.")
    return names


def _is_mark(text: object) -> bool:
    return isinstance(text, str) and len(text) == 1 and text.isascii() and text not in "\r\n\0"
