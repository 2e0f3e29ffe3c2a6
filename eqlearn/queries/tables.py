"""Whole payoff tables of simulators that have no noise."""

import math

import numpy as np

from eqlearn.core.arrays import Floats, Integers
from eqlearn.games.simulator import SimulatorGame
from eqlearn.queries.source import PayoffSource

_ENTRIES_AT_ONCE = 2**20


def all_profiles(shape: tuple[int, ...], first: int = 0, stop: int | None = None) -> Integers:
    """Shape (profiles, N), in the order of a flattened table."""
    strides = np.cumprod([1, *shape[:0:-1]])[::-1]
    return np.arange(first, math.prod(shape) if stop is None else stop)[:, None] // strides % shape


def payoff_table(game: SimulatorGame) -> Floats:
    """The payoffs at all profiles, of shape (N, A1, ..., AN). Each is asked for once."""
    source, rows = PayoffSource(game, np.random.default_rng(0)), _ENTRIES_AT_ONCE // game.players + 1
    payoffs = np.empty((game.players, game.profile_count))
    for first in range(0, game.profile_count, rows):
        stop = min(first + rows, game.profile_count)
        payoffs[:, first:stop] = source.ask(all_profiles(game.shape, first, stop)).T
    return payoffs.reshape(-1, *game.shape)
