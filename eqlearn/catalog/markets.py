"""Games in which players crowd a road, a market or a common pot."""

from functools import partial
from typing import Any

import numpy as np

from eqlearn.catalog.building import number, numbered, sizes, tabulated
from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.checks import positive_number, whole_number
from eqlearn.games.convex import ConvexGame
from eqlearn.games.finite import FiniteGame
from eqlearn.games.simulator import SimulatorGame
from eqlearn.sets import Box

_MOST_FIRMS = 200


def congestion(players: int = 4, roads: int = 3) -> FiniteGame:
    """Each driver picks a road, and road k takes k minutes for each car on it.

    Parameters
    ----------
    players
        The number of players.
    roads
        The number of roads.

    Returns
    -------
    FiniteGame
    """
    return tabulated(commute(players, roads, noise=0))


def commute(players: int = 20, roads: int = 10, noise: float = 1) -> SimulatorGame:
    """Simulator: `congestion` at any size, with up to `noise` minutes of bad luck on each trip.

    Parameters
    ----------
    players
        The number of players.
    roads
        The number of roads.
    noise
        With 0, the game is deterministic.

    Returns
    -------
    SimulatorGame
    """
    (players, roads), noise = sizes(players, roads, "roads"), number(noise, "noise", 0)
    return SimulatorGame(
        partial(_trips, roads, noise),
        [roads] * players,
        (-roads * players - noise, -1),
        vectorized=True,
        deterministic=not noise,
        player_labels=numbered("Driver", players),
        action_labels=[numbered("Road", roads)] * players,
        title="Congestion",
    )


def _trips(roads: int, noise: float, chosen: Integers, rng: np.random.Generator) -> Any:
    cells = chosen + roads * np.arange(len(chosen))[:, None]
    minutes = (chosen + 1.0) * np.bincount(cells.ravel())[cells]
    return -(minutes + rng.uniform(0, noise, chosen.shape)) if noise else -minutes


def public_goods(players: int = 4, coins: int = 3, multiplier: float = 2) -> FiniteGame:
    """Each keeps its coins or gives some to a pot, which is multiplied and shared by all.

    Parameters
    ----------
    players
        The number of players.
    coins
        What each player starts with.
    multiplier
        What the pot is multiplied by.

    Returns
    -------
    FiniteGame
    """
    players, actions = sizes(players, whole_number(coins, "coins") + 1, "coins")
    rate = positive_number(multiplier, "multiplier")

    def payoffs(gifts: Integers, rng: np.random.Generator) -> Floats:
        return np.asarray(coins - gifts + rate * gifts.mean(axis=1, keepdims=True))

    return tabulated(
        SimulatorGame(
            payoffs,
            [actions] * players,
            (0, coins * (1 + rate)),
            vectorized=True,
            deterministic=True,
            player_labels=numbered("Citizen", players),
            action_labels=[[f"Give {gift}" for gift in range(actions)]] * players,
            title="Public goods",
        )
    )


def cournot(firms: int = 3, demand: float = 10, cost: float = 2) -> ConvexGame:
    """Firms pick any quantities, each unit costs `cost`, and the price is `demand` less their sum.

    Parameters
    ----------
    firms
        The number of players.
    demand
        The price when nothing is made.
    cost
        Of one unit.

    Returns
    -------
    ConvexGame
    """
    firms, demand = whole_number(firms, "firms", most=_MOST_FIRMS), positive_number(demand, "demand")
    margin, own = demand - number(cost, "cost", 0, demand), np.eye(firms)
    return ConvexGame.quadratic(
        -(own[:, :, None] + own[:, None, :]),
        margin * own,
        [Box(0, margin / 2)] * firms,  # No firm gains by making more than a monopolist would.
        player_labels=numbered("Firm", firms),
        title="Cournot competition",
    )
