"""Rows by their label and their prediction, and the proportions that follow from those."""

from typing import NamedTuple

import numpy as np

from sqlnb.evaluate.cells import Cells

PROPORTIONS = ("sensitivity", "specificity", "ppv", "npv")


class Share(NamedTuple):
    part: np.ndarray
    whole: np.ndarray


class Outcomes:
    """Rows of a `Totals`' outcomes. Those that cover each row `repeats` times count it once."""

    def __init__(self, cells: Cells, labels: list[str], repeats: int = 1) -> None:
        self._cells = cells
        self._size = len(labels)
        self._repeats = repeats
        place = {label: number for number, label in enumerate(labels)}
        self._actual = np.array([place[label] for label in cells["label"]], dtype=int)
        self._predicted = cells["class"]

    def amounts(self, name: str) -> np.ndarray:
        return self._cells[name] / self._repeats

    def total(self, name: str) -> float:
        return float(self.amounts(name).sum())

    def confusion(self) -> np.ndarray:
        """Actual classes down, and predicted ones across."""
        cells = self._actual * self._size + self._predicted
        weights = np.bincount(cells, self._cells["weight"], self._size**2)
        return weights.reshape(self._size, self._size) / self._repeats

    def shares(self, name: str, clusters: np.ndarray | None = None) -> dict[str, Share]:
        """Accuracy, and each class's proportions against the rest, as sums of some amount.

        Given each cell's cluster, as a number from 0, they have a first axis of clusters.
        """
        amounts = self.amounts(name)

        def by_class(classes: np.ndarray, values: np.ndarray) -> np.ndarray:
            if clusters is None:
                return np.bincount(classes, values, self._size)
            size = (clusters.max() + 1) * self._size
            return np.bincount(clusters * self._size + classes, values, size).reshape(
                -1, self._size
            )

        hits = by_class(self._actual, amounts * (self._actual == self._predicted))
        actual = by_class(self._actual, amounts)
        predicted = by_class(self._predicted, amounts)
        others = actual.sum(axis=-1, keepdims=True) - actual
        denied = predicted.sum(axis=-1, keepdims=True) - predicted
        rejections = (others - (predicted - hits)).clip(0, np.minimum(others, denied))
        return {
            "accuracy": Share(hits.sum(axis=-1), actual.sum(axis=-1)),
            "sensitivity": Share(hits, actual),
            "specificity": Share(rejections, others),
            "ppv": Share(hits, predicted),
            "npv": Share(rejections, denied),
        }
