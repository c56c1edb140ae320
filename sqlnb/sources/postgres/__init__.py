"""A table in a PostgreSQL server, and predictions that are computed there."""

from sqlnb.sources.postgres.query import PostgresQuery
from sqlnb.sources.postgres.server import Postgres
from sqlnb.sources.postgres.source import PostgresSource

__all__ = ["Postgres", "PostgresQuery", "PostgresSource"]
