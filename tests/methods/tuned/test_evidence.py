import numpy as np
import pytest

from sqlnb.core.crosses import join_names, split_names
from sqlnb.core.specs import Binned, Categorical, Cross, Grouped, Interaction, Text
from sqlnb.methods.tuned import evidence as formulas
from sqlnb.methods.tuned.evidence import Counts, Smoothing, category_count

PLAN = Categorical("plan", "plan")
AGE = Binned("age", "age", cuts=(20.0, 40.0), spike=0.0, missing_is_value=True)
SEX = Grouped("sex", "sex", groups=(("f",), ("m",)))
BOTH = Interaction("age and sex", (AGE, SEX))
SEEN = Cross("plan and age", (PLAN, AGE))
PARTS = [np.array([0, 0, 1, 1, 1, 2]), np.array([0, 1, 0, 1, 2, 2])]
SHAPES = [(SEEN, 6), (PLAN, 4), (AGE, 5), (SEX, 3), (BOTH, 15), (Text("note", "note"), 6)]
SMOOTHING = Smoothing(0.5, 0.3)


def evidence(feature, counts, class_weights, smoothing):
    """As categories x classes."""
    counts = Counts(counts.T[None], class_weights[None, :, None], parts=PARTS)
    return formulas.evidence(feature, counts, smoothing)[0].T


def random_counts(categories):
    return np.random.default_rng(0).integers(1, 20, (categories, 3)).astype(float)


def test_evidence_compares_observed_with_expected_counts():
    counts = np.array([[30.0, 10.0], [10.0, 50.0]])
    table = evidence(PLAN, counts, counts.sum(axis=0), Smoothing(1.0))
    assert table == pytest.approx(np.log([[31 / 17, 11 / 25], [11 / 25, 51 / 37]]))


def test_a_token_as_common_in_both_classes_words_says_nothing():
    counts = np.array([[10.0, 50.0], [30.0, 150.0]])
    table = evidence(Text("note", "note"), counts, np.array([5.0, 5.0]), Smoothing(1.0))
    assert table == pytest.approx(np.zeros((2, 2)))


def test_an_interaction_of_parts_independent_within_each_class_favours_no_class():
    by_age, by_sex = random_counts(5), random_counts(3)
    counts = (by_age[:, None] * by_sex).reshape(15, 3)
    table = evidence(BOTH, counts, counts.sum(axis=0), Smoothing(1e-9))
    assert np.ptp(table, axis=1) == pytest.approx(np.zeros(15), abs=1e-6)


def test_ranges_lend_to_each_other_but_not_to_the_spike_or_missing():
    counts = np.array([[20.0, 0.0], [0, 0], [0, 0], [0, 0], [0, 0]])
    table = evidence(AGE, counts, np.array([20.0, 20.0]), SMOOTHING)
    assert table[0, 0] > table[1, 0] > table[2, 0] > 0
    assert not table[3:].any()


@pytest.mark.parametrize(("feature", "categories"), SHAPES)
def test_empty_classes_and_tables_give_no_evidence(feature, categories):
    counts = random_counts(categories)
    counts[0] = counts[:, 1] = 0
    table = evidence(feature, counts, counts.sum(axis=0), SMOOTHING)
    assert np.isfinite(table).all()
    assert not table[:, 1].any()
    assert not evidence(feature, 0 * counts, np.zeros(3), SMOOTHING).any()


def test_a_feature_with_no_categories_has_an_empty_table():
    assert evidence(PLAN, np.zeros((0, 2)), np.ones(2), SMOOTHING).shape == (0, 2)


@pytest.mark.parametrize(("feature", "categories"), SHAPES)
def test_held_out_evidence_is_the_evidence_without_that_row(feature, categories):
    counts = random_counts(categories)
    from_class, from_category = np.array([[[0.0]], [[1.0]]]), np.ones((1, 1, 1))
    both = Counts(
        counts.T[None], counts.sum(axis=0)[None, :, None], from_class, from_category, PARTS
    )
    others, own = formulas.evidence(feature, both, SMOOTHING).transpose(0, 2, 1)
    for category, label in np.ndindex(counts.shape):
        fewer = counts.copy()
        fewer[category, label] -= 1
        refitted = evidence(feature, fewer, fewer.sum(axis=0), SMOOTHING)[category]
        held_out = others[category].copy()
        held_out[label] = own[category, label]
        # Only the grand total keeps the row, which moves every class almost alike.
        assert np.ptp(held_out - refitted) < 2e-3


def test_a_line_only_rises_or_falls_and_leaves_missing_alone():
    age = Binned("age", "age", cuts=(1.0, 2.0, 3.0, 4.0), missing_is_value=True)
    counts = np.array([[9.0, 1], [2, 8], [7, 3], [1, 9], [2, 8], [9, 0]])
    table = evidence(age, counts, counts.sum(axis=0), Smoothing(1.0, is_line=True))
    assert (np.diff(table[:5, 1] - table[:5, 0]) > 0).all()
    assert not table[5].any()


def test_the_name_of_a_crossed_value_gives_back_its_parts():
    parts = [["a | b", "a", "\\", "", "x |"], ["c", "b | c", "\\| ", "", " | y\n"]]
    assert split_names(join_names(parts), 2).tolist() == parts


@pytest.mark.parametrize("part", [AGE, SEX, Binned("age", "age")])
def test_category_count_matches_the_specification(part):
    assert category_count(part) == len(part.values)
