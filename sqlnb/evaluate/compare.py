"""Several methods or stored models, tested on the same rows."""

import time
import warnings
from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import partial
from importlib.util import find_spec
from typing import Any

import pandas as pd

from sqlnb.core.decision import Decision
from sqlnb.core.options import Options
from sqlnb.core.scorecard import Scorecard
from sqlnb.core.snapshot import Snapshot
from sqlnb.count.scan import check_readable
from sqlnb.engine.templates import macros
from sqlnb.engine.workspace import Workspace
from sqlnb.errors import Notice, OptionError, choices, notify
from sqlnb.evaluate import notices, overlap
from sqlnb.evaluate.cross_validation import Trial
from sqlnb.evaluate.folds import Splitting, repeatable
from sqlnb.evaluate.groupings import Breakdown
from sqlnb.evaluate.intervals import cluster_variance, normal
from sqlnb.evaluate.measures import Judged
from sqlnb.evaluate.scored import Scored, scored_by
from sqlnb.evaluate.totals import Totals, fetch_totals
from sqlnb.features.sample import sample_for
from sqlnb.features.survey import no_rows
from sqlnb.methods import fit_options, method_named
from sqlnb.methods.naive import TREE_OPTIONS
from sqlnb.sources import RelationSource
from sqlnb.store.store import Store

MOST_ROWS_FOR_PEERS = 50_000  # they need the whole table in memory
PAIRED = ("accuracy", "log_loss", "auc")
NO_MODEL = "no model"
_OPTIONS = {option.name for option in fields(Options)}

Entry = Options | Store  # a method to cross-validate, or a model to test as it is
Run = Callable[[], tuple[Snapshot, list[Scored]]]


def check_entries(
    entries: Mapping[str, Entry],
    target: str | None,
    splitting: Splitting,
    shared: Mapping[str, Any],
) -> str:
    """Refuse what cannot be compared, and return the one column that the entries predict."""
    given = {name for name, value in shared.items() if value is not None}
    if not entries or "method" in given:
        raise OptionError('List the methods to compare, as in methods=["naive", "tuned"].')
    stored = [entry for entry in entries.values() if isinstance(entry, Store)]
    trains = given - {"sample_weight"} or splitting != Splitting(group_by=splitting.group_by)
    if trains and len(stored) == len(entries):
        raise OptionError(
            "Stored models are tested as they are, on all the rows. Leave out the options for "
            "folds and for training, or add methods= to cross-validate beside them."
        )
    targets = [store.current().structure.target.name for store in stored]
    if target is None and not targets:
        raise OptionError('Give the name of the label column as text, as in target="class".')
    target = targets[0] if target is None else target
    if others := [name for name in targets if name.lower() != target.lower()]:
        raise OptionError(
            f'One model predicts "{others[0]}", not "{target}". Compare like with like.'
        )
    return target


def options_for(shared: Mapping[str, Any], own: Mapping[str, Any] | str) -> Options:
    """An entry's own options, and those of the shared ones that its method has a use for."""
    own = own if isinstance(own, Mapping) else {"method": own}
    name = fit_options(own).method
    usable = {
        key: value
        for key, value in shared.items()
        if method_named(name).has(key) or key not in _OPTIONS
    }
    if "bins" in method_named(name).options and {**shared, **own}.get("bins") != "tree":
        usable = {key: value for key, value in usable.items() if key not in TREE_OPTIONS}
    return fit_options(usable | {"method": name} | dict(own))


