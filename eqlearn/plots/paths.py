"""Where the players' strategies went."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.errors import InputError
from eqlearn.engine.run import Run
from eqlearn.games.base import Game, is_discrete
from eqlearn.plays import entry_labels, require_match
from eqlearn.plots.common import (
    FAINT,
    MOST_LINES,
    PlayersLike,
    axes,
    chosen_players,
    coordinate_name,
    grouped,
    require_run,
)
from eqlearn.plots.text import ABOVE, BESIDE, legend, literal
from eqlearn.sets import ConvexSet, Simplex

_CORNERS = np.array([[0, 0], [1, 0], [0.5, 3**0.5 / 2]])
_MOST_PATHS = 4


def strategy_paths(
    game: Game,
    run: Run,
    players: PlayersLike | None = None,
    ax: Axes | None = None,
    *,
    iterates: bool = False,
) -> Axes:
    """Plot the path of the players' ergodic averages, from a hollow marker to a filled one.

    A simplex with three corners is a triangle. Two players with two actions, or one coordinate, share a
    plane, and so do points with two coordinates. Anything else is drawn against the round.

    Parameters
    ----------
    game
        The game that was played.
    run
        What `simulate` returned.
    players
        One or several, by number or label. By default, the first and up to three more that fit beside it.
    ax
        The axes to draw on. By default, those of a new figure.
    iterates
        Draw where the learners stood instead of their averages. It needs `simulate(..., iterates=True)`.

    Returns
    -------
    Axes
    """
    require_run(run)
    require_match(game, run)
    paths = run.history.iterates if iterates else run.history.strategies
    if paths is None:
        raise InputError("this run kept no iterates: pass iterates=True to simulate")
    kinds = [(size, _on_simplex(game, player)) for player, size in enumerate(game.sizes)]
    if players is None:
        alike = [player for player, kind in enumerate(kinds) if kind == kinds[0]]
        players = alike[: _MOST_PATHS if kinds[0][0] - kinds[0][1] <= 2 else 1]
    shown = {player: paths[player] for player in chosen_players(game, players)}
    drawn, ax = {kinds[player] for player in shown}, axes(ax)
    if drawn <= {(1, False), (2, True)} and len(shown) == 2:
        _shared_plane(ax, game, shown)
    elif drawn == {(3, True)}:
        _triangle(ax, [entry_labels(game, player) for player in shown])
        _trails(ax, game, {player: path @ _CORNERS for player, path in shown.items()})
    elif drawn == {(2, False)}:
        _borders(ax, [game.action_sets[player] for player in shown])
        _trails(ax, game, shown)
        _zoom(ax, np.vstack(list(shown.values())))
    else:
        _against_rounds(ax, game, shown, run.history.rounds)
    return ax


def trail(ax: Axes, points: Floats, label: str, **style: Any) -> Line2D:
    """A path whose start is hollow and whose end is filled."""
    (line,) = ax.plot(*points.T, marker=".", markersize=3, linewidth=1.1, label=label, **style)
    ends: dict[str, Any] = {"color": line.get_color(), "clip_on": False, "zorder": 4}
    ax.plot(*points[0], "o", markerfacecolor="white", **ends)
    ax.plot(*points[-1], "o", markersize=8, markeredgecolor="white", **ends)
    return line


def _on_simplex(game: Game, player: int) -> bool:
    return isinstance(game.action_sets[player], Simplex) or game.discrete


def _key(ax: Axes, lines: list[Line2D]) -> None:
    start = Line2D(
        [], [], color="0.3", marker="o", linestyle="", markerfacecolor="white", label="first round"
    )
    end = Line2D([], [], color="0.3", marker="o", linestyle="", label="last round")
    corner = {"loc": "upper right", "bbox_to_anchor": (0.3, 1)}  # What a triangle leaves empty.
    legend(ax, [*lines, start, end], **(ABOVE if ax.axison else corner))


def _shared_plane(ax: Axes, game: Game, shown: dict[int, Floats]) -> None:
    trail(ax, np.column_stack([path[:, 0] for path in shown.values()]), "")
    if is_discrete(game):
        names = [f"{literal(game.player_labels[i])}: P({literal(game.action_labels[i][0])})" for i in shown]
        ax.set(xlim=(0, 1), ylim=(0, 1), aspect="equal")
        ax.spines[:].set_visible(True)
    else:
        names = [coordinate_name(game, player, 0) for player in shown]
    ax.set(xlabel=names[0], ylabel=names[1])
    ax.grid(alpha=0.25, linewidth=0.5)
    _key(ax, [])


def _trails(ax: Axes, game: Game, shown: dict[int, Floats]) -> None:
    _key(ax, [trail(ax, path, literal(game.player_labels[player], 24)) for player, path in shown.items()])


def _borders(ax: Axes, sets: list[ConvexSet]) -> None:
    angles = np.linspace(0, 2 * np.pi, 1441)
    rays = np.array([np.cos(angles), np.sin(angles)])
    for region in sets:
        if region.dimension == 2:
            reach = 1 if region.faces is None else (region.faces @ rays).max(axis=0)
            ax.plot(*(region.center[:, None] + region.basis @ (rays / reach)), color="0.6", linewidth=0.8)
    ax.set(xlabel="coordinate 0", ylabel="coordinate 1")


def _zoom(ax: Axes, points: Floats) -> None:
    """Show only the paths' surroundings, if they are a small part of the sets."""
    spans, whole = np.ptp(points, axis=0), np.array([np.ptp(ax.get_xlim()), np.ptp(ax.get_ylim())])
    if 0 < (share := (spans / whole).max()) < 0.4:
        middles, halves = points.min(axis=0) + spans / 2, 0.7 * share * whole
        ax.set(
            xlim=middles[0] + halves[0] * np.array([-1, 1]), ylim=middles[1] + halves[1] * np.array([-1, 1])
        )


