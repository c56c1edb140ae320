"""Finding class association rules in a sample, by GROUP BY (Apriori)."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from sqlnb.core import specs
from sqlnb.core.options import Options
from sqlnb.core.specs import Condition
from sqlnb.core.structure import Structure
from sqlnb.engine.database import explained, scratch
from sqlnb.engine.execute import execute
from sqlnb.engine.templates import macros
from sqlnb.errors import LimitError
from sqlnb.features.cuts import quantile_cuts
from sqlnb.features.sample import Sample

USUAL_SUPPORT = 0.01  # as in Liu, Hsu and Ma's CBA; rounded down to whole rows
MOST_VALUES = 1_000  # of one column that can be in a rule
SLACK = 1 - 1e-12  # so that rounding cannot put a rule just under a threshold


class Effort(NamedTuple):
    """The size of one round of the search."""

    sets: int  # of conditions, that are made one longer
    pairs: int  # of a row that meets such a set, and a further condition


USUAL_EFFORT = Effort(sets=30_000, pairs=50_000_000)
MOST_EFFORT = Effort(sets=500_000, pairs=1_000_000_000)


class Mined(NamedTuple):
    items: tuple[int, ...]
    klass: int
    support: float
    confidence: float


@dataclass(frozen=True, eq=False)
class Items:
    """A sample as the conditions that its rows meet. An item is a position in `conditions`."""

    sample: Sample
    conditions: list[Condition]
    column_of: np.ndarray  # by item
    met: np.ndarray  # columns x rows: the one item that the row meets there, or -1

    @property
    def weights(self) -> np.ndarray:
        return self.sample.weights * self.sample.expansion

    def conditions_of(self, rule: Mined) -> tuple[Condition, ...]:
        return tuple(self.conditions[item] for item in rule.items)


def items_of(structure: Structure, sample: Sample) -> Items:
    """Each bin and category. A number without cuts is cut at its quartiles."""
    features = [
        feature
        for feature in sorted(structure.features, key=lambda feature: feature.name)
        if isinstance(feature, specs.ColumnFeature) and not isinstance(feature, specs.Bag)
    ]
    conditions: list[Condition] = []
    column_of: list[int] = []
    met = np.empty((len(features), len(sample.labels)), dtype=np.int32)
    for column, feature in enumerate(features):
        is_category = isinstance(feature, specs.Categorical | specs.Bernoulli)
        own, codes = (_categories if is_category else _ranges)(feature, sample)
        met[column] = np.where(codes < 0, -1, len(conditions) + codes)
        conditions += own
        column_of += [column] * len(own)
    return Items(sample, conditions, np.array(column_of, dtype=int), met)


def _categories(feature: specs.ColumnFeature, sample: Sample) -> tuple[list[Condition], np.ndarray]:
    profile = sample.profile(feature.column)
    values = np.sort(profile.values[np.lexsort((profile.values, -profile.weights))[:MOST_VALUES]])
    conditions = [Condition(feature.column, (profile.column.name_of(x),)) for x in values]
    return conditions, pd.Index(values).get_indexer(sample.frame[feature.column])


def _ranges(feature: specs.ColumnFeature, sample: Sample) -> tuple[list[Condition], np.ndarray]:
    numbers = sample.frame[feature.column].to_numpy()
    if isinstance(feature, specs.Binned):
        cuts = feature.cuts
    else:
        cuts = quantile_cuts(numbers, sample.weights * sample.expansion, 4)
    if not cuts:
        return [], np.full(len(numbers), -1)
    conditions = [Condition(feature.column, None, *ends) for ends in pairwise((None, *cuts, None))]
    return conditions, np.where(np.isnan(numbers), -1, np.searchsorted(cuts, numbers, "right"))


def mine(items: Items, options: Options) -> Iterator[Mined]:
    """The rules with enough support and confidence, best first: surest, commonest, shortest."""
    if not items.conditions:
        return
    rules = pd.concat(_rules_of_each_length(items, options), ignore_index=True)
    members = rules.filter(like="item_").fillna(-1).to_numpy(int)
    klass = rules["class"].to_numpy()
    support = rules["weight"].to_numpy() / items.weights.sum()
    confidence = (rules["weight"] / rules["covered"]).to_numpy()
    length = (members >= 0).sum(axis=1)
    last_key_first = (klass, *members.T[::-1], length, -support.round(12), -confidence.round(12))
    for at in np.lexsort(last_key_first):
        own = tuple(members[at, : length[at]].tolist())
        yield Mined(own, int(klass[at]), float(support[at]), float(confidence[at]))


def _rules_of_each_length(items: Items, options: Options) -> Iterator[pd.DataFrame]:
    sql = macros("methods/naive/rules.sql")
    least_weight = _least_support(items, options) * items.weights.sum() * SLACK
    least_confidence = options.min_confidence * SLACK
    column, row = np.nonzero(items.met >= 0)
    rows = {"class": items.sample.labels, "weight": items.weights}
    holds = {"row_id": row, "item": items.met[column, row], "column_id": column}
    sets = pd.DataFrame(index=[0])  # their items, by the id that `parent` refers to
    with scratch() as con, explained():
        con.register("rows", pd.DataFrame(rows).reset_index(names="row_id"))
        con.register("holds", pd.DataFrame(holds))
        execute(con, sql.start())
        for length in range(1, options.max_conditions + 1):
            is_last = length == options.max_conditions
            counting = sql.count_longer(least_weight, least_confidence if is_last else 0)
            found = execute(con, counting).df()
            found = found.join(sets, on="parent").assign(**{f"item_{length}": found["item"]})
            yield found[found["weight"] >= least_confidence * found["covered"]]
            if is_last or (frequent := _worth_extending(found, items, options, length)).empty:
                return
            sets = frequent.filter(like="item_")
            con.register("frequent", frequent[["parent", "item"]].reset_index(names="set_id"))
            execute(con, sql.keep_frequent())


def _least_support(items: Items, options: Options) -> float:
    if options.min_support is not None:
        return options.min_support
    rows = (np.maximum(items.sample.weights, 1) * items.sample.expansion).sum()
    return max(USUAL_SUPPORT * rows // 1, 1) / rows


def _worth_extending(
    found: pd.DataFrame, items: Items, options: Options, length: int
) -> pd.DataFrame:
    """The sets for the next round: all of them for a given support, else the commonest."""
    commonest = found.sort_values(
        "weight", ascending=False, kind="stable", key=lambda x: x.round(9)
    )
    sets = commonest.drop_duplicates(["parent", "item"])
    later_columns = len(items.met) - 1 - items.column_of[sets["item"]]
    pairs = (sets["rows"] * later_columns)[later_columns > 0].cumsum()
    effort = USUAL_EFFORT if options.min_support is None else MOST_EFFORT
    within = pairs[pairs <= effort.pairs].index[: effort.sets]
    if options.min_support is not None and len(within) < len(pairs):
        raise LimitError(
            f"There are too many candidate rules of {length + 1} conditions. "
            "Raise min_support or leave it out, lower max_conditions, or use fewer columns."
        )
    return sets.loc[within].reset_index(drop=True)
