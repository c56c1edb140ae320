"""Pieces of a reading that do not depend on a query, and the words for a value that is unreadable.

Most of a table's columns are read alike. Given a `Column` without its name, they share a piece.
"""

from functools import lru_cache

from sqlnb.core.missing import MISSING_SPELLINGS
from sqlnb.core.specs import Column
from sqlnb.engine.templates import Sql, engine, macros, quoting

_TYPE_IN_WORDS = {"number": "a number", "boolean": "true or false", "time": "a date"}


def unreadable_message(column: Column, value: str) -> str:
    wanted = _TYPE_IN_WORDS[column.type]
    return (
        f'Column "{column.name}" holds "{value}" but is read as {wanted}. Correct the value, '
        f'or pass na_values=["{value}"] to treat it as missing.'
    )


def tidied(dialect: str, column: Column, text: Sql) -> Sql:
    read = macros("features/reading.sql", dialect)
    if column.cleaned:
        return read.rewritten(read.clean_if_needed(text), column.rewrites)
    return engine(dialect).trim(text) if column.trim else text


@lru_cache(maxsize=32)
def category_name(dialect: str, column: Column, key: Sql) -> Sql:
    text = tidied(dialect, column, key)
    if not column.missing:
        return text
    absent = spellings(dialect, column.missing)
    read = macros("features/reading.sql", dialect)
    if dialect != "duckdb":  # where naming a value takes a subquery
        return read.unless_missing(text, absent)
    return engine().let({read.CLEANED: text}, read.unless_missing(read.CLEANED, absent))


@lru_cache(maxsize=32)
def respelled(column: Column, typed: Sql) -> Sql:
    """From a row of a value's type and its text."""
    return macros("features/reading.sql").respelled(column, typed)


@lru_cache(maxsize=32)
def number_from(column: Column, strict: bool, is_expression: bool, named: Sql) -> Sql:
    """From a row of a column's name and a value's text."""
    read = macros("features/reading.sql")
    absent = spellings("duckdb", (*MISSING_SPELLINGS, *column.missing))
    name = Sql(f"{named}[1]")
    otherwise = refusal("duckdb", read.CLEANED, column, name, is_expression) if strict else None
    return read.parsed(Sql(f"{named}[2]"), "text", column, absent, otherwise)


def refusal(dialect: str, text: Sql, column: Column, name: Sql, is_expression: bool = False) -> Sql:
    words = ('sqlnb: Column "', '" holds "', f'" but was trained as {_TYPE_IN_WORDS[column.type]}.')
    first, middle, last = map(quoting(dialect).string, words)
    message = [first, name, middle, text, last]
    return macros("features/reading.sql", dialect).refusal(message, is_expression)


@lru_cache(maxsize=32)
def spellings(dialect: str, missing: tuple[str, ...]) -> Sql:
    return engine(dialect).spellings(missing)
