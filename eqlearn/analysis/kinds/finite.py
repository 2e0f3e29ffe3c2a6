"""Gaps of a payoff table."""

from typing import Any

import numpy as np

from eqlearn.analysis.gaps import Gap, find_cce_gap, find_nash_gap
from eqlearn.analysis.known_payoffs import table_differences
from eqlearn.core.arrays import Floats, frozen, row_slices
from eqlearn.distributions import JointDistribution, as_distribution, as_strategies
from eqlearn.games.finite import FiniteGame


@find_cce_gap.register
def _table_cce_gap(game: FiniteGame, distribution: Any) -> Gap:
    joint = as_distribution(distribution, game.shape)
    gains = _deviation_gains(game, joint)
    return Gap(frozen(np.array([row.max() for row in gains])), by_action=frozen(np.concatenate(gains)))


def _deviation_gains(game: FiniteGame, distribution: JointDistribution) -> list[Floats]:
    """For each player, what each of its fixed actions gains over `distribution`.

    Payoffs are subtracted before they are averaged, so that a large offset costs no precision.
    """
    if len(distribution.weights) * max(game.shape) > 2 * game.profile_count:
        dense = distribution.to_dense()
        return [_dense_gains(table, dense, player) for player, table in enumerate(game.payoffs)]
    return [_sparse_gains(table, distribution, player) for player, table in enumerate(game.payoffs)]


def _dense_gains(table: Floats, dense: Floats, player: int) -> Floats:
    centred = table - table.flat[dense.argmax()]
    deviating: Floats = np.tensordot(np.moveaxis(centred, player, 0), dense.sum(axis=player), dense.ndim - 1)
    return deviating - np.vdot(centred, dense)


def _sparse_gains(table: Floats, distribution: JointDistribution, player: int) -> Floats:
    gains = np.zeros(table.shape[player])
    for some in row_slices(len(distribution.weights), len(gains)):
        gains += distribution.weights[some] @ table_differences(table, distribution.profiles[some], player)
    return gains


@find_nash_gap.register
def _table_nash_gap(game: FiniteGame, strategies: Any) -> Gap:
    mixed = as_strategies(strategies, game.shape)
    likeliest = tuple(own.argmax() for own in mixed)
    gains, by_action = [], []
    for player, table in enumerate(game.payoffs):
        replies = table - table[likeliest]
        for later in reversed(mixed[player + 1 :]):
            replies = replies @ later
        for earlier in mixed[:player]:
            replies = (earlier @ replies.reshape(len(earlier), -1)).reshape(replies.shape[1:])
        gains.append((replies.max() - replies) @ mixed[player])
        by_action.append(gains[-1] - (replies.max() - replies))
    return Gap(frozen(np.array(gains)), by_action=frozen(np.concatenate(by_action)))
