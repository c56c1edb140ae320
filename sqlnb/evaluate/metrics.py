"""Metrics and their intervals, from an evaluation's totals."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import pandas as pd

from sqlnb.evaluate.calibration import Recalibration, calibration_bins, calibration_error
from sqlnb.evaluate.clusters import Clusters
from sqlnb.evaluate.curves import PREDICTED, Curve, curves_of
from sqlnb.evaluate.intervals import (
    Interval,
    cluster_variance,
    clustered_rows,
    effective_rows,
    normal,
    on_logit_scale,
    ratio,
    wilson,
)
from sqlnb.evaluate.outcomes import PROPORTIONS, Outcomes
from sqlnb.evaluate.totals import LEAST_PROBABILITY, Totals

SCALARS = (
    *("accuracy", "balanced_accuracy", "kappa", "auc", "pr_auc", "log_loss", "brier"),
    *("calibration_error", *PROPORTIONS, "f1"),
)


class Metrics:
    """Totals that cover each row `repeats` times count it once.

    If `is_grouped`, intervals take each cluster for one observation.
    """

    def __init__(
        self,
        totals: Totals,
        classes: list[str],
        positive: int | None,
        *,
        repeats: int = 1,
        is_grouped: bool = False,
    ) -> None:
        self.classes = classes
        self.positive = positive
        self.is_grouped = is_grouped
        # The model's classes, and then any that only the test rows have.
        self.labels = [*classes, *sorted(set(totals.outcomes["label"]) - set(classes))]
        self._outcomes = Outcomes(totals.outcomes, self.labels, repeats)
        self._shares = self._outcomes.shares("weight")
        self._curves = curves_of(totals.whole, repeats)
        self._totals = totals
        self.rows = round(self._outcomes.total("n"))
        self.total = self._outcomes.total("weight")

    @cached_property
    def clusters(self) -> Clusters:
        return Clusters(self._totals, self.labels, self._judged_classes)

    @property
    def curves(self) -> dict[int, Curve]:
        """By class. With two classes, there is only the positive one's."""
        return {klass: curve for klass, curve in self._curves.items() if klass != PREDICTED}

    @cached_property
    def confusion(self) -> np.ndarray:
        return self._outcomes.confusion()

    @property
    def _judged_classes(self) -> list[int]:
        """Those whose AUC is, or is averaged into, the one that is reported."""
        chosen = self.curves if self.positive is None else [self.positive]
        return [klass for klass in chosen if self._curves[klass].is_defined]

    @property
    def _calibrated_class(self) -> int:
        return PREDICTED if self.positive is None else self.positive

    # Values

    @cached_property
    def _by_class(self) -> dict[str, np.ndarray]:
        shares = self._shares
        table = {"support": shares["sensitivity"].whole}
        table |= {name: ratio(*shares[name]) for name in PROPORTIONS}
        table["f1"] = ratio(2 * shares["ppv"].part, shares["ppv"].whole + table["support"])
        table["auc"], table["pr_auc"] = np.full((2, len(self.labels)), np.nan)
        for klass, curve in self.curves.items():
            table["auc"][klass] = curve.auc
            table["pr_auc"][klass] = curve.average_precision
        if len(self.curves) == 1 and len(self.labels) == 2:
            table["auc"][:] = np.fmax.reduce(table["auc"])
        return table

    def per_class(self) -> pd.DataFrame:
        table = dict(self._by_class)
        for name in PROPORTIONS:
            table[f"{name}_low"], table[f"{name}_high"] = self._share_intervals[name]
        return pd.DataFrame(table)

    @cached_property
    def scalars(self) -> dict[str, float]:
        """Of the positive class where there is one, and otherwise the mean over classes."""
        shares = self._shares
        accuracy = float(ratio(*shares["accuracy"]))
        chance = shares["sensitivity"].whole @ shares["ppv"].whole / self.total**2
        found = {
            "accuracy": accuracy,
            "balanced_accuracy": _mean(self._by_class["sensitivity"]),
            "kappa": ratio(accuracy - chance, 1 - chance),
            "log_loss": self._outcomes.total("log_loss") / self.total,
            "brier": self._outcomes.total("brier") / self.total / self._brier_scale,
            "calibration_error": calibration_error(self._curves[self._calibrated_class]),
        }
        for name, values in self._by_class.items():
            found[name] = _mean(values) if self.positive is None else values[self.positive]
        return {name: float(found[name]) for name in SCALARS}

    @property
    def prevalence(self) -> float | None:
        if self.positive is None:
            return None
        return float(self._by_class["support"][self.positive] / self.total)

    @cached_property
    def recalibrations(self) -> dict[str, Recalibration]:
        curve = self._curves[self._calibrated_class]
        return {
            "calibration_slope": Recalibration.of(curve, fits_slope=True),
            "calibration_intercept": Recalibration.of(curve, fits_slope=False),
        }

    def calibration(self) -> pd.DataFrame:
        klass = self._calibrated_class
        clusters = self.clusters.curves[klass] if self.is_grouped else None
        return calibration_bins(self._curves[klass], clusters, self._totals.hashes)

    def baseline(self, priors: np.ndarray) -> dict[str, float]:
        """The results of no model: the priors for every row, and always the likeliest class."""
        shares = self._by_class["support"] / self.total
        given = np.append(priors, np.zeros(len(shares) - len(priors)))
        return {
            "accuracy": float(shares[given.argmax()]),
            "balanced_accuracy": float((shares[given.argmax()] > 0) / (shares > 0).sum()),
            "kappa": 0.0,
            "auc": 0.5,
            "pr_auc": float(
                shares[shares > 0].mean() if self.positive is None else shares[self.positive]
            ),
            "log_loss": float(-shares @ np.log(given.clip(min=LEAST_PROBABILITY))),
            "brier": float(given @ given - 2 * shares @ given + 1) / self._brier_scale,
        }

    @property
    def _brier_scale(self) -> int:
        return 2 if len(self.classes) == 2 else 1  # by custom, two classes count as one error

    # Intervals

    def intervals(self) -> dict[str, Interval]:
        found = {"accuracy": Interval(*map(float, self._share_intervals["accuracy"]))}
        found["auc"] = self._auc_interval()
        for name in PROPORTIONS if self.positive is not None else ():
            found[name] = Interval(
                *(float(end[self.positive]) for end in self._share_intervals[name])
            )
        curves = self.clusters.curves if self.is_grouped else self._curves
        for name, fit in self.recalibrations.items():
            found[name] = normal(
                fit.value, fit.variance(curves[self._calibrated_class], self.is_grouped)
            )
        return found

    @cached_property
    def _share_intervals(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        squares = self._outcomes.shares("squares")
        by_cluster = self.clusters.shares if self.is_grouped else {}
        found = {}
        for name, share in self._shares.items():
            rows = effective_rows(share.whole, squares[name].whole)
            if self.is_grouped:
                rows = clustered_rows(*by_cluster[name], rows, self._totals.hashes)
            found[name] = wilson(np.minimum(ratio(*share), 1), rows)
        return found

    def _auc_interval(self) -> Interval:
        if not (curves := [self._curves[klass] for klass in self._judged_classes]):
            return Interval(np.nan, np.nan)
        rows = sum(curve.rows.min() for curve in curves)
        variance = sum(curve.auc_variance() for curve in curves) / len(curves) ** 2
        if self.is_grouped:
            variance = cluster_variance(self.clusters.auc_influence.mean(axis=1).to_numpy())
            rows = min(rows, self.clusters.fewest_of_a_side)
        elif len(curves) > 1:
            variance *= self.clusters.covariance_factor
        return on_logit_scale(self.scalars["auc"], variance, rows)


def _mean(values: np.ndarray) -> float:
    """Of those that are defined."""
    return float(ratio(np.nansum(values), np.count_nonzero(~np.isnan(values))))
