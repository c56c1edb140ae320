"""What a method must provide. The rest of sqlnb knows a method only by this."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from sqlnb.core.options import ColumnUse, Options
from sqlnb.core.scorecard import Scorecard
from sqlnb.core.snapshot import Snapshot
from sqlnb.core.specs import Condition
from sqlnb.core.structure import Structure
from sqlnb.count.scan import Counted
from sqlnb.engine.templates import Sql
from sqlnb.sources import RelationSource, Source

COMMON_OPTIONS = (
    "method",
    "priors",
    "sample_weight",
    "prefix",
    "features",
    "kinds",
    "exclude",
    "seed",
)


class Chosen(NamedTuple):
    structure: Structure
    counted: Counted | None = None  # its counts, if choosing it has yielded them already


class CountsInSql(NamedTuple):
    """Tables or subqueries, in which each class is text."""

    classes: Sql  # class, weight
    counts: Sql  # feature, value, class, n, weight; with every value of a coded feature
    moments: Sql  # feature, class, weight, mean, m2


class RuleCover(NamedTuple):
    """A condition in words, and the weight that it covers in each class."""

    feature: str
    text: str
    weights: np.ndarray
    tests: Sequence[Condition]  # those that the text names, whether they hold or fail


class Method(Protocol):
    """A way to choose a structure, and to turn its counts into a scorecard."""

    title: str
    """Its name in a sentence."""
    options: tuple[str, ...] = ()
    """The options of `fit` that it has, besides those that every method has."""
    not_additive_because: str | None = None
    """Why it cannot update, forget or merge, if it cannot."""
    resamples: bool = False
    """Whether it counts random draws of the rows, which cannot be counted again."""
    caveat: str = ""
    """The likely cause, and the remedy, when its probabilities are worse than no model's."""

    def has(self, option: str) -> bool:
        return option in COMMON_OPTIONS or option in self.options

    def takes(self, given: Mapping[str, Any]) -> bool:
        """Whether it can do all that these keywords of `fit` ask for."""
        return all(map(self.has, given))

    def check(self, options: Options) -> None:
        """Refuse options that do not go together."""
        return None

    def column_use(self, options: Options) -> ColumnUse:
        """What the survey of a source should make of its columns."""
        ...

    def uses_labels(self, options: Options) -> bool:
        """Whether the structure depends on the labels, and so is learned anew in each fold."""
        return True

    def choose_structure(self, source: Source, surveyed: Structure, options: Options) -> Chosen:
        """The structure to count by, from the one feature a column that the survey proposes."""
        ...

    def estimate(self, snapshot: Snapshot) -> Scorecard:
        """The numbers that scoring adds up. No row is read."""
        ...

    def estimate_folds(self, whole: Snapshot, counted: Counted) -> list[Scorecard]:
        """`estimate` for the counts of each fold, in order."""
        folds = sorted(set(counted.classes["fold"]))
        return [self.estimate(replace(whole, tally=counted.tally(fold))) for fold in folds]

    def estimate_sql(self, snapshot: Snapshot, counts: CountsInSql) -> dict[str, Sql] | None:
        """`estimate` for a pipeline without Python, or None if it has no such form.

        It has a query for `log_probabilities`, with (feature, value, class, score), and one for
        `parameters`, as far as the model needs them.
        """
        return None

    def importance(self, card: Scorecard) -> dict[str, float]:
        """How much each feature matters, in any unit."""
        ...

    def column_uses(self, structure: Structure) -> dict[str, str]:
        """How each column is used, in words, if the features are too many to be listed instead."""
        return {}

    def rules(self, snapshot: Snapshot) -> list[RuleCover]:
        """The parts of the model that read as if-then rules."""
        return []

    def leave_one_out(
        self, source: RelationSource, row: str, snapshot: Snapshot
    ) -> tuple[RelationSource, str] | None:
        """The training rows with a column of scores that leave each one out, and its name.

        None if only estimating once for each row will do. `row` is a column that numbers them.
        """
        return None
