"""The default target for a noisy simulator: a share of what is at stake near its equilibrium."""

import numpy as np

from eqlearn.certificates.play_record import PlayRecord
from eqlearn.certificates.scale import PayoffScale
from eqlearn.certificates.surveys import Surveyor
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats
from eqlearn.distributions import draw_independently
from eqlearn.queries.source import PayoffSource

DEFAULT_SHARE = 0.01

_ROUNDS_PER_ACTION = 48
_SURVEYED_GAINS = 400
_SPREAD_PER_DEVIATION = 2.45
"""Payoffs that are spread evenly over a range differ by the range over this, in the root mean square."""
_LEAST_SHARE_OF_SPREAD = 0.2
_ALIKE = 10


def default_targets(source: PayoffSource, scale: PayoffScale) -> Floats:
    """For each player, 1% of its stake. Stated bounds can only lower it.

    The stake is how far the mean payoffs of its actions are spread, after some learning. If players like it
    earn less there, that is the stake, down to a fifth of the spread. It is never below a payoff's noise.
    """
    game, deviations = source.game, Deviations.fixed_actions(source.game.sizes)
    surveyor, allowed = Surveyor(source, deviations, scale.units), source.remaining // 8
    record, stop = (
        PlayRecord(source, deviations, scale),
        source.used + min(_ROUNDS_PER_ACTION * deviations.count, allowed),
    )
    while source.used + 32 <= stop:
        record.learn()
    count = min(max(_SURVEYED_GAINS // deviations.count, 12), allowed // (2 * surveyor.full_cost))
    if count < 2:
        return DEFAULT_SHARE * np.minimum(record.spreads() * scale.units, game.ranges)
    profiles = draw_independently(record.strategies, count, source.rng)
    payoffs, gains = (np.split(values, 2) for values in surveyor.survey(np.tile(profiles, (2, 1))))
    # Two independent draws at one profile agree only in their mean, so their product leaves out the noise.
    squares = np.bincount(deviations.players, (gains[0] * gains[1]).mean(axis=0)) / np.maximum(
        np.array(game.sizes) - 1, 1
    )
    spreads = _SPREAD_PER_DEVIATION * np.sqrt(np.maximum(squares, 0)) * scale.units
    earnings = _SPREAD_PER_DEVIATION * np.sqrt(np.maximum((payoffs[0] * payoffs[1]).mean(axis=0), 0))
    noises = np.sqrt(((payoffs[0] - payoffs[1]) ** 2).mean(axis=0) / 2)
    spreads = _pooled(np.maximum(spreads, noises))
    earned = np.array([earnings[np.isclose(spreads, spread)].max() for spread in spreads])
    stakes = np.maximum(np.clip(earned, _LEAST_SHARE_OF_SPREAD * spreads, spreads), _pooled(noises))
    return DEFAULT_SHARE * np.minimum(stakes if stakes.any() else scale.units, game.ranges)


def _pooled(sizes: Floats) -> Floats:
    """Players with sizes that are alike get the same. One with none is taken to be like the rest."""
    usual = np.quantile(sizes[sizes > 0], 0.5) if sizes.any() else 0
    return np.where((sizes > _ALIKE * usual) | ((sizes > 0) & (sizes < usual / _ALIKE)), sizes, usual)
