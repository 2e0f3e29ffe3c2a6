"""How a run converged."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from eqlearn.core.arrays import Floats
from eqlearn.core.errors import InputError
from eqlearn.engine.run import Curve, Run
from eqlearn.plots.common import MOST_LINES, axes, require_run
from eqlearn.plots.text import legend, literal

_ROUNDING = 1e-12  # Of the largest gap. A logarithmic axis would stretch to show what is really 0.


def convergence(run: Run, ax: Axes | None = None) -> Axes:
    """Plot the gaps against the round: their mean over replicas, in a band from the lowest to the highest.

    Tracked functions are drawn too. Where no gap is known or tracked, mean payoffs are drawn instead.

    Parameters
    ----------
    run
        What `simulate` returned.
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    Axes
    """
    require_run(run)
    ax, history = axes(ax), run.history
    each = " of a replica" * (run.replicas > 1)
    gaps = {f"CCE gap{each}": history.cce_gap, "Nash gap of the averages": history.nash_gap}
    lines = [
        _banded(ax, run, label, curve.mean, curve.low, curve.high)
        for label, curve in gaps.items()
        if curve is not None
    ]
    if history.pooled_gap is not None and run.replicas > 1:
        lines += ax.plot(history.rounds, history.pooled_gap, "--", label="pooled CCE gap")
    for label, values in history.tracked.items():
        lines += ax.plot(history.rounds, values, label=literal(str(label), 48))
    if not lines:
        return _by_player(ax, run, history.payoffs, "weighted mean payoff")
    ax.set_ylabel("value" if history.tracked else "gap, in payoff units")
    _scale(ax, lines)
    return _finish(ax, run, lines, banded=any(gaps.values()))


def regret(run: Run, ax: Axes | None = None) -> Axes:
    """Plot each player's regret so far against the round, in a band for its range over replicas.

    Parameters
    ----------
    run
        What `simulate` returned.
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    Axes
    """
    require_run(run)
    if run.history.regret is None:
        raise InputError("this run has no regret to plot, since its game's payoffs are not known")
    return _by_player(axes(ax), run, run.history.regret, "regret, in payoff units")


def _banded(ax: Axes, run: Run, label: str, mean: Floats, low: Floats, high: Floats) -> Any:
    (line,) = ax.plot(run.history.rounds, mean, label=label, marker="o" if len(mean) == 1 else "")
    if (low < high).any():
        ax.fill_between(run.history.rounds, low, high, color=line.get_color(), alpha=0.18, linewidth=0)
    return line


def _by_player(ax: Axes, run: Run, curve: Curve, quantity: str) -> Axes:
    ax.set_ylabel(quantity)
    if len(run.player_labels) > MOST_LINES:
        label = f"mean and range over {len(run.player_labels):,} players"
        line = _banded(ax, run, label, curve.mean.mean(1), curve.mean.min(1), curve.mean.max(1))
        return _finish(ax, run, [line], banded=False)
    columns = zip(map(literal, run.player_labels), curve.mean.T, curve.low.T, curve.high.T, strict=True)
    return _finish(ax, run, [_banded(ax, run, *column) for column in columns], banded=True)


def _scale(ax: Axes, lines: list[Any]) -> None:
    """Logarithmic where that hides nothing but zeros, which run off the bottom."""
    values = np.concatenate([line.get_ydata() for line in lines])
    values = values[np.isfinite(values)]
    if not values.any() or values.min() < 0:
        return
    ax.set_yscale("log")
    least = values[values > _ROUNDING * values.max()].min()
    if ax.get_ylim()[0] < least / 4 and len(ax.get_shared_y_axes().get_siblings(ax)) == 1:
        ax.set_ylim(least / 4, 1.5 * ax.dataLim.ymax, auto=None)
    for line in lines:
        if line.get_ydata()[-1] < least:
            line.set_label(f"{line.get_label()} (ends at 0)")


def _finish(ax: Axes, run: Run, lines: list[Any], banded: bool) -> Axes:
    ax.set(xscale="log", xlabel="round")
    ax.grid(alpha=0.25, linewidth=0.5)
    title = f"bands: range over {run.replicas:,} replicas" if banded and run.replicas > 1 else None
    legend(ax, lines, title=title, title_fontsize="small", alignment="left")
    return ax
