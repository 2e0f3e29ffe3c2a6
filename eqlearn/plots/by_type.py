"""Action against type, in a Bayesian game."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from eqlearn.core.arrays import Floats
from eqlearn.core.errors import InputError, kind_of
from eqlearn.games.base import Game, require_game
from eqlearn.games.bayesian import is_bayesian
from eqlearn.plays import ResultLike, strategies_of
from eqlearn.plots.common import MOST_LINES, PlayersLike, axes, chosen_players
from eqlearn.plots.text import legend, literal

_LEAST_SHOWN = 0.005
_MOST_TICKS = 12
_MOST_VECTOR_DOTS = 5000


def actions_by_type(
    game: Game, play: ResultLike, ax: Axes | None = None, players: PlayersLike | None = None
) -> Axes:
    """Plot what each type plays: a dot for each action, with its probability as area.

    Labels that are numbers, such as values and bids, serve as coordinates. Unless actions have other names, a
    line shows the mean action.

    Parameters
    ----------
    game
        A Bayesian game.
    play
        An array of shape (types, actions) for each player, or a result that holds them.
    ax
        The axes to draw on. By default, those of a new figure.
    players
        By number or label. By default, one of each role that plays alike.

    Returns
    -------
    matplotlib.axes.Axes
    """
    require_game(game)
    if not is_bayesian(game):
        raise InputError(f"this plot needs a BayesianGame, not {kind_of(game)}")
    tables, ax, handles = game.checked_strategies(strategies_of(play)), axes(ax), list[Artist]()
    names = dict(enumerate(game.player_labels))
    if players is not None:
        names = {player: names[player] for player in chosen_players(game, players)}
    elif game.roles and all(
        np.array_equal(table, tables[game.roles.index(role)])
        for table, role in zip(tables, game.roles, strict=True)
    ):
        names = {game.roles.index(role): role for role in game.roles}
    shown = list(names)[:MOST_LINES]
    all_types, _ = _coordinates(ax.xaxis, [game.type_labels[player] for player in shown])
    all_actions, numeric = _coordinates(ax.yaxis, [game.action_labels[player] for player in shown])
    for place, (player, types, actions) in enumerate(zip(shown, all_types, all_actions, strict=True)):
        table, occurs = tables[player], game.prior.marginals[player] > 0
        rows, columns = np.nonzero((table >= _LEAST_SHOWN) & occurs[:, None])
        areas = table[rows, columns] * np.clip(2500 / max(table.shape), 20, 300)
        label = literal(names[player])
        dots = ax.scatter(
            types[rows], actions[columns], areas, f"C{place}", alpha=0.45, linewidths=0, label=label
        )
        dots.set_rasterized(len(rows) > _MOST_VECTOR_DOTS)
        order = np.flatnonzero(occurs)[types[occurs].argsort()]
        handles += (
            ax.plot(types[order], (table @ actions)[order], f"C{place}", label=label) if numeric else [dots]
        )
    ax.set(xlabel="type", ylabel="action")
    legend(ax, handles, title="mean action" if numeric else None, title_fontsize="small")
    return ax


def _coordinates(axis: Axis, labels: list[Sequence[str]]) -> tuple[list[Floats], bool]:
    """Place each player's labels on `axis`, and say whether they are numbers. Others become its ticks."""
    try:
        numbers = [np.array(list(map(float, names))) for names in labels]
        if np.isfinite(np.concatenate(numbers)).all():
            return numbers, True
    except ValueError:
        pass
    places = {
        name: place for place, name in enumerate(dict.fromkeys(name for names in labels for name in names))
    }
    ticks = list(places)[:: len(places) // _MOST_TICKS + 1]
    axis.set_ticks([places[name] for name in ticks], [literal(name, 18) for name in ticks])
    return [np.array([float(places[name]) for name in names]) for names in labels], False
