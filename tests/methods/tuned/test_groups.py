"""Repeated rows of one case: held out together, whether or not the user says so."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import sqlnb
from sqlnb.methods.tuned.groups import naming
from tests.helpers import assert_close, shares


def visits(seed=0, patients=150, each=6):
    """One lab value tells a little. The ages and heights could only identify a patient."""
    random = np.random.default_rng(seed)
    age, height, risk = random.normal(size=(3, patients))
    died = random.random(patients) < expit(1.5 * risk)
    cases = pd.DataFrame({"id": range(patients), "age": age, "height": height, "died": died})
    rows = cases.loc[cases.index.repeat(each)].reset_index(drop=True)
    return rows.assign(lab=risk.repeat(each) + random.normal(0, 0.5, len(rows)))


def fit_quietly(rows, target="died", **options):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        model = sqlnb.fit(rows, target, **options)
    return model, " ".join(str(notice.message) for notice in said)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("id", {"group_by": "id"}),
        ("id", {}),
        ("id", {"exclude": "id"}),
        ("id", {"features": ["age", "height", "lab"]}),
        ("chart", {"exclude": "chart"}),
    ],
)
def test_repeated_patients_are_not_memorised(name, options):
    model, said = fit_quietly(visits().rename(columns={"id": name}), **options)
    assert model.evaluate(visits(1, 1000, 1)).log_loss < 0.6
    assert name in model.left_out
    assert (f'group_by="{name}"' in said) == ("group_by" not in options)


def test_a_measurement_stands_in_for_an_identifier_that_is_not_there():
    model, said = fit_quietly(visits().drop(columns="id"))
    assert model.evaluate(visits(1, 1000, 1)).log_loss < 0.6
    assert "held out together" in said and not model.left_out


def test_copies_of_whole_rows_are_not_memorised():
    rows = visits(patients=300, each=1).drop(columns="id").assign(pulse=lambda rows: rows.age**2)
    model, _ = fit_quietly(pd.concat([rows] * 5))
    new = visits(1, 1000, 1).assign(pulse=lambda rows: rows.age**2)
    assert model.evaluate(new).log_loss < 0.6


def test_the_order_of_visits_does_not_change_the_model():
    rows = visits().round({"age": 0, "height": 0, "lab": 0})
    models = [sqlnb.fit(some, "died", group_by="id") for some in (rows, rows[::-1])]
    assert_close(*(shares(model.predict(rows)) for model in models))


def test_a_column_that_may_be_an_id_or_a_code_serves_both_known_and_new_values():
    rows = visits(patients=300).assign(tag=lambda rows: "t" + rows["id"].astype(str))
    model, said = fit_quietly(rows[["tag", "lab", "died"]])
    assert model.evaluate(rows).accuracy > 0.99 and not said
    assert model.evaluate(visits(1, 1000, 1).assign(tag="new")).log_loss < 0.6


def test_cross_validation_passes_its_groups_down():
    rows = visits().assign(died=lambda rows: rows["died"] ^ (rows.index % 6 == 0))
    result = sqlnb.cross_validate(rows, "died", folds=3, group_by="id")
    assert result.log_loss < result.baseline["log_loss"]


def test_an_id_within_which_labels_vary_stays_a_feature():
    random = np.random.default_rng(0)
    customer = random.integers(0, 100, 2000)
    bought = random.random(2000) < random.choice([0.1, 0.9], 100)[customer]
    model, said = fit_quietly(pd.DataFrame({"customer_id": customer, "y": bought}), "y")
    assert "customer_id" in model.kinds and not said


@pytest.mark.parametrize("name", ["species_id", "code"])
def test_a_category_that_settles_the_label_stays_a_feature(name):
    species = np.arange(3000) % 40
    rows = pd.DataFrame({name: [f"s{n}" for n in species], "size": np.arange(3000) % 7})
    model, said = fit_quietly(rows.assign(y=species % 3), "y")
    assert model.evaluate(rows.assign(y=species % 3)).accuracy == 1 and not said


def test_group_by_must_name_a_column_of_a_method_that_has_it():
    with pytest.raises(sqlnb.DataError, match=r'no column "idd" \(named in group_by\)'):
        sqlnb.fit(visits(), "died", group_by="idd")
    with pytest.raises(sqlnb.OptionError, match="group_by has no effect"):
        sqlnb.fit(visits(), "died", group_by="id", method="naive")


def test_names_tell_people_from_other_identifiers():
    assert {naming(name) for name in ("id", "PatientID", "subject", "patient_nbr", "patid")} == {2}
    assert {naming(name) for name in ("order_id", "movieId", "hospital id")} == {1}
    assert {naming(name) for name in ("valid", "fluid", "patient_age", "paid")} == {0}
