import logging
import traceback

import pyarrow as pa
import pytest

import sqlnb
from tests.helpers import assert_close, dump, run_cli, shares, simple

ROWS = pa.Table.from_pandas(simple().reset_index())


def test_scoring_as_a_view_or_a_table_in_the_server(postgres):
    source, name = postgres.load(ROWS)
    model = sqlnb.fit(source, "y")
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
            sqlnb.fit(sqlnb.Postgres(con, "absent"), "y")
        assert sqlnb.fit(sqlnb.Postgres(con, name), "y").rows == 150
        con.rollback()
    assert len(postgres.query(f"select 1 from {name}")) == 200


def test_a_password_reaches_no_model_message_or_log(postgres, con, caplog):
    import psycopg

    source, name = postgres.load(ROWS)
    given = psycopg.conninfo.conninfo_to_dict(postgres.server)
    password = given.setdefault("password", "unused-secret")
    with caplog.at_level(logging.DEBUG, "sqlnb"):
        source = sqlnb.Postgres(psycopg.conninfo.make_conninfo(**given), name)
        model = sqlnb.fit(source, "y", con=con)
    assert password not in caplog.text + dump(con)[0] + repr(source) + repr(model.predict(source))
    wrong = psycopg.conninfo.make_conninfo(**given | {"dbname": "absent", "password": "s3cret"})
    for server in (wrong, "password=s3cret s3cret"):
        with pytest.raises(sqlnb.Error) as raised:
            sqlnb.fit(sqlnb.Postgres(server, name), "y")
        assert "s3cret" not in "".join(traceback.format_exception(raised.value))


def test_the_cli_has_the_same_verbs(postgres, tmp_path):
    name, server = postgres.load(ROWS)[1], ("--postgres", postgres.server)
    run_cli("fit", name, "--target", "y", *server, cwd=tmp_path)
    assert "400 rows" in run_cli("update", name, *server, cwd=tmp_path).stdout
    assert "accuracy" in run_cli("evaluate", name, *server, cwd=tmp_path).stdout
    assert len(run_cli("predict", name, *server, cwd=tmp_path).stdout.splitlines()) == 201
    run_cli("predict", name, "--into", f"{name}_scored", "--view", *server, cwd=tmp_path)
    assert len(postgres.query(f"select prediction from {name}_scored")) == 200
