"""Classification trees and random forests, grown from GROUP BY counts."""

import math
from dataclasses import replace

import pandas as pd

from sqlnb.core.options import ColumnUse, Options
from sqlnb.core.scorecard import Scorecard, Table, safe_log
from sqlnb.core.snapshot import Snapshot
from sqlnb.core.specs import Tree
from sqlnb.core.structure import Choice, Structure
from sqlnb.core.tally import CountTable
from sqlnb.count.scan import count
from sqlnb.methods.protocol import Chosen, Method, RuleCover
from sqlnb.methods.trees.build import leaf_counts
from sqlnb.methods.trees.grow import Growth, grow_trees
from sqlnb.methods.trees.paths import leaf_rules, leaf_weights
from sqlnb.methods.trees.splits import impurity
from sqlnb.sources import Source


class DecisionTree(Method):
    title = "a classification tree"
    options: tuple[str, ...] = ("criterion", "max_depth", "min_samples_leaf")
    not_additive_because = (
        "each split was chosen from the rows that reached it, so other rows would have grown "
        "other branches"
    )
    caveat = "Small leaves are too sure of themselves: raise min_samples_leaf."

    def column_use(self, options: Options) -> ColumnUse:
        return ColumnUse(cuts_numbers=True, reads_prose=False)

    def choose_structure(self, source: Source, surveyed: Structure, options: Options) -> Chosen:
        weight = options.sample_weight
        growth = self.growth(options, len(surveyed.features))
        grown, classes = grow_trees(source, surveyed, growth, weight)
        trees = [Tree(f"tree {number}", tree.splits) for number, tree in enumerate(grown, 1)]
        structure = surveyed.with_features(trees, choices=_choices(surveyed, trees))
        counted = count(source, surveyed.with_features(()), weight)
        return Chosen(structure, replace(counted, counts=leaf_counts(trees, grown, classes)))

    def growth(self, options: Options, features: int) -> Growth:
        return Growth(options.criterion, options.max_depth, options.min_samples_leaf, options.seed)

    def estimate(self, snapshot: Snapshot) -> Scorecard:
        """Each tree adds its leaf's share of each class, divided by the number of trees."""
        trees = _leaves(snapshot)
        terms, estimates = [], []
        for tree, leaves in trees:
            shares = leaves.weights / leaves.weights.sum(axis=1, keepdims=True)
            terms.append(Table.ignoring_unseen(tree, leaves.values, shares / len(trees)))
            of_class = leaves.weights / leaves.weights.sum(axis=0).clip(1e-300)
            estimates.append(Table.ignoring_unseen(tree, leaves.values, safe_log(of_class)))
        return replace(
            Scorecard.of_priors(snapshot),
            link="average",
            terms=tuple(terms),
            estimates=tuple(estimates),
        )

    def importance(self, card: Scorecard) -> dict[str, float]:
        """The Gini impurity that each column's splits remove."""
        forest = card.structure.forest
        mixed = impurity(forest.node_weights(leaf_weights(card.snapshot)).T, "gini")
        removed = mixed[: len(forest.splits)] - mixed[forest.children].sum(axis=0)
        return pd.Series(removed).groupby(forest.splits["column"], sort=False).sum().to_dict()

    def rules(self, snapshot: Snapshot) -> list[RuleCover]:
        [(tree, leaves)] = _leaves(snapshot)
        return [
            RuleCover(f"leaf {code}", text, leaves.weights[code - 1], tests)
            for code, text, tests in leaf_rules(tree)
        ]


class RandomForest(DecisionTree):
    title = "a random forest"
    resamples = True
    options = (*DecisionTree.options, "n_trees", "max_features")

    def growth(self, options: Options, features: int) -> Growth:
        """Each tree has its own sample of the rows, and each node its own of the features."""
        return replace(
            super().growth(options, features),
            bootstraps=options.n_trees,
            max_features=options.max_features or math.isqrt(features),
        )

    def rules(self, snapshot: Snapshot) -> list[RuleCover]:
        return []


def _choices(surveyed: Structure, trees: list[Tree]) -> tuple[Choice, ...]:
    used = {column for tree in trees for column in tree.columns}
    columns = [
        Choice(choice.name, None, "no split uses it")
        if choice.kind is not None and choice.name not in used
        else choice
        for choice in surveyed.choices
    ]
    sizes = [Choice(tree.name, tree.kind, f"{len(tree.splits) + 1:,} leaves") for tree in trees]
    return (*columns, *sizes)


def _leaves(snapshot: Snapshot) -> list[tuple[Tree, CountTable]]:
    trees = snapshot.structure.forest.trees
    return list(zip(trees, snapshot.tally.tables(trees, snapshot.classes).values()))
