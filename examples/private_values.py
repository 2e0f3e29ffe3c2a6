"""Bids learned from an auction as a black box, beside the textbook's. Pass --quick for a short run."""

import sys

import matplotlib.pyplot as plt
import numpy as np

import eqlearn as eq

TYPES, BIDS, EPSILON = (4, 8, 0.05) if "--quick" in sys.argv else (32, 64, 0.003)
values, bids = (np.arange(TYPES) + 0.5) / TYPES, np.arange(BIDS) / BIDS
auctions = {
    "first price, 2 bidders": (eq.catalog.private_first_price(2, TYPES, BIDS), values / 2),
    "first price, 3 bidders": (eq.catalog.private_first_price(3, TYPES, BIDS), values * 2 / 3),
    "all pay, 2 bidders": (eq.catalog.private_all_pay(2, TYPES, BIDS), values**2 / 2),
}
shown = slice(TYPES // 8, None, TYPES // 4)

print(f"{'value':26}{values[shown].round(3)}")
figure, panels = plt.subplots(1, len(auctions), figsize=(11, 4), sharey=True, layout="constrained")
for ax, (name, (game, textbook)) in zip(panels, auctions.items(), strict=True):
    found = eq.approximate_nash(game, EPSILON, rng=0)
    print(f"\n{name}: no bidder gains more than {found.gap_bound:.2g}, after {found.queries:,} queries")
    print(f"{'  learned bid':26}{(found.strategies[0] @ bids)[shown].round(3)}")
    print(f"{'  textbook bid':26}{textbook[shown].round(3)}")
    eq.plots.actions_by_type(game, found, ax).plot(values, textbook, "k--", linewidth=1)
    ax.set(title=name, xlabel="value", ylabel="bid")
    ax.get_legend().remove()

figure.suptitle("Learned bids, with the textbook's dashed")
figure.savefig("private_values.png")
