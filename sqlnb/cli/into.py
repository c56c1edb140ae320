"""`--into`: a result as a new table."""

from __future__ import annotations

from typing import Any

import duckdb

from sqlnb.engine.execute import plan_over
from sqlnb.engine.templates import macros
from sqlnb.errors import OptionError
from sqlnb.sources import RelationSource, Source
from sqlnb.sources.base import Header
from sqlnb.sources.catalog import find_table, name_parts, qualified
from sqlnb.sources.postgres import PostgresQuery
from sqlnb.sources.queries import is_query, query_source
from sqlnb.store.catalog import model_names


def check_room(con: duckdb.DuckDBPyConnection, table: str, source: str, replace: bool) -> None:
    parts = name_parts(table)
    if len(parts) > 1 and parts[-2].lower() in [f"nb_{name}".lower() for name in model_names(con)]:
        raise OptionError(f'"{table}" is in a model\'s schema. Choose another.')
    if find_table(con, table, Header(())) is None:
        return
    if parts[-1].lower() in map(str.lower, _tables_read(con, source)):
        raise OptionError(f'"{table}" is the input, and is never overwritten. Choose another name.')
    if not replace:
        raise OptionError(f'Table "{table}" exists already. Pass replace=True to replace it.')


def _tables_read(con: duckdb.DuckDBPyConnection, source: str) -> set[str]:
    if (read := find_table(con, source, Header(()))) is not None:
        return {name_parts(source)[-1], source, *con.get_table_names(read.relation.sql_query())}
    if not is_query(source):
        return set()
    return con.get_table_names(query_source(con, source, Header(())).relation.sql_query())


def create(rows: Any, table: str, source: Source, *, replace: bool, view: bool) -> None:
    if isinstance(rows, PostgresQuery):
        (rows.to_view if view else rows.to_table)(table, replace=replace)
    else:
        assert isinstance(source, RelationSource)
        try:
            with source.running():
                plan_over(
                    rows,
                    "result_rows",
                    macros("present/output.sql").create(qualified(name_parts(table)), replace),
                )
        except (duckdb.CatalogException, duckdb.BinderException) as error:
            raise OptionError(f'Cannot create "{table}": {str(error).splitlines()[0]}') from None
