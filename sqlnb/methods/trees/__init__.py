"""Classification trees and random forests, grown from GROUP BY counts."""

from dataclasses import replace

from sqlnb.core.options import ColumnUse, Options
from sqlnb.core.scorecard import Scorecard, Table, safe_log
from sqlnb.core.snapshot import Snapshot
from sqlnb.core.specs import Tree
from sqlnb.core.structure import Structure
from sqlnb.core.tally import CountTable
from sqlnb.methods.protocol import Chosen, Method, RuleCover
from sqlnb.methods.trees.grow import grow_model
from sqlnb.methods.trees.paths import leaf_rules, node_weights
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
        return Chosen(*grow_model(source, surveyed, options))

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
        amounts: dict[str, float] = {}
        for tree, leaves in _leaves(card.snapshot):
            left = impurity(node_weights(tree, leaves.weights), "gini")
            for position, split in enumerate(tree.splits):
                removed = left[position] - left[split.yes] - left[split.no]
                amounts[split.column] = amounts.get(split.column, 0) + removed
        return amounts

    def rules(self, snapshot: Snapshot) -> list[RuleCover]:
        [(tree, leaves)] = _leaves(snapshot)
        return [
            RuleCover(f"leaf {code}", text, leaves.weights[code - 1])
            for code, text in leaf_rules(tree)
        ]


class RandomForest(DecisionTree):
    title = "a random forest"
    options = (*DecisionTree.options, "n_trees", "max_features")

    def rules(self, snapshot: Snapshot) -> list[RuleCover]:
        return []


def _leaves(snapshot: Snapshot) -> list[tuple[Tree, CountTable]]:
    trees = [tree for tree in snapshot.structure.features if isinstance(tree, Tree)]
    return list(zip(trees, snapshot.tally.tables(trees, snapshot.classes).values()))
