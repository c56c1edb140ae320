"""The keywords that several public functions share, for `help()`, editors and type checkers.

docs/python.md says what each one means.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any, Literal, ParamSpec, TypedDict, TypeVar, get_args, get_type_hints

from sqlnb.errors import OptionError, choices

P = ParamSpec("P")
R = TypeVar("R")

Names = str | Sequence[str]
Kind = str | Mapping[str, Any]
Priors = Literal["uniform"] | Mapping[Any, float]


class ReadingKeywords(TypedDict, total=False):
    """How a source is read."""

    where: str | None
    na_values: Sequence[Any] | Mapping[str, Any] | str | None
    sheet: str | None
    encoding: str | None
    decimal: str | None
    delimiter: str | None
    quote: str | None
    skip_rows: int | None
    skip_footer: int | None
    header_rows: int | None
    column_names: Sequence[str] | None


class DecisionKeywords(TypedDict, total=False):
    """How probabilities become a prediction."""

    positive: Any
    threshold: float | None
    costs: Any


class OutputKeywords(DecisionKeywords, total=False):
    """Which columns a prediction adds."""

    top_k: int | None
    log_scores: bool | None
    prefix: str | None


class SettingKeywords(TypedDict, total=False):
    """How counts become scores."""

    alpha: float | None
    priors: Priors | None
    variance_floor: float | None
    feature_weights: Literal["mutual_information", "gain_ratio"] | Mapping[str, float] | None
    dictionary: Literal["per_feature", "shared"] | None
    unseen: Literal["ignore", "smooth"] | None
    one_vs_all: bool | None
    sample_weight: str | None
    prefix: str | None


class StructureKeywords(TypedDict, total=False):
    """How a structure is chosen."""

    method: str | None
    features: Names | Mapping[str, Kind | None] | None
    kinds: Mapping[str, Kind] | None
    exclude: Names | None
    group_by: str | None
    seed: int | None
    tokens: str | None
    ngrams: int | None
    min_count: int | None
    complement: bool | None
    bins: Literal["tree", "mdl"] | int | None
    rules: bool | str | Sequence[str | Mapping[str, Any]] | None
    min_support: float | None
    min_confidence: float | None
    max_conditions: int | None
    criterion: Literal["gini", "entropy", "error"] | None
    max_depth: int | None
    min_samples_leaf: int | None
    n_trees: int | None
    max_features: int | None


class SplittingKeywords(TypedDict, total=False):
    """How rows are split into training and test sets."""

    folds: int | str | None
    repeats: int | None
    test_size: float | None
    group_by: str | None
    order_by: str | None


# What each function takes


class FitKeywords(StructureKeywords, SettingKeywords, ReadingKeywords):
    pass


class UpdateKeywords(SettingKeywords, ReadingKeywords):
    pass


class ForgetKeywords(ReadingKeywords, total=False):
    sample_weight: str | None


class ConfigureKeywords(SettingKeywords, DecisionKeywords):
    pass


class PredictKeywords(OutputKeywords, ReadingKeywords):
    pass


class DecideKeywords(DecisionKeywords, ReadingKeywords):
    pass


class CompareKeywords(SplittingKeywords, FitKeywords):
    pass


class CrossValidateKeywords(CompareKeywords, DecisionKeywords):
    pass


def public(function: Callable[P, R]) -> Callable[P, R]:
    """Spell out a function's `**options: Unpack[...]`, and refuse unknown keywords."""
    signature = inspect.signature(function)
    parameters = []
    for parameter in signature.parameters.values():
        if parameter.kind is not parameter.VAR_KEYWORD:
            parameters.append(parameter)
            continue
        [keywords] = get_args(parameter.annotation)
        parameters += [
            inspect.Parameter(name, parameter.KEYWORD_ONLY, default=None, annotation=hint)
            for name, hint in get_type_hints(keywords).items()
        ]
    known = [parameter.name for parameter in parameters if parameter.name != "self"]

    @wraps(function)
    def checked(*arguments: P.args, **options: P.kwargs) -> R:
        if unknown := [name for name in options if name not in known]:
            raise OptionError(_not_an_option(unknown[0], function.__name__, known))
        return function(*arguments, **options)

    checked.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return checked


def _not_an_option(name: str, verb: str, known: list[str]) -> str:
    if name in StructureKeywords.__annotations__ and "alpha" in known and verb != "from_counts":
        return f'"{name}" cannot be changed without fitting again.'
    if name in SettingKeywords.__annotations__ and verb not in ("from_counts", "load", "drop"):
        return f'{verb} has no option "{name}". It is a setting of the model: see configure.'
    return f'{verb} has no option "{name}". {choices(name, known)}'
