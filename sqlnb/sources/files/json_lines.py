"""JSON Lines, typed by every value in the files rather than by the first few."""

from itertools import compress

import duckdb
from duckdb import DuckDBPyConnection as Connection
from duckdb.sqltypes import VARCHAR, DuckDBPyType

from sqlnb.core import limits
from sqlnb.engine.execute import execute, plan
from sqlnb.sources.files.cells import unique_names
from sqlnb.sources.files.failures import empty
from sqlnb.sources.files.table import FileTable, Scan
from sqlnb.sources.locations import is_url, literal


class JsonTable(FileTable):
    accepts = ("encoding",)

    def _open(self, probe: Connection, files: list[str]) -> list[Scan]:
        paths = [literal(self._text(file)) for file in files]
        [(values, keys)] = execute(probe, self._sql.json_keys(paths)).fetchall()
        if not values:
            raise empty(files[0])
        limits.check_columns(files[0], keys)
        guess = plan(probe, self._sql.json_types(paths))
        names = unique_names([key.strip() for key in guess.columns])
        free = set(self._retypable(names))
        types = {name: _faithful(kind, name in free) for name, kind in zip(names, guess.types)}

        def scans() -> list[Scan]:
            reader = self._sql.json(paths, guess.columns, list(map(str, types.values())))
            return [Scan(reader, files, {name: self._sql.cell(n) for n, name in enumerate(names)})]

        doubles = [name for name in names if types[name].id == "double"]
        [(self.size, too_long, *_)] = self._fetch(probe, "json_sizes", scans(), columns=doubles)
        types |= dict.fromkeys(compress(doubles, too_long), VARCHAR)
        mixed = [name for name, kind in zip(names, guess.types) if str(kind) == "JSON"]
        self._types = self._lossless_types(probe, scans(), mixed)
        return scans()

    def _text(self, file: str) -> str:
        text = self._copies.as_utf8(file, self._options.encoding, b"\n}", limits.RECORD_BYTES)
        if is_url(text):
            return text
        with self._copies.reading(text) as stream:
            has_bom = stream.read(3) == b"\xef\xbb\xbf"  # which DuckDB takes only in a CSV
        return self._copies.copy(text) if has_bom else text


def _faithful(guess: DuckDBPyType, may_be_typed: bool) -> DuckDBPyType:
    """JSON's own types. Mixed values, and strings that resemble dates or times, stay text."""
    if guess.id == "list":
        return duckdb.list_type(_faithful(duckdb.sqltype(str(guess)[:-2]), may_be_typed))
    scalar = guess.id in ("bigint", "ubigint", "hugeint", "double", "boolean") and may_be_typed
    return guess if scalar or guess.id in ("struct", "map") else VARCHAR
