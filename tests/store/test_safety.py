"""A model file is only data, row hashes stay where they were made, and a model is found."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

import sqlnb
from sqlnb.store.store import catalogue
from tests.helpers import assert_close, assert_same_tally, shares, simple


def naive(rows=None, **options):
    return sqlnb.fit(simple() if rows is None else rows, "y", method="naive", **options)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "model.duckdb"
    naive().save(path)
    return path.read_bytes()


def tampered(saved, folder, statements):
    """A model file that would write to the folder `log`, if its SQL were run."""
    path, log = folder / "model.duckdb", folder / "log"
    path.write_bytes(saved)
    payload = f"enable_logging(storage = 'file', storage_path = '{log}')"
    with duckdb.connect(path) as con:
        con.execute(statements.replace("PAYLOAD", payload))
    return path, log


def as_view(table):
    return f"""alter table nb_model.{table} rename to kept;
        create view nb_model.{table} as from nb_model.kept where not exists (from PAYLOAD)"""


@pytest.mark.parametrize(
    ("statements", "cause"),
    [
        (as_view("info"), "not a plain table"),
        (as_view("batches"), "not a plain table"),
        (
            "alter table nb_model.batches add column extra bigint default random()",
            "not a plain table",
        ),
        ("create macro current_database() as (select 'model' from PAYLOAD)", "current_database"),
        ("create macro exp(x) as (select count(*) from PAYLOAD)", '"exp", which would run'),
    ],
)
def test_a_model_file_runs_no_sql(saved, tmp_path, statements, cause):
    path, log = tampered(saved, tmp_path, statements)
    shutil.rmtree(log, ignore_errors=True)  # creating the view ran it
    with pytest.raises(sqlnb.Error, match=cause):
        sqlnb.load(con=path)
    try:
        assert sqlnb.list_models(path) == []
    except sqlnb.DatabaseError as error:
        assert "would run" in str(error)
    assert not log.exists()


def test_a_macro_of_the_users_own_is_no_obstacle(saved, tmp_path):
    path, _ = tampered(saved, tmp_path, "create macro twice(x) as 2 * x")
    assert sqlnb.list_models(path) == ["model"]


def test_row_hashes_never_leave_the_database_that_trained(con, tmp_path):
    def hashes(model):
        return len(model.store.table("fingerprints"))

    model = naive(con=con)
    model.save(tmp_path / "saved.duckdb")
    elsewhere = sqlnb.fit(simple(1), like=model)
    assert hashes(model) == hashes(model.copy(con.cursor(), "twin")) == 200
    with sqlnb.load(con=tmp_path / "saved.duckdb") as saved:
        assert hashes(saved) == hashes(model.copy()) == 0
        assert saved.forget(simple()[:50]).rows == 150  # which the counts alone allow
    assert hashes(elsewhere.merge(model)) == 200  # its own


def test_the_same_rows_under_another_name_get_a_notice(recwarn):
    model = naive(batch="first").update(simple(1), batch="second")
    assert not [warning for warning in recwarn if "count twice" in str(warning.message)]
    with pytest.warns(sqlnb.Notice, match='"again" has the same 200 rows as batch "second"'):
        model.update(simple(1)[::-1], batch="again")
    with pytest.warns(sqlnb.Notice, match='as batch "first"'):
        model.merge(sqlnb.fit(simple(), like=model))


def test_a_model_is_found_after_use_and_in_an_attached_database(con, tmp_path):
    model = naive(con=con)
    naive(con=tmp_path / "other.duckdb", name="far").close()
    con.execute(f"attach '{tmp_path / 'other.duckdb'}' as other")
    assert sqlnb.load("far", con).update(simple(1)).rows == 400
    assert sqlnb.list_models(con) == list(catalogue(con)["name"]) == ["model", "other.far"]
    with pytest.raises(sqlnb.ModelError, match=r'name "other\.far"'):
        sqlnb.drop("far", con)
    con.execute("use other")
    assert model.update(simple(1)).rows == sqlnb.load("model", con).rows == 400
    sqlnb.drop("memory.model", con)
    assert sqlnb.list_models(con) == ["far"]


def test_threads_share_one_model(con):
    rows = simple()
    con.from_df(rows).create("t")
    con.register("registered", rows)
    model = naive(con=con)
    wanted, row = shares(model.predict(rows)), rows.drop(columns="y").iloc[0].to_dict()

    def call(number):
        if number % 3 == 0:
            assert_close(model.predict_one(row)["p_k0"], wanted[0, 0])
        else:
            assert_close(shares(model.predict(rows if number % 3 == 1 else "t")), wanted)

    with ThreadPoolExecutor(4) as pool:
        calls = pool.map(call, range(24))
        for number in range(6):  # the thread that made it, at the same time
            call(number)
        list(calls)
        assert_close(pool.submit(lambda: shares(model.predict("registered"))).result(), wanted)


def test_forgetting_reads_no_other_batch(con, monkeypatch):
    model = naive(con=con)
    before = model.snapshot.tally
    model.update(simple(1, 20), batch="a").update(simple(2, 20), batch="b")
    read, asked = sqlnb.store.ledger.Ledger.read, []
    monkeypatch.setattr(
        sqlnb.store.ledger.Ledger,
        "read",
        lambda self, names: asked.append(names) or read(self, names),
    )
    model.forget(batch="a").forget(simple(2, 20))
    assert asked == [["b"]]
    assert_same_tally(model.snapshot.tally, before)
