"""How many values a feature has, found out before counting them could exhaust the memory."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from sqlnb.core import limits, specs
from sqlnb.core.structure import Structure
from sqlnb.engine.templates import render
from sqlnb.features.expressions import Expressions
from sqlnb.features.tokens import token_counts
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


def refuse_huge_features(
    source: Source, structure: Structure, sample: Mapping[str, np.ndarray], expansion: float
) -> None:
    """Refuse a feature that is far past the limit on distinct values.

    `sample` has some rows' readings, each of which stands for `expansion` rows of the source.
    """
    for feature in structure.features:
        if not isinstance(feature, specs.Text) or feature.vocabulary is not None:
            continue
        if likely_tokens(feature, sample[feature.column], expansion) > SAFE_TO_COUNT:
            found = _rough_tokens(source, structure, feature)
            limits.check_values(feature.name, int(found / ESTIMATE_ERROR))
    categories = dict.fromkeys(
        part.column
        for feature in structure.features
        for part in specs.parts_of(feature)
        if isinstance(part, specs.Categorical)
    )
    suspects = [
        field.name
        for name in categories
        if (field := source.header.get(name)) and _may_be_huge(sample[name], expansion)
    ]
    for name, (values, _) in rough_distinct(source, suspects).items():
        limits.check_values(name, int(values / ESTIMATE_ERROR))


def _may_be_huge(readings: np.ndarray, expansion: float) -> bool:
    """Each value that a sample has only once may stand for as many as each of its rows does."""
    if len(readings) * expansion <= SAFE_TO_COUNT:
        return False
    step = 1 + len(readings) // 50_000
    rows = pd.Series(readings[::step], dtype=readings.dtype).value_counts()
    return len(rows) + (rows == 1).sum() * step * expansion > SAFE_TO_COUNT


def likely_tokens(feature: specs.Text, texts: np.ndarray, expansion: float) -> float:
    """About how many distinct tokens there are in `expansion` times as much text.

    It reads no more than it must, and refuses as soon as what it has read is past the limit.
    """
    texts = texts[pd.notna(texts)]
    ends = np.cumsum([0, *map(len, texts)])
    likely = float(ends[-1] * expansion * (feature.ngrams + 1))  # no text has more tokens
    for characters in (200_000, 2_000_000, 10_000_000):
        if likely <= SAFE_TO_COUNT:
            break
        taken = min(int(np.searchsorted(ends, characters)), len(texts))
        found = token_counts(feature, texts[:taken])
        limits.check_values(feature.name, len(found.tokens))
        likely = found.grown(expansion * ends[-1] / ends[taken])
        if taken == len(texts):
            break
    return likely


def _rough_tokens(source: Source, structure: Structure, feature: specs.Text) -> int:
    read = Expressions(structure, source.header, source.dialect, strict=False)
    read.document(feature)
    sql = render(
        "features/distinct_tokens.sql",
        source.dialect,
        tokens=read.token_rows(feature, read.steps.last, []),
        chain=read.steps.render(source.table),
    )
    return int(source.fetch(sql).iloc[0, 0])
