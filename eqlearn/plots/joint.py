"""What the players do together."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from eqlearn.core.arrays import Floats, Integers, offsets
from eqlearn.distributions import JointDistribution, as_distribution
from eqlearn.games.base import DiscreteGame, Game, is_discrete, require_game
from eqlearn.plays import ResultLike, likeliest
from eqlearn.plots.common import PlayersLike, axes, chosen_players, coordinate_name, grouped, name_rows
from eqlearn.plots.text import literal
from eqlearn.point_clouds import PointCloud, as_cloud

_MOST_ROWS = 20
_MOST_ANNOTATED = 10
_MOST_BARS = 12
_MOST_DOTS = 200
_TAIL = 0.025
_LONGEST_NAME = 44


def joint_distribution(
    game: Game, play: ResultLike, players: PlayersLike | None = None, ax: Axes | None = None
) -> Axes:
    """Plot joint play: a heat map for two players, or the likeliest profiles.

    Parameters
    ----------
    game
        The game, for its labels.
    play
        A distribution, or a result that holds one.
    players
        Two, by number or label, for a map of what they do together. In a continuous game the map is of their
        first coordinates.
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    Axes
    """
    require_game(game)
    play = getattr(play, "distribution", play)
    pair = None if players is None else chosen_players(game, players, 2)
    if not is_discrete(game):
        cloud = as_cloud(play, game.action_sets)
        return _density(axes(ax), game, cloud, pair or [0, 1][: game.players])
    joint = as_distribution(play, game.shape)
    if pair or game.players == 2:
        return _heat_map(axes(ax), game, joint, pair or [0, 1])
    return _bars(axes(ax), game, joint)


def _heat_map(ax: Axes, game: DiscreteGame, joint: JointDistribution, pair: list[int]) -> Axes:
    marginals = joint.marginals()
    (rows, row_names), (columns, column_names) = (
        grouped(marginals[player], game.action_labels[player], _MOST_ROWS) for player in pair
    )
    table = np.zeros((len(row_names), len(column_names)))
    np.add.at(table, (rows[joint.profiles[:, pair[0]]], columns[joint.profiles[:, pair[1]]]), joint.weights)
    # Merged actions may outweigh the others together, and would leave them all pale.
    single = table[: len(table) - (len(rows) > _MOST_ROWS), : table.shape[1] - (len(columns) > _MOST_ROWS)]
    top = single.max() or table.max()
    image = ax.imshow(table, cmap="Blues", vmin=0, vmax=top, aspect="auto", interpolation="none")
    ax.figure.colorbar(image, ax=ax, label="probability", extend="max" if table.max() > top else "neither")
    if max(table.shape) <= _MOST_ANNOTATED:
        for (row, column), chance in np.ndenumerate(table):
            if chance >= 0.0005:
                colour = "white" if chance > 0.6 * top else "black"
                ax.text(column, row, f"{chance:.3f}", ha="center", va="center", color=colour, size="small")
    name_rows(ax, row_names)
    crowded = max(map(len, column_names)) * len(column_names) > 48
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    ax.set_xticks(range(len(column_names)), column_names, size="small" if crowded else None, **slant)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(True)
    ax.set(ylabel=literal(game.player_labels[pair[0]]), xlabel=literal(game.player_labels[pair[1]]))
    return ax


def _bars(ax: Axes, game: DiscreteGame, joint: JointDistribution) -> Axes:
    profiles, weights = likeliest(joint)
    meaning, names = _profile_names(game, joint, profiles[:_MOST_BARS])
    bars = ax.barh(range(len(names)), weights[:_MOST_BARS], 0.7)
    ax.bar_label(bars, fmt="%.3g", padding=3, fontsize="small")
    name_rows(ax, [literal(name, _LONGEST_NAME) for name in names])
    ax.set_ylim(max(len(names), 5) - 0.5, -0.5)  # A lone bar would fill the figure.
    if len(rest := weights[_MOST_BARS:]):
        note = f"the other {len(rest):,} profiles have {rest.sum():.3g} in all"
        ax.set_title(note, loc="right", fontsize="small")
    ax.set(xlabel="probability", ylabel=meaning)
    ax.margins(x=0.25)
    return ax


def _profile_names(game: DiscreteGame, joint: JointDistribution, profiles: Integers) -> tuple[str, list[str]]:
    """What the names mean, and the names. Long lists of actions would look alike once they were shortened."""
    labels, usual = game.action_labels, [marginal.argmax() for marginal in joint.marginals()]
    whole = [", ".join(labels[i][a] for i, a in enumerate(profile)) for profile in profiles]
    changes = [
        ", ".join(f"{game.player_labels[i]}: {labels[i][a]}" for i, a in enumerate(profile) if a != usual[i])
        for profile in profiles
    ]
    if max(map(len, whole)) > _LONGEST_NAME and sum(map(len, changes)) < sum(map(len, whole)) / 2:
        return "who departs from its likeliest action", [change or "(nobody)" for change in changes]
    return "profile" if game.players > 1 else "action", whole


def _density(ax: Axes, game: Game, cloud: PointCloud, players: list[int]) -> Axes:
    coordinates = [(player, 0) for player in players] + [(players[0], 1)] * (cloud.sizes[players[0]] > 1)
    values = [cloud.profiles[:, offsets(cloud.sizes)[player] + index] for player, index in coordinates[:2]]
    names = [coordinate_name(game, *coordinate) for coordinate in coordinates]
    window = [_busy_range(column, cloud.weights) for column in values]
    if len(values) == 1:
        ax.hist(values[0], 40, range=window[0], weights=cloud.weights)
        names.append("probability")
    elif len(cloud.weights) <= _MOST_DOTS:
        dots = ax.scatter(values[0], values[1], c=cloud.weights, cmap="Blues", vmin=0, edgecolors="0.3")
        ax.figure.colorbar(dots, ax=ax, label="probability")
    else:
        cells = ax.hist2d(
            values[0], values[1], 40, range=window, weights=cloud.weights, cmap="Blues", rasterized=True
        )[3]
        ax.figure.colorbar(cells, ax=ax, label="probability of a cell")
    inside = np.all(
        [(low <= column) & (column <= high) for column, (low, high) in zip(values, window, strict=True)],
        axis=0,
    )
    if (hidden := cloud.weights[~inside].sum()) and (len(values) == 1 or len(inside) > _MOST_DOTS):
        ax.set_title(f"{hidden:.2g} of the play lies outside", loc="right", fontsize="small")
    ax.set(xlabel=names[0], ylabel=names[1])
    return ax


def _busy_range(values: Floats, weights: Floats) -> tuple[float, float]:
    """Where nearly all the play is. Early exploration would otherwise leave it a single cell."""
    low, high = np.quantile(values, [_TAIL, 1 - _TAIL], weights=weights, method="inverted_cdf")
    margin = (high - low) / 4 or np.ptp(values) / 40 or max(abs(low), 1) / 40
    return float(low - margin), float(high + margin)
