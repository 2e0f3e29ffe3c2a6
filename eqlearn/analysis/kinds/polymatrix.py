"""Gaps of a polymatrix game, in time linear in its edges, and the equilibria of a constant-sum one."""

from typing import Any

import numpy as np

from eqlearn.analysis.gaps import Gap, find_cce_gap, find_nash_gap
from eqlearn.analysis.zero_sum import (
    NORM_ORDERS,
    NashDistance,
    ZeroSumSolution,
    find_nearest,
    find_solution,
    require_zero_sum,
)
from eqlearn.core.arrays import Floats, frozen
from eqlearn.core.errors import SolverError
from eqlearn.distributions import as_distribution, as_strategies
from eqlearn.games.edge_table import as_matrix, row_players, sums_at
from eqlearn.games.polymatrix import PolymatrixGame

_ACCEPTED_GAIN = 1e-6
"""Of the largest payoff range."""


@find_cce_gap.register
def _network_cce_gap(game: PolymatrixGame, distribution: Any) -> Gap:
    """What a player gets depends only on pairwise marginals, and what it could get only on single ones."""
    joint = as_distribution(distribution, game.shape)
    table = game.relative_to_likeliest(marginals := joint.marginals())
    following = sum(joint.weights[rows] @ sums for rows, sums in sums_at(table, joint.profiles))
    gains = as_matrix(table) @ np.concatenate(marginals) - np.asarray(following)[row_players(table)]
    return Gap(frozen(np.maximum.reduceat(gains, table.first_actions[:-1])), by_action=frozen(gains))


@find_nash_gap.register
def _network_nash_gap(game: PolymatrixGame, strategies: Any) -> Gap:
    table = game.relative_to_likeliest(given := as_strategies(strategies, game.shape))
    mixed, firsts = np.concatenate(given), table.first_actions[:-1]
    paid = as_matrix(table) @ mixed
    behind_best = np.maximum.reduceat(paid, firsts)[row_players(table)] - paid
    best = np.add.reduceat(mixed * behind_best, firsts)
    return Gap(frozen(best), by_action=frozen(best[row_players(table)] - behind_best))


@require_zero_sum.register
def _network_is_zero_sum(game: PolymatrixGame) -> None:
    from eqlearn.analysis.network_nash import require_constant_sum

    require_constant_sum(game)


@find_solution.register
def _network_solution(game: PolymatrixGame, max_entropy: bool) -> ZeroSumSolution:
    from eqlearn.analysis.network_nash import nash_set

    equilibria = nash_set(game)
    strategies, gap = _checked(game, equilibria.most_mixed() if max_entropy else equilibria.vertex)
    return ZeroSumSolution(float(game.mean_payoffs(strategies)[0]), strategies, gap)


@find_nearest.register
def _network_distance(game: PolymatrixGame, strategies: Any, metric: str) -> NashDistance:
    from eqlearn.analysis.network_nash import nash_set

    given = np.concatenate(as_strategies(strategies, game.shape))
    nearest = nash_set(game).nearest(given, NORM_ORDERS[metric])
    distance = float(np.linalg.norm(nearest - given, NORM_ORDERS[metric]))
    return NashDistance(distance, _checked(game, nearest)[0], metric)


def _checked(game: PolymatrixGame, equilibrium: Floats) -> tuple[list[Floats], float]:
    """Each player's part of a solver's answer, and the sum of their gains."""
    strategies = np.split(frozen(equilibrium), game.shortfalls.first_actions[1:-1])
    gap = _network_nash_gap(game, strategies)
    if gap.value > _ACCEPTED_GAIN * game.ranges.max():
        raise SolverError(f"the solver's answer is no equilibrium: a player can gain {gap.value:.3g}")
    return strategies, float(gap.per_player.sum())
