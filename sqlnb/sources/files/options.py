"""The reading options. Each is the remedy that some refusal names."""

import io
from dataclasses import dataclass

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
        for name, rows in (("skip_rows", self.skip_rows), ("skip_footer", self.skip_footer)):
            if rows is not None and (not isinstance(rows, int) or rows < 0):
                raise OptionError(f"{name} must be a whole number, 0 or more, not {rows!r}.")
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding or "utf-8")
        except (LookupError, TypeError):
            raise OptionError(
                f'Unknown encoding {self.encoding!r}. Use a name such as "utf-8" or "cp1252".'
            ) from None


def _is_mark(text: object) -> bool:
    return isinstance(text, str) and len(text) == 1 and text.isascii() and text not in "\r\n\0"
