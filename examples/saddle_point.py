"""Two players who hear only their own late payoffs find the saddle point of a quadratic game.

The tuning that the theorem covers is shown beside the default. Saves saddle_point.png.
Pass --quick for a short run.
"""

import sys

import numpy as np
from matplotlib import pyplot

import eqlearn as eq

ROUNDS = 1000 if "--quick" in sys.argv else 1_000_000

rng = np.random.default_rng(0)
left, coupling, right = rng.normal(size=(3, 3, 3))
sets = [eq.sets.Box([0, -2, 1], [1, 2, 4]), eq.sets.Ball([0, 0, 0], 2)]
game = eq.SaddleGame.quadratic(left @ left.T, coupling, right @ right.T, *rng.normal(size=(2, 3)), sets)
solution = eq.solve_zero_sum(game)
print(solution)

figure, ax = pyplot.subplots(layout="constrained")
for name, learner in {"default": eq.learners.Fkm(), "proven tuning": eq.learners.Fkm.proven()}.items():
    run = eq.simulate(game, ROUNDS, learner, delays=[eq.delays.Power(0.25), 20], replicas=8, rng=0)
    distances = np.linalg.norm(np.hstack(run.history.strategies) - np.hstack(solution.strategies), axis=1)
    gap = eq.duality_gap(game, run.strategies).value
    print(f"{name:14} distance {distances[-1]:.4f}, duality gap {gap:.4f}")
    ax.loglog(run.history.rounds, distances, label=name)
ax.set(xlabel="round", ylabel="distance of the ergodic average from the saddle point")
ax.set_title("Bandit play under delays approaches the saddle point")
ax.legend(frameon=False)
figure.savefig("saddle_point.png")
