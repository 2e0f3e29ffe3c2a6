"""Libraries whose games hold their payoffs."""

from typing import Any

import numpy as np

from eqlearn.adapters.common import require
from eqlearn.core.limits import check_shape
from eqlearn.games.finite import FiniteGame
from eqlearn.games.polymatrix import PolymatrixGame


def from_nashpy(game: Any) -> FiniteGame:
    """A `nashpy.Game`."""
    require(game, "a nashpy.Game", "payoff_matrices")
    return FiniteGame(game.payoff_matrices)


def from_quantecon(game: Any) -> FiniteGame | PolymatrixGame:
    """QuantEcon's `NormalFormGame` as a FiniteGame, or its `PolymatrixGame` as a PolymatrixGame."""
    if hasattr(game, "polymatrix"):
        from networkx import DiGraph

        graph: DiGraph[int] = DiGraph()
        graph.add_nodes_from((player, {"actions": count}) for player, count in enumerate(game.nums_actions))
        # QuantEcon fills in zeros between players who do not meet.
        graph.add_edges_from((i, j, {"payoff": own}) for (i, j), own in game.polymatrix.items() if own.any())
        return PolymatrixGame(graph)
    require(game, "a NormalFormGame or a PolymatrixGame from quantecon.game_theory", "payoff_profile_array")
    return FiniteGame(np.moveaxis(game.payoff_profile_array, -1, 0))


def from_gambit(game: Any) -> FiniteGame:
    """A pygambit game, with its labels. A game tree gives its reduced strategic form."""
    require(game, "a game from pygambit 16.3 or later", "to_arrays", "players")
    if hasattr(game, "get_strategies"):  # From version 17, players and strategies are their labels.
        players = list(game.players)
        actions = [game.get_strategies(player) for player in players]
    else:
        players = [player.label for player in game.players]
        actions = [[strategy.label for strategy in player.strategies] for player in game.players]
    check_shape([len(own) for own in actions])
    return FiniteGame(game.to_arrays(), players, actions, game.title)
