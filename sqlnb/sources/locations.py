"""What a path or a URL says by itself: its format, its compression and its partitions."""

import glob
import os
import re
import sys
from pathlib import PurePath
from urllib.parse import unquote, urlsplit

from sqlnb.errors import hide_credentials

FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".data"), "delimited text"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "JSON"),
    **dict.fromkeys((".parquet", ".pq"), "Parquet"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls"), "a workbook"),
}
# The module that opens each.
COMPRESSIONS = {
    ".gz": "gzip",
    ".bz2": "bz2",
    ".xz": "lzma",
    ".zst": "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd",
}


def is_url(location: str) -> bool:
    return re.match(r"[A-Za-z][\w+.-]+://", location) is not None


def is_path(text: str) -> bool:
    """Whether a string names a file, glob, folder or URL, rather than a table."""
    # `raw.data` is more often a table than a file.
    has_suffix = suffix(text) in FORMATS and (suffix(text) != ".data" or os.path.exists(text))
    return has_suffix or "/" in text or os.sep in text or os.path.isdir(text)


def location_of(path: str | os.PathLike[str]) -> str:
    """A URL as it is, and anything on this machine as a plain path."""
    text = os.fspath(path)
    if text.startswith("file://"):
        return unquote(urlsplit(text, allow_fragments=False).path)
    return os.path.expanduser(text)


def split_query(location: str) -> tuple[str, str]:
    """A location, and any `?key=value` that ends a URL. Another `?` is a glob's wildcard."""
    found = re.search(r"\?[\w.%-]+[=&].*", location) if is_url(location) else None
    return (location[: found.start()], found[0]) if found else (location, "")


def compression(location: str) -> str:
    last = PurePath(split_query(location)[0].lower()).suffix
    return last if last in COMPRESSIONS else ""


def suffix(location: str) -> str:
    """The suffix that names the format: in lower case, and not that of a compression."""
    name = split_query(location)[0].lower().removesuffix(compression(location))
    return PurePath(name).suffix


def partitions(file: str) -> dict[str, str]:
    """The `key=value` folders above a file, with "" for a missing value."""
    # A web server's index writes the `=` as %3D.
    path = hide_credentials(file).replace("%3D", "=") if is_url(file) else PurePath(file).as_posix()
    folders = re.findall(r"([^/=]+)=([^/]*)/", path)
    return {
        unquote(key): "" if value in ("NULL", "__HIVE_DEFAULT_PARTITION__") else unquote(value)
        for key, value in folders
    }


def literal(file: str) -> str:
    """One file as DuckDB must be given it, since it takes every name as a glob."""
    name, query = split_query(file)
    return glob.escape(name if is_url(name) else os.path.abspath(name)) + query
