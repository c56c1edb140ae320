"""What a report offers for a decision: the gains, the choice of a threshold, and subgroups."""

import numpy as np
import pandas as pd

from sqlnb.core.specs import MISSING
from sqlnb.evaluate.measures import Measures
from sqlnb.evaluate.outcomes import PROPORTIONS
from sqlnb.present.charts import Axis, Chart, Series, lines
from sqlnb.present.document import Grid
from sqlnb.present.numbers import decimal, interval, percent
from sqlnb.present.report.privacy import nameable_groups

ROUND_THRESHOLDS = (
    1e-4,
    2e-4,
    5e-4,
    0.001,
    0.002,
    0.005,
    0.01,
    0.02,
    0.05,
    0.1,
    0.2,
    0.3,
    0.5,
    0.7,
    0.9,
)
MOST_SUBGROUPS = 50


def gains(result: Measures) -> tuple[np.ndarray, np.ndarray]:
    """The share of all rows that is flagged, and the share of the positive class among them."""
    roc = result.roc[result.roc["class"] == result.positive]
    share = result.prevalence
    found = roc["sensitivity"].to_numpy()
    return share * found + (1 - (share or 0)) * roc["false_positive_rate"].to_numpy(), found


def gains_curve(result: Measures, positive: str) -> Chart:
    return lines(
        "Gains",
        "What is found by taking the highest scores first. The diagonal is chance.",
        [Series("chance", [0, 1], [0, 1], "reference"), Series("model", *gains(result))],
        Axis.of_shares("share of all rows that is flagged"),
        Axis.of_shares(f"share of “{positive}” that is found"),
    )


def decision_curve(result: Measures, prevalence: float) -> Chart:
    """Net benefit, over the thresholds that are plausible at this prevalence."""
    thresholds = np.linspace(0, min(20 * prevalence, 0.9), 91)
    benefit = np.array([result.at_threshold(threshold)["net_benefit"] for threshold in thresholds])
    of_all = prevalence - (1 - prevalence) * thresholds / (1 - thresholds)
    floor = -0.2 * prevalence
    return lines(
        "Decision curve",
        "Cases found, less false alarms at the threshold’s odds. The model helps where it is above "
        "both the other curve and zero.",
        [
            Series("flag none", thresholds[[0, -1]], [0, 0], "reference"),
            Series(
                "follow the model", thresholds, 100 * np.where(benefit < floor, np.nan, benefit)
            ),
            Series("flag every row", thresholds, 100 * np.where(of_all < floor, np.nan, of_all)),
        ],
        Axis.of_shares("threshold", thresholds[-1]),
        Axis("net benefit for each 100 rows", 100 * floor, 105 * prevalence),
    )


def threshold_table(result: Measures, prevalence: float) -> Grid:
    """At round numbers, since any other threshold is some row's own score."""
    plausible = [threshold for threshold in ROUND_THRESHOLDS if threshold >= prevalence / 5]
    rows = [
        [
            f"{row['threshold']:g}",
            round(row["flagged"]),
            *(percent(row[name]) for name in PROPORTIONS),
            f"{row['lift']:,.1f}",
        ]
        for row in map(result.at_threshold, plausible)
        if row["flagged"] > 0
    ]
    names = ["threshold", "rows flagged", "sensitivity", "specificity", "PPV", "NPV", "lift"]
    return Grid(names, rows, most=None)


def subgroup_table(result: Measures) -> tuple[Grid, int]:
    """The largest that may be named, and how many others there are."""
    table = result.subgroups
    keys = list(table.columns[: len(result.by)])
    shown = table[nameable_groups(table[keys], table["rows"])]
    shown = shown.nlargest(MOST_SUBGROUPS, "rows").sort_index()
    shares = {"accuracy": "accuracy"}
    if result.positive is not None:
        shares = {"prevalence": "prevalence", "sensitivity": "sensitivity", "ppv": "PPV"}
    rows = [
        [
            ", ".join(MISSING if pd.isna(row[key]) else str(row[key]) for key in keys),
            row["rows"],
            *(percent(row[name]) for name in shares),
            decimal(row["auc"]),
            interval(row["auc_low"], row["auc_high"]),
            decimal(row["log_loss"]),
        ]
        for row in shown.to_dict("records")
    ]
    names = [", ".join(result.by), "rows", *shares.values(), "ROC AUC", "95% interval", "log loss"]
    return Grid(names, rows, most=None), len(table) - len(shown)
