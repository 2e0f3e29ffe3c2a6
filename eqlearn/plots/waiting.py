"""What delays did to each player's feedback."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from eqlearn.engine.run import Run
from eqlearn.plots.common import FAINT, MOST_LINES, axes, first_players, require_run
from eqlearn.plots.text import ABOVE, legend, literal


def outstanding(run: Run, ax: Axes | None = None) -> Axes:
    """Plot how many earlier rounds each player had not yet heard of. Equal curves share a line.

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
    ax, rounds = axes(ax), run.history.rounds
    sharing: dict[tuple[int, ...], list[str]] = {}
    for label, counts in zip(run.player_labels, run.history.outstanding.T.tolist(), strict=True):
        sharing.setdefault(tuple(counts), []).append(label)
    if len(sharing) > MOST_LINES:
        label = f"each of {len(run.player_labels):,} players"
        lines = ax.plot(rounds, np.transpose(list(sharing)), color="C0", alpha=0.3, lw=0.8, label=label)[:1]
    else:
        lines = [ax.plot(rounds, counts, label=_together(names))[0] for counts, names in sharing.items()]
    highest = run.history.outstanding.max()
    ax.set_yscale("symlog", linthresh=1, linscale=0.4)
    ax.set(xscale="log", xlabel="round", ylabel="rounds not yet heard of", ylim=(-0.1, 3 * highest + 1))
    lines += ax.plot(rounds, rounds - 1, ":", color="0.5", label="all earlier rounds", zorder=1)
    ax.grid(alpha=0.25, linewidth=0.5)
    legend(ax, lines)
    return ax


def feedback(run: Run, ax: Axes | None = None) -> Axes:
    """Plot the shares of each player's samples that were used, discarded and missing, and its mean delay.

    The mean is D / T, which counts a delay only as far as the end of the run.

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
    ax = axes(ax)
    rows = first_players(ax, run.player_labels)
    left, bars = np.zeros(rows), []
    for name, colour in ("used", "C0"), ("discarded", "C1"), ("missing", FAINT):
        shares = getattr(run.feedback, name)[:rows] / run.rounds
        bars.append(ax.barh(range(rows), shares, 0.6, left, color=colour, label=name))
        left = left + shares
    delays = ax.secondary_yaxis("right", ylabel="mean delay, in rounds")
    means = run.feedback.total_delay[:rows] / run.rounds
    delays.set_ticks(range(rows), [f"{mean:,.1f}" for mean in means], fontsize="small")
    delays.tick_params(length=0)
    ax.set(xlim=(0, 1), xlabel=f"share of the {run.rounds:,} samples")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    legend(ax, bars, **ABOVE)
    return ax


def _together(names: list[str]) -> str:
    if len(names) > 2:
        return f"{literal(names[0])} and {len(names) - 1:,} others"
    return " and ".join(map(literal, names))
