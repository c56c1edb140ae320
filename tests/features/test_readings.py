"""One rule for padding, normal form, "missing" and types, whatever the source or the engine."""

import unicodedata
from decimal import Decimal
from uuid import uuid4

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

import sqlnb
from tests.engines import each_engine_once
from tests.helpers import assert_close, assert_same_tally, shares

pytestmark = pytest.mark.filterwarnings("ignore::sqlnb.Notice")

DECOMPOSED = unicodedata.normalize("NFD", "güzel")
# Each untidy cell, and the clean one that it stands for.
PLACES = {
    "güzel": "güzel",
    DECOMPOSED: "güzel",
    "New York": "New York",
    "New\u00a0York": "New York",
    "\tno": "no",
    "no \u200b": "no",
    "09:00": "09:00",
    "250.00": "250.00",
    **dict.fromkeys(["", " ", "#NULL!", r"\N", "n/a"]),
}
AMOUNTS = {"\t43": 43, "2.5": 2.5, "7\u00a0": 7, "-1e1": -10, "0.004": 0.004, "\t?": None, "": None}
LABELS = {"sick": "sick", "sick\t": "sick", " well": "well", "well": "well", r"\N": None, "": None}
KINDS = {"amount": "gaussian"}


def table_of(cells):
    return pd.DataFrame(cells, columns=["place", "amount", "y"], dtype=object)


def tidied(rows):
    columns = zip(rows, (PLACES, AMOUNTS, LABELS))
    return pd.DataFrame({name: rows[name].map(clean) for name, clean in columns})


def cycled(count):
    spellings = [list(cells) for cells in (PLACES, AMOUNTS, LABELS)]
    return [[cells[row % len(cells)] for cells in spellings] for row in range(count)]


