"""JSON Lines, typed by every value in the files rather than by the first few."""

from collections.abc import Collection, Sequence
from itertools import compress
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection, DuckDBPyRelation
from duckdb.sqltypes import VARCHAR, DuckDBPyType

from sqlnb.engine.execute import execute, plan
from sqlnb.engine.templates import Sql, render
from sqlnb.errors import DataError
from sqlnb.sources.files.cells import unique_names
from sqlnb.sources.files.options import FileOptions
from sqlnb.sources.files.paths import literal
from sqlnb.sources.files.table import WHOLE, FileTable
from sqlnb.sources.files.text import SMALL_BYTES, as_utf8, spread_records, tidy_copy


class JsonTable(FileTable):
    def __init__(
        self,
        con: DuckDBPyConnection,
        path: str,
        files: Sequence[Path],
        options: FileOptions,
        text_columns: Collection[str],
    ) -> None:
        super().__init__(con, path, files)
        self._by_line = True  # false for one big array, which cannot be entered midway
        self._texts = [self._open(file, options) for file in files]
        self._originals = dict(zip(self._texts, files))
        as_text = {name.lower() for name in text_columns}
        with self._probing() as probe:
            found = plan(
                probe, render("sources/files/json_types.sql", paths=map(literal, self._texts))
            )
            self._keys, self._names = (
                found.columns,
                unique_names([key.strip() for key in found.columns]),
            )
            self._kinds = [
                str(_faithful(kind, name.lower() in as_text))
                for name, kind in zip(self._names, found.types)
            ]
            doubles = [at for at, kind in enumerate(self._kinds) if kind == "DOUBLE"]
            rows = self._select(self._texts)
            sql = render(
                "sources/files/json_sizes.sql",
                rows=rows,
                columns=[self._names[at] for at in doubles],
            )
            [too_long] = execute(probe, sql).fetchall()
        for position in compress(doubles, too_long):
            self._kinds[position] = "VARCHAR"
        self._sql = self._select(self._texts)
        self.relation = plan(con, self._sql)

    def sample(self, rows: int) -> tuple[DuckDBPyRelation, bool]:
        sizes = [text.stat().st_size for text in self._texts]
        if sum(sizes) > SMALL_BYTES and self._by_line:
            samples = [self._scratch.new_file() for _ in sizes]
            estimate = sum(
                spread_records(text, rb"\{[^\r\n]*\}", 0, max(1, rows * size // sum(sizes)), sample)
                for text, size, sample in zip(self._texts, sizes, samples)
            )
            if estimate > 2 * WHOLE * rows:
                return plan(self._con, self._select(samples)), False
        return self._scan_for_sample(self._sql, rows)

    def _open(self, file: Path, options: FileOptions) -> Path:
        text = as_utf8(file, options.encoding, self._scratch)
        with text.open("rb") as stream:
            start = stream.read(4096)
        if not start.removeprefix(b"\xef\xbb\xbf").strip(b" \t\r\n[]"):
            raise DataError(f'"{file}" is empty. Give a file with one JSON object on each line.')
        self._by_line &= start.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] == b"{"
        return tidy_copy(text, self._scratch) if start.startswith(b"\xef\xbb\xbf") else text

    def _select(self, texts: Sequence[Path]) -> Sql:
        return render(
            "sources/files/json.sql",
            paths=map(literal, texts),
            columns=list(zip(self._keys, self._kinds, self._names)),
            partitions=self._partitions(self.paths, self._names),
        )


def _faithful(guess: DuckDBPyType, as_text: bool) -> DuckDBPyType:
    """JSON's own types. Mixed values, and strings that resemble dates or times, stay text."""
    if guess.id == "list":
        return duckdb.list_type(_faithful(duckdb.sqltype(str(guess)[:-2]), as_text))
    scalar = guess.id in ("bigint", "ubigint", "hugeint", "double", "boolean") and not as_text
    return guess if scalar or guess.id in ("struct", "map") else VARCHAR
