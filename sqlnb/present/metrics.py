"""The metrics' names, and their table."""

import pandas as pd

from sqlnb.evaluate.evaluate import Measures
from sqlnb.present.document import Grid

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


def metric_grid(result: Measures) -> Grid:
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
