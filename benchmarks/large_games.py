"""The inputs of the topic `limits`, which commands name as `large_games.py:NAME`."""

from functools import partial

import numpy as np

import eqlearn as eq


def ring(players, actions, noise=0.2):
    """Each player is paid for its own action, and for how that suits its neighbour's."""
    rng = np.random.default_rng(23)
    tastes, links = 0.3 * rng.random((players, actions)), 0.5 * rng.random((actions, actions))

    def payoffs(profiles, rng):
        means = tastes[np.arange(players), profiles] + links[profiles, np.roll(profiles, 1, axis=1)]
        return means + noise * rng.random(means.shape) if noise else means

    batches = {"batch_size": 1024} if noise else {"deterministic": True}
    return eq.SimulatorGame(payoffs, [actions] * players, vectorized=True, **batches)


def market(firms, goods, noise=0.0):
    """Each firm sells every good, whose price falls with the mean supply."""
    costs = np.linspace(0.1, 0.4, goods)

    def profits(points, rng):
        supplies = np.stack(points, axis=1)
        prices = 1 - (supplies + supplies.mean(axis=1, keepdims=True)) / 2
        means = (supplies * (prices - costs)).mean(axis=2)
        return means + noise * rng.random(means.shape) if noise else means

    sets = [eq.sets.Box(np.zeros(goods), 1)] * firms
    batches = {"batch_size": 1024} if noise else {}
    return eq.ConvexGame(profits, sets, (-0.5, 0.5), vectorized=True, **batches)


many_players, many_noisy_players = partial(ring, 400, 10, 0), partial(ring, 400, 10)
many_actions, many_noisy_actions = partial(ring, 2, 3000, 0), partial(ring, 2, 3000)
many_swaps = partial(ring, 10, 100)
wide_market, wide_noisy_market = partial(market, 10, 100), partial(market, 10, 100, 0.1)
