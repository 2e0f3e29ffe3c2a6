"""Games and an independent swap regret, for the tests and benchmarks of correlated equilibria."""

import numpy as np

import eqlearn as eq
from eqlearn.queries.draws import row_keys, splitmix


def naive_swap_regret(payoffs, distribution):
    """From `payoffs(profiles)`, one recommendation and one replacement at a time."""
    profiles, weights, regrets = distribution.profiles, distribution.weights, []
    for player, actions in enumerate(distribution.shape):
        regret = 0.0
        for told in set(profiles[:, player]):
            advised = profiles[:, player] == told
            moved, earned = profiles[advised], []
            for action in range(actions):
                moved[:, player] = action
                earned.append(weights[advised] @ payoffs(moved)[:, player])
            regret += max(earned) - earned[told]
        regrets.append(regret)
    return max(regrets)


def reader(table):
    """The payoffs [profile, player] of a FiniteGame, as a function of profiles."""
    return lambda profiles: table.payoffs[(slice(None), *profiles.T)].T


def scrambled(profiles, rng=None):
    """Payoffs that look independent and uniform, without a table."""
    players = np.arange(1, profiles.shape[1] + 1, dtype=np.uint64)
    return splitmix(row_keys(profiles)[:, None], players) / 2.0**64


def chase(profiles, rng=None):
    """One player seeks distance on a circle of 3,000 places, and the other nearness."""
    nearness = np.cos(2 * np.pi * (profiles[:, 0] - profiles[:, 1]) / 3000)
    return np.column_stack([1 + nearness, 1 - nearness]) / 2


def first_price(values, bids=11, noise=0.0):
    """Bids go up in tenths. Values are known, but what the prize turns out to be worth may be noisy."""

    def profits(profiles, rng=None):
        highest = profiles == profiles.max(axis=1, keepdims=True)
        worth = np.asarray(values) + (noise and rng.uniform(-noise, noise, profiles.shape))
        return highest / highest.sum(axis=1, keepdims=True) * (worth - profiles / 10)

    return eq.SimulatorGame(profits, [bids] * len(values), (-1 - noise, 1 + noise), True, not noise)


def revenue(profiles):
    return profiles.max(axis=1) / 10
