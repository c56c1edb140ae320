"""Bounded samples of a source, read as the model reads them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from sqlnb.core import specs
from sqlnb.core.specs import Column, respell
from sqlnb.core.structure import Structure
from sqlnb.engine.templates import Sql, render
from sqlnb.features.expressions import Expressions
from sqlnb.features.fingerprints import combined, text_hashes, value_hashes
from sqlnb.features.profile import Profile
from sqlnb.sources import RelationSource, Source

SAMPLE_ROWS = 10_000  # a source of up to five times as many is taken whole
SAMPLE_CELLS = 500_000  # fewer rows are taken from a wide table
FEWEST_GLANCED = 20
STRUCTURE_ROWS, STRUCTURE_CELLS = 50_000, 5_000_000  # the same, for learning from the labels


@dataclass(frozen=True)
class Sample:
    """Labelled rows on which to learn structure.

    In `frame`, numbers and booleans are floats with NaN for missing, and text is objects with
    None.
    """

    frame: pd.DataFrame
    columns: dict[str, Column]
    labels: np.ndarray  # each row's class, as a position in the sorted classes
    weights: np.ndarray  # the user's row weights, all positive; ones without them
    expansion: np.ndarray  # how many source rows each row stands for; ones if all were taken
    classes: int

    def profile(self, name: str) -> Profile:
        """A column's values, weighted as they are in the whole source."""
        values = self.frame[name].to_numpy()
        weights = self.weights * self.expansion
        return Profile.of(self.columns[name], values, np.ones(len(values)), weights, False)


@dataclass(frozen=True, eq=False)
class Preview:
    """The labelled rows of a sample, column by column."""

    readings: dict[str, np.ndarray]  # by column, whether of the source or derived
    measures: dict[str, np.ndarray]  # by numeric feature
    labels: np.ndarray  # as text
    weights: np.ndarray
    complete: bool  # whether these are all the rows of the source

    def frame(self) -> pd.DataFrame:
        columns = {name: pd.Series(x, dtype=x.dtype) for name, x in self.readings.items()}
        return pd.DataFrame(columns, index=range(len(self.labels)))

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

    def of_source(self, structure: Structure) -> Preview:
        """Without the derived columns."""
        readings = {column.name: self.readings[column.name] for column in structure.columns}
        return replace(self, readings=readings) if structure.derived else self

    @cached_property
    def texts(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """For each column of text, the rows' places (-1 if missing), and its distinct values."""
        return {name: pd.factorize(x) for name, x in self.readings.items() if x.dtype == object}

    @cached_property
    def hashes(self) -> dict[str, np.ndarray]:
        """Of each column's readings, in the order of the names."""
        return {
            name: text_hashes(*self.texts[name]) if name in self.texts else value_hashes(x)
            for name, x in sorted(self.readings.items())
        }

    @cached_property
    def missing_shares(self) -> dict[str, float]:
        return {
            name: (self.texts[name][0] < 0 if name in self.texts else np.isnan(x)).mean()
            for name, x in self.readings.items()
            if len(x)
        }

    def fingerprints(self) -> np.ndarray:
        """A hash of each row's readings."""
        return combined(self.hashes.values(), len(self.labels))


def take_sample(
    source: Source, names: Sequence[str], *, glance: bool = False
) -> tuple[RelationSource, bool]:
    rows = max(min(SAMPLE_ROWS, SAMPLE_CELLS // len(names)), 200)
    return source.sample(rows, names, glance=glance)


def sample_for(
    source: Source, structure: Structure, weight: str | None, *, glance: bool = True
) -> Preview:
    """A preview of a source that the structure was not chosen on."""
    roles = {structure.target.name: "the target"} | (
        {} if weight is None else {weight: "the weight"}
    )
    roles = {column.name: "which the model reads" for column in structure.columns} | roles
    names = [source.header.find(*role).name for role in roles.items()]
    sample, complete = take_sample(source, names, glance=glance)
    seen = preview(sample, structure, weight, complete)
    if glance and not complete and len(seen.labels) < FEWEST_GLANCED:  # the labels are elsewhere
        return sample_for(source, structure, weight, glance=False)
    return seen


def preview(
    source: Source,
    structure: Structure,
    weight: str | None,
    complete: bool,
    draw: tuple[Mapping[str, float], int] | None = None,
    labelled: bool = True,
) -> Preview:
    """Read a small source whole, or else `draw` from each class at its own rate, with a seed."""
    read = Expressions(structure, source.header, source.dialect, strict=False)
    label = read.group_key(structure.target.column) if labelled else None
    roles = [
        label.name(label.key) if label else Sql("''"),
        Sql("1e0") if weight is None else read.weight(weight),
    ]
    readings = {name: read.reading(name) for name in structure.column}
    for column in structure.columns:
        if column.type == "list":
            readings[column.name] = read.engine.list_as_text(readings[column.name])
    numeric = [feature for feature in structure.features if isinstance(feature, specs.Numeric)]
    measures = {feature.name: read.measure(feature) for feature in numeric}
    outputs = list(dict.fromkeys([*roles, *readings.values(), *measures.values()]))
    chain = read.steps.render(source.table if draw is None else _drawn(source, structure, *draw))
    sql = render(
        "features/preview.sql", source.dialect, chain=chain, last=read.steps.last, outputs=outputs
    )
    found = dict(zip(outputs, source.arrays(sql)))
    labels = found[roles[0]]
    weights = found[roles[1]].astype(float)
    kept = pd.notna(labels) & (weights > 0)
    if source.dialect != "duckdb" and structure.target.column.type == "number":
        labels = np.array([label and respell(label) for label in labels], dtype=object)
    return Preview(
        {name: found[x][kept] for name, x in readings.items()},
        {name: found[x][kept] for name, x in measures.items()},
        labels[kept],
        weights[kept],
        complete,
    )


def _drawn(source: Source, structure: Structure, rates: Mapping[str, float], seed: int) -> Sql:
    """Some of the source's rows. Only the label is read of the others."""
    read = Expressions(structure, source.header, source.dialect, strict=False)
    chance = read.steps.define("readings", "chance", read.engine.uniform(seed))
    rate = read.engine.item(
        read.engine.doubles(list(rates.values())), read.class_place(list(rates))
    )
    chain = read.steps.render(source.table, carry=True)
    return render(
        "features/draw.sql", source.dialect, chain=chain, steps=read.steps, chance=chance, rate=rate
    )


def stratified_sample(
    source: Source,
    structure: Structure,
    sizes: Mapping[str, int],
    weight: str | None,
    seed: int,
    most: int | None = None,
) -> Sample:
    """At most about `most` rows, drawn by `seed`. `sizes` has each class's rows, in sorted order.

    A rare class is drawn at a higher rate than the others, up to all of its rows.
    """
    rows = np.array(list(sizes.values()), dtype=float)
    most = most or max(min(STRUCTURE_ROWS, STRUCTURE_CELLS // max(len(structure.columns), 1)), 1000)
    is_whole = rows.sum() <= most
    rates = np.maximum(most / rows.sum(), most / (5 * len(rows)) / rows).clip(max=1)
    drawn = preview(
        source,
        structure,
        weight,
        is_whole,
        None if is_whole else (dict(zip(sizes, rates.tolist())), seed),
    )
    labels = pd.Index(list(sizes)).get_indexer(drawn.labels)
    expansion = (rows / np.bincount(labels, minlength=len(rows)).clip(min=1))[labels]
    return Sample(drawn.frame(), structure.column, labels, drawn.weights, expansion, len(rows))
