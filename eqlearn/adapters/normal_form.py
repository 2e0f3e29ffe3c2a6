"""Libraries whose games hold their payoffs."""

import numpy as np

from eqlearn.adapters.common import require
from eqlearn.adapters.protocols import GambitGame, NashpyGame, QuanteconNormalForm, QuanteconPolymatrix
from eqlearn.core.limits import check_shape
from eqlearn.games.finite import FiniteGame
from eqlearn.games.polymatrix import PolymatrixGame


def from_nashpy(game: NashpyGame) -> FiniteGame:
    """Convert a game from Nashpy.

    Parameters
    ----------
    game
        A `nashpy.Game`.

    Returns
    -------
    FiniteGame
    """
    require(game, "a nashpy.Game", "payoff_matrices")
    return FiniteGame(game.payoff_matrices)


def from_quantecon(game: QuanteconNormalForm | QuanteconPolymatrix) -> FiniteGame | PolymatrixGame:
    """Convert a game from QuantEcon.

    Parameters
    ----------
    game
        A `NormalFormGame` or a `PolymatrixGame` from `quantecon.game_theory`.

    Returns
    -------
    FiniteGame or PolymatrixGame
    """
    if isinstance(game, QuanteconPolymatrix):
        from networkx import DiGraph

        graph: DiGraph[int] = DiGraph()
        graph.add_nodes_from((player, {"actions": count}) for player, count in enumerate(game.nums_actions))
        # QuantEcon fills in zeros between players who do not meet.
        graph.add_edges_from(
            (i, j, {"payoff": matrix}) for (i, j), matrix in game.polymatrix.items() if matrix.any()
        )
        return PolymatrixGame(graph)
    require(game, "a NormalFormGame or a PolymatrixGame from quantecon.game_theory", "payoff_profile_array")
    return FiniteGame(np.moveaxis(game.payoff_profile_array, -1, 0))


def from_gambit(game: GambitGame) -> FiniteGame:
    """Convert a game from pygambit, with its labels.

    Parameters
    ----------
    game
        A game tree gives its reduced strategic form.

    Returns
    -------
    FiniteGame
    """
    require(game, "a game from pygambit 16.3 or later", "to_arrays", "players")
    if hasattr(game, "get_strategies"):  # From version 17, players and strategies are their labels.
        players = list(game.players)
        actions = [game.get_strategies(player) for player in players]
    else:
        players = [player.label for player in game.players]
        actions = [[strategy.label for strategy in player.strategies] for player in game.players]
    check_shape([len(labels) for labels in actions])
    return FiniteGame(game.to_arrays(), players, actions, game.title)
