"""Taking batches, or rows, out of a stored model. It runs within `Store.atomically`."""

from collections import Counter
from dataclasses import replace

import pandas as pd

from sqlnb.core.snapshot import Snapshot
from sqlnb.core.structure import Structure
from sqlnb.core.tally import Tally, add, subtract
from sqlnb.count.batch import Batch, batch_name
from sqlnb.errors import ModelError, choices, notify
from sqlnb.store.changes import require_same_structure
from sqlnb.store.ledger import without_fingerprints
from sqlnb.store.store import Store


def forget_batch(store: Store, name: str) -> None:
    snapshot = store.read_snapshot()
    entries = store.ledger.entries()
    _require_batch(store, entries, name)
    _rewrite(store, snapshot, _with_members(entries, [name]), [])


def forget_rows(store: Store, structure: Structure, rows: Batch, name: str | None) -> None:
    """Take rows away from the batch that they came in: the one named, or else the one found."""
    snapshot = store.read_snapshot()
    entries = store.ledger.entries()
    require_same_structure(store.name, snapshot.structure, structure)
    if name is not None:
        _require_batch(store, entries, name)
    holders = _holders(store.ledger.read([name] if name else _suspects(store, entries, rows)), rows)
    pooled = _pooled(holders)
    members = _with_members(entries, [batch.name for batch in holders])
    if pooled.tally.same_rows_as(rows.tally):
        _rewrite(store, snapshot, members, [])
        return
    left = _without(pooled, rows)
    nothing = Tally(left.tally.classes[:0], left.tally.counts[:0], left.tally.moments[:0])
    # Their names stay in the ledger, so that a retried job is still refused.
    stubs = [
        Batch(member, nothing, learned_at=entries["learned_at"][member], pooled_into=left.name)
        for member in members
        if member != left.name
    ]
    _rewrite(store, snapshot, members, [left, *stubs])
    if len(holders) > 1:
        notify(
            f"The rows may have come from any of {len(holders)} batches, so those are now one: "
            f'"{left.name}". To keep batches apart, name the batch along with the rows.'
        )


def _require_batch(store: Store, entries: pd.DataFrame, name: str) -> None:
    if name not in entries.index:
        raise ModelError(
            f'Model "{store.name}" has no batch "{name}". {choices(name, entries.index)}'
        )
    if pd.notna(pool := entries["pooled_into"][name]):
        raise ModelError(
            f'Batch "{name}" became part of "{pool}" when rows of unknown origin were forgotten. '
            "Forget its rows instead."
        )


def _with_members(entries: pd.DataFrame, names: list[str]) -> list[str]:
    """Some batches, and those that were pooled into them."""
    return list(entries.index[entries.index.isin(names) | entries["pooled_into"].isin(names)])


def _suspects(store: Store, entries: pd.DataFrame, rows: Batch) -> list[str]:
    """The batches that their fingerprints do not rule out."""
    whole = entries[entries["pooled_into"].isna()]
    if not rows.fully_fingerprinted:
        return list(whole.index)
    is_known = whole.index.isin(store.ledger.holding_any_of(rows))
    return list(whole.index[is_known | ~whole["fully_fingerprinted"]])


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
        return replace(without_fingerprints(batch), tally=tally)
    marks = list((_marks(batch) - _marks(rows)).elements())
    return replace(
        batch, tally=tally, fingerprints=pd.DataFrame(marks, columns=["class", "fingerprint"])
    )


def _rewrite(store: Store, snapshot: Snapshot, removed: list[str], added: list[Batch]) -> None:
    tallies = [store.ledger.total_without(removed), *(batch.tally for batch in added)]
    if not any(tally.rows for tally in tallies):
        raise ModelError(f'That would leave model "{store.name}" without rows. Drop it instead.')
    store.write(snapshot.with_tally(add(tallies)), added, removed)
