import numpy as np
import pandas as pd
import pytest

import sqlnb
from sqlnb.methods import fit_options
from sqlnb.methods.learn import learn, survey_of
from sqlnb.sources import Reading, open_source
from tests.helpers import PENGUINS, assert_close, shares

ROWS = 200
RANDOM = np.random.default_rng(0)
STEP = np.arange(ROWS)


def fitted(values, name="x", **options):
    return sqlnb.fit(
        pd.DataFrame({name: values, "y": STEP % 2}), "y", **{"method": "naive"} | options
    )


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (RANDOM.choice(list("abc"), ROWS), "categorical"),
        (pd.Categorical(RANDOM.choice(list("abc"), ROWS)), "categorical"),
        (pd.Categorical(STEP % 40), "categorical"),
        (pd.Categorical((STEP % 40).astype(str)), "categorical"),
        (pd.cut(STEP, 4), "categorical"),
        (pd.arrays.SparseArray(STEP % 21), "gaussian"),
        (STEP % 3 == 0, "categorical"),
        (RANDOM.normal(size=ROWS), "gaussian"),
        (STEP % 20, "categorical"),
        (STEP % 20 * 1.0, "categorical"),
        (STEP % 21, "gaussian"),
        (np.where(STEP % 20, (STEP % 3).astype(str), "3+"), "categorical"),
        (STEP % 4 / 2, "gaussian"),
        (np.where(STEP % 2, RANDOM.exponential(size=ROWS), 0), "binned"),
        (
            [
                *(f"{x:.2f}" for x in RANDOM.normal(size=ROWS - 6)),
                "",
                "NA",
                "N/A",
                ".",
                "?",
                "NULL",
            ],
            "gaussian",
        ),
        ([f"{x:03}" for x in STEP % 50], "categorical"),
        ([f"this is note number {x}" for x in STEP % 41], "text"),
        ([f"this is note number {x}" for x in STEP % 40], "categorical"),
    ],
)
def test_the_default_kind(values, kind):
    assert fitted(values).kinds == {"x": kind}


def test_few_whole_numbers_need_five_rows_each_to_be_categories():
    rows = pd.DataFrame({"x": STEP % 4, "y": STEP % 3})
    assert sqlnb.fit(rows[:20], "y", method="naive").kinds == {"x": "categorical"}
    assert sqlnb.fit(rows[:19], "y", method="naive").kinds == {"x": "gaussian"}


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("x", [f"u{x}" for x in STEP], "identifier"),
        ("customerId", RANDOM.integers(0, 10**6, ROWS), "identifier"),
        ("x", RANDOM.permutation(ROWS) + 1, "row number"),
        ("x", pd.date_range("2020-01-01", periods=ROWS), "date"),
        ("x", ["2020-01-01", "2020-02-01"] * (ROWS // 2), "date"),
        ("x", [[1]] * ROWS, "nested"),
        ("x", ["same"] * ROWS, "constant"),
        ("x", [np.nan] * ROWS, "empty"),
    ],
)
def test_what_is_left_out_unless_asked_for(name, values, reason):
    assert reason in fitted(values, name).left_out[name]
    assert name in fitted(values, name, features=[name]).kinds


def test_a_number_named_like_an_id_is_never_a_measurement():
    assert fitted(STEP % 40 * 7, "store_id").kinds == {"store_id": "categorical"}
    assert fitted(RANDOM.normal(size=ROWS), "lipid").kinds == {"lipid": "gaussian"}


def test_a_spike_gets_its_own_bin_beside_the_quartiles_of_the_rest():
    counts = fitted(np.where(STEP < 120, 0, STEP + 0.5)).counts.groupby("value")["n"].sum()
    assert counts.to_dict() == {
        "= 0": 120,
        "< 140": 20,
        "140 to < 160": 20,
        "160 to < 180": 20,
        ">= 180": 20,
    }


def test_features_kinds_and_exclude_choose_the_columns():
    model = sqlnb.fit(
        PENGUINS,
        "species",
        exclude=["island", "SEX"],
        kinds={"body_mass_g": "binned"},
        method="naive",
    )
    assert model.kinds["body_mass_g"] == "binned" and not {"island", "sex"} & set(model.kinds)
    assert sqlnb.fit(PENGUINS, "species", features="island", method="naive").kinds == {
        "island": "categorical"
    }


@pytest.mark.parametrize("form", ["table", "view", "parquet", "csv"])
def test_sorted_rows_and_rare_values_do_not_mislead(con, tmp_path, form):
    con.execute("""
        create table t as select
            i as counter,
            if(i < 150000, i % 3, i / 7) as late_measurement,
            if(i % 30011 = 30010, 'rare', 'usual') as nearly_constant,
            if(i % 2000 = 1999, 100 + i, i % 5) as many_rare_numbers,
            if(i = 333333, 'X', (i % 4)::varchar) as late_code,
            'same' as constant,
            'v' || hash(i) % 100000 as wide,
            'u' || i as unique_text,
            i // 200000 as y
        from range(400000) r(i)""")
    con.execute("create view v as from t")
    source = {"table": "t", "view": "v"}.get(form, str(tmp_path / f"t.{form}"))
    if source not in "tv":
        con.execute(f"copy t to '{source}'")
    model = sqlnb.fit(source, "y", con=con, method="naive")
    assert model.kinds == {
        "late_measurement": "gaussian",
        "nearly_constant": "categorical",
        "many_rare_numbers": "gaussian",
        "late_code": "categorical",
        "wide": "categorical",
    }
    assert set(model.left_out) == {"counter", "constant", "unique_text"}
    assert set(model.counts.query("feature == 'late_code'")["value"]) == {*"0123X"}


