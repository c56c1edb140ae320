"""Class association rules as 0/1 features: mined by GROUP BY, or given by the user."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from sqlnb.core import specs
from sqlnb.core.options import Options
from sqlnb.core.specs import Condition, Rule
from sqlnb.core.structure import Choice, Structure, Target
from sqlnb.count.scan import class_sizes
from sqlnb.engine.database import explained, scratch
from sqlnb.engine.execute import execute
from sqlnb.engine.templates import macros
from sqlnb.errors import LimitError, OptionError, choices
from sqlnb.features.sample import Sample, stratified_sample
from sqlnb.sources import Source

MOST_PAIRS = 1_000_000_000  # of a row's match and a further condition, in one round
MOST_SETS = 500_000


@dataclass(frozen=True)
class Mined:
    conditions: tuple[Condition, ...]
    klass: int
    support: float
    confidence: float


def add_rules(source: Source, structure: Structure, options: Options) -> Structure:
    if options.rules is True:
        sizes = class_sizes(source, structure, options.sample_weight)
        sample = stratified_sample(source, structure, sizes, options.sample_weight, options.seed)
        met = dict(conditions_met(structure, sample))
        kept = prune(mine(met, sample, options), met, sample.labels)
        found = {
            rule.conditions: f"mined: {rule.confidence:.0%} are {list(sizes)[rule.klass]}"
            for rule in kept
        }
    else:
        given = [options.rules] if isinstance(options.rules, str | Mapping) else options.rules
        found = {parse_rule(rule, structure): "as asked" for rule in given}
    rules = [
        Rule(f"rule: {' and '.join(map(str, conditions))}", conditions) for conditions in found
    ]
    notes = (Choice(rule.name, rule.kind, reason) for rule, reason in zip(rules, found.values()))
    return replace(
        structure, features=(*structure.features, *rules), choices=(*structure.choices, *notes)
    )


def conditions_met(structure: Structure, sample: Sample) -> Iterator[tuple[Condition, np.ndarray]]:
    """Each bin and category, with its rows. An uncut number is cut at its quartiles."""
    for feature in sorted(structure.features, key=lambda feature: feature.name):
        if isinstance(feature, specs.Bag) or not isinstance(feature, specs.ColumnFeature):
            continue
        name, values = feature.column, sample.frame[feature.column].to_numpy()
        profile = sample.profile(name)
        if isinstance(feature, specs.Categorical | specs.Bernoulli):
            for value in sorted(profile.values[np.argsort(-profile.weights, kind="stable")[:1000]]):
                yield Condition(name, (profile.column.name_of(value),)), values == value
            continue
        cuts = feature.cuts if isinstance(feature, specs.Binned) else profile.quantile_cuts(4)
        for lower, upper in pairwise((None, *cuts, None) if cuts else ()):
            inside = (values >= (-math.inf if lower is None else lower)) & (
                values < (math.inf if upper is None else upper)
            )
            yield Condition(name, None, lower, upper), inside


def mine(met: Mapping[Condition, np.ndarray], sample: Sample, options: Options) -> list[Mined]:
    """Every rule with enough support and confidence, best first: surest, commonest, shortest."""
    conditions, weights = list(met), sample.weights * sample.expansion
    if not conditions:
        return []
    column_of, columns = pd.factorize(np.array([test.column for test in conditions], dtype=object))
    condition, row = np.nonzero(np.array(list(met.values())))
    sql, total, slack = macros("methods/naive/rules.sql"), weights.sum(), 1 - 1e-12
    sets: list[tuple[int, ...]] = [()]
    rules = []
    with scratch() as con, explained():
        con.register(
            "rows",
            pd.DataFrame(
                {"row_id": range(len(weights)), "class": sample.labels, "weight": weights}
            ),
        )
        con.register(
            "holds",
            pd.DataFrame(
                {"row_id": row, "condition": condition, "column_id": column_of[condition]}
            ),
        )
        execute(con, sql.start())
        for length in range(1, options.max_conditions + 1):
            if (
                len(sets) > MOST_SETS
                or execute(con, sql.work(len(columns))).fetchall()[0][0] > MOST_PAIRS
            ):
                raise LimitError(
                    f"There are too many candidate rules of {length} conditions. "
                    "Raise min_support, lower max_conditions, or use fewer columns."
                )
            found = execute(con, sql.count_longer(options.min_support * total * slack)).df()
            for rule in found[
                found["weight"] >= options.min_confidence * found["covered"] * slack
            ].to_numpy():
                members = (*sets[int(rule[0])], int(rule[1]))
                rules.append((members, int(rule[2]), rule[3] / total, rule[3] / rule[4]))
            frequent = found[["parent", "condition"]].drop_duplicates(ignore_index=True)
            sets = [(*sets[parent], added) for parent, added in frequent.to_numpy().tolist()]
            if length < options.max_conditions:
                con.register("frequent", frequent.reset_index(names="set_id"))
                execute(con, sql.keep_frequent())
    rules.sort(
        key=lambda rule: (-round(rule[3], 12), -round(rule[2], 12), len(rule[0]), rule[0], rule[1])
    )
    return [Mined(tuple(conditions[i] for i in members), *rest) for members, *rest in rules]


def prune(
    ranked: list[Mined], met: Mapping[Condition, np.ndarray], labels: np.ndarray
) -> list[Mined]:
    """Keep a rule only if it is right about a row that no better rule that was kept covers."""

    def bits(rows: np.ndarray) -> int:
        return int.from_bytes(np.packbits(rows).tobytes())

    rows_of = {condition: bits(rows) for condition, rows in met.items()}
    in_class = [bits(labels == klass) for klass in range(labels.max() + 1)]
    uncovered, kept = bits(np.ones(len(labels), dtype=bool)), []
    for rule in ranked:
        covered = uncovered
        for condition in rule.conditions:
            covered &= rows_of[condition]
        if covered & in_class[rule.klass]:
            kept.append(rule)
            uncovered &= ~covered
    return kept


def parse_rule(rule: Any, structure: Structure) -> tuple[Condition, ...]:
    """From "age < 30 and sex = F", or from {column: value, [values] or (lower, upper)}."""
    if not isinstance(rule, str | Mapping) or not rule:
        raise OptionError(
            f'A rule is text like "age < 30 and sex = F", or a mapping, not {rule!r}.'
        )
    parts = (
        map(_parse_condition, re.split(r"\s+and\s+", rule))
        if isinstance(rule, str)
        else rule.items()
    )
    conditions = []
    for name, test in parts:
        if name not in structure.column:
            raise OptionError(
                f'A rule names "{name}", which is not a feature. {choices(name, structure.column)}'
            )
        column = structure.column[name]
        try:
            if isinstance(test, tuple):
                lower, upper = (
                    None if pd.isna(end) or math.isinf(float(end)) else float(end) for end in test
                )
                if column.type != "number" or (lower, upper) == (None, None):
                    raise ValueError
                conditions.append(Condition(name, None, lower, upper))
            else:
                among = tuple(
                    map(Target(column, "").text, test if isinstance(test, list | set) else [test])
                )
                if not among or (
                    column.type == "number" and not np.isfinite(list(map(float, among))).all()
                ):
                    raise ValueError
                conditions.append(Condition(name, tuple(sorted(among))))
        except (TypeError, ValueError):
            raise OptionError(
                f'A rule cannot test "{name}", which is {column.type}, against {test!r}.'
            ) from None
    return tuple(conditions)


def _parse_condition(text: str) -> tuple[str, Any]:
    if found := re.fullmatch(r"\s*([-+.\de]+)\s*<=\s*(.+?)\s*<\s*([-+.\de]+)\s*", text):
        return found[2], (found[1], found[3])
    if not (found := re.fullmatch(r"\s*(.+?)\s*(>=|<=|<|>|=)\s*(.+?)\s*", text)):
        raise OptionError(f'Cannot read "{text}" in a rule. Write it like "age < 30" or "sex = F".')
    name, sign, value = found.groups()
    if sign == "=":
        return name, value
    if sign in (">", "<=") and re.fullmatch(r"[-+]?\d*\.?\d+", value):
        value = math.nextafter(float(value), math.inf)
    return name, (value, None) if sign[0] == ">" else (None, value)
