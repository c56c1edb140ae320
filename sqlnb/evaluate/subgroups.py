"""`by=`: the columns whose values split an evaluation into subgroups."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from sqlnb.core.options import names_in
from sqlnb.core.specs import Column
from sqlnb.core.structure import Structure
from sqlnb.engine.templates import Sql, macros
from sqlnb.errors import LimitError, OptionError
from sqlnb.features.expressions import Expressions
from sqlnb.sources import Field, Source

MOST_SUBGROUPS = 500
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d*[1-9])?")


@dataclass(frozen=True)
class Subgroups:
    fields: tuple[Field, ...]
    count: int
    from_cells: bool  # whether numbers come as text

    @classmethod
    def of(
        cls, source: Source, structure: Structure, by: str | Sequence[str] | None
    ) -> Subgroups | None:
        if not isinstance(by, Iterable | None):
            raise OptionError(f'by is a column or a list of them, as in by="sex", not {by!r}.')
        if not (names := names_in(by)):
            return None
        fields = tuple(dict.fromkeys(source.header.find(name, "named in by") for name in names))
        read = Expressions(structure, source.header, source.dialect, strict=False)
        keys = [read.group_key(Column(field.name, "text")).key for field in fields]
        sql = macros("evaluate/subgroups.sql", source.dialect).count(
            read.steps.render(source.table), read.steps.last, keys, MOST_SUBGROUPS + 1
        )
        count = int(source.fetch(sql).iloc[0, 0])
        if count > MOST_SUBGROUPS:
            listed = " with ".join(f'"{field.name}"' for field in fields)
            raise LimitError(
                f"{listed} makes more than {MOST_SUBGROUPS} subgroups, which is the limit. Choose "
                "a column with fewer values, or cut it into ranges first."
            )
        return cls(fields, max(count, 1), source.header.cells)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(field.name for field in self.fields)

    def keys(self, read: Expressions) -> tuple[dict[Sql, Sql], Sql]:
        """What to group by, under aliases, and the text that names a subgroup from those."""
        keys = {
            Sql(f"by_{number}"): read.group_key(Column(name, "text"))
            for number, name in enumerate(self.names, 1)
        }
        texts = [key.name(alias) for alias, key in keys.items()]
        name = macros("evaluate/subgroups.sql", read.dialect).name(texts)
        return {alias: key.key for alias, key in keys.items()}, name

    def table(self, results: dict[str, dict[str, float]]) -> pd.DataFrame:
        """Results by a subgroup's name, as rows that begin with its values, in their order."""
        metrics = pd.DataFrame(results.values())
        values = zip(*(name.split("\x1f", len(self.fields) - 1) for name in results))
        columns = {
            field.name + "_" * (field.name in metrics): self._typed(field, texts)
            for field, texts in zip(self.fields, values)
        }
        table = pd.concat([pd.DataFrame(columns), metrics], axis=1)
        return table.sort_values(list(columns), ignore_index=True)

    def _typed(self, field: Field, texts: Sequence[str]) -> pd.Series:
        values = pd.Series([text or None for text in texts], dtype=object)
        if field.family == "boolean":
            return (values == "true").astype("boolean").mask(values.isna())
        may_be_numbers = field.family in ("integer", "fraction") or self.from_cells
        if may_be_numbers and all(map(_PLAIN_NUMBER.fullmatch, values.dropna())):
            return pd.to_numeric(values).convert_dtypes()
        return values
