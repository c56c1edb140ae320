"""Which unknown column to ask about next.

The worth of asking is how far the answer is expected to move the probabilities:

    sum over answers of P(answer | findings) * KL(P(class | findings, answer), P(class | findings))

For the textbook model, that is the mutual information of the column and the class.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from sqlnb.core import specs
from sqlnb.core.scorecard import Density, Scorecard, safe_log
from sqlnb.features.cuts import entropy
from sqlnb.methods.trees import partial
from sqlnb.score.answers import View, as_sources, examples, parts_of, quantiles
from sqlnb.score.by_class import readings_of, scores_by_class
from sqlnb.score.findings import Findings

MOST_ANSWERS = 300  # the commonest stand for all


@dataclass(frozen=True, eq=False)
class Answers:
    values: list[Any]
    chances: np.ndarray  # values x classes: P(value | class)
    draws: float = 1  # how many of them a row has: a text has many words


def next_questions(card: Scorecard, findings: Findings, probabilities: np.ndarray) -> pd.DataFrame:
    """`probabilities` are those of the classes, given the findings."""
    if card.link == "average":
        gains = partial.expected_gains(card.snapshot, readings_of(findings))
    else:
        gains = _gains(card, findings, probabilities)
    nats = [sum(gains.get(part, 0) for part in parts_of(card, name)) for name in findings.absent]
    bits = np.clip(nats, 0, entropy(probabilities)) / math.log(2)
    table = pd.DataFrame({"column": findings.absent, "expected_information": bits.round(12)})
    return table.sort_values(
        "expected_information", ascending=False, kind="stable", ignore_index=True
    )


def _gains(card: Scorecard, findings: Findings, now: np.ndarray) -> dict[str, float]:
    """The answers to all the questions stand side by side, and are scored in one query."""
    unknown = [part for name in findings.absent for part in parts_of(card, name)]
    answers = _answers(card, set(unknown))
    card = as_sources(card, unknown)

    def asked(feature: specs.Feature) -> list[str]:
        return [name for name in card.structure.sources(feature) if name not in findings.given]

    def is_settled_by_one(feature: specs.Feature) -> bool:
        return len(asked(feature)) == 1 or isinstance(feature, specs.CountColumns)

    card = replace(card, terms=tuple(t for t in card.terms if is_settled_by_one(t.feature)))
    longest = max((len(each.values) for each in answers.values()), default=1)
    columns = {name: pd.Series(each.values) for name, each in answers.items()}
    rows = pd.DataFrame(dict(findings.frame(longest).items()) | columns)
    found, scores = scores_by_class(card, rows, lambda feature: (asked(feature) or [""])[0])
    rows_of = found.groupby("feature").indices
    gains = {}
    for name in answers.keys() & rows_of.keys():
        added = np.zeros((longest, len(now)))
        np.add.at(added, found["row"].to_numpy(int)[rows_of[name]], scores[rows_of[name]])
        moved = _divergence(now, added[: len(answers[name].values)])
        gains[name] = answers[name].draws * float(answers[name].chances @ now @ moved)
    return gains


def _divergence(now: np.ndarray, added: np.ndarray) -> np.ndarray:
    """How far each row of scores moves the probabilities, in nats."""
    logs = safe_log(now) + added
    odds = np.exp(logs - logs.max(axis=1, keepdims=True))
    after = odds / odds.sum(axis=1, keepdims=True)
    return (after * (safe_log(after) - np.log(now.clip(min=1e-300)))).sum(axis=1)


def _answers(card: Scorecard, names: set[str]) -> dict[str, Answers]:
    """From each column's distribution, or else from the finest view of it."""
    answers = {
        name: _counted(card, name, max(views, key=_fineness))
        for name, views in View.all_of(card).items()
        if name in names
    }
    for term in card.terms:
        if isinstance(term, Density) and term.weight > 0:
            points = quantiles(term)
            own_class = np.eye(len(points)).repeat(points.shape[1], axis=0)
            answers[term.feature.column] = Answers(list(points.flat), own_class / points.shape[1])
        elif isinstance(term.feature, specs.CountColumns):
            answers |= _present_or_not(card, term.feature)
    return {name: each for name, each in answers.items() if name in names}


def _fineness(view: View) -> int:
    """Pairs and pieces of words are not answers that anyone would give."""
    is_fragment = isinstance(view.feature, specs.Text) and view.feature.tokens in (
        "pairs",
        "pieces",
    )
    return 0 if is_fragment else len(view.counts.values)


def _counted(card: Scorecard, name: str, view: View) -> Answers:
    counts = view.counts
    draws = 1.0
    commonest = np.argsort(-counts.weights.sum(axis=1), kind="stable")[:MOST_ANSWERS]
    weights = counts.weights[commonest] + card.snapshot.settings.alpha
    if isinstance(view.feature, specs.Bag):
        draws = weights.sum() / card.snapshot.tally.classes["weight"].sum()
    values = examples(card.structure.column[name], view.feature, counts.values[commonest])
    return Answers(values, weights / weights.sum(axis=0).clip(min=1e-300), draws)


def _present_or_not(card: Scorecard, feature: specs.CountColumns) -> dict[str, Answers]:
    tally = card.snapshot.tally
    table = tally.tables([feature], card.classes)[feature.name]
    present = (table.weights / tally.class_weights(card.classes).clip(min=1e-300)).clip(max=1)
    return {
        name: Answers([0.0, 1.0], np.array([1 - chances, chances]))
        for name, chances in zip(table.values, present)
    }
