"""The inlined form of the join: a scorecard compiled to steps that hold their own numbers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sqlnb.core import specs
from sqlnb.core.forest import distinct_rows
from sqlnb.core.scorecard import Density, Scorecard, Table, safe_log
from sqlnb.core.specs import Column
from sqlnb.engine.templates import Sql, first_of, macros, times, total
from sqlnb.features.expressions import Expressions
from sqlnb.score.densities import Addends, Densities

# Indexing a list takes time in proportion to its length, for each chunk of rows: least where it
# is among a step's constants. Past these limits, a vocabulary is joined.
LONGEST_LIST = 500  # values
MOST_CONSTANTS = 2_000_000  # scores, over all the features
MOST_WRITTEN = 20_000  # the same, without constants
FEWEST_CONSTANTS = 100  # scores of one feature, or else they are written where they are used
_PLUS = "\n            + "


@dataclass(frozen=True)
class Joined:
    """A vocabulary as a table: how to join it, and what a value then adds."""

    name: Sql
    condition: Sql
    addends: Addends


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
        # By feature, for explanations: what a row's value or one token adds, and a bag's join.
        self.looked_up: dict[str, Addends] = {}
        self.joined: dict[str, Joined] = {}
        self.has_zeros = any(card.has_zeros for card in cards)
        self._relative = relative and cards[0].link == "softmax" and not self.has_zeros

    def scores(self) -> list[Sql]:
        """Each class's sum. An average's intercept is added later, to its logarithm."""
        if not self.read.structure.forest.is_small:
            return self._forest_scores()
        is_average = self.cards[0].link == "average"
        sums = [[] if is_average else [self.intercept(klass)] for klass in self.classes]
        densities = Densities(self.read, self.number, is_relative=self._relative)
        for versions in _by_feature(self.cards):
            feature = versions[0].feature
            with self.steps.about(feature.name):
                if isinstance(versions[0], Density):
                    parts = [densities.addends(versions)]
                else:
                    parts = self._table(_aligned(versions))
            for addends in parts:
                for klass, term in addends.items():
                    sums[klass].append(self.read.unless_left_out(feature, term))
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

    def _columns(self, table: Table) -> dict[int, np.ndarray]:
        """Each class's scores, for its values and then an unseen one, fold by fold."""
        scores = self._moved(table)
        return {k: scores[..., k].ravel() for k in self.classes if scores[..., k].any()}

    def unseen(self, table: Table) -> Addends:
        """What a value that is not in the table adds."""
        scores = self._moved(table)[:, -1]
        return {k: self.number(scores[:, k]) for k in self.classes if scores[:, k].any()}

    def member(self, table: Table, name: str) -> Addends:
        """What one named value adds."""
        scores = self._moved(table)[:, place_of(table, name)]
        return {k: self.number(scores[:, k]) for k in self.classes if scores[:, k].any()}

    def _moved(self, table: Table) -> np.ndarray:
        return table.scores - table.scores[..., :1] if self._relative else table.scores

    # Trees

    def _forest_scores(self) -> list[Sql]:
        """The sums over the leaves of trees that are walked together. They are never in folds."""
        [card] = self.cards
        leaves = np.vstack([term.scores[:-1] for term in card.terms if isinstance(term, Table)])
        scores, place_of_leaf = distinct_rows(leaves)
        found = self.engine.items(self.engine.integers(place_of_leaf + 1), self.read.leaves.listed)
        places = self.steps.define("lookups", "places", found)
        addends = (self.engine.items(self.engine.doubles(own), places) for own in scores.T)
        return self.by_class("scores", "score", map(self.engine.list_sum, addends))

    # Counted features

    def _table(self, table: Table) -> list[Addends]:
        feature = table.feature
        if isinstance(feature, specs.CountColumns):
            return [
                self._or_nothing({k: times(amount, x) for k, x in self.member(table, name).items()})
                for name, amount in zip(feature.members, self.read.amounts(feature))
            ]
        if not (columns := self._columns(table)):
            return []
        if isinstance(feature, specs.Text | specs.Tags):
            tokens = self._tokens if self.steps.may_join else self._listed_tokens
            return [self._or_nothing(tokens(feature, table, columns))]
        self.looked_up[feature.name] = addends = self._value(table, columns)
        return [addends]

    def _value(self, table: Table, columns: dict[int, np.ndarray]) -> Addends:
        """What a row's one value of a feature adds."""
        feature, unseen = table.feature, len(table.values) + 1
        nowhere = Sql(unseen + bool(self.unseen(table)))  # the place of no evidence
        if not isinstance(feature, specs.Categorical | specs.Cross):
            return self._listed(table, columns, first_of(self.read.code(feature), nowhere))
        if len(table.values) <= self._longest_list:
            otherwise = [nowhere]
            if self.unseen(table):
                otherwise.insert(
                    0, self.sql.if_present(self.read.category(feature)[0], Sql(unseen))
                )
            return self._listed(table, columns, self.read.place(feature, table.values, *otherwise))
        joined = self._join(table, columns, *self.read.category(feature))
        self.steps["lookups"].joins[joined.name] = joined.condition
        found = {k: self.steps.define("lookups", "term", x) for k, x in joined.addends.items()}
        return self._or_nothing(found)

    @cached_property
    def _longest_list(self) -> float:
        if not self.steps.may_join:
            return np.inf
        if self.read.dialect != "duckdb":
            return LONGEST_LIST
        most = MOST_CONSTANTS if self.steps.has_constants else MOST_WRITTEN
        sizes = np.sort([len(t.values) for t in self.cards[0].terms if isinstance(t, Table)])
        scores = np.cumsum(sizes) * len(self.classes) * len(self.cards)
        return sizes[scores <= most].max(initial=LONGEST_LIST)

    def _listed(self, table: Table, columns: dict[int, np.ndarray], place: Sql) -> Addends:
        if self.unseen(table):
            by_fold = (own.reshape(len(self.cards), -1) for own in columns.values())
            columns = {k: np.pad(own, [(0, 0), (0, 1)]).ravel() for k, own in zip(columns, by_fold)}
        lists = list(columns.values())
        if self.fold is not None:
            place = self.sql.place_in(self.fold, len(lists[0]) // len(self.cards), place)
        if self.steps.has_constants and (len(lists) > 2 or np.size(lists) >= FEWEST_CONSTANTS):
            scores = self.steps["terms"].constants.numbers(lists)
            term = self.steps.define("terms", "term", self.engine.item(scores, place))
            if len(lists) == 1:
                return dict.fromkeys(columns, term)
            return {k: Sql(f"{term}[{number}]") for number, k in enumerate(columns, 1)}
        if len(lists) > 1 and not self.steps.has(place):
            place = self.steps.define("places", "place", place)
        return {k: self.engine.item(self.engine.doubles(own), place) for k, own in columns.items()}

    def _or_nothing(self, addends: Addends) -> Addends:
        return {klass: self.sql.or_nothing(term) for klass, term in addends.items()}

    def _join(
        self, table: Table, columns: dict[int, np.ndarray], value: Sql, column: Column
    ) -> Joined:
        name = self.steps.name("vocabulary")
        self.steps["lookups"].tables[name] = self._vocabulary(table, columns, column)
        addends = {k: self.sql.score_in(name, number) for number, k in enumerate(columns, 1)}
        for klass, unseen in self.unseen(table).items():
            addends[klass] = first_of(addends[klass], self.sql.if_present(value, unseen))
        return Joined(name, self.sql.has_value(name, value, self.fold), addends)

    def _vocabulary(self, table: Table, columns: dict[int, np.ndarray], column: Column) -> Sql:
        """A query with each `value`, and a score for each class that the table affects."""
        lists = list(map(self.engine.doubles, columns.values()))
        folds = len(self.cards) if self.fold else None
        return self.sql.vocabulary(self.read.keys(column, table.values), lists, folds)

    def _listed_tokens(
        self, feature: specs.Text | specs.Tags, table: Table, columns: dict[int, np.ndarray]
    ) -> Addends:
        place = self.read.finder(Column("", "text"), table.values)(Sql("token"))
        places = self.sql.token_places(self.read.token_list(feature), place, len(table.values) + 1)
        places = self.steps.define("lookups", "places", places)
        return {
            klass: self.sql.sum_at(self.engine.doubles(own), places)
            for klass, own in columns.items()
        }

    def _tokens(
        self, feature: specs.Text | specs.Tags, table: Table, columns: dict[int, np.ndarray]
    ) -> Addends:
        joined = self.joined[feature.name] = self._join(
            table, columns, Sql("token_rows.value"), Column("", "text")
        )
        self.looked_up[feature.name] = joined.addends
        document = self.read.document(feature)
        keys = [document]
        if isinstance(feature, specs.Tags):  # lists are compared in the session's collation
            exact = self.engine.bytewise(self.engine.list_as_text(document))
            keys.append(self.steps.define("feature_values", "tags", exact))
        rows = self.steps.step_of(keys[-1])
        keys += [] if self.fold is None else [self.fold]
        documents = self.sql.distinct_rows(keys, rows)
        name, step = self.steps.name("token_scores"), self.steps["lookups"]
        if feature.has_pieces:
            words = self.read.word_rows(feature, documents, keys)
            step.tables[name] = self.sql.piece_scores(words, joined, keys, self.fold)
        else:
            tokens = self.read.token_rows(feature, documents, keys)
            step.tables[name] = self.sql.token_scores(tokens, joined, keys)
        step.joins[name] = self.sql.same_keys(name, keys)
        sums = {klass: self.sql.score_in(name, number) for number, klass in enumerate(columns, 1)}
        return {klass: self.steps.define("lookups", "term", score) for klass, score in sums.items()}


def place_of(table: Table, value: str) -> int:
    """A value's row in a table's scores: the last, if the table does not have it."""
    return int(next(iter(np.flatnonzero(table.values == value)), -1))


def _by_feature(cards: Sequence[Scorecard]) -> Iterator[list[Any]]:
    """Each term's version in every fold. Where a number was constant, that has a weight of 0."""

    def key(term: Table | Density) -> tuple[str, bool]:
        return term.feature.name, isinstance(term, Density) and term.weight < 0

    folds = [{key(term): term for term in card.terms} for card in cards]
    for name, some in {name: term for fold in folds for name, term in fold.items()}.items():
        absent = replace(some, weight=0.0) if isinstance(some, Density) else some
        yield [fold.get(name, absent) for fold in folds]


def _aligned(versions: Sequence[Table]) -> Table:
    """The folds' tables over one vocabulary, stacked: folds x values x classes."""
    values = versions[0].values
    if not all(np.array_equal(table.values, values) for table in versions[1:]):
        values = pd.unique(np.concatenate([table.values for table in versions]))
        # A value that a fold never saw is at -1, which is its row for unseen values.
        rows = [np.append(pd.Index(table.values).get_indexer(values), -1) for table in versions]
        versions = [replace(table, scores=table.scores[row]) for table, row in zip(versions, rows)]
    return Table(versions[0].feature, values, np.stack([table.scores for table in versions]))
