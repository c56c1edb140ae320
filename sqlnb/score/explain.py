"""The explanation query. It reads the same terms as prediction, for two classes a row."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from sqlnb.core import specs
from sqlnb.core.scorecard import Density, Scorecard, Table
from sqlnb.count.scan import check_readable
from sqlnb.engine.templates import Sql, minus, render, times, total
from sqlnb.errors import OptionError
from sqlnb.features.expressions import Expressions
from sqlnb.score.decide import Decision, Outcome
from sqlnb.score.explain_trees import path_values
from sqlnb.score.inline import Terms, place_of
from sqlnb.sources import Header, Source, in_duckdb


@dataclass(frozen=True)
class Reason:
    feature: str
    value: Sql
    evidence: Sql


def explain(card: Scorecard, source: Source, top: int | None, decision: Decision) -> Any:
    if top is not None and (not isinstance(top, Integral) or top < 1):
        raise OptionError(f"top must be a whole number, 1 or more, not {top!r}.")
    source = in_duckdb(source, "explain")
    sql = explain_sql(card, source.table, source.header, Sql(int(top)) if top else None, decision)
    check_readable(source, card.structure)
    return source.lazy(sql)


def explain_sql(
    card: Scorecard,
    source: Sql,
    header: Header | None,
    top: Sql | None,
    decision: Decision | None = None,
) -> Sql:
    read = Expressions(card.structure, header, "duckdb", strict=True)
    terms = Terms(read, [card])
    outcome = Outcome(terms, terms.scores())
    best = outcome.choice(card.snapshot, decision or Decision())
    second = outcome.next_best([best])
    if card.link == "average":
        template, values = "score/explain_trees.sql", path_values(card, read)
    else:
        template, values = "score/explain.sql", _Contrast(terms, best, second).values(card)
        pair = [outcome.sql.pick(choice, outcome.scores) for choice in (best, second)]
        values["log_odds"] = minus(*pair) if card.link == "one_vs_all" else None
    return render(
        template,
        **values,
        chain=read.steps.render(source, number_rows=True),
        last=read.steps.last,
        is_reordered=read.steps.has_joins,
        best=best,
        second=second,
        top=top or Sql("null"),
        scoring=terms.sql,
        classes=card.classes,
        label_type=card.structure.target.sql_type,
    )


class _Contrast:
    """Each term's value for the best class, less its value for the second."""

    def __init__(self, terms: Terms, best: Sql, second: Sql) -> None:
        self.terms, self.read, self.sql, self.engine = terms, terms.read, terms.sql, terms.engine
        self.pair = (best, second)

    def values(self, card: Scorecard) -> dict[str, Any]:
        reasons: list[Reason] = []
        bags = []
        for term in card.terms:
            feature = term.feature
            if isinstance(term, Density):
                evidence = self._density(term)
                if term.weight < 0:  # the rest's density, which follows the class's own
                    evidence = total([reasons.pop().evidence, evidence])
                reasons.append(Reason(feature.name, self._value(feature), evidence))
            elif isinstance(feature, specs.CountColumns):
                reasons += self._count_columns(feature, term)
            elif not isinstance(feature, specs.Text | specs.Tags):
                reasons.append(Reason(feature.name, self._value(feature), self._lookup(term)))
            elif joined := self.terms.joined.get(feature.name):
                tokens = self.read.token_rows(
                    feature, self.read.steps.last, [Sql("__nb_row"), *self.pair]
                )
                bags.append(
                    {
                        "feature": feature.name,
                        "tokens": tokens,
                        "joined": joined,
                        "evidence": self._lookup(term),
                    }
                )
        prior = minus(*(self._by_class(card.intercepts, klass) for klass in self.pair))
        return {"prior": prior, "reasons": reasons, "bags": bags}

    def _value(self, feature: specs.Feature) -> Sql:
        if not isinstance(feature, specs.ColumnFeature):
            assert isinstance(feature, specs.Coded)
            return self.read.name_of_code(feature, self.read.code(feature))
        return self._column_value(feature.column)

    def _column_value(self, name: str) -> Sql:
        column = self.read.structure.column[name]
        return self.read.name_of(column, self.read.reading(column))

    def _by_class(self, numbers: np.ndarray, klass: Sql) -> Sql:
        return self.engine.item(self.engine.doubles(numbers.tolist()), klass)

    def _lookup(self, table: Table) -> Sql:
        name = table.feature.name
        if name in self.terms.joined:
            addends = [
                self.terms.joined[name].addends.get(k, Sql("0e0")) for k in self.terms.classes
            ]
            pair = [self.sql.pick(klass, addends) for klass in self.pair]
        elif name in self.terms.places:
            listed, size = self.engine.doubles(table.scores.T.ravel()), len(table.scores)
            places = (
                self.sql.place_in(klass, size, self.terms.places[name]) for klass in self.pair
            )
            pair = [self.engine.item(listed, place) for place in places]
        else:  # it is the same in every class, so it was never looked up
            return Sql("0e0")
        return self.sql.or_nothing(minus(*pair))

    def _density(self, density: Density) -> Sql:
        def log_density(parameters: np.ndarray, klass: Sql) -> Sql:
            numbers = (self._by_class(column, klass) for column in parameters.T)
            x = self.read.measure(density.feature)
            return self.read.distribution(density.feature).log_density(x, *numbers)

        evidence = minus(*(log_density(density.parameters, klass) for klass in self.pair))
        return self.sql.or_nothing(times(self.read.quote.double(density.weight), evidence))

    def _count_columns(self, feature: specs.CountColumns, table: Table) -> list[Reason]:
        reasons = []
        for member, amount in zip(feature.members, self.read.amounts(feature)):
            scores = table.scores[place_of(table, member)]
            each = minus(*(self._by_class(scores, klass) for klass in self.pair))
            evidence = self.sql.or_nothing(times(amount, each))
            reasons.append(Reason(member, self._column_value(member), evidence))
        return reasons
