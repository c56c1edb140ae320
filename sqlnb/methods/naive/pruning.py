"""Which of the mined rules become features."""

from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np

from sqlnb.methods.naive.mining import Items, Mined

LEAST_ALPHA = 1e-6  # without any smoothing, one row that is left out could cost infinitely much


def covering(ranked: Iterable[Mined], items: Items) -> Iterator[Mined]:
    """Each rule that is right about a row which no better rule that was kept covers (CBA)."""

    def bits(rows: np.ndarray) -> int:
        return int.from_bytes(np.packbits(rows).tobytes())

    @cache
    def rows_with(item: int) -> int:
        return bits(items.met[items.column_of[item]] == item)

    labels = items.sample.labels
    in_class = [bits(labels == klass) for klass in range(items.sample.classes)]
    uncovered = bits(np.ones(len(labels), dtype=bool))
    for rule in ranked:
        covered = uncovered
        for item in rule.items:
            covered &= rows_with(item)
        if covered & in_class[rule.klass]:
            yield rule
            uncovered &= ~covered
            if not uncovered:
                return


def improving(ranked: Iterable[Mined], items: Items, alpha: float) -> Iterator[Mined]:
    """Each rule that lowers the leave-one-out log loss of the columns and the rules before it.

    Naive Bayes counts a rule on top of the columns in it, so one that repeats them does harm.
    """
    model = _LeftOut(items, max(alpha, LEAST_ALPHA))
    scores = model.log_priors()
    for met in items.met:
        scores += model.evidence(met)
    loss = model.loss(scores)
    for rule in ranked:
        with_rule = scores + model.evidence(_truth(rule, items))
        if (new_loss := model.loss(with_rule)) < loss - 1e-9:
            scores = with_rule
            loss = new_loss
            yield rule


def _truth(rule: Mined, items: Items) -> np.ndarray:
    """1 where a rule holds, 0 where it does not, and -1 where a missing value leaves that open."""
    wanted = np.array(rule.items)
    met = items.met[items.column_of[wanted]]
    is_known = met >= 0
    fails = (is_known & (met != wanted[:, None])).any(axis=0)
    return np.where(fails, 0, np.where(is_known.all(axis=0), 1, -1))


class _LeftOut:
    """Naive Bayes scores, classes x rows, from counts that leave the row itself out."""

    def __init__(self, items: Items, alpha: float) -> None:
        sample = items.sample
        self.alpha = alpha
        self.classes = sample.classes
        self.labels = sample.labels
        self.weights = items.weights
        self.own_class = (sample.labels, np.arange(len(sample.labels)))
        self.own_weight = np.minimum(sample.weights, 1) * sample.expansion  # 3 is three rows

    def log_priors(self) -> np.ndarray:
        totals = np.bincount(self.labels, self.weights, self.classes)
        sizes = np.repeat(totals[:, None], len(self.labels), axis=1)
        sizes[self.own_class] -= self.own_weight
        return np.log(np.maximum(sizes, LEAST_ALPHA))

    def evidence(self, codes: np.ndarray) -> np.ndarray:
        """ln P(code | class), and 0 for the code -1."""
        is_known = codes >= 0
        size = codes.max(initial=0) + 1
        places = self.labels * size + np.maximum(codes, 0)
        weights = self.weights * is_known
        counts = np.bincount(places, weights, self.classes * size).reshape(self.classes, size)
        values = max(counts.any(axis=0).sum(), 1)
        totals = counts.sum(axis=1) + self.alpha * values
        logs = np.log((counts + self.alpha) / totals[:, None]).take(codes, axis=1)
        own = self.own_weight * is_known
        others = counts.ravel()[places] - own
        logs[self.own_class] = np.log((others + self.alpha) / (totals[self.labels] - own))
        return logs * is_known

    def loss(self, scores: np.ndarray) -> float:
        gaps = scores - scores.max(axis=0)
        losses = np.log(np.exp(gaps).sum(axis=0)) - gaps[self.own_class]
        return float(np.average(losses, weights=self.weights))
