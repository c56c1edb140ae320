"""The counting pass: the one step of training that reads every row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from sqlnb.core import limits, specs
from sqlnb.core.crosses import join_names, split_names
from sqlnb.core.specs import Column, respell
from sqlnb.core.structure import Structure
from sqlnb.core.tally import CLASSES, COUNTS, MOMENTS, Tally, pool, summed
from sqlnb.count.query import count_sql
from sqlnb.engine.templates import render
from sqlnb.errors import DataError
from sqlnb.features.expressions import Expressions
from sqlnb.features.fragments import unreadable_message
from sqlnb.features.sample import Preview
from sqlnb.features.sizes import refuse_huge_features
from sqlnb.features.survey import no_rows
from sqlnb.sources import Source

# Sums of squares lose about as many digits as this ratio has: 1e4 keeps twelve.
FARTHEST_CENTRE = 1e4
MOST_CLASSES_ABREAST = 5


class Unreadable(DataError):
    def __init__(self, column: Column, value: str) -> None:
        super().__init__(unreadable_message(column, value))
        self.column = column
        self.value = value


@dataclass(frozen=True)
class Counted:
    """The result of the pass. Its frames have a `fold` column, which is 0 without folds."""

    classes: pd.DataFrame
    counts: pd.DataFrame
    moments: pd.DataFrame
    unlabelled: int

    def tally(self, fold: int | None = None) -> Tally:
        """The counts of one fold, or the sum of them all."""

        def picked(frame: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
            rows = frame if fold is None else frame[frame["fold"] == fold]
            return rows[columns].reset_index(drop=True)

        classes = picked(self.classes, CLASSES)
        counts = picked(self.counts, COUNTS)
        moments = picked(self.moments, MOMENTS)
        if fold is None and self.classes["fold"].any():
            return summed(Tally(classes, counts, moments))
        return Tally(classes, counts, pool(moments))  # a label may have had several spellings

    def only(self, features: Sequence[specs.Feature]) -> "Counted":
        names = [feature.name for feature in features]
        counts, moments = (
            part[part["feature"].isin(names)] for part in (self.counts, self.moments)
        )
        return replace(self, counts=counts, moments=moments)


def count(
    source: Source,
    structure: Structure,
    weight: str | None,
    preview: Preview | None = None,
    fold: str | None = None,
    *,
    unguided: bool = False,
    labelled: bool = True,
) -> Counted:
    """Count a source. A `preview` of it gives the classes, and a centre for each number's squares.

    Where that proves misleading, the count is made again, `unguided`: it finds the means first.
    Rows that are not `labelled` are all counted as one class.
    """
    if preview is not None and not unguided:
        expansion = 1 if preview.complete else source.size / max(len(preview.labels), 1)
        refuse_huge_features(source, structure, preview.readings, expansion)
    centres = None if preview is None or unguided else preview.centres()
    is_small = preview is not None and preview.complete
    is_plain_count = labelled and not (is_small or unguided or weight or fold)
    expected = _few_classes(source, preview) if is_plain_count else []
    sql = count_sql(
        Expressions(structure, source.header, source.dialect, strict=False),
        source.table,
        weight,
        centres=centres,
        fold=fold,
        is_small=is_small,
        is_columnar=source.is_columnar,
        classes=expected,
        most_rows=limits.CELLS + 1,
        labelled=labelled,
    )
    found = source.fetch_many(sql) if _has_many_values(preview) else source.fetch(sql)
    part = found["part"]
    classes, counts, moments, problems = (
        found[part == name] for name in ("class", "count", "moment", "unreadable")
    )
    _refuse_unreadable(structure, weight, problems)
    has_label = classes["class"].notna()
    _check_limits(structure, classes["class"].nunique(), counts, len(found))
    has_others = expected and not classes["class"][has_label].isin(expected).all()
    if has_others or (centres and _are_far(centres, moments, fold)):
        return count(source, structure, weight, preview, fold, unguided=True, labelled=labelled)
    if source.dialect != "duckdb":
        classes, counts, moments = (
            _respelled(part, structure) for part in (classes, counts, moments)
        )
    return Counted(classes[has_label], counts, moments, int(classes["n"][~has_label].sum()))


def _has_many_values(preview: Preview | None) -> bool:
    if preview is None or preview.complete:
        return False
    return any(len(values) > len(places) / 4 for places, values in preview.texts.values())


def _few_classes(source: Source, preview: Preview | None) -> list[str]:
    """The preview's classes, if they are worth counting side by side."""
    if preview is None or source.dialect != "duckdb":
        return []
    rows = pd.Series(preview.labels).value_counts()
    # Beside a class that a sample has hardly seen, there may well be one that it has not.
    return list(rows.index) if len(rows) <= MOST_CLASSES_ABREAST and rows.min() > 2 else []


