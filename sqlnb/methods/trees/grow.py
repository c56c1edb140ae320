"""Growing a tree, or a forest, one level at a time from GROUP BY counts."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from sqlnb.core import limits, specs
from sqlnb.core.options import Options
from sqlnb.core.specs import Split, Tree
from sqlnb.core.structure import Choice, Structure
from sqlnb.count.scan import Counted, check_readable, class_sizes, count
from sqlnb.errors import DataError, OptionError
from sqlnb.features.sample import stratified_sample
from sqlnb.methods.trees.ladders import Ladder, ladder
from sqlnb.methods.trees.nursery import Nursery, nursery
from sqlnb.methods.trees.splits import Cells, Search, cells_of, changes
from sqlnb.sources import Source, in_duckdb

DEEPEST = 64
SMALL_TABLE, MOST_LEAVES = 20_000, 5_000  # past the one, leaves are large enough for the other
ROWS_AT_ONCE = 4_000_000  # rows x trees in one scan


@dataclass
class Sapling:
    """A tree as it grows."""

    splits: list[Split] = field(default_factory=list)
    leaves: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list)  # rows and weights


@dataclass(frozen=True)
class Bud:
    """A node that may yet be split, and the branch that leads to it."""

    tree: Sapling
    depth: int = 0
    parent: int | None = None
    is_yes: bool = True
    is_retry: bool = False  # none of the features that it drew could split it

    def become(self, branch: int) -> None:
        if self.parent is not None:
            split = self.tree.splits[self.parent]
            changed = split._replace(yes=branch) if self.is_yes else split._replace(no=branch)
            self.tree.splits[self.parent] = changed

    def become_leaf(self, rows: np.ndarray, weights: np.ndarray) -> None:
        self.tree.leaves.append((rows, weights))
        self.become(-len(self.tree.leaves))


def grow_model(source: Source, structure: Structure, options: Options) -> tuple[Structure, Counted]:
    saplings, classes = grow(source, structure, options)
    names = [f"tree {number}" for number in range(1, len(saplings) + 1)]
    trees = [Tree(name, tuple(grown.splits)) for name, grown in zip(names, saplings)]
    used = {column for tree in trees for column in tree.columns}
    notes = [
        choice
        if choice.name in used or choice.kind is None
        else Choice(choice.name, None, "no split uses it")
        for choice in structure.choices
    ]
    notes += [Choice(tree.name, tree.kind, f"{len(tree.splits) + 1:,} leaves") for tree in trees]
    counted = count(source, structure.with_features(()), options.sample_weight)
    leaves = pd.concat(_leaf_counts(tree, grown, classes) for tree, grown in zip(trees, saplings))
    return structure.with_features(trees, choices=tuple(notes)), replace(counted, counts=leaves)


def _leaf_counts(tree: Tree, grown: Sapling, classes: list[str]) -> pd.DataFrame:
    rows, weights = (np.array(part) for part in zip(*grown.leaves))
    leaf, klass = np.nonzero(rows)
    names = {
        "value": np.array(tree.values, dtype=object)[leaf],
        "class": np.array(classes, dtype=object)[klass],
    }
    return pd.DataFrame(
        {
            "fold": 0,
            "feature": tree.name,
            **names,
            "n": rows[leaf, klass],
            "weight": weights[leaf, klass],
        }
    )


def grow(source: Source, structure: Structure, options: Options) -> tuple[list[Sapling], list[str]]:
    """The trees, and the classes in the order of their leaves' counts."""
    source = in_duckdb(source, "Growing trees")
    for feature in structure.features:
        if isinstance(feature, specs.Bag):
            raise OptionError(
                f'A tree cannot split on "{feature.name}", of kind {feature.kind}. Leave it out.'
            )
    if not structure.features:
        raise DataError(f"There is no usable column for a tree in {source.header.description}.")
    sizes = class_sizes(source, structure, options.sample_weight)
    check_readable(source, structure)
    sample = stratified_sample(source, structure, sizes, options.sample_weight, options.seed)
    # In order of name, so that ties between columns do not depend on the table's layout.
    ladders = [
        ladder(feature, sample) for feature in sorted(structure.features, key=lambda f: f.name)
    ]
    rows = sum(sizes.values())
    least_rows = options.min_samples_leaf or (
        1 if rows <= SMALL_TABLE else math.ceil(rows / MOST_LEAVES)
    )
    saplings = [Sapling() for _ in range(options.n_trees if options.method == "forest" else 1)]
    with nursery(source, structure, ladders, list(sizes), options.sample_weight) as ground:
        grower = Grower(ground, ladders, len(sizes), options, least_rows)
        if options.method != "forest":
            ground.plant_tree()
            grower.grow(saplings)
        else:
            together = max(ROWS_AT_ONCE // rows, 1)
            for first in range(0, len(saplings), together):
                ground.plant_forest(first, len(saplings[first : first + together]), options.seed)
                grower.grow(saplings[first : first + together])
    return [grown for grown in saplings if grown.leaves], list(
        sizes
    )  # a tiny table's bag can be empty


class Grower:
    def __init__(
        self,
        ground: Nursery,
        ladders: list[Ladder],
        classes: int,
        options: Options,
        least_rows: int,
    ) -> None:
        self.ground, self.ladders, self.classes, self.options = ground, ladders, classes, options
        self.least_rows, self.random, self.splits = (
            least_rows,
            np.random.default_rng(options.seed),
            0,
        )
        self.is_ordered = np.array([ladder.is_ordered for ladder in ladders])
        self.missing = np.array([ladder.missing for ladder in ladders])
        self.draws = min(options.max_features or math.isqrt(len(ladders)), len(ladders))

    def grow(self, saplings: list[Sapling]) -> None:
        buds = list(map(Bud, saplings))
        while buds:
            drawn, preference = self._draw(buds)
            level = _Level()
            for cells in cells_of(self.ground.count(drawn), self.classes):
                self._split(cells, buds, preference, level)
            limits.check_splits(self.splits)
            if buds := level.buds:
                self.ground.descend(*level.frames())

    def _draw(self, buds: list[Bud]) -> tuple[pd.DataFrame | None, np.ndarray]:
        """The features that each node tries, and its order of preference among them all."""
        shape = (len(buds), len(self.ladders))
        if self.options.method != "forest":
            return None, np.broadcast_to(np.arange(shape[1]), shape)
        preference = self.random.permuted(
            np.broadcast_to(np.arange(shape[1], dtype=np.int16), shape), axis=1
        )
        retries = np.array([bud.is_retry for bud in buds])
        node, feature = np.nonzero((preference < self.draws) | retries[:, None])
        return pd.DataFrame({"node": node, "feature": feature}, dtype="int32"), preference

    def _split(
        self, cells: Cells, buds: list[Bud], preference: np.ndarray, level: "_Level"
    ) -> None:
        search = Search(
            cells, self.is_ordered, self.missing, self.options.criterion, self.least_rows
        )
        node, feature = cells.node[cells.starts], cells.feature[cells.starts]
        # A node that is trying again takes the first feature that can split it, not the best.
        is_retry = np.array([bud.is_retry for bud in buds])[node]
        cost = np.where(is_retry & np.isfinite(search.cost), 0, search.cost)
        order = np.lexsort((preference[node, feature], cost, node))
        best = order[changes(node[order])]
        sides = [
            [
                np.add.reduceat(counts * side[:, None], cells.starts)[best]
                for counts in (cells.rows, cells.weights)
            ]
            for side in (search.yes, ~search.yes)
        ]
        whole = [yes + no for yes, no in zip(*sides)]
        can_grow = [self._can_grow(rows).tolist() for rows in (sides[0][0], sides[1][0], whole[0])]
        is_larger = (sides[0][1].sum(axis=1) > sides[1][1].sum(axis=1) * (1 + 1e-12)).tolist()
        for place, segment in enumerate(best.tolist()):
            bud, own = (
                buds[node[segment]],
                slice(cells.starts[segment], cells.starts[segment] + cells.sizes[segment]),
            )
            bins, goes_yes = cells.bin[own], search.yes[own]
            if not can_grow[2][place] or cost[segment] == np.inf:
                tried_all = (
                    self.options.method != "forest"
                    or bud.is_retry
                    or self.draws == len(self.ladders)
                )
                if tried_all or not can_grow[2][place]:
                    bud.become_leaf(whole[0][place], whole[1][place])
                else:
                    level.add(
                        replace(bud, is_retry=True), node[segment], feature[segment], bins.tolist()
                    )
                continue
            parts = bins[goes_yes].tolist(), bins[~goes_yes].tolist()
            split, swapped = self.ladders[feature[segment]].split(*parts, is_larger[place])
            bud.become(len(bud.tree.splits))
            bud.tree.splits.append(split)
            self.splits += 1
            for side, is_yes in enumerate((not swapped, swapped)):
                child = Bud(bud.tree, bud.depth + 1, len(bud.tree.splits) - 1, is_yes)
                if can_grow[side][place] and child.depth < (self.options.max_depth or DEEPEST):
                    level.add(child, node[segment], feature[segment], parts[side])
                else:
                    child.become_leaf(sides[side][0][place], sides[side][1][place])

    def _can_grow(self, rows: np.ndarray) -> np.ndarray:
        return ((rows > 0).sum(axis=1) > 1) & (rows.sum(axis=1) >= 2 * self.least_rows)


class _Level:
    """The next level's nodes, and the bins that lead to each."""

    def __init__(self) -> None:
        self.buds: list[Bud] = []
        self._questions: dict[int, int] = {}
        self._parents: list[int] = []
        self._bins: list[list[int]] = []

    def add(self, bud: Bud, parent: int, feature: int, bins: list[int]) -> None:
        self.buds.append(bud)
        self._questions[parent] = feature
        self._parents.append(parent)
        self._bins.append(bins)

    def frames(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        sizes = list(map(len, self._bins))
        routes = {
            "node": np.repeat(self._parents, sizes),
            "bin": np.concatenate(self._bins),
            "child": np.repeat(np.arange(len(sizes)), sizes),
        }
        questions = {"node": list(self._questions), "feature": list(self._questions.values())}
        return pd.DataFrame(questions, dtype="int32"), pd.DataFrame(routes, dtype="int32")
