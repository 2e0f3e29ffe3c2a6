"""One equilibrium of a matrix game, and the set of all a player's optimal strategies."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from eqlearn.analysis.programs.checked import minimise
from eqlearn.analysis.programs.constraints import Explicit
from eqlearn.analysis.programs.master import Master, solve_small
from eqlearn.analysis.programs.objectives import Metric, RelativeEntropy
from eqlearn.analysis.programs.rows import Rows
from eqlearn.analysis.programs.scaling import largest, normalised
from eqlearn.analysis.regret_matching import PredictiveRegretMatching, matrix_gap
from eqlearn.arrays import Floats, Integers
from eqlearn.errors import SolverError

_EXACT = 1e-11
_ACCEPTABLE = 1e-8
_SMALL = 4000
"""The most entries for which the simplex method is the quickest."""
_CLEAR = 1e-7
"""A probability or a shortfall above this is not rounding."""


def minimax(payoffs: Floats) -> list[Floats]:
    """Optimal strategies, by the row player's `payoffs`. The best candidate is checked by its gap."""
    matrix = normalised(payoffs)
    best, least = [], np.inf
    for strategies in _candidates(matrix):
        if (gap := matrix_gap(matrix, strategies)) < least:
            best, least = strategies, gap
        if least <= _EXACT:
            break
    if not least <= _ACCEPTABLE * np.ptp(matrix):
        raise SolverError(f"no method found strategies that passed their check: the gap is {least:.2g} units")
    return best


def _candidates(matrix: Floats) -> Iterator[list[Floats]]:
    yield [np.eye(1, len(own), own.argmax())[0] for own in (matrix.min(axis=1), -matrix.max(axis=0))]
    if matrix.size > _SMALL:
        play = PredictiveRegretMatching(matrix)
        while play.rounds < 1000 + 4 * min(matrix.shape):
            play.advance(100 + play.rounds // 3)
            yield play.strategies
            yield from _snapped(matrix, play.strategies)
    for scaled in matrix, normalised(matrix, coarse=True):
        master = Master(Rows(scaled.shape[1:]), penalty=1, least_violation=-np.inf)
        master.add(sparse.csr_array(-scaled), 0)
        if (optimum := master.solve()) is not None:
            yield (found := _clipped([optimum.weights, optimum.multipliers]))
            yield from _snapped(matrix, found)


def _snapped(matrix: Floats, strategies: list[Floats]) -> Iterator[list[Floats]]:
    """The exact equilibrium, if approximate strategies rank all but a few actions rightly.

    Actions that are surely played are indifferent, which eliminates them from the linear program. Those
    that are surely not are dropped. What is left, a Schur complement, is small.
    """
    x, y = strategies
    earned, conceded = matrix @ y, x @ matrix
    behind = earned.max() - earned, conceded - conceded.min()
    rate = 1 / max((behind[0].mean() + behind[1].mean()) * min(matrix.shape), _EXACT)
    scores = x - rate * behind[0], y - rate * behind[1]
    played = min(sum(np.count_nonzero(own > 0) for own in scores) // 2, *matrix.shape)
    doubtful = 10 + played // 12
    sure = max(played - doubtful, 1)
    rows, columns = (np.argsort(-own)[: played + doubtful] for own in scores)
    system, known = _bordered(matrix, rows, columns), sure + 1
    try:
        inverse = np.linalg.inv(system[:known, :known])
    except np.linalg.LinAlgError:
        return
    right, below = inverse @ system[:known, known:], system[known:, :known] @ inverse
    complement = system[known:, known:] - system[known:, :known] @ right
    if (found := solve_small(right[0], complement, -below[:, 0])) is not None:
        x, y = np.zeros(len(x)), np.zeros(len(y))
        x[rows] = np.append((inverse[0] - found[1] @ below)[1:], found[1])
        y[columns] = np.append((inverse[:, 0] - right @ found[0])[1:], found[0])
        if x.max() > 0 and y.max() > 0:
            yield _clipped([x, y])


def _bordered(matrix: Floats, rows: Integers, columns: Integers) -> Floats:
    """The equations of a strategy's sum, and of indifference on two supports."""
    system = np.ones((len(rows) + 1, len(columns) + 1))
    system[1:, 1:], system[0, 0] = matrix[np.ix_(rows, columns)], 0
    return system


def _clipped(strategies: list[Floats]) -> list[Floats]:
    return [np.maximum(own, 0) / np.maximum(own, 0).sum() for own in strategies]


class OptimalStrategies:
    """The row player's set of optimal strategies, described by one equilibrium `(own, other)`."""

    def __init__(self, payoffs: Floats, own: Floats, other: Floats) -> None:
        self._matrix, self._own = normalised(payoffs), own
        earned, self._conceded = self._matrix @ other, own @ self._matrix
        # Only best replies to `other` can be played, and all that `other` plays must concede the value.
        self._usable = np.flatnonzero((earned > earned.max() - _CLEAR) | (own > 0))
        system = _bordered(self._matrix, self._usable, np.flatnonzero(other > _CLEAR))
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
