"""OpenSpiel's games: one-shot games as tables, and any game as a contest between policies."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, overload

import numpy as np

from eqlearn.adapters.common import populations, require
from eqlearn.adapters.luck import CHANCE, Luck, pick
from eqlearn.core.arrays import Integers
from eqlearn.core.errors import InputError
from eqlearn.core.limits import check_shape
from eqlearn.games.finite import FiniteGame
from eqlearn.games.simulator import SimulatorGame

_ROUNDING = 1e-4
"""Neural policies give float32 probabilities."""


@overload
def from_openspiel(game: Any) -> FiniteGame: ...
@overload
def from_openspiel(game: Any, policies: Any, bounds: Any = None) -> SimulatorGame: ...
def from_openspiel(game: Any, policies: Any = None, bounds: Any = None) -> FiniteGame | SimulatorGame:
    """A matrix, tensor or other one-shot game as a table; or, given policies, any game as a simulator.

    Parameters
    ----------
    policies
        A list of policies, or a dict from names to policies, for all players; or a list with one such
        population for each player. A player's action is to pick a policy, and a query plays one episode.
        A policy is an OpenSpiel `Policy`, or a `function(state, player)` that returns an action or a dict
        from actions to probabilities.
    bounds
        Of an episode's returns. By default, the game's `min_utility()` and `max_utility()`.
    """
    require(game, "an OpenSpiel game, as from pyspiel.load_game", "new_initial_state", "get_type")
    kind = game.get_type()
    if kind.dynamics.name == "MEAN_FIELD":
        raise InputError(f"{kind.short_name} is a mean-field game, which has no profile of policies to play")
    if policies is None:
        return _table(game)
    members, names = populations(policies, game.num_players())
    return SimulatorGame(
        _Episode(game, members),
        [len(own) for own in members],
        (game.min_utility(), game.max_utility()) if bounds is None else bounds,
        action_labels=names,
        title=kind.long_name,
    )


def _table(game: Any) -> FiniteGame:
    start, players = game.new_initial_state(), range(game.num_players())
    not_one_shot = InputError(
        f"{game.get_type().short_name} is not a single simultaneous move, so it has no payoff table; "
        "pass policies to choose between"
    )
    if not start.is_simultaneous_node():
        raise not_one_shot
    legal = [start.legal_actions(player) for player in players]
    shape = [len(own) for own in legal]
    check_shape(shape)

    def returns(profile: tuple[int, ...]) -> Any:
        state = start.clone()
        state.apply_actions(list(profile))
        if not state.is_terminal():
            raise not_one_shot
        return state.returns()

    if hasattr(game, "player_utilities"):
        payoffs = np.array([game.player_utilities(player) for player in players])
    else:
        by_profile = np.fromiter(map(returns, itertools.product(*legal)), (np.float64, (len(shape),)))
        payoffs = by_profile.T.reshape(-1, *shape)
    labels = [[start.action_to_string(player, action) for action in legal[player]] for player in players]
    return FiniteGame(payoffs, action_labels=labels, title=game.get_type().long_name)


@dataclass(frozen=True)
class _Episode:
    """A class, so that it can be pickled for a process pool."""

    game: Any
    policies: list[list[Any]]

    def __call__(self, profile: Integers, rng: np.random.Generator) -> Any:
        chosen = [own[index] for own, index in zip(self.policies, profile, strict=True)]
        state, luck = self.game.new_initial_state(), Luck(rng, len(chosen))
        while not state.is_terminal():
            if state.is_chance_node():
                state.apply_action(pick(state.chance_outcomes(), luck.uniform(CHANCE)))
            elif state.is_simultaneous_node():
                state.apply_actions(
                    [
                        _act(policy, state, player, luck.uniform(player))
                        for player, policy in enumerate(chosen)
                    ]
                )
            else:
                player = state.current_player()
                state.apply_action(_act(chosen[player], state, player, luck.uniform(player)))
        return state.returns()


def _act(policy: Any, state: Any, player: int, uniform: float) -> int:
    legal = state.legal_actions(player)
    if not legal:  # It sits out a simultaneous move.
        return 0
    if callable(policy):
        answer = policy(state, player)
    elif state.is_simultaneous_node():  # For this move, a C++ policy cannot tell the player from the state.
        answer = policy.action_probabilities(state.information_state_string(player))
    else:
        answer = policy.action_probabilities(state)
    if isinstance(answer, Mapping):
        if not abs(sum(answer.values()) - 1) < _ROUNDING or min(answer.values()) < 0:
            raise InputError(f"the policy of player {player} gave {answer}, which is not a distribution")
        answer = pick(sorted(answer.items()), uniform)  # In one order, similar policies act alike.
    if getattr(answer, "ndim", 0) or answer not in legal:
        raise InputError(
            f"the policy of player {player} chose {answer!r}, but the legal actions are {legal}; "
            "return one of them, or a dict from them to probabilities"
        )
    return int(answer)
