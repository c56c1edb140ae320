"""Counts as small frames that add and subtract."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sqlnb.core.specs import Coded, Feature
from sqlnb.errors import ModelError

CLASSES = ["class", "n", "weight"]
COUNTS = ["feature", "value", "class", "n", "weight"]
MOMENTS = ["feature", "class", "n", "weight", "mean", "m2"]

ACCURACY = 1e-9  # relative; a subtraction that cannot promise this is refused
ROUNDING = 4 * np.finfo(float).eps


@dataclass(frozen=True, eq=False)
class CountTable:
    values: np.ndarray  # text
    weights: np.ndarray  # values x classes


@dataclass(frozen=True, eq=False)
class Tally:
    """All that some rows have taught a model. `m2` is the sum of squares around the mean."""

    classes: pd.DataFrame
    counts: pd.DataFrame
    moments: pd.DataFrame

    @property
    def rows(self) -> int:
        return int(self.classes["n"].sum())

    @property
    def labels(self) -> list[str]:
        return list(self.classes["class"])

    def class_weights(self, classes: list[str]) -> np.ndarray:
        known = dict(zip(self.classes["class"], self.classes["weight"]))
        return np.array([known.get(label, 0.0) for label in classes])

    def tables(self, features: Iterable[Feature], classes: list[str]) -> dict[str, CountTable]:
        """Each feature's counts, dense. A coded feature has all its values, in their order."""
        return dense(self.counts, features, classes)

    def same_rows_as(self, other: Tally) -> bool:
        """Whether the two differ by no more than rounding."""
        for mine, theirs in zip(self.by_key(), other.by_key()):
            if not mine.index.equals(theirs.index) or not mine["n"].equals(theirs["n"]):
                return False
            scale = np.sqrt(mine["m2"] / mine["weight"]).to_numpy()[:, None] if "m2" in mine else 0
            if not np.allclose(mine, theirs, rtol=ACCURACY, atol=ACCURACY * scale):
                return False
        return True

    def by_key(self) -> list[pd.DataFrame]:
        """Its three frames, each indexed and sorted by its keys."""
        keyed = (
            (self.classes, CLASSES[:1]),
            (self.counts, COUNTS[:3]),
            (self.moments, MOMENTS[:2]),
        )
        return [frame.set_index(keys).sort_index() for frame, keys in keyed]


def dense(
    cells: pd.DataFrame, features: Iterable[Feature], classes: list[str]
) -> dict[str, CountTable]:
    """Rows of (feature, value, class, weight) as a table for each feature, with zeros filled in."""
    rows_of = cells.groupby("feature", sort=False).indices
    codes, names = pd.factorize(cells["value"], sort=True)
    all_values = names.to_numpy(object)
    weight = cells["weight"].to_numpy()
    labels, distinct = pd.factorize(cells["class"])
    all_classes = pd.Index(classes).get_indexer(distinct)[labels]
    tables = {}
    for feature in features:
        rows = rows_of.get(feature.name, np.array([], dtype=int))
        own, places = np.unique(codes[rows], return_inverse=True)
        values = all_values[own]
        if isinstance(feature, Coded):
            code = {value: place for place, value in enumerate(feature.values)}
            places = np.array([code[value] for value in values], dtype=int)[places]
            values = np.array(feature.values, dtype=object)
        weights = np.zeros((len(values), len(classes)))
        weights[places, all_classes[rows]] = weight[rows]
        tables[feature.name] = CountTable(values, weights)
    return tables


def add(tallies: Iterable[Tally]) -> Tally:
    parts = [tally for tally in tallies if len(tally.classes)]
    if len(parts) == 1:
        return parts[0]
    frames = zip(*((part.classes, part.counts, part.moments) for part in parts))
    return summed(Tally(*(pd.concat(same, ignore_index=True) for same in frames)))


