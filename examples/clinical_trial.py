"""A trial that reports only daily totals: plain UCB settles on a wrong treatment, and phased learners do not.

The best treatment shows its effect nine days late, so plain UCB credits it to whichever is given then.
Saves clinical_trial.png. Pass --quick for a short run.
"""

import sys

from matplotlib import pyplot

import eqlearn as eq

PATIENTS = 20_000 if "--quick" in sys.argv else 50_000

trial = eq.StochasticBandit([0.7, 0.5, 0.5, 0.5, 0.5], arm_labels=list("ABCDE"))
totals = eq.delays.Composite(10, split=["last", "first", "first", "first", "first"])
learners = {
    "plain UCB": eq.learners.PhasedUcb(phase=1),
    "phased UCB": eq.learners.PhasedUcb(),
    "phased elimination": eq.learners.PhasedElimination(),
}

figure, ax = pyplot.subplots(layout="constrained")
for name, learner in learners.items():
    run = eq.simulate(trial, PATIENTS, learner, totals, replicas=20, rng=0)
    print(f"{name:18} gave the best treatment to {run.strategies[0][0]:6.1%}; regret {run.regret[0]:,.0f}")
    ax.plot(run.history.rounds, run.history.regret.mean[:, 0], label=name)
ax.set(xlabel="patients", ylabel="recoveries lost (pseudo-regret)", title="Mean of 20 trials")
ax.legend(frameon=False)
figure.savefig("clinical_trial.png")