def _triangle(ax: Axes, labels: list[Sequence[str]]) -> None:
    for corner in range(3):
        here, left, right = np.roll(_CORNERS, -corner, axis=0)
        for share in 0.2, 0.4, 0.6, 0.8:
            ends = share * here + (1 - share) * np.array([left, right])
            ax.plot(*ends.T, color="0.9", linewidth=0.6, zorder=0)
        names = dict.fromkeys(literal(actions[corner], 24) for actions in labels)
        place, side = (6, "bottom") if corner == 2 else (-6, "top")
        ax.annotate("\n".join(names), here, (0, place), textcoords="offset points", ha="center", va=side)
    ax.fill(*_CORNERS.T, facecolor="none", edgecolor="0.3", linewidth=1)
    ax.set(aspect="equal", xlim=(-0.12, 1.12), ylim=(-0.08, 0.94))
    ax.set_axis_off()


def _against_rounds(ax: Axes, game: Game, shown: dict[int, Floats], rounds: Integers) -> None:
    lines: list[Line2D] = []
    for player, path in shown.items():
        owner = f"{literal(game.player_labels[player], 24)}: " * (len(shown) > 1)
        if is_discrete(game):
            groups, names = grouped(path[-1], game.action_labels[player], MOST_LINES)
            if len(names) == 2 and owner:  # The second line would only mirror the first.
                names = names[:1]
        else:
            groups = np.minimum(np.arange(path.shape[1]), MOST_LINES)
            names = list(entry_labels(game, player)[:MOST_LINES])
            names += [f"({path.shape[1] - MOST_LINES:,} others)"] * (path.shape[1] > MOST_LINES)
        for group, name in enumerate(names):
            columns = path[:, groups == group]
            style: dict[str, Any] = {"color": FAINT, "lw": 0.6, "zorder": 1} if columns.shape[1] > 1 else {}
            lines.append(ax.plot(rounds, columns, label=owner + name, **style)[0])
    ax.set(xscale="log", xlabel="round", ylabel="probability" if game.discrete else "value")
    title = literal(game.player_labels[next(iter(shown))], 24) if len(shown) == 1 else None
    legend(ax, lines, title=title, alignment="left", **BESIDE)
