"""The doubling trick knows neither the horizon T nor the total delay D, yet keeps the order of the bound.

The proven step is so small that its epochs hardly learn before 1e5 rounds, so its ratio is still rising here.
Saves doubling.png: regret beside that of EXP3 tuned to T and D and beside its bound, and the trick's epochs.
Pass --quick for a short run.
"""

import math
import sys

import numpy as np
from matplotlib import pyplot

import eqlearn as eq
from eqlearn.learners import Doubling, Exp3
from eqlearn.learners.schedules import Tuned

HORIZONS = np.geomspace(1e3, 4e3, 2) if "--quick" in sys.argv else np.geomspace(1e4, 4e6, 6)
HORIZONS = HORIZONS.round().astype(int)
DELAY, REPLICAS = eq.delays.Power(0.25), 8
BELOW = {
    "loc": "upper center",
    "bbox_to_anchor": (0.5, -0.16),
    "ncols": 2,
    "frameon": False,
    "fontsize": "small",
}

game = eq.StochasticBandit([0.9, 0.1, 0.1])
actions = game.shape[0]
learners = {"plain step": Exp3(Tuned(), implicit_exploration=False), "proven step": Exp3.proven(False)}
figure, (panels, diagrams) = pyplot.subplots(2, 2, figsize=(10, 9.5), sharey="row", layout="constrained")

print("Regret under delays t^(1/4). In theory it grows like sqrt((K T + D) ln K), known or not.")
for ax, (name, known) in zip(panels, learners.items(), strict=True):
    print(f"\n{name}\n{'T':>12}{'known':>10}{'doubling':>10}{'ratio':>7}{'its bound':>11}{'order':>10}")
    rows = []
    for horizon in HORIZONS:
        runs = [
            eq.simulate(game, horizon, learner, DELAY, REPLICAS, rng=0)
            for learner in (known, Doubling(known))
        ]
        order = math.sqrt((actions * horizon + runs[0].feedback.total_delay[0]) * math.log(actions))
        bound = eq.theory.regret_bound(game, horizon, Doubling(known), DELAY).regret
        rows.append((*(run.by_replica.regret[:, 0] for run in runs), bound, order))
        tuned, doubled = (run.regret[0] for run in runs)
        print(
            f"{horizon:12,}{tuned:10,.0f}{doubled:10,.0f}{doubled / tuned:7.2f}{bound:11,.0f}{order:10,.0f}"
        )
    tuned, doubled, bounds, orders = map(np.array, zip(*rows, strict=True))
    eq.plots.band(HORIZONS, tuned, ax, style="C0o-", label="known T and D")
    eq.plots.band(HORIZONS, doubled, ax, style="C1s-", label="doubling")
    ax.loglog(HORIZONS, bounds, "C1--", linewidth=1, label="doubling: proven bound")
    ax.loglog(HORIZONS, orders * tuned[-1].mean() / order, "k:", label=r"$\sqrt{(KT + D) \ln K}$, scaled")
    ax.loglog(HORIZONS, HORIZONS * game.gaps.mean(), color="silver", label="uniform play", zorder=0)
    ax.set(xlabel="horizon T", ylabel="regret", title=f"EXP3, {name}, delays $t^{{1/4}}$")
    ax.legend(**BELOW)

# An epoch is a box: it ends when the count of rounds or of delay leaves it.
for ax, delay in zip(diagrams, (1, 100), strict=True):
    epochs = Doubling(Exp3()).epochs(actions, 4096, delay)
    starts = [epoch.start for epoch in epochs]
    print(f"With delay {delay}, restarts fall in rounds", *starts)
    for epoch in epochs:
        sides = [epoch.start, epoch.horizon], epoch.delay_so_far, epoch.total_delay
        box = ax.fill_between(*sides, color="C2", alpha=0.25)
    (path,) = ax.loglog(starts, [epoch.delay_so_far for epoch in epochs], "o-", color="black", base=2)
    ax.set(xlabel="round", ylabel="delay counted so far", title=f"Epochs under delay {delay}")
    ax.set(xlim=(0.7, 2**20), ylim=(0.7, 2**20))
    ax.legend([path, box], ["restarts", "an epoch, up to its guesses of T and D"], **BELOW)
figure.suptitle(f"The doubling trick. Regrets are the mean and middle 80% of {REPLICAS} replicas")
figure.savefig("doubling.png", dpi=150)
