"""Table 2 of Bistritz et al.: self-play under delays that grow like t^(1/4), t^(3/4), t and t ln t.

The proven steps converge in all four, but only in the limit. At a horizon that a computer can reach they
make no visible progress under the faster delays, and FKM's wide probes even add to the gap. The default
learners have no proof. They make progress in all four, though little under the fastest delays.

Saves delay_regimes.png. Pass --quick for a short run.
"""

import sys

import numpy as np
from matplotlib import pyplot

import eqlearn as eq
from eqlearn import theory
from eqlearn.learners import Exp3, Fkm

ROUNDS = 300 if "--quick" in sys.argv else 1_000_000

regimes = {
    "t^(1/4)": eq.delays.Power(1 / 4),
    "t^(3/4)": eq.delays.Power(3 / 4),
    "t": eq.delays.Linear(),
    "t ln t": eq.delays.LogLinear(),
}
matrix = eq.FiniteGame.zero_sum([[-1, 0], [-0.2, -0.4]])
saddle = eq.SaddleGame.quadratic([[1]], [[1]], [[1]], [0.8], [0.2], [eq.sets.Box([-1], [1])] * 2)
# The game, where play starts, the learner, its lemma, and the most that a payoff changes per unit moved.
cases = {
    "EXP3": (matrix, np.full((2, 2), 0.5), Exp3, theory.exp3_conditions, None),
    "FKM": (saddle, np.zeros((2, 1)), Fkm, theory.fkm_conditions, 2.8),
}

figure, axes = pyplot.subplots(2, 4, figsize=(13, 6.5), sharex=True, sharey=True, layout="constrained")
for row, (name, (game, start, kind, conditions, lipschitz)) in zip(axes, cases.items(), strict=True):
    first_gap = eq.nash_gap(game, start).value
    print(f"\n{name}: gaps after {ROUNDS:,} rounds, as multiples of the Nash gap at the start")
    print(f"{'delays':8} {'proven order of the gap':28} {'bound':>7} {'proven':>7} {'default':>7}")
    for ax, (growth, delays) in zip(row, regimes.items(), strict=True):
        learners, gaps = {"proven step": kind.table2(growth), "default learner": None}, []
        for label, learner in learners.items():
            history = eq.simulate(game, ROUNDS, learner, delays, replicas=8, rng=0).history
            ax.loglog(history.rounds, history.cce_gap.mean / first_gap, label=label)
            gaps.append(history.cce_gap.mean[-1] / first_gap)
        bound = theory.regret_bound(game, ROUNDS, kind.table2(growth), delays, lipschitz=lipschitz)
        order = conditions(theory.step_schedule(delays), delays).gap
        remarks = ["vacuous bound"] * bound.vacuous + ["proven step makes no visible progress"] * bool(
            gaps[0] > 0.75
        )
        numbers = " ".join(f"{value:7.3f}" for value in [bound.discounted_regret / first_gap, *gaps])
        print(f"{growth:8} {order!s:28} {numbers}  {', '.join(remarks)}")
        ax.axhline(1, color="grey", linestyle=":", label="the starting point")
        ax.set_title(f"{name}, delays {growth}")
    row[0].set_ylabel("CCE gap / gap at the start")
axes[0, 0].legend(frameon=False)
figure.supxlabel("round")
figure.savefig("delay_regimes.png")
