"""`Model.verify`: every way to score, and the counts, against the reference.

The reference starts from the raw rows, so that it shares no step with what it checks.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import duckdb
import numpy as np
import pandas as pd

from sqlnb.core.scorecard import Density, Scorecard
from sqlnb.core.specs import Column
from sqlnb.core.tally import Tally
from sqlnb.count.scan import check_readable, count
from sqlnb.engine.database import connect, rows_of
from sqlnb.engine.execute import execute, plan
from sqlnb.engine.templates import Sql, macros
from sqlnb.engine.workspace import Workspace
from sqlnb.errors import OptionError
from sqlnb.features.sample import preview, take_sample
from sqlnb.features.survey import no_rows
from sqlnb.methods import estimate, method_of
from sqlnb.score.join import TABLES, join_sql
from sqlnb.score.predict import Output, predict
from sqlnb.sources import Header, RelationSource, Source
from sqlnb.sources.catalog import qualified
from sqlnb.store.store import Store

TOLERANCE = 1e-9


@dataclass(frozen=True, repr=False)
class Agreement:
    """The largest difference that each check found: in a probability, or relative in a count."""

    rows: int
    differences: dict[str, float]

    @property
    def max_difference(self) -> float:
        """The largest of them all."""
        return max(self.differences.values())

    @property
    def ok(self) -> bool:
        """Whether nothing differs by more than rounding."""
        return self.max_difference <= TOLERANCE


def verify(store: Store, source: Source, recount: bool | None) -> Agreement:
    from sqlnb import reference  # SciPy is slow to import

    card = store.read()
    labels = _label_columns(card, source.header)
    if recount and not labels:
        raise OptionError("A recount needs the training rows, with their labels and weights.")
    columns = [*card.structure.columns, *labels]
    with Workspace() as workspace:
        rows, is_whole = _raw_sample(store, source, columns, workspace)
        check_readable(rows, card.structure, labelled=bool(labels))
        if not rows.size:
            raise no_rows(source, card.structure.target.name, 0)
        raw = dict(zip(rows.relation.columns, zip(*rows.relation.fetchall())))
        values = {column.name: raw[rows.header.find(column.name, "").name] for column in columns}
        readings = reference.read(card.structure.columns, values, rows.size)
        expected = reference.probabilities(card.snapshot, readings)
        differences = {
            name: _gap(_probabilities(card, scored), expected)
            for name, scored in _scored(store, card, rows)
        }
        differences["stored scores"] = _score_gap(card, estimate(card.snapshot))
        if labels:
            weight = card.snapshot.settings.sample_weight
            tally = reference.count_raw(card.structure, readings, values, weight)
            differences["counting"] = _count_gap(count(rows, card.structure, weight).tally(), tally)
            if recount or (
                recount is None and _was_trained_on(store, card, source, rows, is_whole)
            ):
                whole = tally if is_whole else count(source, card.structure, weight).tally()
                differences["stored counts"] = _stored_count_gap(card, whole)
        return Agreement(rows.size, differences)


def _label_columns(card: Scorecard, header: Header) -> list[Column]:
    """The label and the weight, if the source has all that counting needs."""
    weight = card.snapshot.settings.sample_weight
    columns = [card.structure.target.column, *([Column(weight, "number")] if weight else [])]
    return columns if all(header.get(column.name) for column in columns) else []


def _raw_sample(
    store: Store, source: Source, columns: list[Column], workspace: Workspace
) -> tuple[RelationSource, bool]:
    """A sample as a plain file, which any connection can read, and whether it is every row."""
    header = source.header
    sql = macros("store/verify.sql")
    fields = [header.find(column.name, "which the model reads") for column in columns]
    fields = fields or [header.fields[0]]
    sample, is_whole = take_sample(source, [field.name for field in fields])
    marked = [(field, header.missing(field.name)) for field in fields]
    with sample.running():
        file = workspace.write(sample.lazy(sql.raw_rows(sample.table, marked)))
    described = Header((), header.description)
    return RelationSource(plan(store.con, sql.all_rows(file)), described, store.con), is_whole


# Scoring


def _scored(
    store: Store, card: Scorecard, rows: RelationSource
) -> Iterator[tuple[str, pd.DataFrame]]:
    yield "predict", predict(card, rows, Output(prefix="nb: ")).df()
    is_format_1 = store.format_version() == 1  # which has neither the join's tables nor `score`
    if not is_format_1:
        tables = {
            name: qualified([store.place.database, store.place.schema, name]) for name in TABLES
        }
        yield (
            "join",
            rows.lazy(join_sql(card, tables, rows.table, None, Output(prefix="nb: "))).df(),
        )
    stored = store.stored_macros()
    for name in ["predict"] if is_format_1 else ["predict", "score"]:
        yield f"macro {name}", _sandboxed(name, stored.get(name), rows)


def _sandboxed(
    name: str, macro: tuple[list[str], str] | None, rows: RelationSource
) -> pd.DataFrame:
    """A stored macro's result. It may have come from anywhere, so it runs in a sandbox."""
    if macro is None:
        return pd.DataFrame()
    sql = macros("store/verify.sql")
    is_table = name == "predict"
    with connect(None) as sandbox:
        rows_of(sandbox, sql.sandbox(rows.table))
        try:
            execute(sandbox, sql.define(name, macro[0], Sql(macro[1]), is_table))
            return execute(sandbox, sql.call(name, is_table)).df()
        except duckdb.Error:
            return pd.DataFrame()


