"""Reading the rules that a user writes."""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sqlnb.core.specs import Column, Condition
from sqlnb.core.structure import Structure, Target
from sqlnb.errors import OptionError, choices


def parse_rule(rule: Any, structure: Structure) -> tuple[Condition, ...]:
    """From "age < 30 and sex = F", or from {column: value, [values] or (lower, upper)}."""
    if not isinstance(rule, str | Mapping) or not rule:
        raise OptionError(
            f'A rule is text like "age < 30 and sex = F", or a mapping, not {rule!r}.'
        )
    if isinstance(rule, str):
        tests = [_parse_test(text) for text in re.split(r"\s+and\s+", rule)]
    else:
        tests = list(rule.items())
    return tuple(_condition(name, test, structure) for name, test in tests)


def _condition(name: str, test: Any, structure: Structure) -> Condition:
    if name not in structure.column:
        raise OptionError(
            f'A rule names "{name}", which is not a feature. {choices(name, structure.column)}'
        )
    column = structure.column[name]
    try:
        return _range(column, test) if isinstance(test, tuple) else _among(column, test)
    except (TypeError, ValueError):
        raise OptionError(
            f'A rule cannot test "{name}", which is {column.type}, against {test!r}.'
        ) from None


def _range(column: Column, ends: tuple[Any, ...]) -> Condition:
    lower, upper = (None if pd.isna(end) or math.isinf(float(end)) else float(end) for end in ends)
    if column.type != "number" or (lower is None and upper is None):
        raise ValueError
    return Condition(column.name, lower=lower, upper=upper)


def _among(column: Column, given: Any) -> Condition:
    values = given if isinstance(given, list | set) else [given]
    among = sorted(map(Target(column, "").text, values))
    if not among or (column.type == "number" and not np.isfinite(list(map(float, among))).all()):
        raise ValueError
    return Condition(column.name, tuple(among))


def _parse_test(text: str) -> tuple[str, Any]:
    if found := re.fullmatch(r"\s*([-+.\de]+)\s*<=\s*(.+?)\s*<\s*([-+.\de]+)\s*", text):
        return found[2], (found[1], found[3])
    if not (found := re.fullmatch(r"\s*(.+?)\s*(>=|<=|<|>|=)\s*(.+?)\s*", text)):
        raise OptionError(f'Cannot read "{text}" in a rule. Write it like "age < 30" or "sex = F".')
    name, sign, value = found.groups()
    if sign == "=":
        return name, value
    if sign in (">", "<=") and re.fullmatch(r"[-+]?\d*\.?\d+", value):
        value = math.nextafter(float(value), math.inf)
    return name, (value, None) if sign[0] == ">" else (None, value)
