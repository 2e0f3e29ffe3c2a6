"""Wide finite action sets, whose far actions must not set the stake."""

from collections.abc import Callable

import numpy as np

from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats, Integers

Survey = Callable[[Integers], tuple[Floats, Floats]]
"""From profiles to draws of their `payoffs[draw, profile, player]` and `gains[draw, profile, row]`."""

_NEAR_ACTIONS, _FEWEST_KEPT = 12, 4
_WIDE = 0.25


def nearness(gains: Floats) -> float:
    """Return how much a player's best dozen actions differ, as a share of how much all of them do.

    Actions that tie count as one. Noise is a difference too, so under heavy noise the share is near 1.
    """
    gains = np.nan_to_num(gains / (np.nanmax(np.abs(gains), initial=0) or 1))
    means = gains.mean(axis=(0, 1))
    if len(levels := np.unique(means)) <= _NEAR_ACTIONS:
        return 1.0
    squares = ((gains - gains[..., means.argmax(), None]) ** 2).mean(axis=(0, 1))
    return min(float(np.sqrt(squares[means >= levels[-_NEAR_ACTIONS]].mean() / squares.mean())), 1)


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
        many = np.flatnonzero(kept > _NEAR_ACTIONS)
        wide = [player for player in many if nearness(by_player[player]) < _WIDE]
        if not wide or (most := most - 1) < 1:
            return payoffs, gains
        for player in wide:
            kept[player] = max(kept[player] // 4, _FEWEST_KEPT)
            means = np.nan_to_num(by_player[player]).mean(axis=(0, 1))
            profiles[:, player] = rng.choice(np.argsort(-means, kind="stable")[: kept[player]], len(profiles))
