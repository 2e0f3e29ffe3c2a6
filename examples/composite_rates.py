"""Regret rates under composite anonymous feedback, where only each round's total is heard.

For fixed gaps, phased UCB has regret of order sqrt(d T), and phased elimination of order ln T + d, where d
is the span. Wrapped EXP3 has the order sqrt(d T) without assuming fixed laws, at a far larger constant.
The best arm pays last, which can fool plain UCB for good: see clinical_trial.py.

Saves composite_rates.png. Pass --quick for a short run.
"""

import sys

import numpy as np
from matplotlib import pyplot

import eqlearn as eq
from eqlearn.learners import CompositeWrapper, Exp3, PhasedElimination, PhasedUcb
from eqlearn.learners.schedules import Tuned

QUICK = "--quick" in sys.argv
HORIZONS = np.array([300, 1000] if QUICK else [10_000, 30_000, 100_000, 300_000, 1_000_000])
SPANS = np.array([2, 10] if QUICK else [3, 10, 30, 100, 300])
SPAN, ROUNDS, REPLICAS = 10, HORIZONS[-1], 16

trial = eq.StochasticBandit([0.2, 0.2, 0.2, 0.8])
# The learner, and the order of its regret in the horizon and in the span.
learners = {
    "phased UCB": (PhasedUcb(), {"$\\sqrt{T}$": np.sqrt(HORIZONS), "$\\sqrt{d}$": np.sqrt(SPANS)}),
    "phased elimination": (PhasedElimination(), {"$\\ln T$": np.log(HORIZONS), "$d$": SPANS}),
    "wrapped EXP3": (
        CompositeWrapper(Exp3(Tuned(), implicit_exploration=False)),
        {"$\\sqrt{T}$": np.sqrt(HORIZONS), "$\\sqrt{d}$": np.sqrt(SPANS)},
    ),
}
sweeps = {
    f"Span d = {SPAN}": ("horizon T", HORIZONS, [(rounds, SPAN) for rounds in HORIZONS]),
    f"Horizon T = {ROUNDS:,}": ("span d", SPANS, [(ROUNDS, span) for span in SPANS]),
}


def exponent(x, y):
    return np.polyfit(np.log(x[-3:]), np.log(y[-3:]), 1)[0]


figure, axes = pyplot.subplots(1, 2, figsize=(11, 5.6), sharey=True, layout="constrained")
for column, (title, (variable, x, settings)) in enumerate(sweeps.items()):
    ax = axes[column]
    print(f"\n{title:22} exponent in the {variable}, the theory's, and the largest regret / bound")
    for colour, (name, (learner, orders)) in enumerate(learners.items()):
        plays = [(trial, rounds, learner, eq.delays.Composite(span, "by_arm")) for rounds, span in settings]
        regrets = np.array([eq.simulate(*play, REPLICAS, rng=0).by_replica.regret[:, 0] for play in plays])
        means, (formula, order) = regrets.mean(axis=1), list(orders.items())[column]
        eq.plots.band(x, regrets, ax, style=f"C{colour}o-", label=f"{name}: {formula}")
        ax.loglog(x, order * means[-1] / order[-1], "k:", linewidth=1)
        share = ""
        if name.startswith("phased"):
            bounds = np.array([eq.theory.regret_bound(*play).regret for play in plays])
            ax.loglog(x, bounds, f"C{colour}--", linewidth=1, label=f"{name}: proven bound")
            share = f"{(means / bounds).max():8.2f}"
        print(f"{name:22} {exponent(x, means):8.2f} {exponent(x, order):8.2f} {share}")
    ax.set(title=title, xlabel=variable)
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=2, fontsize="small", frameon=False)
axes[0].set_ylabel("pseudo-regret")
figure.suptitle(
    f"Four arms with anonymous rewards. Mean and middle 80% of {REPLICAS} replicas; "
    "dotted: the order, scaled to the last point"
)
figure.savefig("composite_rates.png", dpi=150)
