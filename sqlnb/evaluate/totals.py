"""The totals of an evaluation: the one step of it that reads every row."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sqlnb.core.decision import Decision
from sqlnb.core.snapshot import Snapshot
from sqlnb.core.specs import Column, respell
from sqlnb.engine.templates import Sql, render, times
from sqlnb.evaluate.scored import Scored
from sqlnb.evaluate.subgroups import Subgroups

LEAST_PROBABILITY = float(np.finfo(float).eps)  # so that a logarithm is finite
PREDICTED = -1  # among the classes that are ranked: whichever was predicted

# Up to this many scores, every total is exact. Beyond, scores are rounded so that about
# SCORE_STEPS distinct ones are left, and groups are hashed into at most MOST_CLUSTERS clusters.
EXACT_SCORES = 500_000
SCORE_STEPS = 100_000
MOST_CLUSTERS = 1_000
_FEWEST_CLUSTERS = 50
_SCORE_RANGE = 13  # of the scale on which passes.sql rounds
_ROUGHEST = 50  # steps to each unit of that scale

_HASHES = 2**31  # so many that no two clusters share one
_FOLD, _CLUSTER = Sql("fold"), Sql("cluster_id")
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


@dataclass(frozen=True)
class Pass:
    """One grouping of the judged rows, in passes.sql."""

    name: str
    whole: bool  # whether it totals all the rows
    parts: list[list[Sql]]  # the keys of each way to keep them apart
    steps: float | None  # how finely scores are rounded, if they are
    part_steps: float | None = None  # for the parts, if that is less finely than for the whole
    below: int | None = None  # only the clusters that are numbered below this
    has_outcomes: bool = True

    @property
    def keys(self) -> list[Sql]:
        return [key for part in self.parts for key in part]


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
        outcomes = self.outcomes.groupby(key).indices
        return {
            value: Totals(self.outcomes.take(outcomes.get(value, [])), self.rankings.take(rows))
            for value, rows in self.rankings.groupby(key).indices.items()
        }


def fetch_totals(
    scored: Scored, snapshot: Snapshot, decision: Decision, breakdown: Breakdown
) -> Totals:
    source = scored.rows
    outcome = scored.outcome()
    read = outcome.terms.read
    probabilities = outcome.probabilities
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

    by, subgroup = breakdown.subgroups.keys(read) if breakdown.subgroups else ({}, None)
    keys: dict[Sql, Sql] = dict(by)
    if breakdown.fold is not None:
        keys[_FOLD] = read.kept(breakdown.fold)
    plan = _Plan(breakdown, len(ranked.keys() - {PREDICTED}), list(by))
    passes = [plan.main()]
    if breakdown.cluster is not None:
        group = read.reading(Column(breakdown.cluster, "text"))
        keys[_CLUSTER] = read.engine.bucket([group], plan.clusters)
        passes.append(plan.by_cluster())
    elif positive is None:
        # A mean over classes has an interval only if it is known how their errors go together.
        # A sample shows that, with the rows that are judged alike as its clusters.
        keys[_CLUSTER] = read.engine.bucket([actual, probabilities[0], confidence], _HASHES)
        passes.append(plan.by_sampled_cluster())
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
        keys=keys,
        subgroup=subgroup,
        passes=passes,
        least_probability=LEAST_PROBABILITY,
    )
    return _parted(source.fetch(sql), snapshot)


class _Plan:
    """The passes, with as much detail as leaves their results small."""

    def __init__(self, breakdown: Breakdown, rankings: int, by: list[Sql]) -> None:
        self._breakdown = breakdown
        self._rankings = rankings
        self._by = by
        self._scores = max(breakdown.rows * rankings, 1)
        self._is_exact = self._scores <= EXACT_SCORES
        self._subgroups = breakdown.subgroups.count if breakdown.subgroups else 1
        fitting = max(MOST_CLUSTERS // (rankings * self._subgroups), _FEWEST_CLUSTERS)
        self.clusters = _HASHES if self._is_exact else fitting

    def main(self) -> Pass:
        parts = [self._by] if self._by else []
        most = self._subgroups
        if self._breakdown.fold is not None:
            parts.append([_FOLD])
            most = max(most, self._breakdown.folds)
        steps = self._steps(1)
        part_steps = self._steps(most)
        return Pass("all", True, parts, steps, None if part_steps == steps else part_steps)

    def by_cluster(self) -> Pass:
        steps = self._steps(self.clusters * self._subgroups)
        return Pass("cluster", False, [[_CLUSTER, *self._by]], steps)

    def by_sampled_cluster(self) -> Pass:
        below = int(_HASHES * SCORE_STEPS / self._scores) if self._scores > SCORE_STEPS else None
        return Pass(
            "cluster", False, [[_CLUSTER, *self._by]], None, below=below, has_outcomes=False
        )

    def _steps(self, parts: int) -> float | None:
        if self._is_exact:
            return None
        return max(SCORE_STEPS / (_SCORE_RANGE * self._rankings * parts), _ROUGHEST)


def _parted(found: pd.DataFrame, snapshot: Snapshot) -> Totals:
    found["class"] = found["class"].astype(int) - 1
    is_outcome = (found.pop("part") == "outcome").to_numpy()
    outcomes = found[is_outcome].set_axis([*_PLACE, *_OUTCOMES], axis=1).dropna(subset="label")
    if snapshot.structure.target.column.type == "number":
        outcomes["label"] = outcomes["label"].map(respell)
    rankings = found[~is_outcome].drop(columns="label").set_axis([*_PLACE, *_RANKINGS], axis=1)
    return Totals(outcomes, rankings)
