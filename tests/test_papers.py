"""Figures for the five papers that were computed independently of sqlnb."""

import numpy as np
import pandas as pd
import pytest

import sqlnb
from benchmarks import papers
from tests.helpers import FIXTURES, assert_close, shares


@pytest.mark.parametrize(
    ("alpha", "wanted"), [(0, [0.023516, 0.010286, 0.695701]), (1, [0.023244, 0.010933, 0.680106])]
)
def test_kanerias_example(alpha, wanted):
    scores = papers.kaneria_scores(alpha)
    assert_close(
        [np.exp(scores["log_YES"]), np.exp(scores["log_NO"]), scores["p_YES"]], wanted, 5e-7
    )


def test_kanerias_training_set_accuracy():
    records = FIXTURES / "kaneria_ehr.csv"
    assert papers.right(sqlnb.fit(records, "cured", method="naive").evaluate(records)) == "12/14"


KONDRASHOVA = {
    "A": [
        [-35.641102, -37.068856, -35.541371, -38.753587],
        [0.418548, 0.100388, 0.462443, 0.018621],
        [0.353388, 0.068526, 0.370560, 0.012094],
    ],
    "B": [
        [-39.923046, -37.898135, -39.139736, -38.348122],
        [0.064125, 0.485776, 0.140351, 0.309748],
        [0.074049, 0.579022, 0.168550, 0.453002],
    ],
}


@pytest.mark.parametrize("patient", KONDRASHOVA)
def test_kondrashovas_table(patient):
    def row(scores, stem):
        return np.array([scores[f"{stem}_{label}"] for label in ("VWD", "CP", "DT", "CPHS")])

    plain, against = (papers.kondrashova_scores(patient, flag) for flag in (False, True))
    unscaled = np.exp(row(against, "log"))
    assert_close([row(plain, "log"), row(plain, "p"), unscaled], KONDRASHOVA[patient], 5e-7)
    assert_close(row(against, "p"), unscaled / unscaled.sum())


@pytest.mark.parametrize(("where", "wanted"), [(papers.COMPLETE, "666/683"), (None, "680/699")])
def test_wisconsin_leave_one_out(where, wanted):
    assert (
        papers.right(
            sqlnb.cross_validate(
                papers.WISCONSIN, "class", folds="loo", where=where, method="naive"
            )
        )
        == wanted
    )


@pytest.mark.parametrize("weights", [None, "mutual_information"])
def test_wisconsin_ten_fold(weights):
    result = sqlnb.cross_validate(
        papers.WISCONSIN, "class", where=papers.COMPLETE, method="naive", feature_weights=weights
    )
    assert 0.972 <= result.accuracy <= 0.978


@pytest.mark.parametrize("kind", ["categorical", "gaussian"])
def test_min_max_and_z_score_scaling_change_nothing(kind):
    rows = pd.read_csv(papers.WISCONSIN).dropna()
    x, y = rows.iloc[:, 1:-1], rows["class"]
    found = [
        shares(
            sqlnb.fit(
                scaled.assign(y=y), "y", features=dict.fromkeys(x, kind), method="naive"
            ).predict(scaled)
        )
        for scaled in (x, (x - x.min()) / (x.max() - x.min()), (x - x.mean()) / x.std())
    ]
    assert_close(found[1:], [found[0]] * 2)


@pytest.mark.parametrize(
    ("dataset", "wanted"),
    [("new_thyroid", [210, 212]), ("pima_diabetes", [608, 605]), ("appendicitis", [96, 98])],
)
def test_changpetchs_cuts_and_rules(dataset, wanted):
    kinds, rules = papers.changpetch_options(dataset)
    path = FIXTURES / f"{dataset}.csv"
    results = [
        sqlnb.cross_validate(path, "class", folds="loo", method="naive", kinds=kinds, rules=given)
        for given in (None, rules)
    ]
    assert [round(result.accuracy * result.rows) for result in results] == wanted


@pytest.mark.parametrize("dataset", papers.CHANGPETCH_PUBLISHED)
def test_each_of_changpetchs_rules_is_mined_and_no_column_is_lost(dataset, monkeypatch):
    path = FIXTURES / f"{dataset}.csv"
    assert not sqlnb.fit(path, "class", method="naive", bins="tree").left_out
    mined = set()

    def note_all(ranked, items):
        mined.update(frozenset(items.conditions_of(rule)) for rule in ranked)
        return []

    monkeypatch.setattr("sqlnb.methods.naive.rules.covering", note_all)
    kinds, rules = papers.changpetch_options(dataset)
    sqlnb.fit(path, "class", kinds=kinds, rules=True)
    assert papers.rules_of(sqlnb.fit(path, "class", kinds=kinds, rules=rules)) < mined


@pytest.mark.parametrize(("kind", "wanted"), [("bernoulli", "276/304"), ("multinomial", "297/304")])
def test_the_distinct_symptom_rows(data, kind, wanted):
    assert papers.right(papers.distinct_symptom_rows(data / "disease_symptoms", kind)) == wanted


def test_a_forest_on_the_symptom_data(data):
    model = sqlnb.fit(data / "disease_symptoms/Training.csv", "prognosis", method="forest")
    assert model.evaluate(data / "disease_symptoms/Testing.csv").accuracy >= 41 / 42
