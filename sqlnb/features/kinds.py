"""The defaults: from one column's profile to a feature, or to the reason for leaving it out."""

import re
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from sqlnb.core import specs
from sqlnb.core.options import ColumnUse, Options
from sqlnb.core.specs import Column, Feature, spell
from sqlnb.errors import OptionError
from sqlnb.features.column_types import is_named_like_a_code, refuse_stray
from sqlnb.features.dates import date_column
from sqlnb.features.profile import Profile
from sqlnb.features.wording import are_worded, usual_tokens, word_count
from sqlnb.sources import Field

LEAST_PROSE_VALUES = 40
LEAST_PROSE_WORDS = 5
MOST_STOCK_PHRASES = 1_000
LARGE_TABLE = 50_000
LEAST_ROWS_TO_JUDGE_UNIQUE = 20

ALL_DIFFER = "an identifier: nearly every value differs"
MOST_DIFFER = "an identifier: named like one, and most values differ"
ROW_NUMBER = "a row number"
SHORT_TEXT = "short texts that mostly differ"

_ROW_NUMBER = re.compile(r"(?i)unnamed: \d+|__index_level_\d+__|row_?(names?|num(ber)?|no)")
_UNNAMED = re.compile(r"column\d+")  # as a blank cell in a file's header is read
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}"
    r"|\d\d?/\d\d?/\d\d|\d\d?[- ][A-Z][a-z]{2}[- ]\d{2,4})"
    r"([ T]\d\d?:\d\d.*)?"
)


@dataclass(frozen=True)
class Proposal:
    """How one column is used. Without a feature, it is left out."""

    column: Column
    feature: Feature | None
    reason: str


def infer(
    field: Field, profile: Profile, options: Options, use: ColumnUse, wanted: bool
) -> Proposal:
    """The default for a column. One that the user listed (`wanted`) is never left out."""
    column = profile.column
    name = field.name
    if field.family == "list" and wanted:
        tags = tags_feature(name, {}, options)
        return Proposal(Column(name, "list", cleaned=True), tags, "a list of tags")
    if use.reads_dates and (dates := date_column(field, profile)):
        return Proposal(dates, specs.Binned(name, name), "a date")
    if use.tries_text and _is_short_text(field, profile):
        return Proposal(column, text_feature(profile, {}, options), SHORT_TEXT)
    if not wanted and (reason := _unusable(field, profile)):
        return Proposal(column, None, reason)
    if _is_flag(profile):
        flag = specs.Categorical(name, name, missing_is_value=True)
        return Proposal(column, flag, "one value, or none")
    if field.is_category and column.type != "boolean":
        return Proposal(column, specs.Categorical(name, name), f"declared, {_how_many(profile)}")
    refuse_stray(profile)
    if column.type == "number":
        return _number(profile, options, use)
    if column.type == "boolean":
        return Proposal(column, specs.Categorical(name, name), "true or false")
    if _is_prose(profile) and not use.reads_prose and not wanted:
        return Proposal(column, None, "prose, which a tree cannot split")
    if _is_prose(profile) and use.reads_prose:
        return Proposal(
            column,
            text_feature(profile, {}, options),
            f"prose, {_words(profile):.0f} words a value",
        )
    return Proposal(column, specs.Categorical(name, name), f"text, {_how_many(profile)}")


def _unusable(field: Field, profile: Profile) -> str | None:
    if field.family in ("list", "nested"):
        return "nested"
    if _ROW_NUMBER.fullmatch(field.name):
        return ROW_NUMBER
    if _UNNAMED.fullmatch(field.name) and profile.missing_rows > 9 * profile.rows.sum():
        return "stray notes, in a column with no name"
    if field.family == "time" or _are_dates(profile):
        return "a date or a time"
    if profile.complete and profile.distinct < 2 and not _is_flag(profile):
        return "constant" if profile.distinct else "empty"
    rows = profile.rows.sum()
    most_differ = 2 * profile.distinct > profile.size if profile.complete else _all_differ(profile)
    if is_named_like_a_code(field.name) and profile.distinct > 1 and most_differ:
        return MOST_DIFFER
    if profile.column.type == "number":
        is_run = profile.whole and rows == profile.distinct >= LEAST_ROWS_TO_JUDGE_UNIQUE
        return ROW_NUMBER if is_run and np.ptp(profile.values) == rows - 1 else None
    if profile.stray is None and _all_differ(profile) and not _is_prose(profile):
        return ALL_DIFFER
    return None


