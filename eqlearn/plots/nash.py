"""How a search for a Nash equilibrium went."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes

from eqlearn.checks import whole_number
from eqlearn.errors import InputError
from eqlearn.games.simulator import SimulatorGame
from eqlearn.plots.text import legend, literal

if TYPE_CHECKING:
    from eqlearn.approximate.zero_sum.result import ApproximateNash

_MOST_PATHS = 6


def nash_search(result: "ApproximateNash", ax: Axes | None = None, player: int = 0) -> list[Axes]:
    """The gap, and below it one player's last iterate beside its average. They take the place of `ax`."""
    whole_number(player, "player", 0, result.game.players - 1)
    ax = ax or pyplot.subplots(figsize=(8, 6), layout="constrained")[1]
    if (place := ax.get_subplotspec()) is None:
        raise InputError("this plot has several panels, so it needs axes from pyplot.subplots")
    kinds = [False] if result.history.iterates is None else [True, False]
    grid, figure = place.subgridspec(2, len(kinds)), ax.figure
    ax.remove()
    panels = [nash_gaps(result, figure.add_subplot(grid[0, :]))]
    for column, iterates in enumerate(kinds):
        below = figure.add_subplot(grid[1, column], sharex=panels[0], sharey=panels[1] if column else None)
        panels.append(nash_paths(result, below, player, iterates))
    if len(kinds) > 1:
        panels[1].get_legend().remove()  # type: ignore[union-attr]
        panels[2].set_ylabel("")
    return panels


def nash_gaps(result: "ApproximateNash", ax: Axes | None = None) -> Axes:
    """The duality gap of the averages and of the last iterate, against the queries spent."""
    ax = ax or pyplot.subplots(layout="constrained")[1]
    history, sampled = result.history, isinstance(result.game, SimulatorGame)
    solved = _solved(result)
    curves = [
        (_name(result), np.where(solved, np.nan, history.gap), "C0"),
        ("last iterate", history.iterate_gap, "C1"),
        ("solver", np.where(solved, history.gap, np.nan), "C2"),
    ]
    for label, gaps, colour in curves:
        if (known := ~np.isnan(gaps)).any():
            marker = "o" if known.sum() < 12 else None
            ax.plot(history.queries[known], gaps[known], color=colour, marker=marker, label=label)
    ax.axhline(result.epsilon, color="0.5", linestyle=":", label="target")
    kind = "" if result.exact else "bound on the " if sampled else "estimated "
    ax.set(xscale="log", xlabel="queries", ylabel=f"{kind}duality gap")
    if ax.dataLim.ymin > 1e-4 * result.epsilon:
        ax.set_yscale("log")
    else:  # Gaps at or near 0 would fall off a logarithmic axis, or flatten the rest.
        ax.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(result.epsilon) - 1))
        ax.set_ylim(-0.002 * result.epsilon, 2 * max(ax.dataLim.ymax, result.epsilon))
    ax.set_title(": ".join(filter(None, [literal(result.game.title), result.method])))
    ax.legend(frameon=False)
    return ax


def nash_paths(
    result: "ApproximateNash", ax: Axes | None = None, player: int = 0, iterates: bool = False
) -> Axes:
    """A player's average or last iterate against the queries spent. Only the largest entries are drawn."""
    game, history = result.game, result.history
    player = whole_number(player, "player", 0, game.players - 1)
    if (paths := history.iterates if iterates else history.strategies) is None:
        raise InputError(f"{result.method} has no iterates; ask for bandit play")
    ax = ax or pyplot.subplots(layout="constrained")[1]
    labels: Any = getattr(game, "action_labels", None)
    shown = np.sort(np.argsort(-np.abs(result.strategies[player]), kind="stable")[:_MOST_PATHS])
    rows = ~_solved(result)
    lines = ax.plot(history.queries[rows], paths[player][rows][:, shown], marker="." * (len(rows) < 12))
    for line, k in zip(lines, shown, strict=True):
        line.set_label(literal(labels[player][k], 18) if labels else f"coordinate {k}")
    legend(ax, lines, fontsize="small", loc="upper left", bbox_to_anchor=(1, 1))
    kind = "last iterate" if iterates else _name(result)
    ax.set_title(f"{literal(game.player_labels[player], 18)}: {kind}", fontsize="medium")
    ax.set(xscale="log", xlabel="queries", ylabel="probability" if labels else "position")
    return ax


def _solved(result: "ApproximateNash") -> Any:
    """Which rows of the history come from a solver that took over from the learners."""
    history = result.history
    return np.isnan(history.iterates[0][:, 0]) if history.iterates else np.zeros(len(history.gap), bool)


def _name(result: "ApproximateNash") -> str:
    return "candidate" if result.history.iterates is None else "ergodic average"
