"""How much a player could gain by deviating alone."""

from dataclasses import dataclass
from functools import singledispatch
from typing import Any

import numpy as np

from eqlearn.arrays import Floats, brief, frozen
from eqlearn.distributions import JointDistribution, as_distribution, as_strategies
from eqlearn.errors import InputError
from eqlearn.games.base import Game, require_game
from eqlearn.games.finite import FiniteGame

_ENTRIES_AT_ONCE = 2**20


@dataclass(frozen=True, eq=False)
class Gap:
    """The best gain of each player, in the game's units.

    Attributes
    ----------
    per_player
        Signed: under a correlated distribution, every deviation may lose.
    exact
        False if best replies were found by numerical search, so that the true gains may be larger.
    """

    per_player: Floats
    exact: bool = True

    @property
    def value(self) -> float:
        """The largest gain, or 0."""
        return float(self.per_player.max(initial=0))

    def __float__(self) -> float:
        return self.value

    def __repr__(self) -> str:
        kind = "" if self.exact else ", exact=False"
        return f"Gap(value={self.value:.6g}, per_player={brief(self.per_player)}{kind})"


def cce_gap(game: Game, distribution: Any) -> Gap:
    """What each player gains by playing its best fixed action while the others follow `distribution`.

    The distribution, a JointDistribution or a dense array, is an epsilon-CCE if `.value` <= epsilon.
    """
    return find_cce_gap(game, distribution)


def nash_gap(game: Game, strategies: Any) -> Gap:
    """What each player gains by its best reply to the others' independent `strategies`."""
    return find_nash_gap(game, strategies)


@singledispatch
def find_cce_gap(game: Any, distribution: Any) -> Gap:
    raise _unknown_payoffs(game)


@singledispatch
def find_nash_gap(game: Any, strategies: Any) -> Gap:
    raise _unknown_payoffs(game)


def _unknown_payoffs(game: Any) -> InputError:
    require_game(game)
    return InputError(f"an exact gap needs known payoffs, which a {type(game).__name__} does not have")


@find_cce_gap.register
def _table_cce_gap(game: FiniteGame, distribution: Any) -> Gap:
    joint = as_distribution(distribution, game.shape)
    return Gap(frozen(np.array([gains.max() for gains in deviation_gains(game, joint)])))


def deviation_gains(game: FiniteGame, distribution: JointDistribution) -> list[Floats]:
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
    own_last = np.moveaxis(table, player, -1)
    gains = np.zeros(table.shape[player])
    rows = _ENTRIES_AT_ONCE // len(gains) + 1
    for first in range(0, len(distribution.weights), rows):
        profiles = distribution.profiles[first : first + rows].T
        differences = own_last[tuple(np.delete(profiles, player, 0))] - table[tuple(profiles)][:, None]
        gains += distribution.weights[first : first + rows] @ differences
    return gains


@find_nash_gap.register
def _table_nash_gap(game: FiniteGame, strategies: Any) -> Gap:
    mixed = as_strategies(strategies, game.shape)
    likeliest = tuple(own.argmax() for own in mixed)
    gains = []
    for player, table in enumerate(game.payoffs):
        replies = table - table[likeliest]
        for later in reversed(mixed[player + 1 :]):
            replies = replies @ later
        for earlier in mixed[:player]:
            replies = np.tensordot(earlier, replies, 1)
        gains.append((replies.max() - replies) @ mixed[player])
    return Gap(frozen(np.array(gains)))
