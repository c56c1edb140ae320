"""Features as specifications: what to read from a row, free of any SQL dialect.

A feature has one of five shapes, and counting and scoring know only the shapes:

    open      a column's own values are the categories
    coded     an expression picks one of a fixed list of `values`, by position from 1
    crossed   the categories are the combinations of some open and coded parts that were seen
    numeric   a number that follows a distribution in sql/features/distributions/
    bag       several tokens, or several counts, drawn from one multinomial
"""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from itertools import pairwise, product
from typing import ClassVar, Literal, NamedTuple

from sqlnb.core.missing import LARGEST

MISSING = "(missing)"
OTHER = "(other)"
ANY_NUMBER = LARGEST  # a cut that every finite number is below, to part them from missing values

ColumnType = Literal["number", "text", "boolean", "list", "time"]  # a time is read in seconds
Formula = Literal[
    "date", "month", "day", "weekday", "hour", "difference", "ratio", "days between", "date from"
]


def spell(number: float) -> str:
    """The one spelling of a number used as a category, so that 1 and 1.0 are the same value."""
    return str(int(number)) if number == int(number) and abs(number) < 1e18 else repr(float(number))


def respell(text: str) -> str:
    """Text that is a number, as `spell` would write it. Other text is unchanged."""
    try:
        return str(int(text)) if text.lstrip("+-").isdigit() else spell(float(text))
    except (ValueError, OverflowError):
        return text


@dataclass(frozen=True)
class Column:
    """How a source column is read, whatever type it arrives in."""

    name: str
    type: ColumnType
    missing: tuple[str, ...] = ()  # spellings that mean "no value"
    trim: bool = False  # whether spaces around text are padding, in a model of format 1
    booleans: tuple[str, str] = ("false", "true")  # its text, if a reader takes NO and YES so
    cleaned: bool = False  # whether text is read as `missing.clean` leaves it
    rewrites: tuple[tuple[str, str], ...] = ()  # replacements in its text, such as of a unit
    day_first: bool = False  # in a date that is written with its year last

    def name_of(self, reading: str | float) -> str:
        """A value as it is named in the counts."""
        if isinstance(reading, str):
            return reading
        return ("false", "true")[int(reading)] if self.type == "boolean" else spell(reading)

    def written(self, value: object) -> str:
        """A value that a user gave, as the text that SQL makes of it. An instant is in UTC."""
        if not (self.cleaned and isinstance(value, datetime) and value.tzinfo):
            return str(value)
        moment = value.astimezone(UTC).strftime("%Y-%m-%d %H:%M:%S.%f")
        return moment.rstrip("0").rstrip(".") + "+00"


@dataclass(frozen=True)
class Derived(Column):
    """A number that is computed from source columns. Features read it like any other column.

    A date is the number YYYYMMDD, whether of a time or from columns of the month and day and
    perhaps the year. Monday is weekday 1.
    """

    formula: Formula = "difference"
    sources: tuple[str, ...] = ()


@dataclass(frozen=True)
class Feature:
    name: str

    kind: ClassVar[str]
    shape: ClassVar[Literal["open", "coded", "crossed", "numeric", "bag"]]
    # Under "tuned", a value that fewer rows have is counted but gets no score.
    min_rows: int = field(default=1, kw_only=True, repr=False)

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that the feature reads. `Structure.sources` sees through derived ones."""
        raise NotImplementedError


@dataclass(frozen=True)
class ColumnFeature(Feature):
    column: str

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)


@dataclass(frozen=True)
class Coded(Feature):
    shape = "coded"

    @cached_property
    def values(self) -> tuple[str, ...]:
        """The distinct names of the categories, in the order of their codes."""
        raise NotImplementedError


@dataclass(frozen=True)
class Categorical(ColumnFeature):
    missing_is_value: bool = False

    kind = "categorical"
    shape = "open"


@dataclass(frozen=True)
class Binned(ColumnFeature, Coded):
    """A number cut into ranges that hold their lower end; then the spike, then missing."""

    cuts: tuple[float, ...] = ()
    spike: float | None = None  # one value so common that it gets a bin to itself
    missing_is_value: bool = False

    kind = "binned"

    @cached_property
    def values(self) -> tuple[str, ...]:
        cuts = [spell(cut) for cut in self.cuts]
        inner = [f"{low} to < {high}" for low, high in pairwise(cuts)]
        ranges = [f"< {cuts[0]}", *inner, f">= {cuts[-1]}"] if cuts else ["any other number"]
        spike = [] if self.spike is None else [f"= {spell(self.spike)}"]
        return (*ranges, *spike, *[MISSING] * self.missing_is_value)


@dataclass(frozen=True)
class Bernoulli(ColumnFeature, Coded):
    """Present or absent. A number is present when it is above zero."""

    kind = "bernoulli"

    @cached_property
    def values(self) -> tuple[str, ...]:
        return ("0", "1")


@dataclass(frozen=True)
class Grouped(ColumnFeature, Coded):
    """Categories pooled into groups; then every other value, then missing.

    Members are text. They are named as in the counts.
    """

    groups: tuple[tuple[str, ...], ...] = ()
    missing_is_value: bool = False

    kind = "grouped"

    @cached_property
    def values(self) -> tuple[str, ...]:
        def describe(group: tuple[str, ...]) -> str:
            shown = " or ".join(json.dumps(member, ensure_ascii=False) for member in group[:4])
            return shown + (f" or {len(group) - 4} more" if len(group) > 4 else "")

        return (*map(describe, self.groups), OTHER, *[MISSING] * self.missing_is_value)


@dataclass(frozen=True)
class Interaction(Coded):
    """Every combination of its parts' categories, with the last part changing fastest."""

    parts: tuple[Binned | Grouped, ...] = ()

    kind = "interaction"

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(part.column for part in self.parts)

    @cached_property
    def values(self) -> tuple[str, ...]:
        phrases = [[f"{part.column} is {value}" for value in part.values] for part in self.parts]
        return tuple(", and ".join(cell) for cell in product(*phrases))


