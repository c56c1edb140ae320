"""A class's rows and the others, ranked by that class's probability."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import pandas as pd

from sqlnb.evaluate.cells import Cells, picked, split
from sqlnb.evaluate.intervals import dot, effective_rows, ratio, widening

CURVE_POINTS = 200
PREDICTED = -1  # among the classes that are ranked: whichever was predicted


class Curve:
    """Totals at each step of the ranking, from the highest probability down.

    `cells` are some of a `Totals`' rankings. Those that cover each row `repeats` times are
    brought back to one.
    """

    def __init__(self, cells: Cells, repeats: int = 1) -> None:
        self._cells = cells
        scores, self._step_of_cell = np.unique(-cells["score"], return_inverse=True)

        def total(name: str) -> np.ndarray:
            return np.bincount(self._step_of_cell, cells[name]) / repeats

        self.own, self.own_squares = total("own"), total("own_squares")
        self.others, self.other_squares = total("others"), total("other_squares")
        self.lowest, self.highest = np.ones(len(scores)), np.zeros(len(scores))
        np.minimum.at(self.lowest, self._step_of_cell, cells["lowest"])
        np.maximum.at(self.highest, self._step_of_cell, cells["highest"])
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
        """The rows of a step come at once if their scores are equal, and one by one if rounded."""
        to_come = (self.lowest < self.highest) / 2  # of the step's rows, after a typical one
        own_row = np.nan_to_num(ratio(self.own_squares, self.own))
        hits = self.hits[1:] - to_come * (self.own - own_row)
        precision = hits / (hits + self.false_alarms[1:] - to_come * self.others)
        return float(ratio(dot(self.own, precision), self.hits[-1]))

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
        sums = np.array([dot(self.own_squares, of_own**2), dot(self.other_squares, of_others**2)])
        parts = sums * self.rows / (self.rows - 1)
        if not parts.any():
            return 0.0
        return float(parts.sum() * widening(parts.sum() ** 2 / (parts**2 / (self.rows - 1)).sum()))

    def by_cluster(self, of_own: np.ndarray, of_others: np.ndarray) -> pd.Series:
        """Sums by cluster of an amount that each unit of weight has, by its step."""
        steps = self._step_of_cell
        amounts = self._cells["own"] * of_own[steps] + self._cells["others"] * of_others[steps]
        numbers, clusters = self._clusters
        return pd.Series(np.bincount(numbers, amounts), clusters)

    @cached_property
    def _clusters(self) -> tuple[np.ndarray, np.ndarray]:
        return pd.factorize(self._cells["cluster"])

    def points(self) -> np.ndarray:
        """(false positive rate, sensitivity), evenly spaced along the curve."""
        rates = np.column_stack([self.false_alarms, self.hits])
        rates /= rates[-1]
        if len(rates) <= CURVE_POINTS:
            return rates
        places = np.searchsorted(rates.sum(axis=1), np.linspace(0, 2, CURVE_POINTS))
        return rates[np.unique(places.clip(max=len(rates) - 1))]


def curves_of(rankings: Cells, repeats: int = 1) -> dict[int, Curve]:
    """The curve of each class that is ranked, and of the prediction if that is marked."""
    curves = {klass: Curve(own, repeats) for klass, own in split(rankings, "class").items()}
    if (is_predicted := rankings["is_predicted"].astype(bool)).any():
        own = picked(rankings, is_predicted)  # whose classes each have scores on their own scale
        curves[PREDICTED] = Curve(own | {"score": own["lowest"] + own["highest"]}, repeats)
    return curves
