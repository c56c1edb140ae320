"""DuckDB connections: opening them, transactions, tracing, and their errors in plain words."""

import json
import os
import re
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection as Connection

from sqlnb.engine.execute import execute, plan
from sqlnb.engine.templates import macros
from sqlnb.engine.workspace import spill_folder
from sqlnb.errors import DatabaseError, DataError, Error, OptionError, hide_credentials, notify

Database = Connection | str | os.PathLike[str] | None

LOCK_WAIT = 5  # seconds to wait for another process to finish with a database
_DATA_SUFFIXES = {".csv", ".tsv", ".parquet", ".json", ".jsonl", ".ndjson", ".xlsx"}
_FULL = ("no space left", "file too large", "quota exceeded")


class Conflict(DatabaseError):
    """Another transaction changed the same thing first."""


def connection_in(database: Database) -> Connection | None:
    """The caller's connection, even behind a wrapper that forwards to it, as dbt's session does."""
    owner = getattr(getattr(database, "sql", None), "__self__", database)
    return owner if isinstance(owner, Connection) else None


def connect(database: Database, *, read_only: bool = False, create: bool = True) -> Connection:
    """The caller's own connection, a database file, or a private database in memory."""
    if (given := connection_in(database)) is not None:
        return given
    if database is None or database == ":memory:":
        # DuckDB would otherwise spill into the working folder.
        return duckdb.connect(config={"temp_directory": str(spill_folder())})
    if not isinstance(database, str | os.PathLike):
        raise OptionError(
            f"con must be a DuckDB connection or a database path, not {type(database).__name__}."
        )
    path = Path(database).expanduser()
    is_new = not path.exists()
    if is_new and not create:
        raise DatabaseError(f'There is no database "{path}". Check the path, or fit a model first.')
    if is_new and Path(path.name.lower().removesuffix(".gz")).suffix in _DATA_SUFFIXES:
        raise _not_a_database(path)
    con = _open_file(path, read_only or not (is_new or os.access(path, os.W_OK)))
    if not is_new:
        refuse_redefined_functions(con, path)
        # DuckDB opens any data file that it can read as a database in memory, which is then lost.
        if rows_of(con, _sql().file()) == [(None,)]:
            con.close()
            raise _not_a_database(path)
    return con


def _open_file(path: Path, read_only: bool) -> Connection:
    is_new = not path.exists()
    deadline = time.monotonic() + LOCK_WAIT
    while True:
        try:
            return duckdb.connect(path, read_only=read_only)
        except duckdb.Error as error:
            message = str(error).lower()
            if read_only and "different configuration" in message:
                return duckdb.connect(path)  # this process has it open for writing, which will do
            if "in-memory database" in message:
                raise _not_a_database(path) from None
            if is_new and any(phrase in message for phrase in _FULL):
                path.unlink(missing_ok=True)  # half a header would be refused from then on
            if "could not set lock" not in message or time.monotonic() > deadline:
                raise explain(error) or DatabaseError(f'Cannot open "{path}": {error}') from None
        time.sleep(0.1)


def refuse_redefined_functions(con: Connection, path: Path) -> None:
    """A file's macro that is named like a built-in function would run in its place."""
    names = _sql().function_names
    own = {name.lower() for (name,) in rows_of(con, names(built_in=False))}
    if redefined := own and own & {name for (name,) in rows_of(con, names(built_in=True))}:
        con.close()
        raise DatabaseError(
            f'"{path}" has a macro "{min(redefined)}", which would run in place of DuckDB\'s own '
            "function. If you trust the file, rename or drop that macro."
        )


def _not_a_database(path: Path) -> DatabaseError:
    return DatabaseError(f'"{path}" is a data file. Give it as the source, not as the database.')


@contextmanager
def opened(database: Database, *, keep: bool = False, **how: bool) -> Iterator[Connection]:
    """Close a connection that is opened here, unless it is to be kept and all went well.

    A failure leaves no new, empty database behind.
    """
    if (given := connection_in(database)) is not None:
        yield given
        return
    path = Path(database).expanduser() if isinstance(database, str | os.PathLike) else None
    is_new = path is not None and not path.exists()
    con = connect(database, **how)
    try:
        yield con
    except BaseException:
        con.close()  # first, because a database that failed to write answers no more queries
        if path is not None and is_new and path.exists():
            _remove_if_empty(path)
        raise
    if not keep:
        close(con)


def _remove_if_empty(path: Path) -> None:
    with suppress(duckdb.Error), duckdb.connect(path) as con:
        if rows_of(con, _sql().is_empty()) == [(True,)]:
            path.unlink()
            Path(f"{path}.wal").unlink(missing_ok=True)


def write_through(con: Connection) -> None:
    """From now on a commit reaches the database's one file, or fails and changes nothing.

    The setting holds for the whole database, so it is for those that sqlnb has to itself.
    """
    execute(con, _sql().write_through())


def close(con: Connection) -> None:
    """Close a connection, and say if its changes could not be moved from the log to the file."""
    try:
        execute(con, "checkpoint")
    except (duckdb.FatalException, duckdb.IOException) as error:
        notify(
            "The latest changes are in the .wal file beside the database, and not yet in the "
            f"database itself. Keep the two together until it is next opened. {explain(error)}"
        )
    except duckdb.Error:
        pass  # it is closed already, or another connection is at work and will checkpoint
    con.close()


def _sql() -> Any:
    return macros("engine/connection.sql")


class SharedConnection:
    """A DuckDB connection serves one thread at a time, so each other thread gets a cursor."""

    def __init__(self, own: Connection, database: str) -> None:
        self.own = own
        self._database = database
        self._of_thread = threading.local()
        self._of_thread.con = own

    def for_this_thread(self) -> Connection:
        if not hasattr(self._of_thread, "con"):
            with explained():
                cursor = self.own.cursor()
                self._of_thread.con = execute(cursor, _sql().use(self._database))
        return self._of_thread.con


