"""Games whose payoffs are known: as a table, or as what each deviation gains at given profiles."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from eqlearn.arrays import Floats, Integers
from eqlearn.errors import InputError, kind_of
from eqlearn.games.bandit import StochasticBandit
from eqlearn.games.base import DiscreteGame, require_game
from eqlearn.games.finite import FiniteGame
from eqlearn.games.polymatrix import PolymatrixGame
from eqlearn.games.simulator import SimulatorGame

MAX_TABLE_PAYOFFS = 2 * 10**7
"""The most payoffs, profiles times players, of a game that analysers write out as a table."""

_ENTRIES_AT_ONCE = 2**20


def require_known_payoffs(game: Any) -> DiscreteGame:
    require_game(game)
    if isinstance(game, StochasticBandit):
        return game.to_finite()
    if isinstance(game, SimulatorGame) and not game.deterministic:
        raise InputError(
            "this needs known payoffs, but the simulator may be noisy: bound a gap with certify, "
            "or pass deterministic=True"
        )
    if not isinstance(game, FiniteGame | PolymatrixGame | SimulatorGame):
        raise InputError(f"this needs known payoffs and finitely many actions, not {kind_of(game)}")
    return game


def is_enumerable(game: DiscreteGame) -> bool:
    fits = game.players * game.profile_count <= MAX_TABLE_PAYOFFS and game.players <= 30
    return fits or isinstance(game, FiniteGame)


def as_table(game: Any) -> FiniteGame:
    """The game with all its payoffs written out."""
    game = require_known_payoffs(game)
    if isinstance(game, FiniteGame):
        return game
    if not is_enumerable(game):
        raise InputError(
            f"this needs the whole payoff table, which is limited to {MAX_TABLE_PAYOFFS:,} payoffs and "
            f"30 players, and {game!r} is larger; approximate_cce needs no table"
        )
    if isinstance(game, PolymatrixGame):
        return game.to_finite()
    return FiniteGame(game.payoff_table(_ENTRIES_AT_ONCE // game.players + 1))


def batches(count: int, width: int) -> Iterator[slice]:
    """Slices of `count` rows, few enough at a time that rows of `width` entries take little memory."""
    step = _ENTRIES_AT_ONCE // width + 1
    return (slice(first, min(first + step, count)) for first in range(0, count, step))


def differences(game: DiscreteGame, profiles: Integers) -> list[Floats]:
    """For each player, an array [profile, action] of what it gains by playing that action instead."""
    if isinstance(game, FiniteGame):
        return [table_differences(table, profiles, player) for player, table in enumerate(game.payoffs)]
    gains = [np.zeros((len(profiles), actions)) for actions in game.shape]
    if isinstance(game, PolymatrixGame):
        for player, opponent, payoff in game.edges:
            gains[player] += table_differences(payoff, profiles[:, [player, opponent]], 0)
        return gains
    assert isinstance(game, SimulatorGame)
    for player, own in enumerate(gains):
        changed = np.repeat(profiles, own.shape[1], axis=0)
        changed[:, player] = np.tile(np.arange(own.shape[1]), len(profiles))
        own[:] = game.query(changed, np.random.default_rng(0))[:, player].reshape(own.shape)
        own -= np.take_along_axis(own, profiles[:, [player]], axis=1)
    return gains


def table_differences(table: Floats, profiles: Integers, player: int) -> Floats:
    """Payoffs are subtracted before they are averaged, so that a large offset costs no precision."""
    others = tuple(np.delete(profiles.T, player, 0))
    return np.moveaxis(table, player, -1)[others] - table[tuple(profiles.T)][:, None]  # type: ignore[no-any-return]
