"""How an evaluation groups the rows: by which keys, and with scores rounded how finely.

Each grouping is a hash table that every row's scores pass through. They are kept small enough for
the processor's cache, since that decides the time.
"""

from dataclasses import dataclass
from typing import NamedTuple

from sqlnb.engine.templates import Sql
from sqlnb.evaluate.subgroups import Subgroups

FOLD, SUBGROUP, CLUSTER = Sql("fold"), Sql("subgroup"), Sql("cluster_id")
HASHES = 2**53  # so many that no two things share one, and each is exact as a double

# Up to this many scores, every total is exact, and each group is a cluster of its own.
EXACT_SCORES = 500_000
# Beyond, a score is known to one part in so many of its log odds' distance from the prior's.
THRESHOLD_STEPS = 500
CURVE_STEPS = 64
CLUSTER_STEPS = (6, 3)  # for one curve, and for each of several
FEWEST_CLUSTERS, MOST_CLUSTERS = 50, 250
SAMPLED_SCORES = 50_000


@dataclass(frozen=True)
class Breakdown:
    """The rows that are judged, and the columns by which their totals are kept apart."""

    rows: int
    weight: str | None = None
    fold: str | None = None
    subgroups: Subgroups | None = None
    cluster: str | None = None  # rows with one value of it are one observation

    def curves(self, rankings: int) -> int:
        return rankings * (self.subgroups.count if self.subgroups else 1)

    def clusters(self, rankings: int) -> int:
        """How many the groups are hashed into."""
        if self.rows * rankings <= EXACT_SCORES:
            return HASHES
        return max(MOST_CLUSTERS // self.curves(rankings), FEWEST_CLUSTERS)


class Grouping(NamedTuple):
    """One GROUP BY of the scores."""

    keys: tuple[Sql, ...]
    steps: int | None = None  # None where scores are not rounded
    below: int | None = None  # only the clusters that are numbered below this


class Groupings(NamedTuple):
    """For each use. One grouping may serve several."""

    whole: Grouping
    parts: Grouping  # by fold and subgroup
    clusters: Grouping

    @classmethod
    def of(cls, breakdown: Breakdown, rankings: int, *, has_positive: bool) -> "Groupings":
        """Without a positive class, a sample of the rows is taken for clusters if need be."""
        by = (SUBGROUP,) if breakdown.subgroups else ()
        keys = by if breakdown.fold is None else (FOLD, *by)
        scores = breakdown.rows * rankings
        is_exact = scores <= EXACT_SCORES
        whole = parts = Grouping(keys, None if is_exact else CURVE_STEPS)
        if has_positive and not is_exact:
            whole = Grouping((), THRESHOLD_STEPS)
            parts = parts if keys else whole
        if breakdown.cluster is None and has_positive:
            return cls(whole, parts, whole)
        if breakdown.cluster is None and scores > SAMPLED_SCORES:
            below = HASHES * SAMPLED_SCORES // scores
            return cls(whole, parts, Grouping((CLUSTER, *by), below=below))
        if is_exact:
            return cls(*[Grouping((CLUSTER, *keys))] * 3)
        steps = CLUSTER_STEPS[breakdown.curves(rankings) > 1]
        return cls(whole, parts, Grouping((CLUSTER, *by), steps))
