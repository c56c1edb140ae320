"""The sample as the tuner sees it, and each row's evidence from the other rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from sqlnb.core.specs import Feature
from sqlnb.core.tally import CountTable
from sqlnb.features.fingerprints import row_hashes
from sqlnb.features.sample import Sample
from sqlnb.methods.tuned.evidence import Counts, Smoothing, cross_parts, evidence
from sqlnb.methods.tuned.groups import deal, design_effect

MOST_COPIES = 30_000  # the rows that a frequency table is spread back into
GROUP_FOLDS = 10
# This share of the scored rows is taken to have a new value wherever that may happen, so that the
# other terms learn to do without what only a known date or case can say.
FUTURE = 0.1


@dataclass(frozen=True, eq=False)
class View:
    """A feature, and the category of each row; or, for a bag, of each distinct token of a row."""

    feature: Feature
    codes: np.ndarray
    categories: int
    names: Callable[[], Sequence[str] | np.ndarray]  # of the categories, as in the counts
    may_be_new: bool = False  # whether later rows may well have only new values, as of dates
    parts: Sequence[np.ndarray] = ()  # for a cross: each category's code in each part
    tokens: Any = None  # for a bag: how often each occurs, as sparse rows x categories


@dataclass(frozen=True, eq=False)
class Term:
    """A view of the scored rows with one smoothing, and its held-out evidence."""

    view: View
    counts: Counts
    smoothing: Smoothing
    evidence: np.ndarray  # for each class but the first, against the first; by scored row
    scores: float  # about how many the model would store for it, over the whole source
    share: float = 0.0  # how much of a column it stands for; 0 if it was added
    floor: float = 0.0  # its least weight


class Rows:
    """The rows, in a seeded order that depends only on what they hold.

    All of them are counted. The first `scored`, among which rare classes have more than their
    share, are given evidence. That leaves out the row itself, or else its whole group.
    """

    def __init__(
        self, sample: Sample, digest: np.ndarray, groups: np.ndarray | None, scored: int, seed: int
    ) -> None:
        self.classes = sample.classes
        copies = _copies(sample, digest)
        contents = digest if groups is None else digest + groups.astype(np.uint64)
        self.order = _shuffled(sample, contents, copies, scored, seed)
        self.labels = sample.labels[self.order].astype(np.intp)
        self.scored = min(scored, len(self.labels))

        weights = (sample.weights / copies)[self.order]
        # In this unit the weights sum to the effective number of rows, whatever their scale.
        self.unit = float(np.average(weights, weights=weights / weights.max()))
        self.folds = None
        if groups is not None:
            self.unit *= design_effect(groups, sample.labels)
            self.folds = deal(groups[self.order], self.labels, GROUP_FOLDS)
        self.weights = weights / self.unit
        self.effective = float(self.weights.sum())
        self.spread = 2 * self.effective**-0.4  # more rows need less help from neighbouring ranges
        self._expansion = float(sample.expansion.mean())
        self.source_size = float(sample.expansion.sum())
        self._are_equal = np.ptp(self.weights) < 1e-9
        self._own = self.labels[: self.scored] * self.scored + np.arange(self.scored)

        self._layers = 1 if self.folds is None else GROUP_FOLDS
        self._strata = (
            self.labels if self.folds is None else self.folds * self.classes + self.labels
        )
        self._class_weights = self._sum(self._strata, 1, self.weights)

    def count(self, codes: np.ndarray, categories: int) -> np.ndarray:
        """Summed weights, as categories x classes."""
        cells = codes.astype(np.intp) * self.classes + self.labels
        sums = np.bincount(cells, self.weights, categories * self.classes)
        return sums.reshape(categories, self.classes)

    def terms(self, view: View, *smoothings: Smoothing) -> list[Term]:
        counts = self._counts(view)
        # Each category that was seen once stands for more in the rows that were not sampled.
        is_rare = counts.weights[0].sum(axis=0) < 1.5 * self.weights[0]
        unseen = 0 if view.feature.shape == "coded" else is_rare.sum() * (self._expansion - 1)
        scores = (view.categories + unseen) * self.classes
        if view.tokens is None:
            view = replace(view, codes=view.codes[: self.scored].astype(np.intp))
        return [
            Term(view, counts, smoothing, self._evidence(view, counts, smoothing), scores)
            for smoothing in smoothings
        ]

    def recounted(self, term: Term, table: CountTable, class_weights: np.ndarray) -> Term:
        """The term with the whole source's counts, which leave out a row as the sample's did."""
        view, counts = term.view, term.counts
        # The view's own categories come first. Any that the source lacks have no weight.
        places = pd.Index(table.values).get_indexer(view.names())
        order = np.append(places, np.setdiff1d(np.arange(len(table.values)), places))
        weights = np.vstack([table.weights, np.zeros(self.classes)])[order].T / self.unit

        def widened(taken: np.ndarray) -> np.ndarray:
            others = (len(order) - view.categories) * (taken.shape[2] > 1)
            return np.pad(taken, [(0, 0), (0, 0), (0, others)])

        counts = Counts(
            weights[None].astype(np.float32),
            (class_weights / self.unit)[None, :, None].astype(np.float32),
            widened(counts.from_class),
            widened(counts.from_category),
            [part.places for part in cross_parts(view.feature, table.values[order])],
        )
        return replace(term, counts=counts, evidence=self._evidence(view, counts, term.smoothing))

    def _counts(self, view: View) -> Counts:
        """A view's counts, with a layer for each way of leaving rows out."""
        strata, weights = self._strata, self.weights
        if view.tokens is not None:
            lengths = np.diff(view.tokens.indptr)
            strata, weights = strata.repeat(lengths), weights.repeat(lengths) * view.tokens.data
        is_even = self._are_equal and view.tokens is None
        cells = strata * view.categories
        cells += view.codes
        table = self._sum(cells, view.categories, None if is_even else weights)
        none = np.zeros((1, 1, 1), dtype=np.float32)
        if self.folds is not None:
            others, classes = (sums.sum(axis=0) - sums for sums in (table, self._class_weights))
            return Counts(others, classes, none, none, view.parts)
        # A row is taken to have the typical weight of its category and class. That is exact for
        # equal weights, and for a row that is alone there.
        own = anyone = none + np.float32(self.weights[0])
        if not is_even:
            squares = self._sum(cells, view.categories, weights**2)
            own = squares / (table + 1e-30)
            anyone = squares.sum(axis=1, keepdims=True) / (table.sum(axis=1, keepdims=True) + 1e-30)
        from_class = np.concatenate([np.zeros_like(own), own])  # other classes, then its own
        return Counts(table, self._class_weights, from_class, anyone, view.parts)

    def _evidence(self, view: View, counts: Counts, smoothing: Smoothing) -> np.ndarray:
        tables = evidence(view.feature, counts, smoothing).astype(np.float32, copy=False)
        if view.feature.min_rows > 1:  # as in the model, judged by the rows that are not left out
            others = counts.weights.sum(axis=1, keepdims=True) - counts.from_category
            tables *= others > (view.feature.min_rows - 0.5) * np.median(self.weights)
        if view.tokens is not None:
            found = self._summed(view.tokens[: self.scored], tables[:, :, : view.categories])
        elif self.folds is not None:
            found = tables[self.folds[: self.scored], :, view.codes].T
        else:
            found = tables[0].take(view.codes, axis=1)
            own = tables[1].take(self.labels[: self.scored] * tables.shape[2] + view.codes)
            found.reshape(-1)[self._own] = own
        if view.may_be_new and not smoothing.is_line:
            found[:, :: round(1 / FUTURE)] = 0
        return np.subtract(found[1:], found[0], order="C")

    def _summed(self, tokens: Any, tables: np.ndarray) -> np.ndarray:
        by_layer = np.array([(tokens @ table.T).T for table in tables])
        if self.folds is not None:
            return by_layer[self.folds[: self.scored], :, np.arange(self.scored)].T
        is_own = np.arange(self.classes)[:, None] == self.labels[: self.scored]
        return np.where(is_own, by_layer[1], by_layer[0])

    def _sum(self, cells: np.ndarray, categories: int, weights: np.ndarray | None) -> np.ndarray:
        """Layers x classes x categories. Without `weights`, all rows weigh the same."""
        sums = np.bincount(cells, weights, self._layers * self.classes * categories)
        table = sums.astype(np.float32).reshape(self._layers, self.classes, categories)
        return table * np.float32(self.weights[0]) if weights is None else table


