"""What a report leads with: one sentence, and the few metrics that suit the prevalence."""

from typing import NamedTuple

import numpy as np

from sqlnb.evaluate.measures import Measures
from sqlnb.evaluate.notices import WORSE_THAN_NO_MODEL
from sqlnb.present.numbers import decimal, interval, percent
from sqlnb.present.report.decisions import gains

RARE = 0.15  # below this prevalence, accuracy says little
SHORTLISTS = (0.01, 0.05, 0.1, 0.2, 0.3)  # shares of the rows
_RANKING = ((0.9, "very good"), (0.8, "good"), (0.7, "fair"), (0, "weak"))


class Headline(NamedTuple):
    name: str
    value: str
    remark: str


def verdict(result: Measures, positive: str | None) -> str:
    """`positive` is the class of interest, as the report names it."""
    accuracy = (
        f"right for {percent(result.accuracy)} of the rows, against "
        f"{percent(result.baseline['accuracy'])} with no model"
    )
    if positive is None or not can_rank(result):
        return f"The model is {accuracy}{_reservation(result)}."
    if result.intervals["auc"][0] <= 0.5 or result.auc <= 0.5:
        doubt = f"These rows do not show that the model can tell “{positive}” from the rest"
        return f"{doubt}{_reservation(result, 'and')}."
    how = next(words for least, words in _RANKING if result.auc >= least)
    detail = f"it is {accuracy}"
    if _is_rare(result) or result.accuracy < result.baseline["accuracy"] + 0.05:
        flagged, found = _shortlist(result)
        shortlist = f"the {flagged:.0%} of rows that it scores highest"
        detail = f"{shortlist} hold {percent(found, 0)} of the cases"
    return f"The model is {how} at picking out “{positive}”: {detail}{_reservation(result)}."


def can_rank(result: Measures) -> bool:
    """Whether there is a positive class, and rows both of it and of others."""
    return result.prevalence is not None and 0 < result.prevalence < 1


def _reservation(result: Measures, joiner: str = "but") -> str:
    """What is clearly wrong with the probabilities, if anything is."""
    slope, intercept = (result.intervals[f"calibration_{name}"] for name in ("slope", "intercept"))
    faults = {
        "worse than no model’s": any(
            text.startswith(WORSE_THAN_NO_MODEL) for text in result.notices
        ),
        "too extreme": slope[1] < 0.8,
        "too high": intercept[1] < -0.3,
        "too low": intercept[0] > 0.3,
    }
    fault = next((words for words, is_so in faults.items() if is_so), None)
    return f", {joiner} its probabilities are {fault}" if fault else ""


def _is_rare(result: Measures) -> bool:
    return result.prevalence is not None and result.prevalence < RARE


def headlines(result: Measures) -> list[Headline]:
    def headline(name: str, metric: str, *, is_share: bool = True) -> Headline:
        def spell(value: float) -> str:
            return percent(value) if is_share else decimal(value)

        ends = interval(*result.intervals.get(metric, (np.nan, np.nan)), as_percent=is_share)
        remark = f"95% CI {ends}" if ends else ""
        if metric in result.baseline and not (ends and metric == "auc"):
            remark = f"{spell(result.baseline[metric])} with no model"
        return Headline(name, spell(getattr(result, metric)), remark)

    accuracy = headline("Accuracy", "accuracy")
    balanced = headline("Balanced accuracy", "balanced_accuracy")
    sensitivity = headline("Sensitivity", "sensitivity")
    last = [
        headline("ROC AUC", "auc", is_share=False),
        headline("Log loss", "log_loss", is_share=False),
    ]
    prevalence = result.prevalence
    if prevalence is None or not can_rank(result):
        return [accuracy, balanced, *last]
    if prevalence > 1 - RARE:
        return [balanced, sensitivity, headline("Specificity", "specificity"), *last]
    if prevalence >= RARE:
        return [accuracy, sensitivity, headline("Specificity", "specificity"), *last]
    cases = f"{prevalence * result.rows:,.0f} of {result.rows:,} rows"
    first = [
        Headline("Prevalence", percent(prevalence), cases),
        headline("PR AUC", "pr_auc", is_share=False),
    ]
    if result.decision.describe():
        return [*first, sensitivity, headline("Predictive value", "ppv"), *last]
    flagged, found = _shortlist(result)
    lift = f"{found / flagged:.1f} times chance"
    return [*first, Headline(f"Cases in the top {flagged:.0%}", percent(found, 0), lift), *last]


def _shortlist(result: Measures) -> tuple[float, float]:
    """A round share of the rows that could hold every case twice, and the cases that it does."""
    flagged = next((x for x in SHORTLISTS if x >= 2 * (result.prevalence or 0)), SHORTLISTS[-1])
    return flagged, float(np.interp(flagged, *gains(result)))
