"""OpenSpiel's games: one-shot games as tables, and any game as a contest between policies."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.adapters.common import Population, populations, require
from eqlearn.adapters.openspiel.bots import BotFactory, check_seats
from eqlearn.adapters.openspiel.episodes import OpenSpielEpisode, is_policy
from eqlearn.adapters.protocols import OpenSpielBot, OpenSpielGame, OpenSpielPolicy
from eqlearn.core.errors import InputError
from eqlearn.core.limits import check_shape
from eqlearn.games.finite import FiniteGame
from eqlearn.games.simulator import SimulatorGame

Contestants = Population[
    OpenSpielPolicy | OpenSpielBot | BotFactory | Callable[..., int | Mapping[int, float]]
]


@overload
def from_openspiel(game: OpenSpielGame) -> FiniteGame: ...
@overload
def from_openspiel(
    game: OpenSpielGame,
    policies: Contestants | Sequence[Contestants],
    bounds: ArrayLike | None = None,
    *,
    version: str | None = None,
) -> SimulatorGame: ...
def from_openspiel(
    game: OpenSpielGame,
    policies: Contestants | Sequence[Contestants] | None = None,
    bounds: ArrayLike | None = None,
    *,
    version: str | None = None,
) -> FiniteGame | SimulatorGame:
    """Make a table of a matrix, tensor or other one-shot game; or, given policies, a simulator of any game.

    Parameters
    ----------
    game
        As from `pyspiel.load_game`.
    policies
        A list of policies, or a dict from names to policies, for all players; or a list with one such
        population for each player. A policy is an OpenSpiel `Policy` or `Bot`, a `BotFactory`, or a
        `function(state, player)` that returns an action or a dict from actions to probabilities.
    bounds
        Of an episode's returns. By default the game's `min_utility()` and `max_utility()`, or none if
        one of those is infinite.
    version
        As in `SimulatorGame`: your word that each label still stands for the same policy.

    Returns
    -------
    FiniteGame or SimulatorGame
        In a simulator, a player's action is to pick a policy, and a query plays one episode. A policy's
        label is its name, or its position in a list.
    """
    require(game, "an OpenSpiel game, as from pyspiel.load_game", "new_initial_state", "get_type")
    kind = game.get_type()
    if kind.dynamics.name == "MEAN_FIELD":
        raise InputError(f"{kind.short_name} is a mean-field game, which has no profile of policies to play")
    if policies is None:
        return _table(game)
    members, labels = populations(policies, game.num_players(), is_policy)
    check_seats(members, labels)
    episode = OpenSpielEpisode(game, members)
    if version is not None and episode.private_luck:
        raise InputError(
            f"under a version, a later run could count stored episodes twice, as {episode.private_luck}"
        )
    if bounds is None and np.isfinite(utilities := (game.min_utility(), game.max_utility())).all():
        bounds = utilities
    return SimulatorGame(
        episode,
        [len(population) for population in members],
        bounds,
        action_labels=labels,
        title=kind.long_name,
        version=version,
    )


def _table(game: OpenSpielGame) -> FiniteGame:
    start, players = game.new_initial_state(), range(game.num_players())
    not_one_shot = InputError(
        f"{game.get_type().short_name} is not a single simultaneous move, so it has no payoff table; "
        "pass policies to choose between"
    )
    if not start.is_simultaneous_node():
        raise not_one_shot
    legal = [start.legal_actions(player) for player in players]
    shape = [len(actions) for actions in legal]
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
