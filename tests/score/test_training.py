import os
import subprocess
import sys
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

import sqlnb
from tests.helpers import EVERY_KIND, PENGUINS, assert_close, mixed, shares, simple
from tests.test_docs import examples


def store(con, **frames):
    for name, frame in frames.items():
        con.from_df(frame.reset_index()).query(
            "given", f"create or replace table {name} as from given"
        )


def predictions(con):
    return shares(con.sql("from model_predictions order by index"))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"alpha": 0, "sample_weight": "w"},
        {"unseen": "smooth", "dictionary": "shared", "priors": "uniform", "min_count": 9},
    ],
)
def test_the_script_matches_predict_and_retrains_on_new_rows(con, options):
    model = sqlnb.fit(
        mixed(), "y", features=EVERY_KIND, feature_weights={"note": 0.5, "wait": 2}, **options
    )
    script, new = model.to_script("train", "new"), mixed(5, 30, classes=4)
    for seed in (0, 1):
        store(con, train=mixed(seed), new=new)
        con.execute(script)
        assert_close(predictions(con), shares(sqlnb.fit(mixed(seed), like=model).predict(new)))


def test_an_absent_class_gets_zero_and_a_new_one_fails_loudly(con):
    script = sqlnb.fit(simple(classes=3), "y", method="naive").to_script("train", "train")
    store(con, train=simple())
    con.execute(script)
    before = predictions(con)
    assert_close(before[:, :2], shares(sqlnb.fit(simple(), "y", method="naive").predict(simple())))
    store(con, train=simple(classes=4))
    with pytest.raises(duckdb.Error, match='"k3" is new'):
        con.execute(script)
    con.execute("rollback")
    assert_close(predictions(con), before, 0)


def test_the_script_runs_in_the_duckdb_cli(tmp_path):
    path, model = tmp_path / "w.duckdb", sqlnb.fit(mixed(), "y", features=EVERY_KIND)
    with duckdb.connect(path) as con:
        store(con, train=mixed())
    script = model.to_script("train", "train").encode()
    subprocess.run(
        [Path(sys.executable).with_name("duckdb"), "-bail", path], input=script, check=True
    )
    with duckdb.connect(path) as con:
        assert_close(predictions(con), shares(model.predict(mixed())))


PROJECT = {
    "models/train.sql": "select * from {{ source('main', 'raw') }}",
    "models/schema.yml": "sources: [{name: main, tables: [{name: raw}]}]",
    "models/labelled_birds.sql": f"select * from read_csv('{PENGUINS}')",
    "models/retuned.py": examples("exports.md", "dbt")[0][1],
    "dbt_project.yml": "name: p\nprofile: p\nflags: {send_anonymous_usage_stats: false}",
    "profiles.yml": "p: {target: t, outputs: {t: {type: duckdb, path: w.duckdb}}}",
}


@pytest.mark.skipif(
    "SQLNB_DBT" not in os.environ, reason="needs SQLNB_DBT, the path of dbt with dbt-duckdb"
)
def test_dbt_builds_twice_with_new_rows_between_and_matches_update(tmp_path):
    def dbt(*arguments):
        done = subprocess.run(
            [os.environ["SQLNB_DBT"], *arguments], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout

    def day(seed, numbers):
        rows = mixed(seed, 300).assign(day=np.resize(numbers, 300))
        return rows.replace(
            {"y": {"k0": "it's {{ x }}", "k1": "{% endraw %} {# #}"}, "colour": {"red": "a\\\r!"}}
        )

    first, more = day(0, [1, 2]), day(1, [2, 3, 4])  # the second day's rows come late, too
    models = {
        "textbook": sqlnb.fit(first, "y", name="textbook", features=EVERY_KIND),
        "tuned": sqlnb.fit(first, "y", name="tuned", exclude=["day", "w"]),
    }
    (tmp_path / "models").mkdir()
    for name, text in PROJECT.items():
        (tmp_path / name).write_text(text)
    models["textbook"].to_dbt(tmp_path / "models", "train", "main.raw", incremental_by="day")
    written = models["tuned"].to_dbt(
        tmp_path / "models/tuned", "train", "main.raw", incremental_by="day"
    )
    assert "schema.yml" in [path.name for path in written]
    assert (tmp_path / "models/schema.yml").read_text() == PROJECT["models/schema.yml"]

    for rows in (first, pd.concat([first, more], ignore_index=True)):
        with duckdb.connect(tmp_path / "w.duckdb") as con:
            store(con, raw=rows)
            con.execute("update raw set height = 0 where day = 1 and $1", [rows is not first])
        if rows is first:
            dbt("run", "--empty", "--exclude", "retuned")
        dbt("build")
    # The first day was changed, and the counts do not show it: it was not counted again.
    with duckdb.connect(tmp_path / "w.duckdb") as con:
        assert (
            con.sql("select avg((prediction = species)::int) from retuned").fetchall()[0][0] > 0.95
        )
        assert sqlnb.load("birds", con).rows == 344
        for name, model in models.items():
            wanted = shares(model.update(more).predict(con.sql("from raw order by index")))
            assert_close(shares(con.sql(f"from {name}_predictions order by index")), wanted)


def test_what_cannot_be_exported_is_refused():
    with pytest.raises(sqlnb.ModelError, match="need Python"):
        sqlnb.fit(simple(), "y", method="tree").to_script("a", "b")
    model = sqlnb.fit(simple().rename(columns={"height": "h" * 70}), "y", method="naive")
    for source, dialect, cause in [
        ("t", "mysql", "no dialect"),
        ("t", "postgres", "63 bytes"),
        ("a.csv", "spark", "cannot read"),
    ]:
        with pytest.raises(sqlnb.OptionError, match=cause):
            model.to_sql(source, dialect)


def test_a_scoring_query_grows_in_proportion_to_classes_times_features(con):
    def size(classes, features):
        columns = ", ".join(f"hash(i, {n}) % 100 / 7 as x{n}" for n in range(features))
        return len(
            sqlnb.fit(
                con.sql(f"select {columns}, i % {classes} as y from range(400) r(i)"),
                "y",
                method="naive",
            ).to_sql("t")
        )

    assert size(100, 40) < 4.4 * size(50, 20)
