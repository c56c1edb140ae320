import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import sqlnb
from tests.helpers import PENGUINS, assert_close, dump, shares, simple


def test_every_kind_of_source_gives_the_same_model(con, tmp_path):
    rows = simple()
    con.execute("create schema s")
    con.from_df(rows).query("r", 'create table s."a.b" as from r')
    con.execute('create view "my view" as from s."a.b"')
    con.execute('create temp table brief as from s."a.b"')
    con.register("registered", rows)
    for number, part in enumerate((rows[:90], rows[90:])):
        part.to_parquet(tmp_path / f"{number}.parquet", index=False)
        part.to_csv(tmp_path / f"{number}.csv", index=False)
    rows.to_excel(tmp_path / "rows.xlsx", index=False)
    rows.to_json(tmp_path / "rows.jsonl", orient="records", lines=True, double_precision=15)
    elsewhere, table = duckdb.connect(), pa.Table.from_pandas(rows)
    elsewhere.from_df(rows).create("brief")
    wanted = shares(sqlnb.fit(rows, "y", method="naive").predict(rows))
    sources = [
        's."a.b"',
        "my view",
        "brief",
        "registered",
        f"{tmp_path}/*.parquet",
        f"{tmp_path}/*.csv",
    ]
    sources += [tmp_path / "rows.xlsx", tmp_path / "rows.jsonl", elsewhere.table("brief")]
    for source in [*sources, table, pl.from_pandas(rows), pl.from_pandas(rows).lazy()]:
        assert_close(
            shares(sqlnb.fit(source, "y", con=con, replace=True, method="naive").predict(source)),
            wanted,
        )
    assert_close(
        shares(sqlnb.fit(table.to_reader(), "y", method="naive").predict(table.to_reader())), wanted
    )


