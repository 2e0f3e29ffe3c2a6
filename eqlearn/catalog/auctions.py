"""Sealed-bid auctions. Action k bids k / bids, and bidders who tie share the item."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from eqlearn.catalog.building import number, numbered, sizes, tabulated
from eqlearn.core.arrays import Floats, Integers
from eqlearn.games.finite import FiniteGame
from eqlearn.games.simulator import SimulatorGame

_Rule = Callable[[Floats, Floats], Any]
"""What each bidder pays, from the bids and from its share of the item."""


def first_price_auction(players: int = 3, bids: int = 10) -> FiniteGame:
    """The highest bidder wins and pays its bid. Values run from 0.5 to 0.9."""
    return tabulated(_auction(_own_bid, players, bids, (0.5, 0.9), 0, "First-price auction"))


def second_price_auction(players: int = 3, bids: int = 10) -> FiniteGame:
    """The highest bidder wins and pays the next bid. Values run from 0.5 to 0.9."""
    return tabulated(_auction(_next_bid, players, bids, (0.5, 0.9), 0, "Second-price auction"))


def noisy_auction(players: int = 8, bids: int = 10, spread: float = 0.1) -> SimulatorGame:
    """Simulator: a first-price auction in which values move by up to `spread` from play to play."""
    noise = number(spread, "spread", 0, 0.5)
    return _auction(_own_bid, players, bids, (0.5, 0.9), noise, "First-price auction with noisy values")


def all_pay_auction(players: int = 20, bids: int = 10) -> SimulatorGame:
    """Deterministic simulator: the highest bidder wins, and all pay. Values run from 0.6 to 1."""
    return _auction(_all_pay, players, bids, (0.6, 1), 0, "All-pay auction")


def _auction(
    rule: _Rule, players: int, bids: int, worth: tuple[float, float], spread: float, title: str
) -> SimulatorGame:
    players, bids = sizes(players, bids, "bids")
    values, levels = np.linspace(*worth, players), np.arange(bids) / bids
    lowest = -levels[-1] if rule is _all_pay else min(worth[0] - spread - levels[-1], 0)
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
    rule: _Rule, values: Floats, levels: Floats, spread: float, actions: Integers, rng: np.random.Generator
) -> Any:
    bids = levels[actions]
    highest = bids == bids.max(axis=1, keepdims=True)
    shares = highest / highest.sum(axis=1, keepdims=True)
    if spread:
        values = values + rng.uniform(-spread, spread, bids.shape)
    return shares * values - rule(bids, shares)


def _own_bid(bids: Floats, shares: Floats) -> Floats:
    return shares * bids


def _next_bid(bids: Floats, shares: Floats) -> Floats:
    return shares * np.partition(bids, -2, axis=1)[:, -2:-1]


def _all_pay(bids: Floats, shares: Floats) -> Floats:
    return bids
