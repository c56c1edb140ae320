"""The functions that make, find and remove models."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import pandas as pd

from sqlnb.core.decision import Decision
from sqlnb.core.keywords import (
    CompareKeywords,
    CrossValidateKeywords,
    FitKeywords,
    Names,
    UpdateKeywords,
    public,
)
from sqlnb.core.options import Options, Settings
from sqlnb.core.snapshot import Snapshot
from sqlnb.count.batch import Batch, batch_name, count_batch, make_batch
from sqlnb.count.published import read_counts
from sqlnb.engine.database import Database, connect, opened
from sqlnb.errors import ModelError, OptionError, notify
from sqlnb.evaluate.compare import Comparison, Entry, check_entries, options_for
from sqlnb.evaluate.cross_validation import Trial
from sqlnb.evaluate.folds import Splitting
from sqlnb.features.histograms import with_histograms
from sqlnb.methods import METHODS, fit_options
from sqlnb.methods.learn import declared_text, learn, require_two_classes, survey_of
from sqlnb.model import Model
from sqlnb.present.results import CrossValidation
from sqlnb.score.one_row import warm_up
from sqlnb.sources import Reading, in_duckdb, open_source
from sqlnb.store.catalog import model_names
from sqlnb.store.changes import require_additive, with_settings
from sqlnb.store.store import Store, open_store


@public
def fit(
    source: Any,
    target: str | None = None,
    *,
    con: Database = None,
    name: str = "model",
    replace: bool = False,
    like: Model | str | None = None,
    batch: str | None = None,
    **options: Unpack[FitKeywords],
) -> Model:
    """Train a model and store it in the schema `nb_<name>`.

    `source` is a table or view's name, a query, a path, glob or URL or a list of them, a DuckDB
    relation, a pandas, Polars, Arrow or Spark frame, an Arrow dataset, a Delta table, or a
    `Postgres` table. `con` is a DuckDB connection or a database path;
    by default, a private database in memory. `like` reuses another model's structure, and `batch`
    names these rows so that they can be forgotten. docs/python.md has the other keywords, of
    which one that is None is not given.

    >>> import pandas as pd
    >>> rows = pd.DataFrame({"colour": ["red", "red", "red", "blue"], "label": list("AAAB")})
    >>> model = fit(rows, target="label", method="naive")
    >>> round(model.predict_one({"colour": "red"})["p_A"], 3)
    0.878
    """
    reading, given = Reading.split(options)
    first = batch_name(batch, "fit")
    with open_store(con, name) as store:
        store.require_room(replace)
        if like is None:
            snapshot, rows = _fit_anew(source, target, store, reading, first, fit_options(given))
        else:
            pattern = like if isinstance(like, Model) else load(like, con=store.con)
            snapshot, rows = _fit_like(
                pattern.snapshot, source, target, store, reading, first, given
            )
        if con is None:
            store.create_when_needed(snapshot, [rows])
        else:
            store.create(snapshot, [rows], replace)
        return Model(store)


def _fit_anew(
    source: Any, target: str | None, store: Store, reading: Reading, batch: str, options: Options
) -> tuple[Snapshot, Batch]:
    if not isinstance(target, str):
        raise OptionError('Give the name of the label column as text, as in target="class".')
    rows = open_source(source, store.con, reading, declared_text(options))
    learned = learn(rows, survey_of(rows, target, options))
    snapshot = learned.snapshot(options).with_structure(
        with_histograms(learned.structure, learned.preview)
    )
    if not snapshot.structure.columns:
        notify("No column is of any use, so the model predicts the priors for every row.")
    return snapshot, make_batch(batch, snapshot.tally, learned.preview, learned.counted.unlabelled)


def _fit_like(
    pattern: Snapshot,
    source: Any,
    target: str | None,
    store: Store,
    reading: Reading,
    batch: str,
    given: Mapping[str, Any],
) -> tuple[Snapshot, Batch]:
    """A shard may hold a single class, since it is meant to be merged."""
    require_additive(pattern, "lend its structure")
    structure = pattern.structure
    settings = {name: value for name, value in given.items() if value is not None}
    if target not in (None, structure.target.name):
        raise OptionError(f'The like= model predicts "{structure.target.name}", not "{target}".')
    if settings.pop("method", pattern.settings.method) != pattern.settings.method:
        raise OptionError(
            f'The like= model is of method "{pattern.settings.method}". Leave method out.'
        )
    rows = open_source(source, store.con, reading, structure.text_columns)
    weight = settings.get("sample_weight", pattern.settings.sample_weight)
    first = count_batch(batch, rows, structure, weight)
    return with_settings(pattern.with_tally(first.tally), settings), first


@public
def from_counts(
    counts: Any,
    *,
    class_counts: Mapping[Any, float] | None = None,
    target: str = "class",
    con: Database = None,
    name: str = "model",
    replace: bool = False,
    batch: str | None = None,
    **options: Unpack[UpdateKeywords],
) -> Model:
    """Build a categorical model from a (feature, value, class, count) table.

    `class_counts` gives the rows of each class. By default that is the class's largest total
    over one feature, which is right if any feature has no missing values.
    """
    reading, given = Reading.split(options)
    with open_store(con, name) as store:
        store.require_room(replace)
        table = open_source(counts, store.con, reading, ("feature", "value"))
        structure, tally = read_counts(table, target, class_counts)
        require_two_classes(target, tally.labels)
        snapshot = with_settings(Snapshot.of(structure, Settings("naive"), tally), given)
        store.create(snapshot, [Batch(batch_name(batch, "counts"), tally)], replace)
        return Model(store)


@public
def cross_validate(
    source: Any,
    target: str,
    *,
    con: Database = None,
    by: Names | None = None,
    **options: Unpack[CrossValidateKeywords],
) -> CrossValidation:
    """Estimate how a model will do on new rows. Nothing is stored.

    `folds`, `repeats`, `test_size`, `group_by` and `order_by` make the folds, and `positive`,
    `threshold` and `costs` the decision. `by` names columns whose subgroups get their own metrics.
    The other keywords are those of `fit`.

    >>> import pandas as pd
    >>> rows = pd.DataFrame({"sky": ["sun"] * 6 + ["rain"] * 4, "play": list("YYYYYNNNNN")})
    >>> cross_validate(rows, "play", folds="loo", method="naive").accuracy
    0.9
    """
    reading, rest = Reading.split(options)
    splitting, rest = Splitting.split(rest)
    decision, rest = Decision.split(rest)
    chosen = fit_options(rest)
    rows = open_source(source, connect(con, create=False), reading, declared_text(chosen))
    trial = Trial(in_duckdb(rows, "Cross-validation"), target, splitting, chosen)
    return CrossValidation(**vars(trial.run(chosen, decision, by)))


@public
def compare(
    source: Any,
    target: str | None = None,
    *,
    con: Database = None,
    methods: Names | Mapping[str, Mapping[str, Any]] | None = None,
    models: Sequence[Model | str] | Mapping[str, Model | str] | None = None,
    against: str | None = None,
    positive: Any = None,
    peers: bool | None = None,
    **options: Unpack[CompareKeywords],
) -> pd.DataFrame:
    """Accuracy, log loss and AUC side by side, with an interval for each paired difference.

    `methods` lists methods, or maps names of your own to `fit` options, and is cross-validated.
    `models` lists stored models, or their names in `con`, which are tested as they are. Without
    either, it takes every method. Differences are from the first, or from the one named `against`.
    `peers` adds scikit-learn's tree, forest, SVM, kNN and logistic regression; by default it does
    where that is installed and the table is small. The other keywords are those of
    `cross_validate`, and each goes to the methods that have it.
    """
    reading, rest = Reading.split(options)
    splitting, shared = Splitting.split(rest)
    connection = connect(con, create=False)
    chosen = _by_name(list(METHODS) if methods is None and models is None else methods)
    for name, model in _by_name(models).items():
        stored = model if isinstance(model, Model) else load(model, con and connection)
        chosen[name if name not in chosen else f"{name} (stored)"] = stored
    entries: dict[str, Entry] = {
        name: entry.store if isinstance(entry, Model) else options_for(shared, entry)
        for name, entry in chosen.items()
    }
    target = check_entries(entries, target, splitting, shared)
    texts = [
        name
        for entry in entries.values()
        for name in (
            declared_text(entry)
            if isinstance(entry, Options)
            else entry.current().structure.text_columns
        )
    ]
    rows = in_duckdb(open_source(source, connection, reading, texts), "compare")
    comparison = Comparison(rows, target, entries, splitting, shared.get("sample_weight"))
    return comparison.table(positive, against, peers)


def _by_name(given: Any) -> dict[str, Any]:
    """Methods or models under names that differ, whether or not they were given any."""
    if isinstance(given, Mapping):
        return dict(given)
    named: dict[str, Any] = {}
    for entry in [given] if isinstance(given, str | Model) else given or ():
        name = entry.name if isinstance(entry, Model) else entry
        named[name if name not in named else f"{name} ({len(named) + 1})"] = entry
    return named


@public
def load(name: str = "model", con: Database = None, *, read_only: bool = False) -> Model:
    """A stored model. `read_only` applies when `con` is a path, and lets other readers in."""
    if con is None:
        raise OptionError('Say where the model is, as in load("churn", con="models.duckdb").')
    with open_store(con, name, create=False, read_only=read_only) as store:
        store.read()
        warm_up()
        return Model(store)


@public
def list_models(con: Database) -> list[str]:
    """The names of the models in a database, and in those attached to it, as database.name."""
    with opened(con, create=False, read_only=True) as connection:
        return model_names(connection)


@public
def drop(name: str, con: Database) -> None:
    """Remove a model, and nothing else."""
    with open_store(con, name, create=False, keep=False) as store:
        if store.prefix()[1:] and name.lower() == store.name.lower():
            full = f"{store.place.database}.{store.name}"
            raise ModelError(
                f'Model "{name}" is in an attached database. To drop it, name "{full}".'
            )
        store.drop()
