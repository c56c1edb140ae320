"""Changing a stored model: adding batches, taking them away, and merging.

Each function reads the model and writes it back, and so runs within `Store.atomically`.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

import pandas as pd

from sqlnb.core.options import Settings
from sqlnb.core.scorecard import Scorecard, check_prior_labels
from sqlnb.core.snapshot import Snapshot
from sqlnb.core.structure import Structure
from sqlnb.core.tally import Tally, add, subtract
from sqlnb.count.batch import Batch, batch_name
from sqlnb.errors import ModelError, OptionError, choices, notify
from sqlnb.features.target import refuse_fractions
from sqlnb.methods import fit_options, method_of
from sqlnb.store.store import Store


def require_additive(snapshot: Snapshot, verb: str) -> None:
    if reason := method_of(snapshot).not_additive_because:
        raise ModelError(
            f"A {snapshot.settings.method} cannot {verb}: {reason}. Fit it again on all the rows."
        )


def refuse_repeats(store: Store, names: Sequence[str]) -> None:
    for name in set(names) & set(store.table("batches")["batch"]):
        raise ModelError(
            f'Model "{store.name}" has learned batch "{name}" already, and will not count it '
            "twice. "
            "Give new rows a new name, or forget that batch first."
        )


def with_settings(snapshot: Snapshot, changes: Mapping[str, Any]) -> Snapshot:
    known = [option.name for option in fields(Settings) if option.name != "method"]
    for name in changes.keys() - known:
        raise OptionError(
            f'"{name}" cannot be changed without fitting again. {choices(name, known)}'
        )
    fit_options({"method": snapshot.settings.method, **changes})
    check_prior_labels(snapshot, changes.get("priors"))
    settings = replace(snapshot.settings, **changes)
    return Snapshot.of(snapshot.structure, settings, snapshot.tally, snapshot.outputs)


def add_batches(
    store: Store, structure: Structure, batches: Sequence[Batch], settings: Mapping[str, Any]
) -> Scorecard:
    """Add batches that were counted by `structure`."""
    snapshot = store.read().snapshot
    _require_same_structure(store.name, snapshot.structure, structure)
    refuse_repeats(store, [batch.name for batch in batches])
    total = add([snapshot.tally, *(batch.tally for batch in batches)])
    refuse_fractions(snapshot.structure.target, total.labels)
    return store.write(with_settings(snapshot.with_tally(total), settings), batches)


def _require_same_structure(name: str, mine: Structure, theirs: Structure) -> None:
    def reading(structure: Structure) -> dict[str, Any]:
        return {"the target": (structure.target.name, structure.target.column.type)} | {
            f'feature "{feature.name}"': (
                feature,
                [structure.column[c].type for c in feature.columns],
            )
            for feature in structure.features
        }

    ours, others = reading(mine), reading(theirs)
    for part in ours | others:
        if ours.get(part) != others.get(part):
            raise ModelError(
                f'These counts do not add to those of model "{name}": {part} is not the same in '
                "both. Fit shards with like= so that they share one structure."
            )


def forget_batch(store: Store, name: str) -> Scorecard:
    snapshot, batches = store.read().snapshot, store.batches()
    _find(store, batches, name)
    gone = [batch.name for batch in batches if name in (batch.name, batch.pooled_into)]
    # Adding up what stays loses nothing, whereas subtracting a large batch would.
    return _rewrite(store, snapshot, [b.tally for b in batches if b.name not in gone], [], gone)


def forget_rows(store: Store, structure: Structure, rows: Batch, name: str | None) -> Scorecard:
    """Take rows away from the batch that they came in: the one named, or else the one found."""
    snapshot, batches = store.read().snapshot, store.batches()
    _require_same_structure(store.name, snapshot.structure, structure)
    holders = (
        [b for b in batches if b.pooled_into is None]
        if name is None
        else [_find(store, batches, name)]
    )
    holders = _holders(holders, rows)
    names = [batch.name for batch in holders]
    others = [batch.tally for batch in batches if batch.name not in names]
    pooled = _pooled(holders)
    members = [batch for batch in batches if batch.name in names or batch.pooled_into in names]
    if pooled.tally.same_rows_as(rows.tally):
        return _rewrite(store, snapshot, others, [], [batch.name for batch in members])
    left = _without(pooled, rows)
    nothing = Tally(left.tally.classes[:0], left.tally.counts[:0], left.tally.moments[:0])
    # Their names stay in the ledger, so that a retried job is still refused.
    stubs = [
        Batch(batch.name, nothing, learned_at=batch.learned_at, pooled_into=left.name)
        for batch in members
        if batch.name != left.name
    ]
    card = _rewrite(
        store, snapshot, [*others, left.tally], [left, *stubs], [b.name for b in members]
    )
    if len(holders) > 1:
        notify(
            f"The rows may have come from any of {len(holders)} batches, so those are now one: "
            f'"{left.name}". To keep batches apart, name the batch along with the rows.'
        )
    return card


def _find(store: Store, batches: list[Batch], name: str) -> Batch:
    by_name = {batch.name: batch for batch in batches}
    if name not in by_name:
        raise ModelError(f'Model "{store.name}" has no batch "{name}". {choices(name, by_name)}')
    if (pool := by_name[name].pooled_into) is not None:
        raise ModelError(
            f'Batch "{name}" became part of "{pool}" when rows of unknown origin were forgotten. '
            "Forget its rows instead."
        )
    return by_name[name]


def _marks(batch: Batch) -> Counter[tuple[str, int]]:
    return Counter(zip(batch.fingerprints["class"], batch.fingerprints["fingerprint"]))


def _holders(batches: list[Batch], rows: Batch) -> list[Batch]:
    """The batches that the rows may have come in."""
    wanted = _marks(rows)
    for batch in reversed(batches):
        may_hold = not batch.fully_fingerprinted or wanted <= _marks(batch)
        if (
            may_hold
            and batch.tally.rows == rows.tally.rows
            and batch.tally.same_rows_as(rows.tally)
        ):
            return [batch]
    unknown = (wanted - sum(map(_marks, batches), Counter())).total()
    if unknown and all(batch.fully_fingerprinted for batch in batches):
        raise ModelError(
            f"{unknown:,} of these rows were never learned, or have been forgotten already. "
            "Nothing was forgotten. Give the rows as they were learned."
        )
    if not rows.fully_fingerprinted:
        return batches
    for batch in reversed(batches):
        if wanted <= _marks(batch):
            return [batch]
    return [batch for batch in batches if not batch.fully_fingerprinted or wanted & _marks(batch)]


def _pooled(batches: list[Batch]) -> Batch:
    if len(batches) == 1:
        return batches[0]
    return Batch(
        batch_name(None, "pooled"),
        add(batch.tally for batch in batches),
        pd.concat([batch.fingerprints for batch in batches]),
        all(batch.fully_fingerprinted for batch in batches),
        sum(batch.unlabelled for batch in batches),
    )


def _without(batch: Batch, rows: Batch) -> Batch:
    tally = subtract(batch.tally, rows.tally)
    if not rows.fully_fingerprinted:  # there is no telling which fingerprints are theirs
        return Batch(batch.name, tally, unlabelled=batch.unlabelled, learned_at=batch.learned_at)
    marks = list((_marks(batch) - _marks(rows)).elements())
    return replace(
        batch, tally=tally, fingerprints=pd.DataFrame(marks, columns=["class", "fingerprint"])
    )


def _rewrite(
    store: Store, snapshot: Snapshot, tallies: list[Tally], added: list[Batch], removed: list[str]
) -> Scorecard:
    if not any(tally.rows for tally in tallies):
        raise ModelError(f'That would leave model "{store.name}" without rows. Drop it instead.')
    return store.write(snapshot.with_tally(add(tallies)), added, removed)
