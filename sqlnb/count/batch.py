"""A batch: what one `fit` or `update` added to a model."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import UTC, datetime
from uuid import uuid4

import pandas as pd

from sqlnb.core.specs import Numeric
from sqlnb.core.structure import Structure
from sqlnb.core.tally import Tally
from sqlnb.count.scan import Counted, count
from sqlnb.errors import OptionError, notify
from sqlnb.features.sample import Preview, sample_for
from sqlnb.features.survey import no_rows
from sqlnb.features.target import case_twins, refuse_fractions, refuse_near_duplicates
from sqlnb.sources import Source


def _no_fingerprints() -> pd.DataFrame:
    return pd.DataFrame({"class": pd.Series(dtype=object), "fingerprint": pd.Series(dtype="int64")})


@dataclass(frozen=True, eq=False)
class Batch:
    name: str
    tally: Tally
    # Hashes of a sample of the rows, by which to recognise them later, with their classes.
    fingerprints: pd.DataFrame = field(default_factory=_no_fingerprints)
    fully_fingerprinted: bool = False
    unlabelled: int = 0
    learned_at: datetime = field(default_factory=lambda: datetime.now(UTC).replace(tzinfo=None))
    pooled_into: str | None = None  # the batch that holds its counts now


def batch_name(given: str | None, verb: str) -> str:
    """An unnamed batch gets a name of its own, so that merging it twice is refused too."""
    if given is None:
        return f"{verb}-{uuid4().hex[:8]}"
    if not str(given):
        raise OptionError("A batch's name cannot be empty.")
    return str(given)


def count_batch(name: str, source: Source, structure: Structure, weight: str | None) -> Batch:
    """Count a source by a structure that is already chosen."""
    preview = sample_for(source, structure, weight)
    counted = count(source, structure, weight, preview)
    report_count(source, structure, counted, preview)
    return make_batch(name, counted.tally(), preview, counted.unlabelled)


def make_batch(name: str, tally: Tally, preview: Preview, unlabelled: int) -> Batch:
    fingerprints = pd.DataFrame({"class": preview.labels, "fingerprint": preview.fingerprints()})
    return Batch(name, tally, fingerprints, preview.complete, unlabelled)


def report_count(source: Source, structure: Structure, counted: Counted, preview: Preview) -> None:
    """Refuse labels that cannot be right, and say what was not counted."""
    target = structure.target
    labels = list(counted.classes["class"].unique())
    if not labels:
        raise no_rows(source, target.name, source.size)
    refuse_near_duplicates(target, labels, source.header)
    refuse_fractions(target, labels)
    if counted.unlabelled:
        rows = f"{counted.unlabelled:,} row{' has' if counted.unlabelled == 1 else 's have'}"
        notify(f'{rows} no "{target.name}", and so cannot be counted.')
    for column in structure.columns:
        values = preview.texts[column.name][1] if column.type == "text" else ()
        if len(values) <= 50 and (twins := case_twins(filter(None, values))):
            notify(
                f'"{column.name}" has both "{twins[0]}" and "{twins[1]}", which count as different '
                "values."
            )
    for feature in structure.features:
        if isinstance(feature, Numeric):
            present = pd.notna(preview.readings[feature.column])
            if (outside := present & pd.isna(preview.measures[feature.name])).any():
                notify(
                    f'{outside.sum() / present.sum():.1%} of the values of "{feature.column}" '
                    "cannot "
                    f"occur in a {feature.kind} distribution, and give no evidence."
                )
