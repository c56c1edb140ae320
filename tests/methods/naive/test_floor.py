"""The variance floor, beside a class that lies far from the others."""

import numpy as np
import pandas as pd
import pytest

import sqlnb
from sqlnb import reference
from tests.helpers import as_read, assert_close, shares

RANDOM = np.random.default_rng(0)
Y = np.arange(900) % 3


@pytest.mark.parametrize(
    ("kind", "near", "far"),
    [
        ("gaussian", RANDOM.normal(2 * Y), 1e6),
        ("gaussian", RANDOM.normal(2 * Y), RANDOM.normal(1e6, 1e5, 900)),
        ("poisson", RANDOM.poisson(1 + 4 * Y), 10**6),
    ],
)
def test_a_far_class_does_not_hide_how_the_others_differ(kind, near, far):
    rows = pd.DataFrame({"x": np.where(Y == 2, far, near), "y": Y})
    model = sqlnb.fit(rows, "y", method="naive", kinds={"x": kind})
    scored = model.predict(rows).df()
    assert (scored["prediction"] == Y).mean() > 0.86
    assert_close(shares(scored), reference.probabilities(model.snapshot, as_read(rows, model)))


def test_leave_one_out_uses_the_same_floor():
    rows = pd.DataFrame({"x": np.where(Y == 2, 1e6, RANDOM.normal(2 * Y)), "y": Y})[:12]
    options = {"method": "naive", "kinds": {"x": "gaussian"}}
    losses = [
        -np.log(sqlnb.fit(rows.drop(row), "y", **options).predict_one({"x": x})[f"p_{y}"])
        for row, x, y in rows.itertuples()
    ]
    result = sqlnb.cross_validate(rows, "y", folds="loo", **options)
    assert result.log_loss == pytest.approx(np.mean(losses))


def test_a_constant_class_is_floored_by_the_columns_variance():
    x = np.where(Y == 0, 0, RANDOM.normal(size=900))
    model = sqlnb.fit(pd.DataFrame({"x": x, "y": Y}), "y", method="naive", kinds={"x": "gaussian"})
    [(least,)] = model.con.sql("select min(variance) from nb_model.parameters").fetchall()
    assert least == pytest.approx(1e-3 * x.var())
