"""Bounded samples of a source, read as the model reads them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sqlnb.features import specs
from sqlnb.features.expressions import Expressions
from sqlnb.features.specs import Column
from sqlnb.features.structure import Structure
from sqlnb.sources import RelationSource, Source
from sqlnb.templates import Sql, render

SAMPLE_ROWS = 10_000  # a source of up to five times as many is taken whole
SAMPLE_CELLS = 500_000  # fewer rows are taken from a wide table


@dataclass(frozen=True)
class Sample:
    """Labelled rows on which to learn structure.

    In `frame`, numbers and booleans are floats with NaN for missing, and text is objects with
    None. A bag's column holds each row's list of tokens.
    """

    frame: pd.DataFrame
    columns: dict[str, Column]
    labels: np.ndarray  # each row's class, as a position in the sorted classes
    weights: np.ndarray  # the user's row weights, all positive; ones without them
    expansion: np.ndarray  # how many source rows each row stands for; ones if all were taken
    classes: int


@dataclass(frozen=True, eq=False)
class Preview:
    """The labelled rows of a sample, column by column."""

    readings: dict[str, np.ndarray]  # by column
    measures: dict[str, np.ndarray]  # by numeric feature
    labels: np.ndarray  # as text
    weights: np.ndarray
    complete: bool  # whether these are all the rows of the source

    def centres(self) -> dict[str, float]:
        """A typical value of each numeric feature."""

        def middle(values: np.ndarray) -> float:
            present = values[~np.isnan(values)]
            return (
                float(np.partition(present, len(present) // 2)[len(present) // 2])
                if len(present)
                else 0
            )

        return {name: middle(values) for name, values in self.measures.items()}

    def only(self, structure: Structure) -> Preview:
        readings = {name: self.readings[name] for name in structure.column}
        kept = {feature.name for feature in structure.features} & self.measures.keys()
        return replace(
            self, readings=readings, measures={name: self.measures[name] for name in kept}
        )

    def fingerprints(self, shuffle: np.random.Generator | None = None) -> np.ndarray:
        """A 48-bit hash of each row's readings. With `shuffle`, of columns mixed up at random."""
        combined = np.zeros(len(self.labels), dtype=np.uint64)
        for name in sorted(self.readings):
            values = self.readings[name]
            if values.dtype != object:
                values = np.where(np.isnan(values), np.nan, values + 0.0)  # one NaN, and one zero
            hashes = pd.util.hash_array(values)
            combined = combined * np.uint64(0x9E3779B97F4A7C15) + (
                hashes if shuffle is None else shuffle.permutation(hashes)
            )
        return (combined >> np.uint64(16)).astype(np.int64)


def take_sample(source: Source, names: Sequence[str]) -> tuple[RelationSource, bool]:
    return source.sample(max(min(SAMPLE_ROWS, SAMPLE_CELLS // len(names)), 200), names)


def sample_for(source: Source, structure: Structure, weight: str | None) -> Preview:
    """A preview of a source that the structure was not chosen on."""
    roles = {structure.target.name: "the target"} | (
        {} if weight is None else {weight: "the weight"}
    )
    roles = dict.fromkeys(structure.column, "which the model reads") | roles
    sample, complete = take_sample(
        source, [source.header.find(*role).name for role in roles.items()]
    )
    return preview(sample, structure, weight, complete)


def preview(
    sample: RelationSource, structure: Structure, weight: str | None, complete: bool
) -> Preview:
    read = Expressions(structure, sample.header, "duckdb", strict=False)
    numeric = [feature for feature in structure.features if isinstance(feature, specs.Numeric)]
    label, name_label = read.group_key(structure.target.column)
    readings = {
        column.name: read.engine.text(read.reading(column))
        if column.type == "list"
        else read.reading(column)
        for column in structure.columns
    }
    measures = {feature.name: read.measure(feature) for feature in numeric}
    roles = [name_label(label), Sql("1e0") if weight is None else read.weight(weight)]
    outputs = list(dict.fromkeys([*roles, *readings.values(), *measures.values()]))
    sql = render(
        "preview.sql", chain=read.steps.render(sample.table), last=read.steps.last, outputs=outputs
    )
    found = dict(zip(outputs, sample.arrays(sql)))
    labels, weights = (found[role] for role in roles)
    kept = pd.notna(labels) & (weights > 0)
    return Preview(
        {name: found[x][kept] for name, x in readings.items()},
        {name: found[x][kept] for name, x in measures.items()},
        labels[kept],
        weights[kept],
        complete,
    )
