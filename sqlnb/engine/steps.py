"""A query as a chain of named steps, each of which adds columns to the one before."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from sqlnb.engine.constants import Constants
from sqlnb.engine.nesting import HELPER_PREFIX, nest
from sqlnb.engine.templates import Sql, macros

ROW = Sql("__nb_row")
ITEM = Sql("__nb_each")
# What the rows may be joined to: also a row of `Constants`, only tables by a key, or nothing.
Joins = Literal["any", "by key", "none"]
# These come first, in this order, whenever they are used. Other steps follow as they are named.
FIRST_STEPS = (
    "readings",
    "cleaned",
    "split_dates",
    "date_fields",
    "parsed",
    "values_read",
    "derived",
    "feature_values",
    "part_names",
    "tree_inputs",
    "combinations",
    "feature_keys",
    "first_looks",
    "positions",
    "places",
    "terms",
    "lookups",
)


class Mapped(NamedTuple):
    """A column that is one expression of ITEM, applied to a list."""

    alias: Sql
    items: dict[Sql, int]  # each one's place


@dataclass(eq=False)
class Step:
    name: Sql
    columns: dict[Sql, Sql] = field(default_factory=dict)  # the alias of each expression
    mapped: dict[Sql, Mapped] = field(default_factory=dict)  # by the expression
    comments: dict[Sql, str] = field(default_factory=dict)  # the subject, where an alias blurs it
    tables: dict[Sql, Sql] = field(default_factory=dict)  # side queries by name, defined before it
    joins: dict[Sql, Sql] = field(default_factory=dict)  # the condition for each table it joins
    constants: Constants = field(default_factory=Constants)

    @property
    def aliases(self) -> list[Sql]:
        return [*self.columns.values(), *(one.alias for one in self.mapped.values())]


class Steps:
    """With `is_expression`, they are to be `nested`, and so must do without joins."""

    def __init__(self, dialect: str, *, is_expression: bool = False, joins: Joins = "any") -> None:
        self.dialect = dialect
        self.is_expression = is_expression
        self.may_join = joins != "none" and not is_expression
        self.has_constants = self.may_join and joins == "any" and dialect == "duckdb"
        self.helpers: list[Sql] = []  # every column that the steps add
        self._steps = {name: Step(Sql(name)) for name in FIRST_STEPS}
        self._given: list[Sql] = []
        self._step_of: dict[Sql, Sql] = {}
        self._folded: dict[Sql, Sql] = {}
        self._names: Counter[str] = Counter()
        self._subject = ""
        self._introduced: set[str] = set()

    def name(self, stem: str) -> Sql:
        """A name not used before, such as vocabulary_2."""
        self._names[stem] += 1
        return Sql(f"{stem}_{self._names[stem]}")

    @contextmanager
    def about(self, subject: str) -> Iterator[None]:
        """Name the columns that are defined within after a user's column, feature or class."""
        outer, self._subject = self._subject, subject
        try:
            yield
        finally:
            self._subject = outer

    def define(self, step: str, stem: str, expression: Sql) -> Sql:
        """Add a column to a step, unless it has it already, and return its alias."""
        columns = self[step].columns
        if expression not in columns:
            columns[expression] = alias = self._alias(stem)
            self.helpers.append(alias)
            self._step_of[alias] = Sql(step)
            if self._subject not in self._introduced and self._subject not in alias:
                self._introduced.add(self._subject)
                self[step].comments[alias] = self._subject
        return columns[expression]

    def map(self, step: str, stem: str, function: Callable[[Sql], Sql], item: Sql) -> Sql:
        """`function(item)`, for use in a step. Items of one type and one function share a list.

        The function is then planned once and not for each column, but takes longer for each row.
        It is for a DuckDB query.
        """
        mapped = self[step].mapped
        if (expression := function(ITEM)) not in mapped:
            with self.about(""):
                mapped[expression] = Mapped(self._alias(stem), {})
            self.helpers.append(mapped[expression].alias)
        alias, items = mapped[expression]
        return Sql(f"{alias}[{items.setdefault(item, len(items) + 1)}]")

    def given(self, stem: str) -> Sql:
        """The name for a helper column that the source will bring."""
        self._given.append(self._alias(stem))
        return self._given[-1]

    def define_each(
        self, step: str, stem: str, subjects: Iterable[str], expressions: Iterable[Sql]
    ) -> list[Sql]:
        aliases = []
        for subject, expression in zip(subjects, expressions):
            with self.about(subject):
                aliases.append(self.define(step, stem, expression))
        return aliases

    def _alias(self, stem: str) -> Sql:
        """Such as __nb_score_Adelie. It needs no quotes, and fits PostgreSQL's 63 bytes."""
        words = re.findall(r"[A-Za-z0-9]+", self._subject)
        alias = "_".join([HELPER_PREFIX + stem, *words])[:52]
        self._names[alias.lower()] += 1
        repeat = self._names[alias.lower()]
        return Sql(alias if repeat == 1 else f"{alias}__{repeat}")

    def rename(self, step: str, stem: str, alias: Sql) -> Sql:
        """Another alias for a column, which nothing else shares."""
        while alias in self[step].columns:
            alias = Sql(f"({alias})")
        return self.define(step, stem, alias)

    def folded(self, constant: Sql) -> Sql:
        """A constant for use in a step. DuckDB would work it out for each chunk inside a lambda.

        Steps that may not join are those of one row, which can carry it as a column.
        """
        if not self.is_expression:
            return constant if self.may_join else self.define("readings", "constant", constant)
        alias = Sql(f"{HELPER_PREFIX}constant_{len(self._folded) + 1}")
        self._folded[alias] = constant
        return alias

    def has(self, alias: Sql) -> bool:
        return alias in self._step_of

    def step_of(self, alias: Sql) -> Sql:
        return self._step_of[alias]

    def __getitem__(self, name: str) -> Step:
        if name not in self._steps:
            self._steps[name] = Step(Sql(name))
        return self._steps[name]

    @property
    def last(self) -> Sql:
        return self._used()[-1].name

    @property
    def has_joins(self) -> bool:
        return any(step.joins for step in self._steps.values())

    def render(
        self, source: Sql, *, carry: bool = False, number_rows: bool = False, rescan: bool = False
    ) -> Sql:
        """The steps as common table expressions. With `carry`, the source's columns come along.

        With `rescan`, each query that reads them scans the source for itself.
        """
        return macros("engine/steps.sql", self.dialect).chain(
            source, self._used(), carry, number_rows, rescan=rescan
        )

    def render_narrowed(
        self, source: Sql, step: str, *, number_rows: bool
    ) -> tuple[Sql, list[Sql]]:
        """The same, where `step` drops the helpers of those before; and the helpers that remain.

        Each step is bound in a time that grows with the columns that it passes on.
        """
        used = self._used()
        at = used.index(self[step])
        dropped, kept = (
            [alias for one in part for alias in one.aliases] + [ROW] * number_rows
            for part in (used[:at], used[at:])
        )
        chain = macros("engine/steps.sql", self.dialect).chain
        return chain(source, used, True, number_rows, used[at], self._given + dropped), kept

    def nested(self, result: Sql, row: Sql) -> Sql:
        """The steps as one DuckDB expression over a struct, the `row`."""
        columns = {alias: x for step in self._used() for x, alias in step.columns.items()}
        return nest(columns, self._folded, result, row)

    def _used(self) -> list[Step]:
        first, *others = self._steps.values()
        return [first, *(step for step in others if step.aliases or step.tables)]
