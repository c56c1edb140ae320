"""Training without Python: count, estimate and score, as a DuckDB script or as dbt models.

The structure is the exported model's. Every count and estimate is made anew on each run.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from uuid import uuid4

from sqlnb.core.scorecard import LOG_ZERO, Density, Table
from sqlnb.core.snapshot import Snapshot
from sqlnb.core.specs import Coded, Column, Numeric
from sqlnb.count.query import count_sql
from sqlnb.engine.templates import Sql, identifier, macros, render
from sqlnb.errors import ModelError, OptionError
from sqlnb.features.expressions import Expressions
from sqlnb.methods.naive.estimate import (
    dictionary_settings,
    distributions_of,
    estimate,
    stored_parameters,
)
from sqlnb.score.decide import Outcome
from sqlnb.score.export import table_named
from sqlnb.score.inline import Addends, Terms
from sqlnb.score.predict import Output, finish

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
        macros("score/training.sql").script([(tables[node], sql) for node, sql in queries.items()])
    )


def dbt_files(snapshot: Snapshot, name: str, train: str, score: str) -> dict[str, str]:
    """The text of each file, by its name."""
    stem = re.sub(r"\W", "_", name, flags=re.ASCII)
    references = {node: f"ref({f'{stem}_{node}'!r})" for node in NODES}
    references |= {"train": _dbt_input(train), "score": _dbt_input(score)}
    marks = {node: Sql(uuid4().hex) for node in references}
    files = {}
    for node, query in nodes(snapshot, marks["train"], marks["score"], marks).items():
        # dbt renders its files with Jinja, to which a brace in a user's text must not be syntax.
        text = str(query).replace("{", '{{ "{" }}').replace("\r", '{{ "\\r" }}')
        for other, mark in marks.items():
            text = text.replace(mark, f"{{{{ {references[other]} }}}}")
        files[f"{stem}_{node}.sql"] = f'{{{{ config(materialized="table") }}}}\n{text}\n'
    return files


def _dbt_input(name: str) -> str:
    """A dbt model, or source.table."""
    if not re.fullmatch(r"\w+(\.\w+)?", name):
        raise OptionError(f'"{name}" is not the name of a dbt model, nor a source and its table.')
    return "source({!r}, {!r})".format(*name.split(".")) if "." in name else f"ref({name!r})"


def nodes(snapshot: Snapshot, train: Sql, score: Sql, tables: Mapping[str, Sql]) -> dict[str, Sql]:
    """The query of each table, in the order in which they must be made."""
    structure, settings, sql = snapshot.structure, snapshot.settings, macros("score/training.sql")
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
            "methods/naive/counts.sql",
            counts=sql.counts(tables["tallies"], coded, snapshot.classes[0]),
            features=sql.counted_features(
                [f.name for f in counted], dictionary_settings(counted, settings)
            ),
            classes=tables["classes"],
            alpha=settings.alpha,
        )
    if numeric:
        made["parameters"] = render(
            "methods/naive/moments.sql",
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
        self.tables, self.labels, self.nodes = (
            tables,
            snapshot.classes,
            macros("score/training.sql"),
        )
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
