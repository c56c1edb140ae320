"""Files as people save them, through fit and predict. tests/files/ has the reader's own tests."""

import gc

import pandas as pd
import pytest

import sqlnb
from tests.helpers import PENGUINS, assert_close, shares

CLEAN = pd.read_csv(PENGUINS, dtype=str)
TEXT = CLEAN.to_csv(index=False, lineterminator="\n")
SAVED = {
    "semicolons and decimal commas": TEXT.replace(",", ";").replace(".", ",").encode(),
    "thousands": CLEAN.assign(
        body_mass_g=CLEAN["body_mass_g"].str.replace(r"^(\d)", r"\1,", regex=True)
    )
    .to_csv(index=False)
    .encode(),
    "BOM and CRLF": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": TEXT.encode("utf-16"),
    "Windows-1252 and title rows": ("Pingüinos,,,,,,,\n\n" + TEXT).encode("cp1252"),
    "sep line, blank rows and trailing commas": ("sep=,\n" + TEXT.replace("\n", ",\n\n")).encode(),
    "padding": TEXT.replace(",", " , ").encode(),
    **{
        f"{mark} for missing": CLEAN.fillna(mark).to_csv(index=False).encode()
        for mark in ("NA", "?", "NULL", "#N/A")
    },
}


@pytest.mark.parametrize("form", SAVED)
def test_the_same_model_and_predictions_as_the_clean_file(tmp_path, form):
    (tmp_path / "saved.csv").write_bytes(SAVED[form])
    clean, model = (
        sqlnb.fit(PENGUINS, "species", method="naive"),
        sqlnb.fit(tmp_path / "saved.csv", "species", method="naive"),
    )
    assert model.kinds == clean.kinds and model.classes == clean.classes
    wanted, scored = shares(clean.predict(PENGUINS)), clean.predict(tmp_path / "saved.csv")
    gc.collect()  # a decoded copy must outlive the call
    assert_close(shares(scored), wanted)
    assert_close(shares(model.predict(PENGUINS)), wanted)


def written(tmp_path, text, name="t.csv"):
    (tmp_path / name).write_text(text)
    return str(tmp_path / name)


def test_a_scoring_file_is_read_by_the_models_types(con, tmp_path):
    train = written(tmp_path, "sex,code,ok,y\nF,007,YES,a\nF,1.10,YES,a\nM,A7,NO,b\nM,7,NO,b\n")
    model = sqlnb.fit(train, "y", con=con, method="naive")
    wanted = shares(model.predict(train))[:2]
    new = written(tmp_path, "SEX,Code,ok,ref\nF,007,YES,00123\nF,1.10,YES,NA\n", "new.csv")
    assert_close(shares(model.predict(new)), wanted)
    assert_close(shares(con.sql(f"from nb_model.predict('{new}')")), wanted)
    assert [row[:4] for row in model.predict(new).fetchall()] == [
        ("F", "007", "YES", "00123"),
        ("F", "1.10", "YES", "NA"),
    ]


def test_na_is_kept_where_it_is_a_place(tmp_path):
    path = written(tmp_path, "ship_to,region,sex,y\nNA,NA,NA,a\nUS,Europe,F,b\nDE,Asia,M,b\n")
    assert set(sqlnb.fit(path, "y", method="naive").counts.query("value == 'NA'")["feature"]) == {
        "ship_to",
        "region",
    }
    kept = sqlnb.fit(
        path, "y", kinds={"sex": {"kind": "categorical", "missing": []}}, method="naive"
    )
    assert "sex" in set(kept.counts.query("value == 'NA'")["feature"])


def test_a_type_that_changes_late_is_read_right_or_refused(con, tmp_path):
    body = "x,y\n" + "".join(f"{n % 50},{n % 2}\n" for n in range(600_000))
    path = written(tmp_path, body + "1.7,2\n")
    model = sqlnb.fit(path, "y", con=con, method="naive")
    assert model.moments.query("`class` == 2")["mean"].item() == pytest.approx(1.7)
    assert con.sql(f"from nb_model.predict('{path}') where y = 2").fetchall()[0][0] == 1.7
    with pytest.raises(sqlnb.DataError, match=r'"x".*"<0.1".*na_values'):
        sqlnb.fit(written(tmp_path, body + "<0.1,0\n" + "1,0\n" * 99), "y", method="naive")
    with pytest.raises(sqlnb.DataError, match="line 300,002"):
        half = body.index("\n", len(body) // 2 - 1) + 1
        sqlnb.fit(
            written(tmp_path, "x,y\n" + "1,0\n" * 300_000 + "1,0,9\n" + body[half:]),
            "y",
            method="naive",
        )


def test_two_spellings_of_a_label_are_refused_in_training_and_in_an_update(tmp_path):
    with pytest.raises(sqlnb.DataError, match=r'"y" holds both "Yes" and "yes"'):
        sqlnb.fit(written(tmp_path, "x,y\na,Yes\nb,yes\nc,No\n"), "y", method="naive")
    model = sqlnb.fit(written(tmp_path, "x,y\na,Yes\nc,No\n"), "y", method="naive")
    with pytest.raises(sqlnb.DataError, match=r'"y" holds both "Yes" and "yes"'):
        model.update(written(tmp_path, "x,y\nb,yes\n"))


def test_the_symptom_data_works_as_published(data):
    train, test = (data / f"disease_symptoms/{name}.csv" for name in ("Training", "Testing"))
    result = sqlnb.fit(train, "prognosis", method="naive").evaluate(test)
    assert (
        result.accuracy == 1
        and "41 of 42 test rows also occur in the training data" in result.notices[0]
    )


@pytest.mark.parametrize(
    ("name", "target", "classes"),
    [("spam", "v1", ["ham", "spam"]), ("kidney_disease", "classification", ["ckd", "notckd"])],
)
def test_untidy_files_train_as_they_are(data, name, target, classes):
    assert sqlnb.fit(data / f"untidy/{name}.csv", target, method="naive").classes == classes


def test_stray_notes_are_no_feature_so_a_clean_file_can_be_scored(tmp_path):
    notes = "a,yes,check\n" * 2 + "b,no,ask\n"
    model = sqlnb.fit(written(tmp_path, "x,y,\n" + "a,yes,\nb,no,\n" * 100 + notes), "y")
    assert list(model.kinds) == ["x"]
    assert model.predict(written(tmp_path, "x\nb\n")).df()["prediction"].item() == "no"
