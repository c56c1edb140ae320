"""Whether probabilities mean what they say: by bins, and as a slope and an intercept."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sqlnb.evaluate.curves import Curve
from sqlnb.evaluate.intervals import (
    cluster_variance,
    clustered_rows,
    dot,
    effective_rows,
    logistic,
    wilson,
)
from sqlnb.evaluate.totals import LEAST_PROBABILITY

BINS = 10
MOST_ITERATIONS = 100


def calibration_error(curve: Curve) -> float:
    """Over the tenths of probability, how far the expected and the true shares differ in all."""
    given = curve.probabilities
    weight = curve.own + curve.others
    tenths = np.ceil(given * 10).clip(min=1).astype(int)
    return float(np.abs(np.bincount(tenths, weight * given - curve.own)).sum() / weight.sum())


def calibration_bins(curve: Curve, clusters: Curve | None, hashes: int) -> pd.DataFrame:
    """The mean probability given and the share that came true, from the lowest bin up.

    Each bin holds about a tenth of the expected events and non-events together, with the two
    given equal say. So for a rare outcome the few rows of high risk get several bins.
    """
    given = curve.probabilities
    weight = curve.own + curve.others
    events, others = weight * given, weight * (1 - given)
    size = events / (events.sum() or 1) + others / (others.sum() or 1)
    middles = 1 - (size.cumsum() - size / 2) / size.sum()
    bins = np.unique(np.floor(middles * BINS).clip(0, BINS - 1), return_inverse=True)[1]
    totals = np.bincount(bins, weight)
    observed = (np.bincount(bins, curve.own) / totals).clip(max=1)
    rows = effective_rows(totals, np.bincount(bins, curve.own_squares + curve.other_squares))
    if clusters is not None:
        rows = rows * _worth_of_a_row(clusters, curve, bins, hashes)
    low, high = wilson(observed, rows)
    predicted = np.bincount(bins, weight * given) / totals
    return pd.DataFrame(
        {"predicted": predicted, "observed": observed, "weight": totals, "low": low, "high": high}
    )


def _worth_of_a_row(clusters: Curve, curve: Curve, bins: np.ndarray, hashes: int) -> np.ndarray:
    """In each bin, as a share of an independent one. The clusters' steps may be the coarser."""
    worth = []
    for number in range(bins.max() + 1):
        low, high = curve.lowest[bins == number].min(), curve.highest[bins == number].max()
        inside = 1.0 * ((clusters.highest >= low) & (clusters.lowest <= high))
        squares = dot(inside, clusters.own_squares + clusters.other_squares)
        parts, wholes = (clusters.by_cluster(inside, x).to_numpy() for x in (0 * inside, inside))
        rows = effective_rows(wholes.sum(), squares)
        worth.append(clustered_rows(parts, wholes, rows, hashes) / rows)
    return np.array(worth)


@dataclass(frozen=True)
class Recalibration:
    """A logistic regression of the outcome on the logit of its probability.

    Either the slope is fitted, along with an intercept, or it is held at 1 and the intercept is.
    """

    fits_slope: bool
    coefficients: np.ndarray  # NaN where the likelihood has no maximum

    @classmethod
    def of(cls, curve: Curve, *, fits_slope: bool) -> "Recalibration":
        logits = _logits(curve)
        if not curve.is_defined or (fits_slope and not _overlap(logits, curve)):
            return cls(fits_slope, np.full(1 + fits_slope, np.nan))
        design, offset = _design(logits, fits_slope)
        return cls(fits_slope, _maximise(design, offset, curve.own, curve.others))

    @property
    def value(self) -> float:
        return float(self.coefficients[-1])

    def variance(self, curve: Curve, is_clustered: bool) -> float:
        """The sandwich estimate, which holds even if the true relation is not logistic."""
        if np.isnan(self.value):
            return np.nan
        design, offset = _design(_logits(curve), self.fits_slope)
        fitted = logistic(dot(design, self.coefficients) + offset)
        weight = curve.own + curve.others
        leverage = dot(design, np.linalg.pinv(_information(design, fitted, weight))[-1])
        of_own, of_others = leverage * (1 - fitted), -leverage * fitted
        if is_clustered:
            influence = curve.by_cluster(of_own, of_others).to_numpy()
            return float(cluster_variance(influence - influence.mean()))
        return float(dot(curve.own_squares, of_own**2) + dot(curve.other_squares, of_others**2))


def _logits(curve: Curve) -> np.ndarray:
    given = curve.probabilities.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    return np.log(given) - np.log1p(-given)


def _overlap(logits: np.ndarray, curve: Curve) -> bool:
    """If one cut parts the class from the others, a steeper slope always fits better."""
    own, others = logits[curve.own > 0], logits[curve.others > 0]
    return bool(own.min() < others.max() - 1e-9 and others.min() < own.max() - 1e-9)


def _design(logits: np.ndarray, fits_slope: bool) -> tuple[np.ndarray, np.ndarray | float]:
    ones = np.ones(len(logits))
    return (np.array([ones, logits]).T, 0.0) if fits_slope else (ones[:, None], logits)


def _information(design: np.ndarray, fitted: np.ndarray, weight: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ik", design * (weight * fitted * (1 - fitted))[:, None], design)


def _maximise(
    design: np.ndarray, offset: np.ndarray | float, own: np.ndarray, others: np.ndarray
) -> np.ndarray:
    """Newton's method, with each step halved until it helps."""
    weight = own + others

    def loss(coefficients: np.ndarray) -> float:
        logits = dot(design, coefficients) + offset
        return float(dot(weight, np.logaddexp(0, logits)) - dot(own, logits))

    coefficients = np.zeros(design.shape[1])
    least = loss(coefficients)
    for _ in range(MOST_ITERATIONS):
        fitted = logistic(dot(design, coefficients) + offset)
        damping = 1e-12 * weight.sum() * np.eye(len(coefficients))
        gradient = dot(design.T, own - weight * fitted)
        step = np.linalg.solve(_information(design, fitted, weight) + damping, gradient)
        while np.abs(step).max() > 1e-6 and (tried := loss(coefficients + step)) > least:
            step /= 2
        coefficients += step
        if np.abs(step).max() <= 1e-6:
            return coefficients
        least = tried
    return np.full(len(coefficients), np.nan)
