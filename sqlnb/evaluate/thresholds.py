"""What flagging the positive class from some probability up would do, and choosing where."""

from decimal import ROUND_FLOOR, Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from sqlnb.core.decision import NEEDS_POSITIVE
from sqlnb.errors import OptionError
from sqlnb.evaluate.curves import Curve
from sqlnb.evaluate.intervals import ratio

COLUMNS = [
    "threshold",
    "flagged",
    "sensitivity",
    "specificity",
    "ppv",
    "npv",
    "lift",
    "net_benefit",
]
_HUNDREDTHS = np.arange(1, 100) / 100
_SLACK = 1e-12  # for sums of weights, which are rounded


def threshold_table(curve: Curve | None) -> pd.DataFrame:
    """At each hundredth of probability, and wherever another 2% of rows or events is flagged."""
    if curve is None:
        return pd.DataFrame(columns=COLUMNS, dtype=float)
    shares = np.arange(2, 101, 2) / 100
    steps = {
        int(step)
        for amounts in (curve.hits, curve.hits + curve.false_alarms)
        for step in np.searchsorted(amounts, shares * amounts[-1] * (1 - _SLACK))
    }
    return results_at(curve, np.union1d(_HUNDREDTHS, [_cut(curve, n) for n in steps - {0}]))


def results_at(curve: Curve, thresholds: np.ndarray) -> pd.DataFrame:
    steps = np.searchsorted(-curve.probabilities, -thresholds, side="right")
    hits, false_alarms = curve.hits[steps], curve.false_alarms[steps]
    events, others = curve.hits[-1], curve.false_alarms[-1]
    flagged, rows = hits + false_alarms, events + others
    is_whole = (flagged == flagged.round()).all()
    odds = ratio(thresholds, np.where(thresholds < 1, 1 - thresholds, np.nan))
    return pd.DataFrame(
        {
            "threshold": thresholds,
            "flagged": flagged.astype("int64") if is_whole else flagged,
            "sensitivity": ratio(hits, events),
            "specificity": ratio(others - false_alarms, others),
            "ppv": ratio(hits, flagged),
            "npv": ratio(others - false_alarms, (others - false_alarms) + (events - hits)),
            "lift": ratio(hits * rows, flagged * events),
            "net_benefit": (hits - odds * false_alarms) / rows,
        }
    )


def choose_threshold(curve: Curve | None, **targets: Any) -> float:
    """The threshold that meets the one target that is given, and does best otherwise."""
    given = {name: value for name, value in targets.items() if value is not None}
    if len(given) != 1:
        raise OptionError("Choose a threshold by one of sensitivity=, specificity= or budget=.")
    [(name, target)] = given.items()
    if not isinstance(target, Real) or not 0 < float(target) <= (np.inf if name == "budget" else 1):
        kind = "a number of rows, or a share below 1" if name == "budget" else "a share, up to 1"
        raise OptionError(f"{name} is {kind}, not {target!r}.")
    if curve is None:
        raise OptionError(NEEDS_POSITIVE)
    if not curve.is_defined and name != "budget":
        raise OptionError(f"To choose by {name}, test on rows of the positive class and of others.")
    target = float(target)
    if name == "sensitivity":
        return _cut(curve, int(np.searchsorted(curve.hits, target * curve.hits[-1] * (1 - _SLACK))))
    if name == "specificity":
        spent = curve.false_alarms
        allowed = (1 - target) * curve.false_alarms[-1]
    else:
        spent = curve.hits + curve.false_alarms
        allowed = target * spent[-1] if target < 1 else target
    steps = int(np.searchsorted(spent, allowed + _SLACK * spent[-1], side="right")) - 1
    if steps == 0:
        first = curve.own[0] + curve.others[0]
        raise OptionError(
            f"No threshold meets {name}={target:g} and flags any row: the highest probability "
            f"alone flags {first:,.0f}, of which {curve.others[0]:,.0f} wrongly. Ask for less."
        )
    return _cut(curve, steps)


def _cut(curve: Curve, steps: int) -> float:
    """The shortest decimal that flags so many steps of a ranking, and no more.

    It lies in the middle half of the gap, so that rounding on another engine moves no row across.
    """
    if steps == len(curve.lowest):
        return 0.0
    upper, lower = curve.lowest[steps - 1], curve.highest[steps]
    margin = (upper - lower) / 4
    top = Decimal(upper - margin)
    for digits in range(17):
        cut = float(top.quantize(Decimal(1).scaleb(top.adjusted() - digits), ROUND_FLOOR))
        if cut > lower + margin:
            return cut
    return float(upper)
