"""Parquet files, whose columns and types may drift from one file to the next."""

from collections import defaultdict
from dataclasses import replace
from itertools import accumulate, groupby

import numpy as np
from duckdb import DuckDBPyConnection as Connection
from duckdb import DuckDBPyRelation as Relation

from sqlnb.core import limits
from sqlnb.engine.execute import execute, plan
from sqlnb.engine.templates import render
from sqlnb.errors import DataError
from sqlnb.sources.files.table import FileTable, Scan
from sqlnb.sources.locations import literal

# A source larger than these blocks together is sampled from within them, and not read whole.
_BLOCKS = 64
_BLOCK_ROWS = 122_880
_GLANCED = slice(4, None, 8)  # of those blocks
_FEWEST_TO_GLANCE = 12
_NESTED = {"list", "array", "struct", "map"}
_FRACTIONS = {"float", "double", "decimal"}


class ParquetTable(FileTable):
    is_columnar = True

    def draw(self, rows: int) -> Relation:
        if self._is_large:
            return self._of_blocks(rows, slice(None))
        firsts = accumulate((len(scan.files) for scan in self._scans), initial=0)
        scans = [
            replace(scan, condition=self._sql.by_chance(rows / self.size, [], first))
            for first, scan in zip(firsts, self._scans)
        ]
        return plan(self._con, self._select(scans))

    def glance(self, rows: int) -> Relation:
        has_blocks = self.size >= _BLOCK_ROWS * max(len(self._rows), _FEWEST_TO_GLANCE)
        return self._of_blocks(rows, _GLANCED) if has_blocks else self.draw(rows)

    @property
    def _is_large(self) -> bool:
        return self.size > _BLOCKS * _BLOCK_ROWS

    def _of_blocks(self, rows: int, wanted: slice) -> Relation:
        """The rows drawn from some of the blocks, of which each equal part of the rows has one."""
        owners = [(file, scan) for scan in self._scans for file in scan.files]
        ends = np.cumsum([self._rows[file] for file, _ in owners])
        places = (np.arange(_BLOCKS) + np.random.default_rng(0).random(_BLOCKS)) / _BLOCKS
        spans = defaultdict(list)
        for place in (places[wanted] * self.size).astype(int).tolist():
            at = int(np.searchsorted(ends, place, side="right"))
            size = self._rows[owners[at][0]]
            first = (place - int(ends[at]) + size) // _BLOCK_ROWS * _BLOCK_ROWS
            spans[at].append(range(first, min(first + _BLOCK_ROWS, size)))
        # These yield no rows, only the columns of files that no block is in.
        scans = [replace(scan, condition=self._sql.by_chance(0, [], 0)) for scan in self._scans]
        for at, own in spans.items():
            file, scan = owners[at]
            share = rows / self.size
            if self._is_large:  # as many rows from each block
                share = rows / _BLOCKS * len(own) / sum(map(len, set(own)))
            reader = self._sql.parquet([literal(file)], scan.columns)
            scans.append(Scan(reader, [file], scan.columns, self._sql.by_chance(share, own, at)))
        return plan(self._con, self._select(scans))

    def _open(self, probe: Connection, files: list[str]) -> list[Scan]:
        names = {literal(file): file for file in files}
        sql = render("sources/files/parquet_footers.sql", paths=list(names))
        footers = {literal(name): found for name, *found in execute(probe, sql).fetchall()}
        self._rows = {file: footers[path][0] for path, file in names.items()}
        self.size = sum(self._rows.values())
        limits.check_columns(files[0], max(columns for _, columns, _ in footers.values()))
        runs = [list(run) for _, run in groupby(names, lambda path: footers[path][2])]
        schemas = [plan(probe, self._sql.parquet_types(run[0])) for run in runs]
        drift = _drift(schemas, files[0])
        scans = []
        for run, schema in zip(runs, schemas):
            columns = {name: self._sql.cell(at) for at, name in enumerate(schema.columns)}
            for name, kind in zip(schema.columns, schema.types):
                if name.lower() in drift and kind.id in _FRACTIONS:
                    columns[name] = self._sql.spelled(columns[name])
            scans.append(Scan(self._sql.parquet(run, columns), [names[p] for p in run], columns))
        with_text = [name for name, kinds in drift.items() if "varchar" in kinds]
        self._types = dict.fromkeys(drift.keys() - with_text, "DOUBLE")
        self._types |= self._lossless_types(probe, scans, with_text)
        return scans


def _drift(schemas: list[Relation], shown: str) -> dict[str, set[str]]:
    """The columns whose types differ in a way that DuckDB would settle with a loss.

    It rounds an integer to join it with a 32-bit float, and spells 1 as "1.0" to join it with text.
    """
    kinds: dict[str, set[str]] = defaultdict(set)
    for schema in schemas:
        for name, kind in zip(schema.columns, schema.types):
            kinds[name.lower()] |= {kind.id} - {"null"}
    for name, found in kinds.items():
        if len(found) > 1 and found & _NESTED and "varchar" not in found:
            raise DataError(
                f'Column "{name}" is {" and ".join(sorted(found))} in the files read with '
                f'"{shown}". Give that column the same type in every file.'
            )
    return {
        name: found
        for name, found in kinds.items()
        if len(found) > 1 and ("float" in found or (found & _FRACTIONS and "varchar" in found))
    }
