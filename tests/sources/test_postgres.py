import logging
import os
import traceback
from datetime import datetime
from uuid import uuid4

import pandas as pd
import pyarrow as pa
import pytest

import sqlnb
from tests.helpers import assert_close, assert_same_tally, dump, shares, simple

ROWS = pa.Table.from_pandas(simple().reset_index())


def test_scoring_as_a_view_or_a_table_in_the_server(postgres):
    source, name = postgres.load(ROWS)
    model = sqlnb.fit(source, "y", method="naive")
    scored = model.predict(source)
    scored.to_view(f"{name}_view"), scored.to_table(f"{name}_table")
    for made in ("view", "table"):
        assert_close(
            shares(postgres.query(f"select * from {name}_{made} order by index")),
            shares(model.predict(ROWS)),
        )
    with pytest.raises(sqlnb.OptionError, match="replace=True"):
        scored.to_table(f"{name}_table")
    with pytest.raises(sqlnb.OptionError, match="is the input"):
        scored.to_table(name, replace=True)
    with pytest.raises(sqlnb.OptionError, match="DuckDB only"):
        model.explain(source)


def test_a_callers_transaction_is_neither_committed_nor_aborted(postgres):
    import psycopg

    name = postgres.load(ROWS)[1]
    with psycopg.connect(postgres.server) as con:
        con.execute(f"delete from {name} where index < 50")
        with pytest.raises(sqlnb.DataError, match="does not exist"):
            sqlnb.fit(sqlnb.Postgres(con, "absent"), "y", method="naive")
        assert sqlnb.fit(sqlnb.Postgres(con, name), "y", method="naive").rows == 150
        con.rollback()
    assert len(postgres.query(f"select 1 from {name}")) == 200


def test_a_password_reaches_no_model_message_or_log(postgres, con, caplog):
    import psycopg

    source, name = postgres.load(ROWS)
    given = psycopg.conninfo.conninfo_to_dict(postgres.server)
    password = given.setdefault("password", "unused-secret")
    with caplog.at_level(logging.DEBUG, "sqlnb"):
        source = sqlnb.Postgres(psycopg.conninfo.make_conninfo(**given), name)
        model = sqlnb.fit(source, "y", con=con, method="naive")
    assert password not in caplog.text + dump(con)[0] + repr(source) + repr(model.predict(source))
    wrong = psycopg.conninfo.make_conninfo(**given | {"dbname": "absent", "password": "s3cret"})
    for server in (wrong, "password=s3cret s3cret"):
        with pytest.raises(sqlnb.Error) as raised:
            sqlnb.fit(sqlnb.Postgres(server, name), "y", method="naive")
        assert "s3cret" not in "".join(traceback.format_exception(raised.value))


def test_nothing_that_the_input_reads_is_replaced(postgres):
    name = postgres.load(ROWS)[1]
    postgres.con.execute(f"""
        create table p (like {name}) partition by range (index);
        create table p_old partition of p for values from (0) to (100);
        create table p_new partition of p for values from (100) to (200);
        insert into p select * from {name};
        create view over_it as select * from {name};
        create table wanted as select 1 as index""")
    model = sqlnb.fit(ROWS, "y", method="naive")
    for source, where, target in [
        ("p", "index < 5", "p_new"),
        ("p_new", None, "p"),
        ("over_it", None, name),
        ("p", "index in (select index from wanted)", "wanted"),
    ]:
        scored = model.predict(sqlnb.Postgres(postgres.server, source), where=where)
        with pytest.raises(sqlnb.OptionError, match="is the input"):
            scored.to_table(target, replace=True)
    with pytest.raises(sqlnb.OptionError, match="not a plain table"):
        model.predict(sqlnb.Postgres(postgres.server, name)).to_table("p_new", replace=True)
    assert len(postgres.query("select 1 from p")) == 200


@pytest.mark.parametrize("kind", ["view", "table"])
def test_what_is_replaced_keeps_its_grants(postgres, kind):
    source, name = postgres.load(ROWS)
    model, made = sqlnb.fit(ROWS, "y", method="naive"), f"{name}_scored"

    def grants(**options):
        getattr(model.predict(source, **options), f"to_{kind}")(made, replace=True)
        return postgres.con.execute(f"""
            select has_table_privilege('public', '{made}', 'select'),
                   has_column_privilege('public', '{made}', 'y', 'update'),
                   has_column_privilege('public', '{made}', 'index', 'update'),
                   (select count(*) from {made})""").fetchone()

    assert grants() == (False, False, False, 200)
    postgres.con.execute(f"grant select, update (y) on {made} to public")
    assert grants(top_k=2) == (True, True, False, 200)
    postgres.con.execute(f"create view {made}_on_top as select prediction from {made}")
    assert grants(top_k=2, where="index < 9") == (True, True, False, 9)


