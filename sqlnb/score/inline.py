"""The inlined form of the join: a scorecard compiled to steps that hold their own numbers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sqlnb.core import specs
from sqlnb.core.forest import distinct_rows
from sqlnb.core.scorecard import Density, Scorecard, Table, safe_log
from sqlnb.engine.templates import Sql, macros, total
from sqlnb.features.expressions import Expressions
from sqlnb.score.densities import Addends, Densities
from sqlnb.score.lookups import Lookups
from sqlnb.score.stacked import Stacked

_PLUS = "\n            + "


class Terms:
    """Writes the terms of one scorecard, or of one for each value of the column `fold` (from 1).

    With `relative`, scores may all be moved by one amount a row, which changes no probability:
    subtracting the first class's term from the others saves that class's work.
    """

    def __init__(
        self,
        read: Expressions,
        cards: Sequence[Scorecard],
        fold: Sql | None = None,
        *,
        relative: bool = True,
    ) -> None:
        self.read = read
        self.steps = read.steps
        self.engine = read.engine
        self.cards = cards
        self.fold = fold
        self.sql = macros("score/scoring.sql", read.dialect)
        self.classes = range(len(cards[0].priors))
        self.addends: dict[Table | Density, Addends] = {}  # what a row's one value adds
        self.lookups = Lookups(read, cards, fold, self.number)
        self.has_zeros = any(card.has_zeros for card in cards)
        self.is_relative = relative and cards[0].link == "softmax" and not self.has_zeros

    def scores(self, part: slice = slice(0, None)) -> list[Sql]:
        """Each class's sum, or a `part` of its terms. The first part has the intercept.

        An average's intercept is added later, to its logarithm.
        """
        if self.cards[0].terms and not self.read.structure.forest.is_small:
            return self._forest_scores()
        has_intercept = part.start == 0 and self.cards[0].link != "average"
        sums = [[self.intercept(klass)] if has_intercept else [] for klass in self.classes]
        densities = Densities(self.read, self.number, is_relative=self.is_relative)
        for versions in list(_by_feature(self.cards))[part]:
            with self.steps.about(versions[0].feature.name):
                if isinstance(versions[0], Density):
                    parts = [densities.addends(versions)]
                    self.addends[versions[0]] = parts[0]
                else:
                    parts = self._counted(versions)
            for addends in parts:
                for klass, term in addends.items():
                    sums[klass].append(term)
        for klass, term in densities.gathered().items():
            sums[klass].append(term)
        return self.by_class("scores", "score", (total(terms, _PLUS) for terms in sums))

    def by_class(self, step: str, stem: str, expressions: Iterable[Sql]) -> list[Sql]:
        """Add a column for each class to a step."""
        return self.steps.define_each(step, stem, self.cards[0].classes, expressions)

    def number(self, by_fold: Sequence[float] | np.ndarray) -> Sql:
        if len(set(by_fold)) == 1:
            return self.read.quote.double(by_fold[0])
        return self.engine.item(self.engine.doubles(np.array(by_fold)), self.fold)

    def intercept(self, klass: int) -> Sql:
        return self.number([card.intercepts[klass] for card in self.cards])

    def log_prior(self, klass: int) -> Sql:
        return self.number([safe_log(card.priors)[klass] for card in self.cards])

    def _forest_scores(self) -> list[Sql]:
        """The sums over the leaves of trees that are walked together. They are never in folds."""
        [card] = self.cards
        leaves = np.vstack([term.scores[:-1] for term in card.terms if isinstance(term, Table)])
        scores, place_of_leaf = distinct_rows(leaves)
        all_places = self.steps.folded(self.engine.integers(place_of_leaf + 1))
        found = self.engine.items(all_places, self.read.leaves.listed)
        places = self.steps.define("lookups", "places", found)
        addends = (self.engine.items(self.lookups.written(own), places) for own in scores.T)
        return self.by_class("scores", "score", map(self.engine.list_sum, addends))

    def stacked(self, versions: Sequence[Table]) -> Stacked:
        return Stacked.of(versions, is_relative=self.is_relative)

    def _counted(self, versions: Sequence[Table]) -> list[Addends]:
        table = self.stacked(versions)
        feature = table.feature
        if isinstance(feature, specs.CountColumns):
            return self.lookups.amounts(feature, table)
        if not table.columns:
            return []
        if isinstance(feature, specs.Text | specs.Tags):
            return [self.lookups.bag(feature, table)]
        self.addends[versions[0]] = self.lookups.value(table)
        return [self.addends[versions[0]]]


def _by_feature(cards: Sequence[Scorecard]) -> Iterator[list[Any]]:
    """Each term's version in every fold. Where a number was constant, that has a weight of 0."""

    def key(term: Table | Density) -> tuple[str, bool]:
        return term.feature.name, isinstance(term, Density) and term.weight < 0

    folds = [{key(term): term for term in card.terms} for card in cards]
    for name, some in {name: term for fold in folds for name, term in fold.items()}.items():
        absent = replace(some, weight=0.0) if isinstance(some, Density) else some
        yield [fold.get(name, absent) for fold in folds]
