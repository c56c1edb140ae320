"""One conformance suite for every engine: the same counts, and the same probabilities."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import sqlnb
from tests.helpers import (
    EVERY_KIND,
    HOSTILE,
    assert_close,
    assert_same_tally,
    mixed,
    shares,
    simple,
)


def arrow(frame):
    """With row numbers, and with NaN and infinity beside NULL in one column."""
    table = pa.Table.from_pandas(frame.assign(id=range(len(frame))), preserve_index=False)
    table = table.cast(
        pa.schema(
            [
                f.with_type(pa.string()) if pa.types.is_large_string(f.type) else f
                for f in table.schema
            ]
        )
    )
    if "height" in frame:
        heights = [np.nan, np.inf, -np.inf, *table["height"].to_pylist()[3:]]
        table = table.set_column(
            table.schema.get_field_index("height"), "height", pa.array(heights)
        )
    return table


def assert_scores_alike(engine, model, new, **options):
    source, name = engine.load(new)
    wanted = model.predict(new, **options).df()
    exported = engine.query(model.to_sql(name, engine.dialect, **options))
    for found in (engine.frame(model.predict(source, **options)), exported):
        found = found.sort_values("id")
        assert list(found.columns) == list(wanted.columns)
        assert list(found["prediction"]) == list(wanted["prediction"])
        assert_close(shares(found), shares(wanted))


def test_every_kind_counts_updates_and_scores_alike(engine):
    train, more, new = (
        arrow(mixed()),
        arrow(mixed(1, 40, classes=4)),
        arrow(mixed(2, 40, classes=6)),
    )
    options = {"method": "naive", "features": EVERY_KIND, "sample_weight": "w", "unseen": "smooth"}
    wanted = sqlnb.fit(train, "y", **options).update(more)
    model = sqlnb.fit(engine.load(train)[0], "y", **options).update(engine.load(more)[0])
    assert model.snapshot.structure == wanted.snapshot.structure
    assert_same_tally(model.snapshot.tally, wanted.snapshot.tally)
    assert_scores_alike(engine, model, new)


def test_evaluations_and_drift_are_alike(engine):
    features = {name: EVERY_KIND[name] for name in ("colour", "height")}
    model, new = sqlnb.fit(mixed(), "y", method="naive", features=features), arrow(mixed(2, 60, 4))
    source, how = engine.load(new)[0], {"by": "flag", "group_by": "level", "sample_weight": "w"}
    found, wanted = model.evaluate(source, **how), model.evaluate(new, **how)
    assert found.metrics == pytest.approx(wanted.metrics, nan_ok=True)
    pd.testing.assert_frame_equal(found.subgroups, wanted.subgroups)
    pd.testing.assert_frame_equal(model.drift(source), model.drift(new))


def test_tuning_gives_the_same_model(engine):
    train = arrow(mixed(rows=500, classes=2)[["colour", "flag", "height", "spend", "note", "y"]])
    wanted = sqlnb.fit(train, "y", method="tuned", kinds={"note": "text"})
    model = sqlnb.fit(engine.load(train)[0], "y", method="tuned", kinds={"note": "text"})
    assert_close(shares(model.predict(train)), shares(wanted.predict(train)))
    assert_scores_alike(engine, model, arrow(mixed(1, 30)))


@pytest.mark.parametrize(
    "options",
    [
        {"method": "tree"},
        {"method": "forest", "n_trees": 3, "max_depth": 4},
        {"one_vs_all": True, "rules": ["level = 1"]},
    ],
    ids=["tree", "forest", "one against all"],
)
def test_other_methods_score_alike(engine, options):
    model = sqlnb.fit(simple(classes=3), "y", **options)
    assert_scores_alike(
        engine, model, arrow(simple(1, 40, classes=5)), costs={("k0", "k1"): 4}, top_k=2
    )


def test_ties_zeros_and_very_small_scores(engine):
    train = pd.DataFrame(
        {"a": list("ppqq"), "b": list("uuvv"), "x": [0.0, 0.001, 1.0, 1.001], "y": [1, 1, 2, 2]}
    )
    new = arrow(
        pd.DataFrame(
            {
                "a": ["p", "new", None, None],
                "b": ["v", None, None, "u"],
                "x": [None, None, 9e3, 40],
                "y": 1,
            }
        )
    )
    model = sqlnb.fit(engine.load(arrow(train))[0], "y", alpha=0, exclude="id")
    assert list(model.predict(new).df()["prediction"]) == [1, 1, 2, 1]
    assert_scores_alike(engine, model, new)
    assert model.evaluate(engine.load(new)[0]).log_loss == pytest.approx(
        model.evaluate(new).log_loss
    )


def test_hostile_names_labels_and_values(engine):
    values = np.array(HOSTILE * 2, dtype=object)
    rows = pd.DataFrame(
        {name: np.roll(values, n) for n, name in enumerate(HOSTILE[:9])}
        | {"y": values[np.arange(28) % 9]}
    )
    model = sqlnb.fit(engine.load(arrow(rows))[0], "y", exclude="id", method="naive")
    assert_same_tally(model.snapshot.tally, sqlnb.fit(rows, "y", method="naive").snapshot.tally)
    assert_scores_alike(engine, model, arrow(rows[:9]))


def test_other_types_at_scoring_and_large_vocabularies(engine):
    wide = np.arange(1400) % 700
    rows = pd.DataFrame(
        {"wide": wide.astype(str), "tiny": wide % 3 * 1e-5, "x": wide / 7, "y": wide % 2 == 0}
    )
    kinds = {"wide": "categorical", "tiny": "categorical"}
    model = sqlnb.fit(engine.load(arrow(rows))[0], "y", kinds=kinds, exclude="id", method="naive")
    assert_same_tally(
        model.snapshot.tally, sqlnb.fit(rows, "y", kinds=kinds, method="naive").snapshot.tally
    )
    assert_scores_alike(
        engine,
        model,
        arrow(pd.DataFrame({"wide": [4.0, 5, 9999], "tiny": 1e-5, "x": ["1.5", " 2 ", "NA"]})),
    )
    with pytest.raises(sqlnb.DataError, match='"x" holds "1d"'):
        model.predict(engine.load(arrow(pd.DataFrame({"wide": [1], "tiny": [0], "x": ["1d"]})))[0])


def test_a_source_too_large_to_sample_whole(engine, monkeypatch):
    monkeypatch.setattr("sqlnb.features.sample.SAMPLE_ROWS", 100)
    monkeypatch.setattr("sqlnb.evaluate.groupings.EXACT_SCORES", 100)
    monkeypatch.setattr("sqlnb.features.sample.STRUCTURE_ROWS", 1000)
    rows = arrow(simple(rows=3000).drop(columns="spend").sort_values("y"))
    source = engine.load(rows)[0]
    model = sqlnb.fit(source, "y", where="id >= 10", exclude="id", method="naive")
    assert_same_tally(
        model.snapshot.tally, sqlnb.fit(rows[10:], "y", exclude="id", method="naive").snapshot.tally
    )
    tuned = sqlnb.fit(source, "y", method="tuned", exclude="id")
    assert tuned.rows == 3000 and tuned.evaluate(rows).accuracy > 0.75
    auc = model.evaluate(rows).auc  # each engine rounds the scores in its own way
    assert model.evaluate(source, by="flag").auc == pytest.approx(auc, abs=1e-5)


def test_values_that_differ_only_in_case_or_accent_stay_apart(engine):
    letters = np.array(["a", "A", "á"] * 8, dtype=object)
    rows = pd.DataFrame({"x": letters, "note": letters, "tags": [[x] for x in letters]})
    rows = arrow(rows.assign(y=np.roll(letters, 1)))
    options = {"method": "naive", "features": {"x": None, "note": "text", "tags": None}}
    model = sqlnb.fit(engine.load(rows)[0], "y", **options)
    assert_same_tally(model.snapshot.tally, sqlnb.fit(rows, "y", **options).snapshot.tally)
    assert_scores_alike(engine, model, rows)
    assert model.evaluate(engine.load(rows)[0]).accuracy == 1


def test_numbers_whose_squares_underflow(engine):
    x = [1e-200, -3e-200, 2e-200, 0.0, 1.0, 1.5, 0.5, 1.0, 1e-190]
    rows = arrow(pd.DataFrame({"x": x, "y": list("AAAABBBBA")}))
    options = {"method": "naive", "features": {"x": "gaussian"}}
    model = sqlnb.fit(engine.load(rows)[0], "y", **options)
    assert_same_tally(model.snapshot.tally, sqlnb.fit(rows, "y", **options).snapshot.tally)
    assert_scores_alike(engine, model, rows)


@pytest.mark.xdist_group("spark")
def test_a_cached_spark_frame_stays_cached(spark):
    rows = spark.load(arrow(simple(rows=20)))[0].cache()
    spark.session.conf.set("spark.sql.parser.quotedRegexColumnNames", "true")
    try:
        sqlnb.fit(rows, "y", method="naive", features=["colour"]).predict(rows)
    finally:
        spark.session.conf.unset("spark.sql.parser.quotedRegexColumnNames")
    assert rows.storageLevel.useMemory
