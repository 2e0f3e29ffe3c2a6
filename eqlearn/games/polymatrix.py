"""Games on a network, in which a player's payoff is a sum of two-player games with its neighbours."""

import math
from collections.abc import Hashable, Iterable, Sequence, Sized
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.arrays import Floats, frozen
from eqlearn.core.checks import finite_array, whole_number
from eqlearn.core.errors import InputError, kind_of
from eqlearn.distributions import checked_profiles
from eqlearn.games.base import MAX_ACTIONS, ROUNDING, DiscreteGame
from eqlearn.games.edge_table import (
    Edge,
    EdgeTable,
    as_matrix,
    cells_at,
    edge_table,
    row_players,
    segments,
    sums_at,
)
from eqlearn.games.finite import FiniteGame
from eqlearn.games.labelled_tables import edges_by_label, has_labels

if TYPE_CHECKING:
    from networkx import DiGraph, Graph

MAX_TABLE_PAYOFFS = 10**8
"""The most payoffs, profiles times players, that `to_finite` writes out."""

_Link = tuple[Hashable, Hashable, Floats]
_Names = dict[Hashable, list[Any]]


class PolymatrixGame(DiscreteGame):
    """A game in which each player uses one action against all its neighbours, and gets the sum.

    Parameters
    ----------
    graph
        A networkx DiGraph. Edge (i, j) has the attribute "payoff": the matrix [a_i, a_j] of what i gets.
        What j gets, if anything, is on the edge (j, i). A node's attribute "actions" may list the names
        of its actions, or give their number; only a node without edges needs it. A matrix may be a
        DataFrame, which keeps its labels and is aligned by them.
    title
        A name for the game, which summaries and figures show.

    Attributes
    ----------
    nodes
        The graph's nodes. Players are numbered in this order.
    edges
        An `Edge(player, opponent, payoff)` for each matrix, sorted by player and then by opponent.

    Examples
    --------
    >>> import networkx as nx
    >>> graph = nx.DiGraph()
    >>> graph.add_edge("ann", "bob", payoff=[[1, -1], [-1, 1]])
    >>> graph.add_edge("bob", "cat", payoff=[[2, 0, 1], [0, 3, 1]])
    >>> PolymatrixGame.zero_sum(graph).payoffs_at([[0, 1, 1]])
    array([[-1.,  4., -3.]])
    """

    def __init__(self, graph: "DiGraph[Any]", title: str = "") -> None:
        links, names = _read(graph)
        if not graph.is_directed():
            raise InputError(
                "an undirected edge does not say whose payoff it holds: use a networkx.DiGraph, "
                "or PolymatrixGame.zero_sum"
            )
        self._build(graph, links, names, title)

    @classmethod
    def zero_sum(cls, graph: "Graph[Any]", title: str = "") -> Self:
        """The game in which each edge (i, j) pays i its matrix "payoff", and j the negative.

        An undirected graph forgets which end was named first. So its edges are refused, unless the matrix is
        its own negative transpose, or only one way round fits the attribute "actions" of the nodes.

        Parameters
        ----------
        graph
            A networkx graph, with the attributes that `PolymatrixGame` takes.
        title
            A name for the game, which summaries and figures show.

        Returns
        -------
        PolymatrixGame
        """
        links, names = _read(graph)
        links = [link if graph.is_directed() else _oriented(graph, link) for link in links]
        for i, j, _ in links:
            if graph.is_directed() and graph.has_edge(j, i):
                raise InputError(
                    f"zero_sum takes one edge for each pair, but there are edges {(i, j)!r} and {(j, i)!r}; "
                    "remove one, or pass both to PolymatrixGame"
                )
        game = cls.__new__(cls)
        game._build(graph, links + [(j, i, 0 - payoff.T) for i, j, payoff in links], names, title)
        return game

    def _build(self, graph: "Graph[Any]", links: Sequence[_Link], names: _Names, title: str) -> None:
        self.nodes = tuple(graph.nodes)
        shape = _shape(graph, links, names)
        labels = [names.get(node, range(count)) for node, count in zip(self.nodes, shape, strict=True)]
        number = {node: player for player, node in enumerate(self.nodes)}
        edges = (Edge(number[i], number[j], frozen(payoff)) for i, j, payoff in links)
        self.edges = tuple(sorted(edges, key=lambda edge: edge[:2]))
        self._table = table = edge_table(self.edges, shape)
        rows, _, starts = segments(table)
        # Neighbours choose independently, so each can give an action its worst, or its best, at once.
        bounds = [
            pick.reduceat(
                np.bincount(rows, pick.reduceat(table.entries, starts), sum(shape)), table.first_actions[:-1]
            )
            for pick in (np.minimum, np.maximum)
        ]
        super().__init__(shape, np.column_stack(bounds), self.nodes, labels if names else None, title)

    @cached_property
    def shortfalls(self) -> EdgeTable:
        """Non-negative entries that add up to each player's highest payoff less its payoff.

        Sums of these lose no precision to an offset in the payoffs.
        """
        table = self._table
        rows, _, starts = segments(table)
        owners, widths = row_players(table), np.diff(starts, append=len(table.entries))
        best = np.maximum.reduceat(table.entries, starts)
        behind = self.bounds[owners, 1] - np.bincount(rows, best, len(owners))
        shares = behind[rows] / np.diff(table.first_edges)[owners[rows]]
        return table._replace(entries=np.repeat(best, widths) - table.entries + np.repeat(shares, widths))

    def relative_to_likeliest(self, strategies: list[Floats]) -> EdgeTable:
        """Each matrix less its entry at the likeliest actions.

        Means of these lose no precision to an offset, or to a huge payoff that is not played.
        """
        table, likeliest = self._table, np.array([[mix.argmax() for mix in strategies]])
        _, edges, starts = segments(table)
        offset = table.entries[cells_at(table, likeliest)[0]][edges]
        return table._replace(
            entries=table.entries - offset.repeat(np.diff(starts, append=len(table.entries)))
        )

    def payoffs_at(self, profiles: ArrayLike) -> Floats:
        """Find every player's payoff at some profiles.

        Parameters
        ----------
        profiles
            Of shape (B, N).

        Returns
        -------
        numpy.ndarray
            Of the same shape.
        """
        checked = checked_profiles(profiles, self.shape)
        payoffs = np.empty(checked.shape)
        for rows, sums in sums_at(self._table, checked):
            payoffs[rows] = sums
        return payoffs

    def mean_payoffs(self, strategies: list[Floats]) -> Floats:
        """Find what each player gets on average.

        Parameters
        ----------
        strategies
            A mixed strategy for each player.

        Returns
        -------
        numpy.ndarray
        """
        mixed = np.concatenate(strategies)
        return np.add.reduceat(mixed * (as_matrix(self._table) @ mixed), self._table.first_actions[:-1])

    def to_finite(self) -> FiniteGame:
        """The same game as a table, which may hold up to 1e8 payoffs: profiles times players.

        Returns
        -------
        FiniteGame
        """
        size = self.players * self.profile_count
        if size > MAX_TABLE_PAYOFFS or self.players > 62:  # NumPy allows 64 axes.
            raise InputError(
                f"a payoff table is limited to {MAX_TABLE_PAYOFFS:,} payoffs and 62 players, and this one "
                f"would have about 1e{math.log10(size):.0f} payoffs and {self.players:,} players"
            )
        payoffs, actions = np.zeros((self.players, *self.shape)), np.indices(self.shape, sparse=True)
        for player, opponent, payoff in self.edges:
            payoffs[player] += payoff[actions[player], actions[opponent]]
        return FiniteGame(payoffs, self.player_labels, self.action_labels, self.title)

    def to_graph(self) -> "DiGraph[Any]":
        """A new graph from which `PolymatrixGame` builds this game again.

        Returns
        -------
        networkx.DiGraph
        """
        from networkx import DiGraph

        graph: DiGraph[Any] = DiGraph()
        for node, labels in zip(self.nodes, self.action_labels, strict=True):
            graph.add_node(node, actions=labels)
        for player, opponent, payoff in self.edges:
            graph.add_edge(self.nodes[player], self.nodes[opponent], payoff=payoff)
        return graph

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, edges={len(self.edges):,})"


