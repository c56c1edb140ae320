"""Explanations of trees: how each answer on a row's path moved the shares of two classes."""

from typing import Any

import numpy as np

from sqlnb.core.forest import Forest, distinct_rows
from sqlnb.core.scorecard import Scorecard
from sqlnb.features.expressions import Expressions
from sqlnb.methods.trees.paths import answer, leaf_weights


def path_values(card: Scorecard, read: Expressions) -> dict[str, Any]:
    """What explain_trees.sql needs. A single tree is explained by step, and a forest by column."""
    forest = card.structure.forest
    columns = card.structure.columns
    places = {column.name: place for place, column in enumerate(columns, 1)}
    mixes, mix_of = distinct_rows(forest.node_weights(leaf_weights(card.snapshot)))
    mix, klass = np.nonzero(mixes)
    is_single = len(forest.trees) == 1
    return {
        "leaves": read.leaves.listed,
        "trees": len(forest.trees),
        "columns": list(places),
        "readings": [read.name_of(column, read.reading(column)) for column in columns],
        "roots": forest.roots,
        "root_mixes": mix_of[forest.roots],
        "asked": forest.splits["column"].map(places).to_numpy(int),
        "children": forest.children.ravel(),
        "child_mixes": mix_of[forest.children.ravel()],
        "answers": _answers(forest) if is_single else None,
        "mixes": {"mix": mix, "class": klass + 1, "weight": mixes[mix, klass]},
    }


def _answers(forest: Forest) -> list[str]:
    """What is known of the rows at each of the `children`."""
    [tree] = forest.trees
    return [answer(split, passed) for passed in (True, False) for split in tree.splits]
