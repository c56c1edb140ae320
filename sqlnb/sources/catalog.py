"""Finding a table or a view by the name that a user typed."""

import re
from dataclasses import replace
from functools import partial

import duckdb
from duckdb import DuckDBPyConnection as Connection

from sqlnb.engine.execute import execute, plan
from sqlnb.engine.templates import Sql, macros, quoting, render
from sqlnb.errors import DataError, choices
from sqlnb.sources.base import Header
from sqlnb.sources.relation import RelationSource, joins_at

# A large table is sampled from within about so many of its rows, in runs from all over it.
_ROWS_DRAWN_FROM = 500_000
_DENSEST_DRAW = 0.02  # neighbours are alike, so few are taken from each run
_PART = r'"(?:[^"]|"")+"|[^."]+'


def name_parts(name: str) -> list[str]:
    """`schema.table` split at its dots, except those between double quotes."""
    if not re.fullmatch(rf"({_PART})(\.({_PART})){{0,2}}", name):
        return [name]
    parts = re.findall(_PART, name)
    return [part[1:-1].replace('""', '"') if part[0] == '"' else part for part in parts]


def qualified(parts: list[str], dialect: str = "duckdb") -> Sql:
    return Sql(".".join(map(quoting(dialect).identifier, parts)))


def find_table(con: Connection, name: str, header: Header) -> RelationSource | None:
    """The table or view of that name.

    The catalog is asked first, because DuckDB would take an unknown name for a Python variable.
    """
    split = name_parts(name)
    known = execute(con, render("sources/find_table.sql"), [name, split[-1]]).fetchall()
    for place, parts in enumerate(([name], split)):
        if not (sizes := [size for size, *is_named in known if is_named[place]]):
            continue
        table = qualified(parts)
        try:
            relation = plan(con, f"from {table}")
        except duckdb.CatalogException:
            continue
        except duckdb.BinderException as error:
            raise DataError(f"Cannot read {header.description}: {error}") from None
        if None in sizes or "rowid" in map(str.lower, relation.columns):
            return RelationSource(relation, header, con)
        header = replace(header, most_rows=max(sizes))
        draw = partial(_draw, con, table, min(sizes))
        source = RelationSource(relation, header, con, repeatable=True, draw=draw)
        source.joins = joins_at(min(sizes))
        return source
    return None


def _draw(con: Connection, table: Sql, size: int, share: float) -> duckdb.DuckDBPyRelation:
    step = min(size // _ROWS_DRAWN_FROM, int(_DENSEST_DRAW / share))
    return plan(con, macros("sources/sample.sql").by_rowid(table, share, max(step, 1)))


def no_such_table(con: Connection, name: str) -> DataError:
    known = [table for (table,) in execute(con, "show tables").fetchall()]
    remedy = choices(name, known) if known else "Give the database that holds it (con, or --db)."
    return DataError(f'There is no table, view or file "{name}". {remedy}')
