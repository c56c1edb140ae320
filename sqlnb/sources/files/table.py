"""What the formats share: scans of files, joined by their columns' names into one relation."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection as Connection
from duckdb import DuckDBPyRelation as Relation

from sqlnb.engine.execute import execute, plan
from sqlnb.engine.templates import Sql, macros, render
from sqlnb.errors import Error
from sqlnb.sources.files.failures import explain
from sqlnb.sources.files.options import FileOptions
from sqlnb.sources.files.text import Copies
from sqlnb.sources.listing import Listing
from sqlnb.sources.locations import is_url


@dataclass(frozen=True)
class Scan:
    """One call of one of DuckDB's readers."""

    reader: Sql
    files: Sequence[str]  # the user's file for each file that the reader is given
    columns: Mapping[str, Sql]  # by name, each made from the reader's columns c0, c1, ...
    condition: Sql | None = None


class FileTable(ABC):
    """The rows of some files. Keep it alive while any of its relations is in use."""

    accepts: Collection[str] = ()
    """The options that bear on this format."""
    untyped = False
    """Whether every column is VARCHAR, holding the cell as written."""
    is_columnar = False
    """Whether a column can be read without the others."""
    size: int
    """The number of rows."""

    def __init__(
        self, con: Connection, listing: Listing, options: FileOptions, text_columns: Collection[str]
    ) -> None:
        self.paths = tuple(Path(file) for file in listing.files if not is_url(file))
        self._con = con
        self._folders = listing.files
        self._options = options
        self._text_columns = {name.lower() for name in text_columns}
        self._copies = Copies(con, listing.files)
        self._sql = macros("sources/files/readers.sql")
        self._types: dict[str, str] = {}  # of the columns to cast
        with self._probing() as probe:
            self._scans = self._open(probe, list(listing.files))
        self.relation = plan(con, self._select(self._scans))

    @abstractmethod
    def _open(self, probe: Connection, files: list[str]) -> list[Scan]:
        """Find out how to read the files, in order, and set `size`."""

    def draw(self, rows: int) -> Relation | None:
        """About `rows` rows, each as likely as any other; or None if only a full scan will do."""
        return None

    def glance(self, rows: int) -> Relation | None:
        """Some of the rows that `draw` takes, if fewer are much quicker to read."""
        return self.draw(rows)

    def units(self) -> dict[str, str]:
        """The columns with a decimal point whose numbers were made plain, and their units."""
        return {}

    def typed(self) -> Relation:
        """The rows, with a type for each column that loses nothing by it."""
        return self.relation

    def explain_failure(self, error: duckdb.Error) -> Error | None:
        """A reader's error in the user's terms, or None if these files did not cause it."""
        return explain(error, self._copies.originals)

    @contextmanager
    def _probing(self) -> Iterator[Connection]:
        """A private connection, so that a failure cannot abort the caller's transaction."""
        with self._con.cursor() as probe:
            try:
                yield probe
            except duckdb.Error as error:
                if explained := self.explain_failure(error):
                    raise explained from error
                raise

    def _select(self, scans: Sequence[Scan], types: Mapping[str, str] | None = None) -> Sql:
        parts = [(scan, self._partitions(scan)) for scan in scans]
        by_name = {name.lower(): kind for name, kind in (types or self._types).items()}
        return render("sources/files/rows.sql", parts=parts, types=by_name)

    def _fetch(self, probe: Connection, query: str, scans: Sequence[Scan], **values: Any) -> Any:
        sql = render(f"sources/files/{query}.sql", rows=self._select(scans), **values)
        return execute(probe, sql).fetchall()

    def _retypable(self, names: Collection[str]) -> list[str]:
        return [name for name in names if name.lower() not in self._text_columns]

    def _lossless_types(
        self, probe: Connection, scans: Sequence[Scan], names: Collection[str]
    ) -> dict[str, str]:
        """For those columns of text that have one, the type that keeps the sense of every cell."""
        columns = self._retypable(names)
        types = {}
        for limit in (2048, None):  # the first rows rule out most columns of text
            if columns:
                types = dict(
                    self._fetch(probe, "lossless_types", scans, columns=columns, limit=limit)
                )
            columns = [name for name in columns if types.get(name) != "VARCHAR"]
        return {name: types[name] for name in columns if name in types}

    def _partitions(self, scan: Scan) -> list[tuple[str, str, list[str]]]:
        """The name, type and value for each file, of the partitions that are not columns too."""
        taken = {name.lower() for name in scan.columns}
        found = []
        for key in dict.fromkeys(key for file in scan.files for key in self._folders[file]):
            if key.lower() not in taken:
                values = {folders.get(key, "") for folders in self._folders.values()}
                whole = all(re.fullmatch(r"|0|-?[1-9][0-9]{0,17}", value) for value in values)
                kind = "BIGINT" if whole and not self.untyped else "VARCHAR"
                found.append((key, kind, [self._folders[file].get(key, "") for file in scan.files]))
        return found
