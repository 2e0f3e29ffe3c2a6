"""Auctions in which each bidder knows its own value when it bids.

Values are independent and uniform: type t has the value (t + 1/2) / types. Action k bids k / bids.
"""

from functools import partial

import numpy as np

from eqlearn.catalog.building import MAX_ACTIONS, number, numbered, sizes
from eqlearn.catalog.payments import PaymentRule, every_bid, item_shares, next_bid, own_bid
from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.checks import whole_number
from eqlearn.games.bayesian import BayesianGame


def private_first_price(
    players: int = 2, types: int = 32, bids: int = 64, risk_aversion: float = 0.0
) -> BayesianGame:
    """Bayesian: a first-price auction with private values. A profit x is worth x ** (1 - risk_aversion).

    With a continuum of values and bids, value v bids v (players - 1) / (players - risk_aversion).

    Parameters
    ----------
    players
        The number of players.
    types
        The number of values. Type t has the value (t + 1/2) / `types`.
    bids
        The number of bids. Action k bids k / `bids`.
    risk_aversion
        0 for bidders who are neutral to risk, and below 1.

    Returns
    -------
    BayesianGame
    """
    power = 1 - number(risk_aversion, "risk_aversion", 0, 0.99)
    return _auction(own_bid, players, types, bids, "First-price auction with private values", power)


def private_second_price(players: int = 2, types: int = 32, bids: int = 64) -> BayesianGame:
    """Bayesian: a second-price auction with private values. To bid one's value is a dominant strategy.

    Parameters
    ----------
    players
        The number of players.
    types
        The number of values. Type t has the value (t + 1/2) / `types`.
    bids
        The number of bids. Action k bids k / `bids`.

    Returns
    -------
    BayesianGame
    """
    return _auction(next_bid, players, types, bids, "Second-price auction with private values")


def private_all_pay(players: int = 2, types: int = 32, bids: int = 64) -> BayesianGame:
    """Bayesian: an all-pay auction with private values.

    With a continuum of values and bids, value v bids v ** players (players - 1) / players.

    Parameters
    ----------
    players
        The number of players.
    types
        The number of values. Type t has the value (t + 1/2) / `types`.
    bids
        The number of bids. Action k bids k / `bids`.

    Returns
    -------
    BayesianGame
    """
    return _auction(every_bid, players, types, bids, "All-pay auction with private values")


def _auction(
    rule: PaymentRule, players: int, types: int, bids: int, title: str, power: float = 1
) -> BayesianGame:
    (players, bids), types = sizes(players, bids, "bids"), whole_number(types, "types", most=MAX_ACTIONS)
    values, levels = (np.arange(types) + 0.5) / types, np.arange(bids) / bids
    return BayesianGame(
        partial(_utilities, rule, values, levels, power),
        [bids] * players,
        [types] * players,
        bounds=(-1, 1),
        vectorized=True,
        symmetric=True,
        player_labels=numbered("Bidder", players),
        action_labels=[[f"{level:.6g}" for level in levels]] * players,
        type_labels=[[f"{value:.6g}" for value in values]] * players,
        title=title,
    )


def _utilities(
    rule: PaymentRule,
    values: Floats,
    levels: Floats,
    power: float,
    actions: Integers,
    types: Integers,
    rng: np.random.Generator,
) -> Floats:
    bids = levels[actions]
    shares = item_shares(bids)
    if power == 1:
        return shares * values[types] - rule(bids, shares)
    profits = values[types] - bids  # A tie is a lottery for the whole item.
    return shares * np.copysign(np.abs(profits) ** power, profits)
