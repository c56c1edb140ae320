import json
from dataclasses import asdict
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

from sqlnb.core.specs import (
    Binned,
    Categorical,
    Column,
    Grouped,
    Interaction,
    Text,
    spell,
)
from sqlnb.features.sample import Sample
from sqlnb.methods.tuned import learn
from sqlnb.methods.tuned.evidence import evidence
from sqlnb.methods.tuned.learn import tune


def tuned(frame, labels, weights=None, expansion=None, given=(), classes=None):
    ones = np.ones(len(labels))
    numbers = {name: frame[name].dtype == float for name in frame}
    sample = Sample(
        frame=frame,
        columns={name: Column(name, "number" if numbers[name] else "text") for name in frame},
        labels=labels,
        weights=ones if weights is None else weights,
        expansion=ones if expansion is None else expansion,
        classes=classes or labels.max() + 1,
    )
    candidates = {name: (Binned if numbers[name] else Categorical)(name, name) for name in frame}
    candidates |= {feature.name: feature for feature in given}
    return tune(sample, list(candidates.values()), seed=0)


def categories(feature, row):
    """The names of the categories that a row falls in, read from the specification alone."""
    if isinstance(feature, Interaction):
        found = [(part.column, *categories(part, row)) for part in feature.parts]
        return [", and ".join(f"{column} is {value}" for column, value in found)]
    value = row[feature.column]
    if isinstance(feature, Text):
        return value or []
    if pd.isna(value):
        assert feature.missing_is_value
        return ["(missing)"]
    if isinstance(feature, Binned):
        spike = value == feature.spike
        position = len(feature.cuts) + 1 if spike else sum(value >= cut for cut in feature.cuts)
        return [spelled(feature)[position]]
    if isinstance(feature, Grouped):
        member = value if isinstance(value, str) else spell(value)
        named = zip(spelled(feature), feature.groups)
        return [next((name for name, group in named if member in group), "(other)")]
    return [value]


spelled = cache(lambda feature: feature.values)


def probabilities(tuning, frame, labels, new, weights=None):
    weights = np.ones(len(labels)) if weights is None else weights
    class_weights = np.bincount(labels, weights)
    scores = np.tile(np.log(class_weights) + tuning.offsets, (len(new), 1))
    old_rows, new_rows = frame.to_dict("records"), new.to_dict("records")
    for feature, weight, smoothing in zip(tuning.features, tuning.weights, tuning.smoothing):
        counts = {name: np.zeros(len(class_weights)) for name in getattr(feature, "values", ())}
        for row, label, row_weight in zip(old_rows, labels, weights):
            for name in categories(feature, row):
                counts.setdefault(name, 0 * class_weights)[label] += row_weight
        table = evidence(feature, np.array(list(counts.values())), class_weights, smoothing)
        lookup = dict(zip(counts, weight * table))
        for score, row in zip(scores, new_rows):
            score += sum(lookup.get(name, 0) for name in categories(feature, row))
    return softmax(scores, axis=1)


def log_loss(predicted, labels):
    return -np.log(predicted[np.arange(len(labels)), labels]).mean()


def customers(rows, seed=0):
    """A table, its labels, and the true probability of class 1."""
    random = np.random.default_rng(seed)
    age, spend, noise = random.normal(size=(3, rows))
    plan = random.choice(["basic", "plus", "pro"], rows)
    chance = expit(1.5 * age + np.where(plan == "pro", 2.0, -1.0) * spend + (plan == "plus"))
    frame = pd.DataFrame({"age": age, "spend": spend, "noise": noise, "plan": text(plan)})
    return frame, (random.random(rows) < chance).astype(int), chance


def text(values):
    return pd.Series(values, dtype=object)


