"""The tables by which a decision is made: thresholds, subgroups, and models side by side."""

import shlex
from typing import Any

import numpy as np
import pandas as pd

from sqlnb.core.decision import NEEDS_POSITIVE
from sqlnb.core.specs import MISSING
from sqlnb.evaluate.measures import Measures
from sqlnb.evaluate.thresholds import COLUMNS
from sqlnb.present.document import Document, Grid
from sqlnb.present.metrics import METRIC_NAMES
from sqlnb.present.numbers import interval

THRESHOLDS_SHOWN = 20
SUBGROUPS_SHOWN = 40


def threshold_grid(result: Measures) -> Grid | str:
    """Rows that are evenly spaced along the ROC curve."""
    table = result.thresholds
    if table.empty:
        return NEEDS_POSITIVE
    along = (table["specificity"].fillna(0) - table["sensitivity"].fillna(0)).to_numpy()
    marks = np.linspace(along[0], along[-1], THRESHOLDS_SHOWN + 1, endpoint=False)[1:]
    places = np.unique(np.searchsorted(along, marks).clip(max=len(table) - 1))
    return _threshold_rows(table.iloc[places].to_dict("records"))


def describe_threshold(chosen: dict[str, Any], positive: Any) -> list[str | Grid]:
    flags = f"--positive {shlex.quote(str(positive))} --threshold {chosen['threshold']!r}"
    return [_threshold_rows([chosen]), f"To use this threshold: sqlnb configure {flags}"]


def _threshold_rows(rows: list[dict[Any, Any]]) -> Grid:
    cells = [
        [repr(row["threshold"]), round(row["flagged"]), *map(row.get, COLUMNS[2:])] for row in rows
    ]
    return Grid([name.replace("_", " ") for name in COLUMNS], cells)


def subgroup_grid(result: Measures) -> Grid:
    """The largest subgroups, if there are too many to show."""
    table = result.subgroups
    if len(table) > SUBGROUPS_SHOWN:
        table = table.sort_values("rows", ascending=False, kind="stable")
    names = list(table.columns[: len(result.by)])
    if result.positive is None:
        shown = {"accuracy": "accuracy", "log_loss": "log loss"}
    else:
        shown = {"sensitivity": "sensitivity", "ppv": "ppv", "calibration_intercept": "intercept"}
    rows = [
        [
            *(MISSING if pd.isna(row[name]) else str(row[name]) for name in names),
            row["rows"],
            row["auc"],
            interval(row["auc_low"], row["auc_high"]),
            *(row[name] for name in shown),
        ]
        for row in table.to_dict("records")
    ]
    return Grid([*names, "rows", "ROC AUC", "95% interval", *shown.values()], rows, SUBGROUPS_SHOWN)


def describe_comparison(table: pd.DataFrame, against: str | None) -> Document:
    against = table["method"][0] if against is None else against
    records = table.to_dict("records")
    metrics = ("accuracy", "log_loss", "auc")
    titles = [METRIC_NAMES[name] for name in metrics]
    values = [[row["method"], *map(row.get, metrics), f"{row['seconds']:.1f}"] for row in records]
    differences = [
        [
            row["method"],
            *(interval(row[f"{m}_difference_low"], row[f"{m}_difference_high"]) for m in metrics),
        ]
        for row in records
        if row["method"] != against
    ]
    return Document(
        "Comparison",
        [
            Grid(["method", *titles, "seconds"], values),
            Grid([f"minus {against}, 95% interval", *titles], differences),
        ],
    )
