"""The counting query: each feature sorted into the part of sql/count/ that its shape calls for."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from sqlnb.core import specs
from sqlnb.count import sets
from sqlnb.engine.templates import Sql, macros, render
from sqlnb.features.expressions import Expressions
from sqlnb.features.readings import GroupKey

MOST_SETS_AT_ONCE = 40  # each takes some 8 MB a thread
# Columns that can be read apart are counted a few at a time, so that their hash tables stay in the
# processor's cache. But each scan is planned on its own, and with all the columns.
SETS_PER_SCAN, MOST_SCANS = 12, 12
NUMBERS_PER_SUM = 400


def count_sql(
    read: Expressions,
    source: Sql,
    weight: str | None,
    *,
    centres: Mapping[str, float] | None = None,
    fold: str | None = None,
    is_small: bool = False,
    is_columnar: bool = False,
    classes: Sequence[str] = (),
    most_rows: int | None = None,
    labelled: bool = True,
) -> Sql:
    """If some `classes` are given, the categories of any other are not counted."""
    if labelled:
        label = read.group_key(read.structure.target.column)
    else:
        one_class = read.steps.define("readings", "class", read.engine.text(Sql("0")))
        label = GroupKey(one_class, "text", Sql)
    row_weight = None if weight is None else read.weight(weight)
    row_fold = None if fold is None else read.kept(fold)
    keep = [name for name in (label.key, row_fold, row_weight) if name]
    categories = []
    crosses = []
    bags = []
    amounts = []
    numbers = []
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
            crosses.append(feature)
        else:
            categories.append(feature)

    most_sets = SETS_PER_SCAN * MOST_SCANS if is_columnar else MOST_SETS_AT_ONCE
    grouped: list[specs.Feature] = list(crosses)
    stacked = defaultdict(list)
    for feature in categories:
        if is_small or len(categories) > most_sets:
            key = sets.group_key(read, feature)
            stacked[key.type].append({"feature": feature.name, **key._asdict()})
        else:
            grouped.append(feature)
    keys_at_once = SETS_PER_SCAN if is_columnar and not crosses else sets.MOST_KEYS
    side_by_side = sets.batches(read, grouped, keys_at_once)
    class_place = read.class_place(classes) if classes and grouped else None
    rescan = is_columnar and bool(bags)  # or DuckDB would keep all the text for its second reader
    return render(
        "count/count.sql",
        read.dialect,
        chain=read.steps.render(source, rescan=rescan),
        rescan=rescan,
        last=read.steps.last,
        label=label.key,
        label_name=label.name(label.key),
        weight=row_weight,
        fold=row_fold,
        side_by_side=side_by_side,
        classes=classes,
        class_place=class_place,
        stacked=list(stacked.values()),
        # A long list falls out of the processor's cache, but each further one is a scan to plan.
        stacked_at_once=max(24, len(categories) // (2 if is_small else MOST_SCANS) + 1),
        bags=bags,
        amounts=_batches(amounts),
        numbers=_batches(numbers),
        checks=read.checks,
        most_rows=most_rows,
    )


def _bag(read: Expressions, feature: specs.Text | specs.Tags, keep: list[Sql]) -> dict[str, Any]:
    """The rows to count and, if they are not tokens yet, how to cut them up."""
    sql = macros("features/tokens.sql", read.dialect)
    source = Sql("counted_rows")
    if not isinstance(feature, specs.Text):
        return {"rows": read.token_rows(feature, source, keep), "cut_up": None, "vocabulary": None}
    if feature.has_pieces:
        rows = read.word_rows(feature, source, keep)
        cut_up = sql.piece_rows
    elif feature.tokens == "words" and feature.ngrams == 1 and not feature.distinct:
        rows = sql.stretch_rows(source, read.document(feature), keep)
        cut_up = partial(sql.words_in, feature)
    else:
        rows = read.token_rows(feature, source, keep)
        cut_up = None
    return {"rows": rows, "cut_up": cut_up, "vocabulary": feature.vocabulary}


def _batches(items: Sequence[Any]) -> list[Sequence[Any]]:
    return [
        items[start : start + NUMBERS_PER_SUM] for start in range(0, len(items), NUMBERS_PER_SUM)
    ]
