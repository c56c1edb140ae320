"""Reading and writing one model's schema."""

from __future__ import annotations

import random
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar
from uuid import uuid4

import duckdb
import pandas as pd
from duckdb import DuckDBPyConnection as Connection

from sqlnb.core.scorecard import Scorecard
from sqlnb.core.snapshot import Snapshot
from sqlnb.count.batch import Batch
from sqlnb.engine.database import (
    Conflict,
    Database,
    SharedConnection,
    connection_in,
    explained,
    frame_of,
    in_transaction,
    opened,
    rows_of,
    transaction,
)
from sqlnb.engine.execute import plan
from sqlnb.engine.templates import Sql, macros, render
from sqlnb.errors import DatabaseError, ModelError, OptionError, choices
from sqlnb.methods import estimate
from sqlnb.score.macros import TABLE_MACROS, macro_definitions
from sqlnb.store import catalog, tables
from sqlnb.store.ledger import Ledger, without_fingerprints
from sqlnb.store.read import Reader

T = TypeVar("T")
PATIENCE = 30  # seconds to keep retrying while other writers get in first


class Store:
    """With `is_new`, the model goes in the current database. Otherwise it is looked for."""

    def __init__(
        self, con: Connection, name: str, *, is_new: bool = False, owns_connection: bool = False
    ) -> None:
        if not isinstance(name, str) or not name:
            raise OptionError(f"A model's name must be some text, not {name!r}.")
        here = catalog.new_place(con, name)
        self.place = here if is_new else catalog.find_place(con, name)
        self.name = self.place.name
        self.schema = self.place.sql
        self.connection = SharedConnection(con, here.database)
        self.owns_connection = owns_connection
        self._sql = macros("store/statements.sql")
        self._kept: tuple[str, Scorecard] | None = None  # the revision last read or written
        self._due: Callable[[], None] | None = None  # a first write that was put off
        self._writing = threading.RLock()

    @property
    def con(self) -> Connection:
        with self._writing:
            due, self._due = self._due, None
            try:
                if due:
                    due()
            except BaseException:
                self._due = due
                raise
        return self.connection.for_this_thread()

    @property
    def ledger(self) -> Ledger:
        return Ledger(self.con, self.schema)

    # What is there

    def files(self) -> list[Path]:
        """The database files that are open, which no output may overwrite."""
        return [Path(path) for (path,) in rows_of(self.con, macros("store/catalog.sql").files())]

    def prefix(self) -> list[str]:
        """What goes before a table's name in a query: the database too, if it is not in use."""
        is_in_use = catalog.new_place(self.con, self.name).database == self.place.database
        return [self.place.schema] if is_in_use else [self.place.database, self.place.schema]

    def format_version(self) -> int | None:
        """None if there is no such model. Refuses a schema that sqlnb cannot vouch for."""
        if (place := catalog.existing(self.con, self.place)) is None:
            return None
        if (version := catalog.format_version(self.con, place)) is None:
            raise ModelError(
                f'The schema "{place.schema}" was not made by sqlnb, which will not touch it. '
                "Choose another name for the model."
            )
        if version > tables.FORMAT_VERSION:
            raise ModelError(
                f'Model "{self.name}" is stored in format {version}, and this sqlnb knows '
                f"formats up to {tables.FORMAT_VERSION}. Upgrade sqlnb."
            )
        return version

    def require(self) -> None:
        if self.format_version() is None:
            known = catalog.model_names(self.con)
            remedy = (
                choices(self.name, known) if known else "This database has none: fit one first."
            )
            raise ModelError(f'There is no model "{self.name}". {remedy}')

    def require_writable(self) -> None:
        if self.place.is_read_only:
            raise DatabaseError(
                "The database is open read-only. Open it for writing to change a model."
            )

    def require_room(self, replace: bool) -> None:
        self.require_writable()
        if self.format_version() is not None and not replace:
            raise ModelError(
                f'Model "{self.name}" exists already. Pass replace=True to replace it, '
                "or choose another name."
            )

    # Reading

    def table(self, name: str) -> pd.DataFrame:
        return frame_of(self.con, self._sql.everything(self.schema, name))

    def revision(self, con: Connection | None = None) -> str | None:
        """What was last written, or None if the model is gone or the connection is closed."""
        try:
            return plan(con or self.con, self._sql.revision(self.schema)).fetchall()[0][0]
        except (duckdb.CatalogException, duckdb.BinderException, duckdb.ConnectionException):
            return None

    def current(self) -> Scorecard:
        """The model as it is stored now, even if another writer or a rollback has changed it."""
        kept = self._kept
        with explained():
            if kept is None or not (self._due or self.revision() in (None, kept[0])):
                return self.read()
        return kept[1]

    def read(self) -> Scorecard:
        with self._reader() as reader:
            card = reader.card()
            self._kept = reader.info["revision"], card
        return card

    def read_snapshot(self) -> Snapshot:
        with self._reader() as reader:
            return reader.snapshot()

    def read_for(self, other: Store) -> tuple[Snapshot, list[Batch]]:
        """The whole model, to go into another store. Row hashes never leave their database."""
        with self._reader() as reader:
            snapshot = reader.snapshot()
            batches = self.ledger.read()
        is_here = other.place.database == self.place.database and (
            other.con is self.con or self.revision(other.con) == reader.info["revision"]
        )
        if is_here:
            return snapshot, batches
        return snapshot, list(map(without_fingerprints, batches))

    def fingerprints(self) -> pd.DataFrame:
        """Those of every batch, or none if the model is no longer stored."""
        return pd.DataFrame() if self.revision() is None else self.ledger.fingerprints()

    def stored_macros(self) -> dict[str, tuple[list[str], str]]:
        """Each macro's parameters and text, by its name."""
        sql = macros("store/catalog.sql").stored_macros(self.place.database, self.place.schema)
        return {name: (parameters, text) for name, parameters, text in rows_of(self.con, sql)}

    @contextmanager
    def _reader(self) -> Iterator[Reader]:
        with explained(), transaction(self.con):
            self.require()
            try:
                yield Reader(self.con, self.schema)
            except (duckdb.ProgrammingError, LookupError, ValueError, TypeError) as error:
                raise ModelError(
                    f'Model "{self.name}" is damaged: {str(error).splitlines()[0]}. '
                    "Fit it again with replace=True."
                ) from error

    # Writing

    def atomically(self, change: Callable[[], T]) -> T:
        """Run a change in one transaction, and again if another writer got in first."""
        self.require_writable()
        with explained():
            deadline = 0.0 if in_transaction(self.con) else time.monotonic() + PATIENCE
        while True:
            try:
                with explained(), transaction(self.con):
                    return change()
            except Conflict:
                if time.monotonic() > deadline:
                    raise
                time.sleep(random.uniform(0.01, 0.2))

    def create(self, snapshot: Snapshot, batches: Sequence[Batch], replace: bool) -> None:
        self._create(estimate(snapshot), batches, replace)

    def _create(self, card: Scorecard, batches: Sequence[Batch], replace: bool) -> None:
        def change() -> None:
            self.require_room(replace)
            self._write(card, batches, (), fresh=True)

        self.atomically(change)

    def create_when_needed(self, snapshot: Snapshot, batches: Sequence[Batch]) -> None:
        """For a private database, in which nobody can see the tables except through `con`."""
        card = estimate(snapshot)
        self._kept = "", card
        self._due = lambda: self._create(card, batches, replace=False)

    def upgrade(self) -> None:
        """Give a model of an earlier format the tables of this one."""
        self.require()
        if self.format_version() != tables.FORMAT_VERSION:
            if self.place.is_read_only:
                raise ModelError(
                    f'Model "{self.name}" is in an earlier format, which lacks the tables that the '
                    "join reads. Open it for writing once, or copy it to another database."
                )
            self.atomically(lambda: self.write(self.read_snapshot()))

    def write(
        self, snapshot: Snapshot, added: Sequence[Batch] = (), removed: Sequence[str] = ()
    ) -> None:
        """Replace the summary and amend the ledger. Call it within `atomically`."""
        self._write(estimate(snapshot), added, removed, fresh=False)

    def _write(
        self, card: Scorecard, added: Sequence[Batch], removed: Sequence[str], *, fresh: bool
    ) -> None:
        # All that could be refused comes before the first write: the transaction may be the
        # caller's, and then there is no undoing a part of it.
        revision = uuid4().hex
        summary = tables.summary_rows(card, revision)
        stored_macros = macro_definitions(card, self.schema)
        label_type = card.structure.target.sql_type
        rows_of(
            self.con,
            render("store/tables.sql", schema=self.schema, label_type=label_type, fresh=fresh),
        )
        if removed:
            self.ledger.remove(removed)
        self._insert(summary, None)
        for batch in added:
            self._insert(tables.ledger_rows(batch), batch.name)
        rows_of(self.con, stored_macros)
        self._kept = revision, card

    def drop(self) -> None:
        """Remove what sqlnb made. The schema stays if the user has put anything else in it."""

        def change() -> None:
            self.require()
            rows_of(self.con, self._sql.drop_contents(self.schema, TABLE_MACROS, tables.TABLES))
            others = macros("store/catalog.sql").leftovers(self.place.database, self.place.schema)
            if not rows_of(self.con, others):
                rows_of(self.con, self._sql.drop_schema(self.schema))

        self.atomically(change)

    def _insert(self, frames: dict[str, pd.DataFrame], batch: str | None) -> None:
        for table, frame in frames.items():
            if len(frame):
                rows = self.con.from_df(frame)
                rows_of(
                    self.con, self._sql.insert(self.schema, table, Sql(rows.sql_query()), batch)
                )


@contextmanager
def open_store(
    con: Database, name: str, *, keep: bool = True, create: bool = True, read_only: bool = False
) -> Iterator[Store]:
    """A connection that is opened here is closed on failure, or if it is not to be kept."""
    with opened(con, keep=keep, create=create, read_only=read_only) as connection:
        yield Store(connection, name, is_new=create, owns_connection=connection_in(con) is None)


def catalogue(con: Connection) -> pd.DataFrame:
    """Each model's name, method, target and size."""
    summary = macros("store/statements.sql").summary
    rows = [
        (name, *rows_of(con, summary(catalog.find_place(con, name).sql))[0])
        for name in catalog.model_names(con)
    ]
    return pd.DataFrame(rows, columns=["name", "method", "target", "rows", "classes", "features"])
