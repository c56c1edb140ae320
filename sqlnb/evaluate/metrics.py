"""Metrics, from an evaluation's totals."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sqlnb.evaluate.totals import Totals

Z = 1.959963984540054  # of a 95% interval
PROPORTIONS = ("sensitivity", "specificity", "ppv", "npv")
SCALARS = (
    *("accuracy", "balanced_accuracy", "kappa", "auc", "pr_auc", "log_loss", "brier"),
    *("calibration_error", *PROPORTIONS, "f1"),
)
CURVE_POINTS = 200


@dataclass(frozen=True, eq=False)
class Curve:
    """The weight of a class's own rows and of the others, at or above each of its scores."""

    own: np.ndarray
    others: np.ndarray

    @classmethod
    def of(cls, score: np.ndarray, own: np.ndarray, others: np.ndarray) -> Curve:
        order = np.argsort(-score)
        is_last_of_tie = np.diff(score[order], append=-np.inf) != 0
        return cls(
            *(np.append(0, np.cumsum(part[order])[is_last_of_tie]) for part in (own, others))
        )

    @property
    def is_defined(self) -> bool:
        return bool(self.own[-1] > 0 and self.others[-1] > 0)

    @property
    def auc(self) -> float:
        if not self.is_defined:
            return np.nan
        return float(np.trapezoid(self.own, self.others) / (self.own[-1] * self.others[-1]))

    @property
    def average_precision(self) -> float:
        precision = self.own[1:] / (self.own + self.others)[1:]
        return float(ratio(np.diff(self.own) @ precision, self.own[-1]))

    def points(self) -> np.ndarray:
        """(false positive rate, sensitivity), evenly spaced along the curve."""
        rates = np.column_stack([self.others / self.others[-1], self.own / self.own[-1]])
        if len(rates) <= CURVE_POINTS:
            return rates
        places = np.searchsorted(rates.sum(axis=1), np.linspace(0, 2, CURVE_POINTS))
        return rates[np.unique(places.clip(max=len(rates) - 1))]


