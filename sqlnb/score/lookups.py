"""What counted features add to each class's score, in the inlined query."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from sqlnb.core import specs
from sqlnb.core.scorecard import Scorecard, Table
from sqlnb.core.specs import Column
from sqlnb.engine.templates import Sql, first_of, macros, times
from sqlnb.features.expressions import TOKEN, Expressions
from sqlnb.score.densities import Addends
from sqlnb.score.grids import Grids
from sqlnb.score.stacked import Stacked

# Indexing a list takes time in proportion to its length, for each chunk of rows: least where it
# is among a step's constants. Past these limits, a vocabulary is joined, and the rows sorted back.
LONGEST_LIST = 500  # values, which are listed in any case
MOST_WRITTEN = 20_000  # numbers, over all the features
MOST_CONSTANTS = 2_000_000
NUMBERS_PER_KEY = 6  # the room that a value takes in a hash table

FEWEST_CONSTANTS = 100  # a feature with fewer scores has them written where they are used
MOST_CLASSES_STREAMED = 4  # with more, a join sums a bag's tokens faster than lists do


@dataclass(frozen=True)
class Joined:
    """A vocabulary as a table: how to join it, and what a value then adds."""

    name: Sql
    condition: Sql
    addends: Addends


class Lookups:
    """`number` writes a value that may differ with the column `fold`."""

    def __init__(
        self,
        read: Expressions,
        cards: Sequence[Scorecard],
        fold: Sql | None,
        number: Callable[[np.ndarray], Sql],
    ) -> None:
        self._read = read
        self._steps = read.steps
        self._engine = read.engine
        self._fold = fold
        self._number = number
        self._sql = macros("score/scoring.sql", read.dialect)
        self._longest_list = _longest_list(read, cards)
        self._grids = Grids(read)
        self._token_vocabularies: dict[str, Joined] = {}

    def value(self, table: Stacked) -> Addends:
        """For a feature of which a row has one value."""
        feature = table.feature
        read = self._read
        nowhere = Sql(table.nowhere)
        if not isinstance(feature, specs.Categorical | specs.Cross):
            return self._listed(table, first_of(read.code(feature), nowhere))
        if len(table.values) > self._longest_list:
            joined = self._joined(table, *read.category(feature))
            self._steps["lookups"].joins[joined.name] = joined.condition
            return self._found("lookups", joined.addends)
        if table.unseen:
            unseen = self._sql.if_present(read.category(feature)[0], Sql(len(table.values) + 1))
            return self._listed(table, read.place(feature, table.values, unseen, nowhere))
        if isinstance(feature, specs.Categorical):
            return self._listed(table, self._grids.axis(feature, table.values).place)
        if grid := self._grids.of(feature, table):
            return self._listed(*grid)
        return self._listed(table, read.place(feature, table.values, nowhere))

    def amounts(self, feature: specs.CountColumns, table: Stacked) -> list[Addends]:
        """For each of some columns of counts."""
        return [
            {
                klass: self._sql.or_nothing(times(amount, self._number(each)))
                for klass, each in table.member(name).items()
            }
            for name, amount in zip(feature.members, self._read.amounts(feature))
        ]

    def bag(self, feature: specs.Text | specs.Tags, table: Stacked) -> Addends:
        """The sum over a row's tokens."""
        steps = self._steps
        scores: dict[int, Callable[[Sql], Sql]]  # at a place
        if not steps.may_join:
            find = self._read.finder(TOKEN, table.values)
            scores = {
                k: partial(self._engine.item, self.written(own)) for k, own in table.columns.items()
            }
        elif self._is_streamed(feature, table):
            find = steps["positions"].constants.finder(table.values, "varchar")
            scores = {k: steps["terms"].constants.table([own]) for k, own in table.columns.items()}
        else:
            return self._found("lookups", self._joined_tokens(feature, table))
        place = find(self._engine.bytewise(Sql("token")))
        places = self._sql.token_places(
            self._read.token_list(feature), place, len(table.values) + 1
        )
        places = steps.define("positions", "places", places)
        sums = {k: self._sql.sum_over(places, own(Sql("place"))) for k, own in scores.items()}
        return self._found("terms", sums)

    def token_vocabulary(self, table: Stacked) -> Joined:
        """What each of `token_rows` adds."""
        name = table.feature.name
        if name not in self._token_vocabularies:
            self._token_vocabularies[name] = self._joined(table, Sql("token_rows.value"), TOKEN)
        return self._token_vocabularies[name]

    def written(self, scores: np.ndarray) -> Sql:
        listed = self._engine.doubles(scores)
        return listed if len(scores) < FEWEST_CONSTANTS else self._steps.folded(listed)

    def _listed(self, table: Stacked, place: Sql) -> Addends:
        steps = self._steps
        columns = table.with_nowhere
        lists = list(columns.values())
        if self._fold is not None:
            place = self._sql.place_in(self._fold, table.nowhere, place)
        place = self._read.unless_left_out(table.feature, place, Sql(table.nowhere))
        if steps.has_constants and (len(lists) > 2 or np.size(lists) >= FEWEST_CONSTANTS):
            term = steps["terms"].constants.table(lists)(place)
        elif steps.is_expression and len(lists) > 2 and np.size(lists) <= MOST_WRITTEN:
            rows = self._sql.zipped(list(map(self._engine.doubles, lists)))
            term = self._engine.item(steps.folded(rows), place)
        else:
            if len(lists) > 1 and not steps.has(place):
                place = steps.define("places", "place", place)
            return {k: self._engine.item(self.written(own), place) for k, own in columns.items()}
        term = steps.define("terms", "term", term)
        if len(lists) == 1:
            return dict.fromkeys(columns, term)
        return {k: Sql(f"{term}[{number}]") for number, k in enumerate(columns, 1)}

    def _found(self, step: str, addends: Addends) -> Addends:
        define = self._steps.define
        return {k: self._sql.or_nothing(define(step, "term", x)) for k, x in addends.items()}

    def _joined(self, table: Stacked, value: Sql, column: Column) -> Joined:
        sql = self._sql
        name = self._steps.name("vocabulary")
        keys = self._read.keys(column, table.values)
        lists = list(map(self._engine.doubles, table.columns.values()))
        folds = len(table.scores) if self._fold else None
        self._steps["lookups"].tables[name] = sql.vocabulary(keys, lists, folds)
        addends = {k: sql.score_in(name, number) for number, k in enumerate(table.columns, 1)}
        for klass, unseen in table.unseen.items():
            addends[klass] = first_of(addends[klass], sql.if_present(value, self._number(unseen)))
        return Joined(name, sql.has_value(name, value, self._fold), addends)

    def _is_streamed(self, feature: specs.Text | specs.Tags, table: Stacked) -> bool:
        """Pieces are not, since a join cuts up each distinct word only once."""
        is_held = self._steps.has_constants and len(table.values) <= self._longest_list
        is_light = len(table.columns) <= MOST_CLASSES_STREAMED and not feature.has_pieces
        return is_held and is_light and self._fold is None

    def _joined_tokens(self, feature: specs.Text | specs.Tags, table: Stacked) -> Addends:
        read = self._read
        sql = self._sql
        steps = self._steps
        fold = self._fold
        vocabulary = self.token_vocabulary(table)
        document = read.document(feature)
        keys = [document]
        if isinstance(feature, specs.Tags):  # lists are compared in the session's collation
            exact = self._engine.bytewise(self._engine.list_as_text(document))
            keys.append(steps.define("feature_values", "tags", exact))
        rows = steps.step_of(keys[-1])
        keys += [] if fold is None else [fold]
        documents = sql.distinct_rows(keys, rows)
        name = steps.name("token_scores")
        step = steps["lookups"]
        if feature.has_pieces:
            words = read.word_rows(feature, documents, keys)
            step.tables[name] = sql.piece_scores(words, vocabulary, keys, fold)
        else:
            tokens = read.token_rows(feature, documents, keys)
            step.tables[name] = sql.token_scores(tokens, vocabulary, keys)
        step.joins[name] = sql.same_keys(name, keys)
        return {k: sql.score_in(name, number) for number, k in enumerate(table.columns, 1)}


def _longest_list(read: Expressions, cards: Sequence[Scorecard]) -> float:
    """The most values of a vocabulary that is not joined."""
    if not read.steps.may_join:
        return np.inf
    if read.dialect != "duckdb":
        return LONGEST_LIST
    sizes = np.sort([len(term.values) for term in cards[0].terms if isinstance(term, Table)])
    per_value = len(cards[0].classes) * len(cards)
    most = MOST_WRITTEN
    if read.steps.has_constants:
        per_value, most = per_value + NUMBERS_PER_KEY, MOST_CONSTANTS
    return sizes[np.cumsum(sizes) * per_value <= most].max(initial=LONGEST_LIST)
