"""Features as SQL. Counting, scoring and explaining all read a row through this one class."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from sqlnb.core import crosses, specs
from sqlnb.core.specs import Column, Feature
from sqlnb.engine.templates import Sql, first_of, macros
from sqlnb.features import enums
from sqlnb.features.readings import Readings, number_named
from sqlnb.features.trees import Leaves

# The longest lists of numbers, and of text, that are searched. Longer ones are hashed.
SEARCHED = (100, 12)
# Text that misses a longer vocabulary is searched for again only if cleaning could change it.
MOST_SEARCHED_ANYWAY = 100
_NO_TEXT = "\x01"  # stands for NULL, and is less than any real value
TOKEN = Column("", "text")  # what a bag's values are read as


class Expressions(Readings):
    """Builds each feature's value from the readings of its columns."""

    @cached_property
    def _feature(self) -> Any:
        return macros("features/features.sql", self.dialect)

    @cached_property
    def _bag(self) -> Any:
        return macros("features/tokens.sql", self.dialect)

    def category(self, feature: specs.Categorical | specs.Cross) -> tuple[Sql, Column]:
        """An open or crossed feature's value, and the column type in which to compare it."""
        if isinstance(feature, specs.Cross):
            name = self._feature.joined(list(map(self.part_name, feature.parts)), crosses.SEPARATOR)
            return self.steps.define("combinations", "cross", name), Column(feature.name, "text")
        column = self.structure.column[feature.column]
        if not feature.missing_is_value:
            return self.reading(column), column
        named = self._feature.or_else(self.name_of(column, self.reading(column)), specs.MISSING)
        return self.steps.define("feature_values", "category", named), replace(column, type="text")

    def part_name(self, part: specs.Binned | specs.Categorical) -> Sql:
        """A row's value in one part of a cross, as it stands in the name of the whole."""
        if isinstance(part, specs.Binned):
            name = self.name_of_code(part, self.code(part))
        else:
            value, column = self.category(part)
            name = self.name_of(column, value)
        with self.steps.about(part.column):
            return self.steps.define("part_names", "name", self._escaped(part, name))

    def _escaped(self, part: specs.Binned | specs.Categorical, name: Sql) -> Sql:
        is_text = self.structure.column[part.column].type == "text"
        return self._read.rewritten(name, crosses.ESCAPES) if is_text else name

    def cross_name(self, feature: specs.Cross, names: Sequence[Sql]) -> Sql:
        return self._feature.joined(
            list(map(self._escaped, feature.parts, names)), crosses.SEPARATOR
        )

    def place(
        self, feature: specs.Categorical | specs.Cross, values: Collection[str], *otherwise: Sql
    ) -> Sql:
        """An open feature's position among some values that were counted; or `otherwise`."""
        if isinstance(feature, specs.Cross) or feature.missing_is_value:
            value, column = self.category(feature)
            find = self._quickest_finder(column, values, enums.MOST_UNFILTERED)
            found = first_of(find(value), *otherwise)
        else:
            column = self.structure.column[feature.column]
            find = self._quickest_finder(column, values, enums.LONGEST_QUICK)
            if len(values) > enums.LONGEST_QUICK and not self.steps.has_constants:
                found = first_of(find(self.key(column)), *otherwise)  # not to write it twice
            else:
                found = self.look_up(column, find, *otherwise)
        return self.steps.define("positions", "place", found)

    def place_or_last(self, feature: specs.Categorical, values: Collection[str]) -> Sql:
        """`place`, which for NULL or any other value is one past the last.

        Parquet and DuckDB store text by a dictionary, and a chain of functions runs once for each
        of its entries. COALESCE would end that, and so would a NULL, but not a CASE of one branch.
        """
        last = Sql(len(values) + 1)
        column = self.structure.column[feature.column]
        is_short = len(values) <= enums.LONGEST_QUICK and min(values, default="") > _NO_TEXT
        if feature.missing_is_value or not (is_short and self._may_have_dictionary(column)):
            return self.place(feature, values, last)
        text = self.written(column)
        filled = self._feature.filled(text, _NO_TEXT)
        if self._is_hashed(column, values):  # "" takes the code 0, and no filled text is empty
            found = enums.coder(self.steps, ["", *values, _NO_TEXT])(filled)
        else:
            found = self.engine.position(self.engine.strings([*values, _NO_TEXT]), filled)
        found = self.steps.define("first_looks", "found", found)
        later = self._feature.position_when_clean(list(values), self._read.clean(text))
        if len(values) > MOST_SEARCHED_ANYWAY:
            later = self._read.unless_plain(text, later)
        place = self._feature.if_found(found, first_of(later, last))
        return self.steps.define("positions", "place", place)

    def _may_have_dictionary(self, column: Column) -> bool:
        is_text = self._is_found_as_written(column) and self._family(column) in (None, "text")
        return is_text and self.dialect == "duckdb"

    def _is_hashed(self, column: Column, values: Collection[str]) -> bool:
        is_long = len(values) > SEARCHED[column.type == "text"]
        return is_long and self.dialect == "duckdb" and "\0" not in "".join(values)

    def _quickest_finder(
        self, column: Column, values: Collection[str], longest_enum: int
    ) -> Callable[[Sql], Sql]:
        """`finder`, for the step "positions". Its constants hold a table that is quick to plan."""
        constants = self.steps["positions"].constants
        if self.steps.has_constants and column.type == "text" and len(values) > longest_enum:
            return constants.finder(values, "varchar")
        if self.steps.has_constants and column.type != "text" and len(values) > SEARCHED[0]:
            return constants.finder(list(map(number_named, values)), "double")
        return self.finder(column, values)

    def finder(self, column: Column, values: Collection[str]) -> Callable[[Sql], Sql]:
        """A function from a reading to its position among some values, without a join."""
        if self._is_hashed(column, values):
            code = enums.coder(self.steps, list(values))
            return lambda x: self._feature.from_one(code(self.name_of(column, x)))
        return partial(self.engine.position, self.keys(column, values))

    def unless_left_out(self, feature: Feature, place: Sql, nowhere: Sql) -> Sql:
        """A field that a struct lacks reads as NULL, but is no evidence even where NULL is."""
        parts = specs.parts_of(feature)
        if not self.steps.is_expression or not any(
            getattr(p, "missing_is_value", False) for p in parts
        ):
            return place
        names = self.structure.sources(feature)
        tests = [
            self.steps.define("readings", "given", self._feature.is_given(name)) for name in names
        ]
        return self._feature.if_all(tests, place, nowhere)

    def measure(self, feature: specs.Numeric) -> Sql:
        """The number whose moments a distribution counts; NULL outside its support."""
        distribution = self.distribution(feature)
        x = self.reading(feature.column)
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
        """A query with each token of `rows` as `value`, beside the columns in `keep`."""
        return self._bag.token_rows(rows, self.document(feature), feature, keep)

    def word_rows(self, feature: specs.Text | specs.Tags, rows: Sql, keep: Sequence[Sql]) -> Sql:
        """The same for the words that a feature's pieces are cut from."""
        return self._bag.word_rows(rows, self.document(feature), feature, keep)

    def attributed_rows(
        self, feature: specs.Text | specs.Tags, rows: Sql, keep: Sequence[Sql]
    ) -> Sql:
        """`token_rows`, with the whole `word` that each token is from."""
        return self._bag.attributed_rows(rows, self.document(feature), feature, keep)

    def token_list(self, feature: specs.Text | specs.Tags) -> Sql:
        """The tokens of `token_rows` as one list a row, for a query that cannot join."""
        return self.engine.without_blanks(self._bag.token_list(self.document(feature), feature))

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
                return self.leaves.codes[feature.name]
            case specs.Interaction(parts=(first, *others)):
                code = self.code(first)
                for part in others:
                    code = make.combined(code, self.code(part), len(part.values))
                return self.steps.define("combinations", "code", code)
            case _:
                raise TypeError(f"{feature} has no code")
        return self.steps.define("feature_values", "code", code)

    @cached_property
    def leaves(self) -> Leaves:
        return Leaves(self)

    def name_of_code(self, feature: specs.Coded, code: Sql) -> Sql:
        return self.engine.item(self.engine.strings(feature.values), code)

    def condition(self, test: specs.Condition) -> Sql:
        column = self.structure.column[test.column]
        members = None
        if test.among is not None and column.type == "text":
            members = list(map(self.quote.string, test.among))
        elif test.among is not None:
            members = [self.quote.double(number_named(name)) for name in test.among]
        return self._feature.condition(self.reading(column), test, members)
