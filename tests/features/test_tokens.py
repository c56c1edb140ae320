"""Text in any script is split alike by every engine and by the reference."""

import unicodedata
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sqlnb
from sqlnb import reference
from sqlnb.core import limits
from sqlnb.core.snapshot import Snapshot
from sqlnb.core.specs import Text
from sqlnb.count.scan import count
from sqlnb.engine.database import scratch
from sqlnb.features.tokens import token_counts
from sqlnb.methods import estimate
from sqlnb.score.predict import Output, predict
from sqlnb.sources import Reading, open_source
from tests.engines import each_engine_once
from tests.helpers import assert_close, assert_same_tally, shares

WORDS = {
    "Don't STOP, x_1 42": ["don", "t", "stop", "x_1", "42"],
    unicodedata.normalize("NFD", "Güzel güzel İyi ΟΔΟΣ"): ["güzel", "güzel", "iyi", "οδοσ"],
    "«Привет» — é e": ["привет", "é", "e"],
    "ok❤️ ☠️👍🏽🇧🇷🇯🇵": ["ok", "❤", "☠", "👍", "🇧🇷", "🇯🇵"],
    "很好吃，快": ["很", "好", "吃", "很好", "好吃", "快"],
    "ｉＰｈｏｎｅ１５です": ["iphone15", "で", "す", "です"],
    "ดี! नमस्ते। 한국 말": ["ด", "ี", "ดี", "नमस्ते", "한국", "말"],
    " ?! ": [],
}
BAGS = {
    "words": {"tokens": "characters"},
    "ngrams": {"tokens": "characters", "ngrams": 2},
    "pairs": {"tokens": "pairs"},
    "pieces": {"tokens": "pieces"},
}


def found(text, **fields):
    counts = token_counts(Text("x", column="x", **fields), np.array([text], dtype=object))
    return Counter(dict(zip(counts.tokens, counts.matrix.toarray()[0])))


@pytest.mark.parametrize(
    ("text", "fields", "tokens"),
    [
        *((text, BAGS["words"], tokens) for text, tokens in WORDS.items()),
        ("a b, 好吃", BAGS["ngrams"], ["a", "b", "好", "吃", "好吃", "a b", "b 好吃"]),
        ("Top up £20", BAGS["pairs"], ["^ top", "top up", "up ##", "## $"]),
        ("I top", BAGS["pieces"], ["<i>", "<to", "top", "op>", "<top", "top>"]),
        ("ok❤ 很好吃", {"tokens": "words"}, ["ok", "❤", "很好吃"]),
        ("ok❤ 好吃", {"tokens": "alphanumeric"}, ["ok", "好吃"]),
    ],
)
def test_the_tokens_of_a_text(text, fields, tokens):
    assert found(text, **fields) == Counter(tokens)


@given(
    st.text(st.characters(exclude_categories=["Cs", "Cn"]) | st.sampled_from("".join(WORDS))),
    st.sampled_from([{"tokens": "words"}, *BAGS.values()]),
    st.booleans(),
)
def test_any_text_is_split_as_the_reference_splits_it(text, fields, distinct):
    feature = Text("x", column="x", distinct=distinct, **fields)
    assert found(text, distinct=distinct, **fields) == Counter(reference.tokens(text, feature))


