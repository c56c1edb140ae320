"""Choose a tuned model's structure from a sample: its features, their smoothing and weights."""

import hashlib
import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from sqlnb.features.sample import Sample
from sqlnb.features.specs import Bag, Binned, Feature, Grouped
from sqlnb.tuned.evidence import Smoothing
from sqlnb.tuned.rows import Rows, Term
from sqlnb.tuned.search import SHORTLIST, Search
from sqlnb.tuned.views import coarse_views, main_view
from sqlnb.tuned.weights import Blend

MOST_COLUMNS = 200  # the strongest are kept
MOST_ADDED = 80  # interactions, and second views of a column
MOST_EVIDENCE = 60_000_000  # features x classes x rows held at once, at 4 bytes each
KEEP = 1.0
NUM = ((1, 0.5), (1, 1.3), (1, 3.3), (8, 1.3))
CAT = (1, 8)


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
    if useful := [term for gain, _, term in columns if gain > KEEP]:
        blend.add(useful, main=True)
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
        partition = candidate.kind, hashlib.sha256(pd.factorize(view.codes)[0].tobytes()).digest()
        if partition in seen:
            continue
        seen.add(partition)
        if isinstance(candidate, Binned):
            options = [Smoothing(a, b * spread) for a, b in NUM]
        elif isinstance(candidate, Bag):
            options = [Smoothing(0.1), Smoothing(0.3), Smoothing(1.0), Smoothing(4.0)]
        else:
            options = [Smoothing(a) for a in CAT]
        terms = (rows.term(view, smoothing) for smoothing in options)
        gain, term = max(((blend.gain_alone(term), term) for term in terms), key=lambda x: x[0])
        yield gain, candidate, term


def _named(blend: Blend, candidates: Sequence[Feature]) -> tuple[Feature, ...]:
    """Main features keep their candidates' names, and added ones get names that are free."""
    features = [term.feature for term in blend.terms]
    taken = {candidate.name.casefold() for candidate in candidates}
    for position in range(blend.mains, len(features)):
        feature = features[position]
        stem = feature.name
        if isinstance(feature, Binned):
            stem += f" ({len(feature.cuts) + 1} ranges)"
        elif isinstance(feature, Grouped):
            stem += " (grouped)"
        name, copy = stem, 1
        while name.casefold() in taken:
            copy += 1
            name = f"{stem} ({copy})"
        taken.add(name.casefold())
        features[position] = replace(feature, name=name)
    return tuple(features)
