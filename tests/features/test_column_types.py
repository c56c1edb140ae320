"""Whether text is a number, a code or a mistake."""

import numpy as np
import pandas as pd
import pytest

import sqlnb

STEP = np.arange(200)
LENGTHS = (np.random.default_rng(0).normal(40 + 10 * (STEP % 2), 3)).round(1)
ZIPS = (98100 + STEP % 40).astype(str)


def fitted(values, name="x", method="naive", **options):
    return sqlnb.fit(pd.DataFrame({name: values, "y": STEP % 2}), "y", method=method, **options)


@pytest.mark.parametrize(
    ("form", "scale"), [("{} mm", 1), ("{}°C", 1), ("{}%", 0.01), ("$1,0{}", 1), ("1,0{}", 1)]
)
def test_numbers_with_one_unit_are_numbers(form, scale):
    model = fitted([form.format(length) for length in LENGTHS])
    means = model.con.sql("select mean from nb_model.parameters order by class").df()["mean"]
    assert means[1] - means[0] == pytest.approx(scale * (LENGTHS[1::2] - LENGTHS[::2]).mean())
    assert model.predict_one({"x": form.format(52.5)})["prediction"] == 1
    with pytest.raises(sqlnb.DataError, match="5 cm"):
        model.predict_one({"x": "5 cm"})


@pytest.mark.parametrize(
    ("values", "named"),
    [
        (np.where(STEP % 10 < 3, "NASK", LENGTHS.astype(str)), "NASK"),
        (np.where(STEP % 10 < 6, "NASK", LENGTHS.astype(str)), "NASK"),
        ([f"{length} {'mm' if row else 'cm'}" for row, length in enumerate(LENGTHS)], "mm|cm"),
        ([f"{length}{'k' * (row % 2)}" for row, length in enumerate(LENGTHS)], "k"),
    ],
)
def test_a_spoilt_measurement_is_refused(values, named):
    with pytest.raises(sqlnb.DataError, match=f'holds "[^"]*({named})".*na_values'):
        fitted(values)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("zip_code", np.where(STEP % 50, ZIPS, "98115-4820")),
        ("diagnosis", [f"{250 + row % 60}.1" if row % 20 else f"V{row}" for row in STEP]),
        ("dose", [f"{5 * (row % 3)} mg" for row in STEP]),
        ("seat", [f"{row % 30}{'AB'[row % 7 % 2]}" for row in STEP]),
    ],
)
def test_codes_are_categories(name, values):
    assert set(fitted(values, name).counts["value"]) == set(values)


@pytest.mark.parametrize("method", ["naive", "tuned", "tree"])
@pytest.mark.parametrize(("ticked", "blank"), [("Y", ""), (1, None)])
def test_a_tick_box_is_used(method, ticked, blank):
    model = fitted([ticked if row % 2 else blank for row in STEP], method=method)
    assert model.predict_one({"x": ticked})["p_1"] > 0.9
    assert model.predict(pd.DataFrame({"x": [blank, ticked]})).df()["p_0"][0] > 0.9


@pytest.mark.parametrize("values", [["US", "DE", "NA"], [".", "?", ",", "!"]])
def test_a_spelling_of_missing_is_a_value_among_others_like_it(values):
    assert set(fitted(np.resize(values, 200)).counts["value"]) == set(values)


def test_a_column_can_have_its_own_spellings_of_missing():
    kinds = {"x": {"kind": "categorical", "missing": ["no"]}}
    assert set(fitted(["yes", "no", "?", ""] * 50, kinds=kinds).counts["value"]) == {"yes", "?"}
