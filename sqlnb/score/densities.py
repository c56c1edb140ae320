"""What numbers add to each class's score, in the inlined query."""

from collections.abc import Callable, Sequence

import numpy as np

from sqlnb.core.scorecard import Density
from sqlnb.engine.templates import Sql, macros, minus, times
from sqlnb.features.expressions import Expressions

Addends = dict[int, Sql]  # what a feature adds to the score of each class that it affects

# With more classes than this, one dot product a class beats a parabola for each number and class.
MOST_CLASSES_APART = 4


class Densities:
    """`number` writes a value that may differ from fold to fold."""

    def __init__(
        self, read: Expressions, number: Callable[[np.ndarray], Sql], *, is_relative: bool
    ) -> None:
        self._read = read
        self._number = number
        self._is_relative = is_relative
        self._sql = macros("score/scoring.sql", read.dialect)
        self._gathered: dict[Sql, np.ndarray] = {}  # each offset's classes x 3 coefficients

    def addends(self, versions: Sequence[Density]) -> Addends:
        """For one feature, in each fold. Some are held back for `gathered`."""
        if not any(density.weight for density in versions):
            return {}
        parabolas = [density.parabolas() for density in versions] if self._is_relative else [None]
        if any(found is None for found in parabolas):
            return self._in_full(versions)
        read = self._read
        coefficients = np.transpose(np.array(parabolas), (1, 2, 0))
        centre = self._number(np.array([density.means[0] for density in versions]))
        is_gathered = (
            len(coefficients) > MOST_CLASSES_APART
            and len(versions) == 1
            and read.dialect == "duckdb"
        )
        x = (read.reading if is_gathered else read.unbounded)(versions[0].feature.column)
        z = read.engine.factor(minus(x, centre))
        if len(coefficients) > 2 or not read.steps.is_expression:  # where a step costs more
            z = read.steps.define("positions", "offset", z)
        if is_gathered:
            self._gathered[z] = self._gathered.get(z, 0) + coefficients[..., 0]
            return {}
        classes = range(1, len(coefficients))
        return {k: self._sql.parabola(x, z, *map(self._number, coefficients[k])) for k in classes}

    def gathered(self) -> Addends:
        if not self._gathered:
            return {}
        powers = self._read.steps.define("places", "powers", self._sql.powers(list(self._gathered)))
        by_class = np.hstack(list(self._gathered.values()))
        lists = (self._read.steps.folded(self._read.engine.doubles(own)) for own in by_class[1:])
        return {k: self._sql.dot(powers, own) for k, own in enumerate(lists, 1)}

    def _in_full(self, versions: Sequence[Density]) -> Addends:
        feature = versions[0].feature
        weights = np.array([density.weight for density in versions])
        x = self._read.measure(feature)
        addends = {}
        for klass, own in enumerate(np.stack([density.parameters for density in versions], -1)):
            term = self._read.distribution(feature).log_density(x, *map(self._number, own))
            weighted = term if (weights == 1).all() else times(self._number(weights), term)
            addends[klass] = self._sql.or_nothing(weighted)
        return addends
