import sys
from decimal import Decimal

import pandas as pd
import polars as pl
import pytest

import sqlnb

ROWS = 5000


@pytest.fixture(scope="module")
def model():
    return sqlnb.fit(pd.DataFrame({"x": [1.0, 2, 3, 4], "y": list("AABB")}), "y", method="naive")


@pytest.mark.parametrize(
    ("usual", "odd", "read"),
    [
        (1, 2.5, 2.5),
        (1, "n/a", None),
        (Decimal("0.1"), Decimal("0.004"), 0.004),
        (1, Decimal("2.5"), 2.5),
        (True, 2.5, 2.5),
        (1, 2**70, 2.0**70),
        (1.5, pd.NA, None),
    ],
)
def test_one_odd_object_among_thousands_keeps_its_value(model, usual, odd, read):
    values = pd.Series([usual] * ROWS, dtype=object)
    values[2501] = odd
    scored = model.predict(pd.DataFrame({"x": values}), log_scores=True).df()
    assert scored["log_A"][2501] == pytest.approx(
        model.predict(pd.DataFrame({"x": [read]}, dtype=float), log_scores=True).df()["log_A"][0]
    )


def test_decimals_pass_through_exactly(model):
    prices = [Decimal("0.1")] * ROWS + [Decimal("12345678901234567890.004")]
    scored = model.predict(pd.DataFrame({"x": 1.0, "price": prices}))
    assert scored.select("price").fetchall()[-1] == (prices[-1],)


@pytest.mark.parametrize("library", [pd, pl])
def test_editing_a_frame_does_not_change_its_lazy_result(model, library):
    frame = library.DataFrame({"x": [1.0, 4.0]})
    scored = model.predict(frame)
    (frame.iloc if library is pd else frame)[0, 0] = 4.0
    assert scored.select("x, prediction").fetchall() == [(1, "A"), (4, "B")]


def test_polars_needs_no_pyarrow(model, monkeypatch):
    frame = pl.DataFrame({"x": [1.0, 4.0], "name": ["a", "b"]})
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert model.predict(frame).select("name, prediction").fetchall() == [("a", "A"), ("b", "B")]
