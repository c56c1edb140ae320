"""The reasons for a row's scores: a scorecard's terms, summed by the user's columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from sqlnb.core import specs
from sqlnb.core.scorecard import Density, Table
from sqlnb.core.subjects import subject_columns
from sqlnb.engine.templates import Sql, macros, minus, times
from sqlnb.score.densities import Addends
from sqlnb.score.inline import Terms
from sqlnb.score.lookups import Joined
from sqlnb.score.stacked import place_of


@dataclass(frozen=True)
class Reason:
    """One column, or some that are read together."""

    value: Sql
    parts: list[Sql] = field(default_factory=list)  # the evidence of each of its views


@dataclass(frozen=True)
class TokenReasons:
    """A text or list column, each of whose tokens is a reason."""

    name: str
    tokens: Sql
    joined: Joined
    evidence: Sql


class Reasons:
    """Each term's value for one class, less its value for a second class if there is one.

    `classes` are columns that hold class numbers. Features of one `subject` are summed.
    """

    def __init__(
        self, terms: Terms, classes: Sequence[Sql], subject: Callable[[specs.Feature], str]
    ) -> None:
        self.terms = terms
        self.read = terms.read
        self.classes = classes
        self.columns: dict[str, Reason] = {}
        self.bags: list[TokenReasons] = []
        for term in terms.cards[0].terms:
            feature = term.feature
            if isinstance(term, Density):
                self._add(subject(feature), self._value(feature), self._density(term))
            elif isinstance(feature, specs.CountColumns):
                self._add_counts(feature, term)
            elif not isinstance(feature, specs.Text | specs.Tags):
                self._add(
                    subject(feature),
                    self._value(feature),
                    self._of(terms.looked_up.get(feature.name, {})),
                )
            elif (stacked := terms.stacked([term])).columns:
                joined = terms.lookups.token_vocabulary(stacked)
                keys = [Sql("__nb_row"), *classes]
                tokens = self.read.attributed_rows(feature, self.read.steps.last, keys)
                evidence = self._of(joined.addends)
                self.bags.append(TokenReasons(subject(feature), tokens, joined, evidence))

    def of_classes(self, numbers: np.ndarray) -> Sql:
        """The same for a number that each class has."""
        return self._compared(lambda klass: self._item(numbers, klass))

    def _add(self, name: str, value: Sql, evidence: Sql) -> None:
        parts = self.columns.setdefault(name, Reason(value)).parts
        parts.append(self.terms.sql.or_nothing(evidence))

    def _add_counts(self, feature: specs.CountColumns, table: Table) -> None:
        for member, amount in zip(feature.members, self.read.amounts(feature)):
            each = self.of_classes(table.scores[place_of(table.values, member)])
            self._add(member, self._values([member]), times(amount, each))

    def _compared(self, amount: Callable[[Sql], Sql]) -> Sql:
        first, *second = map(amount, self.classes)
        return minus(first, *second) if second else first

    def _item(self, numbers: np.ndarray, place: Sql) -> Sql:
        return self.terms.engine.item(self.terms.engine.doubles(numbers), place)

    def _value(self, feature: specs.Feature) -> Sql:
        if isinstance(feature, specs.Rule):
            return self.read.name_of_code(feature, self.read.code(feature))
        return self._values(subject_columns(self.read.structure, feature))

    def _values(self, names: Sequence[str]) -> Sql:
        sql = macros("score/reasons.sql")
        named = []
        for column in (self.read.structure.column[name] for name in names):
            reading = self.read.reading(column)
            is_time = column.type == "time"
            named.append(sql.time(reading) if is_time else self.read.name_of(column, reading))
        return sql.values(named, specs.MISSING)

    def _of(self, addends: Addends) -> Sql:
        if not addends:
            return Sql("0e0")  # it is the same in every class
        by_class = [addends.get(klass, Sql("0e0")) for klass in self.terms.classes]
        return self._compared(lambda klass: self.terms.sql.pick(klass, by_class))

    def _density(self, density: Density) -> Sql:
        def log_density(klass: Sql) -> Sql:
            numbers = (self._item(column, klass) for column in density.parameters.T)
            x = self.read.measure(density.feature)
            return self.read.distribution(density.feature).log_density(x, *numbers)

        return times(self.read.quote.double(density.weight), self._compared(log_density))
