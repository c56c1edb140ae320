"""The prediction query, for a source at hand or for one that is named only when it runs."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

from duckdb import DuckDBPyRelation as Relation

from sqlnb.core.decision import Decision
from sqlnb.core.scorecard import Scorecard
from sqlnb.core.snapshot import Snapshot
from sqlnb.count.scan import check_readable
from sqlnb.engine.nesting import HELPER_PREFIX
from sqlnb.engine.steps import Joins
from sqlnb.engine.templates import Sql, render
from sqlnb.errors import DataError, OptionError
from sqlnb.features.expressions import Expressions
from sqlnb.score.decide import Outcome
from sqlnb.score.inline import Terms
from sqlnb.score.sums import is_worth_summing, sums_of
from sqlnb.sources import Header, Source
from sqlnb.sources.frames import FrameSource


@dataclass(frozen=True)
class Output(Decision):
    """How the prediction is made, and which columns it adds."""

    top_k: int | None = None
    log_scores: bool = False
    prefix: str | None = None  # None: the model's own

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.top_k is not None and not (isinstance(self.top_k, Integral) and self.top_k >= 1):
            raise OptionError(f"top_k must be a whole number, 1 or more, not {self.top_k!r}.")


@dataclass(frozen=True)
class OutputNames:
    """The columns that scoring adds, in their order."""

    prediction: str
    probability: str
    by_class: list[str]
    by_rank: list[tuple[str, str]]  # a class, and its probability
    log_scores: list[str]

    @property
    def all(self) -> list[str]:
        ranked = [name for pair in self.by_rank for name in pair]
        return [self.prediction, self.probability, *self.by_class, *ranked, *self.log_scores]


def predict(card: Scorecard, source: Source, output: Output) -> Any:
    source = source.typed()
    if is_worth_summing(source, card):
        return _predict_from_sums(card, source, output)
    rows = source.table_in_order()
    sql = predict_sql(card, rows, source.header, source.dialect, output, joins=source.joins)
    check_readable(source, card.structure)
    return source.lazy(sql)


def _predict_from_sums(card: Scorecard, source: FrameSource, output: Output) -> Relation:
    refuse_clashes(source.header, output_names(card.snapshot, output).all)
    check_readable(source, card.structure)
    read = Expressions(card.structure, source.header, "duckdb", strict=True)
    terms = Terms(read, [card], relative=not output.log_scores)
    sums = {read.steps.given("sum"): x for x in sums_of(card, source, relative=terms.is_relative)}
    rows, needs = source.beside(sums)
    outcome = Outcome(terms, terms.by_class("scores", "score", sums))
    return source.lazy(finish(card.snapshot, outcome, rows, output), needs)


def predict_sql(
    card: Scorecard,
    source: Sql,
    header: Header | None,
    dialect: str,
    output: Output,
    *,
    joins: Joins = "any",
) -> Sql:
    read = Expressions(card.structure, header, dialect, strict=True, joins=joins)
    terms = Terms(read, [card], relative=not output.log_scores)
    return finish(card.snapshot, Outcome(terms, terms.scores()), source, output)


def finish(snapshot: Snapshot, outcome: Outcome, source: Sql, output: Output) -> Sql:
    """The whole query, once the steps up to the probabilities are in place."""
    read = outcome.terms.read
    steps = outcome.steps
    outputs = output_columns(snapshot, outcome, output)
    if read.header is not None:
        refuse_clashes(read.header, list(outputs))
    ordered = steps.has_joins and read.dialect == "duckdb"  # the others never promise an order
    chain, helpers = steps.render_narrowed(source, "scores", number_rows=ordered)
    return render(
        "score/predict.sql",
        read.dialect,
        chain=chain,
        last=steps.last,
        helpers=helpers,
        outputs=outputs,
        guard=read.header is None,
        ordered=ordered,
    )


def output_columns(
    snapshot: Snapshot, outcome: Outcome, output: Output, choice: Sql | None = None
) -> dict[str, Sql]:
    """`choice` is the predicted class, if `output` is not what decides it."""

    def label(choice: Sql) -> Sql:
        return outcome.sql.label(choice, snapshot.classes, snapshot.structure.target.sql_type)

    names = output_names(snapshot, output)
    choice = choice or outcome.choice(snapshot, output)
    columns = {names.prediction: label(choice), names.probability: outcome.probability(choice)}
    columns |= zip(names.by_class, outcome.probabilities)
    for (class_name, probability_name), ranked in zip(
        names.by_rank, outcome.ranking(output.top_k or 1)
    ):
        columns[class_name] = label(ranked)
        columns[probability_name] = outcome.probability(ranked)
    return columns | dict(zip(names.log_scores, outcome.log_scores))


def output_names(snapshot: Snapshot, output: Output) -> OutputNames:
    prefix = snapshot.settings.prefix if output.prefix is None else output.prefix
    if prefix.startswith(HELPER_PREFIX):
        raise OptionError(
            f'Names that begin with "{HELPER_PREFIX}" are reserved. Use another prefix.'
        )
    by_class = list(snapshot.outputs.values())
    ranks = range(1, min(output.top_k or 0, len(by_class)) + 1)
    return OutputNames(
        f"{prefix}prediction",
        f"{prefix}probability",
        [prefix + name for name in by_class],
        [(f"{prefix}top_{rank}", f"{prefix}top_{rank}_probability") for rank in ranks],
        [f"{prefix}log{name.removeprefix('p')}" for name in by_class if output.log_scores],
    )


def refuse_clashes(header: Header, outputs: list[str]) -> None:
    taken = {name.lower() for name in outputs}
    for column in header.fields:
        if column.name.lower() in taken:
            raise DataError(
                f'The input has a column "{column.name}", which is also an output. '
                'Rename it, or pass a prefix such as prefix="nb_".'
            )
        if column.name.lower().startswith(HELPER_PREFIX):
            raise DataError(f'Column "{column.name}" has a name that sqlnb reserves. Rename it.')
