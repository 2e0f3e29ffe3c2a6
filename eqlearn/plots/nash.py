"""How a search for a Nash equilibrium went."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from eqlearn.core.errors import InputError, kind_of
from eqlearn.plays import entry_labels
from eqlearn.plots.by_type import actions_by_type
from eqlearn.plots.common import PANELS_SIZE, axes, chosen_players
from eqlearn.plots.text import BESIDE, legend, literal
from eqlearn.search.results import ApproximateNash

_MOST_PATHS = 6


def nash_search(result: ApproximateNash, ax: Axes | None = None, player: int | str = 0) -> list[Axes]:
    """The gap, and below it one player's last iterate beside its average. They take the place of `ax`.

    Parameters
    ----------
    result
        What `approximate_nash` returned.
    ax
        The axes to draw on. By default, those of a new figure.
    player
        By number or label.

    Returns
    -------
    list[Axes]
    """
    _require_search(result)
    (player,) = chosen_players(result.game, player, 1)
    ax = axes(ax, PANELS_SIZE)
    if (place := ax.get_subplotspec()) is None:
        raise InputError("this plot has several panels, so it needs axes from pyplot.subplots")
    kinds = [False] if result.history.iterates is None or result.game.bayesian else [True, False]
    grid, figure = place.subgridspec(2, len(kinds)), ax.figure
    ax.remove()
    panels = [nash_gaps(result, figure.add_subplot(grid[0, :]))]
    if result.game.bayesian:
        return [*panels, actions_by_type(result.game, result, figure.add_subplot(grid[1, 0]))]
    for column, iterates in enumerate(kinds):
        below = figure.add_subplot(grid[1, column], sharex=panels[0], sharey=panels[1] if column else None)
        panels.append(nash_paths(result, below, player, iterates))
    if len(kinds) > 1:
        panels[1].get_legend().remove()  # type: ignore[union-attr]
        panels[2].set_ylabel("")
    return panels


def nash_gaps(result: ApproximateNash, ax: Axes | None = None) -> Axes:
    """The duality gap of the averages and of the last iterate, against the queries spent.

    Parameters
    ----------
    result
        What `approximate_nash` returned.
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    Axes
    """
    _require_search(result)
    ax = axes(ax)
    history, sampled = result.history, result.confidence < 1 or result.game.simulated
    solved = _solved(result)
    curves = [
        (_name(result), np.where(solved, np.nan, history.gap), "C0"),
        ("last iterate", history.iterate_gap, "C1"),
        ("solver", np.where(solved, history.gap, np.nan), "C2"),
    ]
    for label, gaps, colour in curves:
        if (known := np.isfinite(gaps)).any():
            marker = "o" if known.sum() < 12 else None
            ax.plot(history.queries[known], gaps[known], color=colour, marker=marker, label=label)
    ax.axhline(result.epsilon, color="0.5", linestyle=":", label="target")
    kind = "" if result.exact else "bound on the " if sampled else "estimated "
    ax.set(
        xscale="log", xlabel="queries", ylabel="asymptotic " * result.asymptotic + f"{kind}{result.gap_name}"
    )
    highest = 2 * max(ax.dataLim.ymax, result.epsilon)
    if ax.dataLim.ymin > 1e-4 * result.epsilon:
        ax.set(yscale="log", ylim=(min(ax.dataLim.ymin, result.epsilon) / 2, highest))
    else:  # Gaps at or near 0 would fall off a logarithmic axis, or flatten the rest.
        ax.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(result.epsilon) - 1))
        ax.set_ylim(-0.002 * result.epsilon, highest)
    ax.set_title(": ".join(filter(None, [literal(result.game.title, 40), result.method])), fontsize="medium")
    legend(ax, ax.lines, **BESIDE)
    return ax


def nash_paths(
    result: ApproximateNash, ax: Axes | None = None, player: int | str = 0, iterates: bool = False
) -> Axes:
    """A player's average or last iterate against the queries spent. Only the largest entries are drawn.

    Parameters
    ----------
    result
        What `approximate_nash` returned.
    ax
        The axes to draw on. By default, those of a new figure.
    player
        By number or label.
    iterates
        Draw the last iterate instead of the average.

    Returns
    -------
    Axes
    """
    _require_search(result)
    game, history = result.game, result.history
    (player,) = chosen_players(game, player, 1)
    if game.bayesian:
        raise InputError("a Bayesian game has a path for each type; use actions_by_type")
    if (paths := history.iterates if iterates else history.strategies) is None:
        raise InputError(f"{result.method} has no iterates; ask for bandit play")
    ax, labels = axes(ax), entry_labels(game, player)
    shown = np.sort(np.argsort(-np.abs(result.strategies[player]), kind="stable")[:_MOST_PATHS])
    rows = ~_solved(result)
    lines = ax.plot(history.queries[rows], paths[player][rows][:, shown], marker="." * (len(rows) < 12))
    for line, entry in zip(lines, shown, strict=True):
        line.set_label(literal(labels[entry], 18))
    legend(ax, lines, **BESIDE)
    kind = "last iterate" if iterates else _name(result)
    ax.set_title(f"{literal(game.player_labels[player], 18)}: {kind}", fontsize="medium")
    ax.set(xscale="log", xlabel="queries", ylabel="probability" if game.discrete else "position")
    return ax


def _require_search(result: Any) -> None:
    if not isinstance(result, ApproximateNash):
        raise InputError(f"this plot needs the result of approximate_nash, not {kind_of(result)}")


def _solved(result: ApproximateNash) -> Any:
    """Which rows of the history come from a solver that took over from the learners."""
    history = result.history
    return (
        np.isnan(history.iterates[0].reshape(len(history.gap), -1)[:, 0])
        if history.iterates
        else np.zeros(len(history.gap), bool)
    )


def _name(result: ApproximateNash) -> str:
    return "candidate" if result.history.iterates is None else "ergodic average"
