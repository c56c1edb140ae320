"""Columns as SQL: how a column of any type is read as the type that the model knows."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

from sqlnb.core import limits
from sqlnb.core.missing import LARGEST, LONG_NUMBER, MISSING_SPELLINGS
from sqlnb.core.specs import Column, Derived, Tags, Text
from sqlnb.core.structure import Structure
from sqlnb.engine.steps import Joins, Steps
from sqlnb.engine.templates import Sql, engine, first_of, macros, quoting
from sqlnb.features import dates, fragments
from sqlnb.features.retyping import Retyping
from sqlnb.sources import Header

_TRUTHS = {"true": 1, "false": 0}


class Check(NamedTuple):
    reading: Sql
    problem: Sql  # the text of a value that cannot be used, or else NULL
    also_negative: bool = False  # whether a negative reading is a problem, as a NULL one may be


class GroupKey(NamedTuple):
    key: Sql
    type: str  # keys of one type can stand in one column
    name: Callable[[Sql], Sql]  # turns a key into the text that names it in the counts


class Readings:
    """Builds the readings that a query needs, each once, and hands out their aliases.

    Without a `header`, the SQL adapts to the source's types when it runs. If `strict`, a value
    that cannot be read stops the query. Otherwise it is NULL, and `checks` can find it. With
    `is_expression`, the source is one struct, and the steps are those of a scalar macro.
    """

    def __init__(
        self,
        structure: Structure,
        header: Header | None,
        dialect: str,
        *,
        strict: bool,
        is_expression: bool = False,
        joins: Joins = "any",
    ) -> None:
        self.structure = structure
        self.header = header
        self.dialect = dialect
        self.strict = strict
        self.quote = quoting(dialect)
        self.engine = engine(dialect)
        self.checks: dict[str, Check] = {}  # by column
        self.steps = Steps(dialect, is_expression=is_expression, joins=joins)
        self._read = macros("features/reading.sql", dialect)
        self.retyping = Retyping(self.steps)
        self._is_retyped = dialect == "duckdb" and header is None
        self._is_few = dialect == "duckdb" and header is not None and header.has_few_rows
        self._readings: dict[Column, Sql] = {}

    def raw(self, name: str) -> Sql:
        """A source column as it is."""
        if self.header is not None:
            name = self.header.find(name, "which the model reads").name
        return self.engine.input_column(name)

    def kept(self, name: str) -> Sql:
        with self.steps.about(name):
            return self.steps.define("readings", "column", self.raw(name))

    def written(self, column: Column) -> Sql:
        """A column as text, before any cleaning."""
        x = self.raw(column.name)
        with self.steps.about(column.name):
            if self._is_retyped:
                return self.retyping.text(x, partial(fragments.respelled, replace(column, name="")))
            text = self._read.written(x, column, self._family(column))
            return self.steps.define("readings", "written", text)

    def reading(self, column: Column | str) -> Sql:
        """A column as the model's type: text, a list or a finite double.

        A boolean is 1 or 0, and a time is the seconds since 1970 began.
        """
        if isinstance(column, str):
            column = self.structure.column[column]
        if column not in self._readings:
            read = {
                "text": self._text,
                "number": self._number,
                "boolean": self._boolean,
                "list": self._list,
                "time": self._time,
                "derived": self._derived,
            }["derived" if isinstance(column, Derived) else column.type]
            with self.steps.about(column.name):
                self._readings[column] = read(self._as_sourced(column))
        return self._readings[column]

    def unbounded(self, name: str) -> Sql:
        """A number that may yet be NaN or infinite, for a caller that tests for that anyway."""
        column = self._as_sourced(self.structure.column[name])
        if column.type != "number" or isinstance(column, Derived) or _numbers_among(column.missing):
            return self.reading(name)
        with self.steps.about(name):
            return self._parsed(column)

    def document(self, feature: Text | Tags) -> Sql:
        """The reading that a bag's tokens come from. Text is left for the tokeniser to clean."""
        column = self._as_sourced(self.structure.column[feature.column])
        if not isinstance(feature, Text) or feature.tokens == "alphanumeric" or column.rewrites:
            return self.reading(feature.column)
        text = self.written(column)
        missing = column.missing or ("",)
        before, after = limits.long_text_message(column.name)
        message = [
            self.quote.string(f"sqlnb: {before}"),
            self._read.length(text),
            self.quote.string(after),
        ]
        too_long = self._read.refusal(message, self.steps.is_expression)
        present = self._read.document(
            text, self._spellings(missing), max(map(len, missing)), too_long
        )
        with self.steps.about(column.name):
            return self.steps.define("values_read", "document", present)

    def look_up(self, column: Column, find: Callable[[Sql], Sql], *otherwise: Sql) -> Sql:
        """`find(reading)`, which searches the model's own values; or `otherwise`, or NULL.

        Text is cleaned only where it misses as written, so clean rows pay nothing for the rule.
        """
        if not self._is_found_as_written(column):
            return first_of(find(self.reading(column)), *otherwise)
        text = self.written(column)
        if self._family(column) not in (None, "text"):
            return first_of(find(text), *otherwise)
        when_clean = self._read.unless_plain(text, find(self._read.clean(text)))
        return first_of(find(text), when_clean, *otherwise)

    def key(self, column: Column) -> Sql:
        """A reading to search the model's own values for, which need not be NULL if missing."""
        if not self._is_found_as_written(column) or self._family(column) not in (None, "text"):
            return self.reading(column)
        with self.steps.about(column.name):
            cleaned = self._read.clean_keeping_dictionary(self._written_apart(column))
            return self.steps.define("cleaned", "key", cleaned)

    def _written_apart(self, column: Column) -> Sql:
        """`written`, for a CASE, which would copy the whole of a struct to read a field of it."""
        text = self.written(column)
        return text if self.steps.has(text) else self.steps.define("readings", "written", text)

    def _is_found_as_written(self, column: Column) -> bool:
        is_plain = column.type == "text" and column.cleaned and not column.rewrites
        return is_plain and not self._is_few and self._as_sourced(column) == column

    def weight(self, name: str) -> Sql:
        """A row's weight. One that is missing or negative is reported by `checks`."""
        weight = self.reading(Column(name, "number"))
        self.checks[name] = Check(weight, self._read.bad_weight(self.kept(name), weight), True)
        return weight

    def class_place(self, classes: Sequence[str]) -> Sql:
        """The position of a row's label among some classes; NULL if it is not one of them."""
        column = self.structure.target.column
        if column.type == "number" and max(abs(float(label)) for label in classes) >= LONG_NUMBER:
            column = replace(column, type="text")  # doubles would not tell them apart
        place = self.look_up(column, partial(self.engine.position, self.keys(column, classes)))
        return self.steps.define("feature_values", "class", place)

    def needs_parsing(self, column: Column) -> bool:
        """Whether the source could hold a value that is not of the column's type."""
        safe = {
            "number": ("integer", "fraction", "boolean"),
            "boolean": ("boolean",),
            "time": ("time",),
        }
        return column.type in safe and self._family(column) not in safe[column.type]

    def group_key(self, column: Column) -> GroupKey:
        """What to group by for a column's categories.

        Where it is safe that is the raw value, so that cleaning and spelling are paid for once a
        group and not once a row.
        """
        column, family = self._as_sourced(column), self._family(column)
        if family in (None, "text") and column.type == "text":
            return GroupKey(self.written(column), "text", partial(self._category_name, column))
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
        return self.engine.doubles(list(map(number_named, names)))

    def _text(self, column: Column) -> Sql:
        text = self._written_apart(column)
        if self._is_few and self._family(column) == "text":
            name = self.steps.map(
                "values_read", "texts", partial(self._category_name, column), text
            )
            return self.steps.define("values_read", "text", self.engine.bytewise(name))
        if self._family(column) in (None, "text", "time"):
            tidied = fragments.tidied(self.dialect, column, text)
            text = text if tidied == text else self.steps.define("cleaned", "cleaned", tidied)
        if not column.missing:
            return text
        present = self._read.unless_missing(text, self._spellings(column.missing))
        return self.steps.define("values_read", "text", present)

    def _category_name(self, column: Column, key: Sql) -> Sql:
        return fragments.category_name(self.dialect, replace(column, name=""), key)

    def _number(self, column: Column) -> Sql:
        number = self._parsed(column)
        markers = _numbers_among(column.missing)
        if self._family(column) == "integer" and not markers:
            return number
        return self.steps.define("values_read", "number", self._read.finite(number, markers))

    def _parsed(self, column: Column) -> Sql:
        family = self._family(column)
        if not self.needs_parsing(column):
            plain = self._read.number(self.raw(column.name), family)
            return self.steps.define("readings", "plain", plain)
        absent = (*MISSING_SPELLINGS, *column.missing)
        parsed = self._parsed_text(column, family, absent)
        if not self.strict:
            x = self.kept(column.name)
            problem = self._read.unreadable_number(x, parsed, self._spellings(absent))
            self.checks[column.name] = Check(parsed, problem)
        return parsed

    def _parsed_text(self, column: Column, family: str | None, absent: tuple[str, ...]) -> Sql:
        x = self.raw(column.name)
        parse = partial(
            fragments.number_from, replace(column, name=""), self.strict, self.steps.is_expression
        )
        if self._is_retyped:
            return self.retyping.number(x, column.name, parse)
        if self._is_few:
            named = self._read.with_name(x, column.name)
            parsed = self.steps.map("readings", "numbers", parse, named)
            return self.steps.define("readings", "parsed", parsed)
        refusal = self._refusal(self._read.CLEANED, column)
        parsed = self._read.parsed(
            self.kept(column.name), family, column, self._spellings(absent), refusal
        )
        return self.steps.define("parsed", "parsed", parsed)

    def _boolean(self, column: Column) -> Sql:
        if not self.needs_parsing(column):
            return self.steps.define("readings", "truth", self._read.truth(self.raw(column.name)))
        written = self.written(Column(column.name, "text"))
        text = self.steps.define("cleaned", "cleaned", self._read.clean_if_needed(written))
        absent = self._spellings((*MISSING_SPELLINGS, *column.missing))
        truth = self._read.word_as_truth(text, absent, self._refusal(text, column))
        truth = self.steps.define("values_read", "truth", truth)
        self._check(column, text, truth, absent)
        return truth

    def _time(self, column: Column) -> Sql:
        define = self.steps.define
        sql = macros("features/dates.sql", self.dialect)
        seconds = define("readings", "plain", self.engine.seconds(self.raw(column.name)))
        if not self.needs_parsing(column):
            return define("values_read", "time", sql.in_range(seconds))
        written = self._read.clean_if_needed(self.written(column))
        text = define("cleaned", "cleaned", sql.leftover(seconds, written))
        zone = define("split_dates", "zone", sql.zone(text, dates.LOCAL_TIME))
        fields = define("split_dates", "fields", sql.fields(text, dates.LOCAL_TIME, dates.ZONE))
        day, month = (1, 2) if column.day_first else (2, 1)
        parts = {
            "year": sql.year(fields),
            "month": sql.month(fields, month, [name.rstrip("t") for name in dates.MONTHS]),
            "day": sql.day(fields, day),
            "clock": sql.clock(text, fields, zone),
        }
        from_text = sql.seconds(*(define("date_fields", *part) for part in parts.items()))
        absent = self._spellings((*MISSING_SPELLINGS, *column.missing))
        refusal = self._refusal(text, column)
        otherwise = [self._read.if_present(text, absent, refusal)] if refusal else []
        parsed = define("parsed", "parsed", first_of(seconds, from_text, *otherwise))
        self._check(column, text, parsed, absent)
        return define("values_read", "time", sql.in_range(parsed))

    def _derived(self, column: Column) -> Sql:
        assert isinstance(column, Derived)
        formula = getattr(
            macros("features/derived.sql", self.dialect), column.formula.replace(" ", "_")
        )
        number = self.engine.double(formula(*map(self.reading, column.sources)))
        return self.steps.define("derived", "number", number)

    def _list(self, column: Column) -> Sql:
        tags = self.steps.define("readings", "list", self.engine.text_list(self.raw(column.name)))
        if not column.cleaned:
            return tags
        return self.steps.define("cleaned", "tags", self._read.clean_each(tags))

    def _spellings(self, missing: tuple[str, ...]) -> Sql:
        """A list of the spellings of "missing", written once for all the columns that share it."""
        with self.steps.about(""):
            return self.steps.define(
                "readings", "missing", fragments.spellings(self.dialect, missing)
            )

    def _check(self, column: Column, text: Sql, parsed: Sql, absent: Sql) -> None:
        if not self.strict:
            self.checks[column.name] = Check(parsed, self._read.unreadable(text, parsed, absent))

    def _refusal(self, text: Sql, column: Column) -> Sql | None:
        if not self.strict:
            return None
        name = self.quote.string(column.name)
        return fragments.refusal(self.dialect, text, column, name, self.steps.is_expression)

    def _family(self, column: Column) -> str | None:
        if isinstance(column, Derived):
            return "fraction"
        if self.header is None:
            return None
        return self.header.find(column.name, "which the model reads").family

    def _as_sourced(self, column: Column) -> Column:
        """The model's way to read a column, with what this source adds to it."""
        if self.header is None or isinstance(column, Derived):
            return column
        missing = (*column.missing, *self.header.missing(column.name))
        if self.header.cells and not column.cleaned and self._family(column) == "text":
            column, missing = replace(column, trim=True), (*missing, "")  # as in format 1
        return replace(column, missing=tuple(dict.fromkeys(missing)))


def number_named(name: str) -> float:
    """The reading that a name in the counts stands for."""
    return float(_TRUTHS.get(name, name))


@lru_cache(maxsize=32)
def _numbers_among(spellings: tuple[str, ...]) -> list[float]:
    """The spellings of missing that are themselves numbers, such as -999."""
    numbers = []
    for spelling in spellings:
        with suppress(ValueError):
            numbers.append(float(spelling))
    return [number for number in numbers if abs(number) < LARGEST]
