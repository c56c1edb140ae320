"""The metrics' names, and their table."""

import pandas as pd

from sqlnb.evaluate.measures import Measures
from sqlnb.present.document import Grid
from sqlnb.present.numbers import interval

METRIC_NAMES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "kappa": "kappa",
    "auc": "ROC AUC",
    "pr_auc": "PR AUC",
    "log_loss": "log loss",
    "brier": "Brier score",
    "calibration_error": "calibration error",
    "calibration_slope": "calibration slope",
    "calibration_intercept": "calibration intercept",
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "ppv": "positive predictive value",
    "npv": "negative predictive value",
    "f1": "F1",
}


def metric_grid(result: Measures) -> Grid:
    folds = pd.DataFrame(getattr(result, "folds", ()))
    rows = []
    for name, title in METRIC_NAMES.items():
        ends = interval(*result.intervals[name]) if name in result.intervals else ""
        row = [title, getattr(result, name), ends, result.baseline.get(name)]
        if len(folds) > 1:
            row.append(folds[name].std() if name in folds else None)
        rows.append(row)
    return Grid(
        ["metric", "value", "95% interval", "no model", *["fold sd"] * (len(folds) > 1)], rows
    )
