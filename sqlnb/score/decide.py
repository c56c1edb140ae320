"""From summed scores to probabilities, and from those to a decision."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sqlnb.core.decision import Decision
from sqlnb.core.scorecard import IMPOSSIBLE, LOG_ZERO
from sqlnb.core.snapshot import Snapshot
from sqlnb.engine.templates import Sql, minus, times, total
from sqlnb.score.inline import Terms


@dataclass(frozen=True)
class LateDecision(Decision):
    """A decision that a macro's arguments complete when it is called. Either may be NULL."""

    place: Sql = Sql("null")  # of the positive class
    cutoff: Sql = Sql("null")


class Outcome:
    """The steps after the sums. Classes are numbered from 1 in the SQL."""

    def __init__(self, terms: Terms, sums: list[Sql]) -> None:
        self.terms = terms
        self.steps = terms.steps
        self.sql = terms.sql
        self.log_scores = self._linked(sums)
        self.scores = self._or_priors(self.log_scores)
        self._is_pair = len(sums) == 2 and terms.is_relative  # which takes one exp, and no maximum

    @cached_property
    def probabilities(self) -> list[Sql]:
        if self._is_pair:
            second = self.steps.define("pair_odds", "odds", self.sql.odds_of_pair(self._gap))
            odds = [self.terms.read.quote.double(1), second]
            whole = total(odds)
        else:
            each = (self.sql.odds(score, self._highest) for score in self.scores)
            odds = self.terms.by_class("odds", "odds", each)
            whole = self.steps.define("totals", "total", total(odds))
        return self.terms.by_class("probabilities", "p", (self.sql.share(x, whole) for x in odds))

    @cached_property
    def _highest(self) -> Sql:
        return self.steps.define("peaks", "highest", self._greatest(self.scores))

    @cached_property
    def _gap(self) -> Sql:
        first, second = self.scores
        gap = minus(second, first)
        if self.steps.is_expression:
            return gap
        return self.steps.define("gaps", "gap", self.terms.engine.barrier(gap))

    def choice(self, snapshot: Snapshot, decision: Decision) -> Sql:
        """The predicted class."""
        if isinstance(decision, LateDecision):
            usual = self.choice(snapshot, Decision(costs=decision.costs))
            late = self.sql.by_threshold(
                decision.place, decision.cutoff, self.probabilities, self.scores, usual
            )
            return self.steps.define("decisions", "choice", late)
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
        if self._is_pair:
            best = self.sql.better_of_pair(self._gap)
        else:
            best = self.sql.first_best(self.scores, self._highest)
        chosen = [self.steps.define("choices", "choice", best)]
        while len(chosen) < min(length, len(self.scores)):
            chosen.append(self.next_best(chosen))
        return chosen

    def next_best(self, chosen: list[Sql]) -> Sql:
        """The most probable class that is not among those chosen."""
        if len(self.scores) == 2:
            return self.steps.define("runners_up", "choice", minus(Sql(3), *chosen))
        merits = [
            self.sql.unless_chosen(s, number, chosen) for number, s in enumerate(self.scores, 1)
        ]
        return self._best(f"rank_{len(chosen) + 1}", merits)

    def probability(self, choice: Sql) -> Sql:
        if self.steps.step_of(choice) == "choices":  # the most probable class
            return self.sql.greatest(self.probabilities)
        return self.sql.pick(choice, self.probabilities)

    def _greatest(self, values: list[Sql]) -> Sql:
        greatest = self.sql.greatest(values)
        return greatest if self.steps.is_expression else self.terms.engine.barrier(greatest)

    def _best(self, name: str, merits: list[Sql]) -> Sql:
        merits = self.terms.by_class(f"{name}_merits", "merit", merits)
        highest = self.steps.define(f"{name}_peaks", "highest", self._greatest(merits))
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
        highest = self.steps.define("possibilities", "highest", self._greatest(scores))
        priors = map(self.terms.log_prior, self.terms.classes)
        fallbacks = (
            self.sql.or_prior(s, highest, IMPOSSIBLE, prior) for s, prior in zip(scores, priors)
        )
        return self.terms.by_class("fallbacks", "score", fallbacks)
