"""Reading and writing one model's schema."""

from __future__ import annotations

import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

import duckdb
import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection as Connection

from sqlnb.core.scorecard import Scorecard
from sqlnb.core.snapshot import Snapshot
from sqlnb.core.tally import CLASSES, COUNTS, MOMENTS, Tally, pool
from sqlnb.count.batch import Batch
from sqlnb.engine.database import Conflict, Database, explained, in_transaction, opened, transaction
from sqlnb.engine.execute import execute, plan
from sqlnb.engine.templates import Sql, macros, render
from sqlnb.errors import DatabaseError, ModelError, OptionError, choices
from sqlnb.methods import estimate
from sqlnb.score.explain import explain_sql
from sqlnb.score.predict import Output, predict_sql
from sqlnb.sources.catalog import qualified
from sqlnb.store import tables
from sqlnb.store.encoding import decode

T = TypeVar("T")
PATIENCE = 30  # seconds to keep retrying while other writers get in first


class Store:
    def __init__(self, con: Connection, name: str, *, owns_connection: bool = False) -> None:
        if not isinstance(name, str) or not name:
            raise OptionError(f"A model's name must be some text, not {name!r}.")
        self.con, self.name, self.owns_connection = con, name, owns_connection
        self._sql = macros("store/statements.sql")
        [(self.database, self._read_only)] = self._rows(self._sql.place())
        self._card: Scorecard | None = None  # as last read or written
        self._revision: str | None = None
        self.schema = qualified([self.database, f"nb_{name}"])

    # What is there

    def names(self) -> list[str]:
        """Every model in the database."""
        return [
            schema[3:] for (schema,) in self._rows(self._sql.schemas()) if self._is_model(schema)
        ]

    def _is_model(self, schema: str) -> bool:
        query = self._sql.maker(qualified([self.database, schema]))
        with explained():
            try:  # binding alone does not abort a transaction
                return (tables.MAKER,) in plan(self.con, query).fetchall()
            except (duckdb.CatalogException, duckdb.BinderException):
                return False

    def catalogue(self) -> pd.DataFrame:
        """Each model's name, method, target and size."""
        stores = [Store(self.con, name) for name in self.names()]
        rows = [(store.name, *self._rows(self._sql.summary(store.schema))[0]) for store in stores]
        return pd.DataFrame(
            rows, columns=["name", "method", "target", "rows", "classes", "features"]
        )

    def files(self) -> list[Path]:
        """The database files that are open, which no output may overwrite."""
        return [Path(path) for (path,) in self._rows(self._sql.files())]

    def exists(self) -> bool:
        """Whether the model does. Refuses a schema of its name that is not a model."""
        for (schema,) in self._rows(self._sql.schemas()):
            if schema[3:].encode().lower() == self.name.encode().lower():  # as DuckDB: ASCII only
                if not self._is_model(schema):
                    raise ModelError(
                        f'The schema "{schema}" was not made by sqlnb, which will not touch it. '
                        "Choose another name for the model."
                    )
                return True
        return False

    def require(self) -> None:
        if not self.exists():
            known = self.names()
            remedy = (
                choices(self.name, known) if known else "This database has none: fit one first."
            )
            raise ModelError(f'There is no model "{self.name}". {remedy}')

    def require_writable(self) -> None:
        if self._read_only:
            raise DatabaseError(
                "The database is open read-only. Open it for writing to change a model."
            )

    def require_room(self, replace: bool) -> None:
        self.require_writable()
        if self.exists():
            if not replace:
                raise ModelError(
                    f'Model "{self.name}" exists already. Pass replace=True to replace it, '
                    "or choose another name."
                )
            self.require_known_format()

    def require_known_format(self) -> None:
        for (version,) in self._rows(self._sql.format_version(self.schema)):
            if version > tables.FORMAT_VERSION:
                raise ModelError(
                    f'Model "{self.name}" is stored in format {version}, and this sqlnb knows '
                    f"formats up to {tables.FORMAT_VERSION}. Upgrade sqlnb."
                )

    # Reading

    def table(self, name: str) -> pd.DataFrame:
        return self._frame(self._sql.everything(self.schema, name))

    def revision(self) -> str | None:
        """What was last written, or None if the model is gone or the connection is closed."""
        try:
            return plan(self.con, str(self._sql.revision(self.schema))).fetchall()[0][0]
        except (duckdb.CatalogException, duckdb.BinderException, duckdb.ConnectionException):
            return None

    def current(self) -> Scorecard:
        """The model as it is stored now, even if another writer or a rollback has changed it."""
        with explained():
            if self._card is None or self.revision() not in (None, self._revision):
                return self.read()
        return self._card

    def _keep(self, card: Scorecard, revision: str) -> Scorecard:
        self._card, self._revision = card, revision
        return card

    def read(self) -> Scorecard:
        with explained(), transaction(self.con):  # every table from one moment
            self.require()
            self.require_known_format()
            try:
                info = self.table("info").iloc[0]
                return self._keep(estimate(self._snapshot(info)), info["revision"])
            except (duckdb.CatalogException, LookupError, ValueError, TypeError) as error:
                raise self._damaged(str(error).splitlines()[0]) from error

    def read_whole(self) -> tuple[Snapshot, list[Batch]]:
        with explained(), transaction(self.con):
            return self.read().snapshot, self.batches()

    def _snapshot(self, info: pd.Series) -> Snapshot:
        features = self.table("features").sort_values("position")["specification"]
        structure = replace(decode(info["structure"]), features=tuple(map(decode, features)))
        classes = self.table("classes").sort_values("position", ignore_index=True)
        classes["class"] = classes["label_text"]
        counts, moments = (
            self._frame(self._sql.labelled(self.schema, t)) for t in ("counts", "moments")
        )
        tally = Tally(classes[CLASSES], counts, pool(moments[MOMENTS]))
        outputs = dict(zip(classes["class"], classes["output_column"]))
        return Snapshot(structure, decode(info["settings"]), tally, outputs)

    def fingerprints(self) -> np.ndarray:
        """Those of every batch, or none if the model is no longer stored."""
        if self.revision() is None:
            return np.array([], dtype=np.int64)
        return self._frame(self._sql.fingerprints(self.schema))["fingerprint"].to_numpy()

    def batches(self, names: Sequence[str] | None = None) -> list[Batch]:
        """Whole batches, oldest first: all of them, or those named."""

        def by_batch(query: Sql) -> Callable[[str], pd.DataFrame]:
            found = self._frame(query if names is None else self._sql.of_batches(query, names))
            rows = found.groupby("batch").indices
            return lambda name: found.iloc[rows.get(name, [])].reset_index(drop=True)

        if names is not None and not names:
            return []
        counts, prints = (
            by_batch(self._sql.everything(self.schema, t)) for t in ("batch_counts", "fingerprints")
        )
        moments = by_batch(self._sql.labelled(self.schema, "moments"))
        batches = []
        for entry in self.table("batches").sort_values("learned_at").itertuples():
            if names is None or entry.batch in names:
                own = counts(entry.batch)
                is_class = own["feature"].isna()
                tally = Tally(
                    own[is_class][CLASSES], own[~is_class][COUNTS], moments(entry.batch)[MOMENTS]
                )
                batches.append(
                    Batch(
                        entry.batch,
                        tally,
                        prints(entry.batch)[["class", "fingerprint"]],
                        bool(entry.fully_fingerprinted),
                        int(entry.unlabelled),
                        entry.learned_at,
                        None if pd.isna(entry.pooled_into) else entry.pooled_into,
                    )
                )
        return batches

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

    def create(self, snapshot: Snapshot, batches: Sequence[Batch], replace: bool) -> Scorecard:
        def change() -> Scorecard:
            self.require_room(replace)
            return self.write(snapshot, batches, fresh=True)

        return self.atomically(change)

    def write(
        self,
        snapshot: Snapshot,
        added: Sequence[Batch] = (),
        removed: Sequence[str] = (),
        *,
        fresh: bool = False,
    ) -> Scorecard:
        """Replace the summary and amend the ledger. Call it within `atomically`."""
        # All that could be refused comes before the first write: the transaction may be the
        # caller's, and then there is no undoing a part of it.
        card = estimate(snapshot)
        revision = uuid4().hex
        summary = tables.summary_rows(card, revision)
        source = macros("score/scoring.sql").table_or_file(Sql("source"))
        stored_macros = self._sql.macros(
            self.schema,
            predict_sql(card, source, None, "duckdb", Output()),
            explain_sql(card, source, None, Sql("top")),
        )
        label_type = snapshot.structure.target.sql_type
        self._rows(
            render("store/tables.sql", schema=self.schema, label_type=label_type, fresh=fresh)
        )
        if removed:
            self._rows(self._sql.delete_batches(self.schema, tables.LEDGER_TABLES, removed))
        self._insert(summary, None)
        for batch in added:
            self._insert(tables.ledger_rows(batch), batch.name)
        self._rows(stored_macros)
        return self._keep(card, revision)

    def drop(self) -> None:
        """Remove what sqlnb made. The schema stays if the user has put anything else in it."""

        def change() -> None:
            self.require()
            self.require_known_format()
            self._rows(
                self._sql.drop_contents(self.schema, tables.SUMMARY_TABLES + tables.LEDGER_TABLES)
            )
            if self._rows(self._sql.leftovers(), f"nb_{self.name}") == [(0,)]:
                self._rows(self._sql.drop_schema(self.schema))

        self.atomically(change)

    def _insert(self, frames: dict[str, pd.DataFrame], batch: str | None) -> None:
        for table, frame in frames.items():
            if len(frame):
                rows = self.con.from_df(frame)
                self._rows(self._sql.insert(self.schema, table, Sql(rows.sql_query()), batch))

    def _rows(self, sql: Sql, *parameters: Any) -> list[Any]:
        with explained():
            return execute(self.con, sql, parameters or None).fetchall()

    def _frame(self, sql: Sql) -> pd.DataFrame:
        with explained():
            return plan(self.con, sql).df()

    def _damaged(self, detail: str) -> ModelError:
        return ModelError(
            f'Model "{self.name}" is damaged: {detail}. Fit it again with replace=True.'
        )


@contextmanager
def open_store(con: Database, name: str, *, keep: bool = True, **how: bool) -> Iterator[Store]:
    """A connection that is opened here is closed on failure, or if it is not to be kept."""
    with opened(con, keep=keep, **how) as connection:
        yield Store(connection, name, owns_connection=connection is not con)
