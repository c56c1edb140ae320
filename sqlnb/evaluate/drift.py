"""How far new rows have moved from the training rows, column by column.

The population stability index is sum((new - old) * ln(new / old)) over the shares of some bins.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from sqlnb.core import specs
from sqlnb.core.snapshot import Snapshot
from sqlnb.count.scan import count
from sqlnb.errors import DataError, notify
from sqlnb.evaluate.intervals import ratio
from sqlnb.evaluate.references import Reference, References, Tallied
from sqlnb.features.cuts import quantile_places
from sqlnb.sources import Source

COLUMNS = ["column", "psi", "unseen_share", "missing_share"]
# Chance alone adds about 1 / rows to the index for each bin, so bins are merged to hold this many.
ROWS_PER_BIN = 25
MOST_BINS = 1_000
RARE = 10  # rows; a rarer category's count says little of its share


def drift(snapshot: Snapshot, source: Source) -> pd.DataFrame:
    references = References(snapshot)
    known = {column.name: references.of(column.name) for column in snapshot.structure.columns}
    # A feature without groups has a value wherever its column has one.
    presence = {name: specs.Grouped(f"has {name}", name) for name in known}
    features = {
        name: replace(old.feature, name=f"like {name}") for name, old in known.items() if old
    }
    unsure = [presence[name] for name, old in known.items() if not old or not _counts_rows(old)]
    structure = snapshot.structure.with_features([*features.values(), *unsure])
    tally = count(source, structure, None, labelled=False).tally()
    if not tally.rows:
        raise DataError(f"There are no rows in {source.header.description}, and so no drift.")
    counts = Tallied(tally)
    rows = []
    for name, old in known.items():
        has_value = counts.of(presence[name] if presence[name] in unsure else features[name])
        psi, unseen = _compared(old, counts.of(features[name])) if old else (np.nan, np.nan)
        rows.append((name, psi, unseen, 1 - has_value.present / tally.rows))
    _notify(references, known, tally.rows)
    table = pd.DataFrame(rows, columns=COLUMNS)
    return table.sort_values(["psi", "column"], ascending=[False, True], ignore_index=True)


def _counts_rows(reference: Reference) -> bool:
    """A bag counts tokens, and a distribution only the numbers that it allows."""
    return reference.feature.shape in ("open", "coded")


def _compared(old: Reference, new: Reference) -> tuple[float, float]:
    """The index, and the share of the new values that training did not have."""
    if old.feature.shape == "numeric":
        old_bins, new_bins = np.array([old.present]), np.array([new.present])
    elif old.is_open:
        old_bins, new_bins = _categories(old, new)
    else:
        old_bins, new_bins = _merged(old.counts.to_numpy(), new.counts.to_numpy())
    unseen = new_bins[-1] / max(new.present, 1) if old.is_open else 0.0
    if not old.is_whole and old.is_open:  # some of those were seen, but not in the sample
        unseen = max(unseen - old.expected_unseen, 0)
    if old.feature.shape != "bag":
        old_bins = np.append(old_bins, max(old.rows - old.present, 0))
        new_bins = np.append(new_bins, new.rows - new.present)
    return _index(old_bins, new_bins) + _index_of_moments(old, new), float(unseen)


def _categories(old: Reference, new: Reference) -> tuple[np.ndarray, np.ndarray]:
    """Bins of the common values, then one of the rare values, and one of the unseen."""
    before = old.counts.sort_index().sort_values(ascending=False, kind="stable")
    now = new.counts.reindex(before.index, fill_value=0).to_numpy()
    is_common = before.to_numpy() >= np.clip(old.present / 50, 2, RARE)
    old_bins, new_bins = _merged(before.to_numpy()[is_common], now[is_common])
    unseen = old.expected_unseen * old.present
    return (
        np.append(old_bins, [max(old.present - old_bins.sum() - unseen, 0), unseen]),
        np.append(new_bins, [now[~is_common].sum(), new.present - now.sum()]),
    )


def _merged(old: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With neighbouring bins joined, until there are no more than the rows can fill."""
    if not old.sum() or not new.sum():
        return np.array([old.sum()]), np.array([new.sum()])
    rows = 1 / (1 / old.sum() + 1 / new.sum())
    bins = int(np.clip(rows / ROWS_PER_BIN, 2, MOST_BINS))
    starts = np.append(0, quantile_places(old.astype(float), bins))
    return np.add.reduceat(old, starts), np.add.reduceat(new, starts)


def _index(old: np.ndarray, new: np.ndarray) -> float:
    """An empty bin is taken to hold half a row, unless the other side's share is less still."""
    before, now = old / max(old.sum(), 1), new / max(new.sum(), 1)
    before = np.where(old > 0, before, np.minimum(0.5 / max(old.sum(), 1), now))
    now = np.where(new > 0, now, np.minimum(0.5 / max(new.sum(), 1), before))
    used = before > 0
    return float((now - before)[used] @ np.log(now[used] / before[used]))


def _index_of_moments(old: Reference, new: Reference) -> float:
    """The limit of the index for two normal curves, as their bins grow ever narrower."""
    if old.moments is None or new.moments is None:
        return 0.0
    shift = (new.moments[0] - old.moments[0]) ** 2
    least = 1e-6 * max(old.moments[1], new.moments[1], shift)  # for a column that is constant
    before, now = max(old.moments[1], least), max(new.moments[1], least)
    return float(
        np.nan_to_num(ratio((before - now) ** 2 + shift * (before + now), 2 * before * now))
    )


def _notify(references: References, known: dict[str, Reference | None], rows: int) -> None:
    if unknown := [name for name, old in known.items() if old is None]:
        notify(
            f"The model has no counts of {_listed(unknown)} alone. Fit it again to see drift there."
        )
    if dated := [name for name, old in known.items() if old and references.is_dated(name)]:
        notify(
            f"{_listed(dated)}: compared with the rows of the first fit, not with later batches."
        )
    fewest = min([rows, *(old.rows for old in known.values() if old)])
    if fewest < 4 * ROWS_PER_BIN:
        notify(f"With only {fewest:,} rows on one side, psi can be high by chance.")


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
    return ", ".join(f'"{name}"' for name in names[:5]) + more
