"""Where on a network players would rather deviate."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from eqlearn.analysis.gaps import cce_gap, nash_gap
from eqlearn.core.arrays import Floats
from eqlearn.core.checks import finite_array
from eqlearn.core.errors import InputError, kind_of
from eqlearn.games.polymatrix import PolymatrixGame
from eqlearn.plays import ResultLike
from eqlearn.plots.common import axes
from eqlearn.plots.text import literal

_ROUNDING = 1e-6  # Of the payoff range. A solver's leftovers should not look like gains.
_MOST_NAMED = 30
_PIVOTS = 40
_MOST_LAID_OUT = 300  # Past this, a layout by distances takes many seconds.


def network_gaps(
    game: PolymatrixGame,
    play: ResultLike,
    ax: Axes | None = None,
    *,
    positions: Mapping[Any, Any] | None = None,
) -> Axes:
    """Plot a polymatrix game's graph, with each player coloured by what it gains by deviating.

    Parameters
    ----------
    game
        A polymatrix game.
    play
        A distribution, for CCE gains, a list of strategies, for Nash gains, or a result that holds one.
    ax
        The axes to draw on. By default, those of a new figure.
    positions
        A map from each node to (x, y), as networkx's layouts give.

    Returns
    -------
    Axes
    """
    if not isinstance(game, PolymatrixGame):
        raise InputError(f"this plot needs a PolymatrixGame, not {kind_of(game)}")
    held: Any = getattr(play, "distribution", getattr(play, "strategies", play))
    independent = isinstance(held, list | tuple)
    gains = np.maximum((nash_gap if independent else cce_gap)(game, held).per_player, 0)
    pairs = sorted({(min(edge[:2]), max(edge[:2])) for edge in game.edges})
    places = _layout(game.players, pairs) if positions is None else _given(game, positions)
    ax, crowding = axes(ax), max(1, game.players / _MOST_NAMED)
    links = [places[list(pair)] for pair in pairs]
    ax.add_collection(LineCollection(links, colors="0.7", lw=crowding**-0.4, rasterized=len(links) > 2000))
    order = gains.argsort()  # The worst on top.
    style: dict[str, Any] = {"cmap": "YlOrRd", "edgecolors": "0.3", "linewidths": 0.6 / crowding**0.5}
    top = max(gains.max(), _ROUNDING * game.loss_units.max())
    x, y = places[order].T
    dots = ax.scatter(x, y, 240 / crowding**0.8, gains[order], vmin=0, vmax=top, zorder=2, **style)
    ax.figure.colorbar(
        dots, ax=ax, shrink=0.8, label=f"{'Nash' if independent else 'CCE'} gain from deviating"
    )
    box = {"boxstyle": "round,pad=0.1", "facecolor": "white", "alpha": 0.75, "linewidth": 0}
    for player in order if game.players <= _MOST_NAMED else order[-3:]:
        name = literal(game.player_labels[player], 20)
        ax.annotate(
            name, places[player], (0, 11), textcoords="offset points", ha="center", size="small", bbox=box
        )
    ax.margins(0.1)
    ax.set_axis_off()
    return ax


def _layout(players: int, pairs: list[tuple[int, int]]) -> Floats:
    import networkx as nx

    graph = nx.empty_graph(players)
    graph.add_edges_from(pairs)
    if players <= _MOST_LAID_OUT:
        layout = nx.kamada_kawai_layout(graph) if nx.is_connected(graph) else nx.spring_layout(graph, seed=0)
        return np.array([layout[player] for player in range(players)])
    return _pivot_layout(nx.to_scipy_sparse_array(graph))


def _pivot_layout(adjacency: Any) -> Floats:
    """Multidimensional scaling of the distances to a few players (Brandes and Pich 2007), in linear time."""
    from scipy.sparse.csgraph import dijkstra

    players = adjacency.shape[0]
    # Older SciPy's graph routines take only 32-bit indices.
    adjacency.indices, adjacency.indptr = (
        adjacency.indices.astype(np.int32),
        adjacency.indptr.astype(np.int32),
    )
    hops = dijkstra(adjacency, indices=np.linspace(0, players - 1, _PIVOTS).astype(int), unweighted=True).T
    squares = np.minimum(hops, hops[np.isfinite(hops)].max() + 1) ** 2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean()
    places = np.linalg.svd(centred, full_matrices=False)[0][:, :2]
    # Players with the same distances, such as the leaves on one branch, would hide each other.
    return places + np.random.default_rng(0).normal(0, 0.03 * places.std(), places.shape)  # type: ignore[no-any-return]


def _given(game: PolymatrixGame, positions: Mapping[Any, Any]) -> Floats:
    for node in game.nodes:
        if node not in positions or np.shape(positions[node]) != (2,):
            raise InputError(f"positions must map each node to (x, y), but does not for {node!r}")
    return finite_array([positions[node] for node in game.nodes], "positions")