class Comparison:
    """The test rows that all the entries share: those of the folds, or all if none is trained."""

    def __init__(
        self,
        source: RelationSource,
        target: str,
        entries: Mapping[str, Entry],
        splitting: Splitting,
        weight: str | None,
    ) -> None:
        self._entries = entries
        self._target = target
        self._first = next((e for e in entries.values() if isinstance(e, Options)), None)
        self._trial = None
        if self._first is not None:
            self._trial = Trial(source, target, splitting, self._first)
            self._tests = [folds.test_rows() for folds in self._trial.repeats]
            row = self._trial.repeats[0].row
            rows = self._trial.repeats[0].rows
            weight = self._first.sample_weight
        else:
            self._workspace = Workspace()
            source = repeatable(source, self._workspace)
            row = source.header.free_name("source_row")
            rows = source.size
            numbered = macros("evaluate/folded.sql").numbered(source.table, row)
            self._tests = [source.derive(source.lazy(numbered))]
        if splitting.group_by is not None:
            source.header.find(splitting.group_by, "named in group_by")
        self._breakdown = Breakdown(rows, weight, cluster=splitting.group_by or row)
        self._notices: list[str] = []

    def table(self, positive: Any, against: str | None, peers: bool | None) -> pd.DataFrame:
        """Each entry's metrics, and how they differ from those of the entry `against`."""
        runs: dict[str, Run] = {
            name: partial(self._stored, name, entry)
            if isinstance(entry, Store)
            else partial(self._trained, entry)
            for name, entry in self._entries.items()
        }
        optional = self._peers(peers)
        against = next(iter(runs)) if against is None else against
        if against not in (known := [*runs, NO_MODEL]):
            raise OptionError(f'against names "{against}". {choices(against, known)}')
        results = {}
        decision = Decision(positive)
        with warnings.catch_warnings(record=True) as raised:
            warnings.simplefilter("always", Notice)
            for name, run in runs.items():
                results[name] = self._measure(run, decision)
        snapshot = next(iter(results.values())).snapshot
        for name, peer in optional.items():
            try:
                results[name] = self._measure(partial(peer, snapshot), decision)
            except ValueError as error:
                self._notices.append(
                    f"{name} cannot run on this table: {str(error).splitlines()[0]}"
                )
        results[NO_MODEL] = self._measure(partial(self._priors, snapshot), decision)
        said = [str(warning.message) for warning in raised if warning.category is Notice]
        for message in dict.fromkeys([*said, *self._notices]):
            notify(message)
        rows = (result.beside(results[against]) for result in results.values())
        return pd.DataFrame(rows, pd.Index(results, name="method")).reset_index()

    def _measure(self, run: Run, decision: Decision) -> "_Result":
        start = time.perf_counter()
        snapshot, tested = run()
        card = Scorecard.of_priors(snapshot)
        totals = Totals.combined(
            fetch_totals(scored, card, decision, self._breakdown) for scored in tested
        )
        if totals.is_empty:
            raise no_rows(self._tests[0], self._target, self._breakdown.rows)
        return _Result(card, totals, decision, time.perf_counter() - start)

    def _trained(self, options: Options) -> tuple[Snapshot, list[Scored]]:
        assert self._trial is not None
        results = self._trial.out_of_fold(options)
        sample = results[0].preview
        self._notices += [] if self._trial.splitting.key else overlap.twins(sample)
        self._notices += notices.giveaways(sample)
        return results[0].snapshot, [scored for result in results for scored in result.scored]

    def _stored(self, name: str, store: Store) -> tuple[Snapshot, list[Scored]]:
        card = store.current()
        rows = self._tests[0]
        weight = self._breakdown.weight
        sample = sample_for(rows, card.structure, weight)
        check_readable(rows, card.structure, labelled=True, weight=weight)
        overlaps = overlap.in_training(sample, store.fingerprints())
        self._notices += [f'Model "{name}": {notice}' for notice in overlaps]
        return card.snapshot, [scored_by([card], rows) for rows in self._tests]

    def _priors(self, snapshot: Snapshot) -> tuple[Snapshot, list[Scored]]:
        card = Scorecard.of_priors(snapshot)
        return snapshot, [scored_by([card], rows) for rows in self._tests]

    def _peers(self, wanted: bool | None) -> dict[str, Callable[[Snapshot], Any]]:
        is_small = self._breakdown.rows <= MOST_ROWS_FOR_PEERS
        if (
            self._trial
            and self._first
            and is_small
            and find_spec("sklearn")
            and wanted is not False
        ):
            from sqlnb.evaluate.peers import peers_on

            return peers_on(self._trial, self._first, self._breakdown)
        if wanted:
            raise OptionError(
                "peers needs the scikit-learn extra, a method to cross-validate beside, and a "
                f"table of at most {MOST_ROWS_FOR_PEERS:,} rows."
            )
        return {}


class _Result:
    def __init__(self, card: Scorecard, totals: Totals, decision: Decision, seconds: float) -> None:
        metrics = Judged(card, decision).metrics(totals)
        self.snapshot = card.snapshot
        self.seconds = seconds
        self.values = {name: metrics.scalars[name] for name in PAIRED}
        self.influence = metrics.clusters.influence()

    def beside(self, other: "_Result") -> dict[str, float]:
        """Both met the same rows, so what those do to both alike is no error in the difference."""
        row = self.values | {"seconds": self.seconds}
        influence = self.influence.sub(other.influence)
        for name in PAIRED:
            difference = self.values[name] - other.values[name]
            low, high = normal(difference, cluster_variance(influence[name].to_numpy()))
            row[f"{name}_difference"] = difference
            row[f"{name}_difference_low"] = low
            row[f"{name}_difference_high"] = high
        return row
