"""Prediction as it is defined: one join of the rows to the stored tables."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from sqlnb.core import crosses, specs
from sqlnb.core.scorecard import IMPOSSIBLE, LOG_ZERO, Scorecard
from sqlnb.engine.templates import Sql, render
from sqlnb.features.distributions import distributions_of, parameter_names
from sqlnb.features.expressions import Expressions
from sqlnb.score.cells import part_rows
from sqlnb.score.predict import Output, output_names, refuse_clashes
from sqlnb.sources import Header

TABLES = ("classes", "log_probabilities", "parameters", "cells", "nodes")


@dataclass
class Inputs:
    """A model's features, sorted by how the join finds their values. Each holds its expression."""

    categories: dict[str, Sql] = field(default_factory=dict)  # by feature
    measures: dict[str, Sql] = field(default_factory=dict)
    tokens: dict[str, Sql] = field(default_factory=dict)
    amounts: list[tuple[str, str, Sql]] = field(default_factory=list)  # feature, column, amount
    readings: dict[str, tuple[Sql | None, Sql | None]] = field(default_factory=dict)  # text, number
    rules: list[str] = field(default_factory=list)
    has_combinations: bool = False
    crosses: list[str] = field(default_factory=list)
    whole_parts: list[tuple[str, int, Sql]] = field(default_factory=list)  # cross, part, name
    has_trees: bool = False


def join_sql(
    card: Scorecard,
    tables: Mapping[str, Sql],
    source: Sql,
    header: Header | None,
    output: Output,
    *,
    intercepts_from: Scorecard | None = None,
) -> Sql:
    """The query. It holds no number of the model's, unless other priors give `intercepts_from`.

    `tables` has the name of each of `TABLES`.
    """
    structure = card.structure
    settings = card.snapshot.settings
    read = Expressions(structure, header, "duckdb", strict=True)
    inputs = _inputs(read)
    names = output_names(card.snapshot, output)
    if header is not None:
        refuse_clashes(header, names.all)
    numeric = [feature for feature in structure.features if isinstance(feature, specs.Numeric)]
    positive = output.deciding_class(card.snapshot)
    return render(
        "score/join.sql",
        chain=read.steps.render(source, carry=True, number_rows=True),
        last=read.steps.last,
        helpers=[*read.steps.helpers, Sql("__nb_row")],
        tables=tables,
        inputs=inputs,
        separator=crosses.SEPARATOR,
        distributions=distributions_of(numeric),
        parameter_names=parameter_names,
        link=card.link,
        smooths_unseen=settings.unseen == "smooth",
        has_zeros=card.has_zeros
        or settings.alpha == 0
        or not (intercepts_from or card).priors.all(),
        log_zero=LOG_ZERO,
        impossible=IMPOSSIBLE,
        other=intercepts_from,
        classes=card.classes,
        names=names,
        threshold=output.threshold,
        positive=None if positive is None else card.classes[positive],
        costs=None if output.costs is None else output.cost_matrix(card.snapshot),
        guard=header is None,
    )


def _inputs(read: Expressions) -> Inputs:
    inputs = Inputs()
    named: set[str] = set()  # the columns that some condition compares with a value
    for feature in read.structure.features:
        with read.steps.about(feature.name):
            if isinstance(feature, specs.Numeric):
                inputs.measures[feature.name] = read.measure(feature)
            elif isinstance(feature, specs.Categorical):
                value, column = read.category(feature)
                inputs.categories[feature.name] = read.name_of(column, value)
            elif isinstance(feature, specs.Cross):
                inputs.crosses.append(feature.name)
                for number, part in enumerate(feature.parts, 1):
                    if isinstance(part, specs.Binned):
                        inputs.readings[part.column] = None, None
                    else:
                        value = read.part_name(part)
                        inputs.whole_parts.append((feature.name, number, value))
            elif isinstance(feature, specs.CountColumns):
                pairs = zip(feature.members, read.amounts(feature))
                inputs.amounts += [(feature.name, *pair) for pair in pairs]
            elif isinstance(feature, specs.Text | specs.Tags):
                keep = [Sql("__nb_row")]
                inputs.tokens[feature.name] = read.token_rows(feature, Sql("input_rows"), keep)
            elif isinstance(feature, specs.Tree):
                inputs.has_trees = True
                inputs.readings |= dict.fromkeys(feature.columns, (None, None))
                named |= {split.column for split in feature.splits if isinstance(split.test, tuple)}
            else:
                inputs.rules += [feature.name] * isinstance(feature, specs.Rule)
                inputs.has_combinations |= isinstance(feature, specs.Interaction)
                inputs.readings |= dict.fromkeys(feature.columns, (None, None))
                named |= {
                    cell.column_name
                    for _, _, cell in part_rows([feature])
                    if cell.equals is not None
                }
    for name in inputs.readings:
        column = read.structure.column[name]
        reading = read.reading(name)
        is_text = column.type == "text"
        text = read.name_of(column, reading) if is_text or name in named else None
        inputs.readings[name] = text, None if is_text else reading
    return inputs
