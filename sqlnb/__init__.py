"""sqlnb: a Naive Bayes classifier that lives in your database.

Names are imported when first used, so that `sqlnb --help` does not wait for DuckDB and pandas.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from sqlnb.errors import (
    DatabaseError,
    DataError,
    Error,
    LimitError,
    ModelError,
    Notice,
    OptionError,
)

if TYPE_CHECKING:
    from sqlnb.api import compare, cross_validate, drop, fit, from_counts, list_models, load
    from sqlnb.estimator import NaiveBayesClassifier as NaiveBayesClassifier
    from sqlnb.model import Model
    from sqlnb.present.results import CrossValidation, Evaluation, Verification
    from sqlnb.sources.postgres import Postgres, PostgresQuery

__all__ = [
    "CrossValidation",
    "DataError",
    "DatabaseError",
    "Error",
    "Evaluation",
    "LimitError",
    "Model",
    "ModelError",
    "Notice",
    "OptionError",
    "Postgres",
    "PostgresQuery",
    "Verification",
    "compare",
    "cross_validate",
    "drop",
    "fit",
    "from_counts",
    "list_models",
    "load",
]

_HOMES = {
    **dict.fromkeys(["drop", "fit", "from_counts", "list_models", "load"], "api"),
    "Model": "model",
    "NaiveBayesClassifier": "estimator",
    **dict.fromkeys(["Postgres", "PostgresQuery"], "sources.postgres"),
    **dict.fromkeys(["CrossValidation", "Evaluation", "Verification"], "present.results"),
    "compare": "api",
    "cross_validate": "api",
}


def __getattr__(name: str) -> Any:
    if name == "reference":
        return import_module("sqlnb.reference")
    if name == "NaiveBayesClassifier" and find_spec("sklearn") is None:
        raise ImportError('NaiveBayesClassifier needs the extra: pip install ".[scikit-learn]"')
    if name not in _HOMES:
        raise AttributeError(f"module 'sqlnb' has no attribute {name!r}")
    return getattr(import_module(f"sqlnb.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*__all__, *_HOMES})
