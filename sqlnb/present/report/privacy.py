"""What a report may name. A report gets passed around, so every section asks here first.

Nothing is named that fewer than LEAST_ROWS rows hold. One person may have many rows, so that is
not enough for what could be theirs alone: an identifier's values are never named, and a word, or
one of a column's many values, must be far commoner.
"""

import re
from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd

from sqlnb.core import specs
from sqlnb.core.characters import RUN, STARTS_UNSPACED
from sqlnb.core.scorecard import Scorecard
from sqlnb.features.sample import Preview
from sqlnb.features.target import typed_labels
from sqlnb.features.tokens import split_tags

LEAST_ROWS = 5
FEW_VALUES = 20
MOST_LISTED_NUMBERS = 10
LEAST_ROWS_AMONG_MANY = 20
LEAST_SHARE_AMONG_MANY = 0.002
FLAT_SHARE = 0.03  # a column whose commonest value is rarer tells rows apart, as an identifier does
LONGEST_NAME = 80
RARE_CLASSES = "(rare classes)"

_PERSONAL_WORDS = (
    "id|uuid|guid|mrn|ssn|nhs|surname|phone|mobile|telephone|email|address|passport|dob|birthdate"
)
_PEOPLE = "record|patient|subject|participant|person|customer|user|member|employee|account|case"
_PERSONAL_COLUMN = re.compile(
    rf"(.* )?({_PERSONAL_WORDS}|(first|last|full|family|given) ?name|date of birth)"
    rf"|(.* )?({_PERSONAL_WORDS}|{_PEOPLE}) ?(id|no|nr|num|number|code|key|name)|name|id .*"
)
_PERIOD = r"^\d{4}-\d\d-\d\d( 00:00:00)?$"
_CODE_OR_CONTACT = re.compile(r"\d{5}|(\d\D{0,2}){7}|\w@\w")


