"""`Model`: a stored model, and the verbs that use or change it."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from duckdb import DuckDBPyConnection as Connection

from sqlnb.core.scorecard import Scorecard
from sqlnb.core.snapshot import Snapshot
from sqlnb.count.batch import Batch, batch_name, count_batch
from sqlnb.engine.database import Database, close, opened, write_through
from sqlnb.errors import DataError, OptionError, notify
from sqlnb.evaluate.evaluate import evaluate
from sqlnb.evaluate.importance import importance, likelihood_ratios
from sqlnb.evaluate.verify import verify
from sqlnb.features.target import refuse_near_duplicates, typed_labels
from sqlnb.present.document import Displayed, Document
from sqlnb.present.models import describe_model
from sqlnb.present.report import write_report
from sqlnb.present.results import Evaluation, Verification
from sqlnb.present.write import replacing, write_texts
from sqlnb.score.decide import Decision
from sqlnb.score.explain import explain
from sqlnb.score.export import inlined_query, join_query
from sqlnb.score.one_row import RowScorer
from sqlnb.score.predict import Output, predict
from sqlnb.score.training import dbt_files, script
from sqlnb.sources import Reading, Source, open_source
from sqlnb.store import changes, tables
from sqlnb.store.forget import forget_batch, forget_rows
from sqlnb.store.store import Store, open_store

PathLike = str | os.PathLike[str]


def _stored_table(name: str, doc: str) -> Any:
    return property(lambda model: model.store.table(name), doc=doc)


class Model(Displayed):
    """A model in the schema `nb_<name>`. Get one from `fit`, `from_counts` or `load`.

    Every verb that takes a source also takes the keywords of `Reading`, such as `where`.
    """

    def __init__(self, store: Store) -> None:
        self.store = store
        self._row_scorer: RowScorer | None = None

    # What it is

    @property
    def name(self) -> str:
        return self.store.name

    @property
    def con(self) -> Connection:
        return self.store.con

    @property
    def card(self) -> Scorecard:
        """The numbers that scoring adds up, as they are stored now."""
        return self.store.current()

    @property
    def snapshot(self) -> Snapshot:
        return self.card.snapshot

    @property
    def target(self) -> str:
        return self.snapshot.structure.target.name

    @property
    def method(self) -> str:
        return self.snapshot.settings.method

    @property
    def rows(self) -> int:
        return self.snapshot.tally.rows

    @property
    def classes(self) -> list[Any]:
        """The labels, in their own type and in sorted order."""
        return typed_labels(self.snapshot)

    @property
    def kinds(self) -> dict[str, str]:
        """Each feature's kind."""
        return {feature.name: feature.kind for feature in self.snapshot.structure.features}

    @property
    def left_out(self) -> dict[str, str]:
        """Each column that is not used, and why."""
        return self.snapshot.structure.left_out

    @property
    def features(self) -> pd.DataFrame:
        """Each feature with its kind, the reason for it, and its weight."""
        return tables.feature_rows(self.card).drop(columns="position")

    counts = _stored_table("counts", "The rows and weight of each (feature, value, class).")
    moments = _stored_table("moments", "The moments of each (batch, feature, class).")
    log_probabilities = _stored_table("log_probabilities", "ln P(value | class), and its score.")
    batches = _stored_table("batches", "What was learned when.")
    rules = _stored_table("rules", "The rule features, or a tree's leaves.")

    def importance(self) -> pd.DataFrame:
        """How much each feature moves the scores, most first."""
        return importance(self.card)

    def likelihood_ratios(self, positive: Any = None) -> pd.DataFrame:
        """P(value | class) / P(value | the other classes), with intervals and counts."""
        return likelihood_ratios(self.snapshot, positive)

    # Using it

    def predict(self, source: Any, *, priors: Any = None, **options: Any) -> Any:
        """Every row, with `prediction`, its `probability`, and `p_<label>` for each class.

        The result is lazy: a DuckDB relation, or the like on the source's own engine. `priors`
        replaces the model's for this call, and the keywords of `Decision` (threshold, positive,
        costs) change how the prediction is made. `top_k` adds the k most probable classes,
        `log_scores` adds each class's raw log score, and `prefix` goes before the new names.
        """
        output, options = Output.split(options)
        return predict(self.card.with_priors(priors), self._open(source, options), output)

    def predict_one(
        self, row: Mapping[str, Any], *, priors: Any = None, **options: Any
    ) -> dict[str, Any]:
        """The outputs of `predict` for one row, given as a mapping in which None is missing."""
        card = self.card.with_priors(priors)
        if self._row_scorer is None or self._row_scorer.card is not card:
            self._row_scorer = RowScorer(card)
        return self._row_scorer.score(row, Output.of(options))

    def explain(
        self, source: Any, top: int | None = None, *, priors: Any = None, **options: Any
    ) -> Any:
        """Each feature's evidence for the prediction against the runner-up, as a lazy relation.

        Without `top`, a row's evidence includes the prior's and adds up to the log odds. With it,
        only that many of the strongest features are kept. It takes the keywords of `Decision`.
        """
        decision, options = Decision.split(options)
        return explain(self.card.with_priors(priors), self._open(source, options), top, decision)

    def evaluate(
        self,
        source: Any,
        *,
        priors: Any = None,
        sample_weight: str | bool | None = None,
        **options: Any,
    ) -> Evaluation:
        """Metrics on labelled rows. It takes the keywords of `Decision`.

        Rows are weighted by the model's weight column if the source has it, unless
        `sample_weight` names another or is False.
        """
        decision, options = Decision.split(options)
        rows = self._open(source, options)
        measures = evaluate(
            self.store, self.card.with_priors(priors), rows, decision, sample_weight
        )
        return Evaluation(**vars(measures))

    def verify(self, source: Any, **options: Any) -> Verification:
        """Compare the stored macro with the NumPy reference, on a sample of a source."""
        return Verification(**vars(verify(self.store, self._open(source, options))))

    def report(self, path: PathLike, source: Any, **options: Any) -> Path:
        """Write one HTML file on the model and its results, with `evaluate`'s options."""
        reading, options = Reading.split(options)
        rows = self.open_rows(source, reading)
        result = self.evaluate(rows, **options)
        card = self.card.with_priors(options.get("priors"))
        return write_report(path, card, rows, result, self.store.files())

    def to_sql(
        self,
        source: str,
        dialect: str = "duckdb",
        *,
        inline: bool = True,
        priors: Any = None,
        **options: Any,
    ) -> str:
        """One SELECT that scores a table, with `predict`'s options.

        Inlined, it holds all its own numbers, and runs anywhere. With `inline=False` it is the
        join over the stored tables: slower, but short, and it follows them as they change.
        """
        output = Output.of(options)
        if inline:
            return inlined_query(self.card.with_priors(priors), source, dialect, output)
        self.store.upgrade()
        return join_query(self.card, self.con, self.store.prefix(), source, dialect, output, priors)

    def to_script(self, train: str, score: str) -> str:
        """A DuckDB script that trains this model's structure on one table and scores another."""
        return script(self.card, self.name, train, score)

    def to_dbt(self, folder: PathLike, train: str, score: str) -> list[Path]:
        """Write dbt models that train on the dbt model `train`, and score the dbt model `score`."""
        return write_texts(folder, dbt_files(self.card, self.name, train, score))

    # Changing it

    def update(self, source: Any, batch: str | None = None, **options: Any) -> Model:
        """Learn from more rows. Settings such as `priors` may be changed in the same step."""
        name = batch_name(batch, "update")
        self._require_changeable("update")
        changes.refuse_repeats(self.store, [name])
        reading, settings = Reading.split(options)
        structure = self.snapshot.structure
        rows = self._count(name, source, reading, settings.pop("sample_weight", ...))
        known = self.snapshot.classes
        self._change(lambda: changes.add_batches(self.store, structure, [rows], settings))
        changes.notice_twins(self.store, [rows])
        if new := [f'"{label}"' for label in self.snapshot.classes if label not in known]:
            notify(f"The model has new classes: {', '.join(new[:5])}{', ...' * (len(new) > 5)}.")
        return self

    def forget(self, source: Any = None, batch: str | None = None, **options: Any) -> Model:
        """Unlearn a named batch, or given rows, or given rows of a named batch."""
        self._require_changeable("forget")
        if source is None:
            if batch is None:
                raise OptionError("Say what to forget: rows, or batch= with a batch's name.")
            Reading.of(options)
            return self._change(lambda: forget_batch(self.store, str(batch)))
        if isinstance(source, str) and source in set(self.batches["batch"]) and batch is None:
            raise OptionError(f'"{source}" is a batch. To forget it, pass batch="{source}".')
        weight, structure = options.pop("sample_weight", ...), self.snapshot.structure
        rows = self._count("forgotten", source, Reading.of(options), weight)
        return self._change(lambda: forget_rows(self.store, structure, rows, batch))

    def merge(self, other: Model | str, **settings: Any) -> Model:
        """Add every batch of another model of the same structure, which itself is not changed."""
        self._require_changeable("merge")
        store = other.store if isinstance(other, Model) else Store(self.con, other)
        snapshot, batches = store.read_for(self.store)
        changes.require_additive(snapshot, "merge")
        self._change(lambda: changes.add_batches(self.store, snapshot.structure, batches, settings))
        changes.notice_twins(self.store, batches)
        return self

    def configure(self, **settings: Any) -> Model:
        """Change `alpha`, `priors` or another of the `Settings`, without the data."""
        return self._change(
            lambda: self.store.write(changes.with_settings(self.store.read_snapshot(), settings))
        )

    # Moving it

    def copy(
        self, con: Database = None, name: str | None = None, *, replace: bool = False
    ) -> Model:
        """The whole model, batches included, stored in another database or under another name."""
        with open_store(con, name or self.name) as store:
            store.create(*self.store.read_for(store), replace)
            return Model(store)

    def save(self, path: PathLike, *, replace: bool = False) -> None:
        """Write the model as one file: a DuckDB database that holds nothing else."""
        if os.path.exists(os.path.expanduser(path)) and not replace:
            raise OptionError(f'"{path}" exists already. Pass replace=True to overwrite it.')
        with replacing(path, self.store.files()) as draft, opened(draft) as con:
            write_through(con)
            self.copy(con)

    def close(self) -> None:
        """Close the connection, if sqlnb opened it."""
        if self.store.owns_connection:
            close(self.store.connection.own)

    def __enter__(self) -> Model:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def describe(self) -> Document:
        return describe_model(self.name, self.card)

    def open_rows(self, source: Any, reading: Reading) -> Source:
        """A source on the model's connection, with a file's text columns kept as written."""
        text_columns, own = self.snapshot.structure.text_columns, self.store.connection.own
        try:
            return open_source(source, self.con, reading, text_columns)
        except DataError:
            if self.con is own or not isinstance(source, str):
                raise
        # Another thread's cursor sees neither temporary tables nor registered frames.
        return open_source(source, own, reading, text_columns)

    def _open(self, source: Any, options: Mapping[str, Any]) -> Source:
        return self.open_rows(source, Reading.of(options))

    def _count(self, name: str, source: Any, reading: Reading, weight: Any) -> Batch:
        snapshot = self.snapshot
        weight = snapshot.settings.sample_weight if weight is ... else weight or None
        rows = self.open_rows(source, reading)
        batch = count_batch(name, rows, snapshot.structure, weight)
        refuse_near_duplicates(
            snapshot.structure.target, batch.tally.labels, rows.header, snapshot.classes
        )
        return batch

    def _require_changeable(self, verb: str) -> None:
        self.store.require()
        self.store.require_writable()
        changes.require_additive(self.snapshot, verb)

    def _change(self, change: Callable[[], None]) -> Model:
        self.store.atomically(change)
        return self