def test_probabilities_come_close_to_the_true_ones():
    frame, labels, _ = customers(3000)
    new, _, chance = customers(1000, seed=1)
    tuning = tuned(frame, labels)
    assert np.abs(probabilities(tuning, frame, labels, new)[:, 1] - chance).mean() < 0.06
    assert any(set(feature.columns) == {"plan", "spend"} for feature in tuning.features)
    assert all("noise" not in feature.columns for feature in tuning.features)


def test_a_tuning_has_unique_names_and_is_plain_data():
    frame, labels, _ = customers(3000)
    frame["plan and spend"] = frame["spend and plan"] = frame.pop("age")
    tuning = tuned(frame, labels)
    assert len({feature.name for feature in tuning.features}) == len(tuning.features)
    assert len(tuning.features) == len(tuning.weights) == len(tuning.smoothing)
    assert min(tuning.weights) > 0
    json.dumps(asdict(tuning), allow_nan=False)


def test_columns_that_matter_only_together_are_found():
    bits = np.random.default_rng(0).integers(0, 2, (600, 6))
    frame, labels = (
        pd.DataFrame(bits.astype(float), columns=list("abcdef")),
        bits[:, 1] ^ bits[:, 4],
    )
    given = [Categorical("b", "b")]  # a number used as a category
    tuning = tuned(frame, labels, given=given)
    assert log_loss(probabilities(tuning, frame, labels, frame), labels) < 0.05


def test_a_sharp_threshold_gets_a_cut_that_is_easy_to_read():
    dose = np.random.default_rng(0).integers(0, 200, 3000).astype(float)
    tuning = tuned(pd.DataFrame({"dose": dose}), (dose >= 187).astype(int))
    assert (187.0,) in [feature.cuts for feature in tuning.features]


@pytest.mark.parametrize("present", [1.0, "yes"])
def test_missing_is_evidence(present):
    labels = np.arange(200) % 2
    column = text([present if label else None for label in labels])
    frame = pd.DataFrame({"answer": column.astype(float) if present == 1.0 else column})
    assert log_loss(probabilities(tuned(frame, labels), frame, labels, frame), labels) < 0.1


def test_a_users_cuts_are_kept():
    frame, labels, _ = customers(2000)
    tuning = tuned(frame, labels, given=[Binned("spend", "spend", cuts=(-0.5, 0.25), spike=0.0)])
    parts = [part for feature in tuning.features for part in getattr(feature, "parts", [feature])]
    assert {(part.cuts, part.spike) for part in parts if part.column == "spend"} == {
        ((-0.5, 0.25), 0.0)
    }


def test_shuffled_labels_give_about_the_priors():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(2000, 20))).add_prefix("x")
    frame["code"] = text(random.integers(0, 700, 2000).astype(str))
    labels = random.integers(0, 3, 2000)
    tuning = tuned(frame[:1000], labels[:1000])
    predicted = probabilities(tuning, frame[:1000], labels[:1000], frame[1000:])
    assert log_loss(predicted, labels[1000:]) < 1.02 * np.log(3)


@pytest.mark.parametrize(("jitter", "tolerance"), [(0, 0.01), (0.02, 0.04)])
def test_ten_copies_of_a_column_count_as_one(jitter, tolerance):
    frame, labels, _ = customers(1000)
    random = np.random.default_rng(1)
    copies = frame.assign(
        **{f"age {copy}": frame.age + jitter * random.normal(size=1000) for copy in range(9)}
    )
    once, often = (probabilities(tuned(f, labels), f, labels, f) for f in (frame, copies))
    assert np.abs(once - often).mean() < tolerance


def test_the_order_of_rows_and_columns_does_not_matter():
    frame, labels, _ = customers(1000)
    random = np.random.default_rng(1)
    weights, order = random.uniform(1, 3, 1000), random.permutation(1000)
    shuffled = frame.iloc[order, ::-1]
    assert tuned(shuffled, labels[order], weights[order]) == tuned(frame, labels, weights)


