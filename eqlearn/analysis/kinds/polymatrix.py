"""Gaps of a polymatrix game, in time linear in its edges."""

from typing import Any

import numpy as np

from eqlearn.analysis.gaps import Gap, find_cce_gap, find_nash_gap
from eqlearn.arrays import frozen
from eqlearn.distributions import as_distribution, as_strategies
from eqlearn.games.edge_table import as_matrix, row_players, sums_at
from eqlearn.games.polymatrix import PolymatrixGame


@find_cce_gap.register
def _network_cce_gap(game: PolymatrixGame, distribution: Any) -> Gap:
    """What a player gets depends only on pairwise marginals, and what it could get only on single ones."""
    joint, table = as_distribution(distribution, game.shape), game.shortfalls
    following = sum(joint.weights[rows] @ sums for rows, sums in sums_at(table, joint.profiles))
    deviating = as_matrix(table) @ np.concatenate(joint.marginals())
    return Gap(frozen(following - np.minimum.reduceat(deviating, table.first_actions[:-1])))


@find_nash_gap.register
def _network_nash_gap(game: PolymatrixGame, strategies: Any) -> Gap:
    mixed, table = np.concatenate(as_strategies(strategies, game.shape)), game.shortfalls
    shortfalls, firsts = as_matrix(table) @ mixed, table.first_actions[:-1]
    behind_best = shortfalls - np.minimum.reduceat(shortfalls, firsts)[row_players(table)]
    return Gap(frozen(np.add.reduceat(mixed * behind_best, firsts)))
