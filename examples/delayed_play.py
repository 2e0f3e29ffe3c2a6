"""Longer delays slow bandit learners down, but their record of play still approaches a CCE.

Saves delayed_play.png. Pass --quick for a short run.
"""

import sys

import numpy as np
from matplotlib import pyplot

import eqlearn as eq

ROUNDS = 2000 if "--quick" in sys.argv else 1_000_000

game = eq.FiniteGame.zero_sum(
    np.array([[0, -1, 2], [1, 0, -1], [-2, 1, 0]]), title="Biased rock-paper-scissors"
)
delays = {
    "no delay": 1,
    "delays of 1 and 300": [1, 300],
    "heavy-tailed delays": eq.delays.Pareto(0.7),
    "delays like t^(3/4)": eq.delays.Power(0.75),
}

figure, axes = pyplot.subplots(2, 2, figsize=(9, 7), sharex=True, sharey=True, layout="constrained")
for ax, (name, delay) in zip(axes.flat, delays.items(), strict=True):
    run = eq.simulate(game, ROUNDS, delays=delay, replicas=16, rng=0)
    print(f"{name:22} CCE gap {run.history.cce_gap.mean[-1]:.4f}, samples missing {run.feedback.missing}")
    run.plot(ax).set_title(name)
    ax.plot([100, ROUNDS], 5 * np.array([100, ROUNDS]) ** -0.5, "k:", label="slope of $t^{-1/2}$")
    ax.get_legend().remove()
    ax.label_outer()
figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
figure.suptitle(f"{game.title}, default learner. Mean and range of 16 replicas")
figure.savefig("delayed_play.png", dpi=150)
