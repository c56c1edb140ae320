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
from sqlnb.engine.workspace import Workspace
from sqlnb.features.expressions import Expressions
from sqlnb.methods.trees.ladders import Ladder
from sqlnb.sources import RelationSource

_POISSON = np.cumsum([math.exp(-1) / math.factorial(times) for times in range(8)]).tolist()


class Nursery:
    def __init__(self, con: duckdb.DuckDBPyConnection, rows: Sql, features: int) -> None:
        self._con, self._rows, self._features = con, rows, features
        self._sql = macros("methods/trees/grow.sql")
        self._is_forest = self._is_view = False

    def plant_tree(self) -> None:
        self._run(self._sql.plant_tree(self._rows))
        self._is_view = True

    def plant_forest(self, first: int, trees: int, seed: int) -> None:
        """Start some trees of a forest together, so that each scan counts for them all."""
        if not self._is_forest:
            self._run(self._sql.number_rows(self._rows, self._features))
        self._run(self._sql.plant_forest(first, trees, seed, _POISSON))
        self._is_forest = True

    def count(self, drawn: pd.DataFrame | None) -> dict[str, np.ndarray]:
        """A level's counts: of every feature, or of the (node, feature) pairs drawn."""
        if drawn is None:
            return self._run(self._sql.count_all(self._features)).fetchnumpy()
        return self._run(self._sql.count_drawn(self._features), drawn=drawn).fetchnumpy()

    def descend(self, questions: pd.DataFrame, routes: pd.DataFrame) -> None:
        """Send rows on by each node's feature, and the child for each (node, bin)."""
        self._run(
            self._sql.descend(self._features, self._is_forest), questions=questions, routes=routes
        )
        self._run(self._sql.replace_placed(self._is_view))
        self._is_view = False

    def _run(self, sql: Sql, **frames: pd.DataFrame) -> duckdb.DuckDBPyConnection:
        for name, frame in frames.items():
            self._con.register(name, frame)
        return execute(self._con, sql)


@contextmanager
def nursery(
    source: RelationSource,
    structure: Structure,
    ladders: Sequence[Ladder],
    classes: Sequence[str],
    weight: str | None,
) -> Iterator[Nursery]:
    """Read the source once. The nursery keeps to the memory limit of the source's connection."""
    sql, read = (
        macros("methods/trees/grow.sql"),
        Expressions(structure, source.header, "duckdb", strict=False),
    )
    codes = [read.code(ladder.feature) for ladder in ladders]
    label, row_weight = read.class_place(classes), weight and read.weight(weight)
    coding = sql.code_rows(
        read.steps.render(source.table), read.steps.last, label, row_weight, codes
    )
    workspace = Workspace()
    try:
        with source.running():
            rows = workspace.write(source.lazy(coding))
        config = {
            "memory_limit": source.fetch(sql.memory_limit()).iloc[0, 0],
            "temp_directory": str(workspace.folder / "spill"),
            "preserve_insertion_order": False,
        }
        with explained(), duckdb.connect(config=config) as con:
            execute(con, "set enable_progress_bar = false")
            yield Nursery(con, rows, len(ladders))
    finally:
        workspace.remove()