@pytest.mark.parametrize("scale", [1e-4, 20_000])
def test_the_scale_of_the_weights_does_not_matter(scale):
    frame, labels, _ = customers(1000)
    weights = np.random.default_rng(1).integers(1, 4, 1000).astype(float)
    plain, scaled = (
        probabilities(tuned(frame, labels, each), frame, labels, frame, each)
        for each in (weights, weights * scale)
    )
    assert scaled == pytest.approx(plain, abs=1e-4)


def test_a_frequency_table_tunes_like_the_rows_that_it_sums():
    frame, labels, _ = customers(2000)
    frame = np.sign(frame[["age", "spend"]]).assign(plan=frame.plan)
    table = frame.assign(label=labels).value_counts().reset_index().astype({"plan": object})
    summed = tuned(table[frame.columns], table.label.to_numpy(), table["count"].to_numpy(float))
    assert summed == tuned(frame, labels)


def test_rows_of_little_weight_have_little_say():
    first, second = np.random.default_rng(0).normal(size=(2, 1000))
    heavy = np.arange(1000) < 500
    labels = (np.where(heavy, first, second) > 0).astype(int)
    frame = pd.DataFrame({"first": first, "second": second})
    weights = np.where(heavy, 1, 1e-4)
    predicted = probabilities(tuned(frame, labels, weights), frame, labels, frame, weights)
    assert log_loss(predicted[heavy], labels[heavy]) < 0.05


def test_a_sample_rich_in_a_rare_class_still_gives_the_sources_probabilities():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(20_000, 2)), columns=["a", "b"])
    labels = (random.random(20_000) < expit(frame.a + frame.b - 4)).to_numpy().astype(int)
    taken = (labels == 1) | (random.random(20_000) < 0.05)
    tuning = tuned(frame[taken], labels[taken], expansion=np.where(labels[taken], 1.0, 20.0))
    predicted = probabilities(tuning, frame, labels, frame[:5000])
    assert predicted[:, 1].mean() == pytest.approx(labels.mean(), rel=0.2)


def test_text_takes_part_and_repeating_its_words_adds_no_confidence():
    random = np.random.default_rng(0)
    labels = random.integers(0, 2, 2000)
    notes = [[f"w{word}" for word in random.integers(0, 50, 6) + 5 * label] for label in labels]
    losses = []
    for times in (1, 5):
        frame = pd.DataFrame({"note": text([None, [], *(note * times for note in notes[2:])])})
        tuning = tuned(frame[:1000], labels[:1000], given=[Text("note", "note")])
        predicted = probabilities(tuning, frame[:1000], labels[:1000], frame[1000:])
        losses.append(log_loss(predicted, labels[1000:]))
    assert losses[0] < 0.45
    assert losses[1] == pytest.approx(losses[0], abs=0.03)


def test_tight_bounds_on_columns_and_memory_keep_the_strongest_column(monkeypatch):
    monkeypatch.setattr(learn, "MOST_COLUMNS", 2)
    monkeypatch.setattr(learn, "MOST_EVIDENCE", 100_000)
    frame, labels, _ = customers(2000)
    tuning = tuned(frame, labels)
    assert tuning.features[0].name == "age"
    assert log_loss(probabilities(tuning, frame, labels, frame), labels) < 0.6


@pytest.mark.parametrize("labels", [[0], [0, 0, 0], [0, 2], [0, 1, 2], [0, 2] * 20])
def test_tiny_tables_empty_classes_and_empty_columns_are_no_trouble(labels):
    rows = len(labels)
    frame = pd.DataFrame(
        {
            "constant": np.ones(rows),
            "no number": np.full(rows, np.nan),
            "no text": text([None] * rows),
            "no words": text([None] * rows),
            "huge": np.resize([-1.7e308, 1.7e308, np.inf], rows),
            "id": text([f"r{row}" for row in range(rows)]),
        }
    )
    tuning = tuned(frame, np.array(labels), given=[Text("no words", "no words")], classes=3)
    assert tuning.features == ()
    assert tuning.offsets == (0, 0, 0)
