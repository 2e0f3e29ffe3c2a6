"""Whole payoff tables of simulators that have no noise."""

import math

import numpy as np

from eqlearn.core.arrays import Floats, Integers, row_slices
from eqlearn.games.simulator import SimulatorGame
from eqlearn.queries.source import PayoffSource


def all_profiles(shape: tuple[int, ...], first: int = 0, stop: int | None = None) -> Integers:
    """Shape (profiles, N), in the order of a flattened table."""
    strides = np.cumprod([1, *shape[:0:-1]])[::-1]
    return np.arange(first, math.prod(shape) if stop is None else stop)[:, None] // strides % shape


def payoff_table(game: SimulatorGame) -> Floats:
    """The payoffs at all profiles, of shape (N, A1, ..., AN). Each is asked for once."""
    source = PayoffSource(game, np.random.default_rng(0))
    payoffs = np.empty((game.players, game.profile_count))
    for some in row_slices(game.profile_count, game.players):
        payoffs[:, some] = source.ask(all_profiles(game.shape, some.start, some.stop)).T
    return payoffs.reshape(-1, *game.shape)
