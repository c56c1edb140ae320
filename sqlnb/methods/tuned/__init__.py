"""`method="tuned"`: bins, groups, interactions and feature weights chosen from a sample."""

from dataclasses import replace

import numpy as np

from sqlnb.core.options import ColumnUse, Options
from sqlnb.core.scorecard import Scorecard, Table, safe_log
from sqlnb.core.snapshot import Snapshot
from sqlnb.core.structure import Structure
from sqlnb.methods.protocol import Chosen, Method
from sqlnb.methods.tuned.evidence import evidence
from sqlnb.sources import Source


class Tuned(Method):
    title = "tuned Naive Bayes"
    options = ("ngrams",)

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