def test_a_write_on_a_callers_idle_connection_is_theirs_to_commit(postgres):
    import psycopg

    name = postgres.load(ROWS)[1]
    with psycopg.connect(postgres.server) as con:
        con.execute("set extra_float_digits = 0")
        con.commit()
        sqlnb.fit(ROWS, "y", method="naive").predict(sqlnb.Postgres(con, name)).to_table("undone")
        assert con.execute("select count(*) from undone").fetchone() == (200,)
        assert con.execute("show extra_float_digits").fetchone() == ("0",)
        con.rollback()
    assert postgres.con.execute("select to_regclass('undone')").fetchone() == (None,)


def test_other_columns_pass_through_exactly(postgres):
    keys = [10**19 + 1, 10**19 + 2]
    postgres.con.execute(f"""
        create table keyed as
        select key::numeric(20) as key, key + 0.5 as free, 1.25 as short,
               'NaN'::numeric(5, 2) as nan, date '2024-02-01' as day,
               0.1::float8 + 0.2 as height
        from unnest(array{keys}) as key""")
    server = postgres.with_settings(DateStyle="German", extra_float_digits=0)
    model = sqlnb.fit(ROWS, "y", method="naive", features=["height"])
    found = model.predict(sqlnb.Postgres(server, "keyed")).df()
    assert list(found["key"]) == keys and list(found["free"] - found["key"]) == [0.5, 0.5]
    assert list(found.loc[0, ["short", "day", "height"]]) == [1.25, datetime(2024, 2, 1), 0.1 + 0.2]
    assert found["nan"].isna().all()


def test_exported_sql_reads_a_domain_as_its_base_type(postgres):
    postgres.con.execute("""
        create domain price as numeric(6, 2);
        create table priced as select unnest(array[250, 250, 1.5])::price as code""")
    rows = pd.DataFrame({"code": ["250", "250", "1.5", "other"], "y": list("AABB")})
    model = sqlnb.fit(rows, "y", method="naive", kinds={"code": "categorical"})
    assert_close(
        shares(postgres.query(model.to_sql("priced", "postgres"))), shares(model.predict(rows[:3]))
    )


def test_a_database_that_is_not_utf8(postgres):
    import psycopg

    name = f"latin_{uuid4().hex}"
    try:
        postgres.con.execute(
            f"create database {name} encoding LATIN1 locale 'C' template template0"
        )
    except psycopg.errors.InsufficientPrivilege:
        pytest.skip("needs a PostgreSQL role that may create a database")
    rows = pd.DataFrame({"x": ["é ", "\xa0e"] * 3, "note": ["Épée, bien", "naïve"] * 3, "n": "1.5"})
    rows = pa.Table.from_pandas(rows.assign(y=["où", "là"] * 3))
    options = {"method": "naive", "kinds": {"note": "text", "n": "gaussian"}}
    try:
        server = psycopg.conninfo.make_conninfo(os.environ["SQLNB_POSTGRES"], dbname=name)
        with psycopg.connect(server, autocommit=True) as con:
            latin = type(postgres)(con, con)
            source, table = latin.load(rows)
            model = sqlnb.fit(source, "y", **options)
            assert_same_tally(model.snapshot.tally, sqlnb.fit(rows, "y", **options).snapshot.tally)
            for found in (model.predict(source), latin.query(model.to_sql(table, "postgres"))):
                assert_close(shares(found), shares(model.predict(rows)))
    finally:
        postgres.con.execute(f"drop database {name}")


def test_a_view_and_exported_sql_read_dates_in_any_style(postgres):
    postgres.con.execute("""
        create table days as
        select date '2024-02-01' + n % 2 as day, n % 2 as y from generate_series(1, 8) as n""")
    source = sqlnb.Postgres(postgres.server, "days")
    model = sqlnb.fit(source, "y", method="naive", kinds={"day": "categorical"})
    model.predict(source).to_view("days_scored")
    with postgres.unusual() as german:
        for sql in ("select * from days_scored", model.to_sql("days", "postgres")):
            assert_close(german.query(f"select probability from ({sql}) as t"), 5 / 6, 1e-5)
