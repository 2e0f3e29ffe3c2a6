"""Sealed-bid auctions. Action k bids k / bids, and bidders who tie share the item."""

from functools import partial
from typing import Any

import numpy as np

from eqlearn.catalog.building import number, numbered, sizes, tabulated
from eqlearn.catalog.payments import PaymentRule, every_bid, item_shares, next_bid, own_bid
from eqlearn.core.arrays import Floats, Integers
from eqlearn.games.finite import FiniteGame
from eqlearn.games.simulator import SimulatorGame


def first_price_auction(players: int = 3, bids: int = 10) -> FiniteGame:
    """The highest bidder wins and pays its bid. Values run from 0.5 to 0.9.

    Parameters
    ----------
    players
        The number of players.
    bids
        The number of bids. Action k bids k / `bids`.

    Returns
    -------
    FiniteGame
    """
    return tabulated(_auction(own_bid, players, bids, (0.5, 0.9), 0, "First-price auction"))


def second_price_auction(players: int = 3, bids: int = 10) -> FiniteGame:
    """The highest bidder wins and pays the next bid. Values run from 0.5 to 0.9.

    Parameters
    ----------
    players
        The number of players.
    bids
        The number of bids. Action k bids k / `bids`.

    Returns
    -------
    FiniteGame
    """
    return tabulated(_auction(next_bid, players, bids, (0.5, 0.9), 0, "Second-price auction"))


def noisy_auction(players: int = 8, bids: int = 10, spread: float = 0.1) -> SimulatorGame:
    """Simulator: a first-price auction whose values move by up to `spread`, after the bids are made.

    Parameters
    ----------
    players
        The number of players.
    bids
        The number of bids. Action k bids k / `bids`.
    spread
        How far a value may lie from the bidder's usual one.

    Returns
    -------
    SimulatorGame
    """
    noise = number(spread, "spread", 0, 0.5)
    return _auction(own_bid, players, bids, (0.5, 0.9), noise, "First-price auction with noisy values")


def all_pay_auction(players: int = 20, bids: int = 10) -> SimulatorGame:
    """Deterministic simulator: the highest bidder wins, and all pay. Values run from 0.6 to 1.

    Parameters
    ----------
    players
        The number of players.
    bids
        The number of bids. Action k bids k / `bids`.

    Returns
    -------
    SimulatorGame
    """
    return _auction(every_bid, players, bids, (0.6, 1), 0, "All-pay auction")


def _auction(
    rule: PaymentRule, players: int, bids: int, worth: tuple[float, float], spread: float, title: str
) -> SimulatorGame:
    players, bids = sizes(players, bids, "bids")
    values, levels = np.linspace(*worth, players), np.arange(bids) / bids
    lowest = -levels[-1] if rule is every_bid else min(worth[0] - spread - levels[-1], 0)
    return SimulatorGame(
        partial(_profits, rule, values, levels, spread),
        [bids] * players,
        (lowest, worth[1] + spread),
        vectorized=True,
        deterministic=not spread,
        player_labels=numbered("Bidder", players),
        action_labels=[[f"{level:.6g}" for level in levels]] * players,
        title=title,
    )


def _profits(
    rule: PaymentRule,
    values: Floats,
    levels: Floats,
    spread: float,
    actions: Integers,
    rng: np.random.Generator,
) -> Any:
    bids = levels[actions]
    shares = item_shares(bids)
    if spread:
        values = values + rng.uniform(-spread, spread, bids.shape)
    return shares * values - rule(bids, shares)
