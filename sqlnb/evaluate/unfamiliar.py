"""Notices of values that a model knows nothing about, such as a number in the wrong unit."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sqlnb.core import specs
from sqlnb.core.snapshot import Snapshot
from sqlnb.core.specs import spell
from sqlnb.errors import choices
from sqlnb.evaluate.references import Reference, References
from sqlnb.features.sample import preview, take_sample
from sqlnb.features.tokens import token_counts
from sqlnb.score.by_class import readings_of
from sqlnb.score.findings import Findings
from sqlnb.sources import Source

MOSTLY = 0.5
MOST_TEXTS = 200  # enough to tell whether most words are new
MOST_NOTICES = 5


def unfamiliar_rows(snapshot: Snapshot, source: Source) -> list[str]:
    """Judged on a sample of the rows."""
    structure = snapshot.structure
    names = [source.header.find(c.name, "which the model reads").name for c in structure.columns]
    if not names:
        return []
    sample, complete = take_sample(source, names, glance=True)
    readings = preview(sample, structure, None, complete, labelled=False).readings
    return unfamiliar(References(snapshot), readings)


def unfamiliar_case(references: References, findings: Findings) -> list[str]:
    """Reading the findings takes a query, so that is done only if one looks odd as it stands."""
    given = findings.given.items()
    if all(_is_plainly_known(references.of(name), value) for name, (_, value) in given):
        return []
    return unfamiliar(references, readings_of(findings))


def unfamiliar(
    references: References, readings: Mapping[str, np.ndarray], *, unseen: bool = True
) -> list[str]:
    """Of numbers far outside what was learned and, with `unseen`, of values that are mostly new."""
    notices = []
    for column in references.structure.columns:
        reference = references.of(column.name) if column.name in readings else None
        if reference and (reference.extent or (unseen and reference.is_open)):
            values = readings[column.name][pd.notna(readings[column.name])]
            judge = _far_outside if reference.extent else _mostly_unseen
            notices += judge(column, reference, values) if len(values) else []
    if len(notices) > MOST_NOTICES:
        more = len(notices) - MOST_NOTICES
        notices[MOST_NOTICES:] = [f"{more:,} more columns have unfamiliar values. See drift."]
    return notices


def unseen_share(column: specs.Column, reference: Reference, values: np.ndarray) -> float:
    """Of some readings, or of their tokens, the share that a reference does not have."""
    if isinstance(reference.feature, specs.Text | specs.Tags):
        found = token_counts(reference.feature, values[:: len(values) // MOST_TEXTS + 1])
        values = found.tokens.repeat(found.matrix.sum(axis=0).astype(int))
    places, distinct = pd.factorize(values)
    places = places[places >= 0]
    is_new = np.array([column.name_of(x) not in reference.counts.index for x in distinct], bool)
    return float(is_new[places].sum() / max(len(places), 1))


def _is_plainly_known(reference: Reference | None, value: Any) -> bool:
    if reference is None or value is None or not (reference.extent or reference.is_open):
        return True
    if reference.extent:
        return isinstance(value, float) and reference.extent[0] <= value <= reference.extent[1]
    if isinstance(reference.feature, specs.Bag):
        words = value if isinstance(value, list) else str(value).lower().split()
        return sum(word in reference.counts.index for word in words) >= MOSTLY * len(words)
    is_number = isinstance(value, float) and np.isfinite(value)
    return (spell(value) if is_number else value) in reference.counts.index


def _far_outside(column: specs.Column, reference: Reference, values: np.ndarray) -> list[str]:
    """Beyond the training values by their own range, or by less where those trail off already.

    A long tail yields a new record now and then, so a few such values among many are passed over.
    """
    assert reference.extent is not None
    low, high = reference.extent
    width = (high - low) or abs(high)
    below = above = width
    if isinstance(reference.feature, specs.Binned) and len(cuts := reference.feature.cuts) > 1:
        reach = 5 * (cuts[-1] - cuts[0])
        below, above = np.clip([low - cuts[0] + reach, cuts[-1] + reach - high], width / 10, width)
    is_far = (values < low - below) | (values > high + above) | ((low > 0) & (values < low / 4))
    is_absurd = (values < low - 5 * width) | (values > high + 5 * width)
    if reference.moments:  # which say little of how long the tails are
        is_notable = is_far.mean() > 0.01
    else:
        is_notable = is_absurd.any() or is_far.mean() > min(3 / reference.rows, MOSTLY)
    if not is_notable:
        return []
    example = f"{np.sort(values[is_far])[is_far.sum() // 2]:g}"
    where = f"far outside what was learned ({spell(low)} to {spell(high)})"
    if len(values) == 1:
        return [f'"{column.name}" is {example}, {where}. Check its unit.']
    which = f'{_share(is_far.mean())} of the values of "{column.name}", such as {example},'
    return [f"{which} are {where}. Check their unit."]


def _mostly_unseen(column: specs.Column, reference: Reference, values: np.ndarray) -> list[str]:
    """Unless new values were to be expected, as where most of those in training came once."""
    if not reference.is_whole and len(values) < 20:
        return []  # a rare value may have been seen, though not in the sample
    share = unseen_share(column, reference, values)
    if share <= MOSTLY or (len(values) > 1 and share < 2 * reference.expected_unseen):
        return []
    if isinstance(reference.feature, specs.Bag):
        return [f'{_share(share)} of the words in "{column.name}" were not seen in training.']
    names = (column.name_of(value) for value in values)
    example = next(name for name in names if name not in reference.counts.index)
    known = choices(example, reference.counts.index[:1000], most=5)
    if len(values) == 1:
        return [f'"{column.name}" is "{example}", which was not seen in training. {known}']
    return [
        f'{_share(share)} of the values of "{column.name}", such as "{example}", were not seen in '
        "training. Check how they are spelt."
    ]


def _share(share: float) -> str:
    return f"{share:.0%}" if share >= 0.1 else f"{100 * share:.2g}%"
