"""Whether a model is tested on rows that it learned, judged on the fingerprints of samples.

Different rows often share their features: where columns have few values, or where the same flight
leaves every day. So equal features prove nothing, and each test here asks for more.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from sqlnb.features.fingerprints import combined, row_hashes
from sqlnb.features.sample import Preview

LEAST_ROWS = 3
LEAST_SHARE = 0.02
# Copies of a row have its label. Rows that are only alike differ in it at some fraction of the
# rate at which any two rows do.
MOST_DISAGREEMENT = 0.25
RESPLITS = 5

_FLATTERS = "The results may flatter the model."


class _Rows(NamedTuple):
    labels: np.ndarray
    features: np.ndarray  # a hash of each row's
    wholes: np.ndarray  # the same, with its label

    @classmethod
    def of(cls, labels: np.ndarray, fingerprints: np.ndarray) -> "_Rows":
        wholes = row_hashes([fingerprints.astype(float), labels], len(labels))
        return cls(labels, fingerprints, wholes)

    @property
    def class_shares(self) -> np.ndarray:
        return np.bincount(pd.factorize(self.labels)[0]) / len(self.labels)


def in_training(test: Preview, training: pd.DataFrame) -> list[str]:
    """A notice if test rows are among the training rows, given as (class, fingerprint)."""
    if training.empty or not test.readings or not len(test.labels):
        return []
    rows = _Rows.of(test.labels, test.fingerprints())
    known = _Rows.of(training["class"].to_numpy(object), training["fingerprint"].to_numpy())
    alike, same = _matches(rows, known)
    if not same.any():
        return []
    by_chance = _equals(_shuffled(test, same), known.features)
    if not (_are_copies(rows, alike, same, by_chance) or _is_contained(rows, known)):
        return []
    return [
        f"{_how_many(same, test)}test rows also occur in the training data. {_FLATTERS} "
        "Test on rows that the model has not seen."
    ]


def twins(sample: Preview) -> list[str]:
    """A notice if a table repeats its own rows, which folds would then part."""
    rows = _Rows.of(sample.labels, sample.fingerprints())
    alike, same = (count - 1 for count in _matches(rows, rows))
    shuffled = _shuffled(sample, same)
    if not _are_copies(rows, alike, same, _equals(shuffled, shuffled) - 1):
        return []
    return [
        f"{_how_many(same, sample)}rows have an identical twin, so most folds test on rows that "
        f"they trained on. {_FLATTERS} Remove the duplicates, or keep them together with group_by."
    ]


def _matches(rows: _Rows, others: _Rows) -> tuple[np.ndarray, np.ndarray]:
    """For each row, how many of the others have its features, and how many its label as well."""
    return _equals(rows.features, others.features), _equals(rows.wholes, others.wholes)


def _equals(hashes: np.ndarray, others: np.ndarray) -> np.ndarray:
    kinds, distinct = pd.factorize(np.append(hashes, others))
    own, theirs = np.split(kinds, [len(hashes)])
    return np.bincount(theirs, minlength=len(distinct))[own]


def _shuffled(sample: Preview, same: np.ndarray) -> np.ndarray:
    """Fingerprints that can match only by chance: each column is shuffled on its own.

    That is done within each class, since rows of a class are alike. But when nearly all rows
    repeat, the classes themselves may be copies of a few rows, so they are not held fixed.
    """
    rows = len(sample.labels)
    groups = np.zeros(rows) if (same > 0).mean() >= 0.9 else pd.factorize(sample.labels)[0]
    random = np.random.default_rng(0)
    columns = (x[np.argsort(groups + random.random(rows))] for x in sample.hashes.values())
    return combined(columns, rows)


def _are_copies(rows: _Rows, alike: np.ndarray, same: np.ndarray, by_chance: np.ndarray) -> bool:
    """Whether many more rows match than chance explains, and nearly all in their labels too."""
    found = np.count_nonzero(same)
    if found < max(LEAST_ROWS, LEAST_SHARE * len(same)) or found < 2 * np.count_nonzero(by_chance):
        return False
    disagreement = 1 - np.mean(same[alike > 0] / alike[alike > 0])
    of_any_two = 1 - (rows.class_shares**2).sum()
    return bool(disagreement <= MOST_DISAGREEMENT * of_any_two)


def _is_contained(rows: _Rows, known: _Rows) -> bool:
    """Whether one sample holds the other, repeats and all, as two fresh ones would not.

    This finds training rows even where the features are so few that every row has many equals.
    """
    kinds, distinct = pd.factorize(np.append(rows.wholes, known.wholes))
    sizes = len(rows.wholes), len(known.wholes)

    def unpaired(dealt: np.ndarray) -> int:
        sides = (np.bincount(side, minlength=len(distinct)) for side in np.split(dealt, sizes[:1]))
        return min(sizes) - int(np.minimum(*sides).sum())

    random = np.random.default_rng(0)
    expected = np.mean([unpaired(random.permutation(kinds)) for _ in range(RESPLITS)])
    # Equal samples need less to go on, as long as their classes alone do not make them equal.
    may_be_equal = sizes[0] == sizes[1] and len(distinct) > len(rows.class_shares) + 1
    return bool(expected >= (2 if may_be_equal else 6) and unpaired(kinds) <= expected / 10)


def _how_many(same: np.ndarray, sample: Preview) -> str:
    return f"{np.count_nonzero(same):,} of {len(same):,} {'' if sample.complete else 'sampled '}"
