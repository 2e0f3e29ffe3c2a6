"""Alternating predictive regret matching+ for matrix games (Farina, Kroer and Sandholm 2021)."""

import numpy as np

from eqlearn.core.arrays import Floats


class PredictiveRegretMatching:
    """Self-play with full information, which can be advanced, read and advanced again.

    The row player gets `matrix` and the column player its negative. Round t has weight t^2 in the
    averages. All state is in arrays and numbers, so an instance can be pickled.

    Attributes
    ----------
    rounds
        The number played so far. Each costs two products of the matrix with a vector.
    """

    def __init__(self, matrix: Floats) -> None:
        centred = matrix - matrix.min()
        self._range = float(centred.max()) or 1.0
        self._matrix = centred / self._range
        self.rounds = 0
        self._regrets = [np.zeros(actions) for actions in matrix.shape]
        self._current = [np.full(actions, 1 / actions) for actions in matrix.shape]
        self._sums = [own.copy() for own in self._current]

    def advance(self, rounds: int) -> float:
        """Play more rounds, and return the new `gap`."""
        current = self._current
        for t in range(self.rounds + 1, self.rounds + rounds + 1):
            for player, (regrets, total) in enumerate(zip(self._regrets, self._sums, strict=True)):
                latest = -(current[0] @ self._matrix) if player else self._matrix @ current[1]
                latest -= latest @ current[player]
                regrets += latest
                np.maximum(regrets, 0, out=regrets)
                predicted = np.maximum(regrets + latest, 0)
                if (mass := predicted.sum()) > 0:
                    current[player] = predicted / mass
                total += float(t * t) * current[player]
        self.rounds += rounds
        return self.gap

    @property
    def strategies(self) -> list[Floats]:
        """The weighted averages, or the latest strategies if their gap is smaller."""
        averages = [total / total.sum() for total in self._sums]
        return [own.copy() for own in min(averages, self._current, key=lambda s: matrix_gap(self._matrix, s))]

    @property
    def gap(self) -> float:
        """The duality gap of `strategies`, in the matrix's units."""
        return matrix_gap(self._matrix, self.strategies) * self._range


def matrix_gap(matrix: Floats, strategies: list[Floats]) -> float:
    return max(float((matrix @ strategies[1]).max() - (strategies[0] @ matrix).min()), 0.0)
