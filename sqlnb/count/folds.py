"""From the counts of each fold to the counts of each fold's training rows."""

from collections.abc import Callable, Iterator

import pandas as pd

from sqlnb.core.tally import CLASSES, COUNTS, MOMENTS, pool
from sqlnb.count.scan import Counted

CELLS_AT_ONCE = 200_000

Combine = Callable[[pd.DataFrame], pd.DataFrame]


def training_counts(counted: Counted, last: int, only_earlier: bool) -> Iterator[Counted]:
    """For each fold from 1 to `last`, the sum of the other folds, or of the earlier ones.

    They come a few folds at a time, in order, each under the number of the fold that it leaves out.
    """
    parts = [
        _Part(counted.classes, CLASSES, _added, last, only_earlier),
        _Part(counted.counts, COUNTS, _added, last, only_earlier),
        _Part(counted.moments, MOMENTS, _pooled, last, only_earlier),
    ]
    step = max(CELLS_AT_ONCE // sum(len(part.keys) for part in parts), 1)
    for first in range(1, last + 1, step):
        classes, counts, moments = (
            part.named(first, min(first + step - 1, last)) for part in parts
        )
        yield Counted(classes, counts, moments, 0)


class _Part:
    """One frame of a tally, with its keys numbered so that adding is quick."""

    def __init__(
        self, frame: pd.DataFrame, columns: list[str], combine: Combine, last: int, earlier: bool
    ) -> None:
        names = columns[: columns.index("n")]
        amounts = columns[columns.index("n") :]
        frame = frame[frame["fold"] >= 0]
        self.keys = frame[names].drop_duplicates(ignore_index=True)
        numbered = frame[["fold", *amounts]].assign(key=frame.groupby(names, sort=False).ngroup())
        self.sums = _all_but_each(combine(numbered), combine, last, earlier)

    def named(self, first: int, last: int) -> pd.DataFrame:
        sums = self.sums[self.sums["fold"].between(first, last)].reset_index(drop=True)
        keys = self.keys.take(sums.pop("key").to_numpy(int)).reset_index(drop=True)
        return pd.concat([keys, sums], axis=1)


def _all_but_each(folds: pd.DataFrame, combine: Combine, last: int, earlier: bool) -> pd.DataFrame:
    """Subtracting a fold from the whole is inexact, and adding up all the others is quadratic.

    So folds are paired: all but a fold is all but its pair, plus its partner in that pair.
    """
    if last == 0:
        return folds[:0]
    pairs = combine(folds.assign(fold=folds["fold"] // 2))
    outside = _all_but_each(pairs, combine, last // 2, earlier)
    inherited = [outside.assign(fold=2 * outside["fold"] + side) for side in (0, 1)]
    partners = folds[folds["fold"] % 2 == 0] if earlier else folds
    others = pd.concat([*inherited, partners.assign(fold=partners["fold"].to_numpy() ^ 1)])
    return combine(others[others["fold"] <= last])


def _added(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.groupby(["fold", "key"], as_index=False, sort=False).sum()


def _pooled(frame: pd.DataFrame) -> pd.DataFrame:
    return pool(frame, ("fold", "key"))
