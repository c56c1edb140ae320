"""How the label column is read."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from sqlnb.core import limits
from sqlnb.core.missing import MISSING_SPELLINGS, clean
from sqlnb.core.snapshot import Snapshot
from sqlnb.core.specs import Column
from sqlnb.core.structure import Target
from sqlnb.engine.database import scratch
from sqlnb.engine.execute import execute
from sqlnb.engine.templates import render
from sqlnb.errors import DataError, notify
from sqlnb.features.column_types import as_text, typed_profile
from sqlnb.features.profile import Profile
from sqlnb.sources import Field, Header


def choose_target(field: Field, raw: Profile, header: Header) -> Target:
    name = field.name
    marks = header.missing(field.name)
    if field.family in ("list", "nested"):
        raise DataError(f'The target "{name}" is {field.sql_type}. A label must be a single value.')
    limits.check_classes(name, raw.distinct)
    typed = typed_profile(field, raw, marks)
    if typed.column.type == "number" and not typed.whole and typed.distinct > 20:
        notify(f'The target "{name}" looks like a measurement. Each distinct value is a class.')
    if field.family == "boolean":
        return Target(Column(name, "boolean"), "BOOLEAN")
    if field.family == "integer" or raw.values.dtype != object:
        return Target(Column(name, "number", marks), field.sql_type)
    if field.family != "text":
        return Target(Column(name, "text", marks, cleaned=True), field.sql_type)
    text = as_text(raw, marks)
    # A file's labels take the type that prints them back as they were written.
    if header.cells and text.distinct:
        if set(text.values) <= {"true", "false"}:
            return Target(typed.column, "BOOLEAN")
        is_plain = typed.column.type == "number" and not typed.column.rewrites
        if is_plain and typed.distinct == text.distinct:
            is_whole = all(re.fullmatch(r"-?\d+", label) for label in text.values)
            return Target(typed.column, "BIGINT" if is_whole else "DOUBLE")
    return Target(replace(text.column, rewrites=()), "VARCHAR")


def has_label(target: Target, written: np.ndarray) -> np.ndarray:
    """Which of a sample's labels are not missing."""
    codes, distinct = pd.factorize(written)
    missing = set(target.column.missing)
    if target.column.type != "text":
        missing |= set(MISSING_SPELLINGS)
    present = [not isinstance(label, str) or clean(label) not in missing for label in distinct]
    return np.array([*present, False])[codes]


def refuse_near_duplicates(
    target: Target, labels: list[str], header: Header, known: Sequence[str] = ()
) -> None:
    """In a file typed by hand, `Yes` beside `yes` is far more often a slip than two classes."""
    if header.cells and (twins := case_twins(set(labels) - set(known), known)):
        raise DataError(
            f'The target "{target.name}" holds both "{twins[0]}" and "{twins[1]}". Spell them '
            "alike if they are one class. If they are two, load the file into a table first."
        )


def case_twins(values: Iterable[str], known: Sequence[str] = ()) -> tuple[str, str] | None:
    """A value, and a known or earlier one that differs from it only in letter case."""
    seen = {value.casefold(): value for value in known}
    for value in sorted(values):
        if (twin := seen.setdefault(value.casefold(), value)) != value:
            return twin, value
    return None


def refuse_fractions(target: Target, labels: list[str]) -> None:
    """A label that the model's type would round or reject."""
    if "INT" in target.sql_type and target.column.type == "number":
        for label in labels:
            if float(label) != np.floor(float(label)):
                raise DataError(
                    f'The target "{target.name}" holds {label}, but its labels are whole numbers. '
                    "Correct the value, or fit again on a table where the column is DOUBLE."
                )


def typed_labels(snapshot: Snapshot) -> list[Any]:
    """A model's classes in the label's own type."""
    return list(_typed(tuple(snapshot.classes), snapshot.structure.target.sql_type))


@lru_cache(maxsize=32)
def _typed(labels: tuple[str, ...], sql_type: str) -> tuple[Any, ...]:
    with scratch() as con:
        sql = render("features/labels.sql", labels=labels, sql_type=sql_type)
        return tuple(label for (label,) in execute(con, sql).fetchall())
