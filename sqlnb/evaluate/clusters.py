"""Totals for each cluster of rows, and each cluster's influence on the metrics."""

from functools import cached_property

import numpy as np
import pandas as pd

from sqlnb.evaluate.curves import curves_of
from sqlnb.evaluate.intervals import effective_groups, share_influence
from sqlnb.evaluate.outcomes import Outcomes
from sqlnb.evaluate.totals import Totals

FEWEST_FOR_COVARIANCE = 10


class Clusters:
    """`judged` is the classes over which the AUC is a mean."""

    def __init__(self, totals: Totals, labels: list[str], judged: list[int]) -> None:
        self._numbers, self._names = pd.factorize(totals.outcomes["cluster"])
        self._outcomes = Outcomes(totals.outcomes, labels)
        self._judged = judged
        self._hashes = totals.hashes
        self.curves = curves_of(totals.clusters)

    @cached_property
    def shares(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        return dict(self._outcomes.shares("weight", self._numbers))

    @cached_property
    def auc_influence(self) -> pd.DataFrame:
        """Clusters down, and classes across."""
        curves = {klass: curve for klass, curve in self.curves.items() if klass in self._judged}
        return pd.DataFrame(
            {klass: curve.by_cluster(*curve.auc_influence()) for klass, curve in curves.items()}
        )

    @property
    def covariance_factor(self) -> float:
        """The variance of the summed AUCs, over what it would be if they were unrelated.

        Where there are too few clusters to tell, it is the most that it could be.
        """
        influence = self.auc_influence.fillna(0).to_numpy()
        if len(influence) < FEWEST_FOR_COVARIANCE or not influence.any():
            return len(self._judged)
        return float((influence.sum(axis=1) ** 2).sum() / (influence**2).sum())

    @property
    def fewest_of_a_side(self) -> float:
        """The groups with rows of the judged classes, or with others if those are fewer."""
        sides = (self.shares[name][1][:, self._judged] for name in ("sensitivity", "specificity"))
        return min(effective_groups(side.sum(axis=1), self._hashes) for side in sides)

    def influence(self) -> pd.DataFrame:
        """On each of the metrics that `compare` pairs."""
        right, weight = self.shares["accuracy"]
        loss = np.bincount(self._numbers, self._outcomes.amounts("log_loss"))
        table = pd.DataFrame(
            {"accuracy": share_influence(right, weight), "log_loss": share_influence(loss, weight)},
            index=self._names,
        )
        return table.assign(auc=self.auc_influence.mean(axis=1))