def test_a_stray_value_never_turns_a_measurement_into_categories():
    values = [*(f"{x:.2f}" for x in RANDOM.normal(size=ROWS - 1)), "<0.1"]
    with pytest.raises(sqlnb.DataError, match=r'"x".*"<0.1".*na_values'):
        fitted(values)
    assert fitted(values, na_values=["<0.1"]).kinds == {"x": "gaussian"}
    assert fitted(values, kinds={"x": "categorical"}).kinds == {"x": "categorical"}


def test_a_number_can_stand_for_missing():
    values = np.where(STEP % 10, RANDOM.normal(size=ROWS), -999)
    model, clean = (
        fitted(values, na_values={"x": -999}),
        fitted(np.where(STEP % 10, values, np.nan)),
    )
    new = pd.DataFrame({"x": [0.3, -999]})
    assert_close(shares(model.predict(new)), shares(clean.predict(new.replace(-999, np.nan))))


def test_a_collation_does_not_merge_categories(con):
    con.execute("create table t (x varchar collate nocase, y varchar collate nocase)")
    con.execute("insert into t values ('a', 'k'), ('A', 'K')")
    model = sqlnb.fit("t", "y", con=con, method="naive")
    for scored in (model.predict("t"), con.sql("from nb_model.predict('t')")):
        assert list(scored.df()["prediction"]) == ["k", "K"]


def test_codes_that_are_equal_as_numbers_stay_apart_when_called_categorical():
    model = fitted(["1.1", "1.10"] * (ROWS // 2), kinds={"x": "categorical"})
    assert set(model.counts["value"]) == {"1.1", "1.10"}


def test_a_stray_is_noticed_in_a_small_table_too():
    rows = pd.DataFrame({"age": ["31", "45", "52", "unknown", "67", "29"], "y": list("ABABAB")})
    with pytest.raises(sqlnb.DataError, match='"unknown"'):
        sqlnb.fit(rows, "y", method="naive")


def test_values_that_differ_only_in_case_get_a_notice():
    with pytest.warns(sqlnb.Notice, match='"x" has both "YES" and "yes"'):
        fitted(RANDOM.choice(["YES", "yes", "no"], ROWS))


def test_a_tree_leaves_prose_out():
    rows = pd.DataFrame(
        {"note": [f"this is note number {x}" for x in STEP], "x": STEP % 4, "y": STEP % 2}
    )
    assert "prose" in sqlnb.fit(rows, "y", method="tree").left_out["note"]


@pytest.mark.parametrize("options", [{"method": "tuned"}, {"method": "tree"}, {"bins": "mdl"}])
def test_the_whole_source_corrects_the_sample_for_every_method(con, monkeypatch, options):
    monkeypatch.setattr("sqlnb.features.sample.SAMPLE_ROWS", 200)
    con.execute("""
        create table t as select
            i as counter,
            if(i = 1234, 'X', (i % 4 + i // 10000)::varchar) as late_code,
            if(i % 1000 = 7, (i / 7)::varchar, null) as sparse,
            'same' as constant,
            'shop' || i // 10 as shop,
            i // 10000 as y
        from range(20000) r(i)""")
    survey = survey_of(open_source("t", con, Reading()), "y", fit_options(options))
    assert "shop" not in survey.structure.left_out
    learn(survey.source, survey)
    structure = survey.structure
    assert structure.left_out.items() >= {"counter": "a row number", "constant": "constant"}.items()
    assert structure.column["late_code"].type == "text"
    assert structure.column["sparse"].type == "number"


def test_a_label_that_the_sample_hid_is_a_class(put, monkeypatch):
    monkeypatch.setattr("sqlnb.features.sample.SAMPLE_ROWS", 200)
    labels = np.where(np.arange(20000) == 12345, "other", np.arange(20000) % 2)
    path = put("x,y\n" + "".join(f"{row % 3},{label}\n" for row, label in enumerate(labels)))
    assert sqlnb.fit(path, "y", method="naive").classes == ["0", "1", "other"]


@pytest.mark.parametrize("option", [{"ngrams": 2}, {"min_count": 2}, {"complement": True}])
def test_an_option_for_text_is_refused_where_there_is_none(option):
    with pytest.raises(sqlnb.OptionError, match=f"{next(iter(option))} has no effect"):
        sqlnb.fit(PENGUINS, "species", **option)
