"""A Spark DataFrame. Everything runs as plain Spark SQL."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pandas as pd
from pyspark.errors import PySparkException

from sqlnb.engine.execute import plan
from sqlnb.engine.templates import Sql
from sqlnb.errors import DatabaseError, OptionError
from sqlnb.sources.base import Family, Field, Header
from sqlnb.sources.remote import RemoteSource

# By the start of Spark's own name for a type.
_TYPES: dict[str, tuple[Family, str]] = {
    "tinyint": ("integer", "TINYINT"),
    "smallint": ("integer", "SMALLINT"),
    "int": ("integer", "INTEGER"),
    "bigint": ("integer", "BIGINT"),
    "float": ("fraction", "FLOAT"),
    "double": ("fraction", "DOUBLE"),
    "decimal": ("fraction", ""),
    "string": ("text", "VARCHAR"),
    "boolean": ("boolean", "BOOLEAN"),
    "date": ("time", "DATE"),
    "timestamp": ("time", "TIMESTAMP"),
    "timestamp_ntz": ("time", "TIMESTAMP"),
    "array": ("list", "VARCHAR[]"),
    "map": ("nested", "MAP"),
    "struct": ("nested", "STRUCT"),
}
_PARSER_FLAGS = (
    "spark.sql.parser.quotedRegexColumnNames",
    "spark.sql.legacy.exponentLiteralAsDecimal.enabled",
    "spark.sql.ansi.enforceReservedKeywords",
)


class SparkSource(RemoteSource):
    dialect = "spark"
    table = Sql("source_rows")

    def __init__(self, frame: Any, header: Header) -> None:
        def describe(name: str, spark_type: str) -> Field:
            stem = re.split(r"[(< ]", spark_type)[0]  # "string collate UTF8_LCASE" is a string
            family, sql_type = _TYPES.get(stem, ("other", "VARCHAR"))
            return Field(name, family, sql_type or spark_type.upper())

        self.frame = frame
        self.header = replace(header, fields=tuple(describe(*column) for column in frame.dtypes))

    def lazy(self, sql: Sql) -> Any:
        # Spark formats the query in order to name the frame, so other braces are doubled.
        text = str(sql).replace("{", "{{").replace("}", "}}")
        query = f"with {self.table} as (select * from {{frame}}) select * from ({text}\n) as result"
        session = self.frame.sparkSession
        with _explained(), _standard_parser(session):
            # Spark names the frame by a temporary view, and dropping that uncaches any frame
            # with the same plan. A filter that keeps every row makes the plan another one.
            return plan(session, query, frame=self.frame.where("'sqlnb' is not null"))

    def fetch(self, sql: Sql) -> pd.DataFrame:
        result = self.lazy(sql)
        with _explained():
            found = pd.DataFrame(result.collect(), columns=result.columns, dtype=object)
        return found.astype(
            {name: _PANDAS[kind] for name, kind in result.dtypes if kind in _PANDAS}
        )

    def where(self, condition: str) -> SparkSource:
        try:
            return SparkSource(self.frame.where(condition), self.header)
        except PySparkException as error:
            raise OptionError(f"where is not a usable SQL condition. {error}") from None


_PANDAS = {"double": "float64", "int": "int64", "bigint": "int64"}


@contextmanager
def _standard_parser(session: Any) -> Iterator[None]:
    """Turn off other ways to read SQL for a moment. The user's frame is parsed already."""
    turned_on = [name for name in _PARSER_FLAGS if session.conf.get(name).lower() == "true"]
    try:
        for name in turned_on:
            session.conf.set(name, "false")
        yield
    finally:
        for name in turned_on:
            session.conf.set(name, "true")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except PySparkException as error:
        raise DatabaseError(
            f"Spark could not run the query: {str(error).splitlines()[0]}"
        ) from error
