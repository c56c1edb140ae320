"""A tuned model through the public API."""

import numpy as np
import pandas as pd
import pytest

import sqlnb
from tests.helpers import EVERY_KIND, assert_close, assert_same_tally, mixed, shares, simple


def crossed(seed, rows=1500):
    """The label depends on two columns together, on whether a third is missing, and on words."""
    random = np.random.default_rng(seed)
    a, b, gap = (
        random.normal(size=rows),
        random.choice(list("pqr"), rows),
        random.random(rows) < 0.3,
    )
    word = random.choice(["good", "bad", "so so"], rows)
    odds = 3 * np.sign(a) * np.where(b == "p", 1, -0.5) + 2 * gap + 1.5 * (word == "good") - 1
    return pd.DataFrame({
        "a": a,
        "b": b,
        "flag": random.random(rows) < 0.5,
        "gap": np.where(gap, np.nan, random.normal(size=rows)),
        "note": [f"it was all {said} on day {random.integers(99)}" for said in word],
        "useless": random.choice(list("xyz"), rows),
        "y": random.random(rows) < 1 / (1 + np.exp(-odds)),
    })  # fmt: skip


@pytest.fixture(scope="module")
def model():
    return sqlnb.fit(crossed(0), "y", method="tuned")


def test_it_finds_interactions_missingness_and_words_and_drops_the_rest(model):
    assert (
        model.evaluate(crossed(1)).log_loss
        < 0.75 * sqlnb.fit(crossed(0), "y", method="naive").evaluate(crossed(1)).log_loss
    )
    assert (
        model.kinds["a and b"] == "interaction"
        and model.kinds["note"] == "text"
        and "gap" in model.kinds
    )
    assert model.left_out["useless"] == "adds nothing" and "useless" not in model.to_sql("t")
    named = model.explain(crossed(1, 5)).df().query("feature == 'a and b'")["value"]
    assert named.str.match(r"a is .*, and b is ").all()


def test_it_verifies_exports_and_reports(model, tmp_path):
    new = crossed(1, 200).reset_index()
    assert model.verify(new).ok
    assert_close(
        shares(model.con.sql(model.to_sql("new")).order("index")), shares(model.predict(new))
    )
    assert "a and b" in model.report(tmp_path / "r.html", new).read_text()


def test_every_kind_can_be_asked_for():
    rows = mixed(rows=900)
    assert (
        sqlnb.fit(rows, "y", method="tuned", features=EVERY_KIND, sample_weight="w").verify(rows).ok
    )


def test_it_updates_forgets_and_merges(model):
    own, more = model.copy(), crossed(2, 300)
    whole = sqlnb.fit(pd.concat([crossed(0), more]), like=model)
    assert_close(shares(own.update(more, batch="b").predict(more)), shares(whole.predict(more)))
    assert_same_tally(own.forget(batch="b").snapshot.tally, model.snapshot.tally)
    assert_close(
        shares(own.merge(sqlnb.fit(more, like=model)).predict(more)), shares(whole.predict(more))
    )


def test_a_column_repeated_ten_times_counts_once():
    rows = simple(rows=600)
    copies = rows.assign(**{f"copy{n}": rows["height"] for n in range(10)})
    once, often = (
        shares(sqlnb.fit(frame, "y", method="tuned").predict(frame)) for frame in (rows, copies)
    )
    assert np.abs(once - often).mean() < 0.01


def test_the_sample_keeps_a_rare_class_and_the_counts_come_from_every_row(con):
    con.execute("""
        create table t as
        select i % 5000 = 0 as y, hash(i) % 1000 / 1000 + 0.9 * y::int as x
        from range(300000) r(i)""")
    model = sqlnb.fit("t", "y", con=con, method="tuned")
    assert model.counts.groupby("feature")["n"].sum().min() == 300_000
    assert model.evaluate("t").auc > 0.98
    assert model.predict("t").sum("p_true").fetchall()[0][0] == pytest.approx(60, rel=0.5)
