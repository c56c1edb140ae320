"""The leaves that a row reaches, as SQL: nested CASEs for small trees, else a walk over lists."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sqlnb.engine.templates import Sql, macros

if TYPE_CHECKING:
    from sqlnb.features.expressions import Expressions


def leaves(read: Expressions) -> Sql:
    """A list of the leaf reached in each tree, numbered through all the trees from 1."""
    forest = read.structure.forest
    sql = macros("features/trees.sql", read.dialect)
    codes = map(read.code, forest.trees)
    listed = sql.numbered_through(zip(codes, forest.leaves_before))
    return read.steps.define("combinations", "leaves", listed)
