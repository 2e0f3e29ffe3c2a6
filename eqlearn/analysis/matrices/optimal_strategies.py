"""The set of all a player's optimal strategies in a matrix game."""

import numpy as np

from eqlearn.analysis.matrices.minimax import bordered
from eqlearn.analysis.programs.checked import minimise
from eqlearn.analysis.programs.constraints import Explicit
from eqlearn.analysis.programs.objectives import Metric, RelativeEntropy
from eqlearn.analysis.programs.scaling import largest, normalised
from eqlearn.core.arrays import Floats, Integers

_CLEAR = 1e-7
"""A probability or a shortfall above this is not rounding."""


class OptimalStrategies:
    """The row player's set of optimal strategies, described by one equilibrium `(own, other)`."""

    def __init__(self, payoffs: Floats, own: Floats, other: Floats) -> None:
        self._matrix, self._own = normalised(payoffs), own
        earned, self._conceded = self._matrix @ other, own @ self._matrix
        # Only best replies to `other` can be played, and all that `other` plays must concede the value.
        self._usable = np.flatnonzero((earned > earned.max() - _CLEAR) | (own > 0))
        system = bordered(self._matrix, self._usable, np.flatnonzero(other > _CLEAR))
        self.is_single = len(self._usable) == 1 or bool(
            np.linalg.matrix_rank(system, rtol=1e-9) == len(system)
        )

    def nearest(self, metric: type[Metric], target: Floats) -> Floats:
        return self._own.copy() if self.is_single else self._minimise(metric(target), slice(None))

    def most_even(self) -> Floats:
        """The one with the most entropy."""
        strategy, count = self._own.copy(), len(self._usable)
        if not self.is_single:
            strategy[self._usable] = self._minimise(RelativeEntropy(np.full(count, 1 / count)), self._usable)
        return strategy

    def _minimise(self, objective: Metric, actions: slice | Integers) -> Floats:
        shortfalls = self._conceded.min() - self._matrix[actions]
        return minimise(
            lambda coarse: (Explicit(shortfalls / max(largest(shortfalls) * coarse, 1)), objective)
        ).p
