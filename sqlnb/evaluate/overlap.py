"""Whether a model is tested on rows that it learned, judged on the fingerprints of samples.

Different rows often share their features: where columns have few values, or where the same flight
leaves every day. So equal features prove nothing, and each test here asks for more.
"""

import numpy as np
import pandas as pd

from sqlnb.features.fingerprints import row_hashes
from sqlnb.features.sample import Preview

LEAST_ROWS = 3
LEAST_SHARE = 0.02
# Copies of a row have its label. Rows that are only alike differ in it at some fraction of the
# rate at which any two rows do.
MOST_DISAGREEMENT = 0.25
RESPLITS = 5

_FLATTERS = "The results may flatter the model."


def in_training(test: Preview, training: pd.DataFrame) -> list[str]:
    """A notice if test rows are among the training rows, given as (class, fingerprint)."""
    if training.empty or not test.readings or not len(test.labels):
        return []
    rows = _marked(test, test.fingerprints())
    alike, same = _matches(rows, training)
    by_chance = _equals(_shuffled(test, same), training["fingerprint"].to_numpy())
    if not (_are_copies(rows, alike, same, by_chance) or _is_contained(rows, training)):
        return []
    return [
        f"{_how_many(same, test)}test rows also occur in the training data. {_FLATTERS} "
        "Test on rows that the model has not seen."
    ]


def twins(sample: Preview) -> list[str]:
    """A notice if a table repeats its own rows, which folds would then part."""
    rows = _marked(sample, sample.fingerprints())
    alike, same = (count - 1 for count in _matches(rows, rows))
    shuffled = _shuffled(sample, same)
    if not _are_copies(rows, alike, same, _equals(shuffled, shuffled) - 1):
        return []
    return [
        f"{_how_many(same, sample)}rows have an identical twin, so most folds test on rows that "
        f"they trained on. {_FLATTERS} Remove the duplicates, or keep them together with group_by."
    ]


def _marked(sample: Preview, fingerprints: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"class": sample.labels, "fingerprint": fingerprints})


def _matches(rows: pd.DataFrame, others: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """For each row, how many of the others have its features, and how many its label as well."""
    alike = _equals(rows["fingerprint"].to_numpy(), others["fingerprint"].to_numpy())
    return alike, _equals(_with_label(rows), _with_label(others))


def _equals(hashes: np.ndarray, others: np.ndarray) -> np.ndarray:
    return pd.Series(others).value_counts().reindex(hashes, fill_value=0).to_numpy()


def _with_label(rows: pd.DataFrame) -> np.ndarray:
    return row_hashes(
        [rows["fingerprint"].to_numpy(float), rows["class"].to_numpy(object)], len(rows)
    )


def _shuffled(sample: Preview, same: np.ndarray) -> np.ndarray:
    """Fingerprints that can match only by chance: each column is shuffled on its own.

    That is done within each class, since rows of a class are alike. But when nearly all rows
    repeat, the classes themselves may be copies of a few rows, so they are not held fixed.
    """
    rows = len(sample.labels)
    groups = np.zeros(rows) if (same > 0).mean() >= 0.9 else pd.factorize(sample.labels)[0]
    random = np.random.default_rng(0)
    columns = (
        sample.readings[name][np.argsort(groups + random.random(rows))]
        for name in sorted(sample.readings)
    )
    return row_hashes(columns, rows)


def _are_copies(
    rows: pd.DataFrame, alike: np.ndarray, same: np.ndarray, by_chance: np.ndarray
) -> bool:
    """Whether many more rows match than chance explains, and nearly all in their labels too."""
    found = np.count_nonzero(same)
    if found < max(LEAST_ROWS, LEAST_SHARE * len(rows)) or found < 2 * np.count_nonzero(by_chance):
        return False
    disagreement = 1 - np.mean(same[alike > 0] / alike[alike > 0])
    of_any_two = 1 - (rows["class"].value_counts(normalize=True) ** 2).sum()
    return bool(disagreement <= MOST_DISAGREEMENT * of_any_two)


def _is_contained(rows: pd.DataFrame, training: pd.DataFrame) -> bool:
    """Whether one sample holds the other, repeats and all, as two fresh ones would not.

    This finds training rows even where the features are so few that every row has many equals.
    """
    kinds, distinct = pd.factorize(np.append(_with_label(rows), _with_label(training)))

    def unpaired(dealt: np.ndarray) -> int:
        sides = (
            np.bincount(side, minlength=len(distinct)) for side in np.split(dealt, [len(rows)])
        )
        return min(len(rows), len(training)) - int(np.minimum(*sides).sum())

    random = np.random.default_rng(0)
    expected = np.mean([unpaired(random.permutation(kinds)) for _ in range(RESPLITS)])
    # Equal samples need less to go on, as long as their classes alone do not make them equal.
    may_be_equal = len(rows) == len(training) and len(distinct) > rows["class"].nunique() + 1
    return bool(expected >= (2 if may_be_equal else 6) and unpaired(kinds) <= expected / 10)


def _how_many(same: np.ndarray, sample: Preview) -> str:
    return f"{np.count_nonzero(same):,} of {len(same):,} {'' if sample.complete else 'sampled '}"
