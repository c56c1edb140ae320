"""Parquet files, whose columns and types may drift from one file to the next."""

from collections.abc import Sequence
from pathlib import Path

from duckdb import DuckDBPyConnection, DuckDBPyRelation

from sqlnb.files.paths import literal
from sqlnb.files.table import WHOLE, FileTable
from sqlnb.templates import render

_STRIDE_CELLS = 10_000_000  # past this, decoding every row for a sample costs more than 30 ms
_RANGES = 8


class ParquetTable(FileTable):
    def __init__(self, con: DuckDBPyConnection, path: str, files: Sequence[Path]) -> None:
        super().__init__(con, path, files)
        self._literals = [literal(file) for file in files]
        with self._probing() as probe:
            sql = render("files/parquet_columns.sql", paths=self._literals)
            self._columns = probe.sql(sql).columns
        self._partition_columns = self._partitions(files, self._columns)
        self.relation = self._select()

    def sample(self, rows: int) -> tuple[DuckDBPyRelation, bool]:
        with self._probing() as probe:
            sql = render("files/parquet_rows.sql", paths=self._literals)
            [(count,)] = probe.execute(sql).fetchall()
        if count <= WHOLE * rows:
            return self.relation, True
        if len(self.paths) > 1 or count * len(self._columns) <= _STRIDE_CELLS:
            return self._select(stride=count // rows), False
        length = -(-rows // _RANGES)
        firsts = [(count - length) * step // (_RANGES - 1) for step in range(_RANGES)]
        return self._select(ranges=[(first, first + length - 1) for first in firsts]), False

    def _select(self, stride: int = 0, ranges: Sequence[tuple[int, int]] = ()) -> DuckDBPyRelation:
        sql = render(
            "files/parquet.sql",
            paths=self._literals,
            columns=self._columns,
            partitions=self._partition_columns,
            stride=stride,
            ranges=ranges,
        )
        return self._con.sql(sql)
