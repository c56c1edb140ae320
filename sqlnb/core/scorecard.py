"""The numbers that scoring adds up. Every method ends in a `Scorecard`, stored as tables."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from sqlnb.core.crosses import Part
from sqlnb.core.options import Settings
from sqlnb.core.snapshot import Snapshot
from sqlnb.core.specs import Feature, Numeric
from sqlnb.core.structure import Structure
from sqlnb.errors import OptionError

# SQL has no portable -infinity. Thousands of these add up without overflow, and any sum that
# holds one is below IMPOSSIBLE.
LOG_ZERO, IMPOSSIBLE = -1e290, -1e270

# How sums become probabilities:
#   softmax      intercept + sum is ln P(class, row)
#   one_vs_all   intercept + sum is the log odds of the class against all the others
#   average      the sum is a probability, averaged over trees, and intercept + ln(sum) the score
Link = Literal["softmax", "one_vs_all", "average"]


@dataclass(frozen=True, eq=False)
class Table:
    """What each value of a feature adds to each class's score."""

    feature: Feature
    values: np.ndarray
    scores: np.ndarray  # (values + 1) x classes; the last row is for any other value
    parts: Sequence[Part] = ()  # of a cross's values, if they have been split already

    @classmethod
    def ignoring_unseen(cls, feature: Feature, values: np.ndarray, scores: np.ndarray) -> Table:
        return cls(feature, values, np.vstack([scores, np.zeros(scores.shape[1])]))


@dataclass(frozen=True, eq=False)
class Density:
    """A number adds weight * its log density in the class."""

    feature: Numeric
    means: np.ndarray  # by class
    variances: np.ndarray
    parameters: np.ndarray  # classes x what the distribution makes of those two
    weight: float  # negative for the density of all the other classes, in one_vs_all

    @classmethod
    def of_rows(
        cls, feature: Numeric, means: Any, variances: Any, parameters: Any, *, weight: float
    ) -> Density:
        """From a query's columns, which have a row for each class."""
        return cls(
            feature, np.array(means), np.array(variances), np.stack(list(parameters)), weight
        )

    def parabolas(self) -> np.ndarray | None:
        """Each Gaussian less the first class's, as a + z (b + c z), where z = x - that one's mean.

        It saves a class's work. There is none for classes so far apart that it would cancel.
        """
        if self.feature.distribution != "gaussian":
            return None
        peak, mean, steepness = self.parameters.T
        shift = mean - mean[0]
        if (steepness * shift**2).max() > 1e3:
            return None
        parts = (
            peak - peak[0] - steepness * shift**2,
            2 * steepness * shift,
            steepness[0] - steepness,
        )
        return self.weight * np.column_stack(parts)


@dataclass(frozen=True, eq=False)
class Scorecard:
    """A model that is ready to score: a snapshot, and the numbers estimated from it."""

    snapshot: Snapshot
    link: Link
    terms: tuple[Table | Density, ...]
    frequencies: np.ndarray  # each class's share of the training weight
    priors: np.ndarray
    offsets: np.ndarray | float = 0.0
    weights: Mapping[str, Any] | None = None  # the exponent of each feature
    estimates: tuple[Table, ...] = ()  # ln P(value | class), before any weights

    @classmethod
    def of_priors(cls, snapshot: Snapshot) -> Scorecard:
        """A card without terms, for a method to fill in."""
        weights = snapshot.tally.class_weights(snapshot.classes)
        frequencies = weights / weights.sum()
        priors = resolve_priors(snapshot, snapshot.settings.priors, frequencies)
        return cls(snapshot, "softmax", (), frequencies, priors)

    @property
    def structure(self) -> Structure:
        return self.snapshot.structure

    @property
    def classes(self) -> list[str]:
        return self.snapshot.classes

    @property
    def intercepts(self) -> np.ndarray:
        """Where each class's score starts."""
        if self.link == "one_vs_all":
            return safe_log(self.priors) - safe_log(1 - self.priors) + self.offsets
        if self.link == "average":
            return (
                safe_log(self.priors / np.where(self.frequencies > 0, self.frequencies, 1))
                + self.offsets
            )
        return safe_log(self.priors) + self.offsets

    @cached_property
    def has_zeros(self) -> bool:
        """Whether some value rules a class out."""
        tables = (term for term in self.terms if isinstance(term, Table))
        return any(np.abs(table.scores).max() > -IMPOSSIBLE for table in tables)

    def with_priors(self, priors: Any) -> Scorecard:
        """The same model with other priors, or with its own if they are None."""
        if priors is None:
            return self
        Settings(priors=priors)
        check_prior_labels(self.snapshot, priors)
        return replace(self, priors=resolve_priors(self.snapshot, priors, self.frequencies))


def in_order(
    terms: Iterable[Table | Density], features: Sequence[Feature]
) -> tuple[Table | Density, ...]:
    """Terms in the order of their features."""
    position = {feature.name: place for place, feature in enumerate(features)}
    return tuple(sorted(terms, key=lambda term: position[term.feature.name]))


def safe_log(values: np.ndarray) -> np.ndarray:
    return np.where(values > 0, np.log(np.where(values > 0, values, 1)), LOG_ZERO)


def check_prior_labels(snapshot: Snapshot, priors: Any) -> None:
    """Refuse priors that are given for something that is not a class, or that do not sum to 1."""
    if isinstance(priors, Mapping):
        for label in priors:
            snapshot.structure.target.find(label, snapshot.classes, "priors")
        _given_priors(snapshot, priors)
        if abs(sum(priors.values()) - 1) > 0.011:  # three thirds may be typed as 0.33
            raise OptionError(f"The priors add up to {sum(priors.values()):g}. They must sum to 1.")


def resolve_priors(snapshot: Snapshot, priors: Any, frequencies: np.ndarray) -> np.ndarray:
    """Each class's prior. A class without rows, as in some folds, has none."""
    if priors is None:
        return frequencies
    shares = (frequencies > 0) * (1.0 if priors == "uniform" else _given_priors(snapshot, priors))
    if not shares.any():
        raise OptionError("Every class has a prior of 0. Give priors that sum to 1.")
    return shares / shares.sum()


def _given_priors(snapshot: Snapshot, priors: Mapping[Any, float]) -> np.ndarray:
    given = {snapshot.structure.target.text(label): share for label, share in priors.items()}
    for label in snapshot.classes:
        if label not in given:
            raise OptionError(f'Class "{label}" has no prior. Pass priors= with every class in it.')
    return np.array([given[label] for label in snapshot.classes], dtype=float)
