"""The ledger: what each batch added to a model, so that it can be taken away again."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd
from duckdb import DuckDBPyConnection as Connection

from sqlnb.core.tally import CLASSES, COUNTS, MOMENTS, Tally, pool
from sqlnb.count.batch import Batch
from sqlnb.engine.database import frame_of, rows_of
from sqlnb.engine.templates import Sql, macros
from sqlnb.store import tables


class Ledger:
    """Reads no more batches than it is asked for, since a model may have thousands."""

    def __init__(self, con: Connection, schema: Sql) -> None:
        self._con = con
        self._schema = schema
        self._sql = macros("store/ledger.sql")
        self._summary = macros("store/statements.sql")

    def entries(self) -> pd.DataFrame:
        """The table `batches`, oldest first, by name."""
        found = frame_of(self._con, self._summary.everything(self._schema, "batches"))
        return found.sort_values("learned_at", kind="stable").set_index("batch")

    def sizes(self) -> dict[str, int]:
        """Each batch's rows, oldest first."""
        return dict(rows_of(self._con, self._sql.sizes(self._schema)))

    def read(self, names: Sequence[str] | None = None) -> list[Batch]:
        """Whole batches, oldest first: all of them, or those named."""

        def by_batch(query: Sql) -> Callable[[str], pd.DataFrame]:
            chosen = query if names is None else self._sql.of_batches(query, list(names))
            found = frame_of(self._con, chosen)
            rows = found.groupby("batch").indices
            return lambda name: found.iloc[rows.get(name, [])].reset_index(drop=True)

        counts = by_batch(self._summary.everything(self._schema, "batch_counts"))
        moments = by_batch(self._summary.labelled(self._schema, "moments"))
        fingerprints = by_batch(self._summary.everything(self._schema, "fingerprints"))
        return [
            Batch(
                entry.Index,
                _tally(counts(entry.Index), moments(entry.Index)),
                fingerprints(entry.Index)[["class", "fingerprint"]],
                bool(entry.fully_fingerprinted),
                int(entry.unlabelled),
                entry.learned_at,
                None if pd.isna(entry.pooled_into) else entry.pooled_into,
            )
            for entry in self.entries().itertuples()
            if names is None or entry.Index in names
        ]

    def total_without(self, names: Sequence[str]) -> Tally:
        """The sum of all the other batches."""
        counts = frame_of(self._con, self._sql.counts_without(self._schema, list(names)))
        moments = frame_of(self._con, self._sql.moments_without(self._schema, list(names)))
        return _tally(counts, pool(moments[MOMENTS]))

    def fingerprints(self) -> pd.DataFrame:
        return frame_of(self._con, self._sql.fingerprints(self._schema))

    def holding_any_of(self, rows: Batch) -> set[str]:
        """The batches that have a fingerprint in common with some rows."""
        wanted = self._con.from_df(rows.fingerprints[["fingerprint"]])
        sql = self._sql.batches_holding(self._schema, Sql(wanted.sql_query()))
        return {name for (name,) in rows_of(self._con, sql)}

    def twin_of(self, name: str) -> str | None:
        """An earlier batch that has the same counts as this one."""
        sizes = self.sizes()
        others = [other for other, rows in sizes.items() if rows == sizes[name] and other != name]
        if not others:
            return None
        digests = dict(rows_of(self._con, self._sql.digests(self._schema, [name, *others])))
        return next((other for other in others if digests[other] == digests[name]), None)

    def remove(self, names: Sequence[str]) -> None:
        rows_of(self._con, self._sql.delete(self._schema, tables.LEDGER_TABLES, list(names)))


def without_fingerprints(batch: Batch) -> Batch:
    return replace(batch, fingerprints=batch.fingerprints[:0], fully_fingerprinted=False)


def _tally(counts: pd.DataFrame, moments: pd.DataFrame) -> Tally:
    is_class = counts["feature"].isna()
    return Tally(counts[is_class][CLASSES], counts[~is_class][COUNTS], moments[MOMENTS])
