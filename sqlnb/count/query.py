"""The counting query: each feature sorted into the part of sql/count/ that its shape calls for."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from sqlnb.core import specs
from sqlnb.engine.templates import Sql, render
from sqlnb.features.expressions import Expressions
from sqlnb.features.readings import GroupKey

MOST_GROUPING_SETS = 40  # each takes some 8 MB a thread, and a millisecond to plan
MOST_KEYS = 60  # in one GROUP BY, beside the label and the fold; Spark takes 64
NUMBERS_PER_SUM = 400


def count_sql(
    read: Expressions,
    source: Sql,
    weight: str | None,
    *,
    centres: Mapping[str, float] | None = None,
    fold: str | None = None,
    is_small: bool = False,
    most_rows: int | None = None,
    labelled: bool = True,
) -> Sql:
    if labelled:
        label = read.group_key(read.structure.target.column)
    else:
        one_class = read.steps.define("readings", "class", read.engine.text(Sql("0")))
        label = GroupKey(one_class, "text", Sql)
    row_weight = None if weight is None else read.weight(weight)
    row_fold = None if fold is None else read.kept(fold)
    keep = [name for name in (label.key, row_fold, row_weight) if name]
    categories, crosses, bags, amounts, numbers = [], [], [], [], []
    for feature in read.structure.features:
        entry: dict[str, Any] = {"feature": feature.name}
        if isinstance(feature, specs.Numeric):
            centre = None if centres is None else centres[feature.name]
            numbers.append(entry | {"x": read.measure(feature), "centre": centre})
        elif isinstance(feature, specs.CountColumns):
            for name, x in zip(feature.members, read.amounts(feature)):
                amounts.append(entry | {"column": name, "x": x})
        elif isinstance(feature, specs.Text | specs.Tags):
            bags.append(entry | _bag(read, feature, keep))
        elif isinstance(feature, specs.Cross):
            crosses.append(_grouping_set(read, feature))
        else:
            categories.append(feature)

    side_by_side, stacked = crosses, defaultdict(list)
    for feature in categories:
        if is_small or len(categories) > MOST_GROUPING_SETS:
            key = _group_key(read, feature)
            stacked[key.type].append({"feature": feature.name, **key._asdict()})
        else:
            side_by_side.append(_grouping_set(read, feature))
    return render(
        "count/count.sql",
        read.dialect,
        chain=read.steps.render(source),
        last=read.steps.last,
        label=label.key,
        label_name=label.name(label.key),
        weight=row_weight,
        fold=row_fold,
        side_by_side=_within_key_limit(side_by_side),
        stacked=list(stacked.values()),
        # A long list falls out of the processor's cache, but each further one is a scan to plan.
        stacked_at_once=max(24, len(categories) // (2 if is_small else 12) + 1),
        bags=bags,
        amounts=_batches(amounts),
        numbers=_batches(numbers),
        checks=read.checks,
        most_rows=most_rows,
    )


def _grouping_set(read: Expressions, feature: specs.Feature) -> dict[str, Any]:
    """Two features may share an expression, but each needs keys of its own to be known by."""
    parts = feature.parts if isinstance(feature, specs.Cross) else (feature,)
    found = [_group_key(read, part) for part in parts]
    keys = [read.steps.rename("feature_keys", "key", key.key) for key in found]
    names = [key.name(alias) for key, alias in zip(found, keys)]
    value = read.cross_name(feature, names) if isinstance(feature, specs.Cross) else names[0]
    return {"feature": feature.name, "by": keys, "value": value}


def _within_key_limit(sets: Sequence[dict[str, Any]]) -> list[list[dict[str, Any]]]:
    batches: list[list[dict[str, Any]]] = []
    room = 0
    for entry in sets:
        if len(entry["by"]) > room:
            batches.append([])
            room = MOST_KEYS
        batches[-1].append(entry)
        room -= len(entry["by"])
    return batches


def _bag(read: Expressions, feature: specs.Text | specs.Tags, keep: list[Sql]) -> dict[str, Any]:
    rows_of = read.word_rows if feature.has_pieces else read.token_rows
    return {
        "rows": rows_of(feature, Sql("counted_rows"), keep),
        "has_pieces": feature.has_pieces,
        "vocabulary": feature.vocabulary if isinstance(feature, specs.Text) else None,
    }


def _group_key(read: Expressions, feature: specs.Feature) -> GroupKey:
    if isinstance(feature, specs.Coded):
        return GroupKey(read.code(feature), "code", partial(read.name_of_code, feature))
    assert isinstance(feature, specs.Categorical)
    if feature.missing_is_value:
        return GroupKey(read.category(feature)[0], "text", Sql)
    return read.group_key(read.structure.column[feature.column])


def _batches(items: Sequence[Any]) -> list[Sequence[Any]]:
    return [
        items[start : start + NUMBERS_PER_SUM] for start in range(0, len(items), NUMBERS_PER_SUM)
    ]