class Disclosure:
    """The judge, for one model and one sample of the rows that it was evaluated on."""

    def __init__(self, card: Scorecard, sample: Preview) -> None:
        self.card = card
        self.sample = sample
        self._held: dict[str, pd.Series] = {}
        self._bags = {
            feature.column: feature
            for feature in card.structure.features
            if isinstance(feature, specs.Text | specs.Tags)
        }

    @cached_property
    def classes(self) -> dict[int, str]:
        """The classes that may be named, by position."""
        snapshot = self.card.snapshot
        rows = snapshot.tally.classes.set_index("class")["n"][snapshot.classes]
        labels = enumerate(zip(typed_labels(snapshot), rows))
        return {klass: str(label) for klass, (label, n) in labels if n >= LEAST_ROWS}

    @cached_property
    def labels(self) -> np.ndarray:
        """Each sampled row's class by position, or -1 if the model does not have it."""
        return pd.Index(self.card.classes).get_indexer(self.sample.labels)

    def class_name(self, label: object) -> str:
        return str(label) if str(label) in self.classes.values() else RARE_CLASSES

    def without_rare_labels(self, text: str, labels: Iterable[object]) -> str:
        """A notice quotes the labels that it speaks of."""
        for label in labels:
            if self.class_name(label) == RARE_CLASSES:
                text = text.replace(f'"{label}"', "a rare class")
        return text

    def is_bag(self, name: str) -> bool:
        return name in self._bags

    def is_continuous(self, name: str) -> bool:
        """Whether a column is a date, or a number with too many values to list."""
        column = self.card.structure.column[name]
        if column.type != "number":
            return column.type == "time"
        return len(self._rows_by_value(name)) > MOST_LISTED_NUMBERS

    def is_identifier(self, name: str) -> bool:
        structure = self.card.structure
        column = structure.column[name]
        if isinstance(column, specs.Derived):
            return any(map(self.is_identifier, column.sources))
        rows = self._rows_by_value(name)
        if self.is_bag(name):
            return is_personal(name)
        if column.type == "boolean" or set(rows.index) <= {"0", "1"}:
            return False
        if is_personal(name) or (structure.fitted and structure.fitted.group == name):
            return True
        return column.type == "text" and rows.max() < FLAT_SHARE * rows.sum()

    def values(self, name: str) -> pd.Series:
        """The rows of each value, or token, that may be named, commonest first."""
        rows = self._rows_by_value(name)
        if self.is_identifier(name):
            return rows[:0]
        is_among_many = self.is_bag(name) or len(rows) > FEW_VALUES
        common = rows[rows >= _least_rows(len(self.sample.labels), is_among_many=is_among_many)]
        return common[np.array([_is_plain(value) for value in common.index], dtype=bool)]

    def allows(self, condition: specs.Condition) -> bool:
        if self.is_identifier(condition.column):
            return False
        return set(condition.among or ()) <= set(self.values(condition.column).index)

    def span(self, name: str) -> tuple[float, float] | None:
        """The range of a number without its extremes, which few rows hold."""
        numbers = np.sort(self.sample.readings[name][np.isfinite(self.sample.readings[name])])
        if len(numbers) < 2 * LEAST_ROWS or self.is_identifier(name):
            return None
        cut = max(LEAST_ROWS - 1, len(numbers) // 200)
        return (numbers[cut], numbers[-1 - cut]) if numbers[cut] < numbers[-1 - cut] else None

    def tokens(self, name: str) -> list[set[str]]:
        """Each sampled row's tags or words. A word counts only in lower case, as a name is not."""
        texts = [text or "" for text in self.sample.readings[name]]
        if isinstance(self._bags[name], specs.Tags):
            return [set(split_tags(text)) for text in texts]
        return [_words(text.lower() if text.isupper() else text) for text in texts]

    def named_readings(self, name: str) -> pd.Series:
        """Each sampled row's value, as it is named in the counts."""
        readings = pd.Series(self.sample.readings[name], dtype=object)
        name_of = self.card.structure.column[name].name_of
        return readings.map({value: name_of(value) for value in readings.dropna().unique()})

    def training_rows(self, name: str) -> pd.DataFrame | None:
        """Values x classes, if the model has counted the column's own values."""
        counts = self.card.snapshot.tally.counts
        for feature in self.card.structure.features:
            if isinstance(feature, specs.Categorical) and feature.column == name:
                own = counts[counts["feature"] == feature.name]
                table = own.pivot(index="value", columns="class", values="n")
                return table.reindex(columns=self.card.classes).fillna(0)
        return None

    def _rows_by_value(self, name: str) -> pd.Series:
        if name not in self._held:
            if self.is_bag(name):
                distinct = dict(zip(self.sample.readings[name], self.tokens(name))).values()
                rows = pd.Series([word for words in distinct for word in words]).value_counts()
            elif (table := self.training_rows(name)) is not None:
                rows = table.sum(axis=1)
            else:
                rows = self.named_readings(name).value_counts()
            rows = rows.drop(specs.MISSING, errors="ignore").sort_index()
            self._held[name] = rows.sort_values(ascending=False, kind="stable")
        return self._held[name]


def nameable_groups(keys: pd.DataFrame, rows: pd.Series) -> pd.Series:
    """Which subgroups may be named. A period may be, since it was asked for."""
    allowed = rows >= _least_rows(rows.sum(), is_among_many=len(rows) > FEW_VALUES)
    for name, values in keys.items():
        texts = values.astype("string").fillna("").str.replace(_PERIOD, "", regex=True)
        allowed &= texts.map(_is_plain) & (not is_personal(str(name)))
    return allowed


def _words(text: str) -> set[str]:
    """Those in lower case. In a script without spaces, each two characters stand for a word."""
    words = set()
    for run in re.findall(RUN, text):
        if re.match(STARTS_UNSPACED, run):
            words |= {run[at : at + 2] for at in range(len(run) - 1)}
        elif run == run.lower() and not any(map(str.isdigit, run)):
            words.add(run)
    return words


def _least_rows(table_rows: float, *, is_among_many: bool) -> float:
    if is_among_many:
        return max(LEAST_ROWS_AMONG_MANY, LEAST_SHARE_AMONG_MANY * table_rows)
    return LEAST_ROWS


def _is_plain(value: str) -> bool:
    return len(value) <= LONGEST_NAME and not _CODE_OR_CONTACT.search(value)


def is_personal(column: str) -> bool:
    """Whether a column is named like one that identifies people."""
    words = re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column).lower())
    return bool(_PERSONAL_COLUMN.fullmatch(" ".join(words)))
