import os
import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pytest

import sqlnb
from tests.helpers import (
    EVERY_KIND,
    PENGUINS,
    assert_close,
    assert_same_tally,
    dump,
    mixed,
    shares,
    simple,
)

PUBLIC = {
    "info": ["format_version", "settings"],
    "features": ["feature", "kind", "reason"],
    "classes": ["class", "n", "prior"],
    "counts": ["feature", "value", "class", "n", "weight"],
    "moments": ["batch", "feature", "class", "n", "weight", "mean", "m2"],
    "log_probabilities": ["feature", "value", "class", "log_probability"],
    "batches": ["batch", "rows"],
}


@pytest.fixture
def stored(tmp_path):
    path = tmp_path / "warehouse.duckdb"
    sqlnb.fit(PENGUINS, "species", con=path, method="naive").close()
    return path


def test_the_tables_are_readable(stored):
    with duckdb.connect(stored) as con:
        for table, columns in PUBLIC.items():
            assert con.sql(f"select {', '.join(columns)} from nb_model.{table}").fetchall()
        found = con.sql(
            "select n from nb_model.counts where value = 'Dream' order by class"
        ).fetchall()
    assert found == [(56,), (68,)]


def test_the_macro_works_read_only_and_under_another_alias(stored):
    wanted = shares(sqlnb.fit(PENGUINS, "species", method="naive").predict(PENGUINS))
    with duckdb.connect(stored, read_only=True) as con:
        assert_close(shares(con.sql(f"from nb_model.predict('{PENGUINS}')")), wanted)
    with duckdb.connect() as con:
        sqlnb.fit(
            PENGUINS, "sex", con=con, method="naive"
        )  # the caller's own nb_model must not be read
        con.execute(f"attach '{stored}' as other (read_only)")
        for name in ("scores", "readings", "source"):  # named like the macro's own parts
            con.execute(f"create table {name} as select *, 1 as source, 2 as top from '{PENGUINS}'")
            assert_close(shares(con.sql(f"from other.nb_model.predict('{name}')")), wanted)
            assert (
                len(con.sql(f"from other.nb_model.explain('{name}', top := 1)").fetchall()) == 344
            )


@pytest.mark.parametrize("is_attached", [False, True])
def test_the_macros_work_in_the_duckdb_cli(stored, is_attached):
    nb = "other.nb_model" if is_attached else "nb_model"
    script = f"""
        create temp table birds as select *, '' as guess from '{PENGUINS}';
        update birds b set guess = {nb}.score(b).prediction;
        select count(*) from birds where guess = species;
        select count(*) from {nb}.predict('from birds', prefix := 'nb_')
        where nb_prediction = species;
        select round(value * 344)::int from {nb}.evaluate('birds') where metric = 'accuracy';
        select count(*) from {nb}.explain('birds', top := 1, keep := ['species'])
        where prediction = species;
        select count(*) from {nb}.predict('birds', positive := 'Gentoo', threshold := 0)
        where prediction = 'Gentoo';
        select {nb}.score({{island: 'Torgersen'}}).prediction;
    """
    opening = (
        ["-cmd", f"attach '{stored}' as other (read_only)"]
        if is_attached
        else ["-readonly", stored]
    )
    command = [
        Path(sys.executable).with_name("duckdb"),
        "-csv",
        "-noheader",
        *opening,
        "-c",
        script,
    ]
    right = sqlnb.fit(PENGUINS, "species", method="naive").evaluate(PENGUINS).accuracy * 344
    printed = subprocess.check_output(command, text=True).split()
    assert printed == [str(round(right))] * 4 + ["344", "Adelie"]


def test_a_model_moves_as_one_file_whole(con, tmp_path):
    rows = mixed()
    model = sqlnb.fit(rows, "y", features=EVERY_KIND).update(mixed(1), batch="later")
    model.save(tmp_path / "m.duckdb")
    with pytest.raises(sqlnb.OptionError, match="replace=True"):
        model.save(tmp_path / "m.duckdb")
    assert [path.name for path in tmp_path.iterdir()] == ["m.duckdb"]
    with sqlnb.load(con=tmp_path / "m.duckdb", read_only=True) as saved:
        moved = saved.copy(con, "moved")
    assert_close(shares(moved.predict(rows)), shares(model.predict(rows)), 1e-14)
    assert_same_tally(
        moved.forget(batch="later").snapshot.tally, model.forget(batch="later").snapshot.tally
    )


def test_a_newer_format_is_refused_and_left_alone(con):
    sqlnb.fit(simple(), "y", con=con, method="naive")
    con.execute("update nb_model.info set format_version = 99")
    before = dump(con)
    for use in (
        sqlnb.load,
        sqlnb.drop,
        lambda name, con: sqlnb.fit(simple(), "y", con=con, replace=True, method="naive"),
    ):
        with pytest.raises(sqlnb.ModelError, match=r"format 99.*Upgrade"):
            use("model", con)
    assert dump(con) == before


def test_only_what_sqlnb_made_is_replaced_or_dropped(con):
    con.execute("create schema nb_x; create table nb_x.counts as select 1 as mine")
    for use in (sqlnb.load, sqlnb.drop):
        with pytest.raises(sqlnb.ModelError, match="not made by sqlnb"):
            use("x", con)
    sqlnb.fit(simple(), "y", con=con, method="naive")
    con.execute("create table nb_model.notes as select 2 as mine")
    sqlnb.fit(simple(), "y", con=con, replace=True, method="naive")
    assert sqlnb.list_models(con) == ["model"]
    sqlnb.drop("model", con)
    assert con.sql("from nb_x.counts union all from nb_model.notes").fetchall() == [(1,), (2,)]


