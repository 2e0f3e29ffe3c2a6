"""Games whose payoffs are known: as a table, or as what each deviation gains at given profiles."""

from functools import singledispatch
from typing import Any

import numpy as np

from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.errors import InputError, kind_of
from eqlearn.games.base import DiscreteGame, require_game
from eqlearn.games.finite import FiniteGame
from eqlearn.games.polymatrix import PolymatrixGame
from eqlearn.games.simulator import SimulatorGame

MAX_TABLE_PAYOFFS = 2 * 10**7
"""The most payoffs, profiles times players, of a game that analysers write out as a table."""

_REMEMBERED_PAYOFFS = 2**23


def require_known_payoffs(game: Any) -> DiscreteGame:
    require_game(game)
    if game.adversarial or game.bayesian or not game.discrete:
        raise InputError(f"this needs known payoffs and finitely many actions, not {kind_of(game)}")
    if game.simulated and not game.deterministic:
        raise InputError(
            "this needs known payoffs, but the simulator may be noisy: bound a gap with certify, "
            "or pass deterministic=True"
        )
    return game  # type: ignore[no-any-return]


def is_enumerable(game: DiscreteGame) -> bool:
    fits = game.players * game.profile_count <= MAX_TABLE_PAYOFFS and game.players <= 30
    return fits or game.tabular


def as_table(game: Any) -> FiniteGame:
    """The game with all its payoffs written out."""
    if not is_enumerable(require_known_payoffs(game)):
        raise InputError(
            f"this needs the whole payoff table, which is limited to {MAX_TABLE_PAYOFFS:,} payoffs and "
            f"30 players, and {game!r} is larger; approximate_cce needs no table"
        )
    if game.simulated:
        from eqlearn.queries.tables import payoff_table

        return FiniteGame(payoff_table(game), game.player_labels, game.given_action_labels, game.title)
    return game.to_finite()  # type: ignore[no-any-return]


@singledispatch
def differences(game: Any, profiles: Integers) -> list[Floats]:
    """For each player, an array [profile, action] of what it gains by playing that action instead."""
    tables = game.to_finite().payoffs
    return [table_differences(table, profiles, player) for player, table in enumerate(tables)]


@differences.register
def _network_differences(game: PolymatrixGame, profiles: Integers) -> list[Floats]:
    gains = [np.zeros((len(profiles), actions)) for actions in game.shape]
    for player, opponent, payoff in game.edges:
        gains[player] += table_differences(payoff, profiles[:, [player, opponent]], 0)
    return gains


@differences.register
def _simulated_differences(game: SimulatorGame, profiles: Integers) -> list[Floats]:
    from eqlearn.queries.opening import plain_source

    source, gains = plain_source(game), []
    for player, actions in enumerate(game.shape):
        if source.used * game.players > _REMEMBERED_PAYOFFS:
            source = plain_source(game)
        changed = np.repeat(profiles, actions, axis=0)
        changed[:, player] = np.tile(np.arange(actions), len(profiles))
        payoffs = source.ask(changed)[:, player].reshape(-1, actions)
        gains.append(payoffs - np.take_along_axis(payoffs, profiles[:, [player]], axis=1))
    return gains


def table_differences(table: Floats, profiles: Integers, player: int) -> Floats:
    """Payoffs are subtracted before they are averaged, so that a large offset costs no precision."""
    others = tuple(np.delete(profiles.T, player, 0))
    return np.moveaxis(table, player, -1)[others] - table[tuple(profiles.T)][:, None]  # type: ignore[no-any-return]
