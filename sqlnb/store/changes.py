"""Changing a stored model: adding batches, and changing its settings.

A change reads the model and writes it back, and so runs within `Store.atomically`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from sqlnb.core.decision import Decision
from sqlnb.core.options import Settings
from sqlnb.core.scorecard import check_prior_labels
from sqlnb.core.snapshot import Snapshot
from sqlnb.core.structure import Structure
from sqlnb.core.tally import add
from sqlnb.count.batch import Batch
from sqlnb.errors import ModelError, OptionError, notify
from sqlnb.features.target import refuse_fractions
from sqlnb.methods import fit_options, method_of
from sqlnb.store.store import Store

LEAST_ROWS_FOR_TWINS = 5  # smaller batches are often alike by chance


def require_additive(snapshot: Snapshot, verb: str) -> None:
    if reason := method_of(snapshot).not_additive_because:
        raise ModelError(
            f"A {snapshot.settings.method} cannot {verb}: {reason}. Fit it again on all the rows."
        )


def refuse_repeats(store: Store, names: Sequence[str]) -> None:
    if known := sorted(set(names) & store.ledger.sizes().keys()):
        raise ModelError(
            f'Model "{store.name}" has learned batch "{known[0]}" already, and will not count it '
            "twice. Give new rows a new name, or forget that batch first."
        )


def with_settings(snapshot: Snapshot, changes: Mapping[str, Any]) -> Snapshot:
    """With other settings, or another decision. None restores a default."""
    decided = {name: changes[name] for name in vars(Decision()) if name in changes}
    changes = {name: value for name, value in changes.items() if name not in decided}
    known = [option.name for option in fields(Settings) if option.name != "method"]
    if fixed := sorted(changes.keys() - known):
        raise OptionError(f'"{fixed[0]}" cannot be changed without fitting again.')
    chosen = fit_options({"method": snapshot.settings.method, **changes})
    check_prior_labels(snapshot, chosen.priors)
    settings = replace(snapshot.settings, **{name: getattr(chosen, name) for name in changes})
    changed = Snapshot.of(snapshot.structure, settings, snapshot.tally, snapshot)
    if decided.get("threshold") is not None or decided.get("costs") is not None:
        decided = {"threshold": None, "costs": None} | decided  # the one replaces the other
    return changed.with_decision(replace(snapshot.decision, **decided))


def add_batches(
    store: Store, structure: Structure, batches: Sequence[Batch], settings: Mapping[str, Any]
) -> None:
    """Add batches that were counted by `structure`."""
    snapshot = store.read_snapshot()
    require_same_structure(store.name, snapshot.structure, structure)
    refuse_repeats(store, [batch.name for batch in batches])
    total = add([snapshot.tally, *(batch.tally for batch in batches)])
    refuse_fractions(snapshot.structure.target, total.labels)
    store.write(with_settings(snapshot.with_tally(total), settings), batches)


def notice_twins(store: Store, batches: Sequence[Batch]) -> None:
    """Say if a batch that was just added has been learned under another name."""
    for batch in batches:
        if batch.tally.rows >= LEAST_ROWS_FOR_TWINS and (twin := store.ledger.twin_of(batch.name)):
            notify(
                f'Batch "{batch.name}" has the same {batch.tally.rows:,} rows as batch "{twin}", '
                f'so they now count twice. To undo that, forget batch="{batch.name}".'
            )
            return


def require_same_structure(name: str, mine: Structure, theirs: Structure) -> None:
    def reading(structure: Structure) -> dict[str, Any]:
        return {"the target": (structure.target.name, structure.target.column.type)} | {
            f'feature "{feature.name}"': (
                feature,
                [structure.column[name].type for name in structure.sources(feature)],
            )
            for feature in structure.features
        }

    ours = reading(mine)
    others = reading(theirs)
    for part in ours | others:
        if ours.get(part) != others.get(part):
            raise ModelError(
                f'These counts do not add to those of model "{name}": {part} is not the same in '
                "both. Fit shards with like= so that they share one structure."
            )
