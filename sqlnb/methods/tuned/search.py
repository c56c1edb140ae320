"""The search for combinations of columns that explain what the columns alone do not."""

import heapq
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from sqlnb.engine.threads import map_in_threads
from sqlnb.methods.tuned.compound import combined
from sqlnb.methods.tuned.derived import is_date
from sqlnb.methods.tuned.evidence import Smoothing
from sqlnb.methods.tuned.rows import Term, View
from sqlnb.methods.tuned.views import Grain, Views
from sqlnb.methods.tuned.weights import Regression

ROUNDS = 8
TRIED = 120  # candidates judged in a round
SHORTLIST = 30  # of those, how many are compared with each other and with the model
ADDED = 14  # of those, how many may join
STALLED = 0.001  # the share of the loss that a round must save, times its number, to have a next
PAIRED = 20  # the strongest columns, which may be parts
MOST_PARTS = 3
MOST_GRID = 3000  # the categories of an interaction, which has every combination of its parts'
MOST_CATEGORIES = 120_000  # over all the combinations
MOST_SCORES = 1_200_000  # the same, times the classes
THREADS_FROM = 40_000  # rows x classes

Candidate = tuple[tuple[int, Grain], ...]  # each part's column and grain, sorted
GRAINS: tuple[Grain, ...] = ("whole", "fine", "medium", "coarse", "halved")
# How many pairs of each grain the first round judges, as shares of a later round.
FIRST_ROUND: dict[Grain, float] = {"coarse": 1.2, "whole": 0.5, "medium": 0.25, "fine": 0.05}


class Contender(NamedTuple):
    gain: float  # as estimated, less half of its cost
    candidate: Candidate
    term: Term


class Search:
    """Grows a regression in rounds. `columns` has the strongest first."""

    def __init__(self, regression: Regression, columns: Sequence[Views], seed: int) -> None:
        self.regression = regression
        self.rows = rows = regression.rows
        self.columns = columns[:PAIRED]
        self.random = np.random.default_rng(seed)
        self.tried = int(min(TRIED, rows.effective / 5))
        self.most_grid = min(MOST_GRID, 2 * rows.effective, 100_000 / rows.classes)
        self.most_scores = min(MOST_SCORES, MOST_CATEGORIES * rows.classes)
        self.gains: dict[Candidate, float] = {}
        self.chosen: dict[Term, Candidate] = {}
        self.seen: set[tuple[View, ...]] = set()

    def grow(self, most_terms: int) -> None:
        regression = self.regression
        candidates = [
            candidate
            for grain, share in FIRST_ROUND.items()
            for candidate in self._untried(self._pairs(grain), int(share * self.tried))
        ]
        for number in range(ROUNDS):
            before = regression.loss
            self._add_best(candidates, min(ADDED, most_terms - len(regression.terms)))
            is_stalled = before - regression.loss <= STALLED * number * before
            if len(regression.terms) >= most_terms or (number and is_stalled):
                return
            candidates = self._next_candidates()

    def _add_best(self, candidates: list[Candidate], most: int) -> None:
        regression = self.regression
        shortlist = heapq.nlargest(
            SHORTLIST, self._worth_comparing(candidates), key=lambda j: j.gain
        )
        origins = {judged.term: judged.candidate for judged in shortlist}
        picks = regression.choose(list(origins), most)
        scores = np.cumsum([term.scores for term in (*self.chosen, *picks)])[len(self.chosen) :]
        regression.add([term for term, total in zip(picks, scores) if total <= self.most_scores])
        origins |= self.chosen
        self.chosen = {term: origins[term] for term in regression.terms if term in origins}

    def _worth_comparing(self, candidates: list[Candidate]) -> Iterator[Contender]:
        is_large = len(self.rows.labels) * self.rows.classes >= THREADS_FROM
        results = (map_in_threads if is_large else map)(self._judge, candidates)
        for candidate, judged in zip(candidates, results):
            self.gains[candidate] = judged.gain if judged else -math.inf
            # Refitting the other weights can multiply an estimated gain several times over.
            if judged and judged.gain > self.regression.entry / 8:
                yield judged

    def _judge(self, candidate: Candidate) -> Contender | None:
        parts = [self.columns[column][grain] for column, grain in candidate]
        most = min(self.most_scores / 3 / self.rows.classes, len(self.rows.labels) / 2)
        if (view := combined(parts, most)) is None:
            return None
        smoothings = [Smoothing(0.3, 0.8 * self.rows.spread)]
        if view.parts:
            smoothings = [Smoothing(1.0), Smoothing(6.0)]
        best = None
        for term in self.rows.terms(view, *smoothings):
            gain = self.regression.estimated_gain(term) - self.regression.cost(term) / 2
            if term.scores <= self.most_scores / 3 and (best is None or gain > best.gain):
                best = Contender(gain, candidate, term)
        return best

    def _pairs(self, grain: Grain) -> list[Candidate]:
        """Every two columns, the strongest first."""
        pairs = sorted(combinations(range(len(self.columns)), 2), key=sum)
        return [((first, grain), (second, grain)) for first, second in pairs]

    def _next_candidates(self) -> list[Candidate]:
        """The best runners-up again, and random neighbours of them and of the chosen."""
        chosen = list(self.chosen.values())
        waiting = [candidate for candidate in self.gains if candidate not in chosen]
        waiting.sort(key=self.gains.__getitem__, reverse=True)
        recut: list[Candidate] = []
        wider = self._pairs("medium")
        for parts in chosen + waiting[:10]:
            columns = [column for column, _ in parts]
            for grain in GRAINS:
                recut.append(tuple((column, grain) for column in columns))
                recut += [tuple({**dict(parts), column: grain}.items()) for column in columns]
            if len(parts) < MOST_PARTS:
                others = [column for column in range(len(self.columns)) if column not in columns]
                wider += [(*parts, (column, grain)) for column in others for grain in GRAINS]
        return [
            *self._untried(self._shuffled(recut), self.tried // 3),
            *self._untried(self._shuffled(wider), self.tried // 2),
            *(parts for parts in waiting[: self.tried // 6] if self.gains[parts] > 0),
        ]

    def _shuffled(self, candidates: list[Candidate]) -> Iterator[Candidate]:
        return (candidates[at] for at in self.random.permutation(len(candidates)))

    def _untried(self, candidates: Iterable[Candidate], most: int) -> list[Candidate]:
        found: list[Candidate] = []
        for given in candidates:
            if len(found) >= most:
                break
            parts = self._workable(tuple(sorted(given)))
            views = tuple(self.columns[column][grain] for column, grain in parts)
            if parts and views not in self.seen:
                self.seen.add(views)
                found.append(parts)
        return found

    def _workable(self, parts: Candidate) -> Candidate:
        """The nearest candidate that can be counted, or else an empty one."""
        columns = self.columns
        # A range of busy dates would hand its luck on to all the dates after it.
        parts = tuple(
            (at, "whole" if is_date(columns[at].column) and columns[at].repeats else grain)
            for at, grain in parts
        )
        if any(grain == "whole" and columns[at].is_open for at, grain in parts):
            return tuple((at, columns[at].in_cross(grain)) for at, grain in parts)
        parts = tuple((at, "medium" if grain == "whole" else grain) for at, grain in parts)
        cells = math.prod(columns[at][grain].categories for at, grain in parts)
        return parts if cells <= self.most_grid else ()