def summed(tally: Tally) -> Tally:
    """A tally in which keys repeat, with each key once."""

    def total(frame: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
        return frame.groupby(keys, as_index=False, sort=False)[["n", "weight"]].sum()

    return Tally(
        total(tally.classes, CLASSES[:1]), total(tally.counts, COUNTS[:3]), pool(tally.moments)
    )


def pool(moments: pd.DataFrame, keys: tuple[str, ...] = ("feature", "class")) -> pd.DataFrame:
    """Combine the moments that share their keys, by Chan's formula."""
    columns = [moments[key].tolist() for key in keys]
    unique: dict[tuple[str, ...], int] = {}
    group = np.array([unique.setdefault(key, len(unique)) for key in zip(*columns)], dtype=int)
    if len(unique) == len(moments):
        return moments
    first = np.unique(group, return_index=True)[1]
    weight, mean = moments["weight"].to_numpy(), moments["mean"].to_numpy()
    total = np.bincount(group, weight)
    # Averaging the differences from one member keeps a constant column exactly constant.
    pooled = mean[first] + np.bincount(group, weight * (mean - mean[first][group])) / total
    between = weight * (mean - pooled[group]) ** 2
    return (
        moments.iloc[first]
        .reset_index(drop=True)
        .assign(
            n=np.bincount(group, moments["n"]).astype("int64"),
            weight=total,
            mean=pooled,
            m2=np.bincount(group, moments["m2"].to_numpy() + between),
        )
    )


def rest_of_each(tally: Tally, classes: list[str]) -> Tally:
    """For each class, the tally of all the other classes, under that class's name."""

    def others(frame: pd.DataFrame) -> pd.DataFrame:
        parts = [frame[frame["class"] != label].assign(**{"class": label}) for label in classes]
        return pd.concat(parts, ignore_index=True)

    return summed(Tally(others(tally.classes), others(tally.counts), others(tally.moments)))


def subtract(whole: Tally, part: Tally) -> Tally:
    """What is left without `part`. Refuses what was never there, or cannot be done accurately."""
    classes = _subtract_counts(whole.classes, part.classes, CLASSES[:1])
    counts = _subtract_counts(whole.counts, part.counts, COUNTS[:3])
    moments = _subtract_counts(whole.moments, part.moments, MOMENTS[:2])
    return Tally(classes[CLASSES], counts[COUNTS], _subtract_moments(moments)[MOMENTS])


def _subtract_counts(whole: pd.DataFrame, part: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    both = whole.merge(part, on=keys, how="outer", suffixes=("_before", "_gone")).fillna(0)
    both["n"] = (both["n_before"] - both["n_gone"]).astype("int64")
    both["weight"] = both["weight_before"] - both["weight_gone"]
    noise = ACCURACY * both["weight_before"]
    emptied = both["n"] == 0
    unlearned = (both["n"] < 0) | (both["weight"] < -noise) | (emptied & (both["weight"] > noise))
    if "m2" in whole:
        for name in ("mean", "m2"):
            same = np.isclose(both[f"{name}_before"], both[f"{name}_gone"], 1e-6, 1e-12)
            unlearned |= emptied & ~same
    _refuse(both[unlearned], _NEVER_LEARNED)
    lost = ROUNDING * both["weight_before"] > ACCURACY * both["weight"]
    _refuse(both[~emptied & lost], _INACCURATE)
    return both[~emptied].reset_index(drop=True)


def _subtract_moments(both: pd.DataFrame) -> pd.DataFrame:
    ratio = both["weight_gone"] / both["weight"]
    mean = both["mean_before"] + (both["mean_before"] - both["mean_gone"]) * ratio
    gap = mean - both["mean_gone"]
    share = both["weight_gone"] / both["weight_before"]
    m2 = both["m2_before"] - both["m2_gone"] - both["weight"] * share * gap**2
    error = ROUNDING * (both["m2_before"] + (both["mean_before"] * gap).abs() * both["weight_gone"])
    error = error.where(share > 0, 0)
    single = both["n"] == 1
    _refuse(both[(m2 < -1e3 * error) | (single & (m2 > 1e3 * error))], _NEVER_LEARNED)
    left = both.assign(mean=mean, m2=m2.clip(lower=0).where(~single, 0))
    # A class's variance is floored at a share of its column's, so less than that is not lost.
    columns = pool(left, ("feature",)).set_index("feature")
    floor = 1e-3 * left["weight"] * left["feature"].map(columns["m2"] / columns["weight"])
    _refuse(both[error > ACCURACY * np.maximum(left["m2"], floor)], _INACCURATE)
    return left


_NEVER_LEARNED = (
    "These rows were not all learned: they do not fit the model's counts for {where}. "
    "Nothing was forgotten. Give the rows as they were learned, with the same weights."
)
_INACCURATE = (
    "These rows cannot be subtracted accurately: they outweigh what would be left of {where}. "
    "Nothing was forgotten. Forget their whole batch, or fit again without them."
)


def _refuse(rows: pd.DataFrame, message: str) -> None:
    if len(rows):
        row = rows.iloc[0]
        names = [f'{key} "{row[key]}"' for key in ("feature", "value", "class") if key in row]
        raise ModelError(message.format(where=", ".join(names)))
