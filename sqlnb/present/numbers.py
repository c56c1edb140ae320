"""Numbers for people: with as few digits as keep them distinct, and never falsely 0% or 100%."""

import math

NOTHING = "–"
MOST_DECIMALS = 6


def percent(share: float, decimals: int = 1) -> str:
    if math.isnan(share):
        return NOTHING
    if 0 < share < 1e-5:
        return "< 0.001%"
    if 0 < 1 - share < 1e-5:
        return "> 99.999%"
    return f"{share:.{max(decimals, _decimals_to_tell(100 * share, 0, 100))}%}"


def decimal(number: float) -> str:
    """Three decimals, or as many as show two digits of a small number."""
    if not math.isfinite(number):
        return NOTHING if math.isnan(number) else "∞"
    decimals = max(3, _decimals_to_tell(number, 0) + 1)
    return f"{number:.{decimals if decimals <= MOST_DECIMALS else 3}f}"


def signed(evidence: float) -> str:
    return f"{evidence:+z.2f}".replace("-", "−").replace("inf", "∞")


def interval(low: float, high: float, *, as_percent: bool = False) -> str:
    """Such as "5.8% to 6.1%", with enough decimals for the two ends to differ."""
    scale, sign, least = (100, "%", 0) if as_percent else (1, "", 3)
    low, high = scale * low, scale * high
    if not 10**-MOST_DECIMALS < high - low < math.inf:  # undefined, or of no width
        return ""
    decimals = max(least, math.ceil(-math.log10((high - low) / 2)))
    return f"{low:.{decimals}f}{sign} to {high:.{decimals}f}{sign}"


def _decimals_to_tell(number: float, *ends: float) -> int:
    """How many it takes for a number not to round to one of the ends."""
    gap = min(abs(number - end) for end in ends)
    return 0 if gap == 0 else max(math.ceil(-math.log10(gap) - 1e-9), 0)
