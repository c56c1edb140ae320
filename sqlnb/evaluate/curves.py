"""A class's rows and the others, ranked by that class's probability."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import pandas as pd

from sqlnb.evaluate.intervals import effective_rows, ratio, widening

CURVE_POINTS = 200


class Curve:
    """Totals at each step of the ranking, from the highest probability down.

    `cells` are rows of a `Totals`' rankings. Those that cover each row `repeats` times are
    brought back to one.
    """

    def __init__(self, cells: pd.DataFrame, repeats: int = 1) -> None:
        self.cells = cells
        scores, self.step_of_cell = np.unique(-cells["score"].to_numpy(), return_inverse=True)

        def total(name: str) -> np.ndarray:
            return np.bincount(self.step_of_cell, cells[name].to_numpy()) / repeats

        self.own, self.own_squares = total("own"), total("own_squares")
        self.others, self.other_squares = total("others"), total("other_squares")
        self.lowest, self.highest = np.ones(len(scores)), np.zeros(len(scores))
        np.minimum.at(self.lowest, self.step_of_cell, cells["lowest"].to_numpy())
        np.maximum.at(self.highest, self.step_of_cell, cells["highest"].to_numpy())
        # With none of the steps flagged, then one, and so on.
        self.hits = np.append(0, self.own.cumsum())
        self.false_alarms = np.append(0, self.others.cumsum())

    @property
    def probabilities(self) -> np.ndarray:
        return (self.lowest + self.highest) / 2

    @property
    def is_defined(self) -> bool:
        return bool(self.hits[-1] > 0 and self.false_alarms[-1] > 0)

    @cached_property
    def auc(self) -> float:
        area = np.trapezoid(self.hits, self.false_alarms)
        return float(ratio(area, self.hits[-1] * self.false_alarms[-1]))

    @property
    def average_precision(self) -> float:
        precision = self.hits[1:] / (self.hits + self.false_alarms)[1:]
        return float(ratio(self.own @ precision, self.hits[-1]))

    @property
    def rows(self) -> np.ndarray:
        """The effective number of the class's own rows, and of the others."""
        totals = np.array([self.hits[-1], self.false_alarms[-1]])
        return effective_rows(totals, np.array([self.own_squares.sum(), self.other_squares.sum()]))

    def auc_influence(self) -> tuple[np.ndarray, np.ndarray]:
        """What a unit of weight at each step does to the AUC: in the class, and outside it."""
        own, others = self.hits[-1], self.false_alarms[-1]
        others_below = 1 - ratio(self.false_alarms[1:] - self.others / 2, others)
        own_above = ratio(self.hits[1:] - self.own / 2, own)
        return ratio(others_below - self.auc, own), ratio(own_above - self.auc, others)

    def auc_variance(self) -> float:
        """DeLong's, for independent rows, widened by Satterthwaite's degrees of freedom."""
        if self.rows.min() < 1.5:
            return np.inf
        of_own, of_others = self.auc_influence()
        sums = np.array([self.own_squares @ of_own**2, self.other_squares @ of_others**2])
        parts = sums * self.rows / (self.rows - 1)
        if not parts.any():
            return 0.0
        return float(parts.sum() * widening(parts.sum() ** 2 / (parts**2 / (self.rows - 1)).sum()))

    def by_cluster(self, of_own: np.ndarray, of_others: np.ndarray) -> pd.Series:
        """Sums by cluster of an amount that each unit of weight has, by its step."""
        steps = self.step_of_cell
        cells = self.cells
        amounts = cells["own"] * of_own[steps] + cells["others"] * of_others[steps]
        return amounts.groupby(cells["cluster"].to_numpy()).sum()

    def points(self) -> np.ndarray:
        """(false positive rate, sensitivity), evenly spaced along the curve."""
        rates = np.column_stack([self.false_alarms, self.hits])
        rates /= rates[-1]
        if len(rates) <= CURVE_POINTS:
            return rates
        places = np.searchsorted(rates.sum(axis=1), np.linspace(0, 2, CURVE_POINTS))
        return rates[np.unique(places.clip(max=len(rates) - 1))]


def curves_of(rankings: pd.DataFrame, repeats: int = 1) -> dict[int, Curve]:
    """The curve of each class that is ranked."""
    return {
        int(klass): Curve(rankings.take(rows), repeats)
        for klass, rows in rankings.groupby("class").indices.items()
    }
