"""The doubling trick knows neither the horizon T nor the total delay D, and pays a constant factor for it.

Saves doubling.png: regret beside that of EXP3 tuned to T and D, and the trick's epochs.
Pass --quick for a short run.
"""

import math
import sys

import numpy as np
from matplotlib import pyplot

import eqlearn as eq
from eqlearn.learners import Doubling, Exp3
from eqlearn.learners.schedules import Tuned

HORIZONS = np.geomspace(1e3, 4e3, 2) if "--quick" in sys.argv else np.geomspace(1e4, 1e7, 7)
HORIZONS = HORIZONS.round().astype(int)
DELAY = eq.delays.Power(0.25)

game = eq.FiniteGame([[1, 0, 0]], title="One good action in three")
actions = game.shape[0]
figure, (left, *diagrams) = pyplot.subplots(1, 3, figsize=(15, 5), layout="constrained")

print("Regret under delays t^(1/4). In theory it grows like sqrt((K T + D) ln K), known or not.")
for colour, (name, known) in enumerate({"plain step": Exp3(Tuned()), "proven step": Exp3.proven()}.items()):
    print(f"\n{name}\n{'T':>12}{'known':>10}{'doubling':>10}{'ratio':>7}{'theory':>10}")
    rows = []
    for horizon in HORIZONS:
        runs = [eq.simulate(game, horizon, own, DELAY, replicas=8, rng=0) for own in (known, Doubling(known))]
        order = math.sqrt((actions * horizon + runs[0].feedback.total_delay[0]) * math.log(actions))
        tuned, doubled = (run.regret[0] for run in runs)
        rows.append((tuned, doubled, order))
        print(f"{horizon:12,}{tuned:10,.0f}{doubled:10,.0f}{doubled / tuned:7.2f}{order:10,.0f}")
    tuned, doubled, order = np.transpose(rows)
    left.loglog(HORIZONS, tuned, "o-", color=f"C{colour}", label=f"{name}, known T and D")
    left.loglog(HORIZONS, doubled, "s--", color=f"C{colour}", label=f"{name}, doubling")
left.loglog(HORIZONS, order, ":", color="black", label=r"$\sqrt{(KT + D) \ln K}$")
left.loglog(HORIZONS, HORIZONS * (1 - 1 / actions), color="silver", label="uniform play", zorder=0)
left.set(xlabel="horizon T", ylabel="regret", title=r"Regret under delays $t^{1/4}$")
left.legend()
print("\nWhere a regret is near 2 T / 3, the learner has hardly moved from uniform play.")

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
    ax.legend([path, box], ["restarts", "an epoch, up to its guesses of T and D"], loc="lower right")
figure.savefig("doubling.png")