def _probabilities(card: Scorecard, scored: pd.DataFrame) -> np.ndarray:
    """They are the last columns, whatever their prefix."""
    names = list(card.snapshot.outputs.values())
    last = scored.iloc[:, -len(names) :]
    if len(last.columns) < len(names) or not all(map(str.endswith, last.columns, names)):
        return np.array([])
    return last.apply(pd.to_numeric, errors="coerce").to_numpy(float)


def _gap(found: np.ndarray, expected: np.ndarray, scale: Any = 1.0) -> float:
    if found.shape != expected.shape:
        return np.inf
    return float(np.nan_to_num(np.abs(found - expected) / scale, nan=np.inf).max(initial=0))


def _score_gap(stored: Scorecard, estimated: Scorecard) -> float:
    """Between the stored numbers and those of the stored counts, which finds an edit that the
    sample's rows happen not to meet."""

    def numbers(card: Scorecard) -> np.ndarray:
        parts = [card.intercepts]
        for term in card.terms:
            if not isinstance(term, Density):
                parts.append(term.scores.ravel())
            elif term.weight:
                parts += [term.means, term.variances, np.array([term.weight])]
        return np.concatenate(parts).clip(-1e250, 1e250)

    expected = numbers(estimated)
    return _gap(numbers(stored), expected, np.abs(expected).clip(min=1))


# Counting


def _was_trained_on(
    store: Store, card: Scorecard, source: Source, rows: RelationSource, is_whole: bool
) -> bool:
    """Whether the hashes of the rows are those that the model keeps."""
    weight = card.snapshot.settings.sample_weight
    learned = store.fingerprints()["fingerprint"]
    entries = store.ledger.entries()
    found = preview(rows, card.structure, weight, is_whole).fingerprints()
    if is_whole and entries["fully_fingerprinted"].all():
        return np.array_equal(np.sort(found), np.sort(learned))
    is_as_long = source.size == (entries["rows"] + entries["unlabelled"]).sum()
    return bool(is_as_long and np.isin(found, learned).mean() > 0.5)


def _stored_count_gap(card: Scorecard, recounted: Tally) -> float:
    stored = card.snapshot.tally
    if not method_of(card.snapshot).resamples:
        return _count_gap(stored, recounted)
    # Which rows were drawn is not known, but no more of them can be anywhere than there are.
    both = stored.counts.merge(recounted.counts, how="left", on=["feature", "value", "class"])
    excess = (1 - both["n_y"].fillna(0) / both["n_x"]).max()
    return max(excess, _count_gap(replace(stored, counts=recounted.counts), recounted))


def _count_gap(found: Tally, expected: Tally) -> float:
    gaps = []
    for mine, theirs in zip(found.by_key(), expected.by_key()):
        if not mine.index.equals(theirs.index):
            return np.inf
        scale = theirs.astype(float).abs()
        if "m2" in theirs:
            mine, theirs = (
                part.assign(m2=np.sqrt(part["m2"] / part["weight"])) for part in (mine, theirs)
            )
            # A mean and a deviation are both judged by the deviation, as far as doubles allow.
            scale["mean"] = scale["m2"] = theirs["m2"] + 1e-4 * scale["mean"]
        gaps.append(_gap(mine.to_numpy(float), theirs.to_numpy(float), scale.to_numpy() + 1e-300))
    return max(gaps)
