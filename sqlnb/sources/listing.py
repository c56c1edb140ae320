"""From paths, globs, folders and URLs to their data files, each of them once."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

import duckdb
from duckdb import DuckDBPyConnection as Connection

from sqlnb.engine.database import gist
from sqlnb.engine.execute import execute
from sqlnb.engine.templates import render
from sqlnb.errors import DataError, notify
from sqlnb.sources.locations import (
    FORMATS,
    compression,
    is_url,
    literal,
    partitions,
    split_query,
    suffix,
)

# A table format keeps deleted and replaced rows in its data files. Its log gives it away.
_LOGS = {
    "a Delta": "_delta_log/*.json",
    "an Iceberg": "metadata/*.metadata.json",
    "a Hudi": ".hoodie/*.properties",
}


@dataclass(frozen=True)
class Listing:
    """The files of one source, in reading order, each with the values of its partitions."""

    format: str
    files: dict[str, dict[str, str]]


def list_files(con: Connection, locations: Sequence[str]) -> Listing:
    """Locations keep their order, and the files of each are in name order."""
    files = _once([file for location in locations for file in _data_files(con, location)])
    examples = {FORMATS[suffix(file)]: file for file in files}
    if len(examples) > 1:
        first, second, *_ = examples.values()
        raise DataError(
            f'"{locations[0]}" mixes formats, such as "{first}" and "{second}". '
            f"Choose one with a glob that ends in *{suffix(first)}{compression(first)}."
        )
    # A file that is named outright has no partitions.
    is_named = len(locations) == 1 and _is_one_file(con, locations[0])
    folders = {file: {} if is_named else partitions(file) for file in files}
    return Listing(FORMATS[suffix(files[0])], folders)


def is_delta(con: Connection, location: str) -> bool:
    """Whether a location is the folder of a Delta table."""
    if not is_url(location):
        return Path(location, "_delta_log").is_dir()
    if suffix(location) in FORMATS or glob.has_magic(location):
        return False
    return bool(_listable(con, f"{location.rstrip('/')}/{_LOGS['a Delta']}"))


def _data_files(con: Connection, location: str) -> list[str]:
    """An existing name is never taken as a glob."""
    if _is_one_file(con, location):
        if suffix(location) not in FORMATS:
            raise DataError(
                f'"{location}" has no known suffix. Use one of {", ".join(FORMATS)}, '
                "or give a query that reads it, such as from read_csv('...')."
            )
        # DuckDB may spell a URL in its own way, and reports on it by that name.
        if found := _remote_names(con, literal(location)) if is_url(location) else [location]:
            return found
        raise DataError(f'"{location}" matches no file. Check the URL.')
    root, pattern = _split_glob(location)
    found = _remote_files(con, location) if is_url(location) else _local_files(root, pattern)
    _refuse_table_formats(con, location, root, found)
    files = sorted((file for file in found if not _is_hidden(file, root, pattern)), key=Path)
    data = [file for file in files if suffix(file) in FORMATS]
    if not data:
        problem = "holds no data files" if files or os.path.isdir(location) else "matches no file"
        place = "" if is_url(location) else f"; the working folder is {Path.cwd()}"
        raise DataError(f'"{location}" {problem}. Check the path{place}.')
    if others := [file for file in files if suffix(file) not in FORMATS]:
        more = f" and {len(others) - 1:,} more" if len(others) > 1 else ""
        notify(f'Left out "{others[0]}"{more}: the suffix names no format that can be read.')
    return data


def _is_one_file(con: Connection, location: str) -> bool:
    if not is_url(location):
        return os.path.isfile(location)
    name, query = split_query(location)
    if glob.has_magic(name) or name.endswith("/"):
        return False
    if name.lower().startswith(("http://", "https://")):
        return True
    # Spark names its folders like files.
    return suffix(name) in FORMATS and not _listable(con, f"{name}/*{query}")


def _split_glob(location: str) -> tuple[str, str]:
    """The folder that a glob starts from, and the rest of it."""
    if is_url(location):
        name = split_query(location)[0]
        root = re.split(r"/[^/]*[*?[]", name)[0].rstrip("/")
        return root, name[len(root) :].strip("/")
    path = Path(location)
    folder = next((place for place in (path, *path.parents) if os.path.isdir(place)), Path())
    return str(folder), "/".join(path.relative_to(folder).parts)


def _local_files(root: str, pattern: str) -> list[str]:
    try:
        return list({str(file) for file in _walk(Path(root), PurePosixPath(pattern).parts, ())})
    except OSError as error:
        raise DataError(f'Cannot list "{error.filename}": {error.strerror}.') from None


def _walk(path: Path, pattern: tuple[str, ...], above: tuple[Path, ...]) -> Iterator[Path]:
    """The files at or under what a glob's parts match. Links are followed, but not in a circle."""
    if not path.is_dir():
        if pattern in ((), ("**",)):
            yield path
        return
    if (real := path.resolve()) in above:
        return
    part = pattern[0] if pattern else "**"
    if part == "**" and pattern[1:]:
        yield from _walk(path, pattern[1:], above)
    for entry in path.iterdir():
        if fnmatch(entry.name, part) and (part[0] == "." or entry.name[0] != "."):
            yield from _walk(entry, pattern if part == "**" else pattern[1:], (*above, real))


