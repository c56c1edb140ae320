"""The reasons for a row's scores: a scorecard's terms, summed by the user's columns."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from sqlnb.core import specs
from sqlnb.core.scorecard import Density, Table
from sqlnb.core.subjects import subject_columns
from sqlnb.engine.templates import Sql, macros, minus, times, total
from sqlnb.score.densities import MOST_CLASSES_APART, Addends
from sqlnb.score.inline import Terms
from sqlnb.score.lookups import Joined
from sqlnb.score.stacked import place_of

VALUE = Sql("__nb_value")


class Value(NamedTuple):
    """Only the values that are shown get their names, and each way of naming is written once."""

    key: Sql
    name: Sql = VALUE  # an expression of VALUE
    type: str = "text"


@dataclass(frozen=True)
class Reason:
    """One column, or some that are read together."""

    value: Value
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

    missing = specs.MISSING

    def __init__(
        self, terms: Terms, classes: Sequence[Sql], subject: Callable[[specs.Feature], str]
    ) -> None:
        self.terms = terms
        self.read = terms.read
        self.classes = classes
        self.columns: dict[str, Reason] = {}
        self.bags: list[TokenReasons] = []
        self._signs = self._sign_of_each_class() if len(terms.classes) <= MOST_CLASSES_APART else []
        for term in terms.cards[0].terms:
            feature = term.feature
            if isinstance(term, Density) or feature.shape != "bag":
                self._add(subject(feature), self._value(feature), self._evidence(term))
            elif isinstance(feature, specs.CountColumns):
                self._add_counts(feature, term)
            elif (stacked := terms.stacked([term])).columns:
                assert isinstance(feature, specs.Text | specs.Tags)
                joined = terms.lookups.token_vocabulary(stacked)
                keys = [Sql("__nb_row"), *classes]
                tokens = self.read.attributed_rows(feature, self.read.steps.last, keys)
                evidence = self._of(joined.addends)
                self.bags.append(TokenReasons(subject(feature), tokens, joined, evidence))

    def of_classes(self, numbers: np.ndarray) -> Sql:
        """The same for a number that each class has."""
        return self._compared(lambda klass: self._item(numbers, klass))

    @property
    def values(self) -> list[tuple[Sql, dict[int, Sql]]]:
        """Each way of naming a value, with the keys that it is for, by their columns' places."""
        keys: dict[tuple[Sql, str], dict[int, Sql]] = defaultdict(dict)
        for place, reason in enumerate(self.columns.values(), 1):
            keys[reason.value.name, reason.value.type][place] = reason.value.key
        return [(name, own) for (name, _), own in keys.items()]

    def _sign_of_each_class(self) -> list[Sql]:
        """1 for the first of `classes`, -1 for the second, and otherwise 0."""
        is_class = macros("score/reasons.sql").is_class
        signs = (self._compared(partial(is_class, k + 1)) for k in self.terms.classes)
        return self.terms.by_class("signs", "sign", signs)

    def _evidence(self, term: Table | Density) -> Sql:
        if isinstance(term, Density) and not self._signs:
            return self._density(term)
        addends = self.terms.addends.get(term, {})
        if not (addends and self._signs):
            return self._of(addends)
        return total(times(self._signs[klass], x) for klass, x in addends.items())

    def _add(self, name: str, value: Value, evidence: Sql) -> None:
        self.columns.setdefault(name, Reason(value)).parts.append(evidence)

    def _add_counts(self, feature: specs.CountColumns, table: Table) -> None:
        for member, amount in zip(feature.members, self.read.amounts(feature)):
            each = self.of_classes(table.scores[place_of(table.values, member)])
            self._add(member, self._named([member]), self.terms.sql.or_nothing(times(amount, each)))

    def _compared(self, amount: Callable[[Sql], Sql]) -> Sql:
        first, *second = map(amount, self.classes)
        return minus(first, *second) if second else first

    def _item(self, numbers: np.ndarray, place: Sql) -> Sql:
        return self.terms.engine.item(self.terms.engine.doubles(numbers), place)

    def _value(self, feature: specs.Feature) -> Value:
        if isinstance(feature, specs.Rule):
            return Value(self.read.name_of_code(feature, self.read.code(feature)))
        return self._named(subject_columns(self.read.structure, feature))

    def _named(self, names: Sequence[str]) -> Value:
        sql = macros("score/reasons.sql")
        columns = [self.read.structure.column[name] for name in names]
        if len(columns) == 1 and columns[0].type != "time":
            key = self.read.group_key(columns[0])
            return Value(key.key, key.name(VALUE), key.type)
        named = []
        for column in columns:
            reading = self.read.reading(column)
            is_time = column.type == "time"
            named.append(sql.time(reading) if is_time else self.read.name_of(column, reading))
        return Value(sql.values(named, specs.MISSING))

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

        weight = self.read.quote.double(density.weight)
        return self.terms.sql.or_nothing(times(weight, self._compared(log_density)))
