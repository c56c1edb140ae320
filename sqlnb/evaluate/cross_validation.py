"""Cross-validation: a source's folds, and the results of a method on them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd
from duckdb import DuckDBPyRelation as Relation

from sqlnb.core.options import Options, names_in
from sqlnb.core.scorecard import resolve_priors
from sqlnb.core.snapshot import Snapshot
from sqlnb.engine.templates import Sql, macros, render
from sqlnb.engine.workspace import Workspace
from sqlnb.evaluate import overlap
from sqlnb.evaluate.evaluate import Measures, summarise
from sqlnb.evaluate.folds import Folds, Splitting, repeatable
from sqlnb.evaluate.metrics import SCALARS, Metrics
from sqlnb.evaluate.out_of_fold import OutOfFold, out_of_fold
from sqlnb.evaluate.totals import Totals, combined, fetch_totals, score_resolution
from sqlnb.features.survey import Survey
from sqlnb.methods.learn import learn, survey_of
from sqlnb.score.decide import Decision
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
        self.workspace, self.target, self.splitting = Workspace(), target, splitting
        self.source = repeatable(source, self.workspace)
        self._first = options, self.survey(options)
        structure = self._first[1].structure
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
        if self.splitting.key is not None:
            self.source.header.find(self.splitting.key, "which the folds are made from")
        exclude = [*names_in(options.exclude), *names_in(self.splitting.key)]
        return survey_of(self.source, self.target, replace(options, exclude=exclude))

    def run(self, options: Options, decision: Decision) -> FoldMeasures:
        survey = self._first[1] if options is self._first[0] else self.survey(options)
        results = [out_of_fold(self.source, folds, survey) for folds in self.repeats]
        snapshot, preview = results[0].snapshot, results[0].preview
        totals = [
            self._totals(folds, result, decision) for folds, result in zip(self.repeats, results)
        ]
        weights = snapshot.tally.class_weights(snapshot.classes)
        priors = resolve_priors(snapshot, snapshot.settings.priors, weights / weights.sum())
        twins = [] if self.splitting.key else overlap.twins(preview)
        return FoldMeasures(
            **summarise(
                combined(totals), snapshot, priors, decision, preview, twins, len(totals), True
            ),
            scheme=self.splitting.describe(),
            folds=_by_fold(totals, snapshot.classes, decision.positive_class(snapshot)),
            source=self.source,
            _fit=lambda: learn(self.source, survey).snapshot(survey.options),
            _predict=lambda: self._predictions(results, decision),
        )

    def _totals(self, folds: Folds, result: OutOfFold, decision: Decision) -> Totals:
        snapshot, is_listed = (
            result.snapshot,
            folds.last <= MOST_FOLDS_LISTED and not self.splitting.leaves_one_row_out,
        )
        resolution = score_resolution(snapshot, folds.rows, folds.last if is_listed else 1)
        parts = []
        for scored in result.scored:
            outcome = scored.outcome()
            fold = outcome.terms.read.kept(folds.fold) if is_listed else None
            weight = snapshot.settings.sample_weight
            parts.append(
                fetch_totals(scored.rows, snapshot, outcome, decision, weight, fold, resolution)
            )
        return combined(parts)

    def _predictions(self, results: list[OutOfFold], decision: Decision) -> Relation:
        source, written = self.source.typed(), []
        row, repeat = self.repeats[0].row, source.header.free_name("repeat")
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


def _by_fold(totals: list[Totals], classes: list[str], positive: int | None) -> pd.DataFrame:
    rows = []
    for repeat, whole in enumerate(totals, 1):
        for fold in sorted(set(whole.outcomes["fold"]) - {0}):
            part = whole.of_fold(fold)
            metrics = Metrics(part, classes, positive)
            scalars = metrics.scalars(metrics.per_class())
            rows.append([repeat, fold, int(part.outcomes["n"].sum()), *scalars.values()])
    return pd.DataFrame(rows, columns=["repeat", "fold", "rows", *SCALARS])
