"""A scorecard as SQL: the steps that end in one summed score for each class."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from sqlnb.features import specs
from sqlnb.features.expressions import Expressions
from sqlnb.features.specs import Column
from sqlnb.scoring.scorecard import IMPOSSIBLE, Density, Scorecard, Table, safe_log
from sqlnb.templates import Sql, macros

# Searching a list streams and keeps the rows' order, but takes time in proportion to its length.
LONGEST_SEARCHED_LIST = 500


class Terms:
    """Writes the terms of one scorecard, or of one for each value of the column `fold` (from 1).

    With `relative`, scores may all be moved by one amount a row, which changes no probability:
    subtracting the first class's share of each lookup saves that class's work.
    """

    def __init__(
        self,
        read: Expressions,
        cards: Sequence[Scorecard],
        fold: Sql | None = None,
        *,
        relative: bool = True,
    ) -> None:
        self.read, self.steps, self.engine = read, read.steps, read.engine
        self.cards, self.fold = cards, fold
        self.sql = macros("scoring.sql", read.dialect)
        self.classes = range(len(cards[0].priors))
        self.places: dict[str, Sql] = {}  # by feature: a row's place in its table
        self.vocabularies: dict[str, Sql] = {}  # by feature: the table that it joins
        tables = [term for card in cards for term in card.terms if isinstance(term, Table)]
        self.has_zeros = any(np.abs(table.scores).max() > -IMPOSSIBLE for table in tables)
        self._relative = relative and cards[0].link == "softmax" and not self.has_zeros

    def scores(self) -> list[Sql]:
        sums = [[self.intercept(klass)] for klass in self.classes]
        for versions in zip(*(card.terms for card in self.cards)):
            if isinstance(versions[0], Density):
                addends = self._parabolas(versions) or self._density(versions)
            else:
                addends = self._table(_aligned(versions))
            for klass, term in addends:
                sums[klass].append(self.sql.or_nothing(term))
        return self.steps.define_all("scores", "score", map(self.sql.total, sums))

    def number(self, by_fold: Sequence[float]) -> Sql:
        if len(set(by_fold)) == 1:
            return self.read.quote.double(by_fold[0])
        return self.engine.item(self.engine.doubles(list(map(float, by_fold))), self.fold)

    # Where the numbers come from. An exported training script reads them from tables instead.

    def intercept(self, klass: int) -> Sql:
        return self.number([card.intercepts[klass] for card in self.cards])

    def log_prior(self, klass: int) -> Sql:
        return self.number([safe_log(card.priors)[klass] for card in self.cards])

    def parameter(self, versions: Sequence[Density], klass: int, number: int) -> Sql:
        return self.number([density.parameters[klass, number] for density in versions])

    def keys(self, table: Table, column: Column) -> tuple[Sql, bool]:
        """A table's values as a list, and whether it is short enough to search."""
        return self.read.keys(column, table.values), len(table.values) <= LONGEST_SEARCHED_LIST

    def lookups(self, table: Table) -> dict[int, Callable[[Sql], Sql]]:
        """For each class that the table affects, its score at a place in the table."""
        scores = table.scores - table.scores[..., :1] if self._relative else table.scores

        def lookup(klass: int) -> Callable[[Sql], Sql]:
            listed = self.engine.doubles(scores[..., klass].ravel().tolist())
            if self.fold is None:
                return lambda place: self.engine.item(listed, place)
            size = scores.shape[1]
            return lambda place: self.engine.item(listed, self.sql.place_in(self.fold, size, place))

        return {klass: lookup(klass) for klass in self.classes if scores[..., klass].any()}

    def or_unseen(self, table: Table, place: Sql, value: Sql) -> Sql:
        if not table.scores[..., -1, :].any():
            return place
        return self.sql.or_unseen(place, value, len(table.values) + 1)

    # The shapes of feature

    def _parabolas(self, versions: Sequence[Density]) -> list[tuple[int, Sql]]:
        found = [density.parabolas() for density in versions] if self._relative else [None]
        if any(parabolas is None for parabolas in found) or not any(d.weight for d in versions):
            return []
        centre = self.number([density.parameters[0, 1] for density in versions])
        x, by_class = (
            self.read.measure(versions[0].feature),
            np.transpose(np.array(found), (1, 2, 0)),
        )
        z = self.steps.define("feature_values", "offset", self.sql.minus(x, centre))
        return [
            (klass, self.sql.parabola(z, *map(self.number, by_class[klass])))
            for klass in self.classes[1:]
        ]

    def _density(self, versions: Sequence[Density]) -> list[tuple[int, Sql]]:
        first, weights = versions[0], [density.weight for density in versions]
        if not any(weights):
            return []
        x, log_density = (
            self.read.measure(first.feature),
            self.read.distribution(first.feature).log_density,
        )
        numbers = range(first.parameters.shape[1])
        terms = []
        for klass in self.classes:
            term = log_density(x, *(self.parameter(versions, klass, number) for number in numbers))
            if first.rest is not None:
                rests = [replace(density, parameters=density.rest) for density in versions]  # type: ignore[arg-type]
                rest = log_density(x, *(self.parameter(rests, klass, number) for number in numbers))
                term = self.sql.minus(term, rest)
            terms.append(
                (klass, term if set(weights) == {1} else self.sql.times(self.number(weights), term))
            )
        return terms

    def _table(self, table: Table) -> list[tuple[int, Sql]]:
        feature, lookups = table.feature, self.lookups(table)
        if not lookups:
            return []
        if isinstance(feature, specs.Text | specs.Tags):
            return self._tokens(feature, table, lookups)
        if isinstance(feature, specs.CountColumns):
            return [
                (klass, self.sql.times(amount, lookup(self.place_of_member(table, member))))
                for member, amount in zip(feature.members, self.read.amounts(feature))
                for klass, lookup in lookups.items()
            ]
        if isinstance(feature, specs.Categorical):
            place = self._place_of_category(feature, table)
        else:
            place = self.read.code(feature)
        self.places[feature.name] = place
        return [(klass, lookup(place)) for klass, lookup in lookups.items()]

    def place_of_member(self, table: Table, member: str) -> Sql:
        found = np.flatnonzero(table.values == member)
        return Sql(int(found[0] if len(found) else len(table.values)) + 1)

    def _place_of_category(self, feature: specs.Categorical, table: Table) -> Sql:
        value, column = self.read.category(feature)
        keys, is_short = self.keys(table, column)
        if is_short:
            place = self.engine.position(keys, value)
        else:
            vocabulary = self._vocabulary(feature, keys)
            same = self.sql.equal(self.sql.joined(vocabulary, "value"), value)
            self.steps["lookups"].joins[vocabulary] = same
            place = self.sql.joined(vocabulary, "place")
        return self.steps.define("lookups", "place", self.or_unseen(table, place, value))

    def _tokens(
        self,
        feature: specs.Text | specs.Tags,
        table: Table,
        lookups: dict[int, Callable[[Sql], Sql]],
    ) -> list[tuple[int, Sql]]:
        vocabulary = self._vocabulary(feature, self.keys(table, Column("", "text"))[0])
        document = self.read.reading(feature.column)
        keys = [document] if self.fold is None else [document, self.fold]
        documents = self.sql.distinct_rows(keys, self.steps.step_of(document))
        self.places[feature.name] = place = self.or_unseen(
            table, self.sql.joined(vocabulary, "place"), self.sql.joined(Sql("token_rows"), "value")
        )
        name, step = self.steps.name("token_scores"), self.steps["lookups"]
        tokens = self.read.token_rows(feature, documents, keys)
        scores = [lookup(place) for lookup in lookups.values()]
        step.tables[name] = self.sql.token_scores(tokens, vocabulary, keys, scores)
        step.joins[name] = self.sql.same_keys(name, keys)
        return [
            (klass, self.steps.define("lookups", "tokens", self.sql.token_score(name, number)))
            for number, klass in enumerate(lookups, 1)
        ]

    def _vocabulary(self, feature: specs.Feature, keys: Sql) -> Sql:
        self.vocabularies[feature.name] = name = self.steps.name("vocabulary")
        self.steps["lookups"].tables[name] = self.sql.vocabulary(keys)
        return name


def _aligned(versions: Sequence[Table]) -> Table:
    """The folds' tables over one vocabulary, stacked: folds x values x classes."""
    values = versions[0].values
    if not all(np.array_equal(table.values, values) for table in versions[1:]):
        values = pd.unique(np.concatenate([table.values for table in versions]))
        # A value that a fold never saw is at -1, which is its row for unseen values.
        rows = [np.append(pd.Index(table.values).get_indexer(values), -1) for table in versions]
        versions = [replace(table, scores=table.scores[row]) for table, row in zip(versions, rows)]
    return Table(versions[0].feature, values, np.stack([table.scores for table in versions]))