def test_a_write_joins_the_callers_transaction(con):
    model = sqlnb.fit(simple(), "y", con=con, method="naive")
    con.execute("begin; create table mine as select 1")
    model.update(simple(1))
    sqlnb.fit(simple(), "y", con=con, name="second", method="naive")
    assert model.rows == 400 and sqlnb.list_models(con.cursor()) == ["model"]
    con.execute("rollback")
    assert model.rows == 200 and sqlnb.list_models(con) == ["model"]
    assert con.execute("show tables").fetchall() == []


def test_a_failure_in_the_middle_of_a_write_leaves_the_old_model(con, monkeypatch):
    model = sqlnb.fit(simple(), "y", con=con, method="naive")
    before = dump(con)

    def interrupt(batch):
        raise KeyboardInterrupt

    monkeypatch.setattr("sqlnb.store.tables.ledger_rows", interrupt)
    for write in (
        lambda: model.update(simple(1)),
        lambda: sqlnb.fit(simple(1), "y", con=con, replace=True, method="naive"),
    ):
        with pytest.raises(KeyboardInterrupt):
            write()
        assert dump(con) == before


def test_two_writers_at_once_lose_no_counts(con):
    sqlnb.fit(simple(), "y", con=con, method="naive")

    def write(writer):
        model = sqlnb.load(con=con.cursor())
        for number in range(4):
            model.update(simple(10 * writer + number, rows=10))

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(write, range(3)))
    model = sqlnb.load(con=con)
    assert model.rows == model.batches["rows"].sum() == 320


WRITER = """
import sys, sqlnb
model = sqlnb.load(con=sys.argv[1])
print(flush=True)
while True:
    model = sqlnb.fit(sys.argv[2], "species", con=model.con, replace=True)
    model.update(sys.argv[2], batch="b").merge(sqlnb.fit(sys.argv[2], like=model)).forget(batch="b")
"""


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT"])
def test_a_killed_writer_leaves_a_whole_model(stored, how):
    moments = random.Random(how)
    for _ in range(2):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([sys.executable, "-c", WRITER, stored, PENGUINS], **pipes) as writer:
            writer.stdout.readline()
            time.sleep(moments.uniform(0.2, 1))
            writer.send_signal(getattr(signal, how))
            writer.wait(60)
        with sqlnb.load(con=stored) as model:
            assert model.rows == model.batches["rows"].sum() and model.rows in (344, 688, 1032)
            assert model.verify(PENGUINS).ok


def test_a_locked_database_is_named(stored, monkeypatch):
    monkeypatch.setattr("sqlnb.engine.database.LOCK_WAIT", 0)
    hold = "import duckdb, sys; con = duckdb.connect(sys.argv[1]); print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", hold, stored], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        holder.stdout.readline()
        with pytest.raises(sqlnb.DatabaseError, match="locked by another process"):
            sqlnb.load(con=stored)
        holder.communicate(b"\n")


def test_a_read_only_database_is_named(stored):
    with (
        sqlnb.load(con=stored, read_only=True) as model,
        pytest.raises(sqlnb.DatabaseError, match="read-only"),
    ):
        model.update(PENGUINS)


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: b"text" * 5000,
        lambda whole: whole[:13000],
        lambda whole: whole[:12288] + bytes(len(whole) - 12288),
    ],
    ids=["another file", "cut short", "zeroed"],
)
def test_a_corrupt_database_is_named(stored, damage):
    stored.write_bytes(damage(stored.read_bytes()))
    with pytest.raises(sqlnb.DatabaseError, match=r"not a DuckDB database|Restore it"):
        sqlnb.load(con=stored)


def test_a_damaged_model_is_named_and_can_be_replaced(con):
    sqlnb.fit(simple(), "y", con=con, method="naive")
    con.execute("drop table nb_model.counts")
    with pytest.raises(sqlnb.ModelError, match="damaged"):
        sqlnb.load(con=con)
    assert sqlnb.fit(simple(), "y", con=con, replace=True, method="naive").rows == 200


FULL_DISK = """
import resource, signal, sys, sqlnb
model = sqlnb.load(con=sys.argv[1])
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
try:
    model.update(sys.argv[2])
except sqlnb.DatabaseError as error:
    print(error)
"""


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on file size")
def test_a_full_disk_is_named_and_loses_nothing(stored):
    assert b"disk is full" in subprocess.check_output(
        [sys.executable, "-B", "-c", FULL_DISK, stored, PENGUINS]
    )
    with sqlnb.load(con=stored) as model:
        assert model.rows == 344 and model.verify(PENGUINS).ok


def test_a_private_model_has_its_tables_whenever_they_are_asked_for():
    model = sqlnb.fit(PENGUINS, "species", method="naive")
    wanted = shares(model.predict(PENGUINS))
    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(lambda _: model.batches["rows"].sum(), range(4))) == {344}
    assert_close(shares(model.con.sql(f"from nb_model.predict('{PENGUINS}')")), wanted)
