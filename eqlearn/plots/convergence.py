"""How a run converged."""

from typing import Any

from matplotlib import pyplot
from matplotlib.axes import Axes

from eqlearn.arrays import Floats
from eqlearn.engine.run import Run

_MOST_IN_LEGEND = 10


def convergence(run: Run, ax: Axes | None = None) -> Axes:
    """Plot the gaps against the round, with a band for their range over replicas.

    A simulator has no known gap, so its players' mean payoffs are drawn instead.
    """
    ax = ax or pyplot.subplots(layout="constrained")[1]
    history = run.history

    def draw(label: str, mean: Floats, *band: Any) -> None:
        (line,) = ax.plot(history.rounds, mean, label=label.replace("$", r"\$"))
        if band and run.replicas > 1:
            ax.fill_between(history.rounds, *band, color=line.get_color(), alpha=0.2, linewidth=0)

    gaps = {"CCE gap": history.cce_gap, "Nash gap of the averages": history.nash_gap}
    for label, curve in gaps.items():
        if curve is not None:
            draw(label, curve.mean, curve.low, curve.high)
    if history.pooled_gap is not None and run.replicas > 1:
        draw(f"CCE gap of all {run.replicas:,} replicas together", history.pooled_gap)
    for label, values in history.tracked.items():
        draw(label, values)
    if not ax.lines:
        payoffs = history.payoffs
        for label, *columns in zip(
            run.player_labels, payoffs.mean.T, payoffs.low.T, payoffs.high.T, strict=True
        ):
            draw(label, *columns)
        ax.set_ylabel("weighted mean payoff")
    else:
        ax.set_ylabel("gap, in payoff units")
        if ax.dataLim.ymax > 0:
            ax.set_yscale("log", nonpositive="mask")
    ax.set(xscale="log", xlabel="round")
    if len(ax.lines) <= _MOST_IN_LEGEND:
        ax.legend(ax.lines, [str(line.get_label()) for line in ax.lines], frameon=False)
    return ax
