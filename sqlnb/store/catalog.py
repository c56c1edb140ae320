"""Where models are in a connection's databases, and whether they are safe to read."""

from dataclasses import dataclass

import duckdb
from duckdb import DuckDBPyConnection as Connection

from sqlnb.engine.database import explained, rows_of
from sqlnb.engine.execute import plan
from sqlnb.engine.templates import Sql, macros
from sqlnb.errors import ModelError
from sqlnb.sources.catalog import qualified
from sqlnb.store import tables


@dataclass(frozen=True)
class Place:
    """The schema that holds a model, or that will."""

    database: str
    schema: str
    is_read_only: bool

    @property
    def name(self) -> str:
        return self.schema[len("nb_") :]

    @property
    def sql(self) -> Sql:
        return qualified([self.database, self.schema])

    def is_named(self, name: str) -> bool:
        return _folded(name) in (_folded(self.name), _folded(f"{self.database}.{self.name}"))


def _folded(name: str) -> bytes:
    return name.encode().lower()  # as DuckDB does: ASCII only


def new_place(con: Connection, name: str) -> Place:
    """Where a model of this name would go in the current database."""
    [(database, is_read_only)] = rows_of(con, macros("store/catalog.sql").current_database())
    return Place(database, f"nb_{name}", is_read_only)


def schemas(con: Connection) -> list[Place]:
    """Every schema that is named like a model's, in any attached database."""
    return [Place(*row) for row in sorted(rows_of(con, macros("store/catalog.sql").schemas()))]


def existing(con: Connection, place: Place) -> Place | None:
    """The place as the catalog spells it, if its schema is there."""
    same = (found for found in schemas(con) if found.database == place.database)
    return next((found for found in same if _folded(found.name) == _folded(place.name)), None)


def find_place(con: Connection, name: str) -> Place:
    """A model in the current database, or else the one so named in an attached database."""
    here = new_place(con, name)
    if found := existing(con, here):
        return found
    elsewhere = [place for place in schemas(con) if place.is_named(name)]
    if len(elsewhere) > 1:
        listed = " or ".join(f'"{place.database}.{place.name}"' for place in elsewhere)
        raise ModelError(f'Several attached databases have a model "{name}". Name {listed}.')
    return elsewhere[0] if elsewhere else here


def model_names(con: Connection) -> list[str]:
    """The current database's models, and then those of attached ones, as database.name."""
    here = new_place(con, "").database
    models = []
    for place in schemas(con):
        try:
            if format_version(con, place) is not None:
                models.append(place)
        except ModelError:
            continue  # loading it by name says what is wrong with it
    return [place.name for place in models if place.database == here] + [
        f"{place.database}.{place.name}" for place in models if place.database != here
    ]


def format_version(con: Connection, place: Place) -> int | None:
    """None if sqlnb did not make the schema. Refuses one that would run SQL when it is read."""
    sql = macros("store/catalog.sql")
    contents = rows_of(con, sql.contents(place.database, place.schema))
    for table, runs_sql in contents:
        if runs_sql and table.lower() in tables.TABLES:
            raise ModelError(
                f'"{place.schema}.{table}" is not a plain table: it is a view, or has a default, '
                "a check or a trigger. A model is only data, so sqlnb will not open this one."
            )
    if "info" not in (table for table, _ in contents):
        return None
    with explained():
        try:  # binding alone does not abort a transaction
            return dict(plan(con, sql.maker(place.sql)).fetchall()).get(tables.MAKER)
        except duckdb.BinderException:
            return None