@each_engine_once
def test_every_engine_counts_and_scores_the_same_tokens(engine):
    texts = [*WORDS, "N/A", None, "é e é " * 60]
    rows = pd.DataFrame(dict.fromkeys(BAGS, texts)).assign(y=np.arange(len(texts)) % 2)
    kinds = {name: {"kind": "text", **fields} for name, fields in BAGS.items()}
    pattern = sqlnb.fit(rows, "y", method="naive", features=kinds)
    # As tuning would have them: once a row, and the pieces from a fixed vocabulary.
    words, ngrams, pairs, pieces = pattern.snapshot.structure.features
    known = tuple(pattern.counts.query("feature == 'pieces'")["value"].unique()[::2])
    features = (replace(words, distinct=True), ngrams, pairs)
    structure = pattern.snapshot.structure.with_features(
        (*features, replace(pieces, distinct=True, vocabulary=known))
    )
    source, _ = engine.load(pa.Table.from_pandas(rows.reset_index()))
    opened = open_source(source, scratch(), Reading())
    tally = count(opened, structure, None).tally()
    read = reference.read(structure.columns, dict.fromkeys(BAGS, texts), len(texts))
    labels = list(rows["y"].astype(str))
    assert_same_tally(tally, reference.count(structure, read, labels, np.ones(len(texts))))
    snapshot = Snapshot.of(structure, pattern.snapshot.settings, tally)
    scored = engine.frame(predict(estimate(snapshot), opened, Output())).sort_values("index")
    assert_close(shares(scored), reference.probabilities(snapshot, read))


def test_text_without_spaces_is_prose_and_a_skull_is_no_heart():
    random = np.random.default_rng(0)
    fillers = ["".join(random.choice(list("的一是在不了有和人这"), 12)) for _ in range(100)]
    rows = pd.DataFrame({"x": [f"{text}{'❤☠'[row % 2]}\ufe0f" for row, text in enumerate(fillers)]})
    model = sqlnb.fit(rows.assign(y=np.arange(100) % 2), "y", method="naive")
    assert model.kinds == {"x": "text"}
    assert [model.predict_one({"x": emoji})["prediction"] for emoji in ("❤️", "☠️")] == [0, 1]


def test_tags_are_cleaned_like_categories():
    rows = pd.DataFrame({"x": [["a\t", "é"], ["a", "e\u0301", " "]], "y": [0, 1]})
    model = sqlnb.fit(rows, "y", method="naive", features=["x"])
    assert set(model.counts["value"]) == {"a", "é"}


@pytest.mark.parametrize("kind", ["text", "categorical"])
def test_a_text_past_the_limit_is_refused(kind):
    rows = pd.DataFrame({"x": ["a", "b"], "y": [0, 1]})
    long = rows.assign(x=["a", "b " * limits.TEXT])
    model = sqlnb.fit(rows, "y", method="naive", kinds={"x": kind})
    for work in (lambda: sqlnb.fit(long, "y", kinds={"x": kind}), lambda: model.update(long)):
        with pytest.raises(sqlnb.DataError, match=r'"x" holds a text of \d+ characters'):
            work()


@pytest.mark.parametrize(
    ("column", "options"),
    [
        ("if(i % 2 = 0, 'unknown', 'u' || i)", {"method": "naive"}),
        ("if(i % 3 = 0, 'unknown', 'u' || i)", {"method": "tuned"}),
        ("'an order for the customer c' || i", {"method": "naive"}),
        ("array_to_string([hash(i, k) % 50 for k in range(9)], ' ')", {"ngrams": 5}),
    ],
)
def test_too_many_values_are_refused_before_they_are_counted(con, monkeypatch, column, options):
    monkeypatch.setattr(limits, "VALUES", 1000)
    monkeypatch.setattr("sqlnb.features.sizes.SAFE_TO_COUNT", 3000)
    monkeypatch.setattr("sqlnb.features.sample.SAMPLE_ROWS", 200)
    monkeypatch.setattr("sqlnb.count.scan._check_limits", lambda *counts: None)
    con.execute(f"create table t as select {column} as x, i % 3 as y from range(10000) r(i)")
    with pytest.raises(sqlnb.LimitError, match='"x" has more than 1,000 distinct values'):
        sqlnb.fit("t", "y", con=con, **options)


def test_a_nul_parts_words_in_counting_and_in_scoring_alike():
    rows = pd.DataFrame({"note": ["a\0b 好 c", "a\0d 好 e"] * 5, "y": [0, 1] * 5})
    model = sqlnb.fit(rows, "y", method="naive", kinds={"note": "text"})
    assert model.verify(rows).ok
    assert model.predict(rows).df()["prediction"].tolist() == [0, 1] * 5
