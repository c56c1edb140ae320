import numpy as np
import pandas as pd
import pytest

import sqlnb
from tests.helpers import EVERY_KIND, assert_close, crossed, mixed


def log_odds(p):
    return np.log(p / (1 - p))


def inside(row):
    """A value that a row of effects stands for."""
    if np.isnan(row.lower):
        return row.value
    return row.lower if np.isfinite(row.lower) else row.upper - 1


@pytest.mark.parametrize(
    "options",
    [
        {"features": EVERY_KIND, "rules": ["spend < 1"]},
        {"method": "tuned", "features": ["colour", "level", "height", "wait"]},
        {"method": "forest", "n_trees": 3, "min_samples_leaf": 30, "features": ["colour", "wait"]},
    ],
    ids=["naive", "tuned", "forest"],
)
def test_an_effect_is_what_the_value_alone_does_to_the_log_odds(options):
    model = sqlnb.fit(mixed(rows=500, classes=2), "y", **options)
    nothing_known = log_odds(model.predict_one({})["p_k1"])
    for column in model.snapshot.structure.columns:
        effects = model.effects(column.name).query("value != '(missing)'")
        effects = effects.iloc[:: 1 + len(effects) // 4]
        values = [inside(row) for row in effects.itertuples()]
        cases = [{column.name: [x] if column.type == "list" else x} for x in values]
        if column.name != "note":  # whose phrases also hold words
            moved = [log_odds(model.predict_one(case)["p_k1"]) - nothing_known for case in cases]
            assert np.allclose(effects["effect"], moved, atol=1e-6) and len(moved) > 1


def test_a_numbers_views_are_one_curve():
    effects = sqlnb.fit(crossed(), "y", method="tuned").effects("x")
    assert list(effects.columns) == ["column", "value", "lower", "upper", "class", "effect"]
    assert list(effects["lower"][1:]) == list(effects["upper"][:-1])
    middles = (effects["lower"].clip(lower=-2) + effects["upper"].clip(upper=2)) / 2
    assert np.polyfit(middles, effects["effect"], 1)[0] == pytest.approx(1, abs=0.3)


def test_a_date_is_one_column_whose_parts_add_up(tmp_path):
    random = np.random.default_rng(0)
    when = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 24 * 300, 3000), "h")
    log_odds_of = 2 * (when.day_of_week >= 5) + 2 * (when.hour > 17) - 2
    rows = pd.DataFrame({"when": when, "y": random.logistic(size=3000) < log_odds_of})
    model = sqlnb.fit(rows, "y", method="tuned")
    assert {"weekday of when", "hour of when"} <= set(model.effects("when")["column"])
    saturday = pd.DataFrame({"when": [pd.Timestamp("2024-06-01 20:00")]})
    [[feature, value]] = model.explain(saturday, top=1).df()[["feature", "value"]].to_numpy()
    assert (feature, value) == ("when", "2024-06-01 20:00:00")
    assert model.predict_one({"when": value})["probability"] > 0.75
    assert model.next_questions({})["expected_information"][0] > 0.1
    page = model.report(tmp_path / "r.html", rows).read_text(encoding="utf-8")
    assert "when, by hour" in page and "Saturday" in page


def test_each_class_has_a_curve_unless_one_is_positive():
    rows = pd.DataFrame({"x": list("aaabbb"), "y": list("AABBCC")})
    model = sqlnb.fit(rows, "y", method="naive")
    assert list(model.effects("x")["class"]) == list("AABBCC")
    assert_close(model.effects("x", positive="A")["effect"], np.log([(3 / 4) / (3 / 8), 0.4]))


def test_a_column_that_the_model_lacks_is_named():
    model = sqlnb.fit(crossed(100).assign(same=1), "y", method="naive")
    with pytest.raises(sqlnb.OptionError, match='does not use "same"'):
        model.effects("same")
    with pytest.raises(sqlnb.OptionError, match="no column"):
        model.effects("z")
