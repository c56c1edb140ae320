"""`Model.verify`: the stored macro against the reference."""

from dataclasses import dataclass

import numpy as np

from sqlnb.count.scan import check_readable
from sqlnb.engine.templates import macros
from sqlnb.errors import ModelError
from sqlnb.features.sample import preview, take_sample
from sqlnb.features.survey import no_rows
from sqlnb.sources import Header, Source
from sqlnb.sources.relation import frame_source
from sqlnb.store.store import Store

TOLERANCE = 1e-9


@dataclass(frozen=True, repr=False)
class Agreement:
    rows: int
    max_difference: float  # between any two probabilities

    @property
    def ok(self) -> bool:
        return self.max_difference <= TOLERANCE


def verify(store: Store, source: Source) -> Agreement:
    """The reference works from the stored counts, so this also finds a stale macro."""
    from sqlnb import reference  # SciPy is slow to import

    card = store.read()
    snapshot, structure = card.snapshot, card.structure
    names = [source.header.find(name, "which the model reads").name for name in structure.column]
    sample, _ = take_sample(source, names or [source.header.fields[0].name])
    check_readable(sample, structure)
    if not sample.size:
        raise no_rows(source, structure.target.name, 0)
    # Both get the same values, brought to the model's connection under the model's names.
    read = preview(sample, structure, None, True, labelled=False).as_source(structure)
    given = frame_source(store.con, read, Header(()))
    scored = given.fetch(macros("store/statements.sql").call_predict(store.schema, given.table))
    outputs = [snapshot.settings.prefix + name for name in snapshot.outputs.values()]
    if not set(outputs) <= set(scored.columns):
        raise ModelError(
            f'The macro of model "{store.name}" has other classes than its tables. Fit it again.'
        )
    expected = reference.probabilities(
        snapshot, read, None if card.link == "average" else card.weights
    )
    difference = np.abs(scored[outputs].to_numpy(float) - expected).max()
    return Agreement(len(read), float(np.nan_to_num(difference, nan=np.inf)))
