"""The rows of a model's tables."""

import json
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from sqlnb.core.scorecard import IMPOSSIBLE, Density, Scorecard, Table
from sqlnb.core.snapshot import Snapshot
from sqlnb.count.batch import Batch
from sqlnb.methods import method_of
from sqlnb.score.cells import cell_rows
from sqlnb.store.encoding import encode
from sqlnb.store.nodes import node_rows, without_splits

FORMAT_VERSION = 2
MAKER = "sqlnb"
SUMMARY_TABLES = (
    *("info", "features", "classes", "counts", "rules"),
    *("log_probabilities", "cells", "parameters", "nodes"),
)
LEDGER_TABLES = ("batches", "moments", "batch_counts", "fingerprints")
TABLES = SUMMARY_TABLES + LEDGER_TABLES


def summary_rows(card: Scorecard, revision: str) -> dict[str, pd.DataFrame]:
    structure = card.structure
    decision = card.snapshot.decision
    info = {
        "made_by": MAKER,
        "format_version": FORMAT_VERSION,
        "revision": revision,
        "method": card.snapshot.settings.method,
        "target": structure.target.name,
        "label_type": structure.target.sql_type,
        "rows": card.snapshot.tally.rows,
        "settings": encode(card.snapshot.settings),
        "structure": encode(replace(structure, features=())),
        "link": card.link,
        "positive": decision.positive,
        "threshold": decision.threshold,
        "costs": None if decision.costs is None else json.dumps(decision.costs, ensure_ascii=False),
    }
    features = feature_rows(card).assign(
        specification=[encode(without_splits(feature)) for feature in structure.features]
    )
    return {
        "info": pd.DataFrame([info]),
        "features": features,
        "classes": class_rows(card),
        "counts": card.snapshot.tally.counts,
        "log_probabilities": _log_probability_rows(card),
        "cells": cell_rows(card),
        "parameters": _parameter_rows(card),
        "nodes": node_rows(structure.forest),
        "rules": rule_rows(card.snapshot),
    }


def feature_rows(card: Scorecard) -> pd.DataFrame:
    features = card.structure.features
    reasons = {choice.name: choice.reason for choice in card.structure.choices}
    weights = card.weights or {}
    return pd.DataFrame({
        "position": np.arange(1, len(features) + 1),
        "feature": [feature.name for feature in features],
        "kind": [feature.kind for feature in features],
        "reason": [reasons.get(feature.name, "") for feature in features],
        "weight": [float(np.mean(weights.get(feature.name, 1))) for feature in features],
    })  # fmt: skip


def class_rows(card: Scorecard) -> pd.DataFrame:
    classes = card.classes
    sizes = card.snapshot.tally.classes
    rows = dict(zip(sizes["class"], sizes["n"]))
    return pd.DataFrame({
        "position": np.arange(1, len(classes) + 1),
        "class": classes,
        "n": [rows[label] for label in classes],
        "weight": card.snapshot.tally.class_weights(classes),
        "prior": card.priors,
        "output_column": list(card.snapshot.outputs.values()),
        "label_text": classes,
        "intercept": _with_infinities(card.intercepts),
        "adjustment": card.offsets,
    })  # fmt: skip


def _log_probability_rows(card: Scorecard) -> pd.DataFrame:
    """A row for each value and class; and one with a NULL value, if unseen values score."""
    tables = [term for term in card.terms if isinstance(term, Table)]
    if not tables:
        return pd.DataFrame()
    classes = np.array(card.classes, dtype=object)
    sizes = [len(table.values) + bool(table.scores[-1].any()) for table in tables]

    def flat(parts: Sequence[Table]) -> np.ndarray:
        scores = [table.scores[:size].ravel() for table, size in zip(parts, sizes)]
        return _with_infinities(np.concatenate(scores))

    values = np.concatenate([np.append(t.values, [None])[:size] for t, size in zip(tables, sizes)])
    names = np.array([table.feature.name for table in tables], dtype=object)
    texts = {
        "feature": names.repeat(np.multiply(sizes, len(classes))),
        "value": values.repeat(len(classes)),
        "class": np.tile(classes, len(values)),
    }
    columns = {name: pd.Series(text, dtype=object, copy=False) for name, text in texts.items()}
    numbers = {"log_probability": flat(card.estimates), "score": flat(tables)}
    return pd.DataFrame(columns | numbers, copy=False)


def _parameter_rows(card: Scorecard) -> pd.DataFrame:
    rows = [
        (term.feature.name, label, term.feature.distribution, mean, variance, term.weight)
        for term in card.terms
        if isinstance(term, Density) and term.weight
        for label, mean, variance in zip(card.classes, term.means, term.variances)
    ]
    return pd.DataFrame(
        rows, columns=["feature", "class", "distribution", "mean", "variance", "weight"]
    )


def _with_infinities(logs: np.ndarray) -> np.ndarray:
    return np.where(np.abs(logs) > -IMPOSSIBLE, np.copysign(np.inf, logs), logs)


def rule_rows(snapshot: Snapshot) -> pd.DataFrame:
    """Each rule, or each leaf of a single tree, with the class that it points to."""
    total = snapshot.tally.classes["weight"].sum()
    rows = []
    for name, text, weights, _ in method_of(snapshot).rules(snapshot):
        best = weights.max()
        weight = weights.sum()
        label = snapshot.classes[weights.argmax()] if weight else None
        rows.append((name, text, label, weight, best / total, best / weight if weight else None))
    return pd.DataFrame(
        rows, columns=["feature", "rule", "class", "weight", "support", "confidence"]
    )


def ledger_rows(batch: Batch) -> dict[str, pd.DataFrame]:
    entry = {
        "rows": batch.tally.rows,
        "unlabelled": batch.unlabelled,
        "learned_at": batch.learned_at,
        "pooled_into": batch.pooled_into,
        "fully_fingerprinted": batch.fully_fingerprinted,
    }
    return {
        "batches": pd.DataFrame([entry]),
        "moments": batch.tally.moments,
        # A class's totals are the rows without a feature.
        "batch_counts": pd.concat([batch.tally.counts, batch.tally.classes]),
        "fingerprints": batch.fingerprints,
    }
