"""A model's results on labelled rows."""

from collections.abc import Sequence

from sqlnb.core.decision import Decision
from sqlnb.core.scorecard import Scorecard
from sqlnb.count.scan import check_readable
from sqlnb.evaluate import overlap
from sqlnb.evaluate.groupings import Breakdown
from sqlnb.evaluate.measures import Judged, Measures, measure
from sqlnb.evaluate.scored import scored_by
from sqlnb.evaluate.subgroups import Subgroups
from sqlnb.evaluate.totals import fetch_totals
from sqlnb.features.sample import sample_for
from sqlnb.features.survey import no_rows
from sqlnb.sources import Source
from sqlnb.store.store import Store


def evaluate(
    store: Store,
    card: Scorecard,
    source: Source,
    decision: Decision,
    *,
    sample_weight: str | bool | None,
    by: str | Sequence[str] | None,
    group_by: str | bool | None,
) -> Measures:
    snapshot, structure = card.snapshot, card.structure
    weight = column_for(sample_weight, snapshot.settings.sample_weight, source, "the weight")
    group = column_for(
        group_by, structure.fitted.group if structure.fitted else None, source, "named in group_by"
    )
    sample = sample_for(source, structure, weight)
    check_readable(source, structure, labelled=True, weight=weight)
    subgroups = Subgroups.of(source, structure, by)
    rows = len(sample.labels) if sample.complete else source.size
    breakdown = Breakdown(rows, weight, subgroups=subgroups, cluster=group)
    totals = fetch_totals(scored_by([card], source), card, decision, breakdown)
    if totals.is_empty:
        raise no_rows(source, structure.target.name, source.size)
    overlaps = overlap.in_training(sample, store.fingerprints())
    return measure(totals, Judged(card, decision, subgroups, group), sample, overlaps)


def column_for(
    given: str | bool | None, trained: str | None, source: Source, role: str
) -> str | None:
    """The column that is named or, unless that is False, the model's own if the source has it."""
    if isinstance(given, str):
        return source.header.find(given, role).name
    found = source.header.get(trained) if trained and given is not False else None
    return found.name if found else None
