"""Parquet files, whose columns and types may drift from one file to the next."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

from duckdb import DuckDBPyConnection, DuckDBPyRelation

from sqlnb.engine.execute import execute, plan
from sqlnb.engine.templates import Sql, render
from sqlnb.sources.files.paths import literal
from sqlnb.sources.files.table import WHOLE, FileTable

_STRIDE_CELLS = 10_000_000  # past this, decoding every row for a sample costs more than 30 ms
_FEWEST_RANGES, _MOST_RANGES = 8, 32


class ParquetTable(FileTable):
    def __init__(self, con: DuckDBPyConnection, path: str, files: Sequence[Path]) -> None:
        super().__init__(con, path, files)
        self._literals = [literal(file) for file in files]
        with self._probing() as probe:
            sql = render("sources/files/parquet_columns.sql", paths=self._literals)
            self._columns = plan(probe, sql).columns
        self._sql = self._select()
        self.relation = plan(con, self._sql)

    def sample(self, rows: int) -> tuple[DuckDBPyRelation, bool]:
        with self._probing() as probe:
            sql = render("sources/files/parquet_rows.sql", paths=self._literals)
            rows_of = {Path(name): count for name, count in execute(probe, sql).fetchall()}
        starts = [0, *accumulate(rows_of[file.absolute()] for file in self.paths)]
        count = starts[-1]
        if count <= WHOLE * rows:
            return self.relation, True
        hidden = {"file_index", "file_row_number"} & {name.lower() for name in self._columns}
        if count * len(self._columns) <= _STRIDE_CELLS or hidden:
            return plan(self._con, self._select(stride=count // rows)), False
        steps = min(max(_FEWEST_RANGES, len(self.paths)), _MOST_RANGES)
        length, spans = -(-rows // steps), defaultdict(list)
        for step in range(steps):
            position = (count - length) * step // (steps - 1)
            file = bisect_right(starts, position) - 1
            first = min(position, starts[file + 1] - length) - starts[file]
            spans[file].append((first, first + length - 1))
        ranges = [
            (self._literals[file], self._partitions([self.paths[file]], self._columns), own)
            for file, own in spans.items()
        ]
        sql = render("sources/files/parquet_ranges.sql", rows=self._sql, ranges=ranges)
        return plan(self._con, sql), False

    def _select(self, stride: int = 0) -> Sql:
        return render(
            "sources/files/parquet.sql",
            paths=self._literals,
            columns=self._columns,
            partitions=self._partitions(self.paths, self._columns),
            stride=stride,
        )
