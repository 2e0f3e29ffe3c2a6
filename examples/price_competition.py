"""Two shops set prices, and each day one buyer may or may not buy from each.

With linear demand, profit is concave in a shop's own price, and the equilibrium is certified over all prices.
With logit demand it is not, so the shops pick from a grid. Saves price_competition.html.
Pass --quick for a short run.
"""

import sys

import numpy as np

import eqlearn as eq

EPSILON = 0.02 if "--quick" in sys.argv else 0.002
SHOPS = ["North", "South"]


def linear_sales(points, rng):
    prices = np.hstack(points)
    return prices * (rng.random(prices.shape) < 0.6 - prices + 0.3 * prices[:, ::-1])


def logit_sales(points, rng):
    prices = np.hstack(points)
    appeal = np.exp(3 - 8 * prices)
    return prices * (rng.random(prices.shape) < appeal / (1 + appeal.sum(axis=1, keepdims=True)))


def market(sales, prices):
    # Each row is another day with buyers of its own, which is what batch_size promises.
    return eq.ConvexGame(
        sales, [prices] * 2, (0, prices.high[0]), vectorized=True, batch_size=4096, player_labels=SHOPS
    )


linear = market(linear_sales, eq.sets.Box(0.25, 0.6))
found = eq.approximate_cce(linear, EPSILON, rng=0)
print(found, found.to_frame(), "The Nash price is 0.353.", sep="\n")
print("A shop that faces a price of 0.42:", eq.best_response(linear, 0, [0.42, 0.42]))
eq.save_report(linear, found, "price_competition.html")

grid = market(logit_sales, eq.sets.Box(0, 1)).on_grid(11)
on_grid = eq.approximate_cce(grid, 5 * EPSILON, rng=0)
print(on_grid, on_grid.to_frame().head(3), sep="\n")
ax = eq.plots.joint_distribution(grid, on_grid)
ax.set_title("Logit demand: a CCE on a grid of prices")
ax.figure.savefig("price_competition.png")
