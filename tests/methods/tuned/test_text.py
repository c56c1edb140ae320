"""Text under tuning: which bags are kept, and what of them leaves the model."""

import uuid

import numpy as np
import pandas as pd
import pytest

import sqlnb
from tests.helpers import assert_close, shares

RANDOM = np.random.default_rng(0)
ROWS = 600
SECRET = "zxqvb"


@pytest.fixture(autouse=True)
def seeded():
    """Each test draws the same numbers, whichever ran before it."""
    RANDOM.bit_generator.state = np.random.default_rng(0).bit_generator.state


def gibberish(letters):
    return "".join(RANDOM.choice(list("bcdfghjklmnprstw"), letters))


def notes(rows):
    """Labels that depend on a word, on the order of two others, and on the end of a new word."""
    y = RANDOM.random(rows) < 0.5
    cues = [
        RANDOM.choice(ways, 1, p=[0.8, 0.2] if label else [0.2, 0.8])[0]
        for label in y
        for ways in (["good", "bad"], ["from here", "here from"], ["ness", "less"])
    ]
    texts = [
        f"it was {word} and {order} so {gibberish(5)}{end}"
        for word, order, end in zip(cues[::3], cues[1::3], cues[2::3])
    ]
    return pd.DataFrame({"note": texts, "y": y})


@pytest.fixture(scope="module")
def rows():
    rows = notes(ROWS)
    rows.loc[0, "note"] = f"{SECRET} {SECRET}, {SECRET}s and {SECRET} {SECRET}"
    return rows


@pytest.fixture(scope="module")
def model(rows):
    return sqlnb.fit(rows, "y")


def test_words_pairs_and_pieces_each_pay(model, rows):
    assert set(model.kinds) == {"note", "note (pairs)", "note (pieces)"}
    new = notes(ROWS)
    words = sqlnb.fit(rows, "y", tokens="words")
    assert set(words.kinds) == {"note"}
    assert model.evaluate(new).log_loss < words.evaluate(new).log_loss - 0.1


def test_every_way_to_score_agrees_with_the_reference(model, rows):
    assert model.verify(rows[:100]).ok
    query = "select nb_model.score(r).p_true as p from (select 'good' as note) as r where p > 0.5"
    assert model.con.sql(query).fetchall()


def test_a_token_that_one_row_has_stays_in_the_counts_alone(model, rows, tmp_path):
    assert SECRET in set(model.counts["value"])
    model.con.from_df(rows).create("notes")
    model.report(tmp_path / "report.html", rows)
    macros = model.con.sql("select macro_definition from duckdb_functions() where not internal")
    script = model.to_script("notes", "notes")
    for text in (
        macros.fetchall(),
        model.to_sql("t"),
        script,
        (tmp_path / "report.html").read_text(),
    ):
        assert SECRET[:3] not in str(text) and SECRET[-3:] not in str(text)
    model.con.execute(script)
    assert_close(shares(model.con.table("model_predictions")), shares(model.predict(rows)))


def test_explanations_name_whole_words_and_add_up(model):
    new = pd.DataFrame({"note": ["Good good, from here to happiness"]})
    reasons = model.explain(new, top=None).df()
    named = set(reasons.query("feature == 'note'")["value"])
    assert {"good", "happiness", "from here"} <= named
    assert all(
        set(value.split()) <= {*"^ good from here to happiness $".split()} for value in named
    )
    assert not reasons["value"].dropna().duplicated().any()
    best = model.predict(new).df()["probability"][0]
    assert reasons["evidence"].sum() == pytest.approx(np.log(best / (1 - best)))


def test_an_update_brings_new_words(rows):
    model = sqlnb.fit(rows, "y", tokens="words")
    model.update(pd.DataFrame({"note": ["splendid", "dire"] * 20, "y": [True, False] * 20}))
    assert model.predict_one({"note": "splendid"})["p_true"] > 0.8


def test_words_that_would_pass_the_limit_get_a_fixed_vocabulary(rows, monkeypatch):
    monkeypatch.setattr("sqlnb.core.limits.VALUES", 500)
    model = sqlnb.fit(rows, "y", tokens="words")
    assert {"good", "bad"} <= set(model.counts["value"])
    assert model.counts.groupby("value")["n"].sum().min() >= 2


def test_short_strings_are_kept_if_they_help_and_identifiers_stay_out():
    y = np.arange(ROWS) // (ROWS // 2)
    shops = np.array([["AMZN Mktp US", "TARGET"], ["UBER TRIP", "LYFT RIDE"]])
    rows = pd.DataFrame({
        "merchant": [f"{RANDOM.choice(shops[k])}*{gibberish(3).upper()}4" for k in y],
        "name": [f"{gibberish(4)} {gibberish(6)}" for _ in y],
        "key": [str(uuid.UUID(bytes=RANDOM.bytes(16))) for _ in y],
        "digest": [RANDOM.bytes(16).hex() for _ in y],
        "serial": [f"ORD-{row:06}" for row in range(ROWS)],
        "y": y,
    })  # fmt: skip
    model = sqlnb.fit(rows, "y")
    assert model.predict_one({"merchant": "AMZN Mktp US*2K4"})["p_0"] > 0.9
    assert model.left_out["name"] == "adds nothing"
    assert all("identifier" in model.left_out[name] for name in ("key", "digest", "serial"))


def test_repeated_titles_are_both_a_category_and_text():
    titles = [f"{gibberish(5)} {['war', 'love'][n % 2]} {gibberish(5)}" for n in range(1500)]
    picks = np.append(RANDOM.integers(0, 30, 1500), RANDOM.integers(30, 1500, 900))
    chances = np.where(picks < 30, picks // 2 % 2, picks % 2) * 0.8 + 0.1
    rows = pd.DataFrame({"title": np.array(titles)[picks], "y": RANDOM.random(2400) < chances})
    model = sqlnb.fit(rows, "y")
    assert model.predict_one({"title": "a new love"})["p_true"] > 0.6
    assert model.predict_one({"title": titles[1]})["p_true"] < 0.3
    assert set(model.kinds.values()) == {"categorical", "text"}


@pytest.mark.parametrize(
    ("file", "target", "accuracy"),
    [("sms_spam.csv", "class", 0.988), ("waimai_reviews.csv", "label", 0.88)],
)
def test_real_text_with_no_options(data, file, target, accuracy):
    rows = pd.read_csv(data / file)
    is_test = np.random.default_rng(0).permutation(len(rows)) % 5 == 0
    assert sqlnb.fit(rows[~is_test], target).evaluate(rows[is_test]).accuracy >= accuracy
