"""Dates read alike from every type and spelling, on every engine."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import sqlnb
from sqlnb import reference
from sqlnb.core.specs import Column, Derived
from sqlnb.core.structure import Structure, Target
from sqlnb.engine.templates import Sql, render
from sqlnb.features.expressions import Expressions
from tests.helpers import assert_close, shares

PARTS = ("date", "month", "day", "weekday", "hour")
# With the day first. Each has its moment in UTC.
WRITTEN = {
    "2024-02-29": "2024-02-29 00:00:00",
    "1969-12-31 23:59:58.75": "1969-12-31 23:59:58",
    " 2021-03-04T05:06:07Z": "2021-03-04 05:06:07",
    "2021-03-04 23:30:00-05:30": "2021-03-05 05:00:00",
    "2021-03-04t00:30+01": "2021-03-03 23:30:00",
    "2000/3/1 7:08": "2000-03-01 07:08:00",
    "04/03/2021": "2021-03-04 00:00:00",
    "31.12.68 12:05 AM": "2068-12-31 00:05:00",
    "1-Oct-69 1:02:03pm": "1969-10-01 13:02:03",
    "28 feb 1900": "1900-02-28 00:00:00",
    "NA": None,
    None: None,
}


def parts_of(engine, table):
    """The seconds and each derived part of the column `x`, in the order of `i`."""
    column = Column("x", "time", cleaned=True, day_first=True)
    derived = tuple(Derived(part, "number", formula=part, sources=("x",)) for part in PARTS)
    structure = Structure(Target(column, ""), (column, Column("i", "number")), (), derived=derived)
    read = Expressions(structure, None, engine.dialect, strict=True)
    outputs = [Sql(f"cast({read.reading(name)} as bigint)") for name in ("i", "x", *PARTS)]
    chain = read.steps.render(read.quote.identifier(table))
    sql = render(
        "features/preview.sql",
        engine.dialect,
        chain=chain,
        last=read.steps.last,
        outputs=outputs,
        rate=None,
    )
    return engine.query(sql).astype(float).sort_values("column_1").to_numpy()[:, 1:]


def expected_parts(moments):
    times = pd.Series(pd.to_datetime(list(moments)))
    seconds = (times - pd.Timestamp(0)) / pd.Timedelta("1s")
    date = times.dt.strftime("%Y%m%d").astype(float)
    parts = [seconds, date, times.dt.month, times.dt.day, times.dt.day_of_week + 1, times.dt.hour]
    return np.column_stack(parts).astype(float)


def test_written_dates_are_read_in_utc(engine):
    _, table = engine.load(pa.table({"i": range(len(WRITTEN)), "x": list(WRITTEN)}))
    np.testing.assert_array_equal(parts_of(engine, table), expected_parts(WRITTEN.values()))


def test_the_reference_reads_them_alike():
    column = Column("x", "time", cleaned=True, day_first=True)
    read = reference.read([column], {"x": list(WRITTEN)}, len(WRITTEN))
    np.testing.assert_array_equal(read["x"], expected_parts(WRITTEN.values())[:, 0])


@pytest.mark.parametrize("kind", [pa.date32(), pa.timestamp("us"), pa.timestamp("us", "UTC")])
def test_typed_dates_are_read_in_utc(engine, kind):
    if engine.dialect == "spark" and kind == pa.timestamp("us"):
        pytest.skip("Spark gives such a column the session's zone as it loads it")
    hour = 0 if kind == pa.date32() else 23
    moments = [datetime(1965, 7, 4, hour), datetime(2024, 2, 29, hour), None]
    given = [moment and moment.replace(tzinfo=UTC) for moment in moments]
    _, table = engine.load(pa.table({"i": range(3), "x": pa.array(given).cast(kind)}))
    np.testing.assert_array_equal(parts_of(engine, table), expected_parts(moments))


def weekends(rows=600):
    days = pd.Series(pd.date_range("2021-01-01", periods=rows, freq="17h"))
    return pd.DataFrame({"when": days, "y": days.dt.day_of_week >= 5})


@pytest.mark.parametrize("form", ["%Y-%m-%dT%H:%M:%S", "%d/%m/%Y %H:%M", "%m/%d/%y %I:%M %p"])
def test_a_file_of_written_dates_gives_the_model_of_the_typed_ones(tmp_path, form):
    rows = weekends()
    rows.to_csv(tmp_path / "rows.csv", index=False, date_format=form)
    model = sqlnb.fit(tmp_path / "rows.csv", "y")
    assert model.evaluate(rows).accuracy == 1
    assert_close(shares(model.predict(tmp_path / "rows.csv")), shares(model.predict(rows)))
    assert_close(shares(model.predict(rows)), shares(sqlnb.fit(rows, "y").predict(rows)), 1e-6)
    with pytest.raises(sqlnb.DataError, match='"soon" but is read as a date'):
        model.predict(pd.DataFrame({"when": ["soon"]}))


def test_dates_whose_day_could_be_first_or_second_are_left_out():
    rows = pd.DataFrame({"when": ["01/02/2021", "03/04/2021"] * 20, "x": 1, "y": [0, 1] * 20})
    assert "when" in sqlnb.fit(rows, "y").left_out


def test_the_days_between_two_dates_are_used():
    random = np.random.default_rng(0)
    admitted = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, 400), unit="D")
    stay = random.integers(1, 15, 400)
    rows = pd.DataFrame({"in": admitted, "out": admitted + pd.to_timedelta(stay, unit="D")})
    model = sqlnb.fit(rows.assign(y=stay > 7), "y")
    assert (8.0,) in [
        getattr(feature, "cuts", None) for feature in model.snapshot.structure.features
    ]
    assert model.verify(rows).ok
