"""`Model.to_sql`: scoring as one SELECT."""

from dataclasses import replace
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from sqlnb.core.scorecard import Scorecard
from sqlnb.engine.templates import Sql, macros, quoting
from sqlnb.errors import OptionError
from sqlnb.score.join import TABLES, join_sql
from sqlnb.score.predict import Output, predict_sql
from sqlnb.sources import Header
from sqlnb.sources.catalog import find_table, name_parts, qualified
from sqlnb.sources.locations import is_path
from sqlnb.sources.queries import as_subquery, is_query


def inlined_query(card: Scorecard, source: str, dialect: str, output: Output) -> str:
    rows = table_named(source, card.structure.written_columns(labelled=False), dialect)
    return str(predict_sql(card, rows, None, dialect, output))


def join_query(
    card: Scorecard,
    con: Connection,
    schema: list[str],
    source: str,
    dialect: str,
    output: Output,
    priors: Any,
) -> str:
    """If the source is a table that is there already, the query reads it by its own types."""
    if dialect != "duckdb":
        raise OptionError(
            f'The stored tables are in DuckDB, so dialect="{dialect}" cannot join them. '
            "Use inline=True."
        )
    rows = table_named(source, card.structure.written_columns(labelled=False))
    found = find_table(con, source, Header((), f'"{source}"'))
    tables = {name: qualified([*schema, name]) for name in TABLES}
    other = None if priors is None else card.with_priors(priors)
    header = replace(found.header, most_rows=None) if found else None  # the table may grow
    return str(join_sql(card, tables, rows, header, output, intercepts_from=other))


def table_named(source: str, text_columns: list[str], dialect: str = "duckdb") -> Sql:
    """A table, perhaps with its schema, or a query; or, in DuckDB, a CSV or Parquet file."""
    if not isinstance(source, str):
        raise OptionError(f"Exported SQL reads a table by its name, not a {type(source).__name__}.")
    if is_query(source):
        return as_subquery(source)
    quote = quoting(dialect)
    if "." in source and is_path(source):
        if dialect != "duckdb" or source.lower().endswith(".xlsx"):
            raise OptionError(
                f'Exported {dialect} SQL cannot read "{source}". Give the name of a table.'
            )
        return macros("score/source.sql").table_or_file(quote.string(source), text_columns)
    return qualified(name_parts(source), dialect)