def _are_far(centres: Mapping[str, float], moments: pd.DataFrame, fold: str | None) -> bool:
    distance = moments["mean"].to_numpy() - [centres[name] for name in moments["feature"]]
    variance = moments["m2"] / moments["weight"]
    if fold is not None:  # folds are added up before they are used, so one alone may be narrow
        variance = variance.groupby([moments["feature"], moments["class"]]).transform("median")
    return bool((distance**2 > FARTHEST_CENTRE * variance).any())


def class_sizes(source: Source, structure: Structure, weight: str | None) -> dict[str, int]:
    """The rows of each class, in sorted order."""
    classes = count(source, structure.with_features(()), weight).classes
    if classes.empty:
        raise no_rows(source, structure.target.name, source.size)
    sizes = dict(zip(classes["class"], classes["n"]))
    return {label: sizes[label] for label in structure.target.sort(sizes)}


def check_readable(
    source: Source, structure: Structure, *, labelled: bool = False, weight: str | None = None
) -> None:
    """Raise now for a value that cannot be used. Only columns of another type are scanned."""
    read = Expressions(structure, source.header, source.dialect, strict=False)
    for column in (*structure.columns, *[structure.target.column] * labelled):
        if read.needs_parsing(column):
            read.reading(column)
    if weight is not None:
        read.weight(weight)
    if read.checks:
        chain = read.steps.render(source.table)
        last = read.steps.last
        found = source.fetch(
            render("count/check.sql", source.dialect, chain=chain, last=last, checks=read.checks)
        )
        problems = pd.DataFrame({"feature": list(read.checks), "value": found.iloc[0].to_numpy()})
        _refuse_unreadable(structure, weight, problems.dropna())


def _refuse_unreadable(structure: Structure, weight: str | None, problems: pd.DataFrame) -> None:
    """Raise for the first (feature, value) that a query's checks found."""
    if problems.empty:
        return
    name, value = problems.iloc[0][["feature", "value"]]
    if name == weight:
        raise DataError(
            f'The weight column "{name}" holds {value}. A weight is a number, 0 or more: '
            "correct those rows, or leave them out with where=."
        )
    target = structure.target.column
    raise Unreadable(target if name == target.name else structure.column[name], value)


def _check_limits(structure: Structure, classes: int, counts: pd.DataFrame, rows: int) -> None:
    limits.check_classes(structure.target.name, classes, len(structure.features))
    if len(counts) and (lengths := counts["value"].str.len()).max() > limits.TEXT:
        limits.check_texts(counts["feature"][lengths.idxmax()], counts["value"])
    if rows > limits.VALUES or rows * classes > limits.CELLS:
        sizes = counts.groupby("feature")["value"].nunique()
        limits.check_values(str(sizes.idxmax()), int(sizes.max()))
        limits.check_cells(str(sizes.idxmax()), max(int(sizes.sum()), -(-rows // classes)), classes)


def _respelled(frame: pd.DataFrame, structure: Structure) -> pd.DataFrame:
    """Each engine writes fractions in its own way (1.0E-5, 1e-05), and a model has one spelling."""
    frame = frame.copy()
    if structure.target.column.type == "number":
        frame["class"] = frame["class"].map(respell, na_action="ignore")
    for feature in structure.features:
        parts = feature.parts if isinstance(feature, specs.Cross) else (feature,)
        are_numbers = [
            isinstance(part, specs.Categorical) and structure.column[part.column].type == "number"
            for part in parts
        ]
        if any(are_numbers) and (rows := frame["feature"] == feature.name).any():
            values = frame.loc[rows, "value"].tolist()
            names = split_names(values, len(parts)) if len(parts) > 1 else [values]
            names = [
                list(map(respell, n)) if is_one else n for n, is_one in zip(names, are_numbers)
            ]
            frame.loc[rows, "value"] = join_names(names) if len(parts) > 1 else names[0]
    return frame
