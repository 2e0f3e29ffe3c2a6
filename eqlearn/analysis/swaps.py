"""How far a distribution is from a correlated equilibrium."""

import numpy as np

from eqlearn.analysis.gaps import Gap
from eqlearn.analysis.known_payoffs import (
    as_table,
    differences,
    is_enumerable,
    require_known_payoffs,
)
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats, Integers, frozen, row_slices
from eqlearn.core.errors import InputError
from eqlearn.distributions import as_distribution
from eqlearn.games.base import Game
from eqlearn.plays import DistributionLike

MAX_SWAPS = 2**21


def ce_gap(game: Game, distribution: DistributionLike) -> Gap:
    """What each player gains by replacing each recommended action with its best reply to that advice.

    This is the swap regret. It is never negative, and never less than the player's `cce_gap`.

    Parameters
    ----------
    game
        A game with finitely many actions, whose payoffs are known or deterministic.
    distribution
        A JointDistribution or a dense array.

    Returns
    -------
    Gap
        The distribution is an epsilon-CE if its `value` is at most epsilon.
    """
    return Gap(frozen(np.array([gains.max(axis=1).sum() for _, gains in _by_advice(game, distribution)])))


def swap_deviations(shape: tuple[int, ...]) -> Deviations:
    """`Deviations.swaps`, unless they are too many to list."""
    if (count := sum(actions**2 for actions in shape)) > MAX_SWAPS:
        raise InputError(
            f"a CE is limited to {MAX_SWAPS:,} swaps of one action for another, and this game has {count:,}; "
            "a CCE has no such limit"
        )
    return Deviations.swaps(shape)


def swap_gains(game: Game, distribution: DistributionLike) -> Floats:
    """What each row of `Deviations.swaps` gains."""
    tables = []
    for told, gains in _by_advice(game, distribution):
        tables.append(table := np.zeros((gains.shape[1],) * 2))
        table[told] = gains
    return np.concatenate(tables, axis=None)


def _by_advice(game: Game, distribution: DistributionLike) -> list[tuple[Integers, Floats]]:
    """For each player: the actions that are recommended, and the gains [recommended, played instead]."""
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
    for some in row_slices(len(joint.weights), sum(known.shape)):
        for total, (_, rows), gains in zip(
            swaps, told, differences(known, joint.profiles[some]), strict=True
        ):
            places = rows[some, None] * total.shape[1] + np.arange(total.shape[1])
            np.add.at(total.ravel(), places.ravel(), (gains * joint.weights[some, None]).ravel())
    return [(used, total) for (used, _), total in zip(told, swaps, strict=True)]
