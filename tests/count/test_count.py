import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sqlnb
from tests.helpers import EVERY_KIND, assert_close, mixed, shares, simple


def test_variance_is_right_far_from_zero():
    rows = pd.DataFrame({"x": 1.7e9 + np.array([0, 1, 2, 5, 6, 7]), "y": list("AAABBB")})
    moments = sqlnb.fit(rows, "y", method="naive").moments
    assert_close(moments["m2"] / moments["weight"], [2 / 3, 2 / 3], 1e-12)


def test_variance_is_right_for_a_class_far_from_the_others():
    rows = pd.DataFrame({"x": [0.5, 1.5, 2.5, 3.5, 1e10, 1e10 + 1], "y": list("AAAABB")})
    assert_close(
        sqlnb.fit(rows, "y", method="naive").moments.sort_values("class")["m2"], [5, 0.5], 1e-12
    )


@settings(max_examples=8)
@given(st.integers(0, 1000))
def test_weight_k_is_k_copies(seed):
    rows = mixed(seed, 40).assign(w=np.random.default_rng(seed).integers(0, 4, 40))
    copies = rows.loc[rows.index.repeat(rows["w"])]
    weighted = sqlnb.fit(rows, "y", features=EVERY_KIND, sample_weight="w", min_count=2)
    assert_close(
        shares(weighted.predict(rows)),
        shares(sqlnb.fit(copies, "y", features=EVERY_KIND, min_count=2).predict(rows)),
    )


def test_weights_choose_the_same_structure_as_copies_and_weight_zero_is_no_row():
    rows = simple(rows=12).assign(w=3, spend=[0] * 7 + [1.5, 2.5, 3.5, 4.5, 9.5])
    outlier = rows[:1].assign(height=1e12, colour="violet", y="other", w=0)
    weighted = sqlnb.fit(pd.concat([rows, outlier]), "y", sample_weight="w", method="naive")
    copied = sqlnb.fit(pd.concat([rows] * 3).drop(columns="w"), "y", method="naive")
    assert weighted.snapshot.structure.features == copied.snapshot.structure.features
    assert_close(shares(weighted.predict(rows)), shares(copied.predict(rows)))


def test_rows_without_a_label_are_skipped_and_counted():
    rows = simple()
    with pytest.warns(sqlnb.Notice, match='10 rows have no "y"'):
        model = sqlnb.fit(rows.assign(y=rows["y"].mask(rows.index < 10)), "y", method="naive")
    assert model.rows == 190 and model.batches["unlabelled"][0] == 10
    assert_close(
        shares(model.predict(rows)), shares(sqlnb.fit(rows[10:], "y", method="naive").predict(rows))
    )


def test_three_thousand_columns():
    random = np.random.default_rng(0)
    y = np.arange(40) % 2
    values = random.normal(size=(40, 3000)) + y[:, None] * 0.1
    rows = (
        pd.DataFrame(np.where(np.arange(3000) % 2, values, values > 0)).add_prefix("x").assign(y=y)
    )
    model = sqlnb.fit(rows, "y", method="naive")
    assert len(model.kinds) == 3000
    assert list(model.predict(rows).df()["prediction"]) == list(y)


def test_a_column_of_a_hundred_thousand_values(con):
    con.execute(
        "create table t as select 'v' || i % 100000 as x, i % 100000 % 7 = 0 as y from "
        "range(300000) r(i)"
    )
    model = sqlnb.fit("t", "y", con=con, alpha=0.01)
    assert model.counts["value"].nunique() == 100_000
    assert con.sql("select bool_and(prediction = y) from nb_model.predict('t')").fetchall() == [
        (True,)
    ]


def test_a_users_own_group_by_makes_the_same_model(con):
    rows = simple()[["colour", "level", "y"]]
    con.from_df(rows).create("t")
    counts = con.sql("""
        select 'colour' as feature, colour as value, y as class, count(*) as count
        from t group by all
        union all select 'level', level, y, count(*) from t group by all""")
    wanted = shares(sqlnb.fit(rows, "y", method="naive").predict(rows))
    assert_close(shares(sqlnb.from_counts(counts, target="y").predict(rows)), wanted)
    with pytest.raises(sqlnb.DataError, match="0 or more"):
        sqlnb.from_counts(counts.df().assign(count=-1))


@pytest.mark.parametrize("rare", [[], ["never sampled", None]])
def test_many_categories_of_many_rows_are_counted_whatever_classes_the_sample_had(rare):
    random = np.random.default_rng(0)
    spellings = np.array(["a", "b", " b", "c", "NA", None], dtype=object)
    rows = pd.DataFrame({f"c{n}": random.choice(spellings, 60_000) for n in range(14)})
    rows = rows.assign(
        code=random.integers(0, 5, len(rows)), y=random.choice(["no", "yes", "yes "], len(rows))
    )
    rows.loc[30_001 : 30_000 + len(rare), "y"] = rare
    counts = sqlnb.fit(rows, "y", method="naive").counts
    long = rows.astype({"code": str}).melt("y", var_name="feature").dropna()
    long = long.assign(y=long["y"].str.strip(), value=long["value"].str.strip()).query(
        "value != 'NA'"
    )
    expected = long.value_counts(["feature", "value", "y"]).to_dict()
    assert counts.set_index(["feature", "value", "class"])["n"].to_dict() == expected
