"""Test rows together with a way to score them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlnb.core.scorecard import Scorecard
from sqlnb.core.snapshot import Snapshot
from sqlnb.engine.templates import Sql
from sqlnb.features.expressions import Expressions
from sqlnb.score.decide import Outcome
from sqlnb.score.inline import Terms
from sqlnb.sources import Source


@dataclass(frozen=True)
class Scored:
    rows: Source
    outcome: Callable[[], Outcome]  # builds the steps anew, for each query that needs them


def scored_by(cards: Sequence[Scorecard], rows: Source, fold: str | None = None) -> Scored:
    """By one model, or by one for each value of the column `fold`."""

    def outcome() -> Outcome:
        read = Expressions(
            cards[0].structure, rows.header, rows.dialect, strict=False, joins=rows.joins
        )
        terms = Terms(read, cards, None if fold is None else read.kept(fold))
        return Outcome(terms, terms.scores())

    return Scored(rows, outcome)


def scored_already(snapshot: Snapshot, rows: Source, column: str) -> Scored:
    """Rows that have a column with a list of each class's log score."""

    def outcome() -> Outcome:
        read = Expressions(snapshot.structure, rows.header, rows.dialect, strict=False)
        terms = Terms(read, [Scorecard.of_priors(snapshot)])
        scores = (read.engine.item(read.kept(column), Sql(klass + 1)) for klass in terms.classes)
        return Outcome(terms, terms.by_class("scores", "score", scores))

    return Scored(rows, outcome)
