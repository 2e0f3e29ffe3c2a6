"""A certified equilibrium of a noisy auction with 100 million profiles, and an independent check of it.

Saves certified_auction.png. Pass --quick for a short run.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import eqlearn as eq

BIDDERS, BIDS = 8, np.arange(10) / 10
EPSILON = 0.1 if "--quick" in sys.argv else 0.01
USUAL_VALUES = np.linspace(0.5, 0.9, BIDDERS)


def profits(actions, rng):
    """The highest bid wins and is paid. Values are drawn after the bids, so nobody knows its own."""
    values, bids = USUAL_VALUES + rng.uniform(-0.1, 0.1, actions.shape), BIDS[actions]
    highest = bids == bids.max(axis=1, keepdims=True)
    return highest / highest.sum(axis=1, keepdims=True) * (values - bids)


names = {
    "player_labels": [f"Value {value:.2f}" for value in USUAL_VALUES],
    "action_labels": [[f"bid {bid}" for bid in BIDS]] * BIDDERS,
}
game = eq.SimulatorGame(profits, [len(BIDS)] * BIDDERS, bounds=(-0.5, 1), vectorized=True, **names)
result = eq.approximate_cce(game, EPSILON, confidence=0.95, rng=0)
print(f"After {result.queries:,} queries, no bidder gains more than {result.gap_bound:.4f} (95% confidence).")
winning_bids = BIDS[result.distribution.profiles].max(axis=1)
print(f"The seller earns {result.distribution.weights @ winning_bids:.3f} on average.")

# Any distribution, or one mixed strategy for each player, can be checked on its own.
at_random = [np.full(len(BIDS), 1 / len(BIDS))] * BIDDERS
plays = {"Bidding at random": at_random, "The result, checked again": result.distribution}
figure, panels = plt.subplots(1, 2, figsize=(10, 4), sharex=True, layout="constrained")
for axes, (name, play) in zip(panels, plays.items(), strict=True):
    check = eq.certify(game, play, max_queries=4 * result.queries, rng=1)
    print(f"{name}: {check}")
    eq.plots.deviations(check, axes).set(title=name, xlim=(-0.01, 0.05))
    axes.axvline(EPSILON, color="grey", linestyle="--")
figure.suptitle("The best deviations, with 95% bounds. The dashed line is the target.")
figure.savefig("certified_auction.png")
