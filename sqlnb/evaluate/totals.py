"""The totals of an evaluation: the one step of it that reads every row."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sqlnb.core.decision import Decision
from sqlnb.core.snapshot import Snapshot
from sqlnb.core.specs import Column, respell
from sqlnb.engine.templates import Sql, render, times
from sqlnb.evaluate.scored import Scored
from sqlnb.evaluate.subgroups import Subgroups
from sqlnb.features.expressions import Expressions

LEAST_PROBABILITY = float(np.finfo(float).eps)  # so that a logarithm is finite
PREDICTED = -1  # among the classes that are ranked: whichever was predicted

# Up to this many scores, every total is exact. Beyond, scores are rounded so that about
# SCORE_STEPS distinct ones are left, and groups are hashed into at most MOST_CLUSTERS clusters.
EXACT_SCORES = 500_000
SCORE_STEPS = 100_000
MOST_CLUSTERS = 1_000
_FEWEST_CLUSTERS = 50
_SCORE_RANGE = 13  # of the scale on which totals.sql rounds
_ROUGHEST = 50  # steps to each unit of that scale

_PLACE = ["fold", "cluster", "subgroup"]
_OUTCOMES = ["label", "class", "tenth", "n", "weight", "squares", "log_loss", "brier", "confidence"]
_RANKINGS = ["class", "score", "lowest", "highest", "own", "others", "own_squares", "other_squares"]


@dataclass(frozen=True)
class Breakdown:
    """The rows that are judged, and the columns by which their totals are kept apart."""

    rows: int
    weight: str | None = None
    fold: str | None = None
    folds: int = 1
    subgroups: Subgroups | None = None
    cluster: str | None = None  # rows with one value of it are one observation


class Rounding(NamedTuple):
    """How finely scores are rounded: for all the rows, and for a fold, subgroup or cluster."""

    whole: float
    parts: float


@dataclass(frozen=True, eq=False)
class Totals:
    """The two parts of totals.sql. Classes count from 0 here."""

    outcomes: pd.DataFrame
    rankings: pd.DataFrame

    @classmethod
    def combined(cls, parts: Iterable[Totals]) -> Totals:
        outcomes, rankings = zip(*((part.outcomes, part.rankings) for part in parts))
        return cls(pd.concat(outcomes), pd.concat(rankings))

    def level(self, *keys: str) -> Totals:
        """The totals that are kept apart by just these of fold, cluster and subgroup."""

        def only(part: pd.DataFrame) -> pd.DataFrame:
            wanted = [key in keys for key in _PLACE]
            return part[(part[_PLACE].notna().to_numpy() == wanted).all(axis=1)]

        return Totals(only(self.outcomes), only(self.rankings))

    def clusters(self) -> Totals:
        """Each cluster's totals. They come by subgroup, if there are any."""
        parts = (self.outcomes, self.rankings)
        return Totals(*(part[part["cluster"].notna()] for part in parts))

    def each(self, key: str) -> dict[Any, Totals]:
        rankings = self.rankings.groupby(key).indices
        return {
            value: Totals(self.outcomes.take(rows), self.rankings.take(rankings[value]))
            for value, rows in self.outcomes.groupby(key).indices.items()
        }


def fetch_totals(
    scored: Scored, snapshot: Snapshot, decision: Decision, breakdown: Breakdown
) -> Totals:
    source, outcome = scored.rows, scored.outcome()
    read, probabilities = outcome.terms.read, outcome.probabilities
    label = read.group_key(snapshot.structure.target.column)
    actual = read.class_place(snapshot.classes)
    positive = decision.positive_class(snapshot)
    predicted = outcome.choice(snapshot, decision)
    confidence = outcome.probability(predicted) if positive is None else probabilities[positive]
    ranked = dict(enumerate(probabilities))
    if positive is None:
        ranked[PREDICTED] = confidence
    elif len(probabilities) == 2:  # one ranking is the other's reverse
        ranked = {positive: confidence}

    # A mean over classes has an interval only if it is known how their errors go together. For
    # that, rows that are judged alike are a cluster, where no column makes them.
    alike = [actual, probabilities[0], confidence] if positive is None else []
    levels = _Levels(read, breakdown, alike, rankings=len(ranked.keys() - {PREDICTED}))
    weight = None if breakdown.weight is None else read.weight(breakdown.weight)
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
        confidence=confidence,
        p_actual=outcome.probability(actual),
        squares=[times(read.engine.factor(p), p) for p in probabilities],
        ranked={klass + 1: p for klass, p in ranked.items()},
        keys=levels.keys,
        levels=levels.sets,
        subgroup=levels.subgroup,
        steps=levels.steps,
        least_probability=LEAST_PROBABILITY,
    )
    return _parted(source.fetch(sql), snapshot)


class _Levels:
    """What totals.sql groups by besides all the rows, and how much detail that leaves room for."""

    def __init__(
        self, read: Expressions, breakdown: Breakdown, cluster: list[Sql], rankings: int
    ) -> None:
        subgroups = breakdown.subgroups
        is_exact = breakdown.rows * rankings <= EXACT_SCORES
        by: dict[Sql, Sql] = {}
        self.subgroup = None
        if subgroups is not None:
            by, self.subgroup = subgroups.keys(read)
        self.keys = dict(by)
        self.sets = [list(by)] if by else []
        parts = subgroups.count if subgroups else 1
        if breakdown.cluster is not None:
            cluster = [read.reading(Column(breakdown.cluster, "text"))]
        if cluster:
            clusters = max(MOST_CLUSTERS // (rankings * parts), _FEWEST_CLUSTERS)
            self.keys[Sql("cluster_id")] = read.engine.bucket(
                cluster, 2**31 if is_exact else clusters
            )
            self.sets.append([Sql("cluster_id"), *by])
            parts *= clusters
        if breakdown.fold is not None:
            self.keys[Sql("fold")] = read.kept(breakdown.fold)
            self.sets.append([Sql("fold")])
            parts = max(parts, breakdown.folds)
        self.steps = None if is_exact else Rounding(_steps(rankings), _steps(rankings * parts))


def _steps(rankings: int) -> float:
    return max(SCORE_STEPS / (_SCORE_RANGE * rankings), _ROUGHEST)


def _parted(found: pd.DataFrame, snapshot: Snapshot) -> Totals:
    found["class"] = found["class"].astype(int) - 1
    is_outcome = (found.pop("part") == "outcome").to_numpy()
    outcomes = found[is_outcome].set_axis([*_PLACE, *_OUTCOMES], axis=1).dropna(subset="label")
    if snapshot.structure.target.column.type == "number":
        outcomes["label"] = outcomes["label"].map(respell)
    rankings = found[~is_outcome].drop(columns="label").set_axis([*_PLACE, *_RANKINGS], axis=1)
    return Totals(outcomes, rankings)
