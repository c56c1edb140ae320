"""Predictions in PostgreSQL: stored there as a table or a view, or brought here."""

import weakref
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any
from uuid import uuid4

import pandas as pd
from duckdb import DuckDBPyRelation as Relation

from sqlnb.engine.database import scratch
from sqlnb.engine.execute import execute, plan, plan_over, traced
from sqlnb.engine.templates import Sql, macros
from sqlnb.engine.workspace import Workspace
from sqlnb.errors import OptionError
from sqlnb.sources.base import WIDEST_DECIMAL
from sqlnb.sources.catalog import qualified
from sqlnb.sources.postgres.server import Postgres, fields_of, statements, table_named

DIGITS_OF_A_DOUBLE = 15


@dataclass(frozen=True)
class PostgresQuery:
    """Predictions that have not been computed yet. They come in no particular order."""

    place: Postgres
    sql: Sql = field(repr=False)

    def to_view(self, name: str, *, replace: bool = False) -> None:
        """A view in the server, which scores the table's current rows whenever it is read."""
        self._create("view", name, replace)

    def to_table(self, name: str, *, replace: bool = False) -> None:
        """A table in the server. One that is replaced keeps its grants."""
        self._create("table", name, replace)

    def relation(self) -> Relation:
        """The rows, streamed to a temporary file and read from there by DuckDB."""
        workspace = Workspace()
        with self.place.session() as cursor, workspace.writing(".csv") as path:
            execute(cursor, statements().columns(statements().subquery(self.sql)))
            types = {c.name: c.sql_type.removesuffix("[]") for c in fields_of(cursor)}
            with (
                path.open("wb") as file,
                cursor.copy(traced(statements().copy_out(self.sql))) as rows,
            ):
                file.writelines(rows)
        con = scratch()
        copied = macros("sources/postgres_copy.sql")
        texts = copied.texts(str(path), list(types))
        for name, sql_type in types.items():
            if sql_type == "DECIMAL":  # it declares no width that DuckDB has
                types[name] = _exact_type(*execute(con, copied.digits(texts, name)).fetchall()[0])
        typed = plan(con, copied.typed(texts, types))
        weakref.finalize(typed, id, workspace)
        return typed

    def df(self) -> pd.DataFrame:
        """The rows as a frame, in which a `numeric` too long for a float is a `Decimal`."""
        rows = self.relation()
        types = dict(zip(rows.columns, rows.types))
        long = [name for name, sql_type in types.items() if _is_long_decimal(sql_type)]
        as_text = macros("sources/postgres_copy.sql").typed(
            Sql("copied"), {name: "VARCHAR" if name in long else None for name in types}
        )
        frame = plan_over(rows, "copied", as_text).df()
        for name in long:
            frame[name] = frame[name].map(Decimal, na_action="ignore")
        return frame

    def _create(self, kind: str, name: str, replace: bool) -> None:
        with self.place.session(writes=True) as cursor:
            found = execute(cursor, statements().find(str(table_named(name)))).fetchone()
            if found is None:
                execute(cursor, statements().create(kind, table_named(name), self.sql))
                return
            schema, table, its_kind, has_row_security = found
            target = qualified([schema, table], "postgres")
            is_input, has_same_columns = self._compared_with(cursor, schema, target)
            if is_input:
                raise OptionError(
                    f'"{name}" is the input or holds rows of it, and is never overwritten. '
                    "Choose another name."
                )
            if not replace:
                raise OptionError(f'"{name}" exists already. Pass replace=True to replace it.')
            if its_kind != kind:
                raise OptionError(
                    f'"{name}" exists, but is not a plain {kind}. Choose another name.'
                )
            if has_row_security and not has_same_columns:
                raise OptionError(
                    f'"{name}" has other columns, and replacing it would lose its row security. '
                    "Alter or drop it yourself, or choose another name."
                )
            self._replace(cursor, kind, target, has_same_columns)

    def _compared_with(self, cursor: Any, schema: str, target: Sql) -> tuple[bool, bool]:
        """Whether the query reads any of a table's rows, and whether it has the same columns.

        The catalog knows both of a view, so the query is one for a moment.
        """
        draft = qualified([schema, f"sqlnb_{uuid4().hex}"], "postgres")
        with cursor.connection.transaction(force_rollback=True):
            execute(cursor, statements().create("view", draft, self.sql))
            return execute(cursor, statements().compare(str(draft), str(target))).fetchone()

    def _replace(self, cursor: Any, kind: str, target: Sql, has_same_columns: bool) -> None:
        """In place where the columns allow, so that indexes and dependent views stay too."""
        write = statements()
        kept = execute(cursor, write.view_options(str(target))).fetchall()
        if has_same_columns:
            execute(cursor, write.refill(kind, target, self.sql))
        else:
            columns = fields_of(execute(cursor, write.columns(write.subquery(self.sql))))
            kept += execute(cursor, write.grants(str(target), [c.name for c in columns])).fetchall()
            execute(cursor, write.drop(kind, target))
            execute(cursor, write.create(kind, target, self.sql))
            _run_each(cursor, execute(cursor, write.revokes(str(target))).fetchall())
        _run_each(cursor, kept)


def _run_each(cursor: Any, written: list[tuple[str]]) -> None:
    """Run statements that the server wrote from its own catalog."""
    for (statement,) in written:
        execute(cursor, statement)


def _exact_type(whole_digits: int, fraction_digits: int) -> str:
    """The plainest type that holds such numbers without rounding."""
    digits = whole_digits + fraction_digits
    if digits <= DIGITS_OF_A_DOUBLE:
        return "DOUBLE"
    return f"DECIMAL({digits},{fraction_digits})" if digits <= WIDEST_DECIMAL else "VARCHAR"


def _is_long_decimal(sql_type: Any) -> bool:
    return sql_type.id == "decimal" and dict(sql_type.children)["precision"] > DIGITS_OF_A_DOUBLE
