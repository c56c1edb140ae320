"""Talking to the server. The connection string is never stored, shown or logged."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

from sqlnb.engine.execute import execute
from sqlnb.engine.templates import Sql, macros
from sqlnb.errors import DatabaseError, DataError, Error, OptionError
from sqlnb.sources.base import WIDEST_DECIMAL, Family, Field
from sqlnb.sources.catalog import name_parts, qualified

# In force while sqlnb's statements run. None changes how the user's own SQL is read.
_SETTINGS = {
    "client_encoding": "UTF8",
    "DateStyle": "ISO",
    "IntervalStyle": "postgres",
    "extra_float_digits": "3",
    "synchronize_seqscans": "off",  # a sample is drawn by position, so scans start at the top
    "jit": "off",  # compiling so many expressions takes longer than running them
}
_TYPES: dict[str, tuple[Family, str]] = {
    "int2": ("integer", "SMALLINT"),
    "int4": ("integer", "INTEGER"),
    "int8": ("integer", "BIGINT"),
    "float4": ("fraction", "FLOAT"),
    "float8": ("fraction", "DOUBLE"),
    "numeric": ("fraction", "DECIMAL"),
    "bool": ("boolean", "BOOLEAN"),
    "date": ("time", "DATE"),
    "timestamp": ("time", "TIMESTAMP"),
    **dict.fromkeys(("timestamptz", "time", "timetz", "interval"), ("time", "VARCHAR")),
    **dict.fromkeys(("json", "jsonb"), ("nested", "VARCHAR")),
}


@dataclass(frozen=True)
class Postgres:
    """A table or view in PostgreSQL, as a source for `fit`, `update`, `evaluate` and `predict`.

    `server` is a connection string, or a psycopg connection whose transaction is left to you.
    """

    server: Any = field(repr=False)
    table: str

    @contextmanager
    def session(self, *, writes: bool = False) -> Iterator[Any]:
        """A cursor whose work is all or nothing. What it `writes` is the caller's to commit."""
        psycopg = _driver()
        password = self._password()
        failure = None
        try:
            with ExitStack() as stack:
                con = self.server
                if isinstance(con, str):
                    con = psycopg.connect(con, autocommit=True, client_encoding="UTF8")
                    stack.callback(con.close)
                elif writes:  # with no transaction open, the block below would commit its own
                    execute(con, statements().open_transaction())
                stack.enter_context(con.transaction())
                cursor = stack.enter_context(con.cursor(row_factory=psycopg.rows.tuple_row))
                before = dict(execute(cursor, statements().settings(list(_SETTINGS))).fetchall())
                execute(cursor, statements().set_locally(_SETTINGS))
                yield cursor
                execute(cursor, statements().set_locally(before))
        except psycopg.Error as error:
            failure = self._explain(error, password)
        if failure:  # raised out here, so that it holds no reference to the original
            raise failure

    def _password(self) -> str | None:
        if not isinstance(self.server, str):
            return None
        try:
            return _driver().conninfo.conninfo_to_dict(self.server).get("password")
        except _driver().Error:  # whose message quotes the string
            raise OptionError(
                "The connection string cannot be read. Write it as postgresql://user@host/database."
            ) from None

    def _explain(self, error: Any, password: str | None) -> Error:
        detail = (error.diag.message_primary or str(error)).splitlines()[0]
        if isinstance(self.server, str) and error.sqlstate is None and self.server.count("@") > 1:
            # The rest of the password was taken for the host, which the message would name.
            detail = "cannot connect. Write an @ in a password as %40."
        kind = DataError if (error.sqlstate or "")[:2] in ("22", "42") else DatabaseError
        return kind(f"PostgreSQL: {detail.replace(password, '***') if password else detail}")


def statements() -> Any:
    return macros("sources/postgres.sql", "postgres")


def table_named(name: str) -> Sql:
    return qualified(name_parts(name), "postgres")


def fields_of(cursor: Any) -> tuple[Field, ...]:
    """The columns of a cursor's last result. A domain comes as its base type."""

    def describe(column: Any) -> Field:
        known = cursor.adapters.types.get(column.type_code)
        name = known.name if known else "text"
        if known and known.array_oid == column.type_code:
            return Field(column.name, "list", "VARCHAR[]")
        if (
            name == "numeric"
            and 0 <= (column.scale or 0) < (column.precision or 0) <= WIDEST_DECIMAL
        ):
            return Field(column.name, "fraction", f"DECIMAL({column.precision},{column.scale})")
        return Field(column.name, *_TYPES.get(name, ("text", "VARCHAR")))

    return tuple(map(describe, cursor.description))


def _driver() -> Any:
    try:
        import psycopg
    except ImportError:
        raise OptionError(
            'PostgreSQL needs the postgres extra: pip install ".[postgres]"'
        ) from None
    return psycopg
