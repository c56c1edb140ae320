"""From counts and moments to smoothed log probabilities and densities."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sqlnb.core.options import Settings
from sqlnb.core.scorecard import LOG_ZERO, Density, Scorecard, Table, in_order
from sqlnb.core.snapshot import Snapshot
from sqlnb.core.specs import Bag, Feature, Numeric
from sqlnb.core.tally import CountTable, Tally, rest_of_each
from sqlnb.engine.database import compute
from sqlnb.engine.templates import Sql, macros, render
from sqlnb.engine.threads import started
from sqlnb.features.distributions import distributions_of
from sqlnb.methods.naive.information import feature_weights
from sqlnb.methods.protocol import CountsInSql


def estimate(snapshot: Snapshot) -> Scorecard:
    settings = snapshot.settings
    classes = snapshot.classes
    features = snapshot.structure.features
    counted = [feature for feature in features if not isinstance(feature, Numeric)]
    numeric = [feature for feature in features if isinstance(feature, Numeric)]
    counts = snapshot.tally.tables(counted, classes)
    weights = feature_weights(snapshot, counts)
    pending = started(_densities, numeric, snapshot.tally, classes, settings)
    own = _log_probabilities(counted, counts, settings)
    tables = own
    densities = pending.result()
    if settings.one_vs_all:
        rest = _log_probabilities(counted, counts, settings, of_the_rest=True)
        tables = [
            replace(mine, scores=mine.scores - other.scores) for mine, other in zip(own, rest)
        ]
        others = _densities(numeric, rest_of_each(snapshot.tally, classes), classes, settings)
        densities += [replace(density, weight=-density.weight) for density in others]
    terms: list[Table | Density] = []
    for table in tables:
        scores = np.clip(weights[table.feature.name] * table.scores, LOG_ZERO, -LOG_ZERO)
        scores[-1] *= settings.unseen == "smooth"
        terms.append(replace(table, scores=scores))
    for density in densities:
        terms.append(replace(density, weight=density.weight * weights[density.feature.name]))
    return replace(
        Scorecard.of_priors(snapshot),
        link="one_vs_all" if settings.one_vs_all else "softmax",
        terms=in_order(terms, features),
        weights=weights,
        estimates=tuple(own),
    )


def estimate_sql(snapshot: Snapshot, found: CountsInSql) -> dict[str, Sql] | None:
    """The same two templates, over tables."""
    settings = snapshot.settings
    features = snapshot.structure.features
    if settings.one_vs_all or isinstance(settings.feature_weights, str):
        return None
    sql = macros("methods/naive/pipeline.sql")
    weights = feature_weights(snapshot, {})
    queries = {}
    if counted := [feature for feature in features if not isinstance(feature, Numeric)]:
        described = sql.counted_features(counted, _dictionaries(counted, settings))
        logs = render(
            "methods/naive/counts.sql",
            counts=found.counts,
            classes=found.classes,
            features=described,
            alpha=settings.alpha,
        )
        queries["log_probabilities"] = sql.scores(logs, weights, settings.unseen == "smooth")
    if numeric := [feature for feature in features if isinstance(feature, Numeric)]:
        densities = render(
            "methods/naive/moments.sql",
            moments=found.moments,
            classes=found.classes,
            features=sql.numeric_features(numeric),
            distributions=distributions_of(numeric),
            variance_floor=settings.variance_floor,
            capped_floor=numeric[0].capped_floor,
        )
        queries["parameters"] = sql.parameters(densities, weights)
    return queries


def _dictionaries(features: Sequence[Feature], settings: Settings) -> dict[str, list[Any]]:
    """The columns that counts.sql reads for each counted feature."""
    shared = settings.dictionary == "shared"
    return {
        "dictionary": [0 if shared else number for number in range(len(features))],
        "complement": [isinstance(feature, Bag) and feature.complement for feature in features],
        "min_count": [feature.min_count if isinstance(feature, Bag) else 1 for feature in features],
    }


def _log_probabilities(
    features: list[Feature],
    counts: dict[str, CountTable],
    settings: Settings,
    of_the_rest: bool = False,
) -> list[Table]:
    """Run counts.sql. Features, values and classes go in as numbers, which is faster."""
    if not features:
        return []
    weights = np.concatenate([table.weights for table in counts.values()])
    sizes = [len(table.values) for table in counts.values()]
    feature_of = np.repeat(np.arange(len(features)), sizes)
    present = weights > 0
    present[:, 0] = True  # a coded value is in the vocabulary even if no row has it
    value, klass = np.nonzero(present)
    cells = {
        "feature": feature_of[value],
        "value": value,
        "class": klass,
        "weight": weights[present],
    }
    described = _dictionaries(features, settings)
    if of_the_rest:  # a complement is minus the estimate for the rest, and the reverse
        described["complement"] = [not flag for flag in described["complement"]]
    tables: dict[str, Mapping[str, Any]] = {
        "counts": cells,
        "classes": {"class": np.arange(weights.shape[1])},
        "features": {"feature": np.arange(len(features)), **described},
    }
    names = {name: Sql(name) for name in tables}
    found = compute(render("methods/naive/counts.sql", alpha=settings.alpha, **names), tables)

    # Each feature's rows, and then its row for unseen values.
    ends = np.cumsum(sizes) + np.arange(1, len(features) + 1)
    feature, value = found["feature"], found["value"]
    row = np.where(np.isnan(value), ends[feature] - 1, value + feature).astype(int)
    scores = np.zeros((ends[-1], weights.shape[1]))
    kept = np.zeros(ends[-1], dtype=bool)
    logs = found["log_probability"] * (-1 if of_the_rest else 1)
    scores[row, found["class"]] = np.nan_to_num(logs, neginf=LOG_ZERO, posinf=-LOG_ZERO)
    kept[row] = kept[ends - 1] = True
    return [
        Table(feature, counts[feature.name].values[keep[:-1]], rows[keep])
        for feature, rows, keep in zip(features, np.split(scores, ends), np.split(kept, ends))
    ]


def _densities(
    features: list[Numeric], tally: Tally, classes: list[str], settings: Settings
) -> list[Density]:
    """Run moments.sql. A constant column gets no density."""
    if not features:
        return []
    feature_names = pd.Index([feature.name for feature in features])
    moments = {name: tally.moments[name].to_numpy() for name in ("weight", "mean", "m2")}
    moments["feature"] = feature_names.get_indexer(tally.moments["feature"])
    moments["class"] = pd.Index(classes).get_indexer(tally.moments["class"])
    kinds = [feature.distribution for feature in features]
    tables: dict[str, Mapping[str, Any]] = {
        "moments": moments,
        "classes": {"class": np.arange(len(classes))},
        "features": {"feature": np.arange(len(features)), "distribution": kinds},
    }
    distributions = distributions_of(features)
    names = {name: Sql(name) for name in tables}
    sql = render(
        "methods/naive/moments.sql",
        variance_floor=settings.variance_floor,
        capped_floor=features[0].capped_floor,
        distributions=distributions,
        **names,
    )
    found = compute(sql, tables)
    rows_of = pd.Series(found["feature"]).groupby(found["feature"]).indices
    densities = []
    for number, feature in enumerate(features):
        if number in rows_of:
            rows = rows_of[number][np.argsort(found["class"][rows_of[number]])]
            parts = (found[name][rows] for name in ("mean", "variance", "parameters"))
            densities.append(Density.of_rows(feature, *parts, weight=1.0))
    return densities
