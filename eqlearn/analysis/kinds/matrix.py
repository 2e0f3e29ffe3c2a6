"""Two-player tables whose payoffs have a constant sum."""

from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np

from eqlearn.analysis.matrices.minimax import checked_minimax
from eqlearn.analysis.zero_sum import (
    NORM_ORDERS,
    NashDistance,
    ZeroSumSolution,
    find_nearest,
    find_solution,
    require_zero_sum,
)
from eqlearn.core.arrays import frozen
from eqlearn.core.errors import InputError
from eqlearn.core.spreads import unequal_totals
from eqlearn.distributions import as_strategies
from eqlearn.games.finite import FiniteGame

if TYPE_CHECKING:
    from eqlearn.analysis.matrices.optimal_strategies import OptimalStrategies

_OPTIMAL: WeakKeyDictionary[FiniteGame, tuple[list["OptimalStrategies"], bool]] = WeakKeyDictionary()
"""Tracking a run asks for many distances in one game."""


@require_zero_sum.register
def _require_constant_sum(game: FiniteGame) -> None:
    if game.players != 2:
        raise InputError(
            f"a zero-sum table needs two players, and this one has {game.players}; "
            "use solve_cce and nash_gap, or a PolymatrixGame"
        )
    payoffs = game.payoffs.reshape(2, -1)
    if cells := unequal_totals(payoffs):
        here, there = (
            f"{sum(payoffs[:, cell].tolist()):.15g} at profile {divmod(cell, game.shape[1])}"
            for cell in cells
        )
        raise InputError(f"the game is not zero-sum or constant-sum: payoffs add up to {here}, but {there}")


@find_solution.register
def _solve_matrix(game: FiniteGame, max_entropy: bool) -> ZeroSumSolution:
    if max_entropy:
        sets, exact = _optimal_strategies(game)
        (x, x_exact), (y, y_exact) = (optimal.most_even() for optimal in sets)
        exact &= x_exact and y_exact
    else:
        (x, y), accuracy = checked_minimax(game.payoffs[0])
        exact = accuracy.exact
    first, second = game.payoffs[:, x.argmax(), y.argmax()].tolist()  # An offset would cost precision.
    rows, columns = x.nonzero()[0], y.nonzero()[0]
    earned = (game.payoffs[0].take(columns, 1) - first) @ y[columns]
    conceded = x[rows] @ (game.payoffs[1].take(rows, 0) - second)
    gap = (earned[earned.argmax()] - earned) @ x + (conceded[conceded.argmax()] - conceded) @ y
    return ZeroSumSolution(float(first + x @ earned), [frozen(x), frozen(y)], float(gap), exact)


@find_nearest.register
def _nearest_in_matrix(game: FiniteGame, strategies: Any, metric: str) -> NashDistance:
    """The equilibria are all pairs of optimal strategies, so each player's part is found alone."""
    from eqlearn.analysis.programs.objectives import NORMS

    given = as_strategies(strategies, game.shape)
    sets, exact = _optimal_strategies(game)
    parts = [optimal.nearest(NORMS[metric], mix) for optimal, mix in zip(sets, given, strict=True)]
    nearest = [frozen(strategy) for strategy, _ in parts]
    distance = np.linalg.norm(np.concatenate(nearest) - np.concatenate(given), NORM_ORDERS[metric])
    return NashDistance(float(distance), nearest, metric, exact and all(verified for _, verified in parts))


def _optimal_strategies(game: FiniteGame) -> tuple[list["OptimalStrategies"], bool]:
    """Each player's set, and whether the equilibrium that describes them is exact."""
    from eqlearn.analysis.matrices.optimal_strategies import OptimalStrategies

    if game not in _OPTIMAL:
        matrix = game.payoffs[0]
        (x, y), accuracy = checked_minimax(matrix)
        _OPTIMAL[game] = [OptimalStrategies(matrix, x, y), OptimalStrategies(-matrix.T, y, x)], accuracy.exact
    return _OPTIMAL[game]
