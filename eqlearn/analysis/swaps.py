"""How far a distribution is from a correlated equilibrium."""

import numpy as np

from eqlearn.analysis.gaps import Gap
from eqlearn.analysis.known_payoffs import (
    as_table,
    batches,
    differences,
    is_enumerable,
    require_known_payoffs,
)
from eqlearn.core.arrays import frozen
from eqlearn.distributions import as_distribution
from eqlearn.games.base import Game
from eqlearn.plays import DistributionLike


def ce_gap(game: Game, distribution: DistributionLike) -> Gap:
    """What each player gains by replacing each recommended action with its best reply to that advice.

    This is the swap regret. It is never negative, and never less than the player's `cce_gap`.
    """
    known = require_known_payoffs(game)
    joint = as_distribution(distribution, known.shape)
    if (
        known.simulated
        and is_enumerable(known)
        and len(joint.weights) * max(known.shape) >= known.profile_count
    ):
        known = as_table(known)
    # Only actions that are recommended get a row, as a player may have millions.
    told = [np.unique(own, return_inverse=True) for own in joint.profiles.T]
    swaps = [np.zeros((len(used), actions)) for (used, _), actions in zip(told, known.shape, strict=True)]
    for some in batches(len(joint.weights), sum(known.shape)):
        for total, (_, rows), gains in zip(
            swaps, told, differences(known, joint.profiles[some]), strict=True
        ):
            places = rows[some, None] * total.shape[1] + np.arange(total.shape[1])
            np.add.at(total.ravel(), places.ravel(), (gains * joint.weights[some, None]).ravel())
    return Gap(frozen(np.array([total.max(axis=1).sum() for total in swaps])))
