"""`compare`: several methods, cross-validated on the same folds."""

import time
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import fields
from importlib.util import find_spec
from typing import Any

import pandas as pd

from sqlnb.core.options import Options, names_in
from sqlnb.engine.database import Database, connect
from sqlnb.errors import Notice, OptionError, notify
from sqlnb.evaluate.cross_validation import Trial
from sqlnb.evaluate.folds import Splitting
from sqlnb.methods import METHODS, fit_options, method_named
from sqlnb.methods.learn import declared_text
from sqlnb.methods.naive import TREE_OPTIONS
from sqlnb.score.decide import Decision
from sqlnb.sources import Reading, in_duckdb, open_source

MOST_ROWS_FOR_PEERS = 50_000  # they need the whole table in memory
_OPTIONS = {option.name for option in fields(Options)}


def compare(
    source: Any,
    target: str,
    *,
    con: Database = None,
    methods: Sequence[str] | Mapping[str, Mapping[str, Any]] = tuple(METHODS),
    peers: bool | None = None,
    **options: Any,
) -> pd.DataFrame:
    """One row for each method, with its accuracy, log loss and seconds.

    `methods` lists methods, or maps names of your own to `fit` options. `peers` adds
    scikit-learn's tree, forest, SVM, kNN and logistic regression; by default it does where that
    is installed and the table is small. The other keywords are those of `cross_validate`. Each
    goes to the methods that have it.
    """
    reading, options = Reading.split(options)
    splitting, shared = Splitting.split(options)
    entries = (
        methods
        if isinstance(methods, Mapping)
        else {name: {"method": name} for name in names_in(methods)}
    )
    if not entries or "method" in shared:
        raise OptionError('List the methods to compare, as in methods=["naive", "tuned"].')
    chosen = {name: _options_for(shared, own) for name, own in entries.items()}
    first = next(iter(chosen.values()))
    rows = open_source(source, connect(con, create=False), reading, declared_text(first))
    trial = Trial(in_duckdb(rows, "compare"), target, splitting, first)
    is_possible = find_spec("sklearn") is not None and trial.repeats[0].rows <= MOST_ROWS_FOR_PEERS
    if peers and not is_possible:
        raise OptionError(
            f"peers needs the scikit-learn extra, and a table of at most {MOST_ROWS_FOR_PEERS:,} "
            "rows."
        )
    table = []
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always", Notice)
        for name, method in chosen.items():
            start = time.perf_counter()
            result = trial.run(method, Decision())
            table.append((name, result.accuracy, result.log_loss, time.perf_counter() - start))
    for message in dict.fromkeys(
        [*(str(w.message) for w in raised if w.category is Notice), *result.notices]
    ):
        notify(message)
    if is_possible and peers is not False:
        from sqlnb.evaluate.peers import run_peers

        table += run_peers(trial, first)
    table.append(("no model", result.baseline["accuracy"], result.baseline["log_loss"], 0.0))
    return pd.DataFrame(table, columns=["method", "accuracy", "log_loss", "seconds"])


def _options_for(shared: Mapping[str, Any], own: Mapping[str, Any]) -> Options:
    """An entry's own options, and those of the shared ones that its method has a use for."""
    name = fit_options(own).method
    usable = {
        key: value
        for key, value in shared.items()
        if method_named(name).has(key) or key not in _OPTIONS
    }
    if "bins" in method_named(name).options and {**shared, **own}.get("bins") != "tree":
        usable = {key: value for key, value in usable.items() if key not in TREE_OPTIONS}
    return fit_options(usable | {"method": name} | dict(own))
