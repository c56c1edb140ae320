"""The totals of an evaluation: the one step of it that reads every row."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sqlnb.core.decision import Decision
from sqlnb.core.scorecard import Scorecard
from sqlnb.core.snapshot import Snapshot
from sqlnb.core.specs import Column, respell
from sqlnb.engine.templates import Sql, macros, render, times
from sqlnb.evaluate.cells import Cells, picked, split, stacked
from sqlnb.evaluate.groupings import CLUSTER, FOLD, HASHES, SUBGROUP, Breakdown, Groupings
from sqlnb.evaluate.scored import Scored
from sqlnb.features.expressions import Expressions

LEAST_PROBABILITY = float(np.finfo(float).eps)  # so that a logarithm is finite
MOST_RANKINGS_APART = 8  # DuckDB reads a few from the rows one by one faster than as a list

_KEYS = [
    *("part", "fold", "subgroup", "cluster", "class", "is_predicted"),
    *("subgroup_name", "label", "score"),
]
_OUTCOMES = ["n", "weight", "squares", "log_loss", "brier"]
_RANKINGS = ["lowest", "highest", "own", "others", "own_squares", "other_squares"]


class Ranking(NamedTuple):
    """The rows in the order of one class's probability."""

    number: int  # from 1
    p: Sql
    odds_against: float  # before any evidence


@dataclass(frozen=True, eq=False)
class Totals:
    """The cells of totals.sql, which are yet to be summed over the keys that do not matter.

    Classes count from 0 here. `whole`, `parts` and `clusters` are rankings, by those `Groupings`.
    """

    outcomes: Cells
    whole: Cells
    parts: Cells
    clusters: Cells
    hashes: int  # how many clusters there could be

    @classmethod
    def combined(cls, each: Iterable[Totals]) -> Totals:
        *parts, hashes = zip(*(vars(totals).values() for totals in each))
        outcomes, whole, own, clusters = map(stacked, parts)
        return cls(outcomes, whole, own, clusters, hashes[0])

    def each(self, key: str) -> dict[Any, Totals]:
        """Those of each fold, or of each subgroup."""
        outcomes, clusters = split(self.outcomes, key), split(self.clusters, key)
        none = picked(self.clusters, slice(0))
        return {
            value: Totals(outcomes[value], own, own, clusters.get(value, none), self.hashes)
            for value, own in split(self.parts, key).items()
        }

    @property
    def is_empty(self) -> bool:
        return not len(self.outcomes["n"])

    @property
    def subgroup_names(self) -> dict[float, str]:
        return dict(zip(self.outcomes["subgroup"], self.outcomes["subgroup_name"]))


def fetch_totals(
    scored: Scored, card: Scorecard, decision: Decision, breakdown: Breakdown
) -> Totals:
    """`card` gives the classes and their priors."""
    snapshot = card.snapshot
    source = scored.rows
    outcome = scored.outcome()
    read = outcome.terms.read
    probabilities = outcome.probabilities
    label = read.group_key(snapshot.structure.target.column)
    actual = read.class_place(snapshot.classes)
    positive = decision.positive_class(snapshot)
    predicted = outcome.choice(snapshot, decision)
    p_actual = macros("evaluate/actual.sql", read.dialect).probability(actual, probabilities)
    p_actual = read.steps.define("chances", "p_actual", p_actual)
    rankings = _rankings(card, probabilities, positive)
    groupings = Groupings.of(breakdown, len(rankings), has_positive=positive is not None)

    by, subgroup_name = breakdown.subgroups.keys(read) if breakdown.subgroups else ({}, None)
    hashes = breakdown.clusters(len(rankings))
    keys: dict[Sql, Sql] = {}
    if by:
        keys[SUBGROUP] = read.engine.bucket(list(by.values()), HASHES)
    if breakdown.fold is not None:
        keys[FOLD] = read.kept(breakdown.fold)
    if breakdown.cluster is not None:
        group = _group(read, breakdown.cluster)
        keys[CLUSTER] = read.engine.bucket([group], hashes)
    outcome_keys = list(keys)
    if breakdown.cluster is None and positive is None:
        # A mean over classes has an interval only if it is known how their errors go together.
        # A sample shows that, with the rows that are judged alike as its clusters.
        alike = [actual, probabilities[0], outcome.probability(predicted)]
        keys[CLUSTER] = read.engine.bucket(alike, HASHES)
    weight = None if breakdown.weight is None else read.weight(breakdown.weight)
    is_apart = source.dialect == "duckdb" and len(rankings) <= MOST_RANKINGS_APART
    distinct = list(dict.fromkeys(groupings))
    sql = render(
        "evaluate/totals.sql",
        source.dialect,
        chain=read.steps.render(source.table),
        last=read.steps.last,
        label=label.key,
        label_name=label.name(label.key),
        actual=actual,
        predicted=predicted,
        weight=weight,
        p_actual=p_actual,
        least_probability=LEAST_PROBABILITY,
        squares=[times(read.engine.factor(p), p) for p in probabilities],
        keys=keys,
        outcome_keys=outcome_keys,
        by=by,
        subgroup_name=subgroup_name,
        rankings=rankings,
        at_once=1 if is_apart else len(rankings),
        marks_predicted=positive is None,
        groupings=distinct,
    )
    outcomes, *ranked = _parted(source.arrays(sql), snapshot, len(distinct))
    whole, parts, clusters = (ranked[distinct.index(grouping)] for grouping in groupings)
    return Totals(outcomes, whole, parts, clusters, hashes)


def _rankings(card: Scorecard, probabilities: list[Sql], positive: int | None) -> list[Ranking]:
    priors = card.priors.clip(1e-9, 1 - 1e-9)
    each = [Ranking(k + 1, p, 1 / priors[k] - 1) for k, p in enumerate(probabilities)]
    # Of two classes, one's ranking is the other's reverse.
    return [each[positive]] if len(each) == 2 and positive is not None else each


def _group(read: Expressions, name: str) -> Sql:
    """What tells the groups apart. Whole numbers do that without being spelt out."""
    column = Column(name, "text")
    key = read.group_key(column)
    return key.key if key.type == "integer" else read.reading(column)


def _parted(found: list[np.ndarray], snapshot: Snapshot, groupings: int) -> list[Cells]:
    """The outcomes, and then each grouping's rankings."""
    rankings = dict(zip(_KEYS + _RANKINGS, found))
    rankings["class"] = rankings["class"].astype(int) - 1
    outcomes = dict(zip(_KEYS + _OUTCOMES, rankings.values()))
    outcomes = picked(outcomes, pd.notna(outcomes["label"]))
    if snapshot.structure.target.column.type == "number":
        numbers, labels = pd.factorize(outcomes["label"])
        outcomes["label"] = np.array(list(map(respell, labels)), dtype=object)[numbers]
    del rankings["label"], rankings["subgroup_name"]
    parts = range(1, groupings + 1)
    return [outcomes, *(picked(rankings, rankings["part"] == part) for part in parts)]
