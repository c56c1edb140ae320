"""The distributions of sql/features/distributions/, as the macros that each file defines."""

from collections.abc import Iterable
from typing import Any

from sqlnb.core.specs import Numeric
from sqlnb.engine.templates import Sql, engine, macros


def distributions_of(features: Iterable[Numeric]) -> dict[str, Any]:
    names = sorted({feature.distribution for feature in features})
    return {name: macros(f"features/distributions/{name}.sql") for name in names}


def parameter_names(distribution: Any) -> list[Sql]:
    return list(map(Sql, distribution.log_density.arguments[1:]))


def listed_parameters(distribution: Any) -> list[Sql]:
    """The items of a list column named `parameters`."""
    places = range(1, len(parameter_names(distribution)) + 1)
    return [engine().item(Sql("parameters"), Sql(place)) for place in places]
