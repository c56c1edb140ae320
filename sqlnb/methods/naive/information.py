"""How much each feature says about the class, from the counts alone."""

import math
from collections.abc import Mapping
from statistics import NormalDist

import numpy as np
import pandas as pd

from sqlnb.core.snapshot import Snapshot
from sqlnb.core.specs import Numeric
from sqlnb.core.tally import CountTable, pool
from sqlnb.errors import OptionError, choices

_CUTS = np.array([-math.inf, *NormalDist().quantiles(20), math.inf])


def feature_weights(snapshot: Snapshot, counts: Mapping[str, CountTable]) -> dict[str, float]:
    """Each feature's exponent: 1, the user's own, or a scheme's scaled to a mean of 1."""
    given = snapshot.settings.feature_weights
    names = [f.name for f in snapshot.structure.features]
    if given is None or isinstance(given, Mapping):
        if unknown := [name for name in given or {} if name not in names]:
            name = unknown[0]
            raise OptionError(
                f'feature_weights names "{name}", which is not a feature. {choices(name, names)}'
            )
        return {name: float((given or {}).get(name, 1)) for name in names}
    measure = mutual_information if given == "mutual_information" else gain_ratio
    tables = contingency_tables(snapshot, counts)
    values = np.array([measure(tables[name]) for name in names])
    scaled = values / values.mean() if values.sum() > 1e-12 else np.ones(len(names))
    return dict(zip(names, scaled.tolist()))


def contingency_tables(
    snapshot: Snapshot, counts: Mapping[str, CountTable]
) -> dict[str, np.ndarray]:
    """Values x classes for every feature. A number's is what its class moments imply."""
    tables = {name: table.weights for name, table in counts.items()}
    by_feature = dict(iter(snapshot.tally.moments.groupby("feature")))
    for feature in snapshot.structure.features:
        if isinstance(feature, Numeric):
            moments = by_feature.get(feature.name)
            tables[feature.name] = np.zeros((1, 1)) if moments is None else _implied(moments)
    return tables


def _implied(moments: pd.DataFrame) -> np.ndarray:
    """Each class's weight, spread as a normal curve over twenty bins of the whole column."""
    overall = pool(moments, ("feature",)).iloc[0]
    spread = math.sqrt(overall["m2"] / overall["weight"])
    if spread == 0:
        return np.zeros((1, 1))
    weight, mean = moments["weight"].to_numpy(), moments["mean"].to_numpy()
    deviation = np.maximum(np.sqrt(moments["m2"].to_numpy() / weight), 1e-3 * spread)
    distances = (overall["mean"] + spread * _CUTS[:, None] - mean) / deviation
    return weight * np.diff(np.vectorize(math.erf)(distances / math.sqrt(2)), axis=0) / 2


def entropy(weights: np.ndarray) -> float:
    """In nats."""
    shares = weights[weights > 0] / weights.sum()
    return float(-(shares * np.log(shares)).sum())


def mutual_information(table: np.ndarray) -> float:
    return max(entropy(table.sum(axis=0)) + entropy(table.sum(axis=1)) - entropy(table), 0.0)


def gain_ratio(table: np.ndarray) -> float:
    split = entropy(table.sum(axis=1))
    return mutual_information(table) / split if split > 0 else 0.0
