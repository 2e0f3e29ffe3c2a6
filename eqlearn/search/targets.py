"""The default target for a noisy simulator: a share of what is at stake near its equilibrium."""

import numpy as np

from eqlearn.certificates.pilot import ask_until_varied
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
_LEAST_AGREEING = 3


def default_targets(source: PayoffSource, scale: PayoffScale) -> Floats:
    """For each player, 1% of its stake. Stated bounds can only lower it.

    The stake is how far the mean payoffs of its actions are spread, after some learning. If players like it
    earn less there, that is the stake, down to a fifth of the spread. Noise counts as a spread too.
    """
    game, deviations = source.game, Deviations.fixed_actions(source.game.sizes)
    surveyor, allowed = Surveyor(source, deviations, scale.units), source.remaining // 8
    record = PlayRecord(source, deviations, scale)
    while record.rounds + 32 <= min(_ROUNDS_PER_ACTION * deviations.count, allowed):
        record.learn()
    count = min(max(_SURVEYED_GAINS // deviations.count, 12), allowed // (2 * surveyor.full_cost))
    stakes = _surveyed_stakes(surveyor, record.strategies, count) if count > 1 else np.zeros(game.players)
    if not stakes.any():
        stakes = _stakes_of_play(ask_until_varied(source) if allowed else np.zeros((1, game.players)))
    return DEFAULT_SHARE * np.minimum(stakes if stakes.any() else 1, game.ranges)


def _surveyed_stakes(surveyor: Surveyor, strategies: list[Floats], count: int) -> Floats:
    """All 0 if hardly any payoff differs from the usual."""
    profiles, players = (
        draw_independently(strategies, count, surveyor.source.rng),
        surveyor.deviations.players,
    )
    payoffs, gains = (np.split(values, 2) for values in surveyor.survey(np.tile(profiles, (2, 1))))
    # Two independent draws at one profile agree only in their mean, so their product leaves out the noise.
    agreed = gains[0] * gains[1]
    if (
        np.count_nonzero(agreed) < _LEAST_AGREEING
        and np.ptp(payoffs[0], axis=0).max() * np.ptp(payoffs[1], axis=0).max() == 0
    ):
        return np.zeros(len(strategies))
    squares = np.bincount(players, agreed.mean(axis=0)) / np.maximum(np.bincount(players) - 1, 1)
    spreads = _SPREAD_PER_DEVIATION * np.sqrt(np.maximum(squares, 0)) * surveyor.scales
    earnings = _SPREAD_PER_DEVIATION * np.sqrt(np.maximum((payoffs[0] * payoffs[1]).mean(axis=0), 0))
    noises = np.sqrt(((payoffs[0] - payoffs[1]) ** 2).mean(axis=0) / 2)
    return _stakes(np.maximum(spreads, noises), earnings)


def _stakes_of_play(payoffs: Floats) -> Floats:
    """From `payoffs[row, player]` alone. Rare prizes are worth their mean, however large their spread."""
    earnings = _SPREAD_PER_DEVIATION * np.abs(payoffs.mean(axis=0))
    return _stakes(
        np.minimum(
            payoffs.std(axis=0),
            _SPREAD_PER_DEVIATION * np.abs(payoffs - np.median(payoffs, axis=0)).mean(axis=0),
        ),
        earnings,
    )


def _stakes(spreads: Floats, earnings: Floats) -> Floats:
    spreads = _pooled(spreads)
    earned = np.array([earnings[np.isclose(spreads, spread, atol=0)].max() for spread in spreads])
    return np.asarray(np.clip(earned, _LEAST_SHARE_OF_SPREAD * spreads, spreads))


def _pooled(sizes: Floats) -> Floats:
    """Players with sizes that are alike get the same. One with none is taken to be like the rest."""
    usual = np.quantile(sizes[sizes > 0], 0.5) if sizes.any() else 0
    return np.where((sizes > _ALIKE * usual) | ((sizes > 0) & (sizes < usual / _ALIKE)), sizes, usual)
