"""The one place where SQL reaches an engine, so that `--show-sql` shows all of it."""

import logging
from collections.abc import Sequence
from typing import Any

from duckdb import DuckDBPyRelation as Relation

from sqlnb.errors import hide_credentials

# Every statement is logged here, at DEBUG.
tracer = logging.getLogger("sqlnb.sql")


def execute(con: Any, sql: str, parameters: Sequence[Any] | None = None) -> Any:
    """Run a statement now, on a DuckDB connection or a PostgreSQL cursor, and return that."""
    return con.execute(traced(sql), parameters or None)


def plan(con: Any, sql: str, **frames: Any) -> Any:
    """Bind a query on a DuckDB connection or a Spark session. It runs when its rows are read."""
    return con.sql(traced(sql), **frames)


def plan_over(rows: Relation, name: str, sql: str) -> Any:
    """Bind a query, or run a statement, that calls a DuckDB relation `name`."""
    return rows.query(str(name), traced(sql))


def project(rows: Relation, columns: str) -> Relation:
    """Bind a select list to a relation."""
    traced(f"-- of those rows\nselect {columns}")
    return rows.select(str(columns))


def restrict(rows: Relation, condition: str) -> Relation:
    """Bind a condition to a relation. DuckDB takes it as one expression, and never a statement."""
    traced(f"-- of those rows\nwhere {condition}")
    return rows.filter(str(condition))


def materialize(rows: Relation) -> Relation:
    """Run a relation now, and keep its rows in memory."""
    if tracer.isEnabledFor(logging.DEBUG):
        traced(f"-- kept in memory\n{rows.sql_query()}")
    return rows.materialize()


def traced(sql: str) -> str:
    if tracer.isEnabledFor(logging.DEBUG):
        tracer.debug("%s;", hide_credentials(str(sql)))
    return str(sql)
