"""Random games. A seed is part of a game's name, so `rng` is 0 unless it is given."""

from typing import TYPE_CHECKING, Any

import numpy as np

from eqlearn.catalog.building import number, sizes
from eqlearn.core.arrays import Seed
from eqlearn.core.checks import generator, whole_number
from eqlearn.core.limits import check_payoffs, check_shape
from eqlearn.games.finite import FiniteGame
from eqlearn.games.polymatrix import PolymatrixGame

if TYPE_CHECKING:
    from networkx import Graph

_MOST_EDGES = 10**6


def random_game(players: int = 3, actions: int = 4, correlation: float = 0, rng: Seed = 0) -> FiniteGame:
    """Standard normal payoffs, with this correlation between any two players' at a profile.

    Parameters
    ----------
    players
        The number of players.
    actions
        The number of actions of each player.
    correlation
        Positive for common interests, and negative for opposed ones.
    rng
        A seed or a Generator.

    Returns
    -------
    FiniteGame
    """
    players, actions = sizes(players, actions)
    correlation = number(correlation, "correlation", -1 / (players - 1), 1)
    check_shape([actions] * players)
    payoffs = generator(rng).normal(size=(players, *[actions] * players))
    common = payoffs.mean(axis=0)
    payoffs -= common
    payoffs *= np.sqrt(1 - correlation)
    payoffs += np.sqrt(max(1 + (players - 1) * correlation, 0)) * common
    return FiniteGame(payoffs, title="Random game")


def random_zero_sum(rows: int = 10, columns: int | None = None, rng: Seed = 0) -> FiniteGame:
    """Zero-sum: a matrix of uniform payoffs in [-1, 1], which is square unless `columns` is given.

    Parameters
    ----------
    rows, columns
        The numbers of the two players' actions.
    rng
        A seed or a Generator.

    Returns
    -------
    FiniteGame
    """
    shape = whole_number(rows, "rows"), whole_number(rows if columns is None else columns, "columns")
    check_shape(shape)
    return FiniteGame.zero_sum(generator(rng).uniform(-1, 1, shape), title="Random zero-sum game")


def random_polymatrix(players: int = 10, actions: int = 3, degree: int = 3, rng: Seed = 0) -> PolymatrixGame:
    """A random network with about `degree` neighbours each, and a uniform matrix each way on every link.

    Parameters
    ----------
    players
        The number of players.
    actions
        The number of actions of each player.
    degree
        The mean number of neighbours.
    rng
        A seed or a Generator.

    Returns
    -------
    PolymatrixGame
    """
    source = generator(rng)
    graph = _network(players, actions, degree, source).to_directed()
    return PolymatrixGame(_with_payoffs(graph, actions, source), "Random polymatrix game")


def zero_sum_polymatrix(
    players: int = 10, actions: int = 3, degree: int = 3, rng: Seed = 0
) -> PolymatrixGame:
    """Zero-sum: a random network with about `degree` neighbours each, and a uniform matrix on every link.

    Parameters
    ----------
    players
        The number of players.
    actions
        The number of actions of each player.
    degree
        The mean number of neighbours.
    rng
        A seed or a Generator.

    Returns
    -------
    PolymatrixGame
    """
    source = generator(rng)
    graph = _one_way(_network(players, actions, degree, source))
    return PolymatrixGame.zero_sum(_with_payoffs(graph, actions, source), "Random zero-sum polymatrix game")


def zero_sum_ring(players: int = 20, actions: int = 10, rng: Seed = 0) -> PolymatrixGame:
    """Zero-sum: each player in a ring plays a random matrix game with both its neighbours.

    Parameters
    ----------
    players
        The number of players.
    actions
        The number of actions of each player.
    rng
        A seed or a Generator.

    Returns
    -------
    PolymatrixGame
    """
    source = generator(rng)
    graph = _one_way(_network(players, actions, 2, source))
    return PolymatrixGame.zero_sum(_with_payoffs(graph, actions, source), "Zero-sum ring")


def _network(players: int, actions: int, degree: int, source: np.random.Generator) -> "Graph[Any]":
    """A ring, so that it is connected, and random links up to the mean degree."""
    import networkx

    players, actions = sizes(players, actions)
    links = min(whole_number(degree, "degree", 2), players - 1) * players // 2
    check_payoffs(2 * whole_number(links, "the number of links", most=_MOST_EDGES) * actions**2)
    graph: Graph[Any] = networkx.cycle_graph(players)
    missing = links - graph.number_of_edges()
    while missing > 0:
        for i, j in source.integers(players, size=(links, 2)).tolist():
            if missing and i != j and not graph.has_edge(i, j):
                graph.add_edge(i, j)
                missing -= 1
    return graph


def _one_way(graph: "Graph[Any]") -> Any:
    """A directed graph with one edge for each link."""
    directed = graph.to_directed()
    directed.remove_edges_from((j, i) for i, j in graph.edges)
    return directed


def _with_payoffs(graph: Any, actions: int, source: np.random.Generator) -> Any:
    for _, _, attributes in graph.edges(data=True):
        attributes["payoff"] = source.uniform(-1, 1, (int(actions),) * 2)
    return graph
