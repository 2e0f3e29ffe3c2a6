"""Two-player tables whose payoffs have a constant sum."""

from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np

from eqlearn.analysis.matrices.minimax import minimax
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

_OPTIMAL: WeakKeyDictionary[FiniteGame, list["OptimalStrategies"]] = WeakKeyDictionary()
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
    matrix = game.payoffs[0]
    x, y = [own.most_even() for own in _optimal_strategies(game)] if max_entropy else minimax(matrix)
    usual = game.payoffs[:, x.argmax(), y.argmax()]  # An offset would cost precision.
    rows, columns = np.flatnonzero(x), np.flatnonzero(y)
    earned, conceded = (
        (matrix[:, columns] - usual[0]) @ y[columns],
        x[rows] @ (game.payoffs[1, rows] - usual[1]),
    )
    gap = (earned.max() - earned) @ x + (conceded.max() - conceded) @ y
    return ZeroSumSolution(float(usual[0] + x @ earned), [frozen(x), frozen(y)], float(gap))


@find_nearest.register
def _nearest_in_matrix(game: FiniteGame, strategies: Any, metric: str) -> NashDistance:
    """The equilibria are all pairs of optimal strategies, so each player's part is found alone."""
    from eqlearn.analysis.programs.objectives import NORMS

    given = as_strategies(strategies, game.shape)
    pairs = zip(_optimal_strategies(game), given, strict=True)
    nearest = [frozen(optimal.nearest(NORMS[metric], own)) for optimal, own in pairs]
    distance = np.linalg.norm(np.concatenate(nearest) - np.concatenate(given), NORM_ORDERS[metric])
    return NashDistance(float(distance), nearest, metric)


def _optimal_strategies(game: FiniteGame) -> list["OptimalStrategies"]:
    from eqlearn.analysis.matrices.optimal_strategies import OptimalStrategies

    if game not in _OPTIMAL:
        matrix = game.payoffs[0]
        x, y = minimax(matrix)
        _OPTIMAL[game] = [OptimalStrategies(matrix, x, y), OptimalStrategies(-matrix.T, y, x)]
    return _OPTIMAL[game]
