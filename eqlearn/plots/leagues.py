"""A ranking, and the results behind it."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from eqlearn.core.errors import InputError, kind_of
from eqlearn.games.base import Game
from eqlearn.plays import is_ranking, require_match
from eqlearn.plots.common import FAINT, axes, draw_intervals, name_rows
from eqlearn.plots.text import literal
from eqlearn.search.ranking import ranked_table

if TYPE_CHECKING:
    import pandas as pd

_MOST_AGENTS, _MOST_NUMBERED = 25, 10


def ratings(ranking: "pd.DataFrame", ax: Axes | None = None) -> Axes:
    """Plot the best agents' ratings, each with its interval.

    Parameters
    ----------
    ranking
        What `rank` returned.
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    Axes
        An interval without an end runs to their edge.
    """
    _require_ranking(ranking)
    ax, best, confidence = axes(ax), ranking.head(_MOST_AGENTS), ranking.attrs["confidence"]
    draw_intervals(ax, best[["rating", "low", "high"]].to_numpy().T)
    name_rows(ax, [literal(agent, 24) for agent in best.index])
    ax.set_xlabel("result against the equilibrium mix, less the value")
    asymptotic = "asymptotic " * ranking.attrs["intervals"].startswith("asymptotic")
    title = "Ratings" + f", with {asymptotic}{100 * confidence:g}% intervals" * (confidence < 1)
    ax.set_title(title + _cut(len(ranking)), fontsize="medium")
    return ax


def head_to_head(game: Game, ranking: "pd.DataFrame", ax: Axes | None = None) -> Axes:
    """Plot the best agents' mean results against each other as a heat map, in the order of `ranking`.

    Parameters
    ----------
    game
        A league, or its log.
    ranking
        What `rank` returned for `game`.
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    Axes
        Pairs that have not played are grey.
    """
    _require_ranking(ranking)
    require_match(game, ranking)
    table, ax, value = ranked_table(game), axes(ax), ranking.attrs["value"]
    agents, opponents = table.action_labels
    rows = [agents.index(agent) for agent in ranking.index[:_MOST_AGENTS]]
    columns = rows if agents == opponents else list(range(min(len(opponents), _MOST_AGENTS)))
    results = table.payoffs[0][np.ix_(rows, columns)]
    reach = np.max(np.abs(results - value), where=~np.isnan(results), initial=0) or 1.0
    ax.set_facecolor(FAINT)
    image = ax.imshow(results, cmap="RdBu", vmin=value - reach, vmax=value + reach, aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="the row's mean result")
    if max(results.shape) <= _MOST_NUMBERED:
        for row, column in np.argwhere(~np.isnan(results)):
            colour = "white" if abs(results[row, column] - value) > 0.6 * reach else "black"
            text = f"{results[row, column]:.3g}" if reach > 1 else f"{results[row, column]:.2f}"
            ax.text(column, row, text, color=colour, ha="center", va="center", fontsize="small")
    name_rows(ax, [literal(agents[row], 24) for row in rows])
    names = [literal(opponents[column], 16) for column in columns]
    ax.set_xticks(range(len(names)), names, rotation=45, ha="right", fontsize="small")
    unplayed = " (grey: not played)" * bool(np.isnan(results).any())
    ax.set_title(f"Head to head{unplayed}{_cut(max(table.shape))}", fontsize="medium")
    return ax


def _require_ranking(ranking: object) -> None:
    if not is_ranking(ranking):
        raise InputError(f"this plot needs the DataFrame that rank returns, not {kind_of(ranking)}")


def _cut(agents: int) -> str:
    return f"\nthe first {_MOST_AGENTS} of {agents:,}" * (agents > _MOST_AGENTS)
