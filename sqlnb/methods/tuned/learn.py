"""Choose a tuned model's structure from a sample: its features, their smoothing and weights."""

import hashlib
import heapq
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sqlnb.core.specs import Binned, Feature, Grouped
from sqlnb.features.sample import Sample
from sqlnb.methods.tuned.evidence import Smoothing
from sqlnb.methods.tuned.rows import Rows, Term
from sqlnb.methods.tuned.search import SHORTLIST, Search
from sqlnb.methods.tuned.views import coarse_views, main_view
from sqlnb.methods.tuned.weights import Blend

MOST_COLUMNS = 200  # the strongest are kept
MOST_ADDED = 80  # interactions, and second views of a column
MOST_EVIDENCE = 60_000_000  # features x classes x rows held at once, at 4 bytes each


@dataclass(frozen=True)
class Tuning:
    """A class's score is `ln(prior) + offset + sum(weight * evidence)`, over the features."""

    features: tuple[Feature, ...]
    weights: tuple[float, ...]  # by feature, all positive
    smoothing: tuple[Smoothing, ...]  # by feature
    offsets: tuple[float, ...]  # by class


def tune(sample: Sample, candidates: Sequence[Feature], seed: int) -> Tuning:
    """Choose features and weights that minimise the sample's leave-one-out log loss.

    There is one candidate a column. A `Binned` without cuts is a number to be cut here, a
    `Binned` with cuts keeps them, a `Categorical` may be grouped, and a `Bag` is used whole.
    """
    if not candidates or len(set(sample.labels.tolist())) < 2:
        return Tuning((), (), (), (0.0,) * sample.classes)
    candidates = sorted(candidates, key=lambda feature: feature.name)
    most_terms = min(len(candidates), MOST_COLUMNS) + MOST_ADDED
    rows = Rows(
        sample, candidates, MOST_EVIDENCE // ((most_terms + SHORTLIST) * sample.classes), seed
    )
    blend = Blend(rows)
    spread = 1.5 * rows.effective**-0.4  # more rows need less help from neighbouring ranges

    columns = heapq.nlargest(
        MOST_COLUMNS, _main_terms(rows, blend, candidates, spread), key=lambda column: column[0]
    )
    tried = len(columns) if len(columns) < MOST_COLUMNS else len(candidates)
    if useful := _beyond_chance([gain for gain, _, _ in columns], tried):
        blend.add([term for _, _, term in columns[:useful]], main=True)
    # A column that is useless alone may still matter in a pair.
    views = [coarse_views(rows, candidate) for _, candidate, _ in columns]
    Search(rows, [column for column in views if column], spread, seed).grow(blend, most_terms)

    return Tuning(
        features=_named(blend, candidates),
        weights=tuple(blend.weights.tolist()),
        smoothing=tuple(
            term.smoothing._replace(pseudo_weight=term.smoothing.pseudo_weight * rows.unit)
            for term in blend.terms
        ),
        offsets=tuple(blend.offsets.tolist()),
    )


def _main_terms(
    rows: Rows, blend: Blend, candidates: Sequence[Feature], spread: float
) -> Iterator[tuple[float, Feature, Term]]:
    """Each distinct column with its best smoothing, and the loss that it saves alone."""
    seen = set()
    for candidate in candidates:
        view = main_view(rows, candidate)
        # Numbering categories by first appearance makes a copy in other units or words look alike.
        pattern = pd.factorize(view.codes)[0]
        if view.owners is not None:
            pattern = np.append(pattern, view.owners)
        key = candidate.kind, hashlib.sha256(pattern.tobytes()).digest()
        if key in seen or not pattern.any():
            continue
        seen.add(key)
        terms = (rows.term(view, smoothing) for smoothing in _smoothings(candidate, spread))
        gain, term = max(((blend.gain_alone(term), term) for term in terms), key=lambda x: x[0])
        yield gain, candidate, term


def _smoothings(candidate: Feature, spread: float) -> list[Smoothing]:
    if not isinstance(candidate, Binned):
        return [Smoothing(pseudo_weight) for pseudo_weight in (0.3, 1.0, 4.0, 16.0)]
    choices = (1.0, 0.5), (1.0, 1.3), (1.0, 3.3), (8.0, 1.3)
    return [Smoothing(pseudo_weight, times * spread) for pseudo_weight, times in choices]


def _beyond_chance(gains: Sequence[float], tried: int) -> int:
    """How many of these falling gains to trust, by the Benjamini-Hochberg rule.

    A useless column gains more than g with a chance below about exp(-g).
    """
    ranked = enumerate(gains, start=1)
    return max((rank for rank, gain in ranked if gain > 0.5 + math.log(tried / rank)), default=0)


def _named(blend: Blend, candidates: Sequence[Feature]) -> tuple[Feature, ...]:
    """Main features keep their candidates' names, and added ones get names that are free."""
    features = [term.feature for term in blend.terms]
    taken = {candidate.name.casefold() for candidate in candidates}
    for position in range(blend.mains, len(features)):
        feature = features[position]
        stem = feature.name
        if isinstance(feature, Binned):
            stem += f" ({len(feature.cuts) + 1} ranges)" if feature.cuts else " (missing or not)"
        elif isinstance(feature, Grouped):
            stem += " (grouped)"
        name, copy = stem, 1
        while name.casefold() in taken:
            copy += 1
            name = f"{stem} ({copy})"
        taken.add(name.casefold())
        features[position] = replace(feature, name=name)
    return tuple(features)
