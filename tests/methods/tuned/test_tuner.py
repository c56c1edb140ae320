"""What tuning finds in tables whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import sqlnb
from sqlnb import NaiveBayesClassifier
from sqlnb.methods.tuned import tuner
from tests.helpers import assert_close


def tuned(frame, labels, weights=None, **options):
    return NaiveBayesClassifier("tuned", **options).fit(frame, labels, sample_weight=weights)


def chances(fitted, frame):
    return fitted.predict_proba(frame)[:, -1]


def log_loss(fitted, frame, labels):
    return -np.log(fitted.predict_proba(frame)[np.arange(len(labels)), labels]).mean()


def features(fitted):
    return fitted.snapshot_.structure.features


def customers(rows, seed=0):
    """A table, its labels, and the true probability of class 1."""
    random = np.random.default_rng(seed)
    age, spend, noise = random.normal(size=(3, rows))
    plan = random.choice(["basic", "plus", "pro"], rows)
    chance = expit(1.5 * age + np.where(plan == "pro", 2.0, -1.0) * spend + (plan == "plus"))
    frame = pd.DataFrame({"age": age, "spend": spend, "noise": noise, "plan": plan})
    return frame, (random.random(rows) < chance).astype(int), chance


def test_probabilities_come_close_to_the_true_ones():
    frame, labels, _ = customers(3000)
    new, _, chance = customers(1000, seed=1)
    fitted = tuned(frame.assign(**{"plan and spend": 1 + frame.index % 2}), labels)
    assert np.abs(chances(fitted, new.assign(**{"plan and spend": 1})) - chance).mean() < 0.05
    assert any(set(feature.columns) == {"plan", "spend"} for feature in features(fitted))
    assert len({feature.name for feature in features(fitted)}) == len(features(fitted))


def test_columns_that_matter_only_together_are_found():
    bits = np.random.default_rng(0).integers(0, 2, (600, 6))
    frame = pd.DataFrame(bits, columns=list("abcdef"))
    labels = bits[:, 1] ^ bits[:, 4]
    assert log_loss(tuned(frame, labels, kinds={"b": "categorical"}), frame, labels) < 0.05


def test_a_sharp_threshold_gets_a_cut_that_is_easy_to_read():
    dose = np.random.default_rng(0).integers(0, 2000, 3000) // 10 * 10.0
    fitted = tuned(pd.DataFrame({"dose": dose}), dose >= 1870)
    assert (1865.0,) in [getattr(feature, "cuts", None) for feature in features(fitted)]


def test_codes_that_are_stored_as_numbers_are_told_apart():
    random = np.random.default_rng(0)
    codes = random.integers(0, 300, 6000)
    labels = (random.random(6000) < random.choice([0.1, 0.9], 300)[codes]).astype(int)
    frame = pd.DataFrame({"line": codes})
    assert log_loss(tuned(frame[:5000], labels[:5000]), frame[5000:], labels[5000:]) < 0.38


@pytest.mark.parametrize("formula", [np.subtract, np.divide])
def test_what_sets_two_like_numbers_apart_is_found(formula):
    random = np.random.default_rng(0)
    width = random.lognormal(3, 0.7, 2500)
    gap = random.normal(size=2500)
    length = width + 5 + gap if formula is np.subtract else width * (1 + gap / 50)
    frame = pd.DataFrame({"length": length, "width": width})
    labels = (np.abs(gap) < 0.7).astype(int)
    assert log_loss(tuned(frame[:2000], labels[:2000]), frame[2000:], labels[2000:]) < 0.1


@pytest.mark.parametrize("present", [1.0, "yes"])
def test_missing_is_evidence(present):
    labels = np.arange(200) % 2
    frame = pd.DataFrame({"answer": [present if label else None for label in labels]})
    assert log_loss(tuned(frame, labels), frame, labels) < 0.1


def test_a_users_cuts_are_kept():
    frame, labels, _ = customers(2000)
    fitted = tuned(frame, labels, kinds={"spend": {"kind": "binned", "cuts": [-0.5, 0.25]}})
    parts = [part for feature in features(fitted) for part in getattr(feature, "parts", [feature])]
    assert {part.cuts for part in parts if part.column == "spend"} == {(-0.5, 0.25)}


@pytest.mark.parametrize(("rows", "columns", "draws"), [(1000, 20, 1), (120, 8, 4), (100, 250, 1)])
def test_shuffled_labels_give_about_the_priors(rows, columns, draws):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows + 1000, columns))).add_prefix("x")
    frame["code"] = [f"c{code}" for code in random.integers(0, rows // 2, len(frame))]
    losses = []
    for _ in range(draws):
        labels = random.permutation(np.arange(len(frame)) % 3)
        fitted = tuned(frame[:rows], labels[:rows])
        guess = np.bincount(labels[:rows])[labels[rows:]] / rows
        losses.append(log_loss(fitted, frame[rows:], labels[rows:]) / -np.log(guess).mean())
    assert np.mean(losses) < 1.02


@pytest.mark.parametrize("seed", range(3))
def test_a_small_table_keeps_every_column_and_a_risk_that_only_rises(seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.lognormal(size=(150, 4)), columns=["creatinine", "a", "b", "c"])
    frame["sex"] = random.choice(["f", "m"], 150)
    fitted = tuned(frame, random.random(150) < expit(np.log(frame["creatinine"]) - 1))
    assert [feature.name for feature in features(fitted)] == list(frame)
    risks = chances(fitted, frame.iloc[[0] * 50].assign(creatinine=np.geomspace(0.1, 10, 50)))
    assert np.diff(risks).min() >= 0 and risks[-1] > 4 * risks[0]


def test_a_useless_column_of_a_large_table_is_dropped_unless_it_was_asked_for():
    frame, labels, _ = customers(2000)
    frame["noise"] = np.where(frame["noise"] > 0, "up", "down")
    assert "noise" in tuned(frame, labels).snapshot_.structure.left_out
    assert "noise" in tuned(frame, labels, features=list(frame)).snapshot_.structure.column


def test_twenty_rare_rows_that_one_column_sets_apart_are_found():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(20_000, 3)), columns=["a", "b", "c"])
    labels = frame.index < 20
    frame.loc[labels, "a"] += 8
    fitted = tuned(frame, labels)
    assert list(fitted.predict(frame)) == list(labels)


def test_the_order_of_rows_and_columns_does_not_matter():
    frame, labels, _ = customers(1000)
    random = np.random.default_rng(1)
    weights, order = random.uniform(1, 3, 1000), random.permutation(1000)
    plain = tuned(frame, labels, weights)
    shuffled = tuned(frame.iloc[order, ::-1], labels[order], weights[order])
    assert_close(chances(shuffled, frame.iloc[:, ::-1]), chances(plain, frame))


@pytest.mark.parametrize("scale", [1e-4, 20_000])
def test_the_scale_of_the_weights_does_not_matter(scale):
    frame, labels, _ = customers(1000)
    weights = np.random.default_rng(1).integers(1, 4, 1000).astype(float)
    plain, scaled = (tuned(frame, labels, each) for each in (weights, weights * scale))
    assert_close(chances(scaled, frame), chances(plain, frame), 1e-4)


def test_a_frequency_table_tunes_like_the_rows_that_it_sums():
    frame, labels, _ = customers(2000)
    frame = np.sign(frame[["age", "spend"]]).assign(plan=frame.plan)
    table = frame.assign(label=labels).value_counts().reset_index()
    summed = tuned(table[frame.columns], table["label"], table["count"])
    assert_close(chances(summed, frame), chances(tuned(frame, labels), frame), 1e-6)


def test_rows_of_little_weight_have_little_say():
    first, second = np.random.default_rng(0).normal(size=(2, 1000))
    heavy = np.arange(1000) < 500
    labels = (np.where(heavy, first, second) > 0).astype(int)
    frame = pd.DataFrame({"first": first, "second": second})
    fitted = tuned(frame, labels, np.where(heavy, 1, 1e-4))
    assert log_loss(fitted, frame[heavy], labels[heavy]) < 0.05


def test_text_takes_part_and_repeating_its_words_adds_no_confidence():
    random = np.random.default_rng(0)
    labels = random.integers(0, 2, 2000)
    notes = [" ".join(f"w{word}" for word in random.integers(0, 50, 6) + 5 * y) for y in labels]
    losses = []
    for times in (1, 5):
        frame = pd.DataFrame({"note": [None, "", *(f"{note} " * times for note in notes[2:])]})
        losses.append(log_loss(tuned(frame[:1000], labels[:1000]), frame[1000:], labels[1000:]))
    assert losses[0] < 0.45
    assert losses[1] == pytest.approx(losses[0], abs=0.03)


def test_tight_bounds_on_columns_and_memory_keep_the_strongest_column(monkeypatch):
    monkeypatch.setattr(tuner, "MOST_COLUMNS", 2)
    monkeypatch.setattr(tuner, "MOST_EVIDENCE", 100_000)
    frame, labels, _ = customers(2000)
    fitted = tuned(frame, labels)
    assert features(fitted)[0].name == "age"
    assert log_loss(fitted, frame, labels) < 0.6


@pytest.mark.parametrize("labels", [[0, 2], [0, 1, 2], [0, 2] * 20])
def test_tiny_tables_and_empty_columns_are_no_trouble(labels):
    rows = len(labels)
    frame = pd.DataFrame({
        "constant": np.ones(rows),
        "no number": np.full(rows, np.nan),
        "no text": pd.Series([None] * rows, dtype="string"),
        "no words": pd.Series([None] * rows, dtype="string"),
        "no date": pd.Series([None] * rows, dtype="datetime64[s]"),
        "huge": np.resize([-1.7e308, 1.7e308, np.inf], rows),
        "id": [f"r{row}" for row in range(rows)],
    })  # fmt: skip
    model = sqlnb.fit(frame.assign(y=labels), "y", features=list(frame), kinds={"no words": "text"})
    assert_close(model.predict(frame).df()["probability"], 1 / len(set(labels)), 0.15)
