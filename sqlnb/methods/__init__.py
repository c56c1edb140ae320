"""The registry of methods. Each is a package with a class that implements `protocol.Method`."""

from collections.abc import Mapping
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from sqlnb.core.options import Options
from sqlnb.errors import OptionError, choices

if TYPE_CHECKING:
    from sqlnb.core.scorecard import Scorecard
    from sqlnb.core.snapshot import Snapshot
    from sqlnb.methods.protocol import Method

# A method is imported when it is first used.
METHODS = {
    "naive": "sqlnb.methods.naive:NaiveBayes",
    "tuned": "sqlnb.methods.tuned:Tuned",
    "tree": "sqlnb.methods.trees:DecisionTree",
    "forest": "sqlnb.methods.trees:RandomForest",
}
# Where no method is named, the first of these that takes all the options given.
DEFAULTS = ("tuned", "naive")


def method_named(name: Any) -> "Method":
    if not isinstance(name, str) or name not in METHODS:
        raise OptionError(f'There is no method "{name}". {choices(name, METHODS)}')
    return _imported(METHODS[name])


@cache
def _imported(path: str) -> "Method":
    return resolve_name(path)()


def method_of(snapshot: "Snapshot") -> "Method":
    return method_named(snapshot.settings.method)


def estimate(snapshot: "Snapshot") -> "Scorecard":
    """The numbers that scoring adds up, from a model's counts. No row is read."""
    return method_of(snapshot).estimate(snapshot)


def method_for(given: Mapping[str, Any]) -> str:
    """The method that these keywords of `fit` name, or else the first default that takes them."""
    given = {name: value for name, value in given.items() if value is not None}
    takers = (name for name in DEFAULTS if method_named(name).takes(given))
    return given.get("method", next(takers, DEFAULTS[0]))


def fit_options(given: Mapping[str, Any]) -> Options:
    """The options of `fit` with their method, which must have a use for each of them.

    An option that is None was not given. Any other has a say in the method, even at its default.
    """
    given = {name: value for name, value in given.items() if value is not None}
    options = Options.of({"method": method_for(given)} | given)
    method = method_named(options.method)
    if unused := [name for name in given if options.changes(name) and not method.has(name)]:
        users = " or ".join(f'"{name}"' for name in METHODS if method_named(name).has(unused[0]))
        raise OptionError(
            f'{unused[0]} has no effect on method="{options.method}". '
            f"Leave it out, or use method={users}."
        )
    method.check(options)
    return options
