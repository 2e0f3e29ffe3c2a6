"""A look along a whole interval for a peak that concavity would rule out."""

import numpy as np

from eqlearn.analysis.continuous.movers import Movers
from eqlearn.analysis.continuous.sampler import PairedSampler
from eqlearn.core.arrays import Floats, Integers

ON_AN_INTERVAL = 25

_UNDERCUT = 1e-4
_LEAST_DRAWS, _MOST_DRAWS = 4, 16
_BUDGET_PER_DRAW = 1200
"""A sweep then takes at most a twentieth of the budget."""
_SECOND_LOOK = 15
_STANDARD_ERRORS = 3


def evenly_spaced(movers: Movers) -> Floats:
    """Positions from one end to the other of a set with one dimension."""
    (region,), origin, unit = movers.sets, np.zeros(1), np.ones(1)
    return np.linspace(-region.room(origin, -unit), region.room(origin, unit), ON_AN_INTERVAL)[:, None]


def beside_rivals(movers: Movers) -> Floats:
    """Positions just below and above the others' lowest and highest numbers, where bids and prices jump."""
    (region,), (player,), means = movers.sets, movers.players, movers.cloud.means()
    rivals = [point[0] for other, point in enumerate(means) if other != player and len(point) == 1]
    ends = sorted({min(rivals), max(rivals)}) if rivals and region.size == 1 else []
    ties = [region.position_of(np.array([end])) for end in ends]
    return np.reshape([region.nearest(tie + side * _UNDERCUT) for tie in ties for side in (-1, 1)], (-1, 1))


def can_sweep(movers: Movers, allowed: int) -> bool:
    return movers.dimension == 1 and allowed >= _LEAST_DRAWS * _BUDGET_PER_DRAW


def sweep(
    movers: Movers, sampler: PairedSampler, expected: float, allowed: int
) -> tuple[Floats | None, Floats]:
    """Find a position that clearly gains more than `expected` under noise, if there is one.

    Return it, and the play's own payoffs [draw, member, player].
    """

    def sample(positions: Floats, count: int) -> tuple[Floats, Floats]:
        def profiles(rows: Integers) -> Floats:
            played = movers.cloud.profiles[rows]
            return np.concatenate([played[None], movers.trying(played, [positions])[0]])

        answers = sampler.sample(profiles, len(positions) + 1, count, members=1)
        payoffs = answers[:, 0, :, movers.players[0]]
        return payoffs[:, 1:] - payoffs[:, :1], answers[:, :, 0]

    draws = min(allowed // _BUDGET_PER_DRAW, _MOST_DRAWS)
    positions = np.vstack([evenly_spaced(movers), beside_rivals(movers)])
    gains, played = sample(positions, draws)
    if (means := gains.mean(axis=0)).max() <= expected:
        return None, played
    best = positions[means.argmax()]
    gains = sample(best[None], _SECOND_LOOK * draws)[0]
    is_clear = gains.mean() - _STANDARD_ERRORS * gains.std() / np.sqrt(gains.size) > expected
    return best if is_clear else None, played
