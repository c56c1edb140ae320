"""Command-line flags for the library's keywords. A flag that is not given is not passed on."""

import inspect
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

import typer

from sqlnb.core.options import Options, Settings
from sqlnb.errors import OptionError


@dataclass(frozen=True)
class Flag:
    name: str
    type: Any
    help: str
    parse: Callable[[Any], Any] = lambda value: value

    def parameter(self, panel: str) -> inspect.Parameter:
        spelling = "--" + self.name.replace("_", "-")
        option = typer.Option(spelling, help=self.help, rich_help_panel=panel, show_default=False)
        annotation = Annotated[self.type | None, option]  # type: ignore[name-defined]
        return inspect.Parameter(
            self.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
        )


def from_json(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise OptionError(f"{text} is not valid JSON: {error}.") from None


def _items(given: list[str]) -> Any:
    """Values separated by commas or given one by one; or JSON, for any that hold a comma."""
    if len(given) == 1 and given[0].startswith(("{", "[")):
        return from_json(given[0])
    return [item for part in given for item in part.split(",")]


def _pairs(convert: Callable[[str], Any]) -> Callable[[list[str]], Any]:
    """NAME=VALUE items as a mapping. A single word, such as uniform, stays a word."""

    def parse(given: list[str]) -> Any:
        items = _items(given)
        if isinstance(items, dict) or given[0].startswith("["):
            return items
        if len(items) == 1 and "=" not in items[0]:
            return items[0]
        try:
            return {name: convert(value) for name, value in (item.rsplit("=", 1) for item in items)}
        except ValueError:
            raise OptionError(
                f'Cannot read "{",".join(items)}". Write NAME=VALUE,NAME=VALUE, or JSON.'
            ) from None

    return parse


def _costs(given: list[str]) -> Any:
    costs = _pairs(float)(given)
    if given[0].startswith(("{", "[")) or not isinstance(costs, dict):
        return costs
    return {tuple(pair.split(":")): cost for pair, cost in costs.items()}


def _number_or_word(text: str) -> int | str:
    return int(text) if re.fullmatch(r"-?\d+", text) else text


_SPECIAL = [
    Flag("features", list[str], "The only columns to use: a,b,c.", _items),
    Flag(
        "kinds",
        list[str],
        "Kinds to use in place of the inferred ones: age=binned, or JSON.",
        _pairs(str),
    ),
    Flag("exclude", list[str], "Columns to leave out: a,b.", _items),
    Flag(
        "priors",
        list[str],
        "uniform, or each label's probability: yes=0.01,no=0.99.",
        _pairs(float),
    ),
    Flag(
        "feature_weights",
        list[str],
        "mutual_information, gain_ratio, or exponents: age=2.",
        _pairs(float),
    ),
    Flag("bins", str, "Cut numbers by tree, by mdl, or into so many quantiles.", _number_or_word),
    Flag("rules", bool, "Mine class association rules."),
]


def _from_options(names: list[str]) -> list[Flag]:
    special = {flag.name: flag for flag in _SPECIAL}
    flags = []
    for option in fields(Options):
        among = option.metadata["among"]
        default = option.default
        details = [", ".join(among)] if among else []
        details += [f"default {default}"] if default else []
        help = option.metadata["help"] + (f" ({'; '.join(details)})" if details else "")
        if option.name in names:
            flags.append(special.get(option.name) or Flag(option.name, option.type, help))
    return flags


_SETTINGS = [option.name for option in fields(Settings) if option.name != "method"]
PANELS: dict[str, list[Flag]] = {
    "Settings": _from_options(_SETTINGS),
    "Structure": [
        *_from_options([option.name for option in fields(Options) if option.name not in _SETTINGS]),
        Flag("rule", list[str], 'A rule of your own, such as "age < 30 and sex = F". Repeatable.'),
    ],
    "Weights": _from_options(["sample_weight"]),
    "Priors": _from_options(["priors"]),
    "Decision": [
        Flag("positive", str, "The class of interest."),
        Flag("threshold", float, "Predict the positive class from this probability up."),
        Flag("costs", list[str], "The cost of errors: ACTUAL:PREDICTED=5. Others cost 1.", _costs),
    ],
    "Output columns": [
        Flag("top_k", int, "Add the k most probable classes."),
        Flag("log_scores", bool, "Add each class's raw log score."),
        *_from_options(["prefix"]),
    ],
    "Subgroups": [Flag("by", list[str], "Columns whose subgroups get their own metrics.", _items)],
    "Groups": [Flag("group_by", str, "Rows with one value of this column are one observation.")],
    "Threshold": [
        Flag("thresholds", bool, "Show what each threshold would flag."),
        Flag("sensitivity", float, "Find the threshold that reaches this sensitivity."),
        Flag("specificity", float, "Find the threshold that keeps this specificity."),
        Flag("budget", float, "Find the threshold that flags so many rows, or below 1 this share."),
    ],
    "Splitting": [
        Flag("folds", str, "A number (default 10), loo, or a column of folds.", _number_or_word),
        Flag("repeats", int, "Repeat with other folds."),
        Flag("test_size", float, "Split once, with this share as the test set."),
        Flag("group_by", str, "Keep rows with the same value of this column in one fold."),
        Flag("order_by", str, "Test each period on a model of the earlier ones."),
    ],
    "Source": [
        Flag("where", str, "An SQL condition that chooses rows."),
        Flag("na_values", list[str], "More spellings of a missing value: unknown,-999.", _items),
        Flag("sheet", str, "A workbook's sheet."),
        Flag("encoding", str, "A text file's encoding, such as cp1251."),
        Flag("decimal", str, 'The decimal mark: "." or ",".'),
        Flag("delimiter", str, "The character between cells."),
        Flag("quote", str, "The character around cells."),
        Flag("skip_rows", int, "Rows above the header."),
        Flag("skip_footer", int, "Lines below the data."),
        Flag("header_rows", int, "Rows that the header takes, with units or questions."),
        Flag("column_names", list[str], "Names for a file with no header: a,b,c.", _items),
        Flag("postgres", str, "A connection string: SOURCE is then in that server."),
        Flag("warehouse", Path, "A DuckDB database that holds SOURCE. It is only read."),
    ],
    "DuckDB": [
        Flag("memory_limit", str, "The most memory that DuckDB may use, such as 4GB."),
        Flag("threads", int, "The most threads that DuckDB may use."),
    ],
}

_KEYWORDS = {flag.name for flags in PANELS.values() for flag in flags} | {
    "replace",
    "batch",
    "like",
    "target",
    "methods",
    "against",
}
_ADVICE = re.compile(
    rf'(?<![\w"-])({"|".join(_KEYWORDS)})=(True|\[".*?"\]|\{{".*?": ".*?"\}}|"[^"]*"|\w*)'
)


def in_flags(message: str) -> str:
    """A message's advice, such as replace=True, as it is typed in a shell."""

    def flag(found: re.Match[str]) -> str:
        value = re.sub(r"^\[|\]$|^\{|\}$", "", found[2].replace('": "', "=").replace('", "', ","))
        return f"--{found[1].replace('_', '-')}" + ("" if value in ("True", "") else f" {value}")

    return _ADVICE.sub(flag, message)
