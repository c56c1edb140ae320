"""Scoring each fold with a model of the others, by the cheapest route that equals a refit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from sqlnb import limits
from sqlnb.counting.snapshot import Snapshot
from sqlnb.errors import LimitError
from sqlnb.evaluation import leave_one_out
from sqlnb.evaluation.folds import Folds
from sqlnb.features.expressions import Expressions
from sqlnb.features.sample import Preview
from sqlnb.features.survey import Survey
from sqlnb.learning import learn, learn_fixed, uses_labels
from sqlnb.scoring.decide import Outcome
from sqlnb.scoring.estimate import estimate
from sqlnb.scoring.scorecard import Scorecard
from sqlnb.scoring.terms import Terms
from sqlnb.sources import RelationSource
from sqlnb.templates import Sql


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
    if uses_labels(survey.options):
        learned = learn_fixed(source, survey)
        snapshot = learned.snapshot(survey.options)
        return OutOfFold(
            snapshot,
            learned.preview,
            [_refitted(folds, test, snapshot, survey) for test in folds.tested],
        )
    if folds.splitting.leaves_one_row_out:
        learned = learn(source, survey)
        if leave_one_out.has_closed_form(snapshot := learned.snapshot(survey.options)):
            return OutOfFold(snapshot, learned.preview, [_left_out(folds, snapshot)])
        _refuse_too_many(folds, snapshot)
    learned = learn(folds.source, survey, folds.fold)
    _refuse_too_many(folds, snapshot := learned.snapshot(survey.options))
    # Adding up the other folds is exact, where subtracting one from the whole is not.
    tallies = (
        learned.counted.tally(partial(folds.trains, test)) for test in range(1, folds.last + 1)
    )
    cards = [estimate(replace(snapshot, tally=tally)) for tally in tallies]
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


def _left_out(folds: Folds, snapshot: Snapshot) -> Scored:
    card = estimate(snapshot)
    rows, name = leave_one_out.with_scores(folds.test_rows(), folds.row, snapshot, card)

    def outcome() -> Outcome:
        read = Expressions(snapshot.structure, rows.header, "duckdb", strict=False)
        terms = Terms(read, [replace(card, terms=())])
        scores = (read.engine.item(read.kept(name), Sql(klass + 1)) for klass in terms.classes)
        return Outcome(terms, read.steps.define_all("scores", "score", scores))

    return Scored(rows, outcome)


def _refuse_too_many(folds: Folds, snapshot: Snapshot) -> None:
    if (
        folds.last * (len(snapshot.tally.counts) + len(snapshot.tally.moments) + 1000)
        > limits.CELLS
    ):
        raise LimitError(
            f"{folds.last:,} folds of a model with these options are too many. Use folds=10."
        )
