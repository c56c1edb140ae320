"""Choose terms and their weights from a sample, so as to minimise its held-out log loss.

1. Every column joins, with a weight that is pulled towards the other columns'.
2. Further views of a column, and numbers derived from columns, join if they pay.
3. So do combinations of columns, which search.py finds.
4. Where the sample is not the whole source, the weights are refitted to the source's own counts.
"""

import heapq
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from sqlnb.core.specs import Binned, Categorical, Derived, Feature
from sqlnb.core.tally import CountTable
from sqlnb.features.fingerprints import row_hashes
from sqlnb.features.sample import Sample
from sqlnb.methods.tuned import derived, text
from sqlnb.methods.tuned.rows import Rows, Term, View
from sqlnb.methods.tuned.search import SHORTLIST, Search
from sqlnb.methods.tuned.terms import Offer, further_terms, main_terms
from sqlnb.methods.tuned.views import Views, ranked
from sqlnb.methods.tuned.weights import Regression

MOST_COLUMNS = 200  # of more, those that beat chance are kept, up to this many
MOST_ADDED = 80  # combinations, and further views of a column
MOST_SCORED = 60_000  # the rows to which weights are fitted
MOST_EVIDENCE = 40_000_000  # terms x classes x rows held at once, at 4 bytes each
MOST_VALUES = 10_000_000  # a column's values x classes, past which it is not worth its storage
FEW_ROWS = 1000  # too few to tell a weak column from a useless one, so none is dropped


