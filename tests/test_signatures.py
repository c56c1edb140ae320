"""The public API says what it takes, to `help()` and to a type checker."""

import inspect
from dataclasses import fields

import pytest

import sqlnb
from sqlnb.core import keywords
from sqlnb.core.decision import Decision
from sqlnb.core.options import Options
from sqlnb.evaluate.folds import Splitting
from sqlnb.score.predict import Output
from sqlnb.sources import Reading
from tests.helpers import simple


def public_functions():
    for name in sqlnb.__all__:
        found = getattr(sqlnb, name)
        if inspect.isfunction(found):
            yield found
        elif not issubclass(found, Exception):
            members = (
                getattr(item, "fget", item) for key, item in vars(found).items() if key[0] != "_"
            )
            yield from filter(inspect.isfunction, members)


@pytest.mark.parametrize("function", list(public_functions()), ids=lambda found: found.__qualname__)
def test_each_has_a_docstring_a_return_type_and_only_named_keywords(function):
    signature = inspect.signature(function)
    assert function.__doc__ or function.__name__ == "describe"
    assert signature.return_annotation not in (signature.empty, "Any", keywords.Any)
    assert inspect.Parameter.VAR_KEYWORD not in [p.kind for p in signature.parameters.values()]


@pytest.mark.parametrize(
    ("declared", "classes"),
    [
        (keywords.FitKeywords, [Options, Reading]),
        (keywords.PredictKeywords, [Output, Reading]),
        (keywords.CrossValidateKeywords, [Options, Reading, Splitting, Decision]),
    ],
)
def test_the_declared_keywords_are_the_real_ones(declared, classes):
    assert set(declared.__annotations__) == {own.name for one in classes for own in fields(one)}


def test_an_unknown_keyword_gets_the_nearest_real_one():
    rows = simple()
    model = sqlnb.fit(rows, "y", method="naive")
    for advice, call in {
        'Did you mean "threshold"': lambda: model.predict(rows, treshold=0.3),
        'Did you mean "priors"': lambda: model.evaluate(rows, prior="uniform"),
        'Did you mean "replace"': lambda: sqlnb.fit(rows, "y", replce=True),
        'Did you mean "alpha"': lambda: model.configure(alfa=2),
        "without fitting again": lambda: model.update(rows, bins=3),
        "see configure": lambda: model.predict(rows, alpha=2),
        "no effect without rows": lambda: model.forget(batch="a", where="true"),
    }.items():
        with pytest.raises(sqlnb.OptionError, match=advice):
            call()
