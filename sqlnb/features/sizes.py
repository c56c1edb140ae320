"""How many values a feature has, found out before counting them could exhaust the memory."""

from collections.abc import Sequence

import pandas as pd

from sqlnb.core import limits, specs
from sqlnb.core.structure import Structure
from sqlnb.engine.templates import render
from sqlnb.features.sample import Preview
from sqlnb.sources import Source

ESTIMATE_ERROR = 1.6  # an engine's approximate count is within this factor of the truth
SAFE_TO_COUNT = 3 * limits.VALUES  # up to here, the count itself can find that a limit is passed


def rough_distinct(source: Source, names: Sequence[str]) -> dict[str, tuple[int, int]]:
    """For each column, about how many distinct values it has, and in how many rows."""
    if not names:
        return {}
    sql = render("features/distinct.sql", source.dialect, source=source.table, names=names)
    found = source.fetch(sql).iloc[0].tolist()
    return dict(zip(names, zip(found[::2], found[1::2])))


def refuse_huge_features(source: Source, structure: Structure, preview: Preview) -> None:
    """Refuse a feature that is far past the limit on distinct values."""
    if preview.complete:
        return
    suspects = [
        source.header.find(feature.column, "").name
        for feature in structure.features
        if isinstance(feature, specs.Categorical)
        and _most_values(source, preview, feature.column) > SAFE_TO_COUNT
    ]
    for name, (values, _) in rough_distinct(source, suspects).items():
        limits.check_values(name, int(values / ESTIMATE_ERROR))


def _most_values(source: Source, preview: Preview, name: str) -> float:
    """The share of a sample that is seen once is the rate at which new values arrive."""
    rows = pd.Series(preview.readings[name]).value_counts()
    rate = (rows == 1).sum() / max(len(preview.labels), 1)
    return len(rows) + rate * source.size if rate > 0.01 else len(rows)
