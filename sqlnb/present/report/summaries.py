"""The small tables behind a report's pictures of the columns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sqlnb.core import specs
from sqlnb.core.snapshot import Snapshot
from sqlnb.core.tally import CountTable
from sqlnb.features.sample import Preview
from sqlnb.features.target import typed_labels

MOST_VALUES = 10
MOST_DISTRIBUTIONS = 200
MOST_ASSOCIATED = 30


@dataclass(frozen=True)
class Distribution:
    column: str
    basis: str
    values: list[str]
    classes: list[str]
    shares: np.ndarray  # values x classes, of each class's total


def distributions(
    snapshot: Snapshot, sample: Preview, columns: list[str], most_classes: int
) -> list[Distribution]:
    """From the model's counts where it has them for a column, and otherwise from the sample."""
    has_few_values = (specs.Categorical, specs.Bernoulli, specs.Text, specs.Tags)
    counted = {f.column: f for f in snapshot.structure.features if isinstance(f, has_few_values)}
    tables = snapshot.tally.tables(counted.values(), snapshot.classes)
    largest = np.sort(
        np.argsort(-snapshot.tally.class_weights(snapshot.classes), kind="stable")[:most_classes]
    )
    classes, found = [str(typed_labels(snapshot)[klass]) for klass in largest], []
    labels = pd.Index(snapshot.classes).get_indexer(sample.labels)
    for name in columns[:MOST_DISTRIBUTIONS]:
        column = snapshot.structure.column[name]
        if name in counted:
            table, basis = tables[counted[name].name], "training rows"
        else:
            codes, values = _coarse(column, sample.readings[name])
            table, basis = (
                CountTable(values, np.zeros((len(values), len(snapshot.classes)))),
                "evaluated rows",
            )
            np.add.at(table.weights, (codes[labels >= 0], labels[labels >= 0]), 1)
        shares = table.weights / table.weights.sum(axis=0).clip(min=1e-300)
        if isinstance(counted.get(name), specs.Bag):
            order, basis = (
                np.argsort(-np.ptp(shares, axis=1), kind="stable")[:MOST_VALUES],
                "most telling tokens",
            )
        elif name in counted:
            order = np.argsort(-table.weights.sum(axis=1), kind="stable")[: MOST_VALUES + 1]
            basis += f", commonest of {len(table.values):,} values" * (
                len(order) < len(table.values)
            )
            if column.type != "text":
                order = order[
                    np.argsort(pd.to_numeric(table.values[order], errors="coerce"), kind="stable")
                ]
        else:
            order = np.flatnonzero(table.weights.any(axis=1))
        found.append(
            Distribution(name, basis, list(table.values[order]), classes, shares[order][:, largest])
        )
    return found


def associations(snapshot: Snapshot, sample: Preview, columns: list[str]) -> pd.DataFrame:
    """Cramér's V between the most important columns, corrected for its bias (Bergsma)."""
    bags = {f.column for f in snapshot.structure.features if isinstance(f, specs.Text | specs.Tags)}
    names = [name for name in columns if name not in bags][:MOST_ASSOCIATED]
    codes = [
        pd.factorize(_coarse(snapshot.structure.column[name], sample.readings[name])[0])[0]
        for name in names
    ]
    return pd.DataFrame(
        [[_cramers_v(one, other) for other in codes] for one in codes], names, names
    )


def _cramers_v(one: np.ndarray, other: np.ndarray) -> float:
    if len(one) < 3:
        return 0.0
    rows, (high, wide) = len(one), (one.max() + 1, other.max() + 1)
    joint = np.bincount(one * wide + other, minlength=high * wide).reshape(high, wide) / rows
    apart = np.outer(joint.sum(axis=1), joint.sum(axis=0))
    excess = ((joint - apart) ** 2 / apart).sum() - (high - 1) * (wide - 1) / (rows - 1)
    room = min(size - (size - 1) ** 2 / (rows - 1) for size in (high, wide)) - 1
    return float(np.sqrt(np.clip(excess / room, 0, 1))) if room > 0 else 0.0


def _coarse(column: specs.Column, readings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A code for each row, and the codes' names: a few ranges, or the commonest values."""
    present = pd.Series(readings, dtype=readings.dtype).dropna()
    common = present.value_counts().index[:MOST_VALUES]
    if column.type == "number" and present.nunique() > MOST_VALUES:
        spike = float(common[0]) if (present == common[0]).mean() > 0.3 else None
        rest = present[present != spike]
        cuts = np.unique([float(f"{cut:.3g}") for cut in rest.quantile(np.arange(1, 7) / 7)])
        names = list(specs.Binned("", "", tuple(cuts), spike).values)
        codes = np.where(
            readings == spike, len(cuts) + 1, np.searchsorted(cuts, readings, side="right")
        )
    else:
        common = common if column.type == "text" else common.sort_values()
        names = [*(column.name_of(value) for value in common), specs.OTHER]
        codes = common.get_indexer(readings) % len(names)
    return np.where(pd.isna(readings), len(names), codes), np.array(
        [*names, specs.MISSING], dtype=object
    )
