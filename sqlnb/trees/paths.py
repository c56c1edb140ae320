"""A tree in words: its leaves as rules, and the path that explains a row."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sqlnb.counting.snapshot import Snapshot
from sqlnb.features.specs import Condition, Split, Tree
from sqlnb.scoring.terms import Terms

ANY_NUMBER = 1e100  # a cut that every finite number is below, to part them from missing values


def answer(split: Split, passed: bool) -> str:
    """What is known of the rows on one side of a split."""
    name, test = split.column, split.test
    if test in (ANY_NUMBER, ()):
        return f"{name} is missing" if passed == split.missing_passes else f"{name} is known"
    if passed:
        text = str(split.condition)
    elif isinstance(test, tuple):
        text = f"{name} != {test[0]}" if len(test) == 1 else f"{name} not in ({', '.join(test)})"
    else:
        text = str(Condition(name, lower=test))
    return f"({text} or missing)" if passed == split.missing_passes and split.saw_missing else text


def leaf_rules(tree: Tree) -> Iterator[tuple[int, str]]:
    """Each leaf's code and the answers that lead to it, from left to right."""
    pending: list[tuple[int, dict[Any, str]]] = [(0 if tree.splits else -1, {})]
    while pending:
        node, answers = pending.pop()
        if node < 0:
            yield -node, " and ".join(answers.values()) or "always"
            continue
        split = tree.splits[node]
        for passed, branch in ((False, split.no), (True, split.yes)):
            # A later answer of the same form says more, and takes the earlier one's place.
            narrows = passed or not isinstance(split.test, tuple)
            is_plain = narrows and split.test not in (ANY_NUMBER, ()) and not split.saw_missing
            key = (split.column, passed) if is_plain else node
            pending.append((branch, answers | {key: answer(split, passed)}))


def node_weights(tree: Tree, leaves: np.ndarray) -> np.ndarray:
    """Class weights at the splits, then at the leaves in reverse, so a branch indexes it."""
    weights = np.vstack([np.zeros((len(tree.splits), leaves.shape[1])), leaves[::-1]])
    for position, split in reversed(list(enumerate(tree.splits))):
        weights[position] = weights[split.yes] + weights[split.no]
    return weights


def path_values(snapshot: Snapshot, terms: Terms) -> dict[str, Any]:
    """What trees/explain.sql needs: every tree's nodes, numbered through from 1."""
    trees = [tree for tree in snapshot.structure.features if isinstance(tree, Tree)]
    counts = snapshot.tally.tables(trees, snapshot.classes)
    parents: list[int] = []
    features: list[str] = []
    answers: list[str] = []
    shares, ends = [], []
    for tree in trees:
        weights, first = node_weights(tree, counts[tree.name].weights), len(parents) + 1
        shares.append(weights / weights.sum(axis=1, keepdims=True) / len(trees))
        reached_by = [(0, "(prior)", "")] * len(weights)
        for position, split in enumerate(tree.splits):
            for passed, branch in ((True, split.yes), (False, split.no)):
                text = answer(split, passed) if len(trees) == 1 else ""
                reached_by[branch] = (first + position, split.column, text)
        parents += [parent for parent, _, _ in reached_by]
        features += [feature for _, feature, _ in reached_by]
        answers += [text for _, _, text in reached_by]
        ends.append((len(parents) + 1, terms.places[tree.name]))
    read = terms.read
    return {
        "by_step": len(trees) == 1,
        "parents": parents,
        "features": features,
        "answers": answers,
        "shares": np.vstack(shares),
        "ends": ends,
        "readings": {c.name: read.name_of(c, read.reading(c)) for c in snapshot.structure.columns},
    }
