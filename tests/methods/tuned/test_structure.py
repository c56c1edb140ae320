"""A tuned model through the public API."""

import numpy as np
import pandas as pd
import pytest

import sqlnb
from sqlnb.methods.tuned import structure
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
    assert model.left_out["useless"] == "adds nothing" and "useless" not in model.to_sql("t")
    assert "a with b" in set(model.explain(crossed(1, 5)).df()["feature"])


def test_it_is_printed_with_each_column_once_and_how_it_is_used(model):
    lines = {line.split()[0]: line for line in str(model).splitlines() if line.strip()}
    assert "words" in lines["note"] and "ranges" in lines["gap"] and "with b" in lines["a"]
    assert sum(line.startswith("a ") for line in str(model).splitlines()) == 1


def test_a_case_of_which_nothing_is_known_gets_the_priors():
    rows = simple(classes=3, missing=0)[:170]
    found = sqlnb.fit(rows, "y").predict_one({})
    for label, share in rows["y"].value_counts(normalize=True).items():
        assert found[f"p_{label}"] == pytest.approx(share)


def test_it_verifies_exports_and_reports(model, tmp_path):
    new = crossed(1, 200).reset_index()
    assert model.verify(new).ok
    assert_close(
        shares(model.con.sql(model.to_sql("new")).order("index")), shares(model.predict(new))
    )
    assert "gap" in model.report(tmp_path / "r.html", new).read_text()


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
    assert np.abs(once - often).mean() < 0.02


def test_what_is_rare_in_a_source_larger_than_the_sample_is_learned(con, monkeypatch):
    """The counts come from every row, and so does the evidence to which weights are fitted."""
    monkeypatch.setattr(structure, "MOST_ROWS", 5000)
    con.execute("""
        create table t as
        select i % 1000 = 7 as flag, 'u' || hash(i, 1) % 20000 as member, hash(i) % 1000 as noise,
               flag or hash(i, 2) % 100 < if(hash(member) % 10 = 0, 60, 2) as y
        from range(200000) r(i)""")
    model = sqlnb.fit("t", "y", con=con)
    assert model.counts.groupby("feature")["n"].sum().min() == 200_000
    scored = model.predict("t").df()
    assert scored["p_true"][scored["flag"]].median() > 0.9
    assert scored["p_true"].mean() == pytest.approx(scored["y"].mean(), rel=0.1)
    assert model.evaluate("t").auc > 0.9


def test_a_class_that_the_sample_is_rich_in_keeps_its_true_share(con, monkeypatch):
    monkeypatch.setattr(structure, "MOST_ROWS", 5000)
    con.execute("""
        create table t as
        select i % 2000 = 0 as y, hash(i) % 1000 / 1000 + 0.9 * y::int as x
        from range(120000) r(i)""")
    model = sqlnb.fit("t", "y", con=con)
    assert model.evaluate("t").auc > 0.98
    assert model.predict("t").sum("p_true").fetchall()[0][0] == pytest.approx(60, rel=0.3)
