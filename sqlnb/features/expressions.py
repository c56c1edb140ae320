"""Features as SQL. Counting, scoring and explaining all read a row through this one class."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from sqlnb.core import specs
from sqlnb.core.specs import Column, Feature
from sqlnb.core.structure import Structure
from sqlnb.engine.steps import Steps
from sqlnb.engine.templates import Sql, engine, macros, quoting
from sqlnb.sources import Header

_TYPE_IN_WORDS = {"number": "a number", "boolean": "true or false"}


def unreadable_message(column: Column, value: str) -> str:
    wanted = _TYPE_IN_WORDS[column.type]
    return (
        f'Column "{column.name}" holds "{value}" but is read as {wanted}. Correct the value, '
        f'or pass na_values=["{value}"] to treat it as missing.'
    )


class Check(NamedTuple):
    reading: Sql
    problem: Sql  # the text of a value that cannot be used, or else NULL
    also_negative: bool = False  # whether a negative reading is a problem, as a NULL one may be


class GroupKey(NamedTuple):
    key: Sql
    type: str  # keys of one type can stand in one column
    name: Callable[[Sql], Sql]  # turns a key into the text that names it in the counts


class Expressions:
    """Builds the expressions that a query needs, each once, and hands out their aliases.

    Without a `header`, the SQL adapts to the source's types when it runs. If `strict`, a value
    that cannot be read stops the query. Otherwise it is NULL, and `checks` can find it.
    """

    def __init__(
        self, structure: Structure, header: Header | None, dialect: str, *, strict: bool
    ) -> None:
        self.structure, self.header, self.dialect, self.strict = structure, header, dialect, strict
        self.quote = quoting(dialect)
        self.engine = engine(dialect)
        self.checks: dict[str, Check] = {}  # by column
        self.steps = Steps(dialect)
        self._read = macros("features/reading.sql", dialect)
        self._feature = macros("features/features.sql", dialect)
        self._readings: dict[Column, Sql] = {}

    # Columns

    def raw(self, name: str) -> Sql:
        """A source column as it is."""
        if self.header is not None:
            name = self.header.find(name, "which the model reads").name
        return self.engine.input_column(name)

    def kept(self, name: str) -> Sql:
        return self.steps.define("readings", "column", self.raw(name))

    def reading(self, column: Column | str) -> Sql:
        """A column as the model's type: a finite double (1 or 0 for a boolean), text or a list."""
        if isinstance(column, str):
            column = self.structure.column[column]
        if column not in self._readings:
            self._readings[column] = self._make_reading(self._as_sourced(column))
        return self._readings[column]

    def _make_reading(self, column: Column) -> Sql:
        raw, family = self.raw(column.name), self._family(column)
        if column.type == "list":
            return self.steps.define("readings", "list", self.engine.text_list(raw))
        if column.type == "text":
            text = self.steps.define("readings", "text", self._read.text(raw, column, family))
            if not (column.trim or column.missing):
                return text
            return self.steps.define("values_read", "text", self._read.cleaned(text, column))
        is_doubtful = self.needs_parsing(column)
        kept = self.kept(column.name) if is_doubtful else raw
        if column.type == "number":
            number = self.steps.define("readings", "number", self._read.number(raw, family))
            second_look = (kept if is_doubtful else None, column, self._refusal(kept, column))
            finite = self._read.finite(number, _numbers_among(column.missing), *second_look)
            reading = self.steps.define("values_read", "number", finite)
        else:
            truth = self._read.boolean(raw, column, family, self._refusal(raw, column))
            reading = self.steps.define("readings", "truth", truth)
        if is_doubtful and not self.strict:
            self.checks[column.name] = Check(reading, self._read.unreadable(kept, reading, column))
        return reading

    def weight(self, name: str) -> Sql:
        """A row's weight. One that is missing or negative is reported by `checks`."""
        weight = self.reading(Column(name, "number"))
        self.checks[name] = Check(weight, self._read.bad_weight(self.kept(name), weight), True)
        return weight

    def class_place(self, classes: Sequence[str]) -> Sql:
        """The position of a row's label among some classes; NULL if it is not one of them."""
        column = self.structure.target.column
        if column.type == "number" and max(abs(float(label)) for label in classes) >= 2**53:
            column = replace(column, type="text")  # doubles would not tell them apart
        place = self.engine.position(self.keys(column, classes), self.reading(column))
        return self.steps.define("feature_values", "class", place)

    def needs_parsing(self, column: Column) -> bool:
        """Whether the source could hold a value that is not of the column's type."""
        safe = {"number": ("integer", "fraction", "boolean"), "boolean": ("boolean",)}
        return column.type in safe and self._family(column) not in safe[column.type]

    def group_key(self, column: Column) -> GroupKey:
        """What to group by for a column's categories.

        Where it is safe that is the raw value, so that trimming and spelling are paid for once a
        group and not once a row.
        """
        column, family, raw = self._as_sourced(column), self._family(column), self.raw(column.name)
        if family == "text" and column.type == "text":
            key = self.steps.define("readings", "text", self._read.text(raw, column, family))
            return GroupKey(key, "text", lambda key: self._read.cleaned(key, column))
        if family == "integer" and column.type != "boolean" and not _numbers_among(column.missing):
            return GroupKey(self.kept(column.name), "integer", self.engine.text)
        key_type = "text" if column.type == "text" else "double"
        return GroupKey(self.reading(column), key_type, partial(self.name_of, column))

    def name_of(self, column: Column, reading: Sql) -> Sql:
        """A reading as the text that names it in the counts."""
        if column.type == "boolean":
            return self._read.truth_name(reading)
        return self._read.spelled(reading) if column.type == "number" else reading

    def keys(self, column: Column, names: Iterable[str]) -> Sql:
        """The readings that some names stand for, as a list."""
        if column.type == "text":
            return self.engine.strings(list(names))
        return self.engine.doubles(list(map(_number_named, names)))

    def _family(self, column: Column) -> str | None:
        if self.header is None:
            return None
        return self.header.find(column.name, "which the model reads").family

    def _as_sourced(self, column: Column) -> Column:
        """The model's way to read a column, with what this source adds to it."""
        if self.header is None:
            return column
        cells = self.header.cells and self._family(column) == "text"
        missing = (*column.missing, *self.header.missing(column.name), *[""] * cells)
        return replace(column, missing=tuple(dict.fromkeys(missing)), trim=column.trim or cells)

    def _refusal(self, raw: Sql, column: Column) -> Sql | None:
        if not self.strict or not self.needs_parsing(column):
            return None
        wanted = _TYPE_IN_WORDS[column.type]
        before = f'sqlnb: Column "{column.name}" holds "'
        return self._read.refusal(raw, before, f'" but was trained as {wanted}.')

    # Features

    def category(self, feature: specs.Categorical) -> tuple[Sql, Column]:
        """An open feature's value, and the column type in which to compare it."""
        column = self.structure.column[feature.column]
        if not feature.missing_is_value:
            return self.reading(column), column
        named = self._feature.or_else(self.name_of(column, self.reading(column)), specs.MISSING)
        return self.steps.define("feature_values", "category", named), replace(column, type="text")

    def measure(self, feature: specs.Numeric) -> Sql:
        """The number whose moments a distribution counts; NULL outside its support."""
        distribution, x = self.distribution(feature), self.reading(feature.column)
        if distribution.supports(x) == "true" and distribution.measure(x) == x:
            return x
        return self.steps.define(
            "feature_values", "measure", self._feature.supported(x, distribution)
        )

    def distribution(self, feature: specs.Numeric) -> Any:
        return macros(f"features/distributions/{feature.distribution}.sql", self.dialect)

    def amounts(self, feature: specs.CountColumns) -> list[Sql]:
        amounts = (self._feature.positive(self.reading(name)) for name in feature.members)
        return [self.steps.define("feature_values", "amount", amount) for amount in amounts]

    def token_rows(self, feature: specs.Text | specs.Tags, rows: Sql, keep: Sequence[Sql]) -> Sql:
        return self._feature.token_rows(rows, self.reading(feature.column), feature, keep)

    def code(self, feature: Feature) -> Sql:
        """A coded feature's position in its `values`."""
        make = self._feature
        match feature:
            case specs.Binned():
                code = make.binned(self.reading(feature.column), feature)
            case specs.Bernoulli():
                code = make.bernoulli(self.reading(feature.column))
            case specs.Grouped():
                members = [member for group in feature.groups for member in group]
                codes = [code for code, group in enumerate(feature.groups, 1) for _ in group]
                keys = self.keys(self.structure.column[feature.column], members)
                code = make.grouped(self.reading(feature.column), keys, codes, feature)
            case specs.Rule():
                code = make.rule([self.condition(test) for test in feature.conditions])
            case specs.Tree():
                code = self._leaf(feature)
            case specs.Interaction(parts=(first, *others)):
                code = self.code(first)
                for part in others:
                    code = make.combined(code, self.code(part), len(part.values))
                return self.steps.define("combinations", "code", code)
            case _:
                raise TypeError(f"{feature} has no code")
        return self.steps.define("feature_values", "code", code)

    def _leaf(self, tree: specs.Tree) -> Sql:
        below: dict[int, Sql] = {}
        for position, split in reversed(list(enumerate(tree.splits))):
            yes, no = (below.pop(to) if to > 0 else Sql(-to) for to in (split.yes, split.no))
            test = self.condition(split.condition)
            below[position] = self._feature.split(test, yes, no, split.missing_passes)
        return below.get(0, Sql(1))

    def name_of_code(self, feature: specs.Coded, code: Sql) -> Sql:
        return self.engine.item(self.engine.strings(feature.values), code)

    def condition(self, test: specs.Condition) -> Sql:
        column, members = self.structure.column[test.column], None
        if test.among is not None and column.type == "text":
            members = list(map(self.quote.string, test.among))
        elif test.among is not None:
            members = [self.quote.double(_number_named(name)) for name in test.among]
        return self._feature.condition(self.reading(column), test, members)


def _number_named(name: str) -> float:
    return float({"true": 1, "false": 0}.get(name, name))


def _numbers_among(spellings: Sequence[str]) -> list[float]:
    """The spellings of missing that are themselves numbers, such as -999."""
    numbers = []
    for spelling in spellings:
        with suppress(ValueError):
            numbers.append(float(spelling))
    return [number for number in numbers if abs(number) < 1e100]
