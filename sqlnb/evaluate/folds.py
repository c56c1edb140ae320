"""Assigning rows to folds."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from sqlnb.core.options import Keywords
from sqlnb.core.specs import Column
from sqlnb.core.structure import Structure
from sqlnb.engine.templates import Sql, macros, render
from sqlnb.engine.workspace import Workspace
from sqlnb.errors import DataError, OptionError
from sqlnb.features.expressions import Expressions
from sqlnb.sources import RelationSource


@dataclass(frozen=True)
class Splitting(Keywords):
    """How to split rows into training and test sets. By default, stratified 10-fold."""

    folds: int | str | None = None
    """A number of folds, "loo" to leave one out, or a column that holds each row's fold."""
    repeats: int = 1
    """Do it all so many times, with other folds each time."""
    test_size: float | None = None
    """Split once instead, with this share of the rows as the test set."""
    group_by: str | None = None
    """A column, such as the patient, whose rows always stay in one fold."""
    order_by: str | None = None
    """A column of time. Each fold is then tested with a model of the earlier rows only."""

    def __post_init__(self) -> None:
        folds = self.folds
        if not isinstance(folds, str | None) and not (
            isinstance(folds, Integral) and int(folds) >= 2
        ):
            raise OptionError(f'folds must be 2 or more, "loo", or a column, not {folds!r}.')
        if not isinstance(self.repeats, Integral) or self.repeats < 1:
            raise OptionError(f"repeats must be a whole number, 1 or more, not {self.repeats!r}.")
        if self.test_size is not None and not (
            isinstance(self.test_size, Real) and 0 < self.test_size < 1
        ):
            raise OptionError(f"test_size is a share between 0 and 1, not {self.test_size!r}.")
        conflicts = {
            "test_size and folds": self.test_size and folds,
            "group_by and order_by": self.group_by and self.order_by,
            "group_by and folds from a column": self.group_by and self.column,
            f"order_by and folds={folds!r}": self.order_by and isinstance(folds, str),
            "repeats and folds that never vary": self.repeats > 1
            and (self.order_by or isinstance(folds, str)),
        }
        for pair in filter(conflicts.get, conflicts):
            raise OptionError(f"{pair} do not go together. Leave one out.")

    @property
    def column(self) -> str | None:
        return self.folds if isinstance(self.folds, str) and self.folds != "loo" else None

    @property
    def key(self) -> str | None:
        """The column that the folds are made from. It is never a feature."""
        return self.column or self.group_by or self.order_by

    @property
    def scheme(self) -> str:
        return (
            "groups"
            if self.group_by
            else "time"
            if self.order_by
            else "column"
            if self.column
            else "rows"
        )

    @property
    def count(self) -> int | None:
        return None if isinstance(self.folds, str) or self.test_size else int(self.folds or 10)

    @property
    def leaves_one_row_out(self) -> bool:
        return self.folds == "loo" and self.group_by is None

    def describe(self) -> str:
        if self.test_size:
            text = f"a {1 - self.test_size:.0%} / {self.test_size:.0%} split"
        else:
            text = "leave-one-out" if self.folds == "loo" else f"{self.count}-fold"
        text = f'folds from "{self.column}"' if self.column else text
        text += (
            f' by "{self.group_by}"'
            if self.group_by
            else f' in order of "{self.order_by}"'
            if self.order_by
            else ""
        )
        return text + (f", {self.repeats} times" if self.repeats > 1 else "")


def steady(source: RelationSource, workspace: Workspace) -> RelationSource:
    """The source, or a copy if its rows might come in another order the next time."""
    if source.repeatable:
        return source
    with source.running():
        copy = workspace.write(source.relation)
    return source.derive(source.lazy(macros("evaluate/folded.sql").all_rows(copy)), repeatable=True)


class Folds:
    """One assignment of a steady source's rows, which it holds with two more columns."""

    def __init__(
        self,
        source: RelationSource,
        structure: Structure,
        weight: str | None,
        splitting: Splitting,
        seed: int,
        workspace: Workspace,
    ) -> None:
        self.splitting, self._sql = splitting, macros("evaluate/folded.sql")
        self.fold, self.row = (
            source.header.free_name("fold"),
            source.header.free_name("source_row"),
        )
        typed = source.typed()  # so that a CSV file gets the same folds as its Parquet twin
        with source.running():
            keys = workspace.write(typed.lazy(self._keys(typed, structure, weight)))
            how = {
                "scheme": splitting.scheme,
                "folds": splitting.count,
                "test_size": splitting.test_size,
            }
            folds = workspace.write(
                source.lazy(render("evaluate/folds.sql", keys=keys, seed=seed, **how))
            )
        self.source = source.derive(
            source.lazy(self._sql.with_folds(source.table, folds, self.fold, self.row))
        )
        found = source.fetch(self._sql.sizes(folds))
        self.rows, self.last = int(found["n"].sum()), int(found["fold"].to_numpy().max(initial=0))
        self.tested = found["fold"][found["fold"] > 0].tolist()
        if len(found) < 2 or (not splitting.order_by and len(self.tested) < (splitting.count or 1)):
            what = (
                "groups" if splitting.group_by else "distinct values" if splitting.key else "rows"
            )
            raise DataError(
                f"There are too few {what} for {splitting.describe()}. Ask for fewer folds."
            )

    def trains(self, test: int, folds: np.ndarray) -> np.ndarray:
        """Which folds make the model that is tested on fold `test`."""
        return (folds >= 0) & (folds < test if self.splitting.order_by else folds != test)

    def training_rows(self, test: int) -> RelationSource:
        return self._between(0, test if self.splitting.order_by else self.last, but=test)

    def test_rows(self, test: int | None = None) -> RelationSource:
        return self._between(test or 1, test or self.last)

    def _between(self, low: int, high: int, but: int | None = None) -> RelationSource:
        condition = self._sql.between(self.fold, low, high, but)
        return self.source.derive(self.source.relation.filter(str(condition)))

    def _keys(self, source: RelationSource, structure: Structure, weight: str | None) -> Sql:
        """Each row's label, and what else decides its fold: a column, or a hash of them all."""
        splitting, read = (
            self.splitting,
            Expressions(structure, source.header, "duckdb", strict=False),
        )
        if splitting.key is None:
            columns = sorted(source.header.fields, key=lambda column: column.name.lower())
            is_number = [column.family in ("integer", "fraction") for column in columns]
            values = [
                read.reading(Column(c.name, "number" if n else "text"))
                for c, n in zip(columns, is_number)
            ]
            values = [
                x if n else read.engine.lower(x) for x, n in zip(values, is_number)
            ]  # TRUE, true
            key = self._sql.row_key(values)
        else:
            field = source.header.find(splitting.key, "which the folds are made from")
            if missing := source.fetch(self._sql.absent(source.table, field.name)).iloc[0, 0]:
                raise DataError(
                    f'{missing:,} rows have no "{field.name}", and so no fold. Fill it in, or '
                    "filter them out."
                )
            if splitting.order_by and field.family == "text":
                raise DataError(
                    f'"{field.name}" is text, whose order may not be that of time. Use ISO dates, '
                    "or numbers."
                )
            key = (
                read.reading(Column(field.name, "text"))
                if splitting.group_by
                else read.kept(field.name)
            )
        label, row_weight = read.reading(structure.target.column), weight and read.weight(weight)
        return self._sql.keys(
            read.steps.render(source.table), read.steps.last, label, key, row_weight
        )
