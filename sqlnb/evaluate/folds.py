"""Assigning rows to folds."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from sqlnb.core.options import Keywords
from sqlnb.core.specs import Column
from sqlnb.core.structure import Structure
from sqlnb.engine.templates import Sql, macros, render
from sqlnb.engine.workspace import Workspace
from sqlnb.errors import DataError, OptionError
from sqlnb.features.expressions import Expressions
from sqlnb.sources import Field, Header, RelationSource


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
        if pair := next(filter(conflicts.get, conflicts), None):
            raise OptionError(f"{pair} do not go together. Leave one out.")

    @property
    def column(self) -> str | None:
        return self.folds if isinstance(self.folds, str) and self.folds != "loo" else None

    @property
    def key(self) -> str | None:
        """The column that the folds are made from. Only a date in `order_by` stays a feature."""
        return self.column or self.group_by or self.order_by

    @property
    def scheme(self) -> str:
        """Which part of folds.sql places the rows."""
        if self.group_by:
            return "groups"
        if self.order_by:
            return "time"
        return "column" if self.column else "rows"

    @property
    def count(self) -> int | None:
        return None if isinstance(self.folds, str) or self.test_size else int(self.folds or 10)

    @property
    def leaves_one_row_out(self) -> bool:
        return self.folds == "loo" and self.group_by is None

    def describe(self) -> str:
        if self.test_size:
            text = f"a {1 - self.test_size:.0%} / {self.test_size:.0%} split"
        elif self.column:
            text = f'folds from "{self.column}"'
        else:
            text = "leave-one-out" if self.folds == "loo" else f"{self.count}-fold"
        if self.group_by:
            text += f' by "{self.group_by}"'
        if self.order_by:
            text += f' in order of "{self.order_by}"'
        return text + (f", {self.repeats} times" if self.repeats > 1 else "")


def repeatable(source: RelationSource, workspace: Workspace) -> RelationSource:
    """The source, or a copy if its rows might come in another order the next time."""
    if source.repeatable:
        return source
    with source.running():
        copy = workspace.write(source.relation)
    return source.derive(source.lazy(macros("evaluate/folded.sql").all_rows(copy)), repeatable=True)


class Folds:
    """One assignment of a repeatable source's rows, which it holds with two more columns."""

    def __init__(
        self,
        source: RelationSource,
        structure: Structure,
        weight: str | None,
        splitting: Splitting,
        seed: int,
        workspace: Workspace,
    ) -> None:
        self.splitting = splitting
        self.fold = source.header.free_name("fold")
        self.row = source.header.free_name("source_row")
        typed = source.typed()  # so that a CSV file gets the same folds as its Parquet twin
        keys_sql, key_is_text = _keys(typed, structure, weight, splitting)
        with source.running():
            folds_sql = render(
                "evaluate/folds.sql",
                keys=workspace.write(typed.lazy(keys_sql)),
                key_is_text=key_is_text,
                label_is_text=structure.target.column.type == "text",
                scheme=splitting.scheme,
                folds=splitting.count,
                test_size=splitting.test_size,
                seed=seed,
            )
            folds = workspace.write(source.lazy(folds_sql))
        self.source = source.derive(
            source.lazy(_sql().with_folds(source.table, folds, self.fold, self.row))
        )
        sizes = source.fetch(_sql().sizes(folds))
        self.rows = int(sizes["n"].sum())
        self.tested = sorted(set(sizes["fold"].tolist()) - {0})
        self.last = max(self.tested, default=0)
        if len(sizes) < 2 or (not splitting.order_by and len(self.tested) < (splitting.count or 1)):
            units = {"groups": "groups", "rows": "rows"}.get(splitting.scheme, "distinct values")
            raise DataError(
                f"There are too few {units} for {splitting.describe()}. Ask for fewer folds."
            )

    def trains(self, test: int, folds: np.ndarray) -> np.ndarray:
        """Which folds make the model that is tested on fold `test`."""
        return (folds >= 0) & (folds < test if self.splitting.order_by else folds != test)

    def training_rows(self, test: int) -> RelationSource:
        return self._between(0, test if self.splitting.order_by else self.last, but=test)

    def test_rows(self, test: int | None = None) -> RelationSource:
        return self._between(test or 1, test or self.last)

    def _between(self, low: int, high: int, but: int | None = None) -> RelationSource:
        rows = _sql().between(self.source.table, self.fold, low, high, but)
        return self.source.derive(self.source.lazy(rows))


def _sql() -> Any:
    return macros("evaluate/folded.sql")


def _keys(
    source: RelationSource, structure: Structure, weight: str | None, splitting: Splitting
) -> tuple[Sql, bool]:
    """Each row's label and the key that decides its fold, and whether that key is text."""
    read = Expressions(structure, source.header, "duckdb", strict=False)
    is_text = False
    if splitting.key is None:
        key = _hash_of_row(read, source.header)
    else:
        field = _key_field(source, splitting.key, is_time=splitting.order_by is not None)
        is_text = splitting.group_by is not None or field.family == "text"
        key = (
            read.reading(Column(field.name, "text"))
            if splitting.group_by
            else read.kept(field.name)
        )
    label = read.reading(structure.target.column)
    row_weight = weight and read.weight(weight)
    chain = read.steps.render(source.table)
    return _sql().keys(chain, read.steps.last, label, key, row_weight), is_text


def _hash_of_row(read: Expressions, header: Header) -> Sql:
    def value(field: Field) -> Sql:
        if field.family in ("integer", "fraction"):
            return read.reading(Column(field.name, "number"))
        return read.engine.lower(read.reading(Column(field.name, "text")))  # TRUE is true

    return _sql().row_key(map(value, sorted(header.fields, key=lambda field: field.name.lower())))


def _key_field(source: RelationSource, name: str, *, is_time: bool) -> Field:
    field = source.header.find(name, "which the folds are made from")
    if missing := source.fetch(_sql().absent(source.table, field.name)).iloc[0, 0]:
        raise DataError(
            f'{missing:,} rows have no "{field.name}", and so no fold. Fill it in, or filter '
            "them out."
        )
    if is_time and field.family == "text":
        raise DataError(
            f'"{field.name}" is text, whose order may not be that of time. Use ISO dates, or '
            "numbers."
        )
    return field
