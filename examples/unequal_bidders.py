"""How should you bid against a richer rival? eqlearn sees only a simulator, and finds what theory predicts.

In this first-price auction each bidder knows only its own value: up to 50 dollars for Weak, and up to 100 for
Strong. Both bid below their values, and at the same value Weak bids more.

Saves unequal_bidders.png.
"""

import numpy as np

import eqlearn as eq

VALUES = np.arange(2.5, 100, 5)  # Type t values the item at VALUES[t]. Weak has only the first ten types.


def profits(bids, types, rng):
    wins = bids == bids.max(axis=1, keepdims=True)
    return wins / wins.sum(axis=1, keepdims=True) * (VALUES[types] - bids)


def textbook_bids(values, highest, rivals_highest):
    """The equilibrium when values are uniform and bids can be any number."""
    bend = 1 / highest**2 - 1 / rivals_highest**2
    return values / (1 + np.sqrt(1 - bend * values**2))


game = eq.BayesianGame(
    profits,
    actions=[40, 40],
    types=[10, 20],
    bounds=(-40, 100),
    vectorized=True,
    player_labels=["Weak", "Strong"],
    type_labels=[VALUES[:10], VALUES],
)
result = eq.approximate_nash(game, epsilon=0.5, confidence=0.95, rng=0)

weak, strong = (strategy @ np.arange(40) for strategy in result.strategies)
weak_theory, strong_theory = textbook_bids(VALUES[:10], 50, 100), textbook_bids(VALUES, 100, 50)
print("A first-price auction. Weak's value is up to $50, and Strong's up to $100.\n")
print("value   Weak bids (theory)   Strong bids (theory)")
for row in range(1, len(VALUES), 2):
    weak_bid = f"{weak[row]:.1f} ({weak_theory[row]:4.1f})" if row < len(weak) else ""
    print(f"{VALUES[row]:5.1f} {weak_bid:>20} {strong[row]:15.1f} ({strong_theory[row]:4.1f})")
print(f"\nWeak earns ${result.payoffs[0]:.2f} an auction, and Strong ${result.payoffs[1]:.2f}.")
print(f"After {result.queries:,} simulated auctions, with 95% confidence:")
print(f"what they could gain by bidding otherwise adds up to at most ${result.gap_bound:.2f}.")

ax = eq.plots.actions_by_type(game, result)
ax.plot(VALUES[:10], weak_theory, "k:", VALUES, strong_theory, "k:")
ax.set(xlabel="value ($)", ylabel="bid ($)", title="Bids learned from a simulator, and theory (dotted)")
ax.figure.set_size_inches(6.4, 3.2)
ax.figure.savefig("unequal_bidders.png", dpi=110)
print("The picture is in unequal_bidders.png")