class Tuner:
    """`candidates` are as the survey proposes them. Those that are `wanted` are never dropped."""

    def __init__(
        self,
        sample: Sample,
        candidates: Sequence[Feature],
        wanted: Collection[str],
        groups: np.ndarray | None,
        seed: int,
        bags: text.Bags,
    ) -> None:
        self.sample = sample
        self.wanted = wanted
        self.seed = seed
        self.derived: list[Derived] = []
        candidates = sorted((*candidates, *bags.categories), key=lambda feature: feature.name)
        self._most_terms = 2 * min(len(candidates), MOST_COLUMNS) + MOST_ADDED

        plain = [feature for feature in candidates if isinstance(feature, Binned | Categorical)]
        ranks = {feature: ranked(sample.frame[feature.column].to_numpy()) for feature in plain}
        # Ranks stand for the values, so that a change of units leaves the rows in the same order.
        contents = [codes for codes, _ in ranks.values()]
        contents += map(text.digest, (bags.main | bags.optional).values())
        digest = row_hashes(contents, len(sample.labels)).astype(np.uint64)
        scored = MOST_EVIDENCE // ((self._most_terms + SHORTLIST) * (sample.classes - 1))
        self.rows = rows = Rows(sample, digest, groups, min(scored, MOST_SCORED), seed)
        self.regression = Regression(rows)

        self._bags, self._optional_bags = (
            [text.view_of(rows, bag, counts) for bag, counts in some.items() if len(counts.tokens)]
            for some in (bags.main, bags.optional)
        )
        times = [f.column for f in plain if sample.columns[f.column].type == "time"]
        numbers = {
            f.column: ranks[f][1] for f in plain if sample.columns[f.column].type == "number"
        }
        calendars = derived.of_calendars(numbers)
        self._dates = derived.of_dates(times) + calendars
        days = [date.sources[-1] for date in calendars]
        self._columns = [
            Views(rows, sample.columns[f.column], f, codes[rows.order], values, f.column in days)
            for f, (codes, values) in ranks.items()
            if f.column not in times
        ]

    def search(self) -> None:
        regression = self.regression
        days = [v for v in self._columns if v.is_day and v.feature.name not in self.wanted]
        columns, main, best_gain = self._strongest([v for v in self._columns if v not in days])
        numbers = {v.column.name: (v.ranks, v.values) for v in columns if v.is_number}
        extra = days + self._derive(self._dates + derived.of_numbers(numbers))

        optional = [term for views in columns + extra for term in further_terms(views)]
        for view in self._optional_bags:
            optional += text.optional_terms(self.rows, view)
        for views in extra:
            offered = main_terms(regression, views.main).terms
            if derived.stands_for(views.column) in self.wanted:
                main += offered
            else:
                optional += [replace(term, share=0, floor=0) for term in offered]

        regression.start(main, best_gain)
        self._add_those_that_pay(optional)
        Search(regression, self._by_strength(columns + extra), self.seed).grow(self._most_terms)
        self._prune(among_columns=False)

    def recount(self, tables: Mapping[Feature, CountTable], class_weights: np.ndarray) -> None:
        """Refit the weights to the whole source's counts of each feature."""
        self.regression.replace([
            self.rows.recounted(term, tables[term.view.feature], class_weights)
            for term in self.regression.terms
        ])  # fmt: skip

    def finish(self) -> None:
        """Drop what does not pay, once the counts are all that they will be."""
        self._prune(among_columns=self.rows.effective >= FEW_ROWS)

    def _add_those_that_pay(self, terms: Sequence[Term]) -> None:
        regression = self.regression
        for _ in range(2):  # the first to join change what the others would gain
            waiting = [term for term in terms if term not in regression.terms]
            shortlist = heapq.nlargest(2 * SHORTLIST, waiting, key=regression.estimated_gain)
            regression.add(regression.choose(shortlist, MOST_ADDED // 4))

    def _prune(self, among_columns: bool) -> None:
        def is_optional(term: Term) -> bool:
            if not term.share:
                return True
            is_wanted = term.view.feature.name in self.wanted or term.view.may_be_new
            return among_columns and not is_wanted and not term.counts.beat_chance()

        self.regression.prune(self.regression.entry / 3, is_optional)

    def _strongest(self, candidates: Sequence[Views]) -> tuple[list[Views], list[Term], float]:
        """The columns worth fitting, and the main terms of those and of the bags.

        Last is the most that one of them saves, less what the best of so many would by chance.
        """
        columns = {
            views.main: views
            for views in candidates
            if views.feature.name in self.wanted
            or views.main.categories * self.rows.classes <= MOST_VALUES
        }
        offers: list[tuple[View, Offer]] = []
        gains = []
        for view in (*columns, *self._bags):
            offer = main_terms(self.regression, view)
            gains.append(offer.gain)
            offers.append((view, offer))
            if len(offers) > 2 * MOST_COLUMNS:  # evidence takes room
                offers = self._best(offers, MOST_COLUMNS)
        if len(gains) > MOST_COLUMNS:
            offers = self._best(offers, min(MOST_COLUMNS, _beyond_chance(gains)))
        kept = [columns[view] for view, _ in offers if view in columns]
        best = max(gains) - math.log(len(gains)) if gains else 0.0
        return kept, [term for _, offer in offers for term in offer.terms], best

    @staticmethod
    def _best(offers: list[tuple[View, Offer]], most: int) -> list[tuple[View, Offer]]:
        return heapq.nlargest(most, offers, key=lambda item: item[1].gain)

    def _derive(self, columns: Sequence[Derived]) -> list[Views]:
        found = []
        for column in columns:
            sources = [self.sample.frame[name].to_numpy() for name in column.sources]
            ranks, values = ranked(derived.computed(column, sources)[self.rows.order])
            if len(values) > 1 and column.name not in self.sample.columns:
                kind = Categorical if column.formula in ("month", "weekday") else Binned
                feature = kind(column.name, column.name)
                found.append(
                    Views(self.rows, column, feature, ranks, values, column.formula == "day")
                )
                self.derived.append(column)
        return found

    def _by_strength(self, columns: Sequence[Views]) -> list[Views]:
        """The columns that may be combined, by how much each now adds to the scores."""
        added: dict[str, np.ndarray] = {}
        for term, weight in zip(self.regression.terms, self.regression.weights.tolist()):
            name = term.view.feature.name
            added[name] = added.get(name, 0) + weight * term.evidence

        def strength(views: Views) -> float:
            name = views.feature.name
            return self.regression.variance(added[name]) if name in added else 0.0

        combinable = [
            views
            for views in columns
            if len(views.values) + views.feature.missing_is_value > 1
            and not views.is_day
            and views.feature.min_rows == 1
            and (views.feature.name in added or not derived.is_arithmetic(views.column))
        ]
        return sorted(combinable, key=strength, reverse=True)


def _beyond_chance(gains: Sequence[float]) -> int:
    """How many of the best of these gains to trust, by the Benjamini-Hochberg rule.

    A useless column gains more than g with a chance below about exp(-g).
    """
    ranks = enumerate(sorted(gains, reverse=True), 1)
    return max(
        (rank for rank, gain in ranks if gain > 0.5 + math.log(len(gains) / rank)), default=0
    )
