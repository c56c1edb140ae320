"""Files that appear whole or not at all, and that are on the disk once they have appeared."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import duckdb

from sqlnb.engine.workspace import Workspace
from sqlnb.errors import DatabaseError, DataError, OptionError

PathName = str | os.PathLike[str]


@contextmanager
def replacing(path: PathName, inputs: Iterable[PathName] = ()) -> Iterator[Path]:
    """Yield a temporary path, whose file replaces `path` only if the block succeeds."""
    target = Path(os.path.realpath(os.path.expanduser(path)))
    # Beside the target, since only a rename within one file system is atomic.
    with _blaming(path), Workspace(within=target.parent) as workspace:
        if target.exists():
            _require_replaceable(path, target, inputs)
        draft = workspace.path(Path(path).suffix)
        try:
            yield draft
        except (duckdb.Error, DatabaseError) as error:
            if draft.stem not in str(error):
                raise
            raise OSError(str(error).rpartition(": ")[2].rstrip(")")) from error
        _sync(draft)
        if target.exists():
            shutil.copymode(target, draft)
        os.replace(draft, target)
        with suppress(OSError):  # not every system can sync a folder
            _sync(target.parent, os.O_RDONLY)


def write_texts(folder: PathName, texts: Mapping[str, str]) -> list[Path]:
    """Write some files, given by name, into a folder: all of them, or none."""
    folder = Path(folder).expanduser()
    new_folders = [place for place in (folder, *folder.parents) if not place.exists()]
    try:
        with _blaming(folder), ExitStack() as drafts:
            folder.mkdir(parents=True, exist_ok=True)
            for name, text in texts.items():
                draft = drafts.enter_context(replacing(folder / name))
                draft.write_text(text, encoding="utf-8", newline="")
                _sync(draft)  # so that no file takes its place before the last is safe
    except BaseException:
        with suppress(OSError):
            for place in new_folders:
                place.rmdir()
        raise
    return [folder / name for name in texts]


def _require_replaceable(path: PathName, target: Path, inputs: Iterable[PathName]) -> None:
    if not target.is_file():
        raise OptionError(f'"{path}" is not a regular file. Give a file name.')
    if any(os.path.exists(source) and target.samefile(source) for source in inputs):
        raise OptionError(f'"{path}" is also an input. Write to another file.')
    if not os.access(target, os.W_OK):
        raise OptionError(f'"{path}" is read-only. Write to another file.')
    if os.path.exists(f"{target}.wal"):  # DuckDB would replay that log into the new file
        raise OptionError(
            f'"{path}" is a database that is in use, or was not closed. '
            "Open and close it first, or write to another file."
        )


def _sync(path: Path, mode: int = os.O_RDWR) -> None:
    descriptor = os.open(path, mode)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _blaming(path: PathName) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DataError(
            f'Cannot write "{path}": {error.strerror or error}. '
            "Check that its folder exists, may be written to and has room."
        ) from error
