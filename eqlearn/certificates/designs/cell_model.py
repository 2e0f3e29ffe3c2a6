"""A guess at the table of mean payoffs. Bounds use it as a control variate, and hold however wrong it is."""

import math

import numpy as np

from eqlearn.certificates.scale import PayoffScale
from eqlearn.core.arrays import Array, Floats
from eqlearn.queries.records import ProfileSummary

_POOLED_WEIGHT = 12
"""A cell's variance leans on that of all cells as on this many samples."""


class CellModel:
    """Sample means in shares, [player, cell], shrunk towards what the players' actions explain apart.

    Parameters
    ----------
    earlier
        Answers that may be out of date. They are believed as far as new ones agree with them.

    Attributes
    ----------
    means, doubts, noises
        After `fit`: each cell's guess, the variance of that guess, and the variance of one sample.
    """

    def __init__(
        self, shape: tuple[int, ...], scale: PayoffScale, earlier: ProfileSummary | None = None
    ) -> None:
        self.shape, self._scale, size = shape, scale, (len(shape), math.prod(shape))
        self.counts, self._sums, self._squares = np.zeros(size[1]), np.zeros(size), np.zeros(size)
        self._prior, self._prior_doubts = np.full(size, 0.5), np.zeros(size)
        self._earlier = np.zeros((2, *size))
        if earlier is not None:
            cells, shares = self._cells(earlier.profiles), scale.shares(earlier.means).T
            self.counts[cells], self._sums[:, cells] = earlier.counts, earlier.counts * shares
            self._squares[:, cells] = earlier.counts * shares**2 + (earlier.scatter / scale.units**2).T
            self.fit()
            self._prior, self._prior_doubts, self._earlier = self.means, self.doubts, self._scatter()
            self._earlier /= np.maximum(
                self._earlier[1], 1
            )  # Noise is quickly learnt anew, and may have changed.
            for total in self.counts, self._sums, self._squares:
                total[:] = 0

    def observe(self, profiles: Array, payoffs: Floats) -> None:
        cells, shares = self._cells(profiles), self._scale.shares(payoffs).T
        np.add.at(self.counts, cells, 1.0)
        for sums, squares, values in zip(self._sums, self._squares, shares, strict=True):
            np.add.at(sums, cells, values)
            np.add.at(squares, cells, values**2)

    def fit(self) -> None:
        seen, counts = self.counts > 0, np.maximum(self.counts, 1)
        surprises = np.where(seen, self._sums / counts - self._prior, 0)
        spread = (surprises**2).sum(axis=1, keepdims=True) / max(seen.sum(), 1) + 0.1 * (not seen.any())
        scatter, freedom = self._scatter() + self._earlier
        pooled = (scatter.sum(axis=1, keepdims=True) + spread) / (freedom[0].sum() + 2) + 1e-18
        self.noises = (scatter + _POOLED_WEIGHT * pooled) / (freedom + _POOLED_WEIGHT)
        errors = pooled / counts + self._prior_doubts
        unexplained, explained = spread / 2 + 1e-18, np.zeros(surprises.shape)
        for _ in range(2):
            weights = seen / (errors + unexplained)
            explained = self._main_effects(surprises, weights, spread / 2 + 1e-18)
            excess = (weights**2 * ((surprises - explained) ** 2 - errors)).sum(axis=1, keepdims=True)
            total = (weights**2).sum(axis=1, keepdims=True) + 1e-300
            # What noise could hide is taken to be there, so that unseen cells keep some doubt.
            unexplained = np.maximum(excess / total, 0) + np.minimum(1 / np.sqrt(total), spread / 2) + 1e-18
        doubts = self._prior_doubts + unexplained
        trust = self.counts * doubts / (self.counts * doubts + pooled)
        self.means = self._scale.clip(self._prior + explained + trust * (surprises - explained))
        self.doubts = (1 - trust) * doubts

    def _main_effects(self, values: Floats, weights: Floats, variance: Floats) -> Floats:
        """A constant and a term for each player's action, fitted in turn and shrunk."""
        shape = (len(values), *self.shape)
        left, precisions = values.reshape(shape).copy(), weights.reshape(shape)
        axes = set(range(1, len(shape)))
        for kept in [None, *axes]:
            others = tuple(axes - {kept})
            prior = 1e-300 if kept is None else (len(axes) / variance).reshape((-1,) + (1,) * len(axes))
            left -= (precisions * left).sum(others, keepdims=True) / (
                precisions.sum(others, keepdims=True) + prior
            )
        return values - left.reshape(values.shape)

    def _scatter(self) -> Floats:
        """Each cell's sum of squared errors, and its degrees of freedom."""
        scatter = np.maximum(self._squares - self._sums**2 / np.maximum(self.counts, 1), 0)
        return np.array([scatter, np.broadcast_to(np.maximum(self.counts - 1, 0), scatter.shape)])

    def _cells(self, profiles: Array) -> Array:
        return np.asarray(np.ravel_multi_index(tuple(profiles.T), self.shape))
