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

ROUNDS = 1000 if "--quick" in sys.argv else 3_000_000
DELAYS = [eq.delays.Power(1 / 4), 20]

shapley = eq.FiniteGame([[[0, 2, 0], [0, 0, 1], [1, 0, 0]], [[0, 0, 1], [1, 0, 0], [0, 2, 0]]])
matrix = np.array([[0, -1, 2], [1, 0, -1], [-3, 1, 0]])
zero_sum = eq.FiniteGame.zero_sum(matrix)
value = eq.solve_zero_sum(zero_sum).value


def first_theorem(learner):
    track = {"CCE gap of the record": eq.cce_gap, "L1 distance to the set of CCE": eq.distance_to_cce}
    history = eq.simulate(shapley, ROUNDS, learner, DELAYS, rng=0, track=track).history
    return history.rounds, {
        "largest discounted regret": history.discounted_regret.mean.max(axis=1),
        **history.tracked,
    }


def second_theorem(learner):
    history = eq.simulate(zero_sum, ROUNDS, learner, DELAYS, rng=0).history
    averages = list(zip(*history.strategies, strict=True))
    return history.rounds, {
        "sum of discounted regrets": history.discounted_regret.mean.sum(axis=1),
        "duality gap of the averages": [eq.duality_gap(zero_sum, pair).value for pair in averages],
        "L1 distance to Nash": [eq.distance_to_nash(zero_sum, pair, "l1").distance for pair in averages],
        "|payoff - value|": [abs(rows @ matrix @ columns - value) for rows, columns in averages],
    }


theorems = {"Theorem 1, general-sum": first_theorem, "Theorem 2, zero-sum": second_theorem}
learners = {"proven EXP3": eq.learners.Exp3.table2("t^(1/4)"), "default learner": None}

figure, axes = pyplot.subplots(2, 2, figsize=(10, 7.5), sharex=True, sharey="row", layout="constrained")
for row, (theorem, measure) in zip(axes, theorems.items(), strict=True):
    for ax, (name, learner) in zip(row, learners.items(), strict=True):
        rounds, curves = measure(learner)
        print(f"\n{theorem}, {name}, after {ROUNDS:,} rounds")
        for (label, curve), style in zip(curves.items(), ["-", "--", ":", "-."], strict=False):
            print(f"  {label:30} {curve[-1]:8.5f}")
            ax.plot(rounds, curve, style, label=label)
        ax.set(title=f"{theorem}: {name}", xscale="log")
        ax.set_yscale("symlog", linthresh=1e-3)
    row[1].legend(frameon=False, loc="upper right")
figure.supxlabel("round")
figure.supylabel("payoff units, or distance")
figure.savefig("ergodic_convergence.png")
