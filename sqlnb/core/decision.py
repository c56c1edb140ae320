"""How probabilities become a prediction."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from sqlnb.core.options import Keywords
from sqlnb.errors import OptionError

if TYPE_CHECKING:
    from sqlnb.core.snapshot import Snapshot

NEEDS_POSITIVE = "With more than two classes, a threshold needs positive= as well."


@dataclass(frozen=True)
class Decision(Keywords):
    """By default, the most probable class."""

    positive: Any = None
    """The class of interest. With two classes, it is by default the last in sorted order."""
    threshold: float | None = None
    """Predict the positive class when its probability is at least this."""
    costs: Any = None
    """{(actual, predicted): cost}, or a matrix. Errors that it leaves out cost 1."""

    def __post_init__(self) -> None:
        if self.threshold is None:
            return
        if not isinstance(self.threshold, Real) or not 0 <= self.threshold <= 1:
            raise OptionError(f"threshold must be from 0 to 1, not {self.threshold!r}.")
        if self.costs is not None:
            raise OptionError("A threshold and costs each make the decision. Give only one.")

    def or_stored(self, snapshot: Snapshot) -> Self:
        """This decision, with the model's own for whatever it leaves open."""
        stored = snapshot.decision
        chosen = self if self.positive is not None else replace(self, positive=stored.positive)
        if self.threshold is not None or self.costs is not None:
            return chosen
        if stored.threshold is not None and not chosen._has_positive_of(stored, snapshot):
            raise OptionError(
                f'The stored threshold is for class "{stored.positive}". With another positive '
                "class, give a threshold too."
            )
        return replace(chosen, threshold=stored.threshold, costs=stored.costs)

    def _has_positive_of(self, other: Decision, snapshot: Snapshot) -> bool:
        return self.positive_class(snapshot) == other.positive_class(snapshot)

    def storable(self, snapshot: Snapshot) -> Decision:
        """In a form that names its classes, and so still holds when the model gains others."""
        classes = snapshot.classes
        costs: dict[str, dict[str, float]] | None = None
        if self.costs is not None:
            matrix = self.cost_matrix(snapshot)
            costs = {}
            for actual, predicted in np.argwhere(matrix != 1 - np.eye(len(classes))):
                cost = float(matrix[actual, predicted])
                costs.setdefault(classes[actual], {})[classes[predicted]] = cost
        place = self.deciding_class(snapshot)
        if place is None or (self.positive is None and self.threshold is None):
            return Decision(costs=costs)
        threshold = None if self.threshold is None else float(self.threshold)
        return Decision(classes[place], threshold, costs)

    def describe(self) -> str | None:
        """In words, unless it is the default."""
        if self.threshold is not None:
            subject = "The positive class" if self.positive is None else f'"{self.positive}"'
            return f"{subject} is predicted from a probability of {self.threshold:g} up."
        return None if self.costs is None else "Each prediction has the least expected cost."

    def positive_class(self, snapshot: Snapshot) -> int | None:
        if self.positive is not None:
            return snapshot.structure.target.find(self.positive, snapshot.classes, "positive")
        return 1 if len(snapshot.classes) == 2 else None

    def deciding_class(self, snapshot: Snapshot) -> int | None:
        """The positive class, which a threshold cannot do without."""
        positive = self.positive_class(snapshot)
        if positive is None and self.threshold is not None:
            raise OptionError(NEEDS_POSITIVE)
        return positive

    def cost_matrix(self, snapshot: Snapshot) -> np.ndarray:
        """Actual classes down, predicted classes across."""
        classes = snapshot.classes
        target = snapshot.structure.target
        given = self.costs
        if isinstance(given, pd.DataFrame):
            given = given.stack().to_dict()
        try:
            if not isinstance(given, Mapping):
                matrix = np.array(given, dtype=float)
            else:
                matrix = 1 - np.eye(len(classes))
                for key, value in given.items():
                    nested = isinstance(value, Mapping)
                    cells = {(key, k): v for k, v in value.items()} if nested else {key: value}
                    for pair, cost in cells.items():
                        actual, predicted = (target.find(label, classes, "costs") for label in pair)
                        matrix[actual, predicted] = cost
        except OptionError:
            raise
        except (TypeError, ValueError):
            matrix = np.array([])
        if matrix.shape != (len(classes),) * 2 or not np.isfinite(matrix).all():
            raise OptionError(
                f"costs must be {{(actual, predicted): cost}}, or a {len(classes)} x "
                f"{len(classes)} matrix of numbers with a row for each actual class."
            )
        return matrix
