"""From summed scores to probabilities, and from those to a decision."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from sqlnb.core.options import Keywords
from sqlnb.core.scorecard import IMPOSSIBLE, LOG_ZERO
from sqlnb.core.snapshot import Snapshot
from sqlnb.engine.templates import Sql, times, total
from sqlnb.errors import OptionError
from sqlnb.score.inline import Terms


@dataclass(frozen=True)
class Decision(Keywords):
    """How probabilities become a prediction. By default, the most probable class."""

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

    def describe(self) -> str | None:
        """In words, unless it is the default."""
        if self.threshold is not None:
            return f"The positive class is predicted from a probability of {self.threshold:g} up."
        return None if self.costs is None else "Each prediction has the least expected cost."

    def positive_class(self, snapshot: Snapshot) -> int | None:
        if self.positive is not None:
            return snapshot.structure.target.find(self.positive, snapshot.classes, "positive")
        return 1 if len(snapshot.classes) == 2 else None

    def deciding_class(self, snapshot: Snapshot) -> int | None:
        """The positive class, which a threshold cannot do without."""
        positive = self.positive_class(snapshot)
        if positive is None and self.threshold is not None:
            raise OptionError("With more than two classes, a threshold needs positive= as well.")
        return positive

    def cost_matrix(self, snapshot: Snapshot) -> np.ndarray:
        """Actual classes down, predicted classes across."""
        classes, target, given = snapshot.classes, snapshot.structure.target, self.costs
        if isinstance(given, pd.DataFrame):
            given = given.stack().to_dict()
        try:
            if not isinstance(given, Mapping):
                matrix = np.array(given, dtype=float)
            else:
                matrix = 1 - np.eye(len(classes))
                for key, value in given.items():
                    nested = isinstance(value, Mapping)
                    for pair, cost in (
                        [((key, k), v) for k, v in value.items()] if nested else [(key, value)]
                    ):
                        actual, predicted = (target.find(label, classes, "costs") for label in pair)
                        matrix[actual, predicted] = cost
        except OptionError:
            raise
        except (TypeError, ValueError):
            matrix = np.array([])
        if matrix.shape != (len(classes),) * 2 or not np.isfinite(matrix).all():
            raise OptionError(
                f"costs must be {{(actual, predicted): cost}}, or a {len(classes)} x "
                f"{len(classes)} "
                "matrix of numbers with a row for each actual class."
            )
        return matrix


class Outcome:
    """The steps after the sums. Classes are numbered from 1 in the SQL."""

    def __init__(self, terms: Terms, sums: list[Sql]) -> None:
        self.terms, self.steps, self.sql = terms, terms.steps, terms.sql
        self.log_scores = self._linked(sums)
        self.scores = self._or_priors(self.log_scores)
        self._highest = self.steps.define("peaks", "highest", self.sql.highest(self.scores))
        odds = self.terms.by_class(
            "odds", "odds", (self.sql.odds(s, self._highest) for s in self.scores)
        )
        whole = self.steps.define("totals", "total", total(odds))
        shares = (self.sql.share(part, whole) for part in odds)
        self.probabilities = self.terms.by_class("probabilities", "p", shares)

    def choice(self, snapshot: Snapshot, decision: Decision) -> Sql:
        """The predicted class."""
        positive = decision.deciding_class(snapshot)
        if decision.costs is not None:
            return self._best("decision", self._savings(decision.cost_matrix(snapshot)))
        if decision.threshold is None or positive is None:
            return self.ranking(1)[0]
        merits = list(self.scores)
        merits[positive] = self.sql.threshold_merit(
            self.probabilities[positive], decision.threshold
        )
        return self._best("decision", merits)

    def ranking(self, length: int) -> list[Sql]:
        """The most probable classes, best first."""
        chosen = [
            self.steps.define("choices", "choice", self.sql.first_best(self.scores, self._highest))
        ]
        while len(chosen) < min(length, len(self.scores)):
            chosen.append(self.next_best(chosen))
        return chosen

    def next_best(self, chosen: list[Sql]) -> Sql:
        """The most probable class that is not among those chosen."""
        merits = [
            self.sql.unless_chosen(s, number, chosen) for number, s in enumerate(self.scores, 1)
        ]
        return self._best(f"rank_{len(chosen) + 1}", merits)

    def probability(self, choice: Sql) -> Sql:
        return self.sql.pick(choice, self.probabilities)

    def _best(self, name: str, merits: list[Sql]) -> Sql:
        merits = self.terms.by_class(f"{name}_merits", "merit", merits)
        highest = self.steps.define(f"{name}_peaks", "highest", self.sql.highest(merits))
        return self.steps.define(f"{name}_choices", "choice", self.sql.first_best(merits, highest))

    def _savings(self, costs: np.ndarray) -> list[Sql]:
        """Minus each prediction's expected cost."""
        # The most common cost is taken out of every cell, so that the SQL lists only the others.
        values, counts = np.unique(costs, return_counts=True)
        savings = values[counts.argmax()] - costs
        savings /= np.abs(savings[savings != 0]).min(initial=np.inf)
        double = self.terms.read.quote.double
        return [
            total([times(double(x), p) for x, p in zip(column, self.probabilities) if x])
            for column in savings.T
        ]

    def _linked(self, sums: list[Sql]) -> list[Sql]:
        cards = self.terms.cards
        if cards[0].link == "softmax":
            return sums
        if cards[0].link == "one_vs_all":
            return self.terms.by_class("log_scores", "log", map(self.sql.against_rest, sums))
        intercepts = map(self.terms.intercept, self.terms.classes)
        logs = (
            self.sql.log_share(share, start, LOG_ZERO) for share, start in zip(sums, intercepts)
        )
        return self.terms.by_class("log_scores", "log", logs)

    def _or_priors(self, scores: list[Sql]) -> list[Sql]:
        cards = self.terms.cards
        if not self.terms.has_zeros and not (
            cards[0].link == "average" and not cards[0].priors.all()
        ):
            return scores
        highest = self.steps.define("possibilities", "highest", self.sql.highest(scores))
        priors = map(self.terms.log_prior, self.terms.classes)
        fallbacks = (
            self.sql.or_prior(s, highest, IMPOSSIBLE, prior) for s, prior in zip(scores, priors)
        )
        return self.terms.by_class("fallbacks", "score", fallbacks)