def rows_of(con: Connection, sql: str) -> list[Any]:
    with explained():
        return execute(con, sql).fetchall()


def frame_of(con: Connection, sql: str) -> pd.DataFrame:
    with explained():  # binding first, since that alone does not abort a transaction
        return plan(con, sql).df()


def long_frame(rows: duckdb.DuckDBPyRelation) -> pd.DataFrame:
    """Many rows of text, doubles and BIGINTs.

    Where pandas keeps text in Arrow, it goes there without becoming Python's strings on the way.
    """
    is_arrow = getattr(pd.Index([""]).dtype, "storage", None) == "pyarrow"
    return rows.to_arrow_table().combine_chunks().to_pandas() if is_arrow else rows.df()


def scratch() -> Connection:
    """A private connection, for arithmetic on counts and samples."""
    return _scratch_database(os.getpid()).cursor()


@cache
def _scratch_database(process: int) -> Connection:  # a forked child cannot share its parent's
    return connect(None)


def compute(sql: str, tables: Mapping[str, Mapping[str, Any]]) -> dict[str, np.ndarray]:
    """Run a query over a few small tables, given and returned as columns."""
    with scratch() as con, explained():
        for name, columns in tables.items():
            con.register(name, {key: np.asarray(values) for key, values in columns.items()})
        return columns_of(execute(con, sql))


def columns_of(result: Connection | duckdb.DuckDBPyRelation) -> dict[str, np.ndarray]:
    """A result's columns, with NaN or None for NULL."""

    def unmasked(array: Any) -> np.ndarray:
        if not isinstance(array, np.ma.MaskedArray):
            return array
        return np.where(array.mask, np.array(None if array.dtype == object else np.nan), array.data)

    return {name: unmasked(array) for name, array in result.fetchnumpy().items()}


def in_transaction(con: Connection) -> bool:
    probe = "select system.main.current_transaction_id()"
    return execute(con, probe).fetchall() == execute(con, probe).fetchall()


@contextmanager
def transaction(con: Connection) -> Iterator[None]:
    """All or nothing. A transaction that the caller has open is joined, and left to them."""
    if in_transaction(con):
        yield
        return
    try:
        execute(con, "begin")
        yield
        execute(con, "commit")
    except BaseException:
        with suppress(duckdb.Error):  # a failed commit has already rolled back
            execute(con, "rollback")
        raise


@contextmanager
def explained() -> Iterator[None]:
    """Turn DuckDB's errors into sqlnb's, where the cause is the user's to mend."""
    try:
        yield
    except Exception as error:
        _hide_credentials_in(error)
        if isinstance(error, duckdb.Error) and (known := explain(error)):
            raise known from error
        if isinstance(error, RuntimeError) and str(error) == "Query interrupted":
            raise KeyboardInterrupt from None  # which is how DuckDB passes on Ctrl-C
        raise


def _hide_credentials_in(error: BaseException | None) -> None:
    """A traceback shows an error's causes too, and they may quote a URL."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        if isinstance(error, duckdb.Error):  # its excerpt of the SQL may start within a password
            error.args = (str(error).split("\n\nLINE ")[0],)
        error.args = tuple(hide_credentials(a) if isinstance(a, str) else a for a in error.args)
        error = error.__cause__ or error.__context__


# A phrase of DuckDB's message, and what it means.
_CAUSES = {
    "could not set lock": "The database is locked by another process. Close it there, or wait.",
    "read-only": "The database is open read-only. Open it for writing, or use another one.",
    "different configuration": "This process has the database open in another mode. "
    "Pass that connection as con.",
    "permission denied": "The file cannot be opened. Check its permissions.",
    **dict.fromkeys(_FULL, "The disk is full. Free some space and try again."),
    "not a valid duckdb": "The file is not a DuckDB database. Check the path.",
    "corrupt": "The database is corrupt. Restore it from a backup.",
    "could not read enough bytes": "The database is cut short. Restore it from a backup.",
    "could not read all bytes": "The database is cut short. Restore it from a backup.",
    "already closed": "The connection is closed. Load the model again on an open one.",
    "already been closed": "The connection is closed. Load the model again on an open one.",
    "transaction is aborted": "The connection's transaction has failed. Roll it back first.",
}


def gist(message: str) -> str:
    """The line of DuckDB's message that says what went wrong."""
    if as_json := re.search(r'"exception_message":("(?:[^"\\]|\\.)*")', message):  # errors_as_json
        message = json.loads(as_json[1])
    lines = message.strip().splitlines() or [""]
    # A file system that is written in Python fails with a traceback, which ends in the cause.
    return lines[-1] if lines[0].startswith("Traceback") else lines[0].split("Error: ", 1)[-1]


def explain(error: duckdb.Error) -> Error | None:
    detail = gist(str(error))
    if detail.startswith("sqlnb: "):  # raised by our own SQL
        return DataError(detail.removeprefix("sqlnb: "))
    if isinstance(error, duckdb.ConversionException):
        return DataError(f"A value cannot be read: {detail}")
    if isinstance(error, duckdb.OutOfMemoryException):
        return DatabaseError(f"DuckDB ran out of memory. Raise its memory_limit. ({detail})")
    for phrase, meaning in _CAUSES.items():
        if phrase in detail.lower():
            return DatabaseError(f"{meaning} ({detail})")
    if isinstance(error, duckdb.TransactionException) and "conflict" in detail.lower():
        return Conflict(f"Another writer changed the model first. Try again. ({detail})")
    if isinstance(error, duckdb.IOException | duckdb.FatalException | duckdb.PermissionException):
        return DatabaseError(detail)
    return None
