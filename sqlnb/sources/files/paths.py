"""From a path, glob or folder to its files, their format and their Hive partitions."""

import glob
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import unquote

from sqlnb.errors import DataError

FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), "delimited"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "json"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls"), "workbook"),
}


def suffix(path: str | Path) -> str:
    """The suffix that names the format: lower case, and not .gz."""
    return Path(str(path).lower().removesuffix(".gz")).suffix


def is_path(text: str) -> bool:
    """Whether a string names a file, glob or folder, rather than a table."""
    return suffix(text) in FORMATS or "/" in text or os.sep in text or os.path.isdir(text)


def find_files(path: str) -> tuple[str, list[Path]]:
    """The format and the files, in name order. An existing name is never taken as a glob."""
    path = os.path.expanduser(path)
    if os.path.isfile(path):
        files = [Path(path)]
    else:
        matches = [path] if os.path.isdir(path) else glob.glob(_pattern(path), recursive=True)
        files = sorted({file for match in matches for file in _data_files(Path(match))})
    if not files:
        problem = "holds no data files" if os.path.isdir(path) else "matches no file"
        raise DataError(f'"{path}" {problem}. Check the path; the working folder is {Path.cwd()}.')
    examples = {FORMATS.get(suffix(file), ""): file for file in files}
    if "" in examples:
        raise DataError(f'"{path}" has no known suffix. Use one of {", ".join(FORMATS)}.')
    if len(examples) > 1:
        first, second, *_ = examples.values()
        raise DataError(
            f'"{path}" mixes formats, such as "{first}" and "{second}". '
            f"Choose one with a glob that ends in *{first.suffix}."
        )
    return next(iter(examples)), files


def _pattern(path: str) -> str:
    """The glob, with any brackets in the folder that it starts from taken literally."""
    folder = next((parent for parent in Path(path).parents if os.path.isdir(parent)), Path())
    return str(glob.escape(str(folder)) / Path(path).relative_to(folder))


def _data_files(match: Path) -> Iterable[Path]:
    """Leaves out what writers keep beside data: _SUCCESS, _delta_log/, .crc and ~$ lock files."""
    for file in match.rglob("*") if match.is_dir() else [match]:
        hidden = any(part[0] in "_." and "=" not in part for part in file.relative_to(match).parts)
        if suffix(file) in FORMATS and file.is_file() and not (hidden or file.name[:2] == "~$"):
            yield file


def partitions_of(path: str, files: Sequence[Path]) -> dict[Path, dict[str, str | None]]:
    """Each file's `key=value` folders. A file that is named outright has none."""
    found: dict[Path, dict[str, str | None]] = {file: {} for file in files}
    if not os.path.isfile(os.path.expanduser(path)):
        for file in files:
            for key, value in re.findall(r"([^/=]+)=([^/]*)/", file.as_posix()):
                missing = value in ("", "NULL", "__HIVE_DEFAULT_PARTITION__")
                found[file][unquote(key)] = None if missing else unquote(value)
    return found


def literal(path: Path) -> str:
    """The path as DuckDB must be given it, since it takes every path as a glob."""
    return glob.escape(str(path.absolute()))
