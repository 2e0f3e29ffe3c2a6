"""Table 2 of Bistritz et al.: self-play under delays that grow like t^(1/4), t^(3/4), t and t ln t.

The proven steps converge in all four, but only in the limit. At a horizon that a computer can reach they
make no visible progress under the faster delays, and FKM's wide probes even add to the gap. The default
learners have no proof. They make progress in all four, though little under the fastest delays.

The steps are the table's, held below EXP3's limit. FKM's radius is not the table's: see docs/departures.md.

Saves delay_regimes.png. Pass --quick for a short run.
"""

import sys

import numpy as np
from matplotlib import pyplot

import eqlearn as eq
from eqlearn import theory
from eqlearn.learners import Exp3, Fkm

ROUNDS, REPLICAS = (300, 2) if "--quick" in sys.argv else (1_000_000, 8)

regimes = {
    "t^(1/4)": (eq.delays.Power(1 / 4), "t^{1/4}"),
    "t^(3/4)": (eq.delays.Power(3 / 4), "t^{3/4}"),
    "t": (eq.delays.Linear(), "t"),
    "t ln t": (eq.delays.LogLinear(), r"t \ln t"),
}
matrix = eq.FiniteGame.zero_sum([[-1, 0], [-0.2, -0.4]])
saddle = eq.SaddleGame.quadratic([[1]], [[1]], [[1]], [0.8], [0.2], [eq.sets.Box([-1], [1])] * 2)
# The game, where play starts, the learner, its lemma, and the most that a payoff changes per unit moved.
cases = {
    ("Matrix game", "EXP3"): (matrix, np.full((2, 2), 0.5), Exp3, theory.exp3_conditions, None),
    ("Saddle game", "FKM"): (saddle, np.zeros((2, 1)), Fkm, theory.fkm_conditions, 2.8),
}
late = np.geomspace(ROUNDS ** (2 / 3), ROUNDS)

figure, axes = pyplot.subplots(2, 4, figsize=(14, 6.5), sharex=True, sharey="row", layout="constrained")
for row, ((title, name), (game, start, kind, conditions, lipschitz)) in zip(axes, cases.items(), strict=True):
    first_gap = eq.nash_gap(game, start).value
    print(f"\n{title}: gaps after {ROUNDS:,} rounds, as multiples of the Nash gap at the start")
    print(f"{'delays':8} {'proven order of the gap':28} {'bound':>7} {name:>7} {'default':>7}")
    for ax, (growth, (delays, formula)) in zip(row, regimes.items(), strict=True):
        learners, gaps = {f"{name}, proven step": kind.table2(growth), "default learner, no proof": None}, []
        for label, learner in learners.items():
            history = eq.simulate(game, ROUNDS, learner, delays, REPLICAS, rng=0, by_replica=True).history
            eq.plots.band(history.rounds, history.by_replica.cce_gap / first_gap, ax, label=label)
            gaps.append(history.cce_gap.mean[-1] / first_gap)
        bound = theory.regret_bound(game, ROUNDS, kind.table2(growth), delays, lipschitz=lipschitz)
        order = conditions(theory.step_schedule(delays), delays).gap
        numbers = " ".join(f"{value:7.3f}" for value in [bound.discounted_regret / first_gap, *gaps])
        print(f"{growth:8} {order!s:28} {numbers}  {'vacuous bound' * bound.vacuous}")
        ax.loglog(late, gaps[0] * order.at(late) / order.at(ROUNDS), "k:", label=f"{name}'s order, scaled")
        ax.axhline(1, color="grey", linewidth=0.6, label="the starting point")
        ax.set_title(f"{title}, $d_t = {formula}$")
    row[0].set_ylabel("CCE gap / gap at the start")
    row[-1].legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
figure.supxlabel("round t", fontsize="medium")
figure.suptitle(f"Self-play under growing delays. Mean and middle 80% of {REPLICAS} replicas")
figure.savefig("delay_regimes.png", dpi=150)
