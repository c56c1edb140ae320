"""Text files as bytes: decoding, tidy copies, and samples that need no full scan."""

import gzip
import mmap
import os
import re
import tempfile
from itertools import islice, pairwise
from pathlib import Path

from sqlnb.errors import DataError, notify

SMALL_BYTES = 2**21  # a file up to this size is inspected whole; a larger one, by samples
ENCODING_REMEDY = 'Pass its encoding, such as encoding="cp1252", or save it as UTF-8.'
_RANGES = 100


class Scratch:
    """A private folder, made on first use and removed with this object."""

    def __init__(self) -> None:
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._files = 0

    def __del__(self) -> None:
        if self._folder:
            self._folder.cleanup()

    def new_file(self) -> Path:
        self._folder = self._folder or tempfile.TemporaryDirectory(prefix="sqlnb-")
        self._files += 1
        return Path(self._folder.name, f"{self._files}.txt")


def as_utf8(path: Path, encoding: str | None, scratch: Scratch) -> Path:
    """The file itself if DuckDB can stream it, and otherwise a decoded copy."""
    zipped = path.suffix.lower() == ".gz"
    with gzip.open(path) if zipped else path.open("rb") as file:
        head = file.read(SMALL_BYTES)
    if not head:
        raise DataError(f'"{path}" is empty. Give a file with a header and rows.')
    if len(head) == SMALL_BYTES and b"\0" not in head:
        head = head[: head.rfind(b"\n") + 1]  # whole characters only
    encoding = encoding or _encoding_of(head, path)
    if encoding == "utf_8" and not zipped:
        return path
    try:
        return tidy_copy(path, scratch, encoding, newline="")
    except UnicodeError as error:
        raise DataError(f'"{path}" is not {encoding} text. {ENCODING_REMEDY}') from error


def _encoding_of(head: bytes, path: Path) -> str:
    wide = b"\0" in head[:4] or head[:2] in (b"\xff\xfe", b"\xfe\xff")
    if not wide and len(head.decode(errors="ignore").encode()) == len(head):
        return "utf_8"  # there is nothing to decode
    from charset_normalizer import from_bytes

    # Other code pages cannot be told from Windows-1252 by the few accents in a table.
    known = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"] if wide else ["cp1252"]
    match = from_bytes(head, cp_isolation=known, threshold=10, preemptive_behaviour=False).best()
    if match is None:
        raise DataError(f'"{path}" is not UTF-8, UTF-16 or Windows-1252. {ENCODING_REMEDY}')
    if match.encoding == "cp1252":
        notify(f'Read "{path}" as Windows-1252. If its letters look wrong, pass encoding.')
    return match.encoding


def tidy_copy(
    path: Path, scratch: Scratch, encoding: str = "utf_8", newline: str | None = None
) -> Path:
    """A UTF-8 copy with no BOM. Unless `newline=""`, lines end in LF and none is only spaces."""
    copy = scratch.new_file()
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with (
        opener(path, "rt", encoding=encoding, newline=newline) as source,
        copy.open("w", encoding="utf-8", newline="") as target,
    ):
        target.write(source.read(1).removeprefix("\ufeff"))
        while block := source.read(SMALL_BYTES) + source.readline():
            target.write(block if newline == "" else re.sub(r"\n[ \t]+(?=\n|\Z)", "\n", block))
    return copy


def last_lines(path: Path) -> list[bytes]:
    """The lines in the last part of a file, with their line ends."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - SMALL_BYTES // 16))
        return file.read().splitlines(keepends=True)


def drop_last_lines(copy: Path, count: int) -> None:
    """Cut `count` lines off a private copy, not counting blank ones."""
    size = copy.stat().st_size
    for line in reversed(last_lines(copy)):
        if count:
            size, count = size - len(line), count - bool(line.strip(b" \t\r\n,;|"))
    os.truncate(copy, size)


def spread_records(path: Path, record: bytes, start: int, rows: int, sample: Path) -> float:
    """Write about `rows` records, from byte ranges spread evenly between `start` and the end.

    Returns an estimate of the records in the file. A range may begin inside a quoted cell,
    so only text that matches the `record` pattern, from the start of a line, is taken.
    """
    pattern = re.compile(rb"(?<![^\r\n])(" + record + rb")(?:\r\n?|\n|\Z)")
    ranges = max(1, min(_RANGES, rows))
    estimate = 0.0
    with (
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
        sample.open("wb") as target,
    ):
        edges = [start + (len(data) - start) * step // ranges for step in range(ranges + 1)]
        for begin, end in pairwise(edges):
            candidates = pattern.finditer(data, begin, min(len(data), end + SMALL_BYTES))
            found = [m[1] for m in islice(candidates, -(-rows // ranges)) if m.start() < end]
            del candidates  # it holds the map open
            # A leading blank line tells DuckDB the line end, whatever the quoted cells hold.
            target.writelines(b"\n" + line.decode(errors="replace").encode() for line in found)
            length = sum(map(len, found)) + len(found)
            estimate += (end - begin) * len(found) / max(length, 1)
    return estimate
