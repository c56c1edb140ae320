"""The totals of an evaluation: the one step of it that reads every row."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sqlnb.core.snapshot import Snapshot
from sqlnb.core.specs import respell
from sqlnb.engine.templates import Sql, render, times
from sqlnb.score.decide import Decision, Outcome
from sqlnb.sources import Source

# Up to this many scores, the areas under curves are exact. Beyond, scores are rounded so that
# about SCORE_STEPS distinct ones are left.
EXACT_SCORES, SCORE_STEPS = 500_000, 100_000
_SCORE_RANGE = 13  # of the scale on which totals.sql rounds


@dataclass(frozen=True, eq=False)
class Totals:
    """The parts of evaluation/totals.sql. Classes count from 0 here."""

    outcomes: pd.DataFrame
    rankings: pd.DataFrame

    def of_fold(self, fold: int) -> "Totals":
        return Totals(
            *(part[part["fold"].to_numpy() == fold] for part in (self.outcomes, self.rankings))
        )


def score_resolution(snapshot: Snapshot, rows: int, folds: int = 1) -> float | None:
    ranked = 1 if len(snapshot.classes) == 2 else len(snapshot.classes)
    return (
        None
        if rows * ranked <= EXACT_SCORES
        else max(SCORE_STEPS / (_SCORE_RANGE * ranked * folds), 50)
    )


def fetch_totals(
    source: Source,
    snapshot: Snapshot,
    outcome: Outcome,
    decision: Decision,
    weight: str | None,
    fold: Sql | None,
    resolution: float | None,
) -> Totals:
    read, probabilities = outcome.terms.read, outcome.probabilities
    label = read.group_key(snapshot.structure.target.column)
    positive, predicted = decision.positive_class(snapshot), outcome.choice(snapshot, decision)
    # With two classes, one ranking is the other's reverse.
    ranked = (
        [positive]
        if positive is not None and len(probabilities) == 2
        else range(len(probabilities))
    )
    values = {
        "label": label.key,
        "label_name": label.name(label.key),
        "actual": read.class_place(snapshot.classes),
        "weight": None if weight is None else read.weight(weight),
        "confidence": outcome.probability(predicted)
        if positive is None
        else probabilities[positive],
        "squares": [times(read.engine.factor(p), p) for p in probabilities],
        "ranked": [(klass + 1, probabilities[klass]) for klass in ranked],
    }
    found = source.fetch(
        render(
            "evaluate/totals.sql",
            source.dialect,
            **values,
            chain=read.steps.render(source.table),
            last=read.steps.last,
            fold=fold,
            predicted=predicted,
            probabilities=probabilities,
            scoring=outcome.sql,
            steps_per_unit=resolution,
        )
    )
    found["class"] = found["class"].astype(int) - 1
    is_outcome = np.asarray(found["part"] == "outcome")
    outcomes = found[is_outcome].dropna(subset="label")
    if snapshot.structure.target.column.type == "number":
        outcomes["label"] = outcomes["label"].map(respell)
    return Totals(outcomes, found.loc[~is_outcome, ["fold", "class", "score", "weight", "others"]])


def combined(parts: list[Totals]) -> Totals:
    return Totals(
        pd.concat(part.outcomes for part in parts), pd.concat(part.rankings for part in parts)
    )
