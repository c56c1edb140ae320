"""predict_one on partial findings, its reasons, and the next questions."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import sqlnb
from sqlnb.core import specs
from sqlnb.score.answers import examples
from tests.helpers import EVERY_KIND, PENGUINS, assert_close, crossed, mixed

CLINIC = pd.DataFrame(
    {
        "fever": [1, 1, 1, 1, 0, 0, 0, 1, 0, 0],
        "rash": [0, 0, 0, 1, 1, 1, 1, 1, 0, 0],
        "age": list("ooyyyyyooo"),
        "ward": "A",
        "illness": ["flu"] * 4 + ["pox"] * 4 + ["cold"] * 2,
    }
)


@pytest.fixture(scope="module")
def clinic():
    return sqlnb.fit(CLINIC, "illness", method="naive")


def likelihood(column, value):
    """P(value | illness), smoothed, in the order of the classes."""
    has = (CLINIC[column] == value).groupby(CLINIC["illness"])
    return ((has.sum() + 1) / (has.size() + 2)).to_numpy()


PRIORS = np.array([0.2, 0.4, 0.4])


def test_only_the_findings_given_count(clinic):
    joint = PRIORS * likelihood("fever", 1)
    case = clinic.predict_one({"Fever": "1", "ward": "B"})
    assert_close(case.probabilities, joint / joint.sum())
    assert list(case.ranking["class"]) == ["flu", "pox", "cold"]
    assert_close(clinic.predict_one({}).probabilities, PRIORS)
    assert json.loads(json.dumps(case)) == pickle.loads(pickle.dumps(case)) == dict(case)


def test_a_misspelt_finding_is_an_error_and_a_whole_row_may_hold_more(clinic):
    with pytest.raises(sqlnb.DataError, match=r'no column "fevre"\. Did you mean "fever"'):
        clinic.predict_one({"fevre": 1, "rash": 0})
    assert clinic.predict_one({"fever": 1, "rash": 0, "age": "o", "id": 7})["prediction"] == "flu"


def test_absent_is_not_the_same_as_known_to_be_missing():
    rows = crossed().assign(
        x=lambda rows: rows["x"].mask((rows["y"] == "yes") & (rows.index < 900))
    )
    model = sqlnb.fit(rows[["x", "y"]], "y", method="tuned")
    assert model.predict_one({"x": None})["p_yes"] > 0.9
    assert model.predict_one({})["p_yes"] == pytest.approx((rows["y"] == "yes").mean())


def test_each_class_has_its_own_reasons(clinic):
    case = clinic.predict_one({"fever": 1, "rash": 0, "age": None})
    for row in case.reasons.itertuples(index=False):
        klass = clinic.classes.index(row[0])
        chances, others = likelihood(row.feature, int(row.value)), np.delete(PRIORS, klass)
        elsewhere = np.delete(chances, klass) @ others / others.sum()
        assert row.evidence == pytest.approx(np.log(chances[klass] / elsewhere))
    assert len(case.reasons) == 6 and case.reasons["class"][0] == "flu"
    assert repr(case).index("flu ") < repr(case).index("+1.0 fever = 1") < repr(case).index("pox")


@pytest.mark.parametrize("options", [{"features": EVERY_KIND}, {"method": "forest", "n_trees": 3}])
def test_a_whole_row_is_scored_as_predict_scores_it(options):
    rows = mixed(rows=300)
    model = sqlnb.fit(rows, "y", **options)
    wanted = model.predict(rows[:12], top_k=2, log_scores=True).df().iloc[:, len(rows.columns) :]
    with ThreadPoolExecutor(3) as pool:
        cases = pool.map(
            lambda row: model.predict_one(row, top_k=2, log_scores=True),
            rows[:12].to_dict("records"),
        )
    pd.testing.assert_frame_equal(pd.DataFrame(list(map(dict, cases))), wanted, check_dtype=False)


@pytest.mark.parametrize("most_nested", [100, 0], ids=["written out", "walked"])
def test_in_a_tree_an_absent_column_goes_both_ways(most_nested, monkeypatch):
    monkeypatch.setattr("sqlnb.core.forest.MOST_NESTED_SPLITS", most_nested)
    cells = {("p", "p", "A"): 30, ("p", "q", "B"): 10, ("q", "p", "C"): 30, ("q", "q", "C"): 30}
    rows = pd.DataFrame([cell for cell, n in cells.items() for _ in range(n)], columns=list("aby"))
    model = sqlnb.fit(rows, "y", method="tree")
    assert_close(model.predict_one({"a": "p"}).probabilities, [0.75, 0.25, 0])
    assert_close(model.predict_one({"b": "q"}).probabilities, [0, 0.4, 0.6])
    assert model.predict_one({"b": "q"}, positive="B", threshold=0.3)["prediction"] == "B"
    assert model.next_questions({"a": "q"}).to_numpy().tolist() == [["b", 0]]
    [[_, bits]] = model.next_questions({"a": "p"}).to_numpy()
    assert bits == pytest.approx(stats.entropy([3, 1], base=2))


def test_an_odd_finding_is_noticed_where_a_date_is_absent():
    random = np.random.default_rng(0)
    days, x = pd.date_range("2020-01-01", periods=1_000), random.normal(size=1_000)
    rows = pd.DataFrame({"day": days, "x": x, "y": (days.dayofweek > 4) | (x > 1)})
    model = sqlnb.fit(rows, "y")
    assert model.snapshot.structure.derived
    with pytest.warns(sqlnb.Notice, match='"x"'):
        assert model.predict_one({"x": 880})["prediction"]


@pytest.mark.parametrize(("grouped", "other"), [("true", 0), ("false", 1)])
def test_the_other_answer_to_a_grouped_boolean_is_its_opposite(grouped, other):
    feature = specs.Grouped("flag", "flag", groups=((grouped,),))
    assert examples(specs.Column("flag", "boolean"), feature, feature.values) == [1 - other, other]


def test_expected_information_is_mutual_information_given_the_findings(clinic):
    now = clinic.predict_one({"fever": 1}).probabilities
    wanted = {}
    for column in ("rash", "age"):
        joint = np.array([now * likelihood(column, value) for value in CLINIC[column].unique()])
        apart = np.outer(joint.sum(axis=1), now)
        wanted[column] = (joint * np.log2(joint / apart)).sum()
    questions = clinic.next_questions({"fever": 1})
    assert list(questions.columns) == ["column", "expected_information"]
    assert dict(questions.to_numpy()) == pytest.approx(wanted)
    assert questions["expected_information"].is_monotonic_decreasing
    assert clinic.next_questions(CLINIC.iloc[0]).empty


def test_a_numbers_information_is_near_its_integral():
    model = sqlnb.fit(PENGUINS, "species", method="naive", features=["bill_depth_mm"])
    depths = pd.read_csv(PENGUINS).groupby("species")["bill_depth_mm"]
    priors, curves = (
        model.predict_one({}).probabilities,
        stats.norm(depths.mean(), depths.std(ddof=0)),
    )

    def density(x):
        each = curves.pdf(x)
        return priors @ (each * np.log2(each / (priors @ each)))

    [bits] = model.next_questions({})["expected_information"]
    assert bits == pytest.approx(integrate.quad(density, 8, 26)[0], rel=0.03)


def test_a_question_is_worth_more_once_its_partner_is_known():
    model = sqlnb.fit(crossed(), "y", method="tuned")
    assert model.next_questions({})["column"][0] == "x"
    assert model.next_questions({"a": "p"})["column"][0] == "b"


def test_every_kind_of_column_can_be_asked_about():
    model = sqlnb.fit(mixed(rows=300), "y", features=EVERY_KIND)
    questions = model.next_questions({"colour": "red"})
    assert len(questions) == 12 and (questions["expected_information"] > 0).all()


def test_three_symptoms_name_a_disease(data):
    model = sqlnb.fit(data / "disease_symptoms/Training.csv", "prognosis", method="naive")
    case = model.predict_one({"itching": 1, "skin_rash": 1, "nodal_skin_eruptions": 1}, top_k=3)
    assert case["top_1"] == "Fungal infection" and case["top_1_probability"] > 0.9
    assert case.reasons["feature"][0] == "nodal_skin_eruptions"
