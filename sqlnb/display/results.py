"""An evaluation in words."""

from typing import Any

import pandas as pd

from sqlnb.display import Document, Grid
from sqlnb.evaluation.evaluate import Evaluation

METRIC_NAMES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "kappa": "kappa",
    "auc": "ROC AUC",
    "pr_auc": "PR AUC",
    "log_loss": "log loss",
    "brier": "Brier score",
    "calibration_error": "calibration error",
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "ppv": "positive predictive value",
    "npv": "negative predictive value",
    "f1": "F1",
}
MOST_CLASSES_IN_A_MATRIX = 8


def metric_grid(result: Evaluation) -> Grid:
    folds = getattr(result, "folds", ())
    rows = []
    for name, value in result.metrics.items():
        low, high = result.intervals.get(name, (None, None))
        interval = "" if pd.isna(low) else f"{low:.3f} to {high:.3f}"
        spread = [pd.DataFrame(folds)[name].std()] if len(folds) > 1 else []
        rows.append([METRIC_NAMES[name], value, interval, result.baseline.get(name), *spread])
    return Grid(
        ["metric", "value", "95% interval", "no model", *["fold sd"] * (len(folds) > 1)], rows
    )


def describe_evaluation(result: Evaluation) -> Document:
    scheme, labels = getattr(result, "scheme", None), list(map(str, result.confusion.index))
    title = f"Cross-validation ({scheme})" if scheme else "Evaluation"
    focus = (
        "Class metrics are means over the classes."
        if result.positive is None
        else f'The positive class is "{result.positive}".'
    )
    parts: list[str | Grid] = [
        f"{focus} {result.decision.describe() or ''}".strip(),
        metric_grid(result),
    ]
    if len(labels) <= MOST_CLASSES_IN_A_MATRIX:
        cells = result.confusion.round().astype("int64").to_numpy().tolist()
        parts.append(
            Grid(
                ["actual \\ predicted", *labels],
                [[label, *row] for label, row in zip(labels, cells)],
            )
        )
    if len(labels) > 2:
        shown = ["sensitivity", "specificity", "ppv", "npv", "f1"]
        table = zip(labels, result.per_class["support"], result.per_class[shown].to_numpy())
        parts.append(
            Grid(
                ["class", "rows", *shown],
                [[label, round(n), *row] for label, n, row in table],
                most=50,
            )
        )
    return Document(f"{title} on {result.rows:,} rows", parts, result.notices)


def evaluation_facts(result: Evaluation) -> dict[str, Any]:
    """What `--json` prints of an evaluation."""
    facts = {
        "rows": result.rows,
        "positive": result.positive,
        "threshold": result.decision.threshold,
        **result.metrics,
    }
    for name in (
        "intervals",
        "baseline",
        "missing_share",
        "unseen_share",
        "notices",
        "scheme",
        "folds",
    ):
        if hasattr(result, name):
            facts[name] = getattr(result, name)
    confusion = {
        "classes": list(result.confusion.index),
        "counts": result.confusion.to_numpy().tolist(),
    }
    tables = {"per_class": result.per_class.reset_index(), "calibration": result.calibration}
    return facts | {"confusion": confusion} | tables
