"""The one place for temporary files: decoded copies, spilled rows, and drafts beside an output.

They hold the user's rows in the clear, so they do not outlive the process. Each process has one
private folder in each place that it writes to, and holds a lock on a file inside. The folder goes
when its last workspace does, at exit, or on SIGTERM. After SIGKILL the lock is free, which is how
the next run knows to remove it.
"""

import errno
import os
import shutil
import signal
import sys
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import IO
from uuid import uuid4

from duckdb import DuckDBPyRelation as Relation

from sqlnb.engine.execute import plan_over
from sqlnb.engine.templates import Sql, macros
from sqlnb.errors import DatabaseError

_PREFIX = ".sqlnb-"
_LOCK = "sqlnb.lock"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Workspace:
    """A private folder, made on first use, and removed with this object or when its block ends.

    It is in the system's temporary folder, unless `within` names another.
    """

    def __init__(self, within: Path | None = None) -> None:
        self._within = within
        self._removal: weakref.finalize | None = None

    @cached_property
    def folder(self) -> Path:
        root = _root(self._within)
        folder = Path(tempfile.mkdtemp(dir=root.path))
        _in_use.add(folder)
        self._removal = weakref.finalize(self, _release, folder, root)
        _swap_sigterm_handler(signal.SIG_DFL, _terminate)
        return folder

    def path(self, suffix: str = "") -> Path:
        """A name for a new file."""
        return self.folder / f"{uuid4().hex}{suffix}"

    @contextmanager
    def writing(self, suffix: str = "") -> Iterator[Path]:
        """A name for a new file, in a block that reports a full disk as what it is."""
        try:
            yield self.path(suffix)
        except OSError as error:
            if error.errno not in _NO_ROOM:
                raise
            raise DatabaseError(
                f'There is no room for a temporary file in "{tempfile.gettempdir()}". '
                f"Free some space, or set TMPDIR to a larger folder. ({error.strerror})"
            ) from None

    def write(self, rows: Relation) -> Sql:
        """Store some rows, and return the SQL that reads them back."""
        statements = macros("engine/files.sql")
        with self.writing(".parquet") as path:
            plan_over(rows, "result_rows", statements.to_parquet(str(path), len(rows.columns)))
        return statements.from_parquet(str(path))

    def remove(self) -> None:
        if self._removal is not None:
            self._removal()

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *error: object) -> None:
        self.remove()


def spill_folder() -> Path:
    """A `temp_directory` for one database. DuckDB makes it if it spills, and removes it after."""
    return _lasting_root(os.getpid()).path / uuid4().hex


def remove_all() -> None:
    """Remove this process's folders now, because it is about to end without unwinding."""
    for root in list(_roots.values()):
        root.remove()


def remove_abandoned(within: Path | None = None) -> None:
    """Remove what killed processes have left in a folder, and the drafts that it points to."""
    for folder in Path(within or tempfile.gettempdir()).glob(_PREFIX + "*"):
        # A folder that is in use, is another user's or has no lock file fails here, and stays.
        with suppress(OSError), (folder / _LOCK).open("rb+") as lock:
            _hold(lock)
            elsewhere = [link.readlink() for link in folder.iterdir() if link.is_symlink()]
            shutil.rmtree(folder)
            for place in elsewhere:
                remove_abandoned(place)


class _Root:
    """One process's folder in one place. It holds that process's workspaces there."""

    def __init__(self, within: Path) -> None:
        remove_abandoned(within)
        self.path = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=within)).absolute()
        self.process = os.getpid()
        lock = (self.path / "unlocked").open("wb")
        self.remove = weakref.finalize(self, _remove_root, self.path, self.process, lock)
        # The file gets its name only once it is held, so a folder in use never looks abandoned.
        with suppress(OSError):
            _hold(lock)
            os.rename(lock.name, self.path / _LOCK)


_roots: weakref.WeakValueDictionary[tuple[int, Path], _Root] = weakref.WeakValueDictionary()
_in_use: set[Path] = set()


def _root(within: Path | None) -> _Root:
    place = Path(within or tempfile.gettempdir()).absolute()
    root = _roots.get((os.getpid(), place))
    if root is None or not root.path.exists():  # the system may have tidied it away
        root = _roots[os.getpid(), place] = _Root(place)
        if within is not None:
            with suppress(OSError):  # a pointer, for a next run that writes somewhere else
                spill_folder().symlink_to(place)
    return root


@cache
def _lasting_root(process: int) -> _Root:
    return _root(None)


def _release(folder: Path, root: _Root) -> None:
    _in_use.discard(folder)
    if root.process == os.getpid():  # a forked child leaves its parent's files alone
        shutil.rmtree(folder, ignore_errors=True)
    if not _in_use:
        _swap_sigterm_handler(_terminate, signal.SIG_DFL)


def _remove_root(path: Path, process: int, lock: IO[bytes]) -> None:
    lock.close()
    if process == os.getpid():
        shutil.rmtree(path, ignore_errors=True)


def _hold(lock: IO[bytes]) -> None:
    """Lock a file until it is closed or the process ends. Raises OSError if another has it."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(lock.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _swap_sigterm_handler(old: object, new: "signal._HANDLER") -> None:
    """A handler of the application's own is never replaced, and ours lasts only as files do."""
    if signal.getsignal(signal.SIGTERM) == old:
        with suppress(ValueError):  # only the main thread may
            signal.signal(signal.SIGTERM, new)


def _terminate(number: int, frame: object) -> None:
    remove_all()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
