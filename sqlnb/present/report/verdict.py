"""What a report leads with: one sentence, and the few metrics that suit the prevalence."""

import math
from typing import NamedTuple

import numpy as np

from sqlnb.evaluate.measures import Measures
from sqlnb.evaluate.notices import NEGLIGIBLE_LOSS
from sqlnb.present.numbers import decimal, interval, percent

RARE = 0.15  # below this prevalence, accuracy says little
SHORTLISTS = (0.01, 0.05, 0.1, 0.2, 0.3)  # shares of the rows
_RANKING = ((0.9, "very well"), (0.8, "well"), (0.7, "fairly well"), (0, "only weakly"))


class Headline(NamedTuple):
    name: str
    value: str
    remark: str


def prevalence(result: Measures) -> float:
    """The positive class's share of the evaluated rows."""
    support = result.per_class["support"]
    return float(support[support.index == result.positive].sum() / support.sum())


def gains(result: Measures) -> tuple[np.ndarray, np.ndarray]:
    """The share of all rows that is flagged, and the share of the positive class among them."""
    roc, share = result.roc[result.roc["class"] == result.positive], prevalence(result)
    found = roc["sensitivity"].to_numpy()
    return share * found + (1 - share) * roc["false_positive_rate"].to_numpy(), found


def verdict(result: Measures, positive: str | None) -> str:
    """`positive` is the class of interest, as the report names it."""
    if result.log_loss > result.baseline["log_loss"] * (1 + NEGLIGIBLE_LOSS):
        ending = ", but its probabilities are worse than no model’s."
    else:
        ending = "."
    if positive is None or math.isnan(result.auc):
        return (
            f"The model is right for {percent(result.accuracy)} of the rows, against "
            f"{percent(result.baseline['accuracy'])} with no model{ending}"
        )
    low, _ = result.intervals.get("auc", (result.auc, result.auc))
    if low <= 0.5 or result.auc <= 0.5:
        return f"These rows do not show that the model can tell “{positive}” from the rest."
    how = next(words for least, words in _RANKING if result.auc >= least)
    if prevalence(result) < RARE:
        flagged, found = _shortlist(result)
        detail = (
            f"the {flagged:.0%} of rows that it scores highest hold "
            f"{percent(found, 0)} of the cases"
        )
    else:
        detail = (
            f"it is right for {percent(result.accuracy)} of the rows, against "
            f"{percent(result.baseline['accuracy'])} with no model"
        )
    return f"The model tells “{positive}” from the rest {how}: {detail}{ending}"


def headlines(result: Measures) -> list[Headline]:
    def headline(name: str, metric: str, *, is_share: bool = True) -> Headline:
        def spell(value: float) -> str:
            return percent(value) if is_share else decimal(value)

        ends = interval(*result.intervals.get(metric, (np.nan, np.nan)), as_percent=is_share)
        if metric in ("accuracy", "balanced_accuracy", "log_loss", "pr_auc") or not ends:
            remark = f"{spell(result.baseline.get(metric, np.nan))} with no model"
        else:
            remark = f"95% interval {ends}"
        return Headline(name, spell(getattr(result, metric)), remark)

    accuracy = headline("Accuracy", "accuracy")
    balanced = headline("Balanced accuracy", "balanced_accuracy")
    sensitivity = headline("Sensitivity", "sensitivity")
    last = [
        headline("ROC AUC", "auc", is_share=False),
        headline("Log loss", "log_loss", is_share=False),
    ]
    if result.positive is None or math.isnan(result.auc):
        return [accuracy, balanced, *last]
    if prevalence(result) > 1 - RARE:
        return [balanced, sensitivity, headline("Specificity", "specificity"), *last]
    if prevalence(result) >= RARE:
        return [accuracy, sensitivity, headline("Specificity", "specificity"), *last]
    cases = f"{prevalence(result) * result.rows:,.0f} of {result.rows:,} rows"
    first = [
        Headline("Prevalence", percent(prevalence(result)), cases),
        headline("PR AUC", "pr_auc", is_share=False),
    ]
    if result.decision.describe():
        return [*first, sensitivity, headline("Predictive value", "ppv"), *last]
    flagged, found = _shortlist(result)
    lift = f"{found / flagged:.1f} times chance"
    return [*first, Headline(f"Cases in the top {flagged:.0%}", percent(found, 0), lift), *last]


def _shortlist(result: Measures) -> tuple[float, float]:
    """A round share of the rows that could hold every case twice, and the cases that it does."""
    flagged = next(share for share in SHORTLISTS if share >= 2 * prevalence(result))
    return flagged, float(np.interp(flagged, *gains(result)))
