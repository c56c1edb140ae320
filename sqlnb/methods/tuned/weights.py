"""Class offsets and one weight a feature, by Newton's method on the leave-one-out log loss."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls

from sqlnb.methods.tuned.rows import Rows, Term

# Penalties, in units of the summed log loss, so that they fade as the rows grow.
PULL = 30.0  # main weights towards their own mean: with few rows, this is tempered Naive Bayes
RIDGE = 7.0  # added weights towards zero
ENTRY = 10.0  # the loss that an added feature must save; the best of many useless ones saves less


class Blend:
    """A weighted sum of terms. The first `mains` are whole columns, and the rest were added."""

    def __init__(self, rows: Rows):
        self.classes, self.scored = rows.classes, rows.scored
        labels, weights = rows.labels[: rows.scored], rows.weights[: rows.scored]
        self.row_weights = weights.astype(np.float32)
        self.own = labels * rows.scored + np.arange(rows.scored)
        self.log_priors = np.log(np.bincount(labels, weights, rows.classes) / weights.sum() + 1e-12)
        self.terms: list[Term] = []
        self.mains = 0
        self.offsets, self.weights = np.zeros(rows.classes), np.zeros(0)
        self.probabilities, self.loss = self._predict(self.offsets, [], [])
        self.prior_loss = self.loss
        self.residuals = self._residuals()

    @property
    def entry(self) -> float:
        """The saving asked of a new term. Chance savings shrink with the loss that is left."""
        return ENTRY * max(self.loss / max(self.prior_loss, 1e-9), 0.15)

    def gain_alone(self, term: Term) -> float:
        """The loss that a term saves over the priors, tempered if it is overconfident."""
        offsets = np.zeros(self.classes)
        losses = (self._predict(offsets, [term], [weight])[1] for weight in (1.0, 0.5, 0.1))
        return self.prior_loss - min(losses)

    def promise(self, term: Term) -> float:
        """The loss that one Newton step along a term would save, with all else held still."""
        slope = float(np.vdot(term.evidence, self.residuals))
        weighted = self.probabilities * term.evidence
        variance = np.einsum("cr,cr->r", weighted, term.evidence) - weighted.sum(axis=0) ** 2
        curvature = max(float(self.row_weights @ variance), 0) + RIDGE
        return slope * abs(slope) / (2 * curvature)

    def choose(self, shortlist: Sequence[Term], most: int) -> list[int]:
        """Pick greedily the terms that save most once every other weight has adapted to them."""
        weights = np.append(self.weights, np.zeros(len(shortlist)))
        slope, curvature = self._quadratic([*self.terms, *shortlist], weights)
        slope, curvature = _eliminate(slope, curvature, self.classes + len(self.terms))
        chosen: list[int] = []
        while len(chosen) < most:
            gains = slope * np.abs(slope) / (2 * np.maximum(curvature.diagonal(), 1e-6))
            best = int(gains.argmax())
            if gains[best] < self.entry:
                break
            chosen.append(best)
            overlap = curvature[best] / curvature[best, best]
            slope = slope - overlap * slope[best]
            curvature = curvature - np.outer(overlap, curvature[best])
        return chosen

    def add(self, terms: Sequence[Term], main: bool = False) -> None:
        """Refit with more terms, then drop those whose weight fell to zero."""
        self.terms += terms
        self.mains += main * len(terms)
        self.weights = np.append(self.weights, np.zeros(len(terms)))
        for _ in range(30):
            if self._step() < max(0.05, 1e-3 * self.loss):
                break
        kept = self.weights > 1e-6
        self.terms = [term for term, keep in zip(self.terms, kept) if keep]
        self.mains, self.weights = int(kept[: self.mains].sum()), self.weights[kept]

    def _step(self) -> float:
        """Take one damped Newton step that keeps the weights from going negative.

        A left-out row makes a useless feature point away from its label; a negative weight would
        read the label from that.
        """
        classes = self.classes
        slope, curvature = self._quadratic(self.terms, self.weights)
        free_slope, free_curvature = _eliminate(slope, curvature, classes)
        root = np.linalg.cholesky(free_curvature)
        target = np.linalg.solve(root, free_slope + free_curvature @ self.weights)
        move = nnls(root.T, target, maxiter=50 * len(target))[0] - self.weights
        shift = np.linalg.solve(
            curvature[:classes, :classes], slope[:classes] - curvature[:classes, classes:] @ move
        )
        penalty = self._penalty(len(self.terms))

        def objective(loss: float, offsets: np.ndarray, weights: np.ndarray) -> float:
            parameters = np.append(offsets, weights)
            return loss + float(parameters @ penalty @ parameters) / 2

        before = objective(self.loss, self.offsets, self.weights)
        for length in 0.5 ** np.arange(12):
            offsets, weights = self.offsets + length * shift, self.weights + length * move
            probabilities, loss = self._predict(offsets, self.terms, weights.tolist())
            if (saved := before - objective(loss, offsets, weights)) > 0:
                self.offsets, self.weights = offsets, weights
                self.probabilities, self.loss = probabilities, loss
                self.residuals = self._residuals()
                return saved
        return 0.0

    def _predict(
        self, offsets: np.ndarray, terms: Sequence[Term], weights: Sequence[float]
    ) -> tuple[np.ndarray, float]:
        scores = np.repeat((self.log_priors + offsets).astype(np.float32)[:, None], self.scored, 1)
        for term, weight in zip(terms, weights):
            scores += weight * term.evidence
        scores -= scores.max(axis=0)
        odds = np.exp(np.maximum(scores, -30))  # smaller ones lead to slow subnormal products
        totals = odds.sum(axis=0)
        losses = (np.log(totals) - scores.take(self.own)) * self.row_weights
        return odds / totals, float(losses.sum(dtype=float))

    def _residuals(self) -> np.ndarray:
        residuals = -self.probabilities
        residuals.reshape(-1)[self.own] += 1
        return residuals * self.row_weights

    def _penalty(self, terms: int) -> np.ndarray:
        added = np.full(terms - self.mains, RIDGE)
        penalty = np.diag(np.concatenate([np.ones(self.classes), np.full(self.mains, PULL), added]))
        mains = slice(self.classes, self.classes + self.mains)
        penalty[mains, mains] -= PULL / (self.mains + 0.1)  # the 0.1 keeps their mean finite
        return penalty

    def _quadratic(
        self, terms: Sequence[Term], weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The downhill slope and the curvature of the penalised loss: offsets, then weights."""
        classes = self.classes
        curvature = self._penalty(len(terms))
        slopes = [np.vdot(term.evidence, self.residuals) for term in terms]
        slope = np.append(self.residuals.sum(axis=1), slopes)
        slope = slope - curvature @ np.append(self.offsets, weights)
        weighted = self.probabilities * self.row_weights
        curvature[:classes, :classes] += np.diag(weighted.sum(axis=1, dtype=float))
        curvature[:classes, :classes] -= weighted.astype(float) @ self.probabilities.T
        step = max(32, 8192 // classes)  # a block of every term's evidence stays in the cache
        for start in range(0, self.scored, step):
            block = np.s_[:, start : start + step]
            scale = np.sqrt(weighted[block])
            centred = np.stack([term.evidence[block] for term in terms])
            centred -= np.einsum("tcr,cr->tr", centred, self.probabilities[block])[:, None]
            centred *= scale
            curvature[classes:, :classes] += np.einsum("tcr,cr->tc", centred, scale)
            flat = centred.reshape(len(terms), -1)
            curvature[classes:, classes:] += flat @ flat.T
        curvature[:classes, classes:] = curvature[classes:, :classes].T
        # Single-precision sums could leave near copies of a feature with negative curvature.
        curvature[np.diag_indices_from(curvature)] *= 1 + 1e-4
        return slope, curvature


def _eliminate(
    slope: np.ndarray, curvature: np.ndarray, first: int
) -> tuple[np.ndarray, np.ndarray]:
    """The quadratic in the later parameters, when the first ones always take their best values."""
    coupling = curvature[:first, first:]
    response = np.linalg.solve(curvature[:first, :first], coupling).T
    return (
        slope[first:] - response @ slope[:first],
        curvature[first:, first:] - response @ coupling,
    )
