"""Training without Python: count, estimate and score, as a DuckDB script or as dbt models.

The structure is the exported model's. Every count and estimate is made anew on each run.
"""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

from sqlnb.counting.query import count_sql
from sqlnb.counting.snapshot import Snapshot
from sqlnb.errors import ModelError, OptionError
from sqlnb.export.query import table_named
from sqlnb.features.expressions import Expressions
from sqlnb.features.specs import Coded, Column, Numeric
from sqlnb.files import replacing
from sqlnb.scoring.decide import Outcome
from sqlnb.scoring.estimate import (
    dictionary_settings,
    distributions_of,
    estimate,
    stored_parameters,
)
from sqlnb.scoring.predict import Output, finish
from sqlnb.scoring.scorecard import LOG_ZERO, Density, Table
from sqlnb.scoring.terms import Addends, Terms
from sqlnb.templates import Sql, identifier, macros, render

NODES = ("tallies", "classes", "log_probabilities", "parameters", "predictions")


def script(snapshot: Snapshot, name: str, train: str, score: str) -> str:
    tables = {node: identifier(f"{name}_{node}") for node in NODES}
    sources = table_named(train), table_named(score)
    for clash in {table.lower() for table in tables.values()} & {
        source.lower() for source in sources
    }:
        raise OptionError(f"The script would replace its own input, {clash}. Rename the model.")
    queries = nodes(snapshot, *sources, tables)
    return str(
        macros("export/nodes.sql").script([(tables[node], sql) for node, sql in queries.items()])
    )


def write_dbt(
    snapshot: Snapshot, name: str, folder: str | os.PathLike[str], train: str, score: str
) -> list[Path]:
    stem = re.sub(r"\W", "_", name, flags=re.ASCII)
    references = {node: f"ref({f'{stem}_{node}'!r})" for node in NODES}
    references |= {"train": _dbt_input(train), "score": _dbt_input(score)}
    marks = {node: Sql(uuid4().hex) for node in references}
    written = []
    for node, query in nodes(snapshot, marks["train"], marks["score"], marks).items():
        # dbt renders its files with Jinja, to which a brace in a user's text must not be syntax.
        text = str(query).replace("{", '{{ "{" }}').replace("\r", '{{ "\\r" }}')
        for other, mark in marks.items():
            text = text.replace(mark, f"{{{{ {references[other]} }}}}")
        written.append(Path(folder, f"{stem}_{node}.sql"))
        written[-1].parent.mkdir(parents=True, exist_ok=True)
        with replacing(written[-1]) as temporary:
            temporary.write_text(
                f'{{{{ config(materialized="table") }}}}\n{text}\n', encoding="utf-8"
            )
    return written


def _dbt_input(name: str) -> str:
    """A dbt model, or source.table."""
    if not re.fullmatch(r"\w+(\.\w+)?", name):
        raise OptionError(f'"{name}" is not the name of a dbt model, nor a source and its table.')
    return "source({!r}, {!r})".format(*name.split(".")) if "." in name else f"ref({name!r})"


def nodes(snapshot: Snapshot, train: Sql, score: Sql, tables: Mapping[str, Sql]) -> dict[str, Sql]:
    """The query of each table, in the order in which they must be made."""
    structure, settings, sql = snapshot.structure, snapshot.settings, macros("export/nodes.sql")
    if (
        settings.method != "naive"
        or settings.one_vs_all
        or isinstance(settings.feature_weights, str)
    ):
        raise ModelError(
            'Only a textbook model trains in plain SQL: method="naive", without one_vs_all or a '
            "weighting scheme. Export this model's scoring query instead."
        )
    numeric = [feature for feature in structure.features if isinstance(feature, Numeric)]
    counted = [feature for feature in structure.features if not isinstance(feature, Numeric)]
    terms = _TermsFromTables(snapshot, tables)
    priors = None if settings.priors is None else terms.cards[0].priors.tolist()
    made = {
        "tallies": count_sql(
            Expressions(structure, None, "duckdb", strict=True), train, settings.sample_weight
        ),
        "classes": sql.classes(tables["tallies"], snapshot.classes, priors, LOG_ZERO),
    }
    if counted:
        coded = [feature for feature in counted if isinstance(feature, Coded)]
        made["log_probabilities"] = render(
            "estimate/counts.sql",
            counts=sql.counts(tables["tallies"], coded, snapshot.classes[0]),
            features=sql.counted_features(
                [f.name for f in counted], dictionary_settings(counted, settings)
            ),
            classes=tables["classes"],
            alpha=settings.alpha,
        )
    if numeric:
        made["parameters"] = render(
            "estimate/moments.sql",
            moments=sql.moments(tables["tallies"]),
            features=sql.numeric_features(numeric),
            classes=tables["classes"],
            distributions=distributions_of(numeric),
            variance_floor=settings.variance_floor,
        )
    return made | {"predictions": finish(snapshot, Outcome(terms, terms.scores()), score, Output())}


class _TermsFromTables(Terms):
    """The usual terms, with each number read from the tables that the earlier steps made."""

    def __init__(self, snapshot: Snapshot, tables: Mapping[str, Sql]) -> None:
        card = estimate(snapshot)
        self.weights = card.weights or {}
        # A column that is constant today may vary in tomorrow's rows.
        terms = [
            replace(t, weight=self.weights[t.feature.name]) if isinstance(t, Density) else t
            for t in card.terms
        ]
        super().__init__(
            Expressions(snapshot.structure, None, "duckdb", strict=True),
            [replace(card, terms=tuple(terms))],
            relative=False,
        )
        self.tables, self.labels, self.nodes = tables, snapshot.classes, macros("export/nodes.sql")
        self.has_zeros, self.smooths_unseen = (
            snapshot.settings.alpha == 0,
            snapshot.settings.unseen == "smooth",
        )

    def intercept(self, klass: int) -> Sql:
        return self.nodes.log_prior(self.tables["classes"], self.labels[klass])

    log_prior = intercept

    def parameter(self, versions: Sequence[Density], klass: int, number: int) -> Sql:
        feature = versions[0].feature
        listed = self.nodes.parameters(self.tables["parameters"], feature, self.labels[klass])
        return stored_parameters(self.read.distribution(feature), listed)[number]

    def is_short(self, table: Table) -> bool:
        return False

    def keys(self, table: Table, column: Column) -> Sql:
        return self.nodes.keys(
            self.tables["log_probabilities"], table.feature, self.labels[0], column.type
        )

    def lists(self, table: Table) -> dict[int, Sql]:
        stored, weight = self.tables["log_probabilities"], self.weights[table.feature.name]
        lists = (
            self.nodes.scores(stored, table.feature, label, weight, LOG_ZERO)
            for label in self.labels
        )
        return dict(enumerate(lists)) if weight else {}

    def unseen(self, table: Table) -> Addends:
        return self._at(table, Sql(-1)) if self.smooths_unseen else {}

    def member(self, table: Table, name: str) -> Addends:
        quoted = self.read.quote.string(name)
        place = self.engine.position(self.keys(table, Column("", "text")), quoted)
        return self._at(
            table, self.sql.or_unseen(place, quoted, Sql(-1)) if self.smooths_unseen else place
        )

    def _at(self, table: Table, place: Sql) -> Addends:
        return {
            klass: self.engine.item(listed, place) for klass, listed in self.lists(table).items()
        }
