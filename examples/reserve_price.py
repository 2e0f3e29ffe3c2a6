"""A seller's revenue against its reserve price, from the worst certified CCE to the best.

Two bidders each value the prize at 1, on average. They learn its worth only after they have bid.
Pass --quick for a short run.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import eqlearn as eq

QUICK = "--quick" in sys.argv
BIDS = np.linspace(0, 1, 6 if QUICK else 11)
RESERVES = BIDS[[0, 3]] if QUICK else BIDS[:-1]
EPSILON = 0.05 if QUICK else 0.01


def revenue_range(reserve):
    def profits(actions, rng):
        """The highest bid wins and is paid, if it meets the reserve."""
        bids, worth = BIDS[actions], rng.uniform(0.9, 1.1, actions.shape)
        winners = (bids == bids.max(axis=1, keepdims=True)) & (bids >= reserve)
        return winners / winners.sum(axis=1, keepdims=True).clip(1) * (worth - bids)

    def revenue(actions):
        highest = BIDS[actions].max(axis=1)
        return highest * (highest >= reserve)

    game = eq.SimulatorGame(profits, [len(BIDS)] * 2, bounds=(-0.1, 1.1), vectorized=True)
    return eq.equilibrium_range(game, revenue, epsilon=EPSILON, rng=0)


ranges = [revenue_range(reserve) for reserve in RESERVES]
for reserve, found in zip(RESERVES, ranges, strict=True):
    print(f"Reserve {reserve:.1f}: revenue {found.low:.3f} to {found.high:.3f}, certified={found.certified}")

lows, highs = np.array([[found.low, found.high] for found in ranges]).T
figure, axes = plt.subplots()
axes.fill_between(RESERVES, lows, highs, alpha=0.15)
axes.plot(RESERVES, highs, "s-", color="C1", label="best CCE found: a bid of the whole worth")
axes.plot(RESERVES, lows, "o-", label="worst CCE found")
axes.set(xlabel="reserve price", ylabel="revenue", title=f"Revenue over CCEs, certified to {EPSILON}")
axes.legend(loc="lower right")
figure.savefig("reserve_price.png")
print("Wrote reserve_price.png")
