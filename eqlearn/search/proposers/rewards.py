"""A local search for the equilibrium of a deterministic simulator with the highest reward."""

import math

import numpy as np

from eqlearn.analysis.programs.master import Optimum, generate
from eqlearn.certificates.evidence import KnownGains
from eqlearn.core.arrays import Floats, Integers
from eqlearn.search.proposers.columns import ColumnGenerator, Reward
from eqlearn.search.proposers.exact_pool import PATIENCE, ROUNDING, ExactPool


def welfare_reward(pool: ColumnGenerator) -> Reward:
    """The sum of the payoffs, scaled to lie between 0 and 1."""
    game, scales = pool.surveyor.game, pool.surveyor.scales
    lowest = np.where(np.isfinite(game.ranges), game.bounds[:, 0], pool.payoffs[0] - scales)

    def welfare(profiles: Integers, payoffs: Floats) -> Floats:
        return np.asarray((payoffs - lowest).sum(axis=-1) / scales.sum())

    return welfare


def raise_reward(pool: ExactPool, reward: Reward, best: KnownGains) -> KnownGains:
    """Go on from the pool's solution, which is `best`. If the pool holds the whole game, to the optimum."""
    memo = pool.memo

    def earned() -> float:
        return float(pool.weights @ reward(pool.profiles[pool.support], pool.payoffs[pool.support]))

    def add_richer(optimum: Optimum, failures: int) -> bool:
        # Surveys reveal the reward of many neighbours, and the richest of those are worth a survey too.
        profiles, payoffs = memo.known()
        rewards = reward(profiles.astype(np.int64), payoffs)
        if pool.size == math.prod(memo.game.sizes) or highest > rewards.max() - ROUNDING:
            return False
        richest = profiles[np.argsort(-rewards, kind="stable")[: pool.size + pool.batch]]
        nearby = pool.surveyor.neighbours(pool.profiles[memo.rng.choice(pool.support, 1, p=pool.weights)])
        nearby = nearby[np.argsort(-reward(nearby, memo.ask(nearby)), kind="stable")]
        richer = (pool.unseen(some.astype(np.int64))[:2] for some in (richest, nearby))
        pool.extend(np.concatenate([*richer, pool.propose()]))
        return True

    highest, idle = earned(), 0
    pool.maximise(reward)
    for _ in generate(pool.solve, add_richer):
        rise, idle = earned() - highest, idle + 1
        if rise > 0 and pool.allows(pool.gaps, 100 * ROUNDING):
            best, highest, idle = pool.evidence(), highest + rise, 0 if rise > 1e-3 * abs(highest) else idle
        if idle == PATIENCE:
            break
    return best
