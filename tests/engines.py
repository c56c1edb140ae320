"""Each engine behind one small interface: `load` a frame, and bring results back."""

import os
import shutil
from contextlib import contextmanager, nullcontext
from importlib.util import find_spec
from uuid import uuid4

import duckdb
import pandas as pd
import pyarrow as pa
import pytest

import sqlnb

# Every setting that changes how a query is read, or what it returns, away from its default.
UNUSUAL_DUCKDB = {
    "preserve_insertion_order": "false",
    "default_order": "desc",
    "default_null_order": "nulls_first",
    "default_collation": "nocase.noaccent",
    "integer_division": "true",
    "ieee_floating_point_ops": "false",
    "preserve_identifier_case": "lowercase",
    "errors_as_json": "true",
    "python_enable_replacements": "false",
    "TimeZone": "Pacific/Chatham",
    "Calendar": "buddhist",
}
UNUSUAL_SPARK = {
    "spark.sql.ansi.enabled": "false",
    "spark.sql.caseSensitive": "true",
    "spark.sql.session.timeZone": "Pacific/Chatham",
    "spark.sql.parser.escapedStringLiterals": "true",
    "spark.sql.groupByAliases": "false",
    "spark.sql.groupByOrdinal": "false",
    "spark.sql.orderByOrdinal": "false",
    "spark.sql.lateralColumnAlias.enableImplicitResolution": "false",
}
UNUSUAL_POSTGRES = {
    "extra_float_digits": "-9",
    "DateStyle": "German",
    "IntervalStyle": "iso_8601",
    "TimeZone": "Pacific/Chatham",
    "standard_conforming_strings": "off",
    "backslash_quote": "off",
    "transform_null_equals": "on",
    "array_nulls": "off",
    "jit": "off",
}


class DuckDB:
    dialect = "duckdb"

    def __init__(self):
        self.con = duckdb.connect()

    @contextmanager
    def unusual(self):
        for name, value in UNUSUAL_DUCKDB.items():
            self.con.execute(f"set {name} = '{value}'")
        yield self

    def load(self, table):
        name = f"t_{uuid4().hex}"
        self.con.from_arrow(table).create(name)
        return self.con.table(name), name

    def frame(self, result):
        return result.df()

    def query(self, sql):
        return self.con.sql(sql).df()


class Spark:
    dialect = "spark"

    def __init__(self, session):
        self.session = session

    @contextmanager
    def unusual(self):
        for name, value in UNUSUAL_SPARK.items():
            self.session.conf.set(name, value)
        yield self
        for name in UNUSUAL_SPARK:
            self.session.conf.unset(name)

    def load(self, table):
        name, frame = f"t_{uuid4().hex}", self.session.createDataFrame(table)
        frame.createTempView(name)
        return frame, name

    def frame(self, result):
        return pd.DataFrame(result.collect(), columns=result.columns)

    def query(self, sql):
        return self.frame(self.session.sql(sql))


class Postgres:
    dialect = "postgres"

    def __init__(self, con, server):
        self.con, self.server = con, server

    def with_settings(self, **settings):
        """A connection string whose sessions begin with other settings."""
        from psycopg.conninfo import conninfo_to_dict, make_conninfo

        options = [f"-c {name}={value}" for name, value in settings.items()]
        given = conninfo_to_dict(self.server).get("options", "")
        return make_conninfo(self.server, options=" ".join([given, *options]))

    @contextmanager
    def unusual(self):
        import psycopg

        server = self.with_settings(**UNUSUAL_POSTGRES)
        with psycopg.connect(server, autocommit=True) as con:
            yield Postgres(con, server)

    def load(self, table):
        from psycopg import sql

        types = {pa.float64(): "float8", pa.int64(): "int8", pa.bool_(): "bool"}
        types |= {pa.date32(): "date", pa.timestamp("us"): "timestamp"}
        types |= {pa.timestamp("us", "UTC"): "timestamptz"}
        columns = [
            sql.SQL(
                "{} " + ("text[]" if pa.types.is_list(f.type) else types.get(f.type, "text"))
            ).format(sql.Identifier(f.name))
            for f in table.schema
        ]
        name = f"t_{uuid4().hex}"
        self.con.execute(
            sql.SQL("create table {} ({})").format(sql.SQL(name), sql.SQL(", ").join(columns))
        )
        with self.con.cursor().copy(f"copy {name} from stdin") as copy:
            for row in table.to_pylist():
                copy.write_row(list(row.values()))
        return sqlnb.Postgres(self.server, name), name

    def frame(self, result):
        return result.df()

    def query(self, sql):
        cursor = self.con.execute(sql)
        return pd.DataFrame(
            cursor.fetchall(), columns=[column.name for column in cursor.description]
        )


@pytest.fixture(scope="session")
def spark():
    if not find_spec("pyspark") or not shutil.which("java"):
        pytest.skip("Spark needs Java and the spark extra")
    from pyspark.sql import SparkSession

    settings = {"spark.ui.enabled": "false", "spark.sql.shuffle.partitions": "2"}
    local = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}
    with (
        SparkSession.builder.master("local[2]")
        .config(map=settings | local)
        .getOrCreate() as session
    ):
        yield Spark(session)


@pytest.fixture(scope="session")
def postgres():
    if "SQLNB_POSTGRES" not in os.environ:
        pytest.skip(
            "PostgreSQL needs the postgres extra, and a connection string in SQLNB_POSTGRES"
        )
    import psycopg

    schema = f"test_{uuid4().hex}"
    server = psycopg.conninfo.make_conninfo(
        os.environ["SQLNB_POSTGRES"], options=f"-c search_path={schema}"
    )
    with psycopg.connect(server, autocommit=True) as con:
        con.execute(f"create schema {schema}; set jit = off")
        yield Postgres(con, server)
        con.execute(f"drop schema {schema} cascade")


@pytest.fixture(
    params=[
        pytest.param(
            (name, settings),
            id=f"{name}, {settings}",
            marks=[pytest.mark.xdist_group("spark")] * (name == "spark"),
        )
        for name in ("duckdb", "spark", "postgres")
        for settings in ("default", "unusual")
    ]
)
def engine(request):
    name, settings = request.param
    usual = DuckDB() if name == "duckdb" else request.getfixturevalue(name)
    with usual.unusual() if settings == "unusual" else nullcontext(usual) as chosen:
        yield chosen


# For a test that is slow on Spark: each engine once, under its unusual settings.
each_engine_once = pytest.mark.parametrize(
    "engine",
    [
        pytest.param(
            (name, "unusual"), id=name, marks=[pytest.mark.xdist_group("spark")] * (name == "spark")
        )
        for name in ("duckdb", "spark", "postgres")
    ],
    indirect=True,
)
