"""Setting up a connection that sqlnb has to itself: a database to read from, and its limits."""

from collections.abc import Mapping
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection as Connection

from sqlnb.engine.database import explain, gist, refuse_redefined_functions, rows_of
from sqlnb.engine.execute import execute
from sqlnb.engine.templates import identifier, macros
from sqlnb.errors import DatabaseError, OptionError


def attach_warehouse(con: Connection, path: Path) -> None:
    """Attach a database read-only, and find its tables by their names. Writes go elsewhere."""
    sql = macros("engine/connection.sql")
    path = path.expanduser()
    if not path.is_file():
        raise DatabaseError(f'There is no database "{path}". Check the path.')
    [(own_file,)] = rows_of(con, sql.file())
    if own_file is not None and path.samefile(own_file):
        raise OptionError("The warehouse is only read, so the model needs another --db.")
    [(own,)] = rows_of(con, sql.current_database())
    name = "warehouse_" if own.lower() == "warehouse" else "warehouse"
    try:
        execute(con, sql.attach_read_only(str(path), name))
    except duckdb.Error as error:
        raise explain(error) or DatabaseError(f'Cannot open "{path}": {error}') from None
    refuse_redefined_functions(con, path)
    places = [(own, "main"), *((name, schema) for (schema,) in rows_of(con, sql.schemas(name)))]
    search_path = ",".join(".".join(map(identifier, place)) for place in places)
    execute(con, sql.set("search_path", search_path))


def limit_resources(con: Connection, settings: Mapping[str, object]) -> None:
    """Apply settings such as memory_limit and threads."""
    for name, value in settings.items():
        try:
            execute(con, macros("engine/connection.sql").set(name, str(value)))
        except duckdb.Error as error:
            raise OptionError(f'DuckDB cannot use {name}="{value}": {gist(str(error))}') from None
