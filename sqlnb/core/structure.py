"""The part of a model that is chosen at `fit` and then frozen."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from sqlnb.core.forest import Forest
from sqlnb.core.histogram import Histogram
from sqlnb.core.missing import clean
from sqlnb.core.specs import Column, Derived, Feature, Tree, respell
from sqlnb.errors import OptionError, choices


@dataclass(frozen=True)
class Target:
    """The label column. Inside sqlnb a label is text; `sql_type` restores its own type."""

    column: Column
    sql_type: str

    @property
    def name(self) -> str:
        return self.column.name

    def sort(self, labels: Iterable[str]) -> list[str]:
        if self.column.type != "number":
            return sorted(set(labels))
        return sorted(set(labels), key=lambda label: (float(label), len(label), label))

    def text(self, label: Any) -> str:
        """A label that the user gave, as sqlnb spells it."""
        if isinstance(label, bool | np.bool_):
            label = int(label) if self.column.type == "number" else self.column.booleans[int(label)]
        if self.column.type == "boolean":
            return {"1": "true", "0": "false"}.get(str(label), str(label).lower())
        is_number = self.column.type == "number" or isinstance(label, float)
        if is_number:
            return respell(str(label))
        return clean(self.column.written(label)) if self.column.cleaned else str(label)

    def find(self, label: Any, classes: list[str], option: str) -> int:
        """The position of the class that an option names."""
        text = self.text(label)
        if text not in classes:
            raise OptionError(
                f'{option} names "{label}", which is not a class. {choices(label, classes)}'
            )
        return classes.index(text)


@dataclass(frozen=True)
class Choice:
    """What became of a column, or where a feature came from, and why."""

    name: str
    kind: str | None  # None: left out
    reason: str


@dataclass(frozen=True)
class Fitted:
    """What method="tuned" fitted on its sample."""

    weights: dict[str, Any]  # by feature
    smoothing: dict[str, list[float]]  # by feature, where there are no `mixtures`
    offsets: dict[str, float]  # by class
    # By feature: a weight and then a smoothing, for each way in which its counts are used.
    mixtures: dict[str, list[list[Any]]] = field(default_factory=dict)
    # The features whose scores hold the offsets, with each one's share. Then a row of which
    # nothing is known gets the priors.
    carriers: dict[str, float] = field(default_factory=dict)
    group: str | None = None  # the column whose equal values were held out together

    def mixture(self, feature: str) -> list[list[Any]]:
        return self.mixtures.get(feature) or [[self.weights[feature], *self.smoothing[feature]]]


@dataclass(frozen=True)
class Structure:
    target: Target
    columns: tuple[Column, ...]  # those that a source must have
    features: tuple[Feature, ...]
    choices: tuple[Choice, ...] = ()
    fitted: Fitted | None = None
    derived: tuple[Derived, ...] = ()
    # These describe the rows of `fit`, and have no say in how any row is counted or scored.
    histograms: tuple[Histogram, ...] = field(default=(), compare=False)
    is_as_fitted: bool = field(default=False, compare=False)  # whether those are still its rows

    @cached_property
    def column(self) -> dict[str, Column]:
        return {column.name: column for column in (*self.columns, *self.derived)}

    def sources(self, feature: Feature) -> tuple[str, ...]:
        """The source columns that a feature reads, itself or through derived ones."""
        behind = {column.name: column.sources for column in self.derived}
        names = (source for name in feature.columns for source in behind.get(name, (name,)))
        return tuple(dict.fromkeys(names))

    @cached_property
    def forest(self) -> Forest:
        """Its trees, if it has any."""
        return Forest([feature for feature in self.features if isinstance(feature, Tree)])

    @property
    def text_columns(self) -> list[str]:
        """The columns that a file must hand over as they are written."""
        return self.written_columns(labelled=True)

    def written_columns(self, *, labelled: bool) -> list[str]:
        """The same, with or without the target."""
        columns = (*self.columns, *[self.target.column] * labelled)
        return [column.name for column in columns if column.type == "text"]

    @property
    def left_out(self) -> dict[str, str]:
        """Each column that is not used, and why."""
        return {choice.name: choice.reason for choice in self.choices if choice.kind is None}

    def with_features(self, features: Iterable[Feature], **changes: Any) -> "Structure":
        """This structure with other features, and only the columns that they read."""
        kept = tuple(features)
        used = {name for feature in kept for name in feature.columns}
        derived = tuple(column for column in self.derived if column.name in used)
        used |= {name for column in derived for name in column.sources}
        columns = tuple(column for column in self.columns if column.name in used)
        return replace(self, columns=columns, features=kept, derived=derived, **changes)
