"""What every format yields."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection, DuckDBPyRelation

from sqlnb.engine.execute import execute, plan
from sqlnb.engine.templates import Sql, render
from sqlnb.errors import Error
from sqlnb.sources.files.failures import explain
from sqlnb.sources.files.paths import partitions_of
from sqlnb.sources.files.text import Scratch

WHOLE = 5  # a source of up to this many times the sample's rows is its own sample


class FileTable(ABC):
    """The rows of some files. Keep it alive while any of its relations is in use."""

    untyped = False
    """Whether every column is VARCHAR, holding the cell as written."""
    relation: DuckDBPyRelation
    """Every row, in file order."""

    def __init__(self, con: DuckDBPyConnection, path: str, files: Sequence[Path]) -> None:
        self.paths = tuple(files)
        self._con = con
        self._scratch = Scratch()
        self._folders = partitions_of(path, files)
        self._originals = {file: file for file in files}  # of each file that DuckDB is given

    @abstractmethod
    def sample(self, rows: int) -> tuple[DuckDBPyRelation, bool]:
        """About `rows` rows spread over the source, and whether they are in fact every row."""

    def typed(self) -> DuckDBPyRelation:
        """The rows, with a type for each column that loses nothing by it."""
        return self.relation

    def explain_failure(self, error: duckdb.Error) -> Error | None:
        """A reader's error in the user's terms, or None if these files did not cause it."""
        return explain(error, self._originals)

    @contextmanager
    def _probing(self) -> Iterator[DuckDBPyConnection]:
        """A private connection, so that a failure cannot abort the caller's transaction."""
        with self._con.cursor() as probe:
            try:
                yield probe
            except duckdb.Error as error:
                if explained := self.explain_failure(error):
                    raise explained from error
                raise

    def _partitions(
        self, files: Sequence[Path], columns: Sequence[str]
    ) -> list[tuple[str, str, list[str]]]:
        """The name, type and value for each file, of the partitions that are not in `columns`."""
        taken = {name.lower() for name in columns}
        found = []
        for key in dict.fromkeys(key for file in files for key in self._folders[file]):
            if key.lower() not in taken:
                values = [folders.get(key) or "" for folders in self._folders.values()]
                whole = all(re.fullmatch(r"|0|-?[1-9][0-9]{0,17}", value) for value in values)
                kind = "BIGINT" if whole and not self.untyped else "VARCHAR"
                found.append((key, kind, [self._folders[file].get(key) or "" for file in files]))
        return found

    def _scan_for_sample(self, sql: Sql, rows: int) -> tuple[DuckDBPyRelation, bool]:
        """Sample by reading every row: for sources that are small, or cannot be entered midway."""
        with self._probing() as probe:
            [(count,)] = execute(probe, render("sources/files/count.sql", rows=sql)).fetchall()
        if count <= WHOLE * rows:
            return self.relation, True
        return plan(
            self._con, render("sources/files/stride.sql", rows=sql, stride=count // rows)
        ), False
