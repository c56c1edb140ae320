"""Files as bytes: decoding, private copies, and samples that need no full scan."""

import io
import mmap
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import IO

import duckdb
import numpy as np

from sqlnb.engine.execute import execute
from sqlnb.engine.templates import macros
from sqlnb.engine.workspace import Workspace
from sqlnb.errors import DataError, Error, LimitError, notify
from sqlnb.sources.files.failures import ENCODING_REMEDY, TOO_LONG, empty
from sqlnb.sources.locations import COMPRESSIONS, compression, is_url, literal

_BLOCK = 2**17
_NEXT_LINE = re.compile(rb"[\r\n]([^\r\n]+)")
# Other code pages cannot be told from Windows-1252 by the few accents in a table.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


class Copies:
    """Private stand-ins for the files that DuckDB cannot read as they are."""

    def __init__(self, con: duckdb.DuckDBPyConnection, files: Iterable[str]) -> None:
        self.originals = {file: file for file in files}  # of each file that DuckDB is given
        self._con = con
        self._workspace = Workspace()

    @contextmanager
    def writing(self, file: str) -> Iterator[Path]:
        """The name for a new file that stands for `file`."""
        with self._workspace.writing(".txt") as path:
            self.originals[str(path)] = self.originals[file]
            yield path

    @contextmanager
    def reading(self, file: str) -> Iterator[IO[bytes]]:
        """A file's bytes, decompressed. Those of a URL are fetched whole."""
        content: str | IO[bytes] = file
        if is_url(file):
            with self._con.cursor() as probe:
                sql = macros("sources/files/readers.sql").content(literal(file))
                content = io.BytesIO(b"".join(blob for (blob,) in execute(probe, sql).fetchall()))
        try:
            if ending := compression(file):
                content = import_module(COMPRESSIONS[ending]).open(content)
            with open(content, "rb") if isinstance(content, str) else content as stream:
                yield stream
        except Error:
            raise
        except Exception as error:  # each decompressor has errors of its own
            problem = f"{error}. Check that it is whole and may be read."
            if isinstance(error, UnicodeError):
                problem = f"it is not {getattr(error, 'encoding', 'such')} text. {ENCODING_REMEDY}"
            raise DataError(f'Cannot read "{self.originals[file]}": {problem}') from error

    def as_utf8(self, file: str, encoding: str | None, row_ends: bytes, longest: int) -> str:
        """The file itself if DuckDB can stream it, and otherwise a decoded copy."""
        if is_url(file) and encoding is None and compression(file) in ("", ".gz", ".zst"):
            return file
        with self.reading(file) as stream:
            telling = _telling_block(stream, file, row_ends, longest)
        encoding = encoding or _encoding_of(telling, file)
        if encoding in ("ascii", "utf-8", "utf-8-sig") and not compression(file):
            return file
        return self.copy(file, encoding)

    def copy(self, file: str, encoding: str = "utf-8", *, tidy: bool = False) -> str:
        """A UTF-8 copy with no BOM. If `tidy`, its lines end in LF and none is only spaces."""
        with (
            self.reading(file) as stream,
            self.writing(file) as copy,
            copy.open("w", encoding="utf-8", newline="") as target,
        ):
            source = io.TextIOWrapper(stream, encoding, newline=None if tidy else "")
            target.write(source.read(1).removeprefix("\ufeff"))
            while block := source.read(_BLOCK) + source.readline(_BLOCK):
                target.write(re.sub(r"(?m)^[ \t]+$", "", block) if tidy else block)
        return str(copy)


def _telling_block(stream: IO[bytes], file: str, row_ends: bytes, longest: int) -> bytes:
    """The first block that is not ASCII, or else the first. A row past `longest` is refused."""
    telling = b""
    unbroken = 0
    while block := stream.read(_BLOCK):
        if not telling or (telling.isascii() and not block.isascii()):
            telling = block
        unbroken = 0 if any(end in block for end in row_ends) else unbroken + len(block)
        if unbroken > longest:
            raise LimitError(f'Cannot read "{file}". {TOO_LONG}')
    if not telling:
        raise empty(file)
    return telling


def _encoding_of(block: bytes, file: str) -> str:
    import chardet

    found = chardet.detect(block, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
    if found == "cp1252":
        notify(f'Read "{file}" as Windows-1252. If its letters look wrong, pass encoding.')
    return found or "utf-8"


def last_lines(path: Path) -> list[bytes]:
    """The lines in the last part of a file, with their line ends."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _BLOCK))
        return file.read().splitlines(keepends=True)


def drop_last_lines(copy: Path, count: int) -> None:
    """Cut `count` lines off a private copy, not counting blank ones."""
    size = copy.stat().st_size
    for line in reversed(last_lines(copy)):
        if count:
            size -= len(line)
            count -= bool(line.strip(b" \t\r\n,;|"))
    os.truncate(copy, size)


def random_lines(path: str, start: int, count: int, random: np.random.Generator) -> list[bytes]:
    """The lines that follow `count` random places between `start` and the end, in file order."""
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        places = np.sort(random.integers(min(start, len(data) - 1), len(data), count)).tolist()
        found = (_NEXT_LINE.search(data, place) for place in places)
        return list({match.start(): match[1] for match in found if match}.values())
