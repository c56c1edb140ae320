"""`cross_validate`, and its result."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from duckdb import DuckDBPyRelation as Relation

from sqlnb.api import fit
from sqlnb.database import Database, Workspace, connect
from sqlnb.evaluation import notices
from sqlnb.evaluation.evaluate import Evaluation, summarise
from sqlnb.evaluation.folds import Folds, Splitting, free_name, steady
from sqlnb.evaluation.metrics import SCALARS, Metrics
from sqlnb.evaluation.out_of_fold import OutOfFold, out_of_fold
from sqlnb.evaluation.totals import Totals, combined, fetch_totals, score_resolution
from sqlnb.features.survey import Survey
from sqlnb.learning import declared_text
from sqlnb.model import Model
from sqlnb.options import Options, names_in
from sqlnb.scoring.decide import Decision
from sqlnb.scoring.predict import Output, output_columns, refuse_clashes
from sqlnb.scoring.scorecard import resolve_priors
from sqlnb.sources import Reading, RelationSource, in_duckdb, open_source
from sqlnb.templates import Sql, macros, render

MOST_FOLDS_LISTED = 200  # beyond this, folds are too small to have metrics of their own


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Evaluation):
    """An `Evaluation` of the pooled out-of-fold predictions, with each fold's own metrics."""

    scheme: str
    folds: pd.DataFrame
    source: RelationSource
    _predict: Callable[[], Relation]
    _fit: Callable[[], Model]

    @property
    def spread(self) -> pd.DataFrame:
        """Each metric's mean, standard deviation and range across the folds."""
        return self.folds[list(SCALARS)].astype(float).agg(["mean", "std", "min", "max"]).T

    @cached_property
    def predictions(self) -> Relation:
        """Each tested row with its fold and the outputs of `predict`, in input order."""
        return self._predict()

    def report(self, path: str | os.PathLike[str]) -> Path:
        """Write one HTML file of these results, and of a model of all the rows."""
        from sqlnb.report import write_report

        with self._fit() as model:
            return write_report(path, model, self.source, self)


def cross_validate(
    source: Any, target: str, *, con: Database = None, **options: Any
) -> CrossValidation:
    """Estimate how a model will do on new rows. Nothing is stored.

    It takes the keywords of `Splitting` (folds, repeats, test_size, group_by, order_by), of
    `Decision` (positive, threshold, costs), and those of `fit`.

    >>> import pandas as pd
    >>> rows = pd.DataFrame({"sky": ["sun"] * 6 + ["rain"] * 4, "play": list("YYYYYNNNNN")})
    >>> cross_validate(rows, "play", folds="loo").accuracy
    0.9
    """
    reading, options = Reading.split(options)
    splitting, options = Splitting.split(options)
    decision, options = Decision.split(options)
    chosen = Options.of(options)
    rows = open_source(source, connect(con, create=False), reading, declared_text(chosen))
    return Trial(in_duckdb(rows, "Cross-validation"), target, splitting, chosen).run(
        chosen, decision
    )


class Trial:
    """A source and its folds, on which several methods can be run."""

    def __init__(
        self, source: RelationSource, target: str, splitting: Splitting, options: Options
    ) -> None:
        self.workspace, self.target, self.splitting = Workspace(), target, splitting
        self.source = steady(source, self.workspace)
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
        return Survey(self.source, self.target, replace(options, exclude=exclude))

    def run(self, options: Options, decision: Decision) -> CrossValidation:
        survey = self._first[1] if options is self._first[0] else self.survey(options)
        results = [out_of_fold(self.source, folds, survey) for folds in self.repeats]
        snapshot, preview = results[0].snapshot, results[0].preview
        totals = [
            self._totals(folds, result, decision) for folds, result in zip(self.repeats, results)
        ]
        weights = snapshot.tally.class_weights(snapshot.classes)
        priors = resolve_priors(snapshot, snapshot.settings.priors, weights / weights.sum())
        twins = [] if self.splitting.key else notices.repeated_rows(preview, None)
        return CrossValidation(
            **summarise(combined(totals), snapshot, priors, decision, preview, twins, len(totals)),
            scheme=self.splitting.describe(),
            folds=_by_fold(totals, snapshot.classes, decision.positive_class(snapshot)),
            source=self.source,
            _fit=lambda: fit(self.source, self.target, **vars(survey.options)),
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
        row, repeat = self.repeats[0].row, free_name(source.header, "repeat")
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
                    "evaluation/outputs.sql", chain=chain, last=read.steps.last, outputs=outputs
                )
                with source.running():
                    written.append(self.workspace.write(scored.rows.lazy(sql)))
        order = [repeat, row] if len(results) > 1 else [row]
        sql = macros("evaluation/folded.sql").predictions(source.table, written, row, order)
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
