"""The macros that are stored with a model, with which any DuckDB client can use it.

Names in a macro resolve in the caller's catalog, so each holds all its own numbers. A table
macro holds its query as text, into which it splices its arguments when it is called: that lets
them name columns, and costs no planning when the model is stored.
"""

import re
from uuid import uuid4

from sqlnb.core.scorecard import Scorecard
from sqlnb.engine.templates import Sql, macros, render
from sqlnb.features.expressions import Expressions
from sqlnb.score.decide import LateDecision, Outcome
from sqlnb.score.explain import explain_sql
from sqlnb.score.inline import Terms
from sqlnb.score.predict import Output, output_columns

TABLE_MACROS = ("predict", "explain", "evaluate")


class Splices:
    """Placeholders in a query's text, and the expressions that yield what goes there."""

    def __init__(self) -> None:
        self._stem = f"argument_{uuid4().hex}_"  # which no user's text can hold
        self._expressions: list[Sql] = []

    def add(self, expression: Sql) -> Sql:
        self._expressions.append(expression)
        return Sql(f"{self._stem}{len(self._expressions) - 1}_")

    def text_of(self, query: Sql) -> Sql:
        """An expression that gives the query's text."""
        numbers: dict[str, int] = {}
        pattern = re.sub(
            rf"{self._stem}(\d+)_",
            lambda found: f"%{numbers.setdefault(found[1], len(numbers) + 1)}$s",
            query.replace("%", "%%"),
        )
        arguments = [self._expressions[int(place)] for place in numbers]
        return macros("score/macros.sql").filled(pattern, arguments)


def macro_definitions(card: Scorecard, schema: Sql) -> Sql:
    """The statements that create them."""
    snapshot = card.snapshot
    sql = macros("score/macros.sql")
    splices = Splices()
    stored = snapshot.decision
    label_type = card.structure.target.sql_type
    positive = stored.positive_class(snapshot)
    source = splices.add(sql.source_text(card.structure.written_columns(labelled=False)))
    decision = LateDecision(
        costs=stored.costs,
        place=splices.add(sql.positive_place(card.classes, label_type, positive)),
        cutoff=splices.add(sql.cutoff(card.classes, label_type, positive, stored)),
    )
    outcome = _outcome(card)
    read = outcome.terms.read
    choice = outcome.choice(snapshot, decision)
    outputs = output_columns(snapshot, outcome, Output(prefix=""), choice)
    prefix = str(splices.add(sql.prefix_in_name(snapshot.settings.prefix)))
    predict = sql.predict(
        read.steps,
        *read.steps.render_narrowed(source, "scores", number_rows=read.steps.has_joins),
        outputs,
        [prefix + name for name in outputs],
        splices.add(sql.prefix_as_string(snapshot.settings.prefix)),
    )
    labelled = splices.add(sql.source_text(card.structure.text_columns))
    evaluate = _evaluation(card, outcome, choice, labelled, decision.place)
    # It adds steps to those that the three share, and so comes last.
    top = splices.add(sql.top_number())
    keep = splices.add(sql.kept_columns())
    explain = explain_sql(outcome, source, top, decision, keep)
    texts = map(splices.text_of, (predict, explain, evaluate))
    return sql.definitions(schema, _score(card), *texts)


def _outcome(card: Scorecard, *, is_expression: bool = False) -> Outcome:
    read = Expressions(card.structure, None, "duckdb", strict=True, is_expression=is_expression)
    terms = Terms(read, [card])
    return Outcome(terms, terms.scores())


def _score(card: Scorecard) -> Sql:
    """The body of the scalar macro. Its struct keeps a prefix, so that it unnests as `predict`."""
    sql = macros("score/macros.sql")
    outcome = _outcome(card, is_expression=True)
    outputs = output_columns(card.snapshot, outcome, Output().or_stored(card.snapshot))
    names = [column.name for column in card.structure.columns]
    row = outcome.terms.read.retyping.added_to(sql.completed_row(names))
    return outcome.steps.nested(sql.struct(outputs), row)


def _evaluation(card: Scorecard, outcome: Outcome, choice: Sql, source: Sql, positive: Sql) -> Sql:
    """The label is read from the scored rows, by steps of its own."""
    sql = macros("score/macros.sql")
    target = card.structure.target.column
    weight = card.snapshot.settings.sample_weight
    rows = source if weight is None else sql.with_column(source, weight)
    chain = outcome.steps.render(rows, carry=True)
    scored = sql.scored(
        chain, outcome.steps.last, target.name, weight, choice, outcome.probabilities
    )
    read = Expressions(card.structure, None, "duckdb", strict=True)
    label = read.name_of(target, read.reading(target))
    actual = read.class_place(card.classes)
    return render(
        "score/metrics.sql",
        chain=read.steps.render(scored, carry=True),
        last=read.steps.last,
        label=label,
        actual=actual,
        classes=len(card.classes),
        positive=positive,
    )
