"""The sample as the learner sees it, and each row's evidence from the other rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sqlnb.core.specs import Bag, Feature
from sqlnb.features.sample import Sample
from sqlnb.methods.tuned.evidence import Smoothing, held_out_evidence

MOST_COPIES = 30_000  # the rows that a frequency table is spread back into


@dataclass(frozen=True)
class Encoded:
    """A feature, and the category of each row; or, for a bag, of each distinct token of a row."""

    feature: Feature
    codes: np.ndarray
    categories: int
    owners: np.ndarray | None = None  # for a bag: each token's row, and how often it occurs there
    repeats: np.ndarray | None = None


@dataclass(frozen=True)
class Term:
    """A feature with its leave-one-out evidence, as (classes x scored rows)."""

    feature: Feature
    smoothing: Smoothing
    evidence: np.ndarray


class Rows:
    """The rows in a seeded order that depends only on their contents.

    All of them are counted, but only the first `scored` are given evidence, to bound memory.
    """

    def __init__(self, sample: Sample, candidates: Sequence[Feature], scored: int, seed: int):
        self.sample, self.classes = sample, sample.classes
        digest = _digest(sample, candidates)
        copies = _copies(sample, digest)
        by_content = np.lexsort((sample.expansion, sample.weights, sample.labels, digest))
        random = np.random.default_rng(abs(seed))
        self.order = random.permutation(np.repeat(by_content, copies[by_content]))
        self.labels = sample.labels[self.order].astype(np.intp)
        self.scored = min(scored, len(self.labels))

        # Evidence compares a category's frequency between classes, so it does not change when a
        # whole class is over-represented. Expansion is applied within classes only, and the extra
        # rows of a rare class keep their full say.
        given = (sample.weights / copies)[self.order]
        weights = given * sample.expansion[self.order]
        weights *= self.by_class(given)[self.labels] / self.by_class(weights)[self.labels]
        # In this unit the weights sum to Kish's effective number of rows, whatever their scale.
        self.unit = float(np.average(weights, weights=weights / weights.max()))
        self.weights = weights / self.unit
        self.class_weights = self.by_class(self.weights)
        self.effective = float(self.weights.sum())
        self._squares = None if np.ptp(self.weights) < 1e-9 else self.weights**2
        self._own = self.labels[: self.scored] * self.scored + np.arange(self.scored)

    def column(self, feature: Feature) -> np.ndarray:
        return self.sample.frame[feature.name].to_numpy()[self.order]

    def by_class(self, weights: np.ndarray) -> np.ndarray:
        return np.bincount(self.labels, weights, self.classes)

    def count(self, codes: np.ndarray, categories: int) -> np.ndarray:
        """Summed weights, as (categories x classes)."""
        return self._sum(
            codes.astype(np.intp) * self.classes + self.labels, self.weights, categories
        )

    def term(self, encoded: Encoded, smoothing: Smoothing) -> Term:
        """Score each row by counts that leave it out, so that the weights see honest evidence."""
        if encoded.owners is not None:
            return self._bag_term(encoded, smoothing)
        codes = encoded.codes.astype(np.intp, copy=False)
        cells = codes * self.classes + self.labels
        counts = squares = self._sum(cells, self.weights, encoded.categories)
        if self._squares is not None:
            squares = self._sum(cells, self._squares, encoded.categories)
        tables = held_out_evidence(encoded.feature, counts, squares, self.class_weights, smoothing)
        others, own = tables.astype(np.float32)
        evidence = np.take(others.T, codes[: self.scored], axis=1)
        evidence.reshape(-1)[self._own] = own.take(cells[: self.scored])
        return Term(encoded.feature, smoothing, evidence)

    def _bag_term(self, encoded: Encoded, smoothing: Smoothing) -> Term:
        codes, owners, repeats = encoded.codes, encoded.owners, encoded.repeats
        assert owners is not None and repeats is not None
        labels, weights = self.labels[owners], self.weights[owners] * repeats
        cells = codes * self.classes + labels
        counts, squares = (self._sum(cells, weights**power, encoded.categories) for power in (1, 2))
        others, own = held_out_evidence(
            encoded.feature, counts, squares, self.class_weights, smoothing
        )

        def by_row(tokens: np.ndarray) -> np.ndarray:
            return np.bincount(owners, tokens * repeats, self.scored)[: self.scored]

        evidence = np.array([by_row(column[codes]) for column in others.T], dtype=np.float32)
        evidence.reshape(-1)[self._own] = by_row(own.take(cells))
        return Term(encoded.feature, smoothing, evidence)

    def _sum(self, cells: np.ndarray, weights: np.ndarray, categories: int) -> np.ndarray:
        sums = np.bincount(cells, weights, categories * self.classes)
        return sums.astype(float, copy=False).reshape(categories, self.classes)


def _digest(sample: Sample, candidates: Sequence[Feature]) -> np.ndarray:
    """A hash of each row's features."""
    digest = np.zeros(len(sample.labels), dtype=np.uint64)
    for feature in candidates:
        column = sample.frame[feature.name]
        if isinstance(feature, Bag):
            column = column.map(lambda tokens: " ".join(map(str, tokens)), na_action="ignore")
        digest = digest * np.uint64(1_000_003) + pd.util.hash_array(column.to_numpy())
    return digest


def _copies(sample: Sample, digest: np.ndarray) -> np.ndarray:
    """How many observations each row holds: one, unless the sample is a frequency table.

    Leaving out a whole row of such a table would leave out every observation like it. Its mark is
    whole weights, on rows that often share their features but never their label as well.
    """
    shared = len(digest) - len(pd.unique(digest))
    repeated = len(digest) - len(pd.unique(digest + sample.labels.astype(np.uint64)))
    if repeated or shared < max(2, len(digest) / 20) or (sample.weights % 1).any():
        return np.ones(len(digest), dtype=np.intp)
    return np.ceil(sample.weights * min(1, MOST_COPIES / sample.weights.sum())).astype(np.intp)
