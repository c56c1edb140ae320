"""`method="tuned"`: bins, groups, interactions and feature weights chosen from a sample."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from sqlnb.core.options import ColumnUse, Options, kinds_in
from sqlnb.core.scorecard import Scorecard, Table, safe_log
from sqlnb.core.snapshot import Snapshot
from sqlnb.core.structure import Structure
from sqlnb.engine.templates import DISTRIBUTIONS
from sqlnb.methods.protocol import Chosen, Method
from sqlnb.methods.tuned.evidence import evidence
from sqlnb.sources import Source


class Tuned(Method):
    title = "tuned Naive Bayes"
    options = ("ngrams",)

    def takes(self, given: Mapping[str, Any]) -> bool:
        return super().takes(given) and not any(map(_is_textbook, kinds_in(given).values()))

    def column_use(self, options: Options) -> ColumnUse:
        return ColumnUse(cuts_numbers=True)

    def choose_structure(self, source: Source, surveyed: Structure, options: Options) -> Chosen:
        from sqlnb.methods.tuned.structure import tune_structure  # SciPy is slow to import

        return Chosen(tune_structure(source, surveyed, options))

    def estimate(self, snapshot: Snapshot) -> Scorecard:
        fitted = snapshot.structure.fitted
        assert fitted is not None
        features = snapshot.structure.features
        class_weights = snapshot.tally.class_weights(snapshot.classes)
        terms, estimates = [], []
        for feature, counts in zip(
            features, snapshot.tally.tables(features, snapshot.classes).values()
        ):
            scores = evidence(
                feature, counts.weights, class_weights, fitted.smoothing[feature.name]
            )
            terms.append(
                Table.ignoring_unseen(feature, counts.values, fitted.weights[feature.name] * scores)
            )
            shares = counts.weights / counts.weights.sum(0).clip(1e-300)
            estimates.append(Table.ignoring_unseen(feature, counts.values, safe_log(shares)))
        return replace(
            Scorecard.of_priors(snapshot),
            terms=tuple(terms),
            offsets=np.array([fitted.offsets.get(label, 0.0) for label in snapshot.classes]),
            weights=fitted.weights,
            estimates=tuple(estimates),
        )

    def importance(self, card: Scorecard) -> dict[str, float]:
        """The evidence that each feature gives the true class over the others, on average."""
        counts = card.snapshot.tally.tables(card.structure.features, card.classes)
        amounts = {}
        for term in card.terms:
            assert isinstance(term, Table)
            centred = term.scores[:-1] - (term.scores[:-1] @ card.frequencies)[:, None]
            amounts[term.feature.name] = (counts[term.feature.name].weights * centred).sum()
        return amounts


def _is_textbook(kind: Mapping[str, Any]) -> bool:
    """Whether a kind names a distribution, or an estimate, for which tuning has no use."""
    is_distribution = kind.get("kind") in (*DISTRIBUTIONS, "bernoulli")
    return is_distribution or "complement" in kind or "min_count" in kind
