"""The scores of a small frame, summed at once and on several threads.

DuckDB gives so few rows one thread, and takes longer to plan a model than to run it. A lazy
result would plan it twice. A frame cannot change, so nobody can tell that this is not lazy.
"""

from itertools import pairwise
from typing import TypeGuard

import numpy as np

from sqlnb.core.scorecard import Scorecard, Table
from sqlnb.engine.templates import Sql, render
from sqlnb.engine.threads import started
from sqlnb.features.expressions import Expressions
from sqlnb.score.inline import Terms
from sqlnb.sources import Source
from sqlnb.sources.frames import FrameSource

MOST_ROWS = 120_000
MOST_SUMS = 2_000_000
FEWEST_TERMS = 8  # fewer are planned sooner than a second query is
SCORES_PER_TERM = 10_000  # which take about as long to plan as a further term does
TERMS_PER_QUERY = 200  # planning more takes longer for each


def is_worth_summing(source: Source, card: Scorecard) -> TypeGuard[FrameSource]:
    if not isinstance(source, FrameSource) or not card.structure.forest.is_small:
        return False
    is_small = source.size <= min(MOST_ROWS, MOST_SUMS // len(card.classes))
    return is_small and len(card.terms) >= FEWEST_TERMS and source.keeps_order


def sums_of(card: Scorecard, source: FrameSource, *, relative: bool) -> np.ndarray:
    """Classes x rows: what `Terms.scores` yields."""
    queries = (_sql(card, source, part, relative) for part in _parts(card))
    running = [started(source.arrays_apart, sql) for sql in queries]  # each once it is written
    return np.sum([query.result() for query in running], axis=0)


def _parts(card: Scorecard) -> list[slice]:
    """Runs of terms that take about equally long."""
    sizes = [term.scores.size if isinstance(term, Table) else 0 for term in card.terms]
    work = np.cumsum(np.add(sizes, SCORES_PER_TERM))
    shares = np.linspace(0, work[-1], max(2, len(sizes) // TERMS_PER_QUERY) + 1)
    ends = np.unique([0, *np.searchsorted(work, shares[1:-1]) + 1, len(sizes)])
    return [slice(start, end) for start, end in pairwise(ends)]


def _sql(card: Scorecard, source: Source, part: slice, relative: bool) -> Sql:
    read = Expressions(card.structure, source.header, "duckdb", strict=True, joins=source.joins)
    sums = Terms(read, [card], relative=relative).scores(part)
    is_joined = read.steps.has_joins
    chain = read.steps.render(source.table, number_rows=is_joined)
    return render("score/sums.sql", chain=chain, last=read.steps.last, sums=sums, ordered=is_joined)
