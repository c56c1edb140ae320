"""Rows that belong together, such as one patient's visits, and are held out together."""

import math
import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from sqlnb.features.sample import Sample

MOST_ROWS_SEARCHED = 30_000
# The agreement of labels from which a column is taken to identify what is being labelled.
LEAST_AGREEMENT = 0.9
LEAST_AGREEMENT_OF_PEOPLE = 0.75

_ID_WORDS = {"id", "uuid", "guid", "key", "nr", "no", "nbr", "num", "number"}
_PEOPLE = {"patient", "pat", "pt", "subject", "subj", "participant", "person", "mrn", "individual"}


def naming(name: str) -> int:
    """2 for a name like `id` or `patient_no`, 1 for one like `order_id`, and otherwise 0."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?i:(?<=[a-z]{2})(?=id$))", " ", name)
    words = set(re.findall(r"[a-z]+", spaced.lower()))
    if words and words - _ID_WORDS <= _PEOPLE:
        return 2
    return int(bool(re.search(r"(^|[\W_])(?i:id|uuid|guid|key)($|[\W_])|[a-z](Id|ID)$", name)))


def find_group(sample: Sample, suspects: Iterable[str], described_by: Sequence[str]) -> str | None:
    """The repeated identifier within which the label hardly varies, if there is one.

    Unless it is named as people are, it must have many values with few rows each, which tells it
    from a category that settles the label. Without a telling name, it must also look like one
    thing seen several times: some of the columns `described_by` stay the same and some do not,
    or else whole rows have a few copies each.
    """
    size = len(sample.labels)
    rows = np.random.default_rng(0).permutation(size)[:MOST_ROWS_SEARCHED]
    labels = sample.labels[rows]
    unlike = _chance_of_differing(labels)

    def codes_of(name: str) -> np.ndarray:
        return group_codes(sample.frame[name].to_numpy()[rows])

    found = []
    for name in suspects:
        groups = codes_of(name)
        rank = naming(name)
        sizes = np.bincount(groups)
        values = sample.frame[name].iloc[rows].nunique()
        # Too few repeats, or too rare a class, would agree by chance.
        if values < (8 if rank == 2 else max(20, math.sqrt(len(rows)))):
            continue
        if sizes[sizes > 1].sum() * unlike < 20:
            continue
        least = LEAST_AGREEMENT_OF_PEOPLE if rank == 2 else LEAST_AGREEMENT
        if agreement(groups, labels) < least:
            continue
        if not rank:
            others = [codes_of(other) for other in described_by if other != name]
            unvarying = [agreement(groups, other) > 0.98 for other in others if other.any()]
            are_copies = len(unvarying) > 2 and all(unvarying) and 10 * values > len(rows)
            if not (are_copies or (any(unvarying) and not all(unvarying))):
                continue
        is_measured = sample.columns[name].type == "number"
        found.append((-rank, is_measured, -values, name))
    return min(found)[-1] if found else None


def group_codes(values: np.ndarray) -> np.ndarray:
    """Each row's group, from 0. A row without a value is a group by itself."""
    codes, distinct = pd.factorize(values, sort=True)
    codes[codes < 0] = len(distinct) + np.arange((codes < 0).sum())
    return codes


def agreement(groups: np.ndarray, labels: np.ndarray) -> float:
    """How alike a group's labels are: 0 if no more than by chance, and 1 if they never vary."""
    sizes = np.bincount(groups)
    cells = pd.factorize(groups.astype(np.int64) * (labels.max() + 1) + labels)[0]
    repeated = sizes[groups] > 1
    if not repeated.any():
        return 0.0
    # For each row, the share of the others in its group that have another label.
    with_another_label = sizes[groups] - np.bincount(cells)[cells]
    differing = with_another_label[repeated] / (sizes[groups][repeated] - 1)
    by_chance = _chance_of_differing(labels)
    return float(np.clip(1 - differing.mean() / max(by_chance, 1e-12), 0, 1))


def _chance_of_differing(labels: np.ndarray) -> float:
    """That two rows drawn at random have different labels."""
    return 1 - np.square(np.bincount(labels) / len(labels)).sum()


def design_effect(groups: np.ndarray, labels: np.ndarray) -> float:
    """How many rows it takes to say as much about the label as one independent row."""
    size = len(groups) / (groups.max() + 1)
    return 1 + (size - 1) * agreement(groups, labels)


def deal(groups: np.ndarray, labels: np.ndarray, folds: int) -> np.ndarray:
    """Each row's fold. Groups are dealt out in turn, by the label of their first row."""
    by_appearance = pd.factorize(groups)[0]
    first_rows = np.unique(by_appearance, return_index=True)[1]
    turns = np.argsort(np.argsort(labels[first_rows], kind="stable"))
    return turns[by_appearance] % folds
