"""Propositions 1 and 2 of Bistritz et al.: regret can be linear while discounted regret vanishes.

Round t is heard of in round 2 t, and losses are 0 until half time. So only zeros arrive and the learner never
moves. Its regret in the second half is linear in T, but those rounds have a vanishing share q of the weight.
That share falls only like 1 / (ln T ln ln T).

Saves linear_regret.png. Pass --quick for a short run.
"""

import sys

import numpy as np
from matplotlib import pyplot

import eqlearn as eq
from eqlearn.learners import Exp3, Fkm

HORIZONS = [10, 100] if "--quick" in sys.argv else [10**2, 10**3, 10**4, 10**5]
ARMS, DELTA, REPLICAS, TARGET = 4, 0.5, 16, np.sqrt([0.5, 0.5])

step = eq.theory.step_schedule(eq.delays.Linear(), capped=False)


def fkm_run(rounds):
    def loss(t, points):
        return (t > rounds / 2) * ((points - TARGET) ** 2).sum(axis=1) / 9

    game = eq.Adversary.convex(loss, eq.sets.Ball([0, 0], 1), (0, 1), vectorized=True)
    return eq.simulate(game, rounds, Fkm(step, DELTA, baseline=False), eq.delays.Linear(), REPLICAS, rng=0)


def exp3_run(rounds):
    losses = np.zeros((rounds, ARMS))
    losses[rounds // 2 :, 1:] = 1
    return eq.simulate(eq.Adversary(losses), rounds, Exp3(step), eq.delays.Linear(), REPLICAS, rng=0)


def late_share(rounds):
    t = np.arange(1, rounds + 1)
    return np.average(t > rounds / 2, weights=1 / (t * np.log(t + 1)))


# The run, and the expected regret of one round in the second half.
cases = {"Proposition 1: FKM": (fkm_run, (1 + DELTA**2) / 9), "Proposition 2: EXP3": (exp3_run, 1 - 1 / ARMS)}

figure, axes = pyplot.subplots(1, 2, figsize=(10, 4.5), sharey=True, layout="constrained")
for ax, (name, (play, late_regret)) in zip(axes, cases.items(), strict=True):
    runs = [play(rounds).by_replica for rounds in HORIZONS]
    plain = np.array([run.regret[:, 0] / rounds for run, rounds in zip(runs, HORIZONS, strict=True)])
    discounted = np.array([run.discounted_regret[:, 0] for run in runs])
    exact = late_regret * np.array([[1 / 2, late_share(rounds)] for rounds in HORIZONS])
    print(f"\n{name}\n{'T':>8} {'regret / T':>11} {'exact':>9} {'discounted':>11} {'exact':>9}")
    for row, rounds in enumerate(HORIZONS):
        means = plain[row].mean(), discounted[row].mean()
        print(f"{rounds:8,} {means[0]:11.5f} {exact[row, 0]:9.5f} {means[1]:11.5f} {exact[row, 1]:9.5f}")
    eq.plots.band(HORIZONS, plain, ax, style="o", label="regret / T")
    eq.plots.band(HORIZONS, discounted, ax, style="s", label="discounted regret")
    ax.loglog(HORIZONS, exact, "k:", linewidth=1, label=["exact expectation", None])
    ax.set(title=name, xlabel="horizon T")
axes[0].set_ylabel("loss per round")
figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
figure.suptitle(f"Linear regret, but falling discounted regret. Mean and middle 80% of {REPLICAS} replicas")
figure.savefig("linear_regret.png", dpi=150)
