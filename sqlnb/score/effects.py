"""What one column adds to a prediction over its values, with all its views summed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sqlnb.core import specs
from sqlnb.core.scorecard import Density, Scorecard, Table
from sqlnb.core.specs import MISSING, Column
from sqlnb.errors import OptionError, choices, notify
from sqlnb.features.target import typed_labels
from sqlnb.score.answers import as_sources, examples, parts_of, quantiles, value_named
from sqlnb.score.by_class import against_rest, scores_by_class, tree_evidence

POINTS = 40  # about so many on the curve of a distribution
VALUE_COLUMNS = ["column", "value", "lower", "upper"]


def effects(card: Scorecard, name: str, positive: int | None) -> pd.DataFrame:
    """A row for each value, and for the positive class or else for each class."""
    parts = list(_parts(card, _column_named(card, name)))
    if not parts:
        notify(f'"{name}" has no effect by itself. It matters only together with other columns.')
        return pd.DataFrame(columns=[*VALUE_COLUMNS, "class", "effect"])
    tables = [
        values.assign(**{"class": label, "effect": evidence[:, klass]})
        for values, evidence in parts
        for klass, label in enumerate(typed_labels(card.snapshot))
        if positive in (None, klass)
    ]
    return pd.concat(tables, ignore_index=True)


def _parts(card: Scorecard, name: str) -> Iterator[tuple[pd.DataFrame, np.ndarray]]:
    """A column's one table. A date has one for each of its parts, and for each cross of those."""
    for part in parts_of(card, name):
        if card.structure.column[part].type != "time" and has_effect(card, part):
            yield _effect_table(card, part)
    for term in _alone(card, name).terms:
        if isinstance(term, Table) and isinstance(term.feature, specs.Cross | specs.Interaction):
            values = pd.DataFrame(
                {"column": " with ".join(term.feature.columns), "value": term.values}
            )
            yield values.reindex(columns=VALUE_COLUMNS), against_rest(card, term.scores[:-1])


def has_effect(card: Scorecard, name: str) -> bool:
    """Whether any term reads this column, source or derived, by itself."""
    return bool(_alone(card, name).terms)


def _effect_table(card: Scorecard, name: str) -> tuple[pd.DataFrame, np.ndarray]:
    """A column's values, ranges or tokens; and the effect of each on every class."""
    card, column = _alone(card, name), card.structure.column[name]
    if bag := _listed_bag(card):
        values = pd.DataFrame({"column": name, "value": bag.values}).reindex(columns=VALUE_COLUMNS)
        if len(_of_words(card).terms) > 1:
            return values, effects_at(card, name, list(bag.values))
        return values, against_rest(card, bag.scores[:-1])
    values, probes = _values(card, column)
    evidence = effects_at(card, name, [*probes, None])
    if np.abs(evidence[-1]).max() < 1e-12:
        return values, evidence[:-1]
    missing = pd.DataFrame({"column": [name], "value": MISSING})
    return pd.concat([values, missing], ignore_index=True), evidence


def _listed_bag(card: Scorecard) -> Table | None:
    """The term whose tokens stand for a column: its words, or else any if it has no values."""
    tables = [term for term in card.terms if isinstance(term, Table)]
    bags = [term for term in tables if isinstance(term.feature, specs.Text | specs.Tags)]
    whole = [term for term in bags if _tokens_of(term) not in ("pairs", "pieces")]
    return next(iter(whole or bags[:1] * (len(bags) == len(card.terms))), None)


def _of_words(card: Scorecard) -> Scorecard:
    """A word's effect includes its pieces', and not that of a text that is only that word."""
    if (bag := _listed_bag(card)) is None:
        return card
    terms = tuple(term for term in card.terms if term is bag or _tokens_of(term) == "pieces")
    return replace(card, terms=terms)


def _tokens_of(term: Table | Density) -> str | None:
    return term.feature.tokens if isinstance(term.feature, specs.Text) else None


