"""The options of `fit`: one list that the library, the CLI and the estimator all share."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, ClassVar, Self

from sqlnb.core.missing import LARGEST
from sqlnb.errors import OptionError, choices

TOKENS = ("words", "characters", "pairs", "pieces")
WEIGHTING_SCHEMES = ("mutual_information", "gain_ratio")


def _option(
    default: Any,
    help: str,
    *,
    among: tuple[str, ...] = (),
    within: tuple[float, float] | None = None,
) -> Any:
    about = {"help": help, "among": among, "within": within}
    return field(default=default, metadata=about)


class Keywords:
    """A dataclass of options that verbs take among their keywords. None means the default."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    @classmethod
    def split(cls, options: Mapping[str, Any]) -> tuple[Self, dict[str, Any]]:
        """These options, and the keywords that are left."""
        own = {option.name for option in fields(cls)}
        rest = {name: value for name, value in options.items() if name not in own}
        return cls.of({name: options[name] for name in options if name in own}), rest

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """These options, where no other keyword may be left."""
        known = [own.name for own in fields(cls)]
        if unknown := [name for name in options if name not in known]:
            raise OptionError(f'There is no option "{unknown[0]}". {choices(unknown[0], known)}')
        return cls(**{name: value for name, value in options.items() if value is not None})


@dataclass(frozen=True)
class Settings(Keywords):
    """How counts become scores. These are stored with the model."""

    method: str = _option("tuned", "The kind of model. An option that only naive has selects that.")
    alpha: float = _option(1.0, "Additive smoothing.", within=(0, LARGEST))
    priors: Any = _option(None, '"uniform", or the probability of each label.')
    variance_floor: float = _option(
        1e-3, "A class's least variance, as a share of the column's.", within=(0, LARGEST)
    )
    feature_weights: Any = _option(
        None, '"mutual_information", "gain_ratio", or an exponent for each feature.'
    )
    dictionary: str = _option(
        "per_feature", "What smoothing spreads over.", among=("per_feature", "shared")
    )
    unseen: str = _option(
        "ignore", "How a value not seen in training scores.", among=("ignore", "smooth")
    )
    one_vs_all: bool = _option(False, "Score each class against the rest.")
    sample_weight: str | None = _option(None, "A column of row weights.")
    prefix: str = _option("", "Text to put before the output columns' names.")

    def __post_init__(self) -> None:
        for option in fields(self):
            _check(option.name, getattr(self, option.name), option.type, option.metadata)
        _check_mapping("priors", self.priors, ("uniform",))
        _check_mapping("feature_weights", self.feature_weights, WEIGHTING_SCHEMES)
        if self.one_vs_all and self.alpha == 0:
            raise OptionError("one_vs_all compares smoothed likelihoods. Give an alpha above 0.")


@dataclass(frozen=True)
class Options(Settings):
    """The settings, and how structure is chosen."""

    features: Any = _option(None, "The only columns to use, with or without their kinds.")
    kinds: Any = _option(None, "Kinds to use in place of the inferred ones.")
    exclude: Any = _option((), "Columns to leave out.")
    group_by: str | None = _option(None, "A column of ids whose rows are held out together.")
    seed: int = _option(0, "Fixes all sampling.", within=(0, 2**31 - 1))

    tokens: str | None = _option(None, "What a text is split into.", among=TOKENS)
    ngrams: int = _option(1, "The longest run of words that is a token.", within=(1, 5))
    min_count: int = _option(1, "Ignore tokens seen less often.", within=(1, math.inf))
    complement: bool = _option(False, "Complement Naive Bayes for text and multinomials.")

    bins: Any = _option(None, 'Cut numbers by "tree", "mdl", or into so many quantiles.')
    rules: Any = _option(None, "True to mine class association rules, or your own.")
    min_support: float | None = _option(
        None, "A rule's least share of rows. By default about 0.01.", within=(0, 1)
    )
    min_confidence: float = _option(0.8, "A rule's least accuracy.", within=(0, 1))
    max_conditions: int = _option(4, "The most conditions in a rule.", within=(1, 4))

    criterion: str = _option(
        "gini", "How a tree rates a split.", among=("gini", "entropy", "error")
    )
    max_depth: int | None = _option(None, "A tree's depth limit.", within=(1, 64))
    min_samples_leaf: int | None = _option(None, "The fewest rows in a leaf.", within=(1, math.inf))
    n_trees: int = _option(100, "The size of a forest.", within=(1, 1000))
    max_features: int | None = _option(None, "Features tried at each split.", within=(1, math.inf))

    def __post_init__(self) -> None:
        super().__post_init__()
        quantiles = isinstance(self.bins, Integral) and 2 <= int(self.bins) <= 1000
        if not quantiles and self.bins not in (None, "tree", "mdl"):
            raise OptionError(f'bins must be "tree", "mdl" or from 2 to 1000, not {self.bins!r}.')

    @property
    def settings(self) -> Settings:
        return Settings(**{option.name: getattr(self, option.name) for option in fields(Settings)})

    def changes(self, name: str) -> bool:
        """Whether an option differs from its default."""
        value, default = getattr(self, name), getattr(Options, name)
        return value is not None if default is None else value != default


@dataclass(frozen=True)
class ColumnUse:
    """What a method wants the survey to make of a source's columns."""

    cuts_numbers: bool = False  # it chooses every number's ranges itself
    reads_prose: bool = True
    tries_text: bool = False  # it finds out whether short strings are of use as text
    reads_dates: bool = False  # it derives numbers from them itself


def names_in(value: str | Sequence[str] | None) -> list[str]:
    """One name, or several, as a list."""
    if value is None:
        return []
    return [value] if isinstance(value, str) else [str(name) for name in value]


def kinds_in(given: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    """The kinds among some keywords of `fit`, by column, each in its long form but unchecked."""
    listed = (given.get(option) for option in ("features", "kinds"))
    return {
        name: kind if isinstance(kind, Mapping) else {"kind": kind}
        for kinds in listed
        if isinstance(kinds, Mapping)
        for name, kind in kinds.items()
    }


def _check(name: str, value: Any, declared: Any, about: Mapping[str, Any]) -> None:
    is_unset = value is None and declared in (int | None, float | None, str | None)
    if about["among"] and value not in about["among"] and not is_unset:
        raise OptionError(f'There is no {name} "{value}". {choices(value, about["among"])}')
    if about["within"] and not is_unset:
        low, high = about["within"]
        is_real = declared in (float, float | None)
        wanted, noun = (Real, "a number") if is_real else (Integral, "a whole number")
        if not isinstance(value, wanted) or not low <= value <= high:
            span = f"{low:g} or more" if high >= LARGEST else f"from {low:,} to {high:,}"
            raise OptionError(f"{name} must be {noun}, {span}, not {value!r}.")
    if declared is str and not isinstance(value, str):
        raise OptionError(f"{name} must be text, not {value!r}.")
    if declared == str | None and not isinstance(value, str | None):
        raise OptionError(f"{name} must be a column's name, not a {type(value).__name__}.")


def _check_mapping(name: str, value: Any, words: tuple[str, ...]) -> None:
    if isinstance(value, Mapping):
        for key, number in value.items():
            if not isinstance(number, Real) or not 0 <= float(number) < LARGEST:
                raise OptionError(f'{name} gives "{key}" {number!r}. Give a number, 0 or more.')
    elif value is not None and not (isinstance(value, str) and value in words):
        offered = ", ".join(f'"{word}"' for word in words)
        raise OptionError(f"{name} must be {offered} or a mapping, not {value!r}.")
