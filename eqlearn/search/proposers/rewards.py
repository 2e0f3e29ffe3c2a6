"""A local search among equilibria, for the one with the highest reward."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from eqlearn.analysis.programs.master import Optimum, generate
from eqlearn.certificates.evidence import KnownGains
from eqlearn.core.arrays import Floats, Integers
from eqlearn.search.proposers.columns import ColumnGenerator, Reward
from eqlearn.search.proposers.exact_pool import PATIENCE, ROUNDING, ExactPool

_PROBES = 256
_PARENTS, _CHILDREN = 32, 4


class Pursuit(NamedTuple):
    """Seek a high `sign` times a `statistic` of the profiles, or times welfare if that is None.

    The search ends after `patience` steps in a row that find next to no more.
    """

    statistic: Callable[[Integers], Floats] | None = None
    sign: int = 1
    patience: int = PATIENCE

    def reward(self, pool: ColumnGenerator) -> Reward:
        """The same, scaled to lie between about 0 and 1."""
        game, scales, statistic = pool.surveyor.game, pool.surveyor.scales, self.statistic
        if statistic is None:
            lows = np.maximum(
                game.bounds[:, 0], pool.payoffs[pool.support[0] if len(pool.support) else 0] - scales
            )
            low, spread = float(lows.sum()), float(scales.sum())
        else:
            probes = np.random.default_rng(0).integers(game.sizes, size=(_PROBES, game.players))
            values = statistic(np.vstack([probes, pool.profiles[: pool.size]]))
            low, spread = float(values.min()), float(np.ptp(values) or np.abs(values).max() or 1)

        def scaled(profiles: Integers, payoffs: Floats) -> Floats:
            shares = ((statistic(profiles) if statistic else payoffs.sum(axis=-1)) - low) / spread
            return np.asarray(shares if self.sign > 0 else 1 - shares)

        return scaled


def _richer_neighbours(pool: ColumnGenerator, reward: Reward) -> Integers:
    """The new profiles with the highest reward, one deviation away from a profile of the solution."""
    source = pool.surveyor.source
    nearby = pool.surveyor.neighbours(pool.profiles[source.rng.choice(pool.support, 1, p=pool.weights)])
    nearby = source.rng.permutation(nearby)  # Ties must not always go to the first player.
    return pool.unseen(nearby[np.argsort(-reward(nearby, source.ask(nearby)), kind="stable")])[:2]


def _steadier_neighbours(pool: ColumnGenerator, reward: Reward) -> Integers:
    """New profiles that a player would not mind moving to, from those that earn more than the solution.

    Such moves lead to equilibria that are far from the present one, where its multipliers never point.
    """
    rng, moves = pool.surveyor.source.rng, pool.moves
    rows = np.unique(np.append(rng.integers(pool.size, size=_PROBES), np.arange(pool.size)[-_PROBES:]))
    surplus, gains = (
        reward(pool.profiles[rows], pool.payoffs[rows]) - pool.earned(),
        pool.table.select(rows).means(),
    )
    temptation = gains.max(axis=1).clip(0) + rng.exponential(0.01, len(rows))
    parents = np.argsort(np.where(surplus > 0, temptation, np.inf))[:_PARENTS]
    children = pool.profiles[rows[parents]]
    appeal = gains[parents] + rng.gumbel(size=gains[parents].shape) * temptation[parents, None] / 4
    best = np.where(moves.rows_at(children) >= 0, appeal, -np.inf).argmax(axis=1)
    children[np.arange(len(children)), moves.players[best]] = moves.actions[best]
    return pool.unseen(children)[:_CHILDREN]


def promising(pool: ColumnGenerator, reward: Reward, stuck: int = 0) -> Integers:
    """Profiles that may raise the reward, found in three ways."""
    return np.concatenate(
        [_richer_neighbours(pool, reward), _steadier_neighbours(pool, reward), pool.propose(stuck)]
    )


def raise_reward(pool: ExactPool, pursuit: Pursuit, best: KnownGains) -> KnownGains:
    """Go on from the pool's solution, which is `best`. If the pool holds the whole game, to the optimum."""
    memo, reward = pool.memo, pursuit.reward(pool)
    rewards = np.zeros(0)

    def add_richer(optimum: Optimum, failures: int) -> bool:
        # Surveys reveal the reward of many neighbours, and the richest of those are worth a survey too.
        nonlocal rewards
        if pool.size == math.prod(memo.game.sizes):
            return False
        profiles, payoffs = memo.known()
        if len(profiles) > len(rewards):
            rewards = np.append(
                rewards, reward(profiles[len(rewards) :].astype(np.int64), payoffs[len(rewards) :])
            )
        if highest > rewards.max() - ROUNDING:
            return False
        ranked = np.argsort(-rewards + ROUNDING * memo.rng.random(len(rewards)))  # Ties go by chance.
        richest = profiles[ranked[: pool.size + pool.batch]].astype(np.int64)
        pool.extend(np.concatenate([pool.unseen(richest)[:2], promising(pool, reward, idle // PATIENCE)]))
        return True

    pool.maximise(reward)
    highest, idle = pool.earned(), 0
    for _ in generate(pool.solve, add_richer):
        rise, idle = pool.earned() - highest, idle + 1
        if rise > 0 and pool.allows(pool.gaps, 100 * ROUNDING):
            best, highest, idle = pool.evidence(), highest + rise, 0 if rise > 1e-3 * abs(highest) else idle
        if idle == pursuit.patience:
            break
    return best