@dataclass(frozen=True)
class Cross(Feature):
    """The combinations of its parts' values that were seen. A row that lacks a part has none.

    Such a value is named `JFK | 20130704`. Within a part, a backslash escapes | and itself.
    """

    parts: tuple[Binned | Categorical, ...] = ()

    kind = "cross"
    shape = "crossed"

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(part.column for part in self.parts)


@dataclass(frozen=True)
class Condition:
    """A column has one of some values, or lies in a range that holds its lower end."""

    column: str
    among: tuple[str, ...] | None = None
    lower: float | None = None
    upper: float | None = None

    def __str__(self) -> str:
        if self.among is not None:
            if len(self.among) == 1:
                return f"{self.column} = {self.among[0]}"
            return f"{self.column} in ({', '.join(self.among)})"
        if self.upper is None:
            return f"{self.column} >= {spell(self.lower or 0)}"
        above = "" if self.lower is None else f"{spell(self.lower)} <= "
        return f"{above}{self.column} < {spell(self.upper)}"


@dataclass(frozen=True)
class Rule(Coded):
    """Whether all of some conditions hold. It is missing where a missing value leaves that open."""

    conditions: tuple[Condition, ...] = ()

    kind = "rule"

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(condition.column for condition in self.conditions))

    @cached_property
    def values(self) -> tuple[str, ...]:
        return ("0", "1")


class Split(NamedTuple):
    """A tree's question. A branch is another split's position, or minus a leaf's code."""

    column: str
    test: float | tuple[str, ...]  # below this number, or one of these values
    missing_passes: bool
    yes: int
    no: int
    saw_missing: bool = False  # if not, missing values just follow the larger branch

    @property
    def condition(self) -> Condition:
        if isinstance(self.test, tuple):
            return Condition(self.column, among=self.test)
        return Condition(self.column, upper=self.test)


@dataclass(frozen=True)
class Tree(Coded):
    """The leaf that a row reaches. The root is the first split, and parents precede children."""

    splits: tuple[Split, ...] = ()

    kind = "tree"

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(split.column for split in self.splits))

    @cached_property
    def values(self) -> tuple[str, ...]:
        return tuple(f"leaf {code}" for code in range(1, len(self.splits) + 2))


@dataclass(frozen=True)
class Numeric(ColumnFeature):
    distribution: str = "gaussian"
    capped_floor: bool = False  # whether its variance floor is safe from a far class

    shape = "numeric"

    @property
    def kind(self) -> str:  # type: ignore[override]
        return self.distribution


@dataclass(frozen=True)
class Bag(Feature):
    complement: bool = False
    min_count: int = 1

    shape = "bag"

    @property
    def has_pieces(self) -> bool:
        """Whether its tokens are parts of words, which a query can find once for each word."""
        return False


@dataclass(frozen=True)
class Text(Bag, ColumnFeature):
    """A text's tokens, as sql/features/tokens.sql finds them."""

    ngrams: int = 1  # the most words in a row that are one token
    tokens: str = "alphanumeric"  # as in format 1, or else one of options.TOKENS
    distinct: bool = False  # whether a row counts each of its words, or pairs, only once
    vocabulary: tuple[str, ...] | None = field(default=None, repr=False, hash=False)  # or any

    kind = "text"

    @property
    def has_pieces(self) -> bool:
        return self.tokens == "pieces"


@dataclass(frozen=True)
class Tags(Bag, ColumnFeature):
    """The elements of a list column."""

    kind = "multinomial"


@dataclass(frozen=True)
class CountColumns(Bag):
    """Columns that each count one token. A count below zero adds nothing."""

    members: tuple[str, ...] = ()

    kind = "multinomial"

    @property
    def columns(self) -> tuple[str, ...]:
        return self.members


def parts_of(feature: Feature) -> tuple[Feature, ...]:
    """What a combination is made of; or else the feature alone."""
    return feature.parts if isinstance(feature, Interaction | Cross) else (feature,)
