"""A table in a PostgreSQL server. The connection string is never stored, shown or logged."""

from __future__ import annotations

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
from duckdb import DuckDBPyRelation as Relation

from sqlnb.engine.database import scratch
from sqlnb.engine.execute import execute, traced
from sqlnb.engine.templates import Sql, macros
from sqlnb.engine.workspace import Workspace
from sqlnb.errors import DatabaseError, DataError, OptionError
from sqlnb.sources.base import Family, Field, Header
from sqlnb.sources.catalog import name_parts, qualified
from sqlnb.sources.remote import RemoteSource

_TYPES: dict[str, tuple[Family, str]] = {
    "int2": ("integer", "SMALLINT"),
    "int4": ("integer", "INTEGER"),
    "int8": ("integer", "BIGINT"),
    "float4": ("fraction", "FLOAT"),
    "float8": ("fraction", "DOUBLE"),
    "numeric": ("fraction", "DOUBLE"),
    "bool": ("boolean", "BOOLEAN"),
    "date": ("time", "DATE"),
    "timestamp": ("time", "TIMESTAMP"),
    **dict.fromkeys(("timestamptz", "time", "timetz", "interval"), ("time", "VARCHAR")),
    **dict.fromkeys(("json", "jsonb"), ("nested", "VARCHAR")),
}
_PANDAS = {"DOUBLE": "float64", "INTEGER": "int64", "BIGINT": "int64"}


@dataclass(frozen=True)
class Postgres:
    """A table or view in PostgreSQL, as a source for `fit`, `update`, `evaluate` and `predict`.

    `server` is a connection string, or a psycopg connection whose transaction is left to you.
    """

    server: Any = field(repr=False)
    table: str

    @contextmanager
    def session(self) -> Iterator[Any]:
        """A cursor in a transaction of its own, or in a savepoint of the caller's."""
        try:
            import psycopg
        except ImportError:
            raise OptionError(
                'PostgreSQL needs the postgres extra: pip install ".[postgres]"'
            ) from None
        own, password = isinstance(self.server, str), None
        try:
            password = own and psycopg.conninfo.conninfo_to_dict(self.server).get("password")
        except psycopg.Error:  # whose message quotes the string
            raise OptionError(
                "The connection string cannot be read. Write it as postgresql://user@host/database."
            ) from None
        failure = None
        try:
            con = psycopg.connect(self.server, autocommit=True) if own else self.server
            try:
                with con.transaction(), con.cursor(row_factory=psycopg.rows.tuple_row) as cursor:
                    if own:  # compiling so many expressions takes longer than running them
                        execute(cursor, "set jit = off")
                    yield cursor
            finally:
                if own:
                    con.close()
        except psycopg.Error as error:
            detail = (error.diag.message_primary or str(error)).splitlines()[0]
            if own and error.sqlstate is None and self.server.count("@") > 1:
                # The rest of the password was taken for the host, which the message would name.
                detail = "cannot connect. Write an @ in a password as %40."
            kind = DataError if (error.sqlstate or "")[:2] in ("22", "42") else DatabaseError
            failure = kind(
                f"PostgreSQL: {detail.replace(str(password), '***') if password else detail}"
            )
        if failure:  # raised out here, so that it holds no reference to the original
            raise failure


class PostgresSource(RemoteSource):
    dialect = "postgres"

    def __init__(self, place: Postgres, header: Header, table: Sql | None = None) -> None:
        self.place, self.sql = place, macros("sources/postgres.sql", "postgres")
        self.table = table or qualified(name_parts(place.table), "postgres")
        with place.session() as cursor:
            self.header = replace(
                header, fields=_fields(execute(cursor, self.sql.columns(self.table)))
            )

    def fetch(self, sql: Sql) -> pd.DataFrame:
        with self.place.session() as cursor:
            rows, columns = execute(cursor, sql).fetchall(), _fields(cursor)
        found = pd.DataFrame(rows, columns=[column.name for column in columns], dtype=object)
        return found.astype({c.name: _PANDAS[c.sql_type] for c in columns if c.sql_type in _PANDAS})

    def lazy(self, sql: Sql) -> PostgresQuery:
        return PostgresQuery(self.place, sql)

    def where(self, condition: str) -> PostgresSource:
        return PostgresSource(
            self.place, self.header, self.sql.filtered(self.table, Sql(condition))
        )


@dataclass(frozen=True)
class PostgresQuery:
    """Predictions that have not been computed yet. They come in no particular order."""

    place: Postgres
    sql: Sql = field(repr=False)

    def to_view(self, name: str, *, replace: bool = False) -> None:
        """A view in the server, which scores the table's current rows whenever it is read."""
        self._create("view", name, replace)

    def to_table(self, name: str, *, replace: bool = False) -> None:
        self._create("table", name, replace)

    def relation(self) -> Relation:
        """The rows, streamed to a temporary file and read from there by DuckDB."""
        statements, workspace = macros("sources/postgres.sql", "postgres"), Workspace()
        path = workspace.folder / "rows.csv"
        with self.place.session() as cursor, path.open("wb") as file:
            columns = _fields(execute(cursor, statements.columns(statements.subquery(self.sql))))
            with cursor.copy(traced(statements.copy_out(self.sql))) as copy:
                file.writelines(copy)
        types = {column.name: column.sql_type.removesuffix("[]") for column in columns}
        rows = scratch().read_csv(
            path, columns=types, header=True, auto_detect=False, allow_quoted_nulls=False
        )
        weakref.finalize(rows, id, workspace)
        return rows

    def df(self) -> pd.DataFrame:
        return self.relation().df()

    def _create(self, kind: str, name: str, replace: bool) -> None:
        statements, target = (
            macros("sources/postgres.sql", "postgres"),
            qualified(name_parts(name), "postgres"),
        )
        source = qualified(name_parts(self.place.table), "postgres")
        with self.place.session() as cursor:
            exists, is_source = execute(
                cursor, statements.identify(str(target), str(source))
            ).fetchone()
            if is_source:
                raise OptionError(
                    f'"{name}" is the input, and is never overwritten. Choose another name.'
                )
            if exists and not replace:
                raise OptionError(f'"{name}" exists already. Pass replace=True to replace it.')
            execute(cursor, statements.drop(kind, target))
            execute(cursor, statements.create(kind, target, self.sql))


def _fields(cursor: Any) -> tuple[Field, ...]:
    def describe(column: Any) -> Field:
        known = cursor.adapters.types.get(column.type_code)
        if known and known.array_oid == column.type_code:
            return Field(column.name, "list", "VARCHAR[]")
        return Field(column.name, *_TYPES.get(known.name if known else "", ("text", "VARCHAR")))

    return tuple(map(describe, cursor.description))
