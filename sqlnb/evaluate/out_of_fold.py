"""Scoring each fold with a model of the others, by the cheapest route that equals a refit."""

from dataclasses import dataclass, replace

from sqlnb.core import limits
from sqlnb.core.scorecard import Scorecard
from sqlnb.core.snapshot import Snapshot
from sqlnb.count.folds import training_counts
from sqlnb.errors import LimitError
from sqlnb.evaluate.folds import Folds
from sqlnb.evaluate.scored import Scored, scored_already, scored_by
from sqlnb.features.sample import Preview
from sqlnb.features.survey import Survey
from sqlnb.methods import estimate, method_named
from sqlnb.methods.learn import learn, learn_fixed
from sqlnb.sources import RelationSource


@dataclass(frozen=True)
class OutOfFold:
    snapshot: Snapshot  # of all the rows, before anything is learned from the labels
    preview: Preview
    scored: list[Scored]
    example: Scorecard | None = None  # one fold's model, where each has a structure of its own


def out_of_fold(source: RelationSource, folds: Folds, survey: Survey) -> OutOfFold:
    method = method_named(survey.options.method)
    if method.uses_labels(survey.options):
        learned = learn_fixed(source, survey)
        snapshot = learned.snapshot(survey.options)
        refits = {test: _refitted(folds, test, snapshot, survey) for test in folds.tested}
        scored = [scored_by([card], folds.test_rows(test)) for test, card in refits.items()]
        return OutOfFold(snapshot, learned.preview, scored, next(iter(refits.values())))
    if folds.splitting.leaves_one_row_out:
        learned = learn(source, survey)
        snapshot = learned.snapshot(survey.options)
        if found := method.leave_one_out(folds.test_rows(), folds.row, snapshot):
            return OutOfFold(snapshot, learned.preview, [scored_already(snapshot, *found)])
        _refuse_too_many(folds, snapshot)
    learned = learn(folds.source, survey, folds.fold)
    snapshot = learned.snapshot(survey.options)
    _refuse_too_many(folds, snapshot)
    training = training_counts(learned.counted, folds.last, folds.splitting.order_by is not None)
    cards = [card for counted in training for card in method.estimate_folds(snapshot, counted)]
    return OutOfFold(snapshot, learned.preview, [scored_by(cards, folds.test_rows(), folds.fold)])


def _refitted(folds: Folds, test: int, whole: Snapshot, survey: Survey) -> Scorecard:
    learned = learn(folds.training_rows(test), survey)
    snapshot = replace(whole, structure=learned.structure, tally=learned.counted.tally())
    return estimate(snapshot)


def _refuse_too_many(folds: Folds, snapshot: Snapshot) -> None:
    cells = len(snapshot.tally.counts) + len(snapshot.tally.moments)
    if folds.last * (cells + 1000) > limits.CELLS:
        raise LimitError(
            f"{folds.last:,} folds of a model with these options are too many. Use folds=10."
        )
