"""Estimates of mean payoffs, with their standard errors."""

import numpy as np

from eqlearn.core.arrays import Floats


class MeanPayoffs:
    """A weighted mean of independent samples of the players' payoffs."""

    def __init__(self, players: int) -> None:
        self._origin: Floats | None = None
        self._weight = self._count = self._weight_squares = 0.0
        self._sum, self._cross, self._squares = np.zeros((3, players))

    def add(self, samples: Floats, weight: float = 1) -> None:
        """`samples[sample, player]`, each with this weight."""
        if not len(samples):
            return
        self._origin = samples.mean(axis=0) if self._origin is None else self._origin
        weighted = weight * (samples - self._origin)
        self._count, self._weight = self._count + len(samples), self._weight + weight * len(samples)
        self._weight_squares += weight**2 * len(samples)
        self._sum += weighted.sum(axis=0)
        self._cross += weight * weighted.sum(axis=0)
        self._squares += (weighted**2).sum(axis=0)

    def estimate(self) -> tuple[Floats, Floats]:
        """The means and their standard errors. NaN while there are too few samples."""
        if self._origin is None:
            return self._sum * np.nan, self._sum * np.nan
        mean = self._sum / self._weight
        scatter = np.maximum(self._squares - 2 * mean * self._cross + mean**2 * self._weight_squares, 0)
        return self._origin + mean, np.sqrt(
            scatter * self._count / (self._count - 1 or np.nan)
        ) / self._weight
