"""Leave-one-out for a fixed structure, in one query."""

from typing import Any

from sqlnb.core import specs
from sqlnb.core.scorecard import IMPOSSIBLE, LOG_ZERO, Scorecard, safe_log
from sqlnb.core.snapshot import Snapshot
from sqlnb.engine.templates import Sql, render
from sqlnb.features.distributions import distributions_of, listed_parameters
from sqlnb.features.expressions import Expressions
from sqlnb.methods.naive.folds import features_are_independent
from sqlnb.sources import RelationSource


def has_closed_form(snapshot: Snapshot) -> bool:
    """Whether a row's own share of the counts is all that changes when it is left out."""
    settings, features = snapshot.settings, snapshot.structure.features
    return (
        features_are_independent(settings)
        and not settings.one_vs_all
        and all(feature.min_count == 1 for feature in features if isinstance(feature, specs.Bag))
    )


def with_scores(source: RelationSource, row: str, card: Scorecard) -> tuple[RelationSource, str]:
    """The rows with one more column, a list of scores, and that column's name."""
    settings = card.snapshot.settings
    features = card.structure.features
    read = Expressions(card.structure, source.header, "duckdb", strict=False)
    one = Sql("1e0")
    keep = [Sql("row_id"), Sql("own_class"), Sql("row_weight")]
    categories, bags, numbers = [], [], []
    for number, feature in enumerate(features, 1):
        entry: dict[str, Any] = {"feature": number}
        if isinstance(feature, specs.Numeric):
            numbers.append(
                entry | {"distribution": feature.distribution, "x": read.measure(feature)}
            )
        elif isinstance(feature, specs.CountColumns):
            for name, amount in zip(feature.members, read.amounts(feature)):
                categories.append(entry | {"value": read.quote.string(name), "amount": amount})
        elif isinstance(feature, specs.Text | specs.Tags):
            bags.append(entry | {"tokens": read.token_rows(feature, Sql("labelled"), keep)})
        else:
            key = (
                read.category(feature)[0]
                if isinstance(feature, specs.Categorical)
                else read.code(feature)
            )
            categories.append(entry | {"value": read.engine.text(key), "amount": one})
    roles = {
        "row": read.kept(row),
        "own_class": read.class_place(card.classes),
        "weight": settings.sample_weight and read.weight(settings.sample_weight),
    }
    name = source.header.free_name("left_out_scores")
    sql = render(
        "methods/naive/leave_one_out.sql",
        **roles,
        chain=read.steps.render(source.table),
        last=read.steps.last,
        row_name=row,
        scores_name=name,
        categories=categories,
        bags=bags,
        numbers=numbers,
        distributions=distributions_of([f for f in features if isinstance(f, specs.Numeric)]),
        listed_parameters=listed_parameters,
        fixed_sizes=[len(f.values) if isinstance(f, specs.Coded) else 0 for f in features],
        complements=[int(isinstance(f, specs.Bag) and f.complement) for f in features],
        feature_weights=[(card.weights or {})[feature.name] for feature in features],
        priors=None if settings.priors is None else safe_log(card.priors).tolist(),
        alpha=settings.alpha,
        variance_floor=settings.variance_floor,
        capped_floor=any(f.capped_floor for f in features if isinstance(f, specs.Numeric)),
        smooth_unseen=settings.unseen == "smooth",
        log_zero=LOG_ZERO,
        impossible=IMPOSSIBLE,
    )
    return source.derive(source.lazy(sql), repeatable=False), name
