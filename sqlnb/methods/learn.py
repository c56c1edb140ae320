"""From a source to structure and counts. `fit` stores the result; cross-validation scores it."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlnb.core.options import Options, kinds_in
from sqlnb.core.scorecard import check_prior_labels
from sqlnb.core.snapshot import Snapshot
from sqlnb.core.structure import Structure
from sqlnb.count.batch import report_count
from sqlnb.count.scan import Counted, Unreadable, count
from sqlnb.errors import DataError
from sqlnb.features.sample import Preview, preview
from sqlnb.features.survey import Survey
from sqlnb.methods import method_named
from sqlnb.methods.protocol import Chosen
from sqlnb.sources import Source


@dataclass(frozen=True, eq=False)
class Learned:
    structure: Structure
    counted: Counted
    preview: Preview

    def snapshot(self, options: Options) -> Snapshot:
        tally = self.counted.tally()
        require_two_classes(self.structure.target.name, tally.labels)
        snapshot = Snapshot.of(self.structure, options.settings, tally)
        check_prior_labels(snapshot, options.priors)
        return snapshot


def declared_text(options: Options) -> list[str]:
    """The columns that a file must hand over as written, since they were called categories."""
    kinds = kinds_in(vars(options))
    return [name for name, kind in kinds.items() if kind.get("kind") in ("categorical", "text")]


def survey_of(source: Source, target: str, options: Options) -> Survey:
    return Survey(source, target, options, method_named(options.method).column_use(options))


def learn(source: Source, survey: Survey, fold: str | None = None) -> Learned:
    """Choose the structure that the options ask for, and count by it."""
    method = method_named(survey.options.method)
    # Counts by another structure than the survey's own could not confirm it afterwards.
    builds_on_it = method.uses_labels(survey.options) or bool(survey.options.rules)
    return _confirmed(source, survey, fold, method.choose_structure, confirm_first=builds_on_it)


def learn_fixed(source: Source, survey: Survey) -> Learned:
    """Count by the survey's own structure, to which the labels have added nothing."""
    return _confirmed(source, survey, None, lambda source, structure, options: Chosen(structure))


def _confirmed(
    source: Source,
    survey: Survey,
    fold: str | None,
    choose: Callable[..., Chosen],
    confirm_first: bool = False,
) -> Learned:
    """Count, and count again whenever the counts prove the survey's sample misleading."""
    weight = survey.options.sample_weight
    while True:
        try:
            if confirm_first and not survey.confirmed:
                _settle_doubts(survey)
            structure, counted = choose(source, survey.structure, survey.options)
            seen = preview(survey.sample, structure, weight, survey.complete)
            counted = counted or count(source, structure, weight, seen, fold)
        except Unreadable as error:
            if survey.admit(error.column, error.value):
                continue
            raise
        if survey.confirmed:
            break
        if not survey.revise(structure, counted.tally()):
            structure = survey.structure  # perhaps without some columns, but nothing new
            counted = counted.only(structure.features)
            seen = seen.only(structure)
            break
    report_count(source, structure, counted, seen)
    return Learned(structure, counted, seen)


def _settle_doubts(survey: Survey) -> None:
    doubts = survey.doubts()
    weight = survey.options.sample_weight
    if doubts.features:
        seen = preview(survey.sample, doubts, weight, complete=False)
        survey.revise(doubts, count(survey.source, doubts, weight, seen).tally())
    survey.confirmed = True


def require_two_classes(target: str, labels: list[str]) -> None:
    if len(labels) < 2:
        raise DataError(
            f'The target "{target}" has only one class, "{labels[0]}". A classifier needs two or '
            "more: check the target, and any filter on the rows."
        )