def effects_at(card: Scorecard, name: str, values: Sequence[Any]) -> np.ndarray:
    """Values x classes: how each value alone moves the log odds of each class against the rest.

    A time is given in seconds, as it is read.
    """
    column = card.structure.column[name]
    card = _of_words(_alone(card, name))
    probes = (
        np.fromiter(values, object) if column.type in ("text", "list") else np.array(values, float)
    )
    if card.link == "average":
        return tree_evidence(card, name, probes)
    read = {other for term in card.terms for other in term.feature.columns}
    held = pd.to_datetime(probes, unit="s") if column.type == "time" else probes
    rows = pd.DataFrame({name: held}).reindex(columns=list(read | {name}))
    found, scores = scores_by_class(card, rows, lambda feature: name)
    sums = np.zeros((len(probes), len(card.classes)))
    np.add.at(sums, found["row"].to_numpy(int), scores)
    return against_rest(card, sums)


def _column_named(card: Scorecard, name: str) -> str:
    structure = card.structure
    if name in structure.left_out:
        raise OptionError(f'The model does not use "{name}": {structure.left_out[name]}.')
    if name not in structure.column:
        raise OptionError(f'The model has no column "{name}". {choices(name, structure.column)}')
    return name


def _alone(card: Scorecard, name: str) -> Scorecard:
    def reads(feature: specs.Feature) -> bool:
        if isinstance(feature, specs.CountColumns | specs.Tree):
            return name in feature.columns
        return (name,) in (feature.columns, card.structure.sources(feature))

    terms = tuple(term for term in card.terms if reads(term.feature))
    return as_sources(replace(card, terms=terms), [name])


def _values(card: Scorecard, column: Column) -> tuple[pd.DataFrame, list[Any]]:
    """The finest division of a column that any of its views makes, and a value in each part."""
    landmarks = set(_landmarks(card, column.name))
    cuts = sorted(x for x in landmarks if isinstance(x, float) and x < specs.ANY_NUMBER)
    names = [name for name in landmarks if isinstance(name, str) and name != MISSING]
    probes = sorted({value_named(column, name) for name in names})
    ranges = specs.Binned("", column.name, tuple(cuts))
    rows = [(column.name_of(x), *[x if column.type != "text" else np.nan] * 2) for x in probes]
    # Where each value is counted by itself, no training row is in a range and not among them.
    if cuts and not any(isinstance(term.feature, specs.Categorical) for term in card.terms):
        lowers = [-np.inf, *cuts]
        uppers = [*cuts, np.inf]
        inside = examples(column, ranges, ranges.values)
        inside = [np.nextafter(x, np.inf) if x in probes else x for x in inside]
        rows += zip(ranges.values, lowers, uppers)
        probes += inside
    table = pd.DataFrame(rows, columns=VALUE_COLUMNS[1:]).assign(column=column.name)
    table = table.sort_values(["lower", "upper"], kind="stable")
    return table[VALUE_COLUMNS].reset_index(drop=True), [probes[row] for row in table.index]


def _landmarks(card: Scorecard, name: str) -> Iterator[float | str]:
    """The cuts (numbers) and the single values (by name) at which a column's effect can change."""
    for term in card.terms:
        match term.feature:
            case _ if isinstance(term, Density):
                yield from map(specs.spell, _grid(term))
            case specs.Categorical() if isinstance(term, Table):
                yield from term.values
            case specs.Binned(cuts=cuts, spike=spike):
                yield from map(float, cuts)
                yield from () if spike is None else [specs.spell(spike)]
            case specs.Grouped(groups=groups):
                yield from (member for group in groups for member in group)
            case specs.Bernoulli() | specs.CountColumns():
                yield from ("0", "1")
            case specs.Rule(conditions=conditions):
                for test in conditions:
                    yield from test.among or ()
                    yield from (float(end) for end in (test.lower, test.upper) if end is not None)
            case specs.Tree(splits=splits):
                for asked in (split.test for split in splits if split.column == name):
                    yield from asked if isinstance(asked, tuple) else [float(asked)]


def _grid(density: Density) -> np.ndarray:
    """Round numbers across the values that any class is likely to have."""
    likely = quantiles(density)
    low, high = likely.min(), likely.max()
    step = float(f"{(high - low) / POINTS or 1:.1g}")
    if density.feature.distribution == "poisson":
        step = max(step, 1)
    multiples = np.arange(np.floor(low / step), np.ceil(high / step) + 1)
    grid = np.array([float(f"{multiple * step:.15g}") for multiple in multiples])
    return grid[grid > 0] if density.feature.distribution in ("lognormal", "gamma") else grid
