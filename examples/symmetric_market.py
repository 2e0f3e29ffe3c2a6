"""Eight buyers and four sellers each pick a marketplace. Declaring the two roles gives one mix for each.

Pass --quick for a short run.
"""

import sys

import numpy as np

import eqlearn as eq

BUYERS, SELLERS = 8, 4
FEES = {"bazaar": 0.0, "mall": 0.1, "online": 0.2}
RELIABILITY = np.array([0.6, 0.75, 0.9])
EPSILON = 0.15 if "--quick" in sys.argv else 0.02
IS_BUYER = np.arange(BUYERS + SELLERS) < BUYERS


def trades(places, rng):
    """The short side of each marketplace is matched. A trade may fall through, and sellers pay the fee."""
    together = places[:, :, None] == places[:, None]
    rivals = (together & (IS_BUYER[:, None] == IS_BUYER)).sum(axis=2)
    partners = together.sum(axis=2) - rivals
    traded = rng.random(places.shape) < np.minimum(partners / rivals, 1) * RELIABILITY[places]
    return traded * np.where(IS_BUYER, 1, 1 - np.array(list(FEES.values()))[places])


market = eq.SimulatorGame(
    trades,
    [len(FEES)] * (BUYERS + SELLERS),
    vectorized=True,
    batch_size=512,
    player_labels=[f"buyer {n + 1}" for n in range(BUYERS)] + [f"seller {n + 1}" for n in range(SELLERS)],
    action_labels=[list(FEES)] * (BUYERS + SELLERS),
    roles=["buyer"] * BUYERS + ["seller"] * SELLERS,
)
found = eq.approximate_nash(market, EPSILON, rng=0)

for role, player in ("buyer", 0), ("seller", BUYERS):
    mix = ", ".join(
        f"{place} {share:.0%}" for place, share in zip(FEES, found.strategies[player], strict=True)
    )
    print(f"A {role} picks {mix}, and gets about {found.payoffs[player]:.2f}.")
print(f"One buyer and one seller gain at most {found.gap_bound:.3f} between them, with 95% confidence.")
print(f"That took {found.queries:,} queries, in a game of {market.profile_count:,} profiles.")
eq.plots.deviations(found).figure.savefig("symmetric_market.png")