def test_models_are_listed_loaded_replaced_and_dropped(tmp_path):
    path = tmp_path / "models.duckdb"
    sqlnb.fit(PENGUINS, "species", con=path, name="b", method="naive").close()
    with sqlnb.fit(PENGUINS, "species", con=path, name="a", method="naive"):
        assert sqlnb.list_models(path) == ["a", "b"]
    with pytest.raises(sqlnb.ModelError, match="replace=True"):
        sqlnb.fit(PENGUINS, "sex", con=path, name="A", method="naive")
    sqlnb.fit(PENGUINS, "sex", con=path, name="a", replace=True, method="naive").close()
    sqlnb.drop("b", con=path)
    with sqlnb.load("a", con=path, read_only=True) as model:
        assert model.classes == ["female", "male"] and sqlnb.list_models(model.con) == ["a"]


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ("t", {"target": "yy"}, 'no column "yy".*Did you mean "y"'),
        ("tt", {}, 'no table, view or file "tt".*"t"'),
        ("rows", {}, "no table"),  # the name of a Python variable
        ("select 1; drop table t", {}, "one SELECT"),
        ("absent.csv", {}, "absent.csv"),
        ([1, 2], {}, "cannot be a source"),
        ("t", {"features": ["hight"]}, 'Did you mean "height"'),
        ("t", {"features": ["y"]}, "is the target"),
        ("t", {"exclude": ["z"]}, 'no column "z"'),
        ("t", {"kinds": {"height": "gausian"}}, 'Did you mean "gaussian"'),
        ("t", {"kinds": {"colour": "gaussian"}}, '"colour" holds'),
        ("t", {"kinds": {"height": {"kind": "binned", "cuts": ["a"]}}}, "finite numbers"),
        ("t", {"where": "false"}, "no rows"),
        ("t", {"where": "y = 'k0'"}, "only one class"),
        ("t", {"where": "y = = 1"}, "where"),
        ("t", {"where": "z = 1"}, "where"),
        ("t", {"sample_weight": "negative"}, 'weight column "negative" holds -1'),
        ("t", {"sample_weight": "height"}, "a missing value"),
        ("t", {"sample_weight": "colour"}, "weight column"),
        ("t", {"alpha": -1}, "alpha must be"),
        ("t", {"alpha": np.nan}, "alpha must be"),
        ("t", {"alfa": 1}, 'Did you mean "alpha"'),
        ("t", {"priors": {"k0": 0.5, "k9": 0.5}}, '"k9", which is not a class'),
        ("t", {"feature_weights": {"z": 1}}, "not a feature"),
        ("t", {"method": "bayes"}, "no method"),
        ("t", {"method": "tree", "alpha": 2}, "no effect"),
        ("t", {"max_depth": 3}, "no effect"),
        ("t", {"name": "mine"}, "not made by sqlnb"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing_even_in_a_transaction(con, source, options, cause):
    rows = simple().assign(negative=-1)
    con.from_df(rows).create("t")
    con.execute("begin; create schema nb_mine; create table nb_mine.info as select 1")
    before = dump(con)
    with pytest.raises(sqlnb.Error, match=cause):
        sqlnb.fit(source, **{"target": "y", "replace": True} | options, con=con)
    con.execute("commit")
    assert dump(con) == before


def test_an_absent_model_or_database_is_named(con, tmp_path):
    sqlnb.fit(PENGUINS, "species", con=con, name="penguins", method="naive")
    for verb in (sqlnb.load, sqlnb.drop):
        with pytest.raises(sqlnb.ModelError, match='Did you mean "penguins"'):
            verb("pengiuns", con=con)
    with pytest.raises(sqlnb.DatabaseError, match="no database"):
        sqlnb.load(con=tmp_path / "absent.duckdb")
    with pytest.raises(sqlnb.DataError):
        sqlnb.fit(PENGUINS, "absent", con=tmp_path / "new.duckdb", method="naive")
    assert not list(tmp_path.iterdir())


def test_no_verb_leaves_anything_behind_or_closes_the_connection(con, tmp_path):
    rows = simple()
    con.from_df(rows).create("t")
    before = dump(con)
    for source in ("t", rows, con.table("t")):
        model = sqlnb.fit(source, "y", con=con, bins="tree", rules=True).update(source)
        model.predict(source).fetchall(), model.explain(source).fetchall(), model.verify(source)
        model.report(tmp_path / "report.html", source)
        sqlnb.cross_validate(source, "y", con=con, folds=2, method="naive").predictions.fetchall()
        model.close()
        sqlnb.drop("model", con)
    assert dump(con) == before


def test_a_model_prints_its_rows_classes_and_reasons():
    rows = pd.read_csv(PENGUINS).rename(columns={"island": "<b>[red]\x1b"}).assign(same=1)
    model = sqlnb.fit(rows, "species", method="naive")
    text, page = repr(model), model._repr_html_()
    for said in ("344 rows, 3 classes", "Gentoo", "gaussian", "a measurement", "constant"):
        assert said in text and said in page
    assert "<b>[red]␛" in text and "&lt;b&gt;[red]" in page


def test_adult_trains_from_its_csv_and_scores_its_test_file(data):
    model = sqlnb.fit(data / "adult_train.csv", "class", method="naive")
    assert model.kinds["capital_gain"] == "binned" and model.kinds["education_num"] == "categorical"
    assert model.evaluate(data / "adult_test.csv").accuracy > 0.82
    assert model.verify(data / "adult_test.csv").ok


def test_sms_messages_need_no_options(data):
    result = sqlnb.cross_validate(data / "sms_spam.csv", "class", test_size=0.2, method="naive")
    assert result.rows == 1115 and result.accuracy >= 0.98


@pytest.mark.parametrize(
    ("query", "options", "cause"),
    [
        ("select i % 7 as x, i / 3 as y from range(9000) r(i)", {}, '"y" has more than 2,000'),
        (
            "select i % 7 as x, if(i % 50 = 0, i, 0) as y from range(200000) r(i)",
            {},
            '"y" has more than 2,000',
        ),
        (
            "select 'u' || i as x, i % 2 as y from range(5000000) r(i)",
            {"features": ["x"]},
            '"x" has more than 1,000,000',
        ),
        (
            "select 'u' || i as x, i % 2 as y from range(1000001) r(i)",
            {"features": ["x"]},
            '"x" has more than 1,000,000',
        ),
        (
            "select 'u' || i % 40001 as x, i % 1000 as y from range(90000) r(i)",
            {},
            "distinct values x 1,000 classes",
        ),
    ],
)
def test_past_a_limit_is_refused_within_a_memory_cap(con, query, options, cause):
    con.execute("set memory_limit = '500MB'")
    with pytest.raises(sqlnb.LimitError, match=cause):
        sqlnb.fit(con.sql(query), "y", con=con, method="naive", **options)


@pytest.mark.parametrize(
    ("rows", "columns", "cause"), [(2, 10_002, "10,001 features"), (1900, 1101, "1,900 classes")]
)
def test_too_many_features_are_refused(rows, columns, cause):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, columns))).add_prefix("x")
    with pytest.raises(sqlnb.LimitError, match=cause):
        sqlnb.fit(frame, "x0", method="naive")
