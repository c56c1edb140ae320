"""A report's charts of the columns themselves: their values by class, and how they go together."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sqlnb.core import specs
from sqlnb.features.cuts import quantile_cuts
from sqlnb.present.charts import Chart, heat
from sqlnb.present.numbers import percent
from sqlnb.present.report.by_value import ByValue, charts_by_class, rounded
from sqlnb.present.report.privacy import LEAST_ROWS, Disclosure

MOST_VALUES = 10
MOST_RANGES = 6
MOST_DISTRIBUTIONS = 12
MOST_ASSOCIATED = 24


def distributions(shown: Disclosure, columns: Sequence[str]) -> list[Chart]:
    """From the model's counts where it has them for a column, and otherwise from the sample."""
    tables: list[ByValue] = []
    for name in columns:
        if len(tables) == MOST_DISTRIBUTIONS:
            break
        if not _is_charted(shown, name):
            continue
        rows, basis = _rows_by_class(shown, name)
        shares = (rows / rows.sum().clip(lower=1)).where(rows >= LEAST_ROWS)
        shares = shares[shares[list(shown.classes)].notna().any(axis=1)]
        if len(shares):
            tables.append(
                ByValue(name, f"Of the {basis} rows.", list(shares.index), shares.to_numpy())
            )
    return charts_by_class(tables, shown.classes, "Share of each class", _share, scale=1)


def associations(shown: Disclosure, columns: Sequence[str]) -> Chart | None:
    """Cramér's V between the most important columns, corrected for its bias (Bergsma)."""
    names = [name for name in columns if _is_charted(shown, name)][:MOST_ASSOCIATED]
    if len(names) < 2:
        return None
    codes = [pd.factorize(_coarse(shown, name))[0] for name in names]
    values = np.array([[_cramers_v(one, other) for other in codes] for one in codes])
    np.fill_diagonal(values, 0)
    texts = [[f"{100 * value:.0f}" if value >= 0.2 else "" for value in row] for row in values]
    note = "Cramér’s V on the evaluated rows, from 0 (unrelated) to 100 (the same information)."
    return heat("Association between columns", note, names, names, values, texts)


def _is_charted(shown: Disclosure, name: str) -> bool:
    is_plain = shown.card.structure.column[name].type in ("number", "text", "boolean")
    return is_plain and not shown.is_bag(name) and not shown.is_identifier(name)


def _rows_by_class(shown: Disclosure, name: str) -> tuple[pd.DataFrame, str]:
    classes = range(len(shown.card.classes))
    counted = shown.training_rows(name)
    if counted is None or _ranges(shown, name):
        rows = pd.crosstab(_coarse(shown, name), shown.labels)
        return rows.reindex(columns=classes, fill_value=0), "evaluated"
    named = _named(shown, name)
    values = pd.Categorical(counted.index.where(counted.index.isin(named), specs.OTHER), named)
    return counted.set_axis(classes, axis=1).groupby(values, observed=True).sum(), "training"


def _coarse(shown: Disclosure, name: str) -> pd.Categorical:
    """Each sampled row's range, or its value if that is among the commonest."""
    readings = shown.sample.readings[name]
    if ranges := _ranges(shown, name):
        names = [*ranges.values, specs.MISSING]
        codes = np.searchsorted(ranges.cuts, readings, side="right")
    else:
        names = _named(shown, name)
        codes = pd.Index(names).get_indexer(shown.named_readings(name))
        codes[codes < 0] = len(names) - 2
    return pd.Categorical.from_codes(np.where(pd.isna(readings), len(names) - 1, codes), names)


def _named(shown: Disclosure, name: str) -> list[str]:
    values = [value for value in shown.values(name).index[:MOST_VALUES] if value != specs.OTHER]
    if shown.card.structure.column[name].type == "number":
        values.sort(key=float)
    return [*values, specs.OTHER, specs.MISSING]


def _ranges(shown: Disclosure, name: str) -> specs.Binned | None:
    """For a number with too many values to list."""
    if not shown.is_continuous(name):
        return None
    readings = shown.sample.readings[name]
    span = shown.span(name)
    cuts = quantile_cuts(readings, np.ones(len(readings)), MOST_RANGES)
    inside = {rounded(cut, span) for cut in cuts if span[0] < cut <= span[1]} if span else ()
    return specs.Binned(name, name, tuple(sorted(inside)))


def _share(share: float) -> str:
    return f"under {LEAST_ROWS} rows" if np.isnan(share) else percent(share, 0)


def _cramers_v(one: np.ndarray, other: np.ndarray) -> float:
    rows = len(one)
    if rows < 3:
        return 0.0
    high, wide = one.max() + 1, other.max() + 1
    joint = np.bincount(one * wide + other, minlength=high * wide).reshape(high, wide) / rows
    apart = np.outer(joint.sum(axis=1), joint.sum(axis=0))
    excess = ((joint - apart) ** 2 / apart).sum() - (high - 1) * (wide - 1) / (rows - 1)
    room = min(size - (size - 1) ** 2 / (rows - 1) for size in (high, wide)) - 1
    return float(np.sqrt(np.clip(excess / room, 0, 1))) if room > 0 else 0.0
