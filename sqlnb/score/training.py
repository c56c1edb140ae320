"""Training without Python: count, estimate and score, as a DuckDB script or as dbt models.

The structure is the exported model's. Every count and estimate is made anew on each run.
"""

import re
from collections.abc import Mapping
from uuid import uuid4

import numpy as np

from sqlnb.core.scorecard import Scorecard
from sqlnb.core.specs import Coded
from sqlnb.count.query import count_sql
from sqlnb.engine.templates import Sql, identifier, macros
from sqlnb.errors import ModelError, OptionError
from sqlnb.features.expressions import Expressions
from sqlnb.methods import method_of
from sqlnb.methods.protocol import CountsInSql
from sqlnb.score.cells import part_rows
from sqlnb.score.export import table_named
from sqlnb.score.join import TABLES, join_sql
from sqlnb.score.predict import Output

NODES = ("tallies", *TABLES, "predictions")


def script(card: Scorecard, name: str, train: str, score: str) -> str:
    tables = {node: identifier(f"{name}_{node}") for node in NODES}
    sources = table_named(train), table_named(score)
    if clashes := set(map(str.lower, tables.values())) & set(map(str.lower, sources)):
        raise OptionError(
            f"The script would replace its own input, {min(clashes)}. Rename the model."
        )
    steps = [(tables[node], sql) for node, sql in nodes(card, *sources, tables).items()]
    return str(macros("score/training.sql").script(steps, tables["classes"]))


def dbt_files(card: Scorecard, name: str, train: str, score: str) -> dict[str, str]:
    """The text of each file, by its name."""
    stem = re.sub(r"\W", "_", name, flags=re.ASCII)
    references = {node: f"ref({f'{stem}_{node}'!r})" for node in NODES}
    references |= {"train": _dbt_input(train), "score": _dbt_input(score)}
    marks = {node: Sql(uuid4().hex) for node in references}
    files = {}
    for node, query in nodes(card, marks["train"], marks["score"], marks).items():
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


def nodes(card: Scorecard, train: Sql, score: Sql, tables: Mapping[str, Sql]) -> dict[str, Sql]:
    """The query of each table, in the order in which they must be made."""
    sql, snapshot, structure = macros("score/training.sql"), card.snapshot, card.structure
    coded = [feature for feature in structure.features if isinstance(feature, Coded)]
    counts = CountsInSql(
        sql.class_weights(tables["classes"]),
        sql.counts(tables["tallies"], coded, card.classes[0]),
        sql.moments(tables["tallies"]),
    )
    if (estimates := method_of(snapshot).estimate_sql(snapshot, counts)) is None:
        raise ModelError(
            "This model cannot train in plain SQL: trees, one_vs_all and weighting schemes need "
            "Python. Export its scoring query instead."
        )
    read = Expressions(structure, None, "duckdb", strict=True)
    priors = None if snapshot.settings.priors is None else card.priors.tolist()
    adjustments = np.broadcast_to(card.offsets, len(card.classes))
    label_type = structure.target.sql_type
    made = {
        "tallies": count_sql(read, train, snapshot.settings.sample_weight),
        "classes": sql.classes(tables["tallies"], card.classes, priors, adjustments, label_type),
        **{node: sql.with_labels(query, label_type) for node, query in estimates.items()},
    }
    if conditions := part_rows(structure.features):
        made["cells"] = sql.cells(conditions)
    return made | {"predictions": join_sql(card, tables, score, None, Output())}
