"""Scoring one case: the usual query over a row of parameters, planned once and then reused."""

import math
import threading
from dataclasses import replace
from typing import Any, NamedTuple

from sqlnb.core.scorecard import Scorecard, safe_log
from sqlnb.engine.database import explained, scratch
from sqlnb.engine.execute import execute
from sqlnb.engine.templates import Sql, engine, macros, quoting
from sqlnb.methods.trees import partial
from sqlnb.score.by_class import readings_of
from sqlnb.score.findings import Finding, Findings, knowing
from sqlnb.score.predict import Output, predict_sql
from sqlnb.sources import Field, Header

MOST_PLANS = 100
_SQL_TYPES = {"fraction": "DOUBLE", "text": "VARCHAR", "boolean": "BOOLEAN", "list": "VARCHAR[]"}


class Plan(NamedTuple):
    number: int
    columns: list[str]  # its parameters


class RowScorer:
    """Keeps a prepared statement for each set of findings, by name and type, that it has met.

    A statement has only the terms of those findings, so a few of them are quick to plan however
    wide the model is.
    """

    def __init__(self, card: Scorecard) -> None:
        self.card = card
        self._con = scratch()
        self._lock = threading.Lock()
        self._plans: dict[str, Plan] = {}
        self._sql = macros("score/one_row.sql")

    def score(self, findings: Findings, output: Output) -> dict[str, Any]:
        """The outputs of `predict`, by name."""
        if self.card.link == "average" and findings.absent:
            return RowScorer(_as_priors(self.card, findings)).score(findings, output)
        key = repr(([(name, family) for name, (family, _) in findings.given.items()], output))
        with self._lock, explained():
            plan = self._plans.get(key) or self._prepare(key, findings, output)
            arguments = [_literal(findings.of_column(name)) for name in plan.columns]
            result = execute(self._con, self._sql.execute(plan.number, arguments))
            names = [column[0] for column in result.description]
            [values] = result.fetchall()
        return dict(list(zip(names, values))[max(len(plan.columns), 1) :])

    def _prepare(self, key: str, findings: Findings, output: Output) -> Plan:
        if len(self._plans) == MOST_PLANS:
            self._plans.clear()  # their numbers are used again
        card = knowing(self.card, findings.given)
        names = (name for term in card.terms for name in card.structure.sources(term.feature))
        families = {name: findings.of_column(name).family for name in names}
        fields = [Field(name, family, _SQL_TYPES[family]) for name, family in families.items()]
        row = self._sql.row([(field.name, Sql(field.sql_type)) for field in fields])
        query = predict_sql(card, row, Header(tuple(fields)), "duckdb", output, joins="none")
        plan = Plan(len(self._plans), list(families))
        execute(self._con, self._sql.prepare(plan.number, query))
        self._plans[key] = plan
        return plan


def warm_up() -> None:
    """Compile the templates that scoring uses, which takes longer than planning a case does."""
    for template in ("features/reading", "features/features", "score/scoring", "engine/steps"):
        macros(f"{template}.sql")


def _as_priors(card: Scorecard, findings: Findings) -> Scorecard:
    """A card that starts at what trees make of some findings, and has nothing to add."""
    [shares] = partial.class_shares(card.snapshot, readings_of(findings))
    offsets = card.intercepts + safe_log(shares) - safe_log(card.priors)
    return replace(card, link="softmax", terms=(), offsets=offsets)


def _literal(finding: Finding) -> Sql:
    family, value = finding
    quote = quoting("duckdb")
    if value is None or (family == "fraction" and not math.isfinite(value)):
        literal = Sql("null")
    elif family == "list":
        literal = engine().strings([item for item in value if item is not None])
    else:
        literal = quote.double(value) if family == "fraction" else quote.string(value)
    return macros("score/one_row.sql").typed(literal, Sql(_SQL_TYPES[family]))
