"""`method="tuned"`: a weighted sum of lookups, whose features and weights a sample chooses."""

from collections.abc import Mapping
from typing import Any

from sqlnb.core.options import ColumnUse, Options, kinds_in
from sqlnb.core.scorecard import Scorecard
from sqlnb.core.snapshot import Snapshot
from sqlnb.core.structure import Structure
from sqlnb.engine.templates import DISTRIBUTIONS, Sql
from sqlnb.methods.protocol import Chosen, CountsInSql, Method
from sqlnb.methods.tuned.estimate import estimate, estimate_sql, importance
from sqlnb.methods.tuned.structure import tune_structure
from sqlnb.methods.tuned.uses import column_uses
from sqlnb.sources import Source


class Tuned(Method):
    title = "tuned Naive Bayes"
    options = ("tokens", "ngrams", "group_by")

    def takes(self, given: Mapping[str, Any]) -> bool:
        return super().takes(given) and not any(map(_is_textbook, kinds_in(given).values()))

    def column_use(self, options: Options) -> ColumnUse:
        return ColumnUse(cuts_numbers=True, tries_text=True, reads_dates=True)

    def choose_structure(self, source: Source, surveyed: Structure, options: Options) -> Chosen:
        return tune_structure(source, surveyed, options)

    def estimate(self, snapshot: Snapshot) -> Scorecard:
        return estimate(snapshot)

    def estimate_sql(self, snapshot: Snapshot, counts: CountsInSql) -> dict[str, Sql]:
        return estimate_sql(snapshot, counts)

    def column_uses(self, structure: Structure) -> dict[str, str]:
        return column_uses(structure)

    def importance(self, card: Scorecard) -> dict[str, float]:
        return importance(card)


def _is_textbook(kind: Mapping[str, Any]) -> bool:
    """Whether a kind names a distribution, or an estimate, for which tuning has no use."""
    is_distribution = kind.get("kind") in (*DISTRIBUTIONS, "bernoulli")
    return is_distribution or "complement" in kind or "min_count" in kind
