"""Cross-validation: a source's folds, and the results of a method on them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd
from duckdb import DuckDBPyRelation as Relation

from sqlnb.core.decision import Decision
from sqlnb.core.options import Options, names_in
from sqlnb.core.scorecard import Scorecard
from sqlnb.core.snapshot import Snapshot
from sqlnb.engine.templates import Sql, macros, render
from sqlnb.engine.workspace import Workspace
from sqlnb.evaluate import notices, overlap
from sqlnb.evaluate.folds import Folds, Splitting, repeatable
from sqlnb.evaluate.groupings import Breakdown
from sqlnb.evaluate.measures import Judged, Measures, measure
from sqlnb.evaluate.metrics import SCALARS
from sqlnb.evaluate.out_of_fold import OutOfFold, out_of_fold
from sqlnb.evaluate.subgroups import Subgroups
from sqlnb.evaluate.totals import Totals, fetch_totals
from sqlnb.features.survey import Survey
from sqlnb.methods.learn import learn, survey_of
from sqlnb.score.predict import Output, output_columns, refuse_clashes
from sqlnb.sources import RelationSource

MOST_FOLDS_LISTED = 200  # beyond this, folds are too small to have metrics of their own


@dataclass(frozen=True, eq=False, repr=False)
class FoldMeasures(Measures):
    """The measures of the pooled out-of-fold predictions, with each fold's own metrics."""

    scheme: str
    folds: pd.DataFrame
    source: RelationSource
    _predict: Callable[[], Relation]
    _fit: Callable[[], Snapshot]  # a model of all the rows

    @property
    def spread(self) -> pd.DataFrame:
        """Each metric's mean, standard deviation and range across the folds."""
        return self.folds[list(SCALARS)].astype(float).agg(["mean", "std", "min", "max"]).T

    @cached_property
    def predictions(self) -> Relation:
        """Each tested row with its fold and the outputs of `predict`, in input order."""
        return self._predict()


class Trial:
    """A source and its folds, on which several methods can be run."""

    def __init__(
        self, source: RelationSource, target: str, splitting: Splitting, options: Options
    ) -> None:
        self.workspace = Workspace()
        self.target = target
        self.splitting = splitting
        self.source = repeatable(source, self.workspace)
        self._first = options
        self._first_survey = self._surveyed(options)
        structure = self._first_survey.structure
        self.repeats = [
            Folds(
                self.source,
                structure,
                options.sample_weight,
                splitting,
                options.seed * 1000 + repeat,
                self.workspace,
            )
            for repeat in range(splitting.repeats)
        ]

    def survey(self, options: Options) -> Survey:
        return self._first_survey if options is self._first else self._surveyed(options)

    def _surveyed(self, options: Options) -> Survey:
        if self.splitting.key is not None:
            self.source.header.find(self.splitting.key, "which the folds are made from")
        options = replace(options, group_by=self.splitting.group_by)
        if (order_by := self.splitting.order_by) is not None:
            # A date's hour and weekday recur, so it stays a feature for a method that reads them.
            survey = survey_of(self.source, self.target, options)
            column = survey.structure.column.get(self.source.header.find(order_by, "").name)
            if column is None or column.type == "time":
                return survey
        exclude = [*names_in(options.exclude), *names_in(self.splitting.key)]
        return survey_of(self.source, self.target, replace(options, exclude=exclude))

    def out_of_fold(self, options: Options) -> list[OutOfFold]:
        """A method's scores for the test rows of each repeat."""
        survey = self.survey(options)
        return [out_of_fold(self.source, folds, survey) for folds in self.repeats]

    def run(
        self, options: Options, decision: Decision, by: str | Sequence[str] | None
    ) -> FoldMeasures:
        survey = self.survey(options)
        group_by = self.splitting.group_by
        subgroups = Subgroups.of(self.source, survey.structure, by)
        results = self.out_of_fold(options)
        snapshot = results[0].snapshot
        card = Scorecard.of_priors(snapshot)
        preview = results[0].preview
        totals = [
            Totals.combined(
                fetch_totals(scored, card, decision, self._breakdown(folds, options, subgroups))
                for scored in result.scored
            )
            for folds, result in zip(self.repeats, results)
        ]
        pooled = Judged(card, decision, subgroups, group_by, len(totals), is_out_of_fold=True)
        leaks = [] if self.splitting.key else overlap.twins(preview)
        if results[0].example and not (self.splitting.order_by or self.splitting.column):
            leaks += notices.exact_dates(results[0].example)
        return FoldMeasures(
            **vars(measure(Totals.combined(totals), pooled, preview, leaks)),
            scheme=self.splitting.describe(),
            folds=_by_fold(totals, Judged(card, decision)),
            source=self.source,
            _fit=lambda: learn(self.source, survey).snapshot(survey.options),
            _predict=lambda: self._predictions(results, decision),
        )

    def _breakdown(self, folds: Folds, options: Options, subgroups: Subgroups | None) -> Breakdown:
        is_listed = folds.last <= MOST_FOLDS_LISTED and not self.splitting.leaves_one_row_out
        return Breakdown(
            folds.rows,
            options.sample_weight,
            fold=folds.fold if is_listed else None,
            subgroups=subgroups,
            cluster=self.splitting.group_by,
        )

    def _predictions(self, results: list[OutOfFold], decision: Decision) -> Relation:
        source = self.source.typed()
        written = []
        row = self.repeats[0].row
        repeat = source.header.free_name("repeat")
        for number, (folds, result) in enumerate(zip(self.repeats, results), 1):
            for scored in result.scored:
                outcome = scored.outcome()
                read = outcome.terms.read
                outputs = {repeat: Sql(number)} if len(results) > 1 else {}
                outputs |= {name: read.kept(name) for name in (row, folds.fold)}
                outputs |= output_columns(result.snapshot, outcome, Output(**vars(decision)))
                refuse_clashes(source.header, list(outputs))
                chain = read.steps.render(scored.rows.table)
                sql = render(
                    "evaluate/outputs.sql", chain=chain, last=read.steps.last, outputs=outputs
                )
                with source.running():
                    written.append(self.workspace.write(scored.rows.lazy(sql)))
        order = [repeat, row] if len(results) > 1 else [row]
        sql = macros("evaluate/folded.sql").predictions(source.table, written, row, order)
        return source.lazy(sql, needs=self.workspace)


def _by_fold(totals: list[Totals], judged: Judged) -> pd.DataFrame:
    rows = []
    for repeat, whole in enumerate(totals, 1):
        for fold, part in whole.each("fold").items():
            metrics = judged.metrics(part)
            rows.append([repeat, int(fold), metrics.rows, *metrics.scalars.values()])
    return pd.DataFrame(rows, columns=["repeat", "fold", "rows", *SCALARS])
