"""`Model`: a stored model, and the verbs that use or change it."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Protocol, Self, Unpack, overload

import pandas as pd
from duckdb import DuckDBPyConnection as Connection
from duckdb import DuckDBPyRelation as Relation

from sqlnb.core.decision import Decision
from sqlnb.core.keywords import (
    ConfigureKeywords,
    DecideKeywords,
    ForgetKeywords,
    Names,
    OutputKeywords,
    PredictKeywords,
    Priors,
    ReadingKeywords,
    SettingKeywords,
    UpdateKeywords,
    public,
)
from sqlnb.core.scorecard import Scorecard
from sqlnb.core.snapshot import Snapshot
from sqlnb.count.batch import Batch, batch_name, count_batch
from sqlnb.engine.database import Database, close, opened, write_through
from sqlnb.errors import DataError, OptionError, notify
from sqlnb.evaluate.drift import drift
from sqlnb.evaluate.evaluate import evaluate
from sqlnb.evaluate.importance import importance, likelihood_ratios
from sqlnb.evaluate.references import References
from sqlnb.evaluate.unfamiliar import unfamiliar_case
from sqlnb.evaluate.verify import verify
from sqlnb.features.target import refuse_near_duplicates, typed_labels
from sqlnb.present.case import Case
from sqlnb.present.document import Displayed, Document
from sqlnb.present.models import describe_model
from sqlnb.present.report import write_report
from sqlnb.present.results import Evaluation, Verification
from sqlnb.present.write import replacing, write_texts
from sqlnb.score.dbt import dbt_files
from sqlnb.score.effects import effects
from sqlnb.score.explain import explain
from sqlnb.score.export import inlined_query, join_query
from sqlnb.score.findings import Findings
from sqlnb.score.one_row import RowScorer
from sqlnb.score.predict import Output, predict
from sqlnb.score.questions import next_questions
from sqlnb.score.training import script
from sqlnb.sources import Reading, Source, open_source
from sqlnb.sources.postgres import Postgres, PostgresQuery
from sqlnb.store import changes, tables
from sqlnb.store.forget import forget_batch, forget_rows
from sqlnb.store.store import Store, open_store

PathLike = str | os.PathLike[str]


class SparkFrame(Protocol):
    """A Spark DataFrame, to a type checker that lacks pyspark."""

    @property
    def sparkSession(self) -> Any: ...


class Model(Displayed):
    """A model in the schema `nb_<name>`. Get one from `fit`, `from_counts` or `load`.

    Every verb that takes a source also takes `where`, `na_values` and the options of files.
    """

    def __init__(self, store: Store) -> None:
        self.store = store
        self._row_scorer: RowScorer | None = None
        self._references: References | None = None

    # What it is

    @property
    def name(self) -> str:
        """The model is the schema `nb_<name>`."""
        return self.store.name

    @property
    def con(self) -> Connection:
        """The connection to its database; in another thread, a cursor of that."""
        return self.store.con

    @property
    def card(self) -> Scorecard:
        """The numbers that scoring adds up, as they are stored now."""
        return self.store.current()

    @property
    def snapshot(self) -> Snapshot:
        """Its structure, settings and counts, as they are stored now."""
        return self.card.snapshot

    @property
    def target(self) -> str:
        """The name of the label column."""
        return self.snapshot.structure.target.name

    @property
    def method(self) -> str:
        """The name of its method, such as "tuned"."""
        return self.snapshot.settings.method

    @property
    def rows(self) -> int:
        """How many rows it has learned."""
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

    @property
    def counts(self) -> pd.DataFrame:
        """The rows and weight of each (feature, value, class)."""
        return self.store.table("counts")

    @property
    def moments(self) -> pd.DataFrame:
        """The moments of each (batch, feature, class)."""
        return self.store.table("moments")

    @property
    def log_probabilities(self) -> pd.DataFrame:
        """ln P(value | class), and the score that the value adds to the class."""
        return self.store.table("log_probabilities")

    @property
    def batches(self) -> pd.DataFrame:
        """What was learned when."""
        return self.store.table("batches")

    @property
    def rules(self) -> pd.DataFrame:
        """The rule features, or a tree's leaves."""
        return self.store.table("rules")

    def importance(self) -> pd.DataFrame:
        """How much each column, or set of columns read together, moves the scores; most first."""
        return importance(self.card)

    @public
    def effects(self, column: str, positive: Any = None) -> pd.DataFrame:
        """What each value of a column adds to the log odds of a class against the others.

        That is the positive class if there is one, and otherwise each class in turn.
        """
        card = self.card
        decision = Decision(positive).or_stored(card.snapshot)
        return effects(card, column, decision.positive_class(card.snapshot))

    @public
    def likelihood_ratios(self, positive: Any = None) -> pd.DataFrame:
        """P(value | class) / P(value | the other classes), with intervals and counts."""
        return likelihood_ratios(self.snapshot, positive)

    # Using it

    @overload
    def predict(
        self, source: Postgres, *, priors: Priors | None = None, **options: Unpack[PredictKeywords]
    ) -> PostgresQuery: ...

    @overload
    def predict(
        self,
        source: SparkFrame,
        *,
        priors: Priors | None = None,
        **options: Unpack[PredictKeywords],
    ) -> Any: ...

    @overload
    def predict(
        self, source: Any, *, priors: Priors | None = None, **options: Unpack[PredictKeywords]
    ) -> Relation: ...

    @public
    def predict(
        self, source: Any, *, priors: Priors | None = None, **options: Unpack[PredictKeywords]
    ) -> Relation | PostgresQuery | SparkFrame:
        """Every row, with `prediction`, its `probability`, and `p_<label>` for each class.

        The result is lazy: a DuckDB relation, or the like on the source's own engine. `priors`
        replaces the model's for this call, and `positive`, `threshold` and `costs` change
        how the prediction is made. `top_k` adds the k most probable classes,
        `log_scores` adds each class's raw log score, and `prefix` goes before the new names.
        """
        card = self.card.with_priors(priors)
        output, reading = Output.split(options)
        rows = self._open(card.snapshot, source, Reading.of(reading))
        return predict(card, rows, output.or_stored(card.snapshot))

    @public
    def predict_one(
        self,
        row: Mapping[str, Any],
        *,
        priors: Priors | None = None,
        **options: Unpack[OutputKeywords],
    ) -> Case:
        """The outputs of `predict` for one case, as a dict that prints as a ranking with reasons.

        `row` has what is known so far. A column that it leaves out gives no evidence, and None
        is a value that is known to be missing. A value unlike any in training gets a `Notice`.
        """
        card = self.card.with_priors(priors)
        scorer = self._row_scorer
        if scorer is None or scorer.card is not card:
            scorer = self._row_scorer = RowScorer(card)
        findings = Findings.of(row, card.structure)
        output = Output.of(options).or_stored(card.snapshot)
        case = Case(scorer, findings, output)
        references = self._references
        if references is None or references.snapshot is not card.snapshot:
            references = self._references = References(card.snapshot)
        for notice in unfamiliar_case(references, findings):
            notify(notice)
        return case

    @public
    def next_questions(
        self, row: Mapping[str, Any], *, priors: Priors | None = None
    ) -> pd.DataFrame:
        """Each `column` that `row` leaves out, by the `expected_information` of asking, in bits."""
        card = self.card.with_priors(priors)
        probabilities = self.predict_one(row, priors=priors).probabilities
        return next_questions(card, Findings.of(row, card.structure), probabilities)

    @public
    def explain(
        self,
        source: Any,
        top: int | None = None,
        *,
        keep: Names | None = None,
        priors: Priors | None = None,
        **options: Unpack[DecideKeywords],
    ) -> Relation:
        """Each column's evidence for the prediction against the runner-up, as a lazy relation.

        Without `top`, a row's evidence includes the prior's and adds up to the log odds. With it,
        only that many of the strongest reasons are given. `keep` adds input columns, such as a key.
        """
        card = self.card.with_priors(priors)
        decision, reading = Decision.split(options)
        rows = self._open(card.snapshot, source, Reading.of(reading))
        return explain(card, rows, top, decision.or_stored(card.snapshot), keep or ())

    @public
    def evaluate(
        self,
        source: Any,
        *,
        priors: Priors | None = None,
        sample_weight: str | bool | None = None,
        by: Names | None = None,
        group_by: str | bool | None = None,
        **options: Unpack[DecideKeywords],
    ) -> Evaluation:
        """Metrics on labelled rows.

        `by` names columns whose subgroups get their own metrics. Rows are weighted by
        `sample_weight`, and intervals take the rows of each value of `group_by` for one
        observation. Each is by default the model's own column, if the source has it, or False.
        """
        card = self.card.with_priors(priors)
        decision, reading = Decision.split(options)
        rows = self._open(card.snapshot, source, Reading.of(reading))
        measures = evaluate(
            self.store,
            card,
            rows,
            decision.or_stored(card.snapshot),
            sample_weight=sample_weight,
            by=by,
            group_by=group_by,
        )
        return Evaluation(**vars(measures))

    @public
    def drift(self, source: Any, **options: Unpack[ReadingKeywords]) -> pd.DataFrame:
        """How far some rows, which need no label, have moved from the training rows.

        Each `column` has its population stability index `psi`, the `unseen_share` of its values,
        and its `missing_share`, worst first. Above 0.1, psi is a shift, and above 0.25 large.
        """
        return drift(self.snapshot, self.open_rows(source, Reading.of(options)))

    @public
    def verify(
        self, source: Any, *, recount: bool | None = None, **options: Unpack[ReadingKeywords]
    ) -> Verification:
        """Check `predict`, the join and the stored macros against a NumPy reference, on a sample.

        With labels, it checks the counting too. Given the training rows, it also recounts them
        and compares that with the stored counts. They are recognised by their hashes, unless
        `recount` says whether these are they.
        """
        return Verification(
            **vars(verify(self.store, self.open_rows(source, Reading.of(options)), recount))
        )

    @public
    def report(
        self,
        path: PathLike,
        source: Any,
        *,
        priors: Priors | None = None,
        sample_weight: str | bool | None = None,
        by: Names | None = None,
        group_by: str | bool | None = None,
        **options: Unpack[DecideKeywords],
    ) -> Path:
        """Write one HTML file on the model and its results, with `evaluate`'s options."""
        reading, decision = Reading.split(options)
        rows = self.open_rows(source, reading)
        result = self.evaluate(
            rows, priors=priors, sample_weight=sample_weight, by=by, group_by=group_by, **decision
        )
        return write_report(path, self.card.with_priors(priors), rows, result, self.store.files())

    @public
    def to_sql(
        self,
        source: str,
        dialect: str = "duckdb",
        *,
        inline: bool = True,
        priors: Priors | None = None,
        **options: Unpack[OutputKeywords],
    ) -> str:
        """One SELECT that scores a table, with `predict`'s options.

        Inlined, it holds all its own numbers, and runs anywhere. With `inline=False` it is the
        join over the stored tables: slower, but short, and it follows them as they change.
        """
        output = Output.of(options).or_stored(self.snapshot)
        if inline:
            return inlined_query(self.card.with_priors(priors), source, dialect, output)
        self.store.upgrade()
        return join_query(self.card, self.con, self.store.prefix(), source, dialect, output, priors)

    @public
    def to_script(self, train: str, score: str) -> str:
        """A DuckDB script that trains this model's structure on one table and scores another."""
        return script(self.card, self.name, train, score)

    @public
    def to_dbt(
        self, folder: PathLike, train: str, score: str, *, incremental_by: str | None = None
    ) -> list[Path]:
        """Write dbt models that train on the dbt model `train`, and score the dbt model `score`.

        `incremental_by` is a column of `train`, such as a load time, that is never lower in a new
        row than in an old one. Each run then counts only the new rows.
        """
        place = Path(folder).expanduser()
        return write_texts(
            place, dbt_files(self.card, self.name, place, train, score, incremental_by)
        )

    # Changing it

    @public
    def update(
        self, source: Any, batch: str | None = None, **options: Unpack[UpdateKeywords]
    ) -> Self:
        """Learn from more rows. Settings such as `priors` may be changed in the same step."""
        name = batch_name(batch, "update")
        before = self._changeable("update")
        changes.refuse_repeats(self.store, [name])
        reading, settings = Reading.split(options)
        rows = self._count(before, name, source, reading, settings.pop("sample_weight", ...))
        self._change(lambda: changes.add_batches(self.store, before.structure, [rows], settings))
        changes.notice_twins(self.store, [rows])
        if new := [f'"{label}"' for label in self.snapshot.classes if label not in before.outputs]:
            notify(f"The model has new classes: {', '.join(new[:5])}{', ...' * (len(new) > 5)}.")
        return self

    @public
    def forget(
        self, source: Any = None, batch: str | None = None, **options: Unpack[ForgetKeywords]
    ) -> Self:
        """Unlearn a named batch, or given rows, or given rows of a named batch."""
        before = self._changeable("forget")
        if source is None:
            if batch is None:
                raise OptionError("Say what to forget: rows, or batch= with a batch's name.")
            if given := [name for name, value in options.items() if value is not None]:
                raise OptionError(f"{given[0]} has no effect without rows. Leave it out.")
            return self._change(lambda: forget_batch(self.store, str(batch)))
        if isinstance(source, str) and source in set(self.batches["batch"]) and batch is None:
            raise OptionError(f'"{source}" is a batch. To forget it, pass batch="{source}".')
        reading, rest = Reading.split(options)
        rows = self._count(before, "forgotten", source, reading, rest.get("sample_weight", ...))
        return self._change(lambda: forget_rows(self.store, before.structure, rows, batch))

    @public
    def merge(self, other: "Model | str", **settings: Unpack[SettingKeywords]) -> Self:
        """Add every batch of another model of the same structure, which itself is not changed."""
        self._changeable("merge")
        store = other.store if isinstance(other, Model) else Store(self.con, other)
        snapshot, batches = store.read_for(self.store)
        changes.require_additive(snapshot, "merge")
        self._change(lambda: changes.add_batches(self.store, snapshot.structure, batches, settings))
        changes.notice_twins(self.store, batches)
        return self

    @public
    def configure(self, **settings: Unpack[ConfigureKeywords]) -> Self:
        """Change `alpha`, `priors` or another setting, without the data. None restores a default.

        `positive`, `threshold` and `costs` are stored too, and then decide every prediction:
        in Python, in the macros and in what is exported.
        """
        return self._change(
            lambda: self.store.write(changes.with_settings(self.store.read_snapshot(), settings))
        )

    # Moving it

    @public
    def copy(
        self, con: Database = None, name: str | None = None, *, replace: bool = False
    ) -> "Model":
        """The whole model, batches included, stored in another database or under another name."""
        with open_store(con, name or self.name) as store:
            store.create(*self.store.read_for(store), replace)
            return Model(store)

    @public
    def save(self, path: PathLike, *, replace: bool = False) -> None:
        """Write the model as one file: a DuckDB database that holds nothing else.

        It has the model's category names, words and counts, and no rows or hashes of rows.
        """
        if os.path.exists(os.path.expanduser(path)) and not replace:
            raise OptionError(f'"{path}" exists already. Pass replace=True to overwrite it.')
        with replacing(path, self.store.files()) as draft, opened(draft) as con:
            write_through(con)
            self.copy(con)

    def close(self) -> None:
        """Close the connection, if sqlnb opened it."""
        if self.store.owns_connection:
            close(self.store.connection.own)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def describe(self) -> Document:
        """What printing the model shows."""
        return describe_model(self.name, self.card)

    def open_rows(self, source: Any, reading: Reading) -> Source:
        """A source on the model's connection, with a file's text columns kept as written."""
        return self._open(self.snapshot, source, reading)

    def _open(self, snapshot: Snapshot, source: Any, reading: Reading) -> Source:
        text_columns = snapshot.structure.text_columns
        own = self.store.connection.own
        con = self.store.connection.for_this_thread()
        try:
            return open_source(source, con, reading, text_columns)
        except DataError:
            if con is own or not isinstance(source, str):
                raise
        # Another thread's cursor sees neither temporary tables nor registered frames.
        return open_source(source, own, reading, text_columns)

    def _count(
        self, snapshot: Snapshot, name: str, source: Any, reading: Reading, weight: Any
    ) -> Batch:
        weight = snapshot.settings.sample_weight if weight is ... else weight or None
        rows = self._open(snapshot, source, reading)
        batch = count_batch(name, rows, snapshot.structure, weight)
        refuse_near_duplicates(
            snapshot.structure.target, batch.tally.labels, rows.header, snapshot.classes
        )
        return batch

    def _changeable(self, verb: str) -> Snapshot:
        self.store.require()
        self.store.require_writable()
        changes.require_additive(snapshot := self.snapshot, verb)
        return snapshot

    def _change(self, change: Callable[[], None]) -> Self:
        self.store.atomically(change)
        return self
