"""The exact, sparse CCE of a deterministic simulator, by column generation."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from eqlearn.certificates.evidence import KnownGains
from eqlearn.certificates.surveys import Surveyor
from eqlearn.core.arrays import Floats, Integers
from eqlearn.queries.memo import MemoSource
from eqlearn.queries.tables import all_profiles
from eqlearn.search.loop import Proposal
from eqlearn.search.proposers.columns import ColumnGenerator
from eqlearn.search.proposers.learners import BanditPlay

_ROUNDING = 1e-12
_ROUNDS_PER_ACTION = 4
_USUAL_SURVEYS = 16
"""A game with fewer profiles than this many surveys would ask for is enumerated."""
_WELFARE_SURVEYS = 256
_MOST_CELLS = 2**22
_PATIENCE = 30
"""Give up after this many steps in a row that find no new profile, or no more welfare."""


class _Solution(NamedTuple):
    evidence: KnownGains
    gap: float
    certified: bool
    payoffs: Floats


def exact_cce(
    memo: MemoSource,
    surveyor: Surveyor,
    learners: BanditPlay,
    targets: Floats,
    enough: Floats,
    welfare: bool,
    guesses: Integers,
) -> Iterator[Proposal]:
    """Propose the first distribution whose gains are within `enough`, or the best that the budget finds.

    The budget must cover one survey. It starts from `guesses`, if there are any.
    """
    deviations, cells = surveyor.deviations, math.prod(surveyor.deviations.shape)
    pool = ColumnGenerator(surveyor, np.zeros(len(targets)))
    small = (_WELFARE_SURVEYS if welfare else _USUAL_SURVEYS) * deviations.count
    if enumerated := cells <= min(small, memo.remaining, _MOST_CELLS // deviations.count):
        memo.ask(profiles := all_profiles(deviations.shape))
        pool.survey(profiles)
    elif not _extend(pool, memo, guesses):
        learners.play(min(_ROUNDS_PER_ACTION * deviations.count, (memo.spare - pool.cost) // 4))
        latest = memo.known()[0][-pool.batch :].astype(np.int64)
        if not _extend(pool, memo, latest):
            pool.survey(latest[-1:])
    memo.spot_check()

    allowed = enough / surveyor.scales
    best = _reduce_gap(pool, memo, targets, allowed)
    if welfare and (pool.objective <= _ROUNDING or _within(pool, allowed)):
        pool.prefer_welfare(allowed * (1 - 1e-6))
        best = _raise_welfare(pool, memo, best, targets, allowed)
    if not enumerated:
        memo.spot_check()
    yield Proposal(best.evidence, targets)


def _reduce_gap(pool: ColumnGenerator, memo: MemoSource, targets: Floats, allowed: Floats) -> _Solution:
    best, idle = None, 0
    while True:
        _solve(pool, allowed)
        found = _result(pool, targets)
        done = pool.objective <= _ROUNDING or _within(pool, allowed)
        if best is None or done or (found.certified, -found.gap) > (best.certified, -best.gap):
            best = found
        memo.budget.note = f"gap {best.gap:.3g}"
        if done or idle == _PATIENCE:
            return best
        idle = 0 if _extend(pool, memo, pool.propose(idle)) else idle + 1


def _raise_welfare(
    pool: ColumnGenerator, memo: MemoSource, best: _Solution, targets: Floats, allowed: Floats
) -> _Solution:
    """A local search, unless the pool holds the whole game."""
    idle = 0
    while idle < _PATIENCE:
        _solve(pool, allowed)
        found, idle = _result(pool, targets), idle + 1
        rise = pool.welfare(found.payoffs) - pool.welfare(best.payoffs)
        if rise > 0 and _within(pool, allowed + 100 * _ROUNDING) and found.certified >= best.certified:
            best, idle = found, 0 if rise > 1e-3 * pool.welfare(found.payoffs) else idle
        profiles, payoffs = memo.known()
        highest = pool.welfare(payoffs).max()
        if pool.size == math.prod(memo.game.sizes) or pool.welfare(best.payoffs) > highest - _ROUNDING:
            break
        # Surveys reveal the welfare of many neighbours, and the richest of those are worth a survey too.
        richest = np.argsort(-pool.welfare(payoffs), kind="stable")[: pool.size + pool.batch]
        drawn = pool.profiles[memo.rng.choice(pool.support, 1, p=pool.weights)]
        nearby = pool.surveyor.neighbours(drawn)
        nearby = nearby[np.argsort(-pool.welfare(memo.ask(nearby)), kind="stable")]
        richer = (pool.unseen(some.astype(np.int64))[:2] for some in (profiles[richest], nearby))
        _extend(pool, memo, np.concatenate([*richer, pool.propose()]))
    return best


def _solve(pool: ColumnGenerator, allowed: Floats) -> None:
    pool.solve()
    if pool.objective <= 1000 * _ROUNDING and not _within(pool, allowed):
        pool.program.refactorise()
        pool.solve()


def _within(pool: ColumnGenerator, allowed: Floats) -> bool:
    return bool((pool.gains <= np.maximum(allowed, _ROUNDING / 100)[pool.deviations.players]).all())


def _extend(pool: ColumnGenerator, memo: MemoSource, candidates: Integers) -> bool:
    """Survey the candidates that are new, as far as the budget goes, and say whether there were any."""
    fresh = pool.unseen(candidates)
    if len(fresh) * pool.cost > memo.spare:
        fresh = fresh[: max(memo.spare // pool.cost, 1)]
        if memo.price(pool.surveyor.neighbours(fresh)) > memo.spare:
            return False
    if len(fresh):
        pool.survey(fresh)
    return len(fresh) > 0


def _result(pool: ColumnGenerator, targets: Floats) -> _Solution:
    gains, payoffs = pool.gains * pool.surveyor.units, pool.weights @ pool.payoffs[pool.support]
    best = pool.deviations.gaps(gains)
    evidence = KnownGains(pool.deviations, pool.distribution(), gains, payoffs)
    return _Solution(evidence, float(best.max(initial=0)), bool((best <= targets).all()), payoffs)
