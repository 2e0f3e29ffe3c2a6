"""The payoffs that coarse correlated equilibria can give."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from eqlearn.core.arrays import Floats
from eqlearn.engine.run import Run
from eqlearn.games.base import Game, require_game
from eqlearn.plays import ResultLike, payoffs_of
from eqlearn.plots.common import PlayersLike, axes, chosen_players
from eqlearn.plots.paths import trail
from eqlearn.plots.text import ABOVE, legend, literal

_RESOLUTION = 1e-4  # Of the payoff ranges: well under a pixel.
_MOST_PROGRAMS = 120


def payoff_region(
    game: Game, result: ResultLike | None = None, players: PlayersLike = (0, 1), ax: Axes | None = None
) -> Axes:
    """Plot two players' payoffs under all CCEs, inside those under all distributions.

    A run is drawn on it as the path of its mean payoffs, which ends at the large dot, and any other result
    with payoffs as a point. Each corner of the region costs about two calls of `solve_cce`.

    Parameters
    ----------
    game
        As in `solve_cce`.
    result
        A run, or another result with payoffs.
    players
        Two, by number or label.
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    Axes
    """
    from eqlearn.analysis.known_payoffs import as_table
    from eqlearn.analysis.solve import solve_cce

    require_game(game)
    pair, table = chosen_players(game, players, 2), as_table(game)
    reached = None if result is None else payoffs_of(game, result)[pair]
    low, unit = table.bounds[pair, 0], table.loss_units[pair]
    outcomes = (table.payoffs[pair].reshape(2, -1).T - low) / unit

    def best_cce(direction: Floats) -> Floats:
        weights = np.zeros(game.players)
        weights[pair] = direction / unit
        return (solve_cce(table, weights).payoffs[pair] - low) / unit

    feasible = low + unit * outline(lambda direction: outcomes[(outcomes @ direction).argmax()])
    stable = low + unit * outline(best_cce)
    ax = axes(ax)
    keys: list[Any] = ax.fill(*feasible.T, facecolor="0.94", edgecolor="0.6", label="any distribution")
    keys += ax.fill(*stable.T, facecolor=("C0", 0.35), edgecolor="C0", linewidth=1.5, label="CCE")
    if np.ptp(stable / unit, axis=0).max() < 0.02:  # Too small to see as an area.
        keys[1:] = ax.plot(*stable.mean(axis=0), "D", color="C0", markersize=10, label="CCE")
    if isinstance(result, Run):
        keys.append(trail(ax, result.history.payoffs.mean[:, pair], "the run", color="C1"))
    elif reached is not None:
        keys += ax.plot(*reached, "o", color="C1", markersize=8, markeredgecolor="white", label="the result")
    x, y = (f"payoff of {literal(game.player_labels[player])}" for player in pair)
    ax.set(xlabel=x, ylabel=y)
    legend(ax, keys, **ABOVE)
    return ax


def outline(furthest: Callable[[Floats], Floats]) -> Floats:
    """The corners, anticlockwise, of a convex set in the unit square, from its furthest points by direction.

    Each side is pushed outwards until nothing lies beyond it. Stopping early leaves a polygon inside the set.
    """
    found = [furthest(np.array(direction, float)) for direction in [(1, 0), (0, 1), (-1, 0), (0, -1)]]
    ranks = [0.0, 1.0, 2.0, 3.0]  # Places along the outline.
    sides = deque(zip(ranks, [*ranks[1:], 4.0], found, [*found[1:], found[0]], strict=True))
    for _ in range(_MOST_PROGRAMS):
        if not sides:
            break
        first, last, start, end = sides.popleft()
        if (length := np.hypot(*(end - start))) <= _RESOLUTION:
            continue
        normal = np.array([end[1] - start[1], start[0] - end[0]]) / length
        if normal @ ((corner := furthest(normal)) - start) > _RESOLUTION:
            found.append(corner)
            ranks.append(middle := (first + last) / 2)
            sides += [(first, middle, start, corner), (middle, last, corner, end)]
    return np.array(found)[np.argsort(ranks)]
