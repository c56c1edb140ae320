"""The kinds that a user asks for."""

import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from sqlnb.core import specs
from sqlnb.core.missing import MISSING_SPELLINGS, clean
from sqlnb.core.options import ColumnUse, Options, names_in
from sqlnb.core.specs import Column, Feature
from sqlnb.engine.templates import DISTRIBUTIONS
from sqlnb.errors import OptionError, choices
from sqlnb.features.column_types import (
    Marks,
    as_numbers,
    as_text,
    has_long_numbers,
    typed_profile,
)
from sqlnb.features.kinds import Proposal, bag_options, tags_feature, text_feature
from sqlnb.features.profile import Profile
from sqlnb.sources import Field

# Each kind, with the keys that its mapping may have.
KINDS: dict[str, tuple[str, ...]] = {
    "categorical": (),
    "binned": ("cuts", "bins"),
    "bernoulli": (),
    "text": ("tokens", "ngrams", "min_count", "complement"),
    "multinomial": ("columns", "min_count", "complement"),
    **dict.fromkeys(DISTRIBUTIONS, ()),
}


def parse_kind(name: str, kind: Any) -> dict[str, Any]:
    """A kind in its long form, with its keys checked."""
    asked = dict(kind) if isinstance(kind, Mapping) else {"kind": kind}
    label = asked.get("kind")
    if not isinstance(label, str) or label not in KINDS:
        raise OptionError(f'There is no kind "{label}" (for "{name}"). {choices(label, KINDS)}')
    known = ["kind", "missing", *KINDS[label]]
    for key, value in asked.items():
        if key not in known:
            raise OptionError(
                f'Kind "{label}" has no "{key}" (for "{name}"). {choices(key, known)}'
            )
        if key in ("tokens", "ngrams", "min_count", "bins"):
            Options(**{key: value})  # the same bounds as the option of that name
    return asked


def as_requested(
    field: Field,
    raw: Profile,
    marks: Marks,
    asked: dict[str, Any],
    options: Options,
    use: ColumnUse,
) -> Proposal:
    """The feature that a user asked for, and the way to read its column."""
    kind = asked["kind"]
    name = field.name
    own = tuple(clean(str(mark)) for mark in names_in(asked.get("missing")))
    marks = (*own, *marks)
    typed = typed_profile(field, raw, marks)
    column = typed.column
    feature: Feature
    if kind == "multinomial":
        column = Column(name, "list", cleaned=True)
        feature = tags_feature(name, asked, options)
    elif kind == "text":
        if column.type != "text" or field.family in ("list", "nested"):
            column = Column(name, "text", marks, cleaned=True)
        feature = text_feature(raw, asked, options)
    elif kind == "categorical":
        column = _category_column(field, raw, typed, marks, keeps_usual="missing" not in asked)
        feature = specs.Categorical(name, name)
    elif kind == "bernoulli":
        column = Column(name, "boolean", marks) if column.type == "text" else column
        feature = specs.Bernoulli(name, name)
    elif field.family in ("list", "nested", "time", "other"):
        raise OptionError(f'Column "{name}" is {field.sql_type}, so it cannot be "{kind}".')
    else:
        numbers = typed if column.type == "number" else as_numbers(raw, marks)
        column = numbers.column
        feature = specs.Numeric(name, name, kind, capped_floor=True)
        if kind == "binned":
            feature = specs.Binned(name, name, _cuts(numbers, asked, options, use))
    return Proposal(column, feature, "as asked")


def count_columns(
    name: str, members: list[str], asked: dict[str, Any], options: Options
) -> Feature:
    return specs.CountColumns(name, members=tuple(members), **bag_options(asked, options))


def _category_column(
    field: Field, raw: Profile, typed: Profile, marks: Marks, keeps_usual: bool
) -> Column:
    """Numbers serve as categories only where that leaves each as it was written."""
    if raw.values.dtype != object or field.family in ("list", "nested"):
        return typed.column
    text = as_text(raw, marks, None if keeps_usual else ())
    if typed.column.type == "text" or not keeps_usual:
        return text.column
    spellings = set(text.values) - set(MISSING_SPELLINGS)
    merges = len(spellings) > typed.distinct  # as 1.1 and 1.10 would
    if typed.column.type == "number" and (merges or typed.column.rewrites):
        return text.column
    return text.column if has_long_numbers(typed.values) else typed.column


def _cuts(
    profile: Profile, asked: dict[str, Any], options: Options, use: ColumnUse
) -> tuple[float, ...]:
    if "cuts" not in asked:
        supervised = use.cuts_numbers or options.bins in ("tree", "mdl")
        if "bins" not in asked and supervised:
            return ()
        bins = asked.get("bins", options.bins or 10)
        if not isinstance(bins, Integral):
            raise OptionError(
                f'For one column, bins is a number. Pass bins="{bins}" to fit itself.'
            )
        return profile.quantile_cuts(int(bins))
    cuts = asked["cuts"]
    if not np.iterable(cuts) or not all(isinstance(c, Real) and math.isfinite(c) for c in cuts):
        raise OptionError(f'The cuts of "{profile.column.name}" must be a list of finite numbers.')
    return tuple(sorted(set(map(float, cuts))))
