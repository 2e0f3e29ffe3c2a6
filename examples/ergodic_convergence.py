"""Theorems 1 and 2 of Bistritz et al.: without discounted regret, weighted averages of play converge.

Theorem 1: the record of play approaches the set of CCE. Its gap is the largest discounted regret, or 0.
Theorem 2: in a zero-sum game the players' averages approach Nash, and their payoff the value, with
|payoff - value| <= duality gap <= the sum of the discounted regrets. In a matrix game the last two are equal.

Saves ergodic_convergence.png. Pass --quick for a short run.
"""

import sys

import numpy as np
from matplotlib import pyplot

import eqlearn as eq

ROUNDS, REPLICAS = (100, 2) if "--quick" in sys.argv else (3_000_000, 8)
DELAYS = [eq.delays.Power(1 / 4), 20]

shapley = eq.FiniteGame([[[0, 2, 0], [0, 0, 1], [1, 0, 0]], [[0, 0, 1], [1, 0, 0], [0, 2, 0]]])
matrix = np.array([[0, -1, 2], [1, 0, -1], [-3, 1, 0]])
zero_sum = eq.FiniteGame.zero_sum(matrix)
value = eq.solve_zero_sum(zero_sum).value


def play(game, learner, track):
    return eq.simulate(game, ROUNDS, learner, DELAYS, REPLICAS, rng=0, track=track, by_replica=True).history


def first_theorem(learner):
    history = play(shapley, learner, {"L1 distance to the set of CCE": eq.distance_to_cce})
    replicas = history.by_replica
    return history.rounds, {"CCE gap (largest discounted regret)": replicas.cce_gap, **replicas.tracked}


def distance_to_nash(game, record):
    return eq.distance_to_nash(game, record.marginals(), "l1").distance


def second_theorem(learner):
    history = play(zero_sum, learner, {"L1 distance to Nash": distance_to_nash})
    replicas = history.by_replica
    rows, columns = replicas.strategies
    return history.rounds, {
        "duality gap (sum of discounted regrets)": replicas.discounted_regret.sum(axis=-1),
        **replicas.tracked,
        "|payoff - value|": abs((rows @ matrix * columns).sum(axis=-1) - value),
    }


theorems = {"Theorem 1, general-sum game": first_theorem, "Theorem 2, zero-sum game": second_theorem}
learners = {"EXP3, proven step": eq.learners.Exp3.table2("t^(1/4)"), "default learner, no proof": None}
order = eq.theory.exp3_conditions(eq.theory.step_schedule(DELAYS[0]), DELAYS[0]).gap

figure, axes = pyplot.subplots(2, 2, figsize=(12.5, 7.5), sharex=True, sharey="row", layout="constrained")
for row, (theorem, measure) in zip(axes, theorems.items(), strict=True):
    for ax, (name, learner) in zip(row, learners.items(), strict=True):
        rounds, curves = measure(learner)
        print(f"\n{theorem}, {name}: mean and standard deviation after {ROUNDS:,} rounds")
        for label, curve in curves.items():
            print(f"  {label:40} {curve[-1].mean():8.5f} {curve[-1].std():8.5f}")
            eq.plots.band(rounds, curve, ax, label=label)
        if learner:
            late = rounds >= ROUNDS**0.6
            gaps, slope = next(iter(curves.values()))[late].mean(axis=1), order.at(rounds[late])
            ax.plot(
                rounds[late],
                slope * (gaps / slope).max(),
                "k:",
                label=r"proven order $t^{-3/8} \ln t$, scaled",
            )
        ax.set(title=f"{theorem}: {name}", xscale="log")
        ax.title.set_fontsize("medium")
        ax.set_yscale("symlog", linthresh=1e-3, linscale=0.4)
    row[0].set(ylabel="payoff units, or distance\n(linear below 0.001)", ylim=(-2e-4, 6))
    row[1].legend(*row[0].get_legend_handles_labels(), loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
figure.supxlabel("round t", fontsize="medium")
figure.suptitle(f"Self-play under delays of $t^{{1/4}}$ and 20. Mean and middle 80% of {REPLICAS} replicas")
figure.savefig("ergodic_convergence.png", dpi=150)