def _is_flag(profile: Profile) -> bool:
    """Whether a column is a tick box: `Y` where something holds, and blank where it does not."""
    return profile.distinct == 1 and profile.missing_rows > 0 and profile.rows[0] > 1


def _all_differ(profile: Profile) -> bool:
    rows = profile.rows.sum()
    repeats = rows - profile.distinct
    # A sample of a column of 500,000 values repeats only a few; of an identifier, hardly any.
    allowed = 0.05 * rows if profile.complete else 4
    return bool(rows >= LEAST_ROWS_TO_JUDGE_UNIQUE and repeats <= allowed)


def _are_dates(profile: Profile) -> bool:
    is_text = profile.column.type == "text" and profile.distinct > 0
    return is_text and all(_DATE.fullmatch(value) for value in profile.values)


def _number(profile: Profile, options: Options, use: ColumnUse) -> Proposal:
    column = profile.column
    name = profile.column.name
    category = specs.Categorical(name, name)
    if is_named_like_a_code(name):
        return Proposal(column, category, f"a number named like an id, {_how_many(profile)}")
    if not profile.complete and profile.distinct < 2:  # the full count will tell what it is
        return Proposal(column, category, "one value in the sample")
    if use.cuts_numbers or (options.bins is not None and profile.distinct > 2):
        cuts = (
            profile.quantile_cuts(int(options.bins)) if isinstance(options.bins, Integral) else ()
        )
        return Proposal(column, specs.Binned(name, name, cuts), "a number, cut into ranges")
    if profile.is_few:
        return Proposal(column, category, f"whole numbers, {_how_many(profile)}")
    share = profile.weights.max() / profile.weights.sum()
    is_repeated = max(profile.rows.max(), profile.weights.max()) > 1
    if share >= 0.5 and is_repeated and profile.distinct > 1:
        spike = float(profile.values[profile.weights == profile.weights.max()].min())
        feature = specs.Binned(name, name, profile.quantile_cuts(4, without=spike), spike)
        return Proposal(column, feature, f"{spell(spike)} in {share:.0%} of the rows")
    return Proposal(column, specs.Numeric(name, name, capped_floor=True), "a measurement")


def _is_short_text(field: Field, profile: Profile) -> bool:
    """Whether these are names, titles or addresses: too many for categories, yet made of words."""
    if field.family != "text" or field.is_category or profile.column.type != "text":
        return False
    if profile.distinct <= max(LEAST_PROSE_VALUES, profile.rows.sum() / 2) or profile.stray:
        return False
    is_other = is_named_like_a_code(field.name) or _are_dates(profile) or _is_prose(profile)
    return not is_other and are_worded(profile.values)


def _is_prose(profile: Profile) -> bool:
    if profile.distinct <= LEAST_PROSE_VALUES or _are_stock_phrases(profile):
        return False
    return _words(profile) >= LEAST_PROSE_WORDS


def _are_stock_phrases(profile: Profile) -> bool:
    """Whether a large table repeats a list of labels, such as diagnoses written out in full."""
    rows = profile.rows.sum()
    are_repeated = rows > LARGE_TABLE if profile.complete else rows >= 5 * profile.distinct
    return bool(are_repeated and profile.distinct <= MOST_STOCK_PHRASES)


def _words(profile: Profile) -> float:
    some = slice(None, None, 1 + profile.distinct // 2000)
    words = list(map(word_count, profile.values[some]))
    return float(np.average(words, weights=profile.rows[some]))


def _how_many(profile: Profile) -> str:
    return f"{profile.distinct:,} value{'s' * (profile.distinct != 1)}"


def bag_options(asked: dict[str, Any], options: Options) -> dict[str, Any]:
    return {key: asked.get(key, getattr(options, key)) for key in ("complement", "min_count")}


def text_feature(profile: Profile, asked: dict[str, Any], options: Options) -> Feature:
    name = profile.column.name
    tokens = asked.get("tokens", options.tokens) or usual_tokens(profile.values)
    ngrams = asked.get("ngrams", options.ngrams)
    if ngrams > 1 and tokens in ("pairs", "pieces"):
        raise OptionError(
            f'ngrams joins words, so it has no effect on tokens="{tokens}". Drop one.'
        )
    return specs.Text(
        name=name, column=name, tokens=tokens, ngrams=ngrams, **bag_options(asked, options)
    )


def tags_feature(name: str, asked: dict[str, Any], options: Options) -> Feature:
    return specs.Tags(name=name, column=name, **bag_options(asked, options))
