"""A PostgreSQL table as a `Source`."""

from __future__ import annotations

from dataclasses import replace

import pandas as pd

from sqlnb.engine.execute import execute
from sqlnb.engine.templates import Sql
from sqlnb.sources.base import Header
from sqlnb.sources.postgres.query import PostgresQuery
from sqlnb.sources.postgres.server import Postgres, fields_of, statements, table_named
from sqlnb.sources.queries import as_subquery, is_query
from sqlnb.sources.remote import RemoteSource

_PANDAS = {"DOUBLE": "float64", "DECIMAL": "float64", "INTEGER": "int64", "BIGINT": "int64"}


class PostgresSource(RemoteSource):
    dialect = "postgres"

    def __init__(self, place: Postgres, header: Header, table: Sql | None = None) -> None:
        self.place = place
        self.table = table or (as_subquery if is_query(place.table) else table_named)(place.table)
        with place.session() as cursor:
            fields = fields_of(execute(cursor, statements().columns(self.table)))
        self.header = replace(header, fields=fields)

    def fetch(self, sql: Sql) -> pd.DataFrame:
        with self.place.session() as cursor:
            rows = execute(cursor, sql).fetchall()
            columns = fields_of(cursor)
        found = pd.DataFrame(rows, columns=[column.name for column in columns], dtype=object)
        return found.astype({c.name: _PANDAS[c.sql_type] for c in columns if c.sql_type in _PANDAS})

    def lazy(self, sql: Sql) -> PostgresQuery:
        return PostgresQuery(self.place, sql)

    def where(self, condition: str) -> PostgresSource:
        filtered = statements().filtered(self.table, Sql(condition))
        return PostgresSource(self.place, self.header, filtered)
