"""A classifier is trained against an adversary who reweights its examples, while gradients arrive late.

The average of delayed play is certified at each delay, and compared with a direct search. The bounds use the
cost alone, and so would survive a wrong gradient. Pass --quick for a short run.
"""

import sys

import numpy as np
from matplotlib import pyplot

import eqlearn as eq

FEATURES, EXAMPLES, ROUNDS = (2, 6, 200) if "--quick" in sys.argv else (10, 40, 20_000)
PENALTY = 1.0  # What the adversary pays for leaving equal weights.

rng = np.random.default_rng(0)
data = rng.normal(size=(EXAMPLES, FEATURES)) / np.sqrt(FEATURES)
labels = np.sign(data @ rng.normal(size=FEATURES) + rng.normal(size=EXAMPLES) / 2)
signed = data * labels[:, None]


def cost(model, weights):
    return weights @ np.logaddexp(0, -signed @ model) - PENALTY * ((weights - 1 / EXAMPLES) ** 2).sum()


def gradient(model, weights):
    margins = signed @ model
    in_model = -(weights / (1 + np.exp(margins))) @ signed
    return in_model, np.logaddexp(0, -margins) - 2 * PENALTY * (weights - 1 / EXAMPLES)


sets = [eq.sets.Ball(np.zeros(FEATURES), 3), eq.sets.Simplex(EXAMPLES)]
game = eq.SaddleGame(cost, sets, (-PENALTY, 8), gradient=gradient, player_labels=["Classifier", "Adversary"])

gaps = {}
for delay in 1, 30, 1000:
    run = eq.simulate(game, ROUNDS, eq.learners.GradientDescent(), delays=delay, rng=0)
    gaps[delay] = eq.certify(game, run.strategies, rng=0).upper_per_player.sum()
    print(f"delay {delay:4}: duality gap at most {gaps[delay]:.5f}")

found = eq.approximate_nash(game, 1e-4, rng=0)
print(f"direct search: at most {found.gap_bound:.5f} after {found.queries:,} calls; cost {found.value:.4f}")

figure, ax = pyplot.subplots(layout="constrained")
ax.loglog(gaps.keys(), gaps.values(), "o-")
ax.set(xlabel="delay, in rounds", ylabel="bound on the duality gap", title=f"After {ROUNDS:,} rounds")
figure.savefig("robust_classifier.png")
