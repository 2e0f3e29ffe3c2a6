"""A first-price auction among eight bidders, whose values are drawn afresh in every play, after the bids.

Each has ten bids to choose from, so there are 100 million profiles: too many for a payoff table.
To model a game of your own, copy this file and change `payoffs` and the description below it.

eqlearn cce games/noisy_auction.py:game
"""

import numpy as np

import eqlearn as eq

BIDS = np.arange(0, 100, 10)  # Action k bids BIDS[k] dollars.
USUAL_VALUES = np.linspace(50, 90, 8)  # What the item is worth to each bidder, on average.
SPREAD = 10  # A value lies up to this far from the usual one.


def payoffs(actions, rng):
    """Each bidder's profit. `actions` and the result have a row for each play and a column for each bidder.

    Draw all randomness from `rng`. eqlearn can then replay the same luck with one bid changed, and learn
    what that change gains from far fewer plays.
    """
    values = USUAL_VALUES + rng.uniform(-SPREAD, SPREAD, actions.shape)
    bids = BIDS[actions]
    highest = bids == bids.max(axis=1, keepdims=True)
    share = highest / highest.sum(axis=1, keepdims=True)  # Tied bidders split the item and its price.
    return share * (values - bids)


game = eq.SimulatorGame(
    payoffs,
    actions=[len(BIDS)] * len(USUAL_VALUES),
    # No profit lies outside these bounds. The certificate rests on that, so every answer is checked.
    bounds=(USUAL_VALUES.min() - SPREAD - BIDS.max(), USUAL_VALUES.max() + SPREAD),
    vectorized=True,  # `payoffs` takes many plays at once.
    player_labels=[f"Bidder {number} (value ${value:.0f})" for number, value in enumerate(USUAL_VALUES, 1)],
    action_labels=[[f"${bid}" for bid in BIDS]] * len(USUAL_VALUES),
    title="First-price auction with noisy values",
)