def ratio(part: Any, whole: Any) -> Any:
    """NaN where there is nothing to divide by."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.divide(part, whole)


def wilson(share: Any, rows: Any) -> tuple[Any, Any]:
    """The 95% score interval of a proportion."""
    pull = ratio(Z**2, rows)
    centre, half = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return np.clip(ratio(centre - half, 1 + pull), 0, share), np.clip(
        ratio(centre + half, 1 + pull), share, 1
    )


class Metrics:
    """`labels` is the model's classes, and then any that only the test rows have.

    Totals that cover each row `repeats` times are brought back to one.
    """

    def __init__(
        self, totals: Totals, classes: list[str], positive: int | None, repeats: int = 1
    ) -> None:
        self.outcomes, self.classes, self.positive = totals.outcomes, classes, positive
        self.labels = [*classes, *sorted(set(self.outcomes["label"]) - set(classes))]
        self._actual = pd.Index(self.labels).get_indexer(self.outcomes["label"])
        self._predicted = self.outcomes["class"].to_numpy()
        self._repeats = repeats
        self.confusion, self._squares = self._by_cell("weight"), self._by_cell("squared_weight")
        self.total = self.confusion.sum()
        rankings = totals.rankings
        columns = [rankings[name].to_numpy(float) for name in ("score", "weight", "others")]
        self.curves = {
            int(klass): Curve.of(*(column[rows] for column in columns))
            for klass, rows in rankings.groupby("class").indices.items()
        }

    def _by_cell(self, column: str) -> np.ndarray:
        cells = np.zeros((len(self.labels),) * 2)
        np.add.at(cells, (self._actual, self._predicted), self.outcomes[column].to_numpy(float))
        return cells / self._repeats

    def _mean(self, column: str) -> float:
        return float(self.outcomes[column].sum() / self._repeats / self.total)

    def per_class(self) -> pd.DataFrame:
        parts, squares = _one_against_rest(self.confusion), _one_against_rest(self._squares)
        table = {"support": parts["sensitivity"][1]}
        table |= {name: ratio(*parts[name]) for name in PROPORTIONS}
        table["f1"] = ratio(2 * parts["ppv"][0], parts["ppv"][1] + parts["sensitivity"][1])
        table["auc"], table["pr_auc"] = np.full((2, len(self.labels)), np.nan)
        for klass, curve in self.curves.items():
            table["auc"][klass], table["pr_auc"][klass] = curve.auc, curve.average_precision
        if len(self.curves) == 1 and len(self.labels) == 2:
            table["auc"][:] = np.fmax.reduce(table["auc"])
        for name in PROPORTIONS:
            rows = ratio(parts[name][1] ** 2, squares[name][1])  # Kish's effective sample size
            table[f"{name}_low"], table[f"{name}_high"] = wilson(table[name], rows)
        return pd.DataFrame(table)

    def scalars(self, per_class: pd.DataFrame) -> dict[str, float]:
        """Of the positive class where there is one, and otherwise the mean over classes."""
        accuracy = np.trace(self.confusion) / self.total
        chance = self.confusion.sum(axis=0) @ self.confusion.sum(axis=1) / self.total**2
        of_class = per_class.mean() if self.positive is None else per_class.iloc[self.positive]
        gaps = self._by_tenth()
        found = {
            "accuracy": accuracy,
            "balanced_accuracy": per_class["sensitivity"].mean(),
            "kappa": ratio(accuracy - chance, 1 - chance),
            "log_loss": self._mean("log_loss"),
            "brier": self._mean("brier") / self._brier_scale,
            "calibration_error": np.abs(gaps[1] - gaps[2]).sum() / self.total,
        }
        return {name: float(found[name] if name in found else of_class[name]) for name in SCALARS}

    def intervals(self, per_class: pd.DataFrame) -> dict[str, tuple[float, float]]:
        rows = self.total**2 / self._squares.sum()
        found = {"accuracy": wilson(min(np.trace(self.confusion) / self.total, 1), rows)}
        for name in PROPORTIONS if self.positive is not None else ():
            found[name] = tuple(
                per_class[f"{name}_{end}"][self.positive] for end in ("low", "high")
            )
        return {name: (float(low), float(high)) for name, (low, high) in found.items()}

    def baseline(self, priors: np.ndarray) -> dict[str, float]:
        """The results of no model: the priors for every row, and always the likeliest class."""
        shares = self.confusion.sum(axis=1) / self.total
        given = np.append(priors, np.zeros(len(shares) - len(priors)))
        return {
            "accuracy": float(shares[given.argmax()]),
            "balanced_accuracy": float((shares[given.argmax()] > 0) / (shares > 0).sum()),
            "kappa": 0.0,
            "auc": 0.5,
            "pr_auc": float(
                shares[shares > 0].mean() if self.positive is None else shares[self.positive]
            ),
            "log_loss": float(-shares @ np.log(given.clip(min=np.finfo(float).eps))),
            "brier": float(given @ given - 2 * shares @ given + 1) / self._brier_scale,
        }

    def calibration(self) -> pd.DataFrame:
        """For each tenth of probability: the mean given, and the share that came true."""
        weight, given, true = self._by_tenth()
        table = pd.DataFrame(
            {"predicted": ratio(given, weight), "observed": ratio(true, weight), "weight": weight}
        )
        return table[weight > 0].reset_index(drop=True)

    def _by_tenth(self) -> np.ndarray:
        came_true = self._actual == (self._predicted if self.positive is None else self.positive)
        tenth, weight = (
            self.outcomes["score"].to_numpy(int),
            self.outcomes["weight"].to_numpy(float),
        )
        parts = (weight, self.outcomes["confidence"].to_numpy(float), weight * came_true)
        return np.array([np.bincount(tenth, part) for part in parts]) / self._repeats

    @property
    def _brier_scale(self) -> int:
        return 2 if len(self.classes) == 2 else 1  # by custom, two classes count as one error


def _one_against_rest(confusion: np.ndarray) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Each proportion's numerator and denominator, for every class."""
    hits, actual, predicted = np.diag(confusion), confusion.sum(axis=1), confusion.sum(axis=0)
    others, denied = actual.sum() - actual, predicted.sum() - predicted
    rejections = (others - (predicted - hits)).clip(0, np.minimum(others, denied))
    return {
        "sensitivity": (hits, actual),
        "specificity": (rejections, others),
        "ppv": (hits, predicted),
        "npv": (rejections, denied),
    }
