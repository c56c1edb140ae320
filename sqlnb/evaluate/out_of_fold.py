"""Scoring each fold with a model of the others, by the cheapest route that equals a refit."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from sqlnb.core import limits
from sqlnb.core.scorecard import Scorecard
from sqlnb.core.snapshot import Snapshot
from sqlnb.count.folds import training_counts
from sqlnb.engine.templates import Sql
from sqlnb.errors import LimitError
from sqlnb.evaluate.folds import Folds
from sqlnb.features.expressions import Expressions
from sqlnb.features.sample import Preview
from sqlnb.features.survey import Survey
from sqlnb.methods import estimate, method_named
from sqlnb.methods.learn import learn, learn_fixed
from sqlnb.score.decide import Outcome
from sqlnb.score.inline import Terms
from sqlnb.sources import RelationSource


@dataclass(frozen=True)
class Scored:
    """Some test rows, and a function that builds the steps that score them."""

    rows: RelationSource
    outcome: Callable[[], Outcome]


@dataclass(frozen=True)
class OutOfFold:
    snapshot: Snapshot  # of all the rows, before anything is learned from the labels
    preview: Preview
    scored: list[Scored]


def out_of_fold(source: RelationSource, folds: Folds, survey: Survey) -> OutOfFold:
    method = method_named(survey.options.method)
    if method.uses_labels(survey.options):
        learned = learn_fixed(source, survey)
        snapshot = learned.snapshot(survey.options)
        return OutOfFold(
            snapshot,
            learned.preview,
            [_refitted(folds, test, snapshot, survey) for test in folds.tested],
        )
    if folds.splitting.leaves_one_row_out:
        learned = learn(source, survey)
        snapshot = learned.snapshot(survey.options)
        if found := method.leave_one_out(folds.test_rows(), folds.row, snapshot):
            return OutOfFold(snapshot, learned.preview, [_left_out(snapshot, *found)])
        _refuse_too_many(folds, snapshot)
    learned = learn(folds.source, survey, folds.fold)
    _refuse_too_many(folds, snapshot := learned.snapshot(survey.options))
    training = training_counts(learned.counted, folds.last, folds.splitting.order_by is not None)
    cards = [card for counted in training for card in method.estimate_folds(snapshot, counted)]
    return OutOfFold(
        snapshot, learned.preview, [_scored(folds.test_rows(), snapshot, cards, folds.fold)]
    )


def _scored(
    rows: RelationSource, snapshot: Snapshot, cards: list[Scorecard], fold: str | None
) -> Scored:
    def outcome() -> Outcome:
        read = Expressions(snapshot.structure, rows.header, "duckdb", strict=False)
        terms = Terms(read, cards, None if fold is None else read.kept(fold))
        return Outcome(terms, terms.scores())

    return Scored(rows, outcome)


def _refitted(folds: Folds, test: int, whole: Snapshot, survey: Survey) -> Scored:
    learned = learn(folds.training_rows(test), survey)
    snapshot = replace(whole, structure=learned.structure, tally=learned.counted.tally())
    return _scored(folds.test_rows(test), snapshot, [estimate(snapshot)], None)


def _left_out(snapshot: Snapshot, rows: RelationSource, name: str) -> Scored:
    def outcome() -> Outcome:
        read = Expressions(snapshot.structure, rows.header, "duckdb", strict=False)
        terms = Terms(read, [Scorecard.of_priors(snapshot)])
        scores = (read.engine.item(read.kept(name), Sql(klass + 1)) for klass in terms.classes)
        return Outcome(terms, terms.by_class("scores", "score", scores))

    return Scored(rows, outcome)


def _refuse_too_many(folds: Folds, snapshot: Snapshot) -> None:
    if (
        folds.last * (len(snapshot.tally.counts) + len(snapshot.tally.moments) + 1000)
        > limits.CELLS
    ):
        raise LimitError(
            f"{folds.last:,} folds of a model with these options are too many. Use folds=10."
        )