def _read(graph: Any) -> tuple[list[_Link], _Names]:
    """Return the edges, and the actions of those nodes for which an attribute or a DataFrame names them."""
    from networkx import Graph

    if not isinstance(graph, Graph):
        raise InputError(f"a polymatrix game needs a networkx graph, not {kind_of(graph)}")
    if graph.is_multigraph():
        raise InputError("a polymatrix game cannot take a multigraph: add up the matrices of parallel edges")
    links, frames = [], {}
    for i, j, attributes in graph.edges(data=True):
        edge, given = f"edge {(i, j)!r}", attributes.get("payoff")
        if i == j:
            raise InputError(f"{edge} is a loop, but a player cannot play against itself")
        if given is None:
            raise InputError(f'{edge} has no attribute "payoff"')
        payoff = finite_array(given, f"the payoff of {edge}")
        if payoff.ndim != 2 or not payoff.size:
            raise InputError(f"the payoff of {edge} must be a non-empty matrix, not of shape {payoff.shape}")
        if has_labels(given):
            if not graph.is_directed():
                raise InputError(
                    f"the undirected {edge} does not say whose labels are whose: use a networkx.DiGraph"
                )
            frames[i, j] = given
        links.append((i, j, payoff))
    names = {
        node: list(actions)
        for node, attributes in graph.nodes(data=True)
        if isinstance(actions := attributes.get("actions"), Iterable) and not isinstance(actions, str)
    }
    if not frames:
        return links, names
    aligned, names = edges_by_label(
        frames, names, {end for link in links if link[:2] not in frames for end in link[:2]}
    )
    return [(i, j, aligned.get((i, j), payoff)) for i, j, payoff in links], names