def _shuffled(
    sample: Sample, digest: np.ndarray, copies: np.ndarray, scored: int, seed: int
) -> np.ndarray:
    whole_rows = row_hashes([digest, sample.labels, sample.weights], len(digest))
    by_content = np.argsort(whole_rows)
    order = np.random.default_rng(seed).permutation(np.repeat(by_content, copies[by_content]))
    if len(order) <= scored:
        return order
    labels = sample.labels[order]
    sizes = np.bincount(labels, minlength=sample.classes)
    rates = np.maximum(1 / len(order), 1 / (5 * sample.classes) / sizes.clip(min=1))
    turns = np.arange(len(order)) / rates[labels]
    return order[np.argsort(turns, kind="stable")]


def _copies(sample: Sample, digest: np.ndarray) -> np.ndarray:
    """How many observations each row holds: one, unless the sample is a frequency table.

    Leaving out a whole row of such a table would leave out every observation like it. Its mark is
    whole weights, on rows that often share their features but never their label as well.
    """
    ones = np.ones(len(digest), dtype=np.intp)
    if (sample.weights == 1).all() or (sample.weights % 1).any():
        return ones
    shared = len(digest) - len(pd.unique(digest))
    repeated = len(digest) - len(pd.unique(digest + sample.labels.astype(np.uint64)))
    if repeated or shared < max(2, len(digest) / 20):
        return ones
    return np.ceil(sample.weights * min(1, MOST_COPIES / sample.weights.sum())).astype(np.intp)