def in_every_format(rows, con, folder):
    paths = {suffix: str(folder / f"rows.{suffix}") for suffix in ("csv", "parquet", "xlsx")}
    rows.to_csv(paths["csv"], index=False)
    rows.to_parquet(paths["parquet"])
    with xlsxwriter.Workbook(paths["xlsx"], {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        for number, cells in enumerate(
            [list(rows), *rows.to_numpy(object, na_value=None).tolist()]
        ):
            sheet.write_row(number, 0, cells)
    con.execute(f"create or replace table rows as from '{paths['parquet']}'")
    return {"frame": rows, "table": "rows", **paths}


@settings(max_examples=2)
@given(
    st.lists(st.tuples(*map(st.sampled_from, map(list, (PLACES, AMOUNTS, LABELS)))), max_size=30)
)
def test_a_table_gives_one_model_and_one_score_in_every_format(con, tmp_path, cells):
    rows = table_of([*cycled(15), *cells]).assign(row="r")  # so that no row is blank
    clean = tidied(rows)
    expected = sqlnb.fit(clean, "y", method="naive", kinds=KINDS)
    wanted = shares(expected.predict(clean))
    for form, source in in_every_format(rows, con, tmp_path).items():
        model = sqlnb.fit(source, "y", con=con, replace=True, method="naive", kinds=KINDS)
        assert_same_tally(model.snapshot.tally, expected.snapshot.tally)
        assert_close(shares(model.predict(source)), wanted)
        if form not in ("frame", "xlsx"):
            assert_close(shares(con.sql(f"from nb_model.predict('{source}')")), wanted)


def test_typed_columns_give_one_tuned_model_in_every_format(con, tmp_path):
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 150)
    rows = pd.DataFrame({
        "whole": pd.array(y + random.integers(0, 3, 150), dtype="Int64"),
        "amount": random.normal(y).round(3),
        "flag": pd.array(random.random(150) < 0.3 + 0.4 * y, dtype="boolean"),
        "day": pd.to_datetime(y + 7 * random.integers(2800, 2809, 150), unit="D"),
        "code": np.array(["007", "7", "1.10", "1.1"])[y + random.integers(0, 3, 150)],
        "rate": [f"{rate:.1f}%" for rate in random.normal(20 + y)],
        "price": [f"${price:,.2f}" for price in random.normal(1000 + y)],
    })  # fmt: skip
    rows = rows.mask(random.random(rows.shape) < 0.1).assign(y=y)
    wanted = shares(sqlnb.fit(rows, "y").predict(rows))
    for form, source in in_every_format(rows, con, tmp_path).items():
        model = sqlnb.fit(source, "y", con=con, replace=True)
        assert_close(shares(model.predict(source)), wanted)
        assert_close(shares(model.predict(rows)), wanted)
        if form not in ("frame", "xlsx"):
            assert_close(shares(con.sql(f"from nb_model.predict('{source}')")), wanted)


@each_engine_once
def test_every_engine_reads_by_the_rule(engine):
    rows = table_of(cycled(60))
    clean = tidied(rows)
    expected = sqlnb.fit(clean, "y", method="naive", kinds=KINDS)
    source, name = engine.load(pa.Table.from_pandas(rows.reset_index()))
    model = sqlnb.fit(source, "y", method="naive", features=["place", "amount"], kinds=KINDS)
    assert_same_tally(model.snapshot.tally, expected.snapshot.tally)
    exported = engine.query(model.to_sql(name, dialect=engine.dialect))
    for scored in (engine.frame(model.predict(source)), exported):
        assert_close(shares(scored.sort_values("index")), shares(expected.predict(clean)))


def view_in(engine, query):
    """A query as a source, and its name."""
    name = f"v_{uuid4().hex}"
    if engine.dialect == "spark":
        engine.session.sql(query).createTempView(name)
        return engine.session.table(name), name
    engine.con.execute(f"create view {name} as {query}")
    is_local = engine.dialect == "duckdb"
    return engine.con.view(name) if is_local else sqlnb.Postgres(engine.server, name), name


@each_engine_once
def test_every_engine_keeps_long_codes_and_instants_apart(engine):
    text = {"duckdb": "timestamptz", "postgres": "timestamptz", "spark": "timestamp"}[
        engine.dialect
    ]
    _, name = engine.load(pa.table({"n": [0, 1] * 5}))
    columns = f"""cast('12345678901234567890' as decimal(20, 0)) + cast(n as int) as code,
        9007199254740992 + n as big,
        cast(concat('2024-03-01 0', n, ':00:00+02:00') as {text}) as seen,
        cast(concat('2024-03-0', n + 1) as date) as due, n as y"""
    source, view = view_in(engine, f"select {columns} from {name}")
    model = sqlnb.fit(source, "y", method="naive", features=["code", "big", "seen", "due"])
    assert set(model.counts["value"]) == {
        *("12345678901234567890", "12345678901234567891", "9007199254740992", "9007199254740993"),
        *("2024-02-29 22:00:00+00", "2024-02-29 23:00:00+00", "2024-03-01", "2024-03-02"),
    }
    scored = engine.query(
        f"select probability from ({model.to_sql(view, dialect=engine.dialect)}) as t"
    )
    assert_close(scored["probability"], 6**4 / (6**4 + 1))


def test_an_instant_is_the_same_category_in_another_time_zone(con):
    con.execute("""set timezone = 'Asia/Tokyo'; create table t as
        select to_timestamp(3600 * (i % 2)) as x, to_timestamp(i % 2) as y from range(10) r(i)""")
    model = sqlnb.fit("t", "y", con=con, method="naive", features=["x"])
    con.execute("set timezone = 'America/Lima'")
    for scored in (model.predict("t"), con.sql("from nb_model.predict('t')")):
        assert scored.aggregate("bool_and(prediction = y), min(probability)").fetchall() == [
            (True, pytest.approx(6 / 7))
        ]
    one = model.predict_one({"x": pd.Timestamp("1970-01-01 10:00", tz="Asia/Tokyo")})
    assert one["probability"] == pytest.approx(6 / 7)


def test_a_date_is_the_same_category_as_its_midnight(con, put):
    con.execute("""create table t as
        select date '2024-01-01' + i::int % 2 as x, i % 2 as y from range(10) r(i)""")
    model = sqlnb.fit("t", "y", con=con, method="naive", features=["x"])
    for source in (con.table("t").df(), put("x\n2024-01-01 00:00:00\n2024-01-02\n")):
        assert_close(model.predict(source).df()["probability"], 6 / 7)


def test_long_decimal_labels_are_distinct_classes():
    labels = [Decimal(10**19 + row % 2) for row in range(10)]
    rows = pd.DataFrame({"x": list("ab") * 5, "y": labels})
    scored = sqlnb.fit(rows, "y", method="naive").predict(rows)
    assert [label for (label,) in scored.select("prediction").fetchall()] == labels


@pytest.mark.parametrize("values", [("09:00", "10:00", "late"), ("250.00", "250.10", "V45")])
def test_sql_reads_a_csv_files_categories_as_written(con, put, values):
    lines = [f"{value},{label}\n" for value, label in zip(values, values)]
    train = str(put("it's %s,y\n" + "".join(lines * 10), "train.csv"))
    new = str(put("it's %s,y\n" + "".join(lines[:2]), "new.csv"))
    model = sqlnb.fit(train, "y", con=con, method="naive")
    con.execute(model.to_script(train, new))
    queries = (f"from nb_model.predict('{new}')", model.to_sql(new), "from model_predictions")
    for query in (*queries, model.to_sql(new, inline=False)):
        assert_close(con.sql(query).df()["probability"], 11 / 13)
    assert dict(con.sql(f"from nb_model.evaluate('{new}')").fetchall())["accuracy"] == 1


def test_a_label_that_a_user_types_is_cleaned_too():
    rows = pd.DataFrame({"x": list("ab") * 5, "y": ["güzel", "kötü"] * 5})
    model = sqlnb.fit(rows, "y", method="naive")
    assert set(model.predict(rows, positive=DECOMPOSED, threshold=0.1).df()["prediction"]) == {
        "güzel"
    }


@pytest.mark.parametrize("method", ["naive", "tuned"])
def test_the_kidney_file_trains_to_two_classes(data, method):
    model = sqlnb.fit(data / "untidy/kidney_disease.csv", "classification", method=method)
    assert model.classes == ["ckd", "notckd"]
    assert not any("\t" in value for value in model.counts["value"])
