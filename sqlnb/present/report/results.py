"""A report's charts and tables of the results: mistakes, ranking and calibration."""

import numpy as np
import pandas as pd

from sqlnb.evaluate.measures import Measures
from sqlnb.evaluate.outcomes import PROPORTIONS
from sqlnb.present.charts import Axis, Chart, Series, bars, heat, lines
from sqlnb.present.document import Grid
from sqlnb.present.numbers import interval, percent
from sqlnb.present.report.by_value import MOST_CLASSES_DRAWN
from sqlnb.present.report.privacy import LEAST_ROWS, RARE_CLASSES, Disclosure

MOST_CLASSES_AT_A_GLANCE = 8
MOST_MISTAKES = 10
MOST_CURVES = 100
_CHANCE = Series("chance", [0, 1], [0, 1], "reference")


def confusions(result: Measures, shown: Disclosure) -> list[Chart]:
    """The matrix; and before it, where it is too large to read at a glance, its worst cells."""
    names = np.array([shown.class_name(label) for label in result.confusion.index], dtype=object)
    pooled = result.confusion.groupby(names, sort=False).sum().T.groupby(names, sort=False).sum().T
    errors = pooled.mask(np.eye(len(pooled), dtype=bool), 0)
    worst = errors.stack().nlargest(MOST_MISTAKES)
    worst = worst[worst > 0]
    if len(pooled) <= MOST_CLASSES_AT_A_GLANCE or worst.empty:
        return [_matrix(pooled, errors)]
    labels = [f"{actual} → {predicted}" for actual, predicted in worst.index]
    note = "Rows of the first class that were taken for the second."
    mistakes = bars("Commonest mistakes", note, labels, {"rows": worst.to_numpy()}, _whole)
    return [mistakes, _matrix(pooled, errors)]


def _matrix(whole: pd.DataFrame, errors: pd.DataFrame) -> Chart:
    involved = (errors.sum(axis=0) + errors.sum(axis=1)).to_numpy()
    drawn = np.sort(np.argsort(-involved, kind="stable")[:MOST_CLASSES_DRAWN])
    counts = whole.to_numpy()[np.ix_(drawn, drawn)]
    note = "Actual classes down, predictions across. The shade is the share of the actual class."
    if len(drawn) < len(whole):
        note += f" These are the {len(drawn)} classes with the most mistakes."
    texts = [[_whole(n) if n or len(drawn) <= 5 else "" for n in row] for row in counts]
    shares = counts / whole.to_numpy()[drawn].sum(axis=1, keepdims=True).clip(min=1e-300)
    labels = list(whole.index[drawn])
    return heat("Confusion matrix", note, labels, labels, shares, texts)


def roc(result: Measures, shown: Disclosure) -> Chart | None:
    curves = [
        Series(str(label), points["false_positive_rate"], points["sensitivity"])
        for label, points in result.roc.groupby("class", sort=False)
        if shown.class_name(label) != RARE_CLASSES
    ]
    if not curves:
        return None
    each = "Each class against the rest." if len(curves) > 1 else "One point for each threshold."
    return lines(
        "ROC curves" if len(curves) > 1 else "ROC curve",
        f"{each} The diagonal is chance.",
        [_CHANCE, *curves[:MOST_CURVES]],
        Axis.of_shares("1 − specificity"),
        Axis.of_shares("sensitivity"),
    )


def calibration(result: Measures, positive: str | None) -> Chart | None:
    """The axes end just past the highest point, so that a rare outcome fills them."""
    bins = result.calibration
    bins = bins[bins["weight"] / bins["weight"].sum() * result.rows > LEAST_ROWS - 1e-6]
    if bins.empty:
        return None
    ends = bins[["low", "high"]].to_numpy()
    highest = bins[["predicted", "observed"]].to_numpy().max()
    top = 1.15 * highest if 0 < highest < 0.7 else 1
    subject = "the prediction" if positive is None else f"“{positive}”"
    return lines(
        "Calibration",
        "On the diagonal, probabilities mean what they say. Bars are 95% intervals.",
        [
            Series("perfect", [0, top], [0, top], "reference"),
            Series("observed", bins["predicted"], bins["observed"], "dots", ends),
        ],
        Axis.of_shares(f"probability given to {subject}", top),
        Axis.of_shares("share that came true", top),
    )


def class_table(result: Measures, shown: Disclosure) -> Grid:
    rows = [
        [str(label), round(row["support"]), *(_with_interval(row, name) for name in PROPORTIONS)]
        for label, row in result.per_class.iterrows()
        if shown.class_name(label) != RARE_CLASSES
    ]
    return Grid(["class", "rows", "sensitivity", "specificity", "PPV", "NPV"], rows, most=None)


def _with_interval(row: pd.Series, name: str) -> str:
    ends = interval(row[f"{name}_low"], row[f"{name}_high"], as_percent=True)
    return percent(row[name], 0) + (f" ({ends})" if ends else "")


def _whole(number: float) -> str:
    return f"{number:,.0f}"
