"""A certified equilibrium of a noisy auction with 100 million profiles, and an independent check of it.

Pass --quick for a short run.
"""

import sys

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


game = eq.SimulatorGame(profits, [len(BIDS)] * BIDDERS, bounds=(-0.5, 1), vectorized=True)
result = eq.approximate_cce(game, EPSILON, confidence=0.95, rng=0)
print(f"After {result.queries:,} queries, no bidder gains more than {result.gap_bound:.4f} (95% confidence).")
winning_bids = BIDS[result.distribution.profiles].max(axis=1)
print(f"The seller earns {result.distribution.weights @ winning_bids:.3f} on average.")

# Any distribution, or one mixed strategy for each player, can be checked on its own.
print("The result, checked again:", eq.certify(game, result.distribution, max_queries=result.queries, rng=1))
at_random = [np.full(len(BIDS), 1 / len(BIDS))] * BIDDERS
print("Bidding at random:        ", eq.certify(game, at_random, max_queries=result.queries, rng=1))
eq.plots.strategies(game, result).figure.savefig("certified_auction.png")
