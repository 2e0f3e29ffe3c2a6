"""Each player's own strategy."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from eqlearn.core.arrays import Floats
from eqlearn.distributions import as_strategies
from eqlearn.games.base import Game, is_discrete, require_game
from eqlearn.plays import ResultLike, strategies_of
from eqlearn.plots.by_type import actions_by_type
from eqlearn.plots.common import FAINT, MOST_LINES, axes, first_players, grouped
from eqlearn.plots.text import legend, literal
from eqlearn.point_clouds import as_profile

_LETTERS_PER_INCH = 12
_MOST_SEGMENTS = 10


def strategies(game: Game, play: ResultLike, ax: Axes | None = None) -> Axes:
    """Plot each player's mixed strategy as a divided bar, or the coordinates of its point.

    Parameters
    ----------
    game
        The game, for its labels.
    play
        A list of strategies, a distribution, whose marginals are drawn, or a result that holds either.
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    Axes
    """
    require_game(game)
    if game.bayesian:
        return actions_by_type(game, play, ax)
    if not is_discrete(game):
        return _points(axes(ax), game, as_profile(strategies_of(play), game.action_sets).means())
    mixed = as_strategies(strategies_of(play), game.shape)
    ax = axes(ax)
    letters = _LETTERS_PER_INCH * ax.bbox.width / ax.figure.dpi
    for player in range(first_players(ax, game.player_labels)):
        groups, names = grouped(mixed[player], game.action_labels[player], _MOST_SEGMENTS)
        shares = np.bincount(groups, mixed[player])
        colours = [f"C{group}" for group in range(len(names))]
        if len(names) < len(groups):
            colours[-1] = FAINT
        lefts = shares.cumsum() - shares
        ax.barh(player, shares, 0.7, lefts, color=colours, alpha=0.55, edgecolor="white")
        for name, share, left in zip(names, shares, lefts, strict=True):
            room, middle = float(share * letters), left + share / 2
            style: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": "small"}
            if room >= len(name) + 0.5:
                ax.text(
                    middle, player, name + f"\n{share:.2f}" * (game.players <= 8 and room >= 4.5), **style
                )
            elif room >= 2 and len(name) * game.players <= 36:
                ax.text(middle, player, name, rotation=90, **style)
    ax.set(xlim=(0, 1), xlabel="probability")
    return ax


def _points(ax: Axes, game: Game, points: list[Floats]) -> Axes:
    if all(len(point) == 1 for point in points):
        rows = first_players(ax, game.player_labels)
        ax.plot(np.concatenate(points[:rows]), range(rows), "o")
        ax.grid(alpha=0.25, linewidth=0.5)
        ax.set_xlabel("point")
        return ax
    shown = list(zip(game.player_labels, points, strict=True))[:MOST_LINES]
    lines = [ax.plot(point, "o:", linewidth=0.8, label=literal(label))[0] for label, point in shown]
    ax.set(xlabel="coordinate", ylabel="value")
    ax.locator_params(axis="x", integer=True)
    legend(ax, lines, title=f"the first of {game.players:,} players" if game.players > MOST_LINES else None)
    return ax
