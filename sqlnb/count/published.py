"""Counts that were made elsewhere: printed in a paper, or by a user's own GROUP BY."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sqlnb.core import limits
from sqlnb.core.missing import clean
from sqlnb.core.specs import Categorical, Column, respell
from sqlnb.core.structure import Choice, Structure, Target
from sqlnb.core.tally import COUNTS, MOMENTS, Tally, summed
from sqlnb.engine.templates import render
from sqlnb.errors import DataError, OptionError
from sqlnb.features.column_types import typed_profile
from sqlnb.features.profile import Profile
from sqlnb.features.target import choose_target
from sqlnb.sources import Field, Source


def read_counts(
    source: Source, target_name: str, class_counts: Mapping[Any, float] | None
) -> tuple[Structure, Tally]:
    header = source.header
    label = header.get(target_name) or header.find("class", "the label")
    amount = header.get("weight") or header.get("n") or header.find("count", "the counts")
    keys = [header.find(name, "in a table of counts") for name in ("feature", "value")]
    rows = source.fetch(
        render(
            "count/published.sql",
            source.dialect,
            source=source.table,
            keys=[*keys, label],
            amount=amount,
        )
    ).set_axis(["feature", "value", "class", "weight"], axis=1)
    if not (np.isfinite(rows["weight"]) & (rows["weight"] >= 0)).all():
        raise DataError(f'Every "{amount.name}" must be a number, 0 or more. Correct the table.')
    if rows[["feature", "class"]].isna().any(axis=None):
        raise DataError("Every row of counts needs a feature and a class. Correct the table.")
    rows = rows[rows["weight"] > 0].astype(dict.fromkeys(["feature", "value", "class"], object))
    if rows.empty:
        raise DataError(f"There are no counts above 0 in {header.description}.")
    texts = ["feature", "value", "class"]
    rows[texts] = rows[texts].map(clean, na_action="ignore")
    rows["value"] = rows["value"].mask(rows["value"] == "")

    labels = (
        rows["class"].astype(float) if label.family in ("integer", "fraction") else rows["class"]
    )
    named = Field(target_name, label.family, label.sql_type)
    target = choose_target(named, _profile(target_name, labels), header)
    rows["class"] = rows["class"].map(target.text)
    # A NULL value is rows that lack the feature. They count for the class alone.
    sizes = _class_sizes(rows, target, class_counts)
    rows = rows.dropna().reset_index(drop=True)
    columns = [
        _column(str(name), part["value"]) for name, part in rows.groupby("feature", sort=False)
    ]
    limits.check_features(len(columns))
    numbers = rows["feature"].isin(column.name for column in columns if column.type == "number")
    rows.loc[numbers, "value"] = rows.loc[numbers, "value"].map(respell)

    def with_rows(frame: pd.DataFrame) -> pd.DataFrame:
        return frame.assign(n=np.ceil(frame["weight"]).astype("int64"))

    no_moments = pd.DataFrame(
        {name: pd.Series(dtype=float if name in MOMENTS[2:] else object) for name in MOMENTS}
    )
    features = tuple(Categorical(column.name, column.name) for column in columns)
    notes = tuple(Choice(feature.name, feature.kind, "given as counts") for feature in features)
    tally = summed(Tally(with_rows(sizes), with_rows(rows)[COUNTS], no_moments))
    return Structure(target, tuple(columns), features, notes), tally


def _profile(name: str, values: pd.Series) -> Profile:
    ones = np.ones(len(values))
    return Profile.of(Column(name, "text"), values.to_numpy(), ones, ones, True)


def _column(name: str, values: pd.Series) -> Column:
    typed = typed_profile(Field(name, "text", "VARCHAR"), _profile(name, values), ())
    is_whole_column = typed.rows.sum() == len(values)  # a counted "NA" is a category
    is_as_written = is_whole_column and not typed.column.rewrites
    return typed.column if is_as_written else Column(name, "text", ("",), cleaned=True)


def _class_sizes(
    rows: pd.DataFrame, target: Target, given: Mapping[Any, float] | None
) -> pd.DataFrame:
    sizes = rows.groupby(["class", "feature"])["weight"].sum().groupby("class").max()
    if given is not None:
        stated = pd.Series({target.text(label): size for label, size in given.items()}, dtype=float)
        for label in sizes.index[~(stated.reindex(sizes.index) > 0)]:
            raise OptionError(f'class_counts needs a number above 0 for class "{label}".')
        sizes = stated[stated > 0]
    return pd.DataFrame({"class": sizes.index, "weight": sizes.to_numpy()})
