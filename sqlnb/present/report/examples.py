"""A few rows for a report, with the evidence for their predictions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sqlnb.core.scorecard import Scorecard
from sqlnb.engine.database import scratch
from sqlnb.features.sample import Preview
from sqlnb.score.decide import Decision
from sqlnb.score.explain import explain
from sqlnb.score.predict import Output, predict
from sqlnb.sources import Reading, Source, open_source

CANDIDATES = 2_000
REASONS = 7


@dataclass(frozen=True)
class Example:
    title: str
    actual: str
    probability: float
    reasons: pd.DataFrame  # rows of `explain`, the weakest summed into one


def examples(card: Scorecard, sample: Preview, decision: Decision) -> list[Example]:
    """A typical right answer, the closest call, and the surest mistake."""
    step = 1 + len(sample.labels) // CANDIDATES
    rows, labels = sample.as_source(card.structure)[::step], sample.labels[::step]
    if rows.empty:
        return []
    scored = predict(card, _source(rows), Output(prefix="report: ", **vars(decision))).df()
    sure = scored["report: probability"].to_numpy()
    is_right = scored["report: prediction"].map(card.structure.target.text).to_numpy() == labels
    by_sureness = np.argsort(sure, kind="stable")
    right, wrong = by_sureness[is_right[by_sureness]], by_sureness[~is_right[by_sureness]]
    picks = {
        "A typical correct prediction": right[len(right) // 2 :][:1],
        "The closest call": by_sureness[:1],
        "The most confident mistake": wrong[-1:],
    }
    chosen = {int(row[0]): title for title, row in picks.items() if len(row)}
    explained = explain(card, _source(rows.iloc[list(chosen)]), None, decision).df()
    found = []
    for (row, title), (_, reasons) in zip(chosen.items(), explained.groupby("row")):
        weakest = reasons["evidence"].abs().rank(method="first", ascending=False) > REASONS
        rest = reasons[weakest][:1].assign(
            feature=f"{weakest.sum()} more", value=None, evidence=reasons["evidence"][weakest].sum()
        )
        found.append(Example(title, labels[row], sure[row], pd.concat([reasons[~weakest], rest])))
    return found


def _source(rows: pd.DataFrame) -> Source:
    return open_source(rows, scratch(), Reading())
