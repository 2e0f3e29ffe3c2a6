"""A Nash equilibrium as a CE. Where swaps are many, it is far quicker to find than their program's answer."""

import math
from functools import reduce

import numpy as np

from eqlearn.analysis.nash.attempts import equilibrium
from eqlearn.analysis.nash.pivoting import pivoted
from eqlearn.analysis.nash.replies import RoleTables
from eqlearn.certificates.evidence import KnownGains
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats, Integers
from eqlearn.distributions import JointDistribution, actions_at
from eqlearn.games.roles import Seating
from eqlearn.queries.memo import MemoSource
from eqlearn.queries.tables import all_profiles
from eqlearn.search.proposers.exact_pool import ROUNDING
from eqlearn.search.proposers.known_table import regrets
from eqlearn.search.proposers.subgames import Subgame

_GROWTH = 8
"""One table may have so many profiles for each that is known."""
_UNPLAYED = 1e-15


def independent_ce(
    memo: MemoSource, swaps: Deviations, first: Integers, units: Floats, allowed: Floats, cutoff: float
) -> KnownGains | None:
    """Solve growing subgames, from the actions in the profiles `first`. None if that fails or is too dear."""
    subgame = Subgame(swaps, first)
    while (payoffs := _table(memo, actions := subgame.actions)) is not None:
        mixes = _nash(payoffs, units, cutoff)
        supports = [own[mix > _UNPLAYED] for own, mix in zip(actions, mixes, strict=True)]
        mixes = [mix[mix > _UNPLAYED] / mix[mix > _UNPLAYED].sum() for mix in mixes]
        if (evidence := _evidence(memo, swaps, supports, mixes)) is None:
            break
        gaps = swaps.gaps(evidence.estimates)
        memo.budget.note = f"gap {gaps.max():.3g}"
        if (gaps / units <= np.maximum(allowed, 10 * ROUNDING)).all():
            return evidence
        if not subgame.widen(evidence.estimates):
            break
    return None


def _table(memo: MemoSource, actions: list[Integers]) -> Floats | None:
    """The payoffs [player, *profile] among these actions, unless they are too many to ask for."""
    shape = tuple(map(len, actions))
    if math.prod(shape) > _GROWTH * len(memo.known()[0]):
        return None
    profiles = actions_at(actions, all_profiles(shape))
    return memo.ask(profiles).T.reshape(-1, *shape) if memo.price(profiles) <= memo.spare else None


def _nash(payoffs: Floats, units: Floats, cutoff: float) -> list[Floats]:
    """The pure equilibrium with the highest welfare, or else an attempt at a mixed one."""
    shortfalls, shape = regrets(payoffs, units, cutoff), payoffs.shape[1:]
    if (stable := ~shortfalls.any(axis=0)).any():
        best = np.argwhere(stable)[payoffs[:, stable].sum(axis=0).argmax()]
        return [1.0 * (np.arange(count) == action) for count, action in zip(shape, best, strict=True)]
    rng = np.random.default_rng(0)
    if len(shape) == 2 and (mixes := pivoted(shortfalls, rng)):
        return mixes
    seating = Seating(np.arange(len(shape)), shape)
    tables = [np.expand_dims(np.moveaxis(own, i, 0), i + 1) for i, own in enumerate(shortfalls)]
    return seating.strategies(equilibrium(RoleTables(seating, tables), rng))


def _evidence(
    memo: MemoSource, swaps: Deviations, supports: list[Integers], mixes: list[Floats]
) -> KnownGains | None:
    """Advice says nothing about the others, so each action has one payoff whatever was advised."""
    gains, means = [], np.zeros(len(mixes))
    for player, (count, support, mix) in enumerate(zip(swaps.shape, supports, mixes, strict=True)):
        payoffs = _table(memo, [*supports[:player], np.arange(count), *supports[player + 1 :]])
        if payoffs is None:
            return None
        lines = np.moveaxis(payoffs[player], player, 0).reshape(count, -1)
        others = reduce(np.multiply.outer, mixes[:player] + mixes[player + 1 :], np.ones(1)).ravel()
        likeliest = lines[support[mix.argmax()]]
        paid = (lines - likeliest) @ others
        gains.append(by_advice := np.zeros((count, count)))
        by_advice[support] = mix[:, None] * (paid - paid[support, None])
        means[player] = likeliest @ others + mix @ paid[support]
    profiles = actions_at(supports, all_profiles(tuple(map(len, supports))))
    play = JointDistribution(profiles, reduce(np.multiply.outer, mixes).ravel(), swaps.shape)
    return KnownGains(swaps, play, np.concatenate(gains, axis=None), means)
