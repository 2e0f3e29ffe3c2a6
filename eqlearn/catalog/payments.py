"""Who wins a sealed-bid auction, and who pays what. Arrays are [auction, bidder]."""

from collections.abc import Callable

import numpy as np

from eqlearn.core.arrays import Floats

PaymentRule = Callable[[Floats, Floats], Floats]
"""What each bidder pays, from the bids and from its share of the item."""


def item_shares(bids: Floats) -> Floats:
    """Divide the item equally among the highest bidders."""
    by_bidder = np.ascontiguousarray(bids.T)  # NumPy is slow to reduce short rows.
    highest = by_bidder == by_bidder.max(axis=0)
    return np.ascontiguousarray((highest / highest.sum(axis=0)).T)


def own_bid(bids: Floats, shares: Floats) -> Floats:
    return shares * bids


def next_bid(bids: Floats, shares: Floats) -> Floats:
    return shares * np.partition(bids, -2, axis=1)[:, -2:-1]


def every_bid(bids: Floats, shares: Floats) -> Floats:
    return bids
