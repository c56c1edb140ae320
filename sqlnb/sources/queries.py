"""A query's text as a source."""

import glob
import os
import re
from dataclasses import replace
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection as Connection

from sqlnb.engine.database import gist, scratch
from sqlnb.engine.execute import plan
from sqlnb.engine.templates import Sql
from sqlnb.errors import DataError, OptionError
from sqlnb.sources.base import Header
from sqlnb.sources.locations import FORMATS, location_of, suffix
from sqlnb.sources.relation import RelationSource

_START = re.compile(r"""(\s|\(|--[^\n]*+|/\*.*?\*/)*+(select|from|with)[\s('"*]""", re.I | re.S)


def is_query(text: str) -> bool:
    """A file may be named like a query, as "from 2020.csv" is."""
    return _START.match(text) is not None and not os.path.exists(text)


def as_subquery(query: str) -> Sql:
    """The user's own SQL, fit to stand in a FROM clause. Its last line may be a comment."""
    return Sql(f"({query.rstrip().removesuffix(';')}\n)")


def query_source(con: Connection, query: str, header: Header) -> RelationSource:
    """The rows of one SELECT. Nothing else is run, so a source can change nothing."""
    try:
        # Parsed elsewhere first, since a syntax error would abort the caller's transaction.
        statements = scratch().extract_statements(query)
        if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
            raise OptionError("A query that is a source must be one SELECT statement.")
        relation = plan(con, query)
    except duckdb.Error as error:
        lines = str(error).split("\nLINE ")[0].splitlines()
        hints = [line for line in lines if line.startswith(("Did you mean", "Candidate bindings"))]
        detail = " ".join([gist(str(error)), *hints])
        raise DataError(f"Cannot read the query: {detail}") from None
    return RelationSource(relation, replace(header, paths=_files_named(query)))


def _files_named(query: str) -> tuple[Path, ...]:
    """The local files that a query may read, so that no result is written over one."""
    texts = (text.replace("''", "'") for text in re.findall(r"'((?:[^']|'')*)'", query))
    patterns = (location_of(text) for text in texts if suffix(text) in FORMATS)
    return tuple(Path(file) for pattern in patterns for file in glob.glob(pattern, recursive=True))
