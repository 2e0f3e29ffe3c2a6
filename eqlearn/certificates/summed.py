"""The exact gains of play in a deterministic simulator, summed over its support."""

import math
from functools import reduce

import numpy as np

from eqlearn.analysis.gaps import cce_gap
from eqlearn.certificates.evidence import KnownGains
from eqlearn.certificates.means import MeanPayoffs
from eqlearn.certificates.surveys import Surveyor
from eqlearn.concepts.deviations import ALWAYS, Deviations
from eqlearn.core.arrays import Floats, row_slices
from eqlearn.distributions import JointDistribution
from eqlearn.games.finite import FiniteGame
from eqlearn.queries.memo import MemoSource
from eqlearn.queries.source import PayoffSource
from eqlearn.queries.tables import all_profiles

_LISTED_ENTRIES = 2**22
_PRICED_ENTRIES = 2**24
_MOST_AXES = 32
_PAYOFF_SAMPLES = 64


def summed_gains(surveyor: Surveyor, play: JointDistribution | list[Floats]) -> KnownGains | None:
    """None if the simulator is noisy, or the budget does not cover every deviation from the support."""
    memo, deviations, shape = surveyor.source, surveyor.deviations, surveyor.deviations.shape
    if not isinstance(memo, MemoSource) or (joint := listed(play)) is None:
        return None
    profiles, weights = joint.profiles[joint.weights > 0], joint.weights[joint.weights > 0]
    most, cells = len(profiles) * surveyor.full_cost, math.prod(shape)
    if (
        cells <= min(most // 4, memo.remaining)
        and len(shape) < _MOST_AXES
        and (deviations.told == ALWAYS).all()
    ):
        table = FiniteGame(memo.ask(all_profiles(shape)).T.reshape(-1, *shape))
        gains = cce_gap(table, joint).by_action
    elif min(most, cells) > memo.remaining and (
        most * len(shape) > _PRICED_ENTRIES or memo.price(surveyor.neighbours(profiles)) > memo.remaining
    ):
        return None
    else:
        parts = row_slices(len(profiles), deviations.count)
        gains = sum(weights[some] @ surveyor.survey(profiles[some])[1] for some in parts) * surveyor.units
    assert gains is not None
    return KnownGains(deviations, play, gains, weights @ memo.ask(profiles))


def listed(play: JointDistribution | list[Floats]) -> JointDistribution | None:
    """Play by its support. None for strategies whose product has too large a one."""
    if not isinstance(play, list):
        return play
    supports = [np.flatnonzero(strategy) for strategy in play]
    sizes = tuple(map(len, supports))
    if math.prod(sizes) * len(sizes) > _LISTED_ENTRIES:
        return None
    profiles = np.array(
        [support[places] for support, places in zip(supports, all_profiles(sizes).T, strict=True)]
    )
    weights = reduce(
        np.multiply, (strategy[actions] for strategy, actions in zip(play, profiles, strict=True))
    )
    return JointDistribution(profiles.T, weights, map(len, play))


def single_profile(source: PayoffSource, deviations: Deviations, product: bool = False) -> KnownGains:
    """A game in which nobody has a choice. A few queries estimate its payoffs."""
    players, payoffs = len(deviations.shape), MeanPayoffs(len(deviations.shape))
    count = min(1 if source.game.deterministic else _PAYOFF_SAMPLES, source.remaining)
    payoffs.add(source.ask(np.zeros((count, players), np.int64)))
    means, errors = payoffs.estimate()
    joint = JointDistribution([[0] * players], [1], deviations.shape)
    play = joint.marginals() if product else joint
    return KnownGains(
        deviations, play, np.zeros(players), means, None, None if source.game.deterministic else errors
    )
