"""Class offsets and one weight a term, by Newton's method on the held-out log loss."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from sqlnb.methods.tuned.rows import Rows, Term

# Penalties are in units of the summed log loss, so they fade as the rows grow.
USUAL_WEIGHT = 0.6  # what the columns' common weight is taken to be, before any row is seen
USUAL_PULL = 5.0  # of the common weight, towards that
PULL = 2.0  # of each column's weight, towards the common one
DOUBT = 30.0  # of each column's weight towards zero, if the columns may well say nothing at all
RIDGE = 12.0  # of an added term's weight, towards zero
MANY_ROWS = 2000
STALE = 0.05  # the share by which the loss may move before its curvature is measured again
ENTRY = 4.0  # the loss that an added term must save
ENTRY_OF_FEW = 8.0  # and how much more with few rows
SCORES_PER_LOSS = 1.5e7  # so many scores would be worth storing only if they left no loss at all


class Regression:
    """The scored rows' labels, fitted by a weighted sum of terms.

    The parameters are an offset for each class but the first, the columns' common weight, and then
    the terms' weights.
    """

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        labels, weights = rows.labels[: rows.scored], rows.weights[: rows.scored]
        self.row_weights = weights.astype(np.float32)
        self._labels = (np.arange(1, rows.classes)[:, None] == labels) * self.row_weights
        sizes = np.bincount(labels, weights, rows.classes) + 1e-9
        self._log_odds = np.log(sizes[1:] / sizes[0])
        self._smallness = 1 / (1 + weights.sum() / MANY_ROWS)
        self._shared = rows.classes  # how many parameters come before the weights
        # In a source of millions, looking a term up costs as much as storing a large table does.
        self._lookup = min(rows.source_size / 1000, 5000)
        self._doubt = 0.0
        self._last_curvature: tuple[float, dict[Term, int], np.ndarray] = (-1, {}, np.zeros(0))
        self.terms: list[Term] = []
        self._parameters = np.append(np.zeros(rows.classes - 1), USUAL_WEIGHT)
        self._move_to(self._parameters, self._scores(self._parameters))
        self.prior_loss = self.loss

    @property
    def offsets(self) -> np.ndarray:
        return np.append(0, self._parameters[: self._shared - 1])

    @property
    def weights(self) -> np.ndarray:
        return self._parameters[self._shared :]

    @property
    def entry(self) -> float:
        """More than the best of many useless terms would save, which shrinks with the loss."""
        unexplained = max(self.loss / max(self.prior_loss, 1e-9), 0.15)
        return (ENTRY + ENTRY_OF_FEW * self._smallness) * unexplained

    def cost(self, term: Term) -> float:
        """What a term must also save, to be worth storing and looking up."""
        return self.loss * (term.scores + self._lookup) / SCORES_PER_LOSS

    def variance(self, evidence: np.ndarray) -> float:
        """Of some evidence over each row's likely classes, summed: the curvature along it."""
        weighted = self._weighted * evidence
        means = weighted.sum(axis=0)
        return max(float(np.vdot(weighted, evidence) - np.vdot(means / self.row_weights, means)), 0)

    def estimated_gain(self, term: Term) -> float:
        """The loss that one Newton step along a term would save, with all else held still."""
        slope = float(np.vdot(term.evidence, self._residuals))
        return slope * abs(slope) / (2 * (self.variance(term.evidence) + RIDGE))

    def gain_alone(self, evidence: np.ndarray) -> float:
        """The loss that some evidence does save, at about its best weight."""
        best = np.vdot(evidence, self._residuals) / (self.variance(evidence) + RIDGE)
        scores = self._now + min(max(float(best), 0.1), 1) * evidence
        return self.loss - self._softmax(scores)[1]

    def start(self, terms: Sequence[Term], best_gain: float) -> None:
        """Fit the columns' main terms, given the most that one of them saves beyond chance."""
        if terms:
            together = np.sum([term.share * term.evidence for term in terms], axis=0)
            gain = max(best_gain, self.gain_alone(together))
            self._doubt = DOUBT * math.exp(-2 * max(gain - 1, 0))  # chance seldom saves more than 1
        self.add(terms)

    def choose(self, shortlist: Sequence[Term], most: int) -> list[Term]:
        """Pick greedily the terms that save most once every other weight has adapted to them."""
        if not shortlist:
            return []
        parameters = np.append(self._parameters, np.zeros(len(shortlist)))
        slope, curvature = self._quadratic([*self.terms, *shortlist], parameters)
        free = np.append(np.ones(self._shared, dtype=bool), self.weights > self._floors())
        slope, curvature = _eliminate(slope, curvature, np.flatnonzero(free), len(shortlist))
        costs = self.entry + np.array(list(map(self.cost, shortlist)))
        chosen: list[Term] = []
        while len(chosen) < most:
            gains = slope * np.abs(slope) / (2 * np.maximum(curvature.diagonal(), 1e-6)) - costs
            best = int(gains.argmax())
            if gains[best] <= 0:
                break
            chosen.append(shortlist[best])
            overlap = curvature[best] / curvature[best, best]
            slope = slope - overlap * slope[best]
            curvature = curvature - np.outer(overlap, curvature[best])
        return chosen

    def add(self, terms: Sequence[Term]) -> None:
        if not terms:
            return
        self.terms += terms
        self._parameters = np.append(self._parameters, np.zeros(len(terms)))
        self._fit()

    def replace(self, terms: Sequence[Term]) -> None:
        """Refit, with other evidence for the same terms."""
        self.terms = list(terms)
        self._move_to(self._parameters, self._scores(self._parameters))
        self._fit()

    def prune(self, entry: float, is_optional: Callable[[Term], bool]) -> None:
        """Drop, worst first, the optional terms that save less than `entry` and their cost."""
        optional = np.array(list(map(is_optional, self.terms)), dtype=bool)
        if not optional.any():
            return
        covariance = np.linalg.inv(self._quadratic(self.terms, self._parameters)[1])
        parameters = self._parameters.copy()
        shared = self._shared
        costs = np.array([entry + self.cost(term) for term in self.terms])
        kept = np.ones(len(self.terms), dtype=bool)
        while (open_ := np.flatnonzero(optional & kept)).size:
            at = shared + open_
            values = parameters[at] ** 2 / (2 * covariance[at, at]) - costs[open_]
            if values.min() > 0:
                break
            worst = at[values.argmin()]
            response = covariance[worst] / covariance[worst, worst]
            parameters -= response * parameters[worst]
            covariance = covariance - np.outer(response, covariance[worst])
            kept[worst - shared] = False
        if not kept.all():
            parameters[shared:] = np.maximum(parameters[shared:], self._floors())
            self._parameters = parameters
            self._keep(kept)
            self.replace(self.terms)

    def _fit(self) -> None:
        """Take damped Newton steps, and drop the added terms whose weight ends at zero."""
        parameters = self._parameters
        lowest = np.append(np.full(self._shared, -np.inf), self._floors())
        if (parameters < lowest).any():
            parameters = np.maximum(parameters, lowest)
            self._move_to(parameters, self._scores(parameters))
        for _ in range(30):
            if self._step(lowest) < max(0.1, 2e-3 * self.loss):
                break
        self._keep(np.array([t.share > 0 for t in self.terms], dtype=bool) | (self.weights > 0))

    def _keep(self, kept: np.ndarray) -> None:
        self.terms = [term for term, keep in zip(self.terms, kept) if keep]
        self._parameters = np.append(self._parameters[: self._shared], self.weights[kept])

    def _floors(self) -> np.ndarray:
        return np.array([term.floor for term in self.terms])

    def _step(self, lowest: np.ndarray) -> float:
        start = self._parameters
        move = _bounded_step(*self._quadratic(self.terms, start), lowest - start)
        penalty, pull = self._penalty(self.terms)

        def objective(loss: float, parameters: np.ndarray) -> float:
            return loss + float(parameters @ (penalty @ parameters / 2 - pull))

        before = objective(self.loss, start)
        change = self._scores(start + move) - self._now
        for length in (0.5 ** np.arange(12)).tolist():
            parameters = start + length * move
            scores = self._now + length * change
            fitted = self._softmax(scores)
            if (saved := before - objective(fitted[1], parameters)) > 0:
                self._move_to(parameters, scores, fitted)
                return saved
        return 0.0

    def _move_to(
        self,
        parameters: np.ndarray,
        scores: np.ndarray,
        fitted: tuple[np.ndarray, float] | None = None,
    ) -> None:
        self._parameters = parameters
        self._now = scores
        self.probabilities, self.loss = fitted or self._softmax(scores)
        self._weighted = self.probabilities * self.row_weights
        self._residuals = self._labels - self._weighted

    def _scores(self, parameters: np.ndarray) -> np.ndarray:
        scores = np.empty(self._labels.shape, dtype=np.float32)
        scores[:] = (self._log_odds + parameters[: self._shared - 1])[:, None]
        for term, weight in zip(self.terms, parameters[self._shared :].tolist()):
            scores += weight * term.evidence
        return scores

    def _softmax(self, scores: np.ndarray) -> tuple[np.ndarray, float]:
        """The probabilities of the later classes, and the summed log loss."""
        highest = scores.max(axis=0, initial=0)
        odds = np.exp(np.maximum(scores - highest, -30))  # less leads to slow subnormal products
        totals = odds.sum(axis=0) + np.exp(np.maximum(-highest, -30))
        own = np.einsum("cr,cr->r", self._labels, scores)
        losses = (np.log(totals) + highest) * self.row_weights - own
        return odds / totals, float(losses.sum(dtype=float))

    def _penalty(self, terms: Sequence[Term]) -> tuple[np.ndarray, np.ndarray]:
        """The penalty p'Ap / 2 - b'p on the parameters p, as A and b."""
        shares = np.array([term.share for term in terms])
        is_main = shares > 0
        common = self._shared - 1
        # Many rows settle any weight but that of rare evidence, which is best taken as it is.
        pulls = np.where(is_main, PULL * self._smallness, RIDGE)
        own = pulls + is_main * (1 + self._doubt * self._smallness)
        diagonal = [np.full(common, 0.1), USUAL_PULL + pulls @ shares**2, own]
        penalty = np.diag(np.hstack(diagonal))
        penalty[common, self._shared :] = penalty[self._shared :, common] = -pulls * shares
        return penalty, np.concatenate([np.zeros(common), [USUAL_PULL * USUAL_WEIGHT], shares])

    def _quadratic(
        self, terms: Sequence[Term], parameters: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The downhill slope and the curvature of the penalised loss."""
        penalty, pull = self._penalty(terms)
        slopes = [np.vdot(term.evidence, self._residuals) for term in terms]
        slope = np.concatenate([self._residuals.sum(axis=1), [0], slopes])
        return slope + pull - penalty @ parameters, penalty + self._curvature(terms)

    def _curvature(self, terms: Sequence[Term]) -> np.ndarray:
        """Of the loss. It is costly and changes slowly, so the last serves while it can."""
        loss, places, curvature = self._last_curvature
        if abs(self.loss - loss) > STALE * loss or not all(term in places for term in terms):
            places = {term: place for place, term in enumerate(terms, self._shared)}
            curvature = self._measured_curvature(terms)
            self._last_curvature = self.loss, places, curvature
        wanted = [*range(self._shared), *(places[term] for term in terms)]
        return curvature[np.ix_(wanted, wanted)]

    def _measured_curvature(self, terms: Sequence[Term]) -> np.ndarray:
        curvature = np.zeros((self._shared + len(terms),) * 2)
        offsets, weights = slice(self._shared - 1), slice(self._shared, None)
        curvature[offsets, offsets] += np.diag(self._weighted.sum(axis=1, dtype=float))
        curvature[offsets, offsets] -= self._weighted.astype(float) @ self.probabilities.T
        # A row's curvature is the variance of the evidence over its classes. Measured from this
        # share of the mean, the later classes alone add up to it.
        first = (1 - self.probabilities.sum(axis=0)).clip(min=0)
        shifted = self.probabilities / (1 + np.sqrt(first))
        step = max(32, 4096 // len(shifted))  # a block of every term's evidence stays in the cache
        for start in range(0, len(first) if terms else 0, step):
            block = np.s_[:, start : start + step]
            centred = np.array([term.evidence[block] for term in terms])
            shift = np.einsum("tcr,cr->tr", centred, shifted[block])
            centred -= shift[:, None]
            weighted = self._weighted[block]
            rest = (shift * np.sqrt(first[start : start + step])) @ weighted.T
            curvature[weights, offsets] += np.einsum("tcr,cr->tc", centred, weighted) - rest
            centred *= np.sqrt(weighted)
            flat = centred.reshape(len(terms), -1)
            curvature[weights, weights] += flat @ flat.T
        curvature[offsets, weights] = curvature[weights, offsets].T
        # Single-precision sums could leave near copies of a term with negative curvature.
        curvature[np.diag_indices_from(curvature)] *= 1 + 1e-4
        return curvature


def _bounded_step(slope: np.ndarray, curvature: np.ndarray, least: np.ndarray) -> np.ndarray:
    """The step to the bottom of a quadratic, in which no parameter moves by less than `least`."""
    held = (least == 0) & (slope < 0)
    for _ in range(20):
        move = np.where(held, least, 0)
        free = ~held
        move[free] = np.linalg.solve(
            curvature[np.ix_(free, free)], (slope - curvature @ move)[free]
        )
        wanted = np.where(held, slope < curvature @ move, move < least)
        if (wanted == held).all():
            break
        held = wanted
    return np.maximum(move, least)


def _eliminate(
    slope: np.ndarray, curvature: np.ndarray, free: np.ndarray, last: int
) -> tuple[np.ndarray, np.ndarray]:
    """The quadratic in the `last` parameters, when the `free` ones take their best values."""
    coupling = curvature[free, -last:]
    response = np.linalg.solve(curvature[np.ix_(free, free)], coupling).T
    return slope[-last:] - response @ slope[free], curvature[-last:, -last:] - response @ coupling
