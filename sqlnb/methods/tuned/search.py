"""The search for features that explain what the columns, one at a time, leave unexplained."""

import heapq
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import cast

import numpy as np

from sqlnb.core.specs import Binned, Feature, Grouped, Interaction
from sqlnb.methods.tuned.evidence import Smoothing
from sqlnb.methods.tuned.rows import Encoded, Rows, Term
from sqlnb.methods.tuned.weights import Blend

ROUNDS = 8
TRIED = 400  # candidates scored in a round
SHORTLIST = 40  # of those, how many are compared with each other and with the model
ADDED = 12  # of those, how many may join
PAIRED = 24  # the strongest columns, which may be parts of interactions
MOST_PARTS = 3
MOST_CELLS = 3000

MEDIUM, COARSE, HALVED, SUPERVISED = range(4)  # the order of `coarse_views`

Candidate = tuple[tuple[int, int], ...]  # (column, view) for each part, sorted


class Search:
    """Grows a blend in rounds. `views` holds each column's coarse views, strongest column first."""

    def __init__(self, rows: Rows, views: Sequence[Sequence[Encoded]], spread: float, seed: int):
        self.rows, self.views, self.spread = rows, views, spread
        self.random = np.random.default_rng(abs(seed))
        self.paired = range(min(len(views), PAIRED))
        self.most_cells = min(MOST_CELLS, 2 * rows.effective, 100_000 / rows.classes)
        # Views often coincide. Naming each by the first of its equals avoids trying it twice.
        features = [[view.feature for view in column] for column in views]
        self.first_equal = [[column.index(feature) for feature in column] for column in features]
        self.promises: dict[Candidate, float] = {}
        self.chosen: list[Candidate] = []

    def grow(self, blend: Blend, most_terms: int) -> None:
        present = [term.feature for term in blend.terms]
        singles = [
            ((column, view),)
            for column, views in enumerate(self.views)
            for view in range(len(views))
            if _adds_a_view(views[view].feature, present)
        ]
        pairs = [((a, COARSE), (b, COARSE)) for a, b in combinations(self.paired, 2)]
        candidates = self._untried(singles + pairs)
        for round_number in range(ROUNDS):
            added = self._try(blend, candidates, min(ADDED, most_terms - len(blend.terms)))
            if len(blend.terms) >= most_terms or (round_number and not added):
                break
            candidates = self._next_candidates()

    def _try(self, blend: Blend, candidates: list[Candidate], room: int) -> bool:
        def promising() -> Iterator[tuple[Candidate, Term]]:
            for candidate in candidates:
                term = self._term(candidate)
                self.promises[candidate] = blend.promise(term)
                # Refitting the other weights can multiply a promise several times over.
                if self.promises[candidate] > blend.entry / 8:
                    yield candidate, term

        shortlist = heapq.nlargest(SHORTLIST, promising(), key=lambda item: self.promises[item[0]])
        picks = blend.choose([term for _, term in shortlist], room) if shortlist else []
        if picks:
            self.chosen += [shortlist[pick][0] for pick in picks]
            blend.add([shortlist[pick][1] for pick in picks])
        return bool(picks)

    def _next_candidates(self) -> list[Candidate]:
        """The best runners-up again, and random neighbours of them and of the chosen."""
        waiting = [candidate for candidate in self.promises if candidate not in self.chosen]
        waiting.sort(key=self.promises.__getitem__, reverse=True)
        views = MEDIUM, COARSE, HALVED
        recut: list[Candidate] = []
        wider: list[Candidate] = [
            ((a, MEDIUM), (b, MEDIUM)) for a, b in combinations(self.paired, 2)
        ]
        for parts in self.chosen + waiting[:10]:
            columns = [column for column, _ in parts]
            if len(parts) > 1:
                for view in views:
                    recut.append(tuple((column, view) for column in columns))
                    recut += [tuple({**dict(parts), column: view}.items()) for column in columns]
            if len(parts) < MOST_PARTS:
                others = [column for column in self.paired if column not in columns]
                wider += [(*parts, (column, view)) for column in others for view in views]
        drawn = self._draw(recut, TRIED // 4) + self._draw(wider, TRIED // 2)
        return list(dict.fromkeys(drawn + waiting[: TRIED // 4]))

    def _draw(self, candidates: Iterable[Candidate], most: int) -> list[Candidate]:
        untried = self._untried(candidates)
        return [untried[position] for position in self.random.permutation(len(untried))[:most]]

    def _untried(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        distinct = dict.fromkeys(
            tuple(sorted((column, self.first_equal[column][view]) for column, view in parts))
            for parts in candidates
        )
        return [
            parts
            for parts in distinct
            if parts not in self.promises
            and math.prod(self.views[column][view].categories for column, view in parts)
            <= self.most_cells
        ]

    def _term(self, candidate: Candidate) -> Term:
        parts = [self.views[column][view] for column, view in candidate]
        if len(parts) == 1:
            return self.rows.term(parts[0], Smoothing(1.0))  # no spread, to keep its cuts sharp
        codes = parts[0].codes.astype(np.intp)
        for part in parts[1:]:
            codes *= part.categories
            codes += part.codes
        features = tuple(cast(Binned | Grouped, part.feature) for part in parts)
        interaction = Interaction(" and ".join(feature.name for feature in features), features)
        cells = math.prod(part.categories for part in parts)
        return self.rows.term(Encoded(interaction, codes, cells), Smoothing(0.3, self.spread))


def _adds_a_view(view: Feature, present: Sequence[Feature]) -> bool:
    """Whether a view says anything alone that the column's main feature does not."""
    if isinstance(view, Grouped):
        return any(len(group) > 1 for group in view.groups)
    return view not in present
