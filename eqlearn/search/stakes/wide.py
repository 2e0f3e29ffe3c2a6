"""Wide finite action sets, whose far actions must not set the stake."""

from collections.abc import Callable

import numpy as np

from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats, Integers

Survey = Callable[[Integers], tuple[Floats, Floats]]
"""From profiles to draws of their `payoffs[draw, profile, player]` and `gains[draw, profile, row]`."""

_NEAR_ACTIONS, _FEWEST_KEPT = 12, 4
_WIDE = 0.25
_STEEPEST = 16
"""At a smooth peak the best dozen actions differ 9 times as much as the best four. Past this, costs soar."""
_WIDEST_SPREAD = 1e6
"""A spread this many times that of the best actions is set by actions that nobody would play."""


def nearness(gains: Floats) -> float:
    """Return how much a player's best dozen actions differ, as a share of how much all of them do.

    Actions that tie count as one. Noise is a difference too, so under heavy noise the share is near 1.
    """
    gains = np.nan_to_num(gains / (np.nanmax(np.abs(gains), initial=0) or 1))
    means = gains.mean(axis=(0, 1))
    if len(levels := np.unique(means)) <= _FEWEST_KEPT:
        return 1.0
    squares = ((gains - gains[..., means.argmax(), None]) ** 2).mean(axis=(0, 1))
    dozen, few = (squares[means >= levels[-count:][0]].mean() for count in (_NEAR_ACTIONS, _FEWEST_KEPT))
    return min(float(np.sqrt(min(dozen, _STEEPEST**2 * few) / squares.mean())), 1)


def widest_spread(paid: Floats) -> float:
    """Return the most that counts of a player's spread, from what it is `paid[profile, action]`."""
    ranked = np.sort(paid)[:, ::-1]
    levels = (ranked[:, 1:] < ranked[:, :-1]).cumsum(axis=1)
    best, last = ranked[:, 0], ranked[np.arange(len(paid)), (levels < _FEWEST_KEPT).sum(axis=1)]
    near = 2 * float(np.sort(best / 2 - last / 2)[len(paid) // 4])
    earned = float(np.abs(best[best != 0]).min()) if best.any() else 0
    return _WIDEST_SPREAD * max(near, earned) if near else np.inf


def narrowed_survey(
    deviations: Deviations, survey: Survey, profiles: Integers, rng: np.random.Generator, most: float = np.inf
) -> tuple[Floats, Floats]:
    """Survey `profiles`. While a player's set is wide, move it to its best quarter, and survey again.

    A short spell of learning leaves much play on far actions. This takes at `most` so many surveys.
    """
    profiles, kept = profiles.copy(), np.array(deviations.shape)
    while True:
        payoffs, gains = survey(profiles)
        by_player = np.split(gains, deviations.block_starts[1:], axis=2)
        many = np.flatnonzero(kept > _FEWEST_KEPT)
        wide = [player for player in many if nearness(by_player[player]) < _WIDE]
        if not wide or (most := most - 1) < 1:
            return payoffs, gains
        for player in wide:
            kept[player] = max(kept[player] // 4, _FEWEST_KEPT)
            means = np.nan_to_num(by_player[player]).mean(axis=(0, 1))
            profiles[:, player] = rng.choice(np.argsort(-means, kind="stable")[: kept[player]], len(profiles))