def _remote_files(con: Connection, location: str) -> list[str]:
    name, query = split_query(location)
    name = name.rstrip("/")
    patterns = [name] if glob.has_magic(name) else []
    if "**" not in name:  # DuckDB takes only one
        patterns.append(f"{name}/**")
    names = {found for pattern in patterns for found in _remote_names(con, pattern + query)}
    folders = {found.rpartition("/")[0] for found in names}  # which some stores list as well
    return [found for found in names - folders if not found.endswith("/")]


def _remote_names(con: Connection, pattern: str) -> list[str]:
    with con.cursor() as probe:  # a failure must not abort the caller's transaction
        try:
            found = execute(probe, render("sources/listing.sql", pattern=pattern)).fetchall()
        except duckdb.Error as error:
            raise DataError(f'Cannot reach "{pattern}": {gist(str(error))}') from None
    return [name for (name,) in found]


def _listable(con: Connection, pattern: str) -> list[str]:
    """What matches a glob, or nothing if the store will not list: some echo the glob instead."""
    try:
        return [name for name in _remote_names(con, pattern) if "*" not in name]
    except DataError:
        return []


def _is_hidden(file: str, root: str, pattern: str) -> bool:
    """Whether a writer keeps it beside the data, as it does _temporary/, .crc and ~$ locks.

    A name that the glob spells out is wanted, and so is `_a.csv` for `*.csv`.
    """
    parts = pattern.split("/")
    asked = [part for part in parts if part.startswith(("_", "."))]
    if suffix(pattern) in FORMATS:
        asked.append(f"_{parts[-1]}")
    below = Path(split_query(file)[0]).parts[len(Path(root).parts) :]
    return any(
        name.startswith(("_", ".", "~$"))
        and "=" not in name
        and not any(fnmatch(name, part) for part in asked)
        for name in below
    )


def _refuse_table_formats(con: Connection, location: str, root: str, files: list[str]) -> None:
    """Look for a log in each folder that the files are under."""
    above = {str(place) for f in files if not is_url(f) for place in Path(f).resolve().parents}
    for kind, log in _LOGS.items():
        tables = [place for place in above if glob.glob(log, root_dir=place)]
        if is_url(location):
            logs = [file for file in files if PurePosixPath(file).match(log)]
            for depth in range(re.split("://|@", root)[-1].count("/") + 1):
                place = root.rsplit("/", depth)[0]
                logs += _listable(con, f"{place}/{log}{split_query(location)[1]}")
            tables = [found.rsplit("/", 2)[0] for found in logs]
        if tables:
            remedy = (
                f'Give its folder, "{tables[0]}", and choose rows with where.'
                if kind == "a Delta"
                else "Give a query or a view that reads it as a table, or export it to Parquet."
            )
            raise DataError(
                f'"{location}" holds files of {kind} table, whose deleted rows they keep. {remedy}'
            )


def _once(files: list[str]) -> list[str]:
    """Each file under one name: its own, if links lead to it as well."""
    names: dict[str, str] = {}
    for file in files:
        real = file if is_url(file) else os.path.realpath(file)
        if real not in names or _links(file) < _links(names[real]):
            names[real] = file
    kept = set(names.values())
    for file in kept:
        if (ending := compression(file)) and (plain := file[: -len(ending)]) in kept:
            raise DataError(
                f'"{file}" may hold the same rows as "{plain}". Choose one of them with a glob.'
            )
    return [file for file in dict.fromkeys(files) if file in kept]


def _links(file: str) -> int:
    return sum(place.is_symlink() for place in (Path(file), *Path(file).parents))
