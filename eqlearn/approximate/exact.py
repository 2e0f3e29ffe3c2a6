"""The exact, sparse CCE of a deterministic simulator, by column generation."""

from dataclasses import replace

import numpy as np

from eqlearn.analysis.sampling.certificates import all_profiles
from eqlearn.analysis.sampling.deviations import Deviations
from eqlearn.analysis.sampling.oracle import Memo
from eqlearn.approximate.play import Players
from eqlearn.approximate.pool import Pool
from eqlearn.approximate.result import ApproximateCce
from eqlearn.arrays import Floats, Integers, frozen

_ROUNDING = 1e-12
_ROUNDS_PER_ACTION = 4
_USUAL_SURVEYS = 16
"""A game with fewer profiles than this many surveys would ask for is enumerated."""
_WELFARE_SURVEYS = 256
_MOST_CELLS = 2**22
_PATIENCE = 30
"""Give up after this many steps in a row that find no new profile, or no more welfare."""


def exact_cce(
    memo: Memo, deviations: Deviations, players: Players, targets: Floats, enough: Floats, welfare: bool
) -> ApproximateCce:
    """Stop when each player's gain is within `enough`. The budget must cover one survey."""
    game = memo.game
    pool = Pool(deviations, np.zeros(game.players))
    small = (_WELFARE_SURVEYS if welfare else _USUAL_SURVEYS) * deviations.count
    if enumerated := game.profile_count <= min(small, memo.remaining, _MOST_CELLS // deviations.count):
        memo.ask(profiles := all_profiles(game.shape))
        pool.survey(profiles)
    else:
        players.play(min(_ROUNDS_PER_ACTION * deviations.count, (memo.spare - pool.cost) // 4))
        latest = memo.known()[0][-pool.batch :].astype(np.int64)
        if not _extend(pool, memo, latest):
            pool.survey(latest[-1:])
    memo.spot_check()

    allowed = enough / game.loss_units
    best = _reduce_gap(pool, memo, targets, allowed)
    if welfare and (pool.objective <= _ROUNDING or _within(pool, allowed)):
        pool.prefer_welfare(allowed * (1 - 1e-6))
        best = _raise_welfare(pool, memo, best, allowed)
    if not enumerated:
        memo.spot_check()
    return replace(best, queries=memo.queries)


def _reduce_gap(pool: Pool, memo: Memo, targets: Floats, allowed: Floats) -> ApproximateCce:
    best, idle = None, 0
    while True:
        _solve(pool, allowed)
        found = _result(pool, targets)
        done = pool.objective <= _ROUNDING or _within(pool, allowed)
        if best is None or done or (found.certified, -found.gap_bound) > (best.certified, -best.gap_bound):
            best = found
        memo.note = f"gap {best.gap_bound:.3g}"
        if done or idle == _PATIENCE:
            return best
        idle = 0 if _extend(pool, memo, pool.propose(idle)) else idle + 1


def _raise_welfare(pool: Pool, memo: Memo, best: ApproximateCce, allowed: Floats) -> ApproximateCce:
    """A local search, unless the pool holds the whole game."""
    idle = 0
    while idle < _PATIENCE:
        _solve(pool, allowed)
        found, idle = _result(pool, best.epsilon), idle + 1
        rise = pool.welfare(found.payoffs) - pool.welfare(best.payoffs)
        if rise > 0 and _within(pool, allowed + 100 * _ROUNDING) and found.certified >= best.certified:
            best, idle = found, 0 if rise > 1e-3 * pool.welfare(found.payoffs) else idle
        profiles, payoffs = memo.known()
        highest = pool.welfare(payoffs).max()
        if pool.size == memo.game.profile_count or pool.welfare(best.payoffs) > highest - _ROUNDING:
            break
        # Surveys reveal the welfare of many neighbours, and the richest of those are worth a survey too.
        richest = np.argsort(-pool.welfare(payoffs), kind="stable")[: pool.size + pool.batch]
        drawn = pool.profiles[memo.rng.choice(pool.support, 1, p=pool.weights)]
        nearby = pool.deviations.neighbours(drawn)[0]
        nearby = nearby[np.argsort(-pool.welfare(memo.ask(nearby)), kind="stable")]
        richer = (pool.unseen(own.astype(np.int64))[:2] for own in (profiles[richest], nearby))
        _extend(pool, memo, np.concatenate([*richer, pool.propose()]))
    return best


def _solve(pool: Pool, allowed: Floats) -> None:
    pool.solve()
    if pool.objective <= 1000 * _ROUNDING and not _within(pool, allowed):
        pool.program.refactorise()
        pool.solve()


def _within(pool: Pool, allowed: Floats) -> bool:
    return bool((pool.gains <= np.maximum(allowed, _ROUNDING / 100)[pool.deviations.players]).all())


def _extend(pool: Pool, memo: Memo, candidates: Integers) -> bool:
    """Survey the candidates that are new, as far as the budget goes, and say whether there were any."""
    fresh = pool.unseen(candidates)
    if len(fresh) * pool.cost > memo.spare:
        fresh = fresh[: max(memo.spare // pool.cost, 1)]
        if memo.price(pool.deviations.neighbours(fresh).reshape(-1, memo.game.players)) > memo.spare:
            return False
    if len(fresh):
        pool.survey(fresh)
    return len(fresh) > 0


def _result(pool: Pool, targets: Floats) -> ApproximateCce:
    gains = pool.deviations.by_player(pool.gains)
    gap, certified = float(gains.max(initial=0)), bool((gains <= targets).all())
    payoffs = frozen(pool.weights @ pool.payoffs[pool.support])
    return ApproximateCce(pool.distribution(), gap, certified, 0, targets, 1.0, gap, payoffs)
