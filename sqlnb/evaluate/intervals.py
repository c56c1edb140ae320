"""95% intervals, for independent rows and for rows that come in clusters.

A statistic's error is nearly a sum over rows of each one's influence. Summed by cluster, those
give a variance that holds however alike the rows of a cluster are.
"""

from typing import Any, NamedTuple

import numpy as np

Z = 1.959963984540054
_STUDENT_OVER_NORMAL = (0.811001664282, 1.304028900361, 1.440076775902, 1.210364705174, 1)


class Interval(NamedTuple):
    low: float
    high: float


def dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left @ right`, where `right` is a vector. BLAS would leave threads spinning after it."""
    return np.einsum("...i,i", left, right)


def ratio(part: Any, whole: Any) -> Any:
    """NaN where there is nothing to divide by."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.divide(part, whole)


def effective_rows(weight: Any, squares: Any) -> Any:
    """Kish's number of unweighted rows that would say as much as some weighted ones."""
    return ratio(weight**2, squares)


def wilson(share: Any, rows: Any) -> tuple[Any, Any]:
    """The score interval of a proportion."""
    pull = ratio(Z**2, rows)
    centre = share + pull / 2
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = ratio(centre - half, 1 + pull), ratio(centre + half, 1 + pull)
    return np.clip(low, 0, share), np.clip(high, share, 1)


def widening(degrees_of_freedom: Any) -> Any:
    """The factor on a variance by which Z standard deviations give Student's interval."""
    if np.all(degrees_of_freedom > 100):  # Fisher's series is exact to 1e-10, and needs no import
        return np.polyval(_STUDENT_OVER_NORMAL, 1 / degrees_of_freedom) ** 2
    from scipy.special import stdtrit  # which takes a command a tenth of a second

    return (stdtrit(degrees_of_freedom, 0.975) / Z) ** 2


def cluster_variance(influence: np.ndarray, clusters: Any = None) -> Any:
    """From the influence of each cluster, along the first axis, widened for there being few."""
    clusters = len(influence) if clusters is None else clusters
    return widening(clusters - 1) * ratio(clusters, clusters - 1) * (influence**2).sum(axis=0)


def share_influence(parts: np.ndarray, wholes: np.ndarray) -> np.ndarray:
    """Each cluster's influence on sum(parts) / sum(wholes)."""
    total = wholes.sum(axis=0)
    return ratio(parts - wholes * ratio(parts.sum(axis=0), total), total)


def effective_groups(weights: np.ndarray, hashes: int) -> Any:
    """Kish's number of groups, from the weights of the clusters that they were hashed into.

    The fewer the groups, the more those weights differ.
    """
    total = weights.sum(axis=0)
    return effective_rows(total, np.abs((weights**2).sum(axis=0) - total**2 / hashes))


def clustered_rows(parts: np.ndarray, wholes: np.ndarray, rows: Any, hashes: int) -> Any:
    """How many independent rows a proportion over clusters is worth, and at most `rows`.

    A proportion of 0 or 1 cannot show how alike a group's rows are, so each group counts as one.
    """
    share = ratio(parts.sum(axis=0), wholes.sum(axis=0))
    variance = cluster_variance(share_influence(parts, wholes), np.count_nonzero(wholes, axis=0))
    groups = effective_groups(wholes, hashes)
    binomial = share * (1 - share)
    return np.minimum(np.where(binomial > 1e-12, ratio(binomial, variance), groups), rows)


def normal(value: float, variance: float) -> Interval:
    half = Z * np.sqrt(variance)
    return Interval(float(value - half), float(value + half))


def on_logit_scale(share: float, variance: float, rows: float) -> Interval:
    """For a statistic between 0 and 1. Where the rows cannot show its variance, as at either
    end, it is taken for a proportion of `rows`.
    """
    if not 1e-12 < share < 1 - 1e-12 or np.isinf(variance):
        return Interval(*map(float, wilson(np.clip(share, 0, 1), rows)))
    logits = normal(np.log(share / (1 - share)), variance / (share * (1 - share)) ** 2)
    return Interval(*map(float, logistic(np.array(logits))))


def logistic(logits: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(logits / 2)) / 2
