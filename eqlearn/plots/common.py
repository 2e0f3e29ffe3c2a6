"""What the figures share. Colours and fonts come from Matplotlib's settings, so a paper's style applies."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.checks import whole_number
from eqlearn.core.errors import InputError, kind_of
from eqlearn.engine.run import Run
from eqlearn.games.base import Game
from eqlearn.plots.text import literal

PlayersLike = int | str | Iterable[int | str]
"""One player or several, by number or label."""

MOST_LINES = 8
"""More lines than this cannot be told apart by colour."""

FAINT = "0.8"

PANELS_SIZE = 8, 5.6
"""In inches, for a figure that returns several axes."""


def axes(ax: Axes | None, size: tuple[float, float] | None = None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def require_run(run: Any) -> None:
    if not isinstance(run, Run):
        raise InputError(f"this plot needs the Run that simulate returns, not {kind_of(run)}")


def chosen_players(game: Game, players: Any, count: int | None = None) -> list[int]:
    """The numbers of one or more players, who are given by number or by label."""
    several = isinstance(players, Iterable) and not isinstance(players, str)
    numbers = [_number(game, player) for player in (players if several else [players])]
    if not numbers or len(set(numbers)) != len(numbers) or count not in (None, len(numbers)):
        raise InputError(f"players must name {count or 'one or more'} different players, not {players!r}")
    return numbers


def _number(game: Game, player: Any) -> int:
    if not isinstance(player, str):
        return whole_number(player, "a player's number", 0, game.players - 1)
    if player not in game.player_labels:
        raise InputError(f"the game has no player {player!r}")
    return game.player_labels.index(player)


def coordinate_name(game: Game, player: int, index: int) -> str:
    name = literal(game.player_labels[player])
    return f"{name}, coordinate {index}" if game.action_sets[player].size > 1 else name


def grouped(shares: Floats, labels: Sequence[str], most: int) -> tuple[Integers, list[str]]:
    """Each action's group, and the groups' names: past `most` actions, the least played share the last."""
    if len(shares) <= most:
        return np.arange(len(shares)), [literal(label, 24) for label in labels]
    kept = np.sort(np.argsort(-shares, kind="stable")[: most - 1])
    groups = np.full(len(shares), most - 1)
    groups[kept] = np.arange(most - 1)
    return groups, [
        *(literal(labels[action], 24) for action in kept),
        f"({len(shares) - len(kept):,} others)",
    ]


def draw_intervals(ax: Axes, numbers: Floats) -> None:
    """Draw a row for each of these estimates, lows and highs. An interval without an end runs to the edge."""
    (estimates, lows, highs), places = numbers, range(numbers.shape[1])
    finite = np.append(numbers[np.isfinite(numbers)], 0)
    margin = 0.05 * (np.ptp(finite) or 1)
    edges = finite.min() - margin, finite.max() + margin
    ax.axvline(0, color="0.6", linewidth=0.8)
    ax.hlines(places, np.clip(lows, *edges), np.clip(highs, *edges), color="C0", alpha=0.4, linewidth=4)
    ax.plot(estimates, places, "o", color="C0")
    ax.set_xlim(edges)


def name_rows(ax: Axes, names: Sequence[str]) -> None:
    """Label rows 0, 1, ... from the top down."""
    ax.set_yticks(range(len(names)), names, fontsize="small" if len(names) > 12 else None)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)


def first_players(ax: Axes, labels: Sequence[str], most: int = 20) -> int:
    """Give a row to each player, or to as many as fit, and return that number."""
    name_rows(ax, [literal(label, 24) for label in labels[:most]])
    if len(labels) > most:
        ax.set_ylabel(f"the first {most} of {len(labels):,} players")
    return min(most, len(labels))
