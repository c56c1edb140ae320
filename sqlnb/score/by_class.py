"""What the values of a few rows say for every class. Effects and single cases are made of this."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from sqlnb.core.scorecard import IMPOSSIBLE, Scorecard, safe_log
from sqlnb.core.specs import MISSING, Feature
from sqlnb.core.subjects import reason
from sqlnb.count.scan import check_readable
from sqlnb.engine.database import scratch
from sqlnb.engine.templates import macros, render
from sqlnb.features.expressions import Expressions
from sqlnb.features.sample import preview
from sqlnb.methods.trees import partial
from sqlnb.score.findings import Findings, knowing
from sqlnb.score.inline import Terms
from sqlnb.score.reasons import Reasons
from sqlnb.sources import Reading, Source, open_source


def scores_by_class(
    card: Scorecard, rows: pd.DataFrame, named: Callable[[Feature], str]
) -> tuple[pd.DataFrame, np.ndarray]:
    """Each (row, feature, value), and what it adds to each class. Features `named` alike add up."""
    if not card.terms:
        return pd.DataFrame(columns=["row", "feature", "value"]), np.empty((0, len(card.classes)))
    source = _source(rows)
    read = Expressions(card.structure, source.header, "duckdb", strict=True)
    terms = Terms(read, [card], relative=False)
    terms.scores()
    each_class = macros("score/reasons.sql").each_class(len(card.classes))
    klass = read.steps.define("classes", "class", each_class)
    reasons = Reasons(terms, [klass], named)
    chain = read.steps.render(source.table, number_rows=True)
    found = source.fetch(
        render(
            "score/by_class.sql", chain=chain, last=read.steps.last, klass=klass, reasons=reasons
        )
    )
    scores = np.array(list(found.pop("scores")), dtype=float)
    return found, scores.reshape(len(found), len(card.classes))


def readings_of(findings: Findings) -> dict[str, np.ndarray]:
    """The findings as the model reads them, each as a column of one row."""
    if not findings.given:
        return {}
    known = tuple(findings.structure.column[name] for name in findings.given)
    derived = tuple(x for x in findings.structure.derived if findings.given.keys() >= {*x.sources})
    structure = replace(findings.structure, columns=known, derived=derived, features=())
    source = _source(findings.frame()[list(findings.given)])
    check_readable(source, structure)
    return preview(source, structure, None, True, labelled=False).readings


def evidence_of(card: Scorecard, findings: Findings) -> tuple[pd.DataFrame, np.ndarray]:
    """Each finding's (feature, value), and its evidence for each class against the rest."""
    if card.link != "average":
        known = knowing(card, findings.given)
        found, scores = scores_by_class(
            known, findings.frame(), lambda feature: reason(card.structure, feature)
        )
        return found[["feature", "value"]], against_rest(card, scores)
    readings = readings_of(findings)
    names = list(findings.given)
    values = [
        MISSING if pd.isna(x := readings[name][0]) else card.structure.column[name].name_of(x)
        for name in names
    ]
    evidence = [tree_evidence(card, name, readings[name]) for name in names]
    found = pd.DataFrame({"feature": names, "value": values})
    return found, np.reshape(evidence, (len(names), len(card.classes)))


def tree_evidence(card: Scorecard, column: str, readings: np.ndarray) -> np.ndarray:
    """Readings x classes: how knowing only that column moves the log odds of each class."""
    shares = partial.class_shares(card.snapshot, {column: readings})
    unknowing = partial.class_shares(card.snapshot, {})
    return against_rest(card, safe_log(shares) - np.log(unknowing.clip(min=1e-300)))


def against_rest(card: Scorecard, scores: np.ndarray) -> np.ndarray:
    """How scores move the log odds of each class against the others, starting from the priors.

    For the textbook model that is ln P(value | class) - ln P(value | another class).
    """
    if card.link != "one_vs_all":
        joint = safe_log(card.priors) + scores
        scores = scores - _of_the_others(joint) + safe_log(1 - card.priors)
    scores = np.where(np.abs(scores) > -IMPOSSIBLE, np.copysign(np.inf, scores), scores)
    return np.where(np.abs(scores) < 1e-12, 0, scores)


def _of_the_others(logs: np.ndarray) -> np.ndarray:
    """For each column, ln of the sum of exp of the other columns. Nothing is subtracted."""
    padded = np.pad(logs, [(0, 0), (1, 1)], constant_values=-np.inf)
    before = np.logaddexp.accumulate(padded, axis=1)[:, :-2]
    after = np.logaddexp.accumulate(padded[:, ::-1], axis=1)[:, ::-1][:, 2:]
    return np.logaddexp(before, after)


def _source(rows: pd.DataFrame) -> Source:
    return open_source(rows, scratch(), Reading())
