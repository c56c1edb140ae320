"""A query as a chain of named steps, each of which adds columns to the one before."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from sqlnb.engine.templates import Sql, macros

HELPER_PREFIX = "__nb_"
# These come first, in this order, whenever they are used. Other steps follow as they are named.
FIRST_STEPS = (
    "readings",
    "values_read",
    "feature_values",
    "combinations",
    "feature_keys",
    "lookups",
)


@dataclass
class Step:
    name: Sql
    columns: dict[Sql, Sql] = field(default_factory=dict)  # the alias of each expression
    tables: dict[Sql, Sql] = field(default_factory=dict)  # side queries by name, defined before it
    joins: dict[Sql, Sql] = field(default_factory=dict)  # the condition for each table it joins


class Steps:
    def __init__(self, dialect: str) -> None:
        self.dialect = dialect
        self.helpers: list[Sql] = []  # every column that the steps add
        self._steps = {name: Step(Sql(name)) for name in FIRST_STEPS}
        self._step_of: dict[Sql, Sql] = {}
        self._names: Counter[str] = Counter()

    def name(self, stem: str) -> Sql:
        """A name not used before, such as vocabulary_2."""
        self._names[stem] += 1
        return Sql(f"{stem}_{self._names[stem]}")

    def define(self, step: str, stem: str, expression: Sql) -> Sql:
        """Add a column to a step, unless it has it already, and return its alias."""
        columns = self[step].columns
        if expression not in columns:
            columns[expression] = alias = self.name(HELPER_PREFIX + stem)
            self.helpers.append(alias)
            self._step_of[alias] = Sql(step)
        return columns[expression]

    def define_all(self, step: str, stem: str, expressions: Iterable[Sql]) -> list[Sql]:
        return [self.define(step, stem, expression) for expression in expressions]

    def rename(self, step: str, stem: str, alias: Sql) -> Sql:
        """Another alias for a column, which nothing else shares."""
        while alias in self[step].columns:
            alias = Sql(f"({alias})")
        return self.define(step, stem, alias)

    def step_of(self, alias: Sql) -> Sql:
        return self._step_of[alias]

    def __getitem__(self, name: str) -> Step:
        return self._steps.setdefault(name, Step(Sql(name)))

    @property
    def last(self) -> Sql:
        return self._used()[-1].name

    @property
    def has_joins(self) -> bool:
        return any(step.joins for step in self._steps.values())

    def render(self, source: Sql, *, carry: bool = False, number_rows: bool = False) -> Sql:
        """The steps as common table expressions. With `carry`, the source's columns come along."""
        return macros("engine/steps.sql", self.dialect).chain(
            source, self._used(), carry, number_rows
        )

    def _used(self) -> list[Step]:
        first, *others = self._steps.values()
        return [first, *(step for step in others if step.columns)]
