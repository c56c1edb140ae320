"""Training without Python: count, estimate and score, as queries and as a DuckDB script.

The structure is the exported model's. Every count and estimate is made anew on each run.
"""

from collections.abc import Mapping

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
    sources = (
        table_named(train, card.structure.text_columns),
        table_named(score, card.structure.written_columns(labelled=False)),
    )
    if clashes := set(map(str.lower, tables.values())) & set(map(str.lower, sources)):
        raise OptionError(
            f"The script would replace its own input, {min(clashes)}. Rename the model."
        )
    steps = [(tables[node], sql) for node, sql in nodes(card, *sources, tables).items()]
    return str(macros("score/training.sql").script(steps, tables["classes"]))


def nodes(
    card: Scorecard, train: Sql, score: Sql, tables: Mapping[str, Sql], fold: str | None = None
) -> dict[str, Sql]:
    """The query of each table, in the order in which they must be made.

    The tallies are kept apart by the column `fold`, if there is one.
    """
    sql = macros("score/training.sql")
    snapshot = card.snapshot
    structure = card.structure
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
        "tallies": count_sql(read, train, snapshot.settings.sample_weight, fold=fold),
        "classes": sql.classes(tables["tallies"], card.classes, priors, adjustments, label_type),
        **{node: sql.with_labels(query, label_type) for node, query in estimates.items()},
    }
    if conditions := part_rows(structure.features):
        made["cells"] = sql.cells(conditions)
    return made | {"predictions": join_sql(card, tables, score, None, Output().or_stored(snapshot))}