def _oriented(graph: "Graph[Any]", link: _Link) -> _Link:
    """An undirected edge, with the player of its rows first."""
    i, j, payoff = link
    rows, columns = payoff.shape
    if rows == columns and np.abs(payoff / 2 + payoff.T / 2).max() <= ROUNDING * np.abs(payoff).max():
        return link
    counts = {end: graph.nodes[end].get("actions") for end in (i, j)}
    counts = {end: len(given) if isinstance(given, Sized) else given for end, given in counts.items()}
    fitting = [
        (first, second, payoff)
        for first, second in ((i, j), (j, i))
        if counts[first] in (None, rows) and counts[second] in (None, columns)
    ]
    if len(fitting) > 1:
        raise InputError(
            f"the undirected edge {(i, j)!r} does not say which end gets its payoff, as a Graph forgets "
            "which was named first: use a networkx.DiGraph, with one edge from the player who is paid"
        )
    return fitting[0] if fitting else link


def _shape(graph: "Graph[Any]", links: Sequence[_Link], names: _Names) -> list[int]:
    """Each node's number of actions, on which its attribute and its edges must agree."""
    counts: dict[Hashable, tuple[int, Any]] = {}
    for node, attributes in graph.nodes(data=True):
        given = attributes.get("actions")
        if isinstance(given, Iterable) and not isinstance(given, str):
            given = len(names[node])
        if given is not None:
            counts[node] = whole_number(given, f"the action count of player {node!r}", most=MAX_ACTIONS), None
    for i, j, payoff in links:
        for node, count in zip((i, j), payoff.shape, strict=True):
            known, source = counts.setdefault(node, (count, (i, j)))
            if count != known:
                other = f"edge {source!r}" if source else 'its attribute "actions"'
                raise InputError(
                    f"edge {(i, j)!r} gives player {node!r} {count} actions, but {other} gives it {known}"
                )
    for node in graph.nodes:
        if node not in counts:
            raise InputError(f'player {node!r} has no edges: remove it, or give it the attribute "actions"')
    return [counts[node][0] for node in graph.nodes]
