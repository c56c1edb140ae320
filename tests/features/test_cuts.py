import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sqlnb.features.cuts import between, cuts_at, mdl_penalty, quantile_cuts, supervised_places

NUMBERS = st.floats(-1e100, 1e100)


@given(st.lists(NUMBERS, min_size=2, max_size=2, unique=True), st.booleans())
def test_a_cut_always_parts_its_two_values(pair, are_neighbours):
    low = min(pair)
    high = np.nextafter(low, np.inf) if are_neighbours else max(pair)
    [cut] = cuts_at(np.array([low, high]), np.array([1]))
    assert low < cut <= high


@pytest.mark.parametrize(
    ("low", "high", "cut"),
    [(3, 4, 4), (0.1, 0.2, 0.15), (30.5, 60.5, 50), (-1.2, 0.9, 0), (1.23401, 1.23702, 1.236)],
)
def test_a_cut_has_few_digits(low, high, cut):
    assert cuts_at(np.array([low, high], dtype=float), np.array([1])) == (cut,)


def test_little_leeway_gives_the_midpoint():
    assert list(between(np.array([30.5, 0.1]), np.array([60.5, 0.2]), 0.01)) == [45.5, 0.15]


def test_quantiles_ignore_missing_values_and_give_a_heavy_value_one_range():
    numbers = np.array([np.nan, *[0] * 900, *range(1, 91)])
    assert quantile_cuts(numbers, np.ones(len(numbers)), 4) == (1, 31, 61)
    assert quantile_cuts(numbers[:5], np.ones(5), 4) == ()


def test_supervised_cuts_come_best_first_and_noise_gets_none():
    counts = np.array([[20, 0], [0, 20], [0, 20], [90, 0], [90, 0]], dtype=float)
    assert list(supervised_places(counts)) == [3, 1]
    assert list(supervised_places(counts, most=1, penalty=mdl_penalty)) == [3]
    assert not len(supervised_places(np.array([[10.0, 9], [9, 10], [11, 10]])))
    assert not len(supervised_places(np.zeros((0, 2))))
