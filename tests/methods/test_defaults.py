"""Which method `fit` uses when none is named."""

import pytest

import sqlnb
from sqlnb.methods import fit_options
from tests.helpers import simple


@pytest.mark.parametrize(
    ("given", "method"),
    [
        ({}, "tuned"),
        ({"alpha": None, "priors": "uniform", "ngrams": 2}, "tuned"),
        ({"kinds": {"a": "categorical", "b": {"kind": "binned", "cuts": [1]}}}, "tuned"),
        ({"alpha": 1}, "naive"),
        ({"rules": True}, "naive"),
        ({"kinds": {"a": "poisson"}}, "naive"),
        ({"features": {"a": {"kind": "bernoulli"}}}, "naive"),
        ({"kinds": {"a": {"kind": "text", "complement": True}}}, "naive"),
        ({"method": "tuned", "kinds": {"a": "poisson"}}, "tuned"),
    ],
)
def test_what_only_the_textbook_model_has_selects_it(given, method):
    assert fit_options(given).method == method


def test_an_option_of_no_default_names_its_method():
    with pytest.raises(sqlnb.OptionError, match='use method="forest"'):
        fit_options({"n_trees": 5})


@pytest.mark.parametrize("method", ["naive", "tuned"])
def test_a_shard_has_the_method_of_its_pattern(method):
    pattern = sqlnb.fit(simple(), "y", method=method)
    assert sqlnb.fit(simple(seed=1), like=pattern).snapshot.settings.method == method
