"""A tree in words: its leaves as rules, and the path that explains a row."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sqlnb.core.snapshot import Snapshot
from sqlnb.core.specs import ANY_NUMBER, Condition, Split, Tree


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


def leaf_rules(tree: Tree) -> Iterator[tuple[int, str, list[Condition]]]:
    """Each leaf's code, the answers that lead to it and their tests, from left to right."""
    pending: list[tuple[int, dict[Any, tuple[Split, bool]]]] = [(0 if tree.splits else -1, {})]
    while pending:
        node, answers = pending.pop()
        if node < 0:
            text = " and ".join(answer(*given) for given in answers.values()) or "always"
            yield -node, text, [split.condition for split, _ in answers.values()]
            continue
        split = tree.splits[node]
        for passed, branch in ((False, split.no), (True, split.yes)):
            # A later answer of the same form says more, and takes the earlier one's place.
            narrows = passed or not isinstance(split.test, tuple)
            is_plain = narrows and split.test not in (ANY_NUMBER, ()) and not split.saw_missing
            key = (split.column, passed) if is_plain else node
            pending.append((branch, answers | {key: (split, passed)}))


def leaf_weights(snapshot: Snapshot) -> np.ndarray:
    """Leaves x classes, for each tree in turn."""
    tables = snapshot.tally.tables(snapshot.structure.forest.trees, snapshot.classes)
    return np.vstack([table.weights for table in tables.values()])
