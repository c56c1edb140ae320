"""Notices about what makes a result look better than it is. They are judged on a sample."""

import numpy as np
import pandas as pd

from sqlnb.core.snapshot import Snapshot
from sqlnb.core.specs import Categorical
from sqlnb.features.sample import Preview

NOTABLE_SHARE = 0.05
LEAST_ROWS_FOR_GIVEAWAY = 30


def repeated_rows(test: Preview, training: np.ndarray | None) -> list[str]:
    """Test rows that are among the `training` fingerprints or, with None, that have a twin."""

    def repeats(prints: np.ndarray) -> int:
        if training is None:
            return int(pd.Series(prints).duplicated(keep=False).sum())
        return int(np.isin(prints, training).sum())

    rows, found = len(test.labels), repeats(test.fingerprints())
    if found < max(0.02 * rows, 3):
        return []
    # Where columns have few values, rows repeat by chance, and so would shuffled columns. They
    # are shuffled within each class, since rows of a class are alike. But when nearly all rows
    # repeat, the classes themselves may be copies of a few rows, so they are not held fixed.
    groups = np.zeros(rows) if found >= 0.9 * rows else pd.factorize(test.labels)[0]
    if found < 2 * (chance := repeats(test.fingerprints(groups))):
        return []
    of = f"{found:,} of {rows:,} {'' if test.complete else 'sampled '}"
    if training is None:
        said = f"{of}rows have an identical twin, so most folds test on rows that they trained on"
        remedy = "Remove the duplicates, or keep them together with group_by."
    else:
        said = f"{of}test rows also occur in the training data"
        remedy = "Test on rows that the model has not seen."
    return [
        f"{said} (chance would explain about {chance:,}). The results may flatter the model. "
        f"{remedy}"
    ]


def giveaways(sample: Preview) -> list[str]:
    """Columns in whose order neighbouring rows nearly always have the same label."""
    labels, classes = pd.factorize(sample.labels)
    if len(labels) < LEAST_ROWS_FOR_GIVEAWAY or len(classes) < 2:
        return []
    by_chance = 1 - ((np.bincount(labels) / len(labels)) ** 2).sum()
    shuffled = np.random.default_rng(0).permutation(len(labels))  # so that ties fall at random
    notices = []
    for name, values in sample.readings.items():
        keys = pd.factorize(values[shuffled])[0] if values.dtype == object else values[shuffled]
        in_order = labels[shuffled][np.argsort(keys, kind="stable")]
        if (in_order[1:] != in_order[:-1]).mean() < 0.08 * by_chance:
            notices.append(
                f'"{name}" alone nearly gives away the label. Check that it is known before the '
                "outcome is; if not, leave it out with exclude."
            )
    return notices


def missing_share(sample: Preview) -> float:
    shares = [pd.isna(values).mean() for values in sample.readings.values() if len(values)]
    return float(np.mean(shares)) if shares else 0.0


def unseen_shares(sample: Preview, snapshot: Snapshot) -> dict[str, float]:
    """For each categorical feature, the share of rows with a value that training did not have."""
    features = [f for f in snapshot.structure.features if isinstance(f, Categorical)]
    shares = {}
    for feature, table in zip(features, snapshot.tally.tables(features, snapshot.classes).values()):
        column, seen = snapshot.structure.column[feature.column], set(table.values)
        codes, values = pd.factorize(sample.readings[feature.column])
        is_new = np.array([*(column.name_of(value) not in seen for value in values), False])
        shares[feature.name] = float(is_new[codes].sum() / max(len(codes), 1))
    return shares


def gaps(sample: Preview, unseen: dict[str, float]) -> list[str]:
    """Columns that often have nothing to say about a row."""
    missing = {
        name: pd.isna(values).mean() for name, values in sample.readings.items() if len(values)
    }
    notices = []
    for shares, what in ((unseen, "Values not seen in training"), (missing, "Missing values")):
        notable = sorted(
            (item for item in shares.items() if item[1] >= NOTABLE_SHARE), key=lambda item: -item[1]
        )
        if notable:
            listed = ", ".join(f'{share:.0%} of "{name}"' for name, share in notable[:5])
            more = f", and in {len(notable) - 5} more columns" if len(notable) > 5 else ""
            notices.append(f"{what}: {listed}{more}.")
    return notices
