"""The private database in which trees grow. It holds each row's bins, and nothing else of it."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import duckdb
import numpy as np
import pandas as pd

from sqlnb.core.structure import Structure
from sqlnb.engine.database import explained
from sqlnb.engine.execute import execute
from sqlnb.engine.templates import Sql, macros
from sqlnb.engine.workspace import Workspace, spill_folder
from sqlnb.features.expressions import Expressions
from sqlnb.methods.trees.bins import Bins
from sqlnb.methods.trees.splits import BestSplits
from sqlnb.sources import RelationSource

_POISSON = np.cumsum([math.exp(-1) / math.factorial(times) for times in range(8)]).tolist()


class BinnedRows:
    """The training rows as bins, and the open node that each has reached in each tree."""

    def __init__(self, con: duckdb.DuckDBPyConnection, rows: Sql, features: int) -> None:
        self._con = con
        self._rows = rows
        self._features = features
        self._sql = macros("methods/trees/grow.sql")
        self._is_bootstrap = False
        self._is_view = False

    def place_at_root(self) -> None:
        """Start one tree on all the rows."""
        self._run(self._sql.place_at_root(self._rows))
        self._is_view = True

    def place_bootstraps(self, first: int, trees: int, seed: int) -> None:
        """Start some trees of a forest together, so that each scan counts for them all."""
        if not self._is_bootstrap:
            self._run(self._sql.number_rows(self._rows, self._features))
        self._run(self._sql.place_bootstraps(first, trees, seed, _POISSON))
        self._is_bootstrap = True

    def count(self, drawn: pd.DataFrame | None) -> dict[str, np.ndarray]:
        """A level's counts: of every feature, or of the (node, feature) pairs drawn."""
        if drawn is None:
            return self._run(self._sql.count_all(self._features)).fetchnumpy()
        return self._run(self._sql.count_drawn(), drawn=drawn).fetchnumpy()

    def descend(self, splits: BestSplits, children: np.ndarray) -> None:
        """Send rows to the next level's (left, right) x nodes `children`. At -1 they are done."""
        split = np.repeat(np.arange(len(splits.node)), splits.sizes)
        child = children[np.where(splits.is_left, 0, 1), split]
        routes = {"node": splits.node[split], "bin": splits.bin, "child": child}
        self._run(
            self._sql.descend(self._features, self._is_bootstrap),
            questions=pd.DataFrame({"node": splits.node, "feature": splits.feature}, dtype="int32"),
            routes=pd.DataFrame(routes, dtype="int32")[child >= 0],
        )
        self._run(self._sql.replace_placed(self._is_view))
        self._is_view = False

    def _run(self, sql: Sql, **frames: pd.DataFrame) -> duckdb.DuckDBPyConnection:
        for name, frame in frames.items():
            self._con.register(name, frame)
        return execute(self._con, sql)


@contextmanager
def binned_rows(
    source: RelationSource,
    structure: Structure,
    bins: Sequence[Bins],
    classes: Sequence[str],
    weight: str | None,
) -> Iterator[BinnedRows]:
    """Read the source once. The database keeps to the memory limit of the source's connection."""
    sql = macros("methods/trees/grow.sql")
    read = Expressions(structure, source.header, "duckdb", strict=False)
    codes = [read.code(column.feature) for column in bins]
    label = read.class_place(classes)
    row_weight = weight and read.weight(weight)
    coding = sql.code_rows(
        read.steps.render(source.table), read.steps.last, label, row_weight, codes
    )
    with Workspace() as workspace:
        with source.running():
            rows = workspace.write(source.lazy(coding))
        config = {
            "memory_limit": source.fetch(sql.memory_limit()).iloc[0, 0],
            "temp_directory": str(spill_folder()),
            "preserve_insertion_order": False,
        }
        with explained(), duckdb.connect(config=config) as con:
            execute(con, sql.hide_progress())
            yield BinnedRows(con, rows, len(bins))
