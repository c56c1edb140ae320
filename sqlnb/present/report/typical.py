"""Explanations of typical rows. Each is put together from a class's usual values, and is no one."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from sqlnb.present.case import Case
from sqlnb.present.charts import Chart, bars
from sqlnb.present.numbers import percent, signed
from sqlnb.present.report.by_value import rounded
from sqlnb.present.report.privacy import LEAST_ROWS, Disclosure
from sqlnb.score.by_class import evidence_of
from sqlnb.score.findings import Findings
from sqlnb.score.one_row import RowScorer
from sqlnb.score.predict import Output

MOST_CLASSES = 4
MOST_COLUMNS = 150
REASONS = 7
WORDS = 8


def typical_rows(shown: Disclosure, columns: Sequence[str], positive: int | None) -> list[Chart]:
    """For the positive class, and then the largest."""
    sizes = Counter(shown.labels)
    classes = [klass for klass in shown.classes if sizes[klass] >= LEAST_ROWS]
    classes.sort(key=lambda klass: (klass != positive, -sizes[klass]))
    scorer = RowScorer(shown.card)
    charts = (_explained(shown, scorer, columns, klass) for klass in classes[:MOST_CLASSES])
    return [chart for chart in charts if chart]


def _explained(
    shown: Disclosure, scorer: RowScorer, columns: Sequence[str], klass: int
) -> Chart | None:
    card = shown.card
    label = shown.classes[klass]
    usual = {name: _usual(shown, name, shown.labels == klass) for name in columns[:MOST_COLUMNS]}
    findings = Findings.of({name: x for name, x in usual.items() if x is not None}, card.structure)
    found, evidence = evidence_of(card, findings)
    strength = np.abs(evidence[:, klass])
    # A rule's name may hold a rare value, and these words are in no order that makes pairs.
    rules = [feature.name for feature in card.structure.features if feature.kind == "rule"]
    texts = [name for name in findings.given if shown.is_bag(name) and isinstance(usual[name], str)]
    is_phrase = found["feature"].isin(texts) & found["value"].astype(str).str.contains(" ")
    strength[found["feature"].isin(rules) | is_phrase] = 0
    strongest = [
        at for at in np.argsort(-strength, kind="stable")[:REASONS] if strength[at] > 0.005
    ]
    if not strongest:
        return None
    probability = Case(scorer, findings, Output()).probabilities[klass]
    return bars(
        f"A typical row of “{label}”",
        f"It gets {percent(probability)}, from a prior of {percent(card.priors[klass])}.",
        [f"{name}: {value}" for name, value in found.iloc[strongest].to_numpy()],
        {label: evidence[strongest, klass]},
        signed,
    )


def _usual(shown: Disclosure, name: str, members: np.ndarray) -> Any:
    """A rounded median, the commonest value, or the words that the class uses most."""
    column = shown.card.structure.column[name]
    if shown.is_bag(name):
        return _usual_tokens(shown, name, members, as_text=column.type == "text")
    if column.type == "time":
        return None
    if shown.is_continuous(name):
        numbers = shown.sample.readings[name][members]
        span = shown.span(name)
        is_known = np.isfinite(numbers).sum() >= LEAST_ROWS
        return rounded(np.nanmedian(numbers), span) if span and is_known else None
    rows = shown.named_readings(name)[members].value_counts()
    rows = rows[(rows >= LEAST_ROWS) & rows.index.isin(shown.values(name).index)]
    return rows.idxmax() if len(rows) else None


def _usual_tokens(shown: Disclosure, name: str, members: np.ndarray, *, as_text: bool) -> Any:
    """Those that are commoner in the class than elsewhere by the most."""
    rows = shown.values(name)
    tokens = shown.tokens(name)
    own = Counter(token for place in np.flatnonzero(members) for token in tokens[place])
    excess = {
        token: own[token] / members.sum() - everywhere / len(members)
        for token, everywhere in rows.items()
        if own[token] >= LEAST_ROWS
    }
    chosen = sorted(excess, key=lambda token: -excess[token])[:WORDS]
    return (" ".join(chosen) if as_text else chosen) or None
