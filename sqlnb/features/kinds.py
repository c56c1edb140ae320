"""From one column's profile to a feature: by the defaults, or by the kind that a user asked for."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from sqlnb.core import specs
from sqlnb.core.options import ColumnUse, Options, names_in
from sqlnb.core.specs import Column, Feature, spell
from sqlnb.engine.templates import DISTRIBUTIONS
from sqlnb.errors import OptionError, choices
from sqlnb.features.profile import Profile, as_numbers, as_text, refuse_stray
from sqlnb.sources import Field, Header

LEAST_PROSE_VALUES, LEAST_PROSE_WORDS = 40, 5
LEAST_ROWS_TO_JUDGE_UNIQUE = 20

# Each kind, with the keys that its mapping may have.
KINDS: dict[str, tuple[str, ...]] = {
    "categorical": (),
    "binned": ("cuts", "bins"),
    "bernoulli": (),
    "text": ("ngrams", "min_count", "complement"),
    "multinomial": ("columns", "min_count", "complement"),
    **dict.fromkeys(DISTRIBUTIONS, ()),
}

_ID = re.compile(
    r"(^|[\W_])(?i:id|uuid|guid|mrn|zip|zip_?code|post(al)?_?code)$|[a-z](Id|ID)$|^(?i:id)[\W_]"
)
_ROW_NUMBER = re.compile(r"(?i)unnamed: \d+|__index_level_\d+__|row_?(names?|num(ber)?|no)")
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}"
    r"|\d\d?/\d\d?/\d\d|\d\d?[- ][A-Z][a-z]{2}[- ]\d{2,4})"
    r"([ T]\d\d?:\d\d.*)?"
)


@dataclass(frozen=True)
class Decision:
    """How one column is used. Without a feature, it is left out."""

    column: Column
    feature: Feature | None
    reason: str


def infer(
    field: Field, profile: Profile, options: Options, use: ColumnUse, wanted: bool
) -> Decision:
    """The default for a column. One that the user listed (`wanted`) is never left out."""
    column, name = profile.column, field.name
    if field.family == "list" and wanted:
        return Decision(replace(column, type="list"), _tags(name, {}, options), "a list of tags")
    if not wanted and (reason := _unusable(field, profile)):
        return Decision(column, None, reason)
    if field.is_category and column.type != "boolean":
        return Decision(column, specs.Categorical(name, name), f"declared, {_how_many(profile)}")
    refuse_stray(profile)
    if column.type == "number":
        return _number(profile, options, use)
    if column.type == "boolean":
        return Decision(column, specs.Categorical(name, name), "true or false")
    if _is_prose(profile) and not use.reads_prose and not wanted:
        return Decision(column, None, "prose, which a tree cannot split")
    if _is_prose(profile) and use.reads_prose:
        return Decision(
            column, _text(name, {}, options), f"prose, {_words(profile):.0f} words a value"
        )
    return Decision(column, specs.Categorical(name, name), f"text, {_how_many(profile)}")


def _unusable(field: Field, profile: Profile) -> str | None:
    if field.family in ("list", "nested"):
        return "nested"
    if _ROW_NUMBER.fullmatch(field.name):
        return "a row number"
    if field.family == "time" or _are_dates(profile):
        return "a date or a time"
    if profile.complete and profile.distinct < 2:
        return "constant" if profile.distinct else "empty"
    rows = profile.rows.sum()
    most_differ = 2 * profile.distinct > profile.size if profile.complete else _all_differ(profile)
    if _ID.search(field.name) and profile.distinct > 1 and most_differ:
        return "an identifier: named like one, and most values differ"
    if profile.column.type == "number":
        is_run = profile.whole and rows == profile.distinct >= LEAST_ROWS_TO_JUDGE_UNIQUE
        return "a row number" if is_run and np.ptp(profile.values) == rows - 1 else None
    if profile.stray is None and _all_differ(profile) and not _is_prose(profile):
        return "an identifier: nearly every value differs"
    return None


def _all_differ(profile: Profile) -> bool:
    rows = profile.rows.sum()
    repeats = rows - profile.distinct
    # A sample of a column of 500,000 values repeats only a few; of an identifier, hardly any.
    allowed = 0.05 * rows if profile.complete else 4
    return bool(rows >= LEAST_ROWS_TO_JUDGE_UNIQUE and repeats <= allowed)


def _are_dates(profile: Profile) -> bool:
    is_text = profile.column.type == "text" and profile.distinct > 0
    return is_text and all(_DATE.fullmatch(value) for value in profile.values)


def _number(profile: Profile, options: Options, use: ColumnUse) -> Decision:
    column, name = profile.column, profile.column.name
    category = specs.Categorical(name, name)
    if _ID.search(name):
        return Decision(column, category, f"a number named like an id, {_how_many(profile)}")
    if use.cuts_numbers or (options.bins is not None and profile.distinct > 2):
        cuts = (
            profile.quantile_cuts(int(options.bins)) if isinstance(options.bins, Integral) else ()
        )
        return Decision(column, specs.Binned(name, name, cuts), "a number, cut into ranges")
    if profile.is_few:
        return Decision(column, category, f"whole numbers, {_how_many(profile)}")
    if not profile.complete and profile.distinct < 2:  # the full count will tell what it is
        return Decision(column, category, "one value in the sample")
    share = profile.weights.max() / profile.weights.sum()
    is_repeated = max(profile.rows.max(), profile.weights.max()) > 1
    if share >= 0.5 and is_repeated and profile.distinct > 1:
        spike = float(profile.values[profile.weights == profile.weights.max()].min())
        feature = specs.Binned(name, name, profile.quantile_cuts(4, without=spike), spike)
        return Decision(column, feature, f"{spell(spike)} in {share:.0%} of the rows")
    return Decision(column, specs.Numeric(name, name), "a measurement")


def _is_prose(profile: Profile) -> bool:
    return profile.distinct > LEAST_PROSE_VALUES and _words(profile) >= LEAST_PROSE_WORDS


def _words(profile: Profile) -> float:
    some = slice(None, None, 1 + profile.distinct // 2000)
    words = [len(value.split()) for value in profile.values[some]]
    return float(np.average(words, weights=profile.rows[some]))


def _how_many(profile: Profile) -> str:
    return f"{profile.distinct:,} value{'s' * (profile.distinct != 1)}"


# Kinds that a user asks for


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
        if key in ("ngrams", "min_count", "bins"):
            Options(**{key: value})  # the same bounds as the option of that name
    return asked


def grant(
    field: Field,
    raw: Profile,
    typed: Profile,
    asked: dict[str, Any],
    options: Options,
    use: ColumnUse,
    header: Header,
) -> Decision:
    """The feature that a user asked for."""
    kind, name, marks = asked["kind"], field.name, header.missing(field.name)
    column, feature = typed.column, None
    if kind == "multinomial":
        column, feature = Column(name, "list"), _tags(name, asked, options)
    elif kind == "text":
        column, feature = Column(name, "text", marks), _text(name, asked, options)
    elif kind == "categorical":
        too_long = field.family == "integer" and np.abs(typed.values).max(initial=0) >= 2**53
        if too_long:
            column = Column(name, "text", marks)
        elif field.family == "text":
            text = as_text(raw, marks, header.cells)
            # Codes such as 1.1 and 1.10 would be one value as numbers.
            spellings = set(text.values) - set(Column.usual_missing)
            if "missing" in asked or (column.type == "number" and len(spellings) > typed.distinct):
                column = text.column
        feature = specs.Categorical(name, name)
    elif kind == "bernoulli":
        if column.type == "text":
            column = Column(name, "boolean", marks)
        feature = specs.Bernoulli(name, name)
    else:
        if field.family in ("list", "nested", "time", "other"):
            raise OptionError(f'Column "{name}" is {field.sql_type}, so it cannot be "{kind}".')
        numbers = as_numbers(raw, marks) if typed.column.type != "number" else typed
        column = numbers.column
        if kind == "binned":
            feature = specs.Binned(name, name, _cuts(numbers, asked, options, use))
        else:
            feature = specs.Numeric(name, name, kind)
    if "missing" in asked:
        column = replace(column, missing=(*map(str, names_in(asked["missing"])), *marks))
    return Decision(column, feature, "as asked")


def count_columns(
    name: str, members: list[str], asked: dict[str, Any], options: Options
) -> Feature:
    return specs.CountColumns(name, members=tuple(members), **_bag(asked, options))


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


def _bag(asked: dict[str, Any], options: Options) -> dict[str, Any]:
    return {key: asked.get(key, getattr(options, key)) for key in ("complement", "min_count")}


def _text(name: str, asked: dict[str, Any], options: Options) -> Feature:
    ngrams = asked.get("ngrams", options.ngrams)
    return specs.Text(name=name, column=name, ngrams=ngrams, **_bag(asked, options))


def _tags(name: str, asked: dict[str, Any], options: Options) -> Feature:
    return specs.Tags(name=name, column=name, **_bag(asked, options))
