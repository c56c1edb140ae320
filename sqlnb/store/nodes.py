"""The `nodes` table, to and from trees. It is the one stored copy of their splits.

Each tree's root is node 1. Its splits come first, parents before children, and then its leaves.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from sqlnb.core.forest import Forest
from sqlnb.core.specs import ANY_NUMBER, Feature, Split, Tree


def without_splits(feature: Feature) -> Feature:
    return replace(feature, splits=()) if isinstance(feature, Tree) else feature


def node_rows(forest: Forest) -> pd.DataFrame:
    if not forest.trees:
        return pd.DataFrame()
    names = np.array([tree.name for tree in forest.trees], dtype=object)
    splits = forest.splits
    tree = splits["tree"].to_numpy()
    tests = splits["test"].to_numpy()
    is_cut = splits["is_cut"].to_numpy()
    cuts = np.where(is_cut, tests, np.nan).astype(float)

    def node(branch: pd.Series) -> pd.Series:
        return (branch + 1).where(branch > 0, forest.sizes[tree] - branch).astype("Int32")

    split_rows = {
        "feature": _text(names[tree]),
        "node": np.arange(len(splits)) - forest.first_split[tree] + 1,
        "column_name": splits["column"],
        "below": np.where(cuts == ANY_NUMBER, np.inf, cuts),
        "among": _text(np.where(~is_cut & tests.astype(bool), tests, np.array(None))),
        "missing_passes": splits["missing_passes"].astype("boolean"),
        "saw_missing": splits["saw_missing"].astype("boolean"),
        "yes": node(splits["yes"]),
        "no": node(splits["no"]),
    }
    leaf_rows = {
        "feature": _text(names.repeat(forest.sizes + 1)),
        "node": np.concatenate([np.arange(size + 1, 2 * size + 2) for size in forest.sizes]),
        "value": _text([value for tree in forest.trees for value in tree.values]),
    }
    return pd.concat([pd.DataFrame(split_rows), pd.DataFrame(leaf_rows)], ignore_index=True)


def _text(values: Iterable[object]) -> pd.Series:
    """As objects, which pandas would otherwise copy into its own type for text."""
    return pd.Series(values, dtype=object)


def with_splits(features: Iterable[Feature], rows: pd.DataFrame) -> tuple[Feature, ...]:
    """The features, with each tree's splits read from the table's rows, in any order."""
    rows = rows.sort_values("node", kind="stable")
    rows_of = rows.groupby("feature", sort=False).indices
    columns = {name: rows[name].to_numpy() for name in rows.columns}
    return tuple(
        _tree(feature, {name: column[rows_of[feature.name]] for name, column in columns.items()})
        if isinstance(feature, Tree)
        else feature
        for feature in features
    )


def _tree(tree: Tree, nodes: dict[str, np.ndarray]) -> Tree:
    size = len(nodes["node"]) // 2
    splits = {name: column[:size] for name, column in nodes.items()}
    children = np.array([splits["yes"], splits["no"]], dtype=float)
    in_order = np.arange(1, 2 * size + 2)
    if not (
        np.array_equal(nodes["node"], in_order)
        and np.array_equal(np.sort(children, axis=None), in_order[1:])
        and (children > splits["node"]).all()
    ):
        raise ValueError(f'the nodes of "{tree.name}" are not a tree')
    codes = [int(value.removeprefix("leaf ")) for value in nodes["value"][size:]]
    if sorted(codes) != list(range(1, size + 2)):
        raise ValueError(f'the leaves of "{tree.name}" are not each named once')
    yes, no = np.append(np.arange(size), np.negative(codes))[children.astype(int) - 1].tolist()
    cuts = splits["below"].clip(-ANY_NUMBER, ANY_NUMBER).tolist()
    tests = [
        cut if not np.isnan(cut) else tuple(among) if np.iterable(among) else ()
        for cut, among in zip(cuts, splits["among"])
    ]
    passes, saw = (splits[name].astype(bool).tolist() for name in ("missing_passes", "saw_missing"))
    made = map(Split, splits["column_name"], tests, passes, yes, no, saw)
    return replace(tree, splits=tuple(made))
