"""Table 1 of Bistritz et al.: how regret grows with the horizon T and the total delay D.

Each learner is tuned to T and D, and faces fixed losses with a delay of 1 or of sqrt(T). The exponent is the
slope of log regret against log T over the last two horizons.

Saves regret_exponents.png. Pass --quick for a short run.
"""

import sys

import numpy as np
from matplotlib import pyplot

import eqlearn as eq
from eqlearn.learners import Exp3, Fkm, GradientDescent, Hedge
from eqlearn.learners.schedules import Tuned

HORIZONS = np.array([100, 400] if "--quick" in sys.argv else [10**3, 10**4, 10**5, 10**6])

arms = eq.Adversary(np.tile([0.2, 0.8, 0.8], (HORIZONS[-1], 1)))
disc = eq.ConvexGame.quadratic([np.zeros((2, 2))], [[1, 0]], [eq.sets.Ball([0, 0], 1)])
idle_regret = {arms: 0.4, disc: 1.0}  # In each round, of uniform play and of the centre.
# The game, the learner, and the exponents of its bound when D = T and when D = T^(3/2).
cases = {
    "Hedge: sqrt(D)": (arms, Hedge(), (1 / 2, 3 / 4)),
    "gradient descent: sqrt(D)": (disc, GradientDescent.proven(gradient_bound=1 / 2), (1 / 2, 3 / 4)),
    "EXP3: sqrt(K T + D)": (arms, Exp3(Tuned(), implicit_exploration=False), (1 / 2, 3 / 4)),
    "EXP3, the proof's constant": (arms, Exp3.proven(implicit_exploration=False), (1 / 2, 3 / 4)),
    "FKM: T^(3/4) + (T D)^(1/3)": (disc, Fkm.proven(), (3 / 4, 5 / 6)),
}

figure, axes = pyplot.subplots(1, 2, figsize=(11, 5), sharey=True, layout="constrained")
for column, (title, delay_power) in enumerate({"delay 1": 0, "delay sqrt(T)": 1 / 2}.items()):
    print(f"\n{title:28} exponent  bound's  regret, as a share of never learning")
    for name, (game, learner, exponents) in cases.items():
        regrets = [
            eq.simulate(game, rounds, learner, round(rounds**delay_power), replicas=8, rng=0).regret[0]
            for rounds in HORIZONS
        ]
        slope = np.log(regrets[-1] / regrets[-2]) / np.log(HORIZONS[-1] / HORIZONS[-2])
        share = regrets[-1] / HORIZONS[-1] / idle_regret[game]
        remark = "  (too slow to show its rate yet)" if slope > exponents[column] + 0.05 else ""
        print(f"{name:28} {slope:8.2f} {exponents[column]:8.2f}  {share:7.2%}{remark}")
        (line,) = axes[column].loglog(HORIZONS, regrets, "o-", label=name)
        reference = regrets[-1] * (HORIZONS / HORIZONS[-1]) ** exponents[column]
        axes[column].loglog(HORIZONS, reference, ":", color=line.get_color())
    axes[column].set(title=f"{title} (dotted: the bound's slope)", xlabel="horizon T")
axes[0].set_ylabel("regret")
axes[0].legend(frameon=False)
figure.savefig("regret_exponents.png")
