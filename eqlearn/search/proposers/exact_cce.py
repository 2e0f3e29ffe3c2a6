"""The exact, sparse CCE or CE of a deterministic simulator, by generating columns and rows."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import cast

import numpy as np

from eqlearn.analysis.gaps import cce_gap
from eqlearn.certificates.evidence import KnownGains
from eqlearn.certificates.pilot import measure_noise
from eqlearn.certificates.scale import PayoffScale, seen_spreads
from eqlearn.certificates.surveys import Surveyor
from eqlearn.concepts.deviations import ALWAYS, Deviations
from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.errors import SolverError
from eqlearn.distributions import JointDistribution
from eqlearn.games.finite import FiniteGame
from eqlearn.queries.memo import MemoSource
from eqlearn.queries.tables import all_profiles
from eqlearn.search.loop import Proposal
from eqlearn.search.proposers.exact_pool import CUTOFFS, ROUNDING, ExactPool, UnitsTooSmallError
from eqlearn.search.proposers.guesses import stored_support
from eqlearn.search.proposers.learners import LazyPlay
from eqlearn.search.proposers.rewards import Pursuit, raise_reward
from eqlearn.search.proposers.subgames import Subgame, has_many_actions, mean_gains
from eqlearn.search.stakes import remembered_targets
from eqlearn.search.targets import EXACT_SHARE

_ROUNDS_PER_ACTION = 4
_USUAL_SURVEYS = 16
"""A game with fewer profiles than this many surveys would ask for is enumerated."""
_PURSUIT_SURVEYS = 256
_MOST_CELLS = 2**22
_FIRST_PROFILES = 4
_LARGE_POOL = 256


def exact_cce(
    memo: MemoSource,
    deviations: Deviations,
    learners: LazyPlay,
    given: Floats | None,
    pursuit: Pursuit | None,
) -> Iterator[Proposal]:
    """Propose the first distribution whose gains are within `given`, or the best that the budget finds.

    By default it goes on to a gap of 0. The budget must cover one survey.
    """
    game, cells = memo.game, math.prod(deviations.shape)
    learners.scale = measure_noise(memo).scale if np.isinf(game.ranges).any() else PayoffScale.of(game)

    def in_units(units: Floats) -> tuple[Surveyor, Floats]:
        """A surveyor whose tolerances suit these units, and what players may gain."""
        return Surveyor(memo, deviations, units), np.zeros(game.players) if given is None else given / units

    stored = memo.guidance()
    surveyor, allowed = in_units(seen_spreads(game, stored.means if stored else memo.known()[1]))
    small = (_PURSUIT_SURVEYS if pursuit else _USUAL_SURVEYS) * sum(deviations.shape)
    if enumerated := cells <= min(small, memo.remaining, _MOST_CELLS // deviations.count):
        memo.ask(first := all_profiles(deviations.shape))
    # A search for a reward has no proof that it is done, so under a version it takes its stored way again.
    elif (pursuit and memo.recall) or not len(first := stored_support(surveyor, allowed)):
        learners().play(
            min(_ROUNDS_PER_ACTION * sum(deviations.shape), (memo.spare - surveyor.full_cost) // 4)
        )
        first = memo.known()[0][-_FIRST_PROFILES:].astype(np.int64)
    surveyor.survey(first[:1])
    in_subgames = has_many_actions(deviations) and not enumerated

    def attempts() -> Iterator[tuple[float, KnownGains]]:
        """Let the program see ever larger gains, for as long as any were cut off and the gap is not 0."""
        start, cutoffs = first, list(CUTOFFS)
        while cutoffs:
            surveyor, allowed = in_units(seen_spreads(game, memo.known()[1]))
            try:
                evidence = _solve(surveyor, allowed, cutoffs[0], start, in_subgames, pursuit)
            except UnitsTooSmallError as error:
                start = np.vstack([first[:1], error.profiles])
                continue
            except SolverError:
                if len(cutoffs) == len(CUTOFFS):
                    raise
                return
            yield (excess := (deviations.gaps(evidence.estimates / surveyor.units) - allowed).max()), evidence
            if excess <= EXACT_SHARE or (whole_spreads() <= cutoffs.pop(0) * surveyor.scales).all():
                return

    def whole_spreads() -> Floats:
        return np.asarray(np.maximum(np.ptp(payoffs := memo.known()[1], axis=0), seen_spreads(game, payoffs)))

    def proposal(evidence: KnownGains) -> Proposal:
        if not enumerated:
            memo.spot_check()
        play = cast(JointDistribution, evidence.play)
        return Proposal(evidence, remembered_targets(memo, play) if given is None else given)

    yield proposal(min(attempts(), key=lambda attempt: attempt[0])[1])
    if (whole_spreads() > CUTOFFS[0] * seen_spreads(game, memo.known()[1])).any():
        # What looked like rare prizes may be where the equilibria are.
        richest = memo.known()[0][[memo.known()[1].sum(axis=1).argmax()]].astype(np.int64)
        with suppress(SolverError, UnitsTooSmallError):
            yield proposal(_solve(*in_units(whole_spreads()), CUTOFFS[0], richest, in_subgames, pursuit))


def _solve(
    surveyor: Surveyor,
    allowed: Floats,
    cutoff: float,
    first: Integers,
    in_subgames: bool,
    pursuit: Pursuit | None,
) -> KnownGains:
    """Start from the profiles `first`, of which the first has been surveyed."""
    memo = cast(MemoSource, surveyor.source)
    if in_subgames:
        best = _solve_by_subgames(memo, surveyor, allowed, cutoff, first)
        if not pursuit:
            return best
        first = cast(JointDistribution, best.play).profiles
    pool = ExactPool(surveyor, allowed, cutoff)
    if not pool.extend(first):
        pool.survey(first[:1])
    memo.spot_check()
    best = pool.reduce_gap()
    return raise_reward(pool, pursuit, best) if pursuit and pool.settled else best


def _solve_by_subgames(
    memo: MemoSource, surveyor: Surveyor, allowed: Floats, cutoff: float, first: Integers
) -> KnownGains:
    """Candidates meet only the deviations of a subgame. Those that get weight then meet all the others."""
    whole, scales = surveyor.deviations, surveyor.scales
    lines = Surveyor(memo, Deviations.fixed_actions(whole.shape), scales)
    subgame, kept, play = Subgame(whole, first), first, JointDistribution(first[:1], [1.0], whole.shape)
    best, least = None, np.inf
    while best is None or memo.price(lines.neighbours(play.profiles)) <= memo.spare:
        payoffs, differences = lines.survey(play.profiles)
        gaps = whole.gaps(gains := mean_gains(whole, play, differences))
        if at_start := best is None:
            memo.spot_check()
        if (excess := (gaps - allowed).max()) < least:
            best, least = KnownGains(whole, play, gains * surveyor.units, play.weights @ payoffs), excess
            memo.budget.note = f"gap {whole.gaps(best.estimates).max(initial=0):.3g}"
        if (gaps <= np.maximum(allowed, ROUNDING)).all() or not (subgame.widen(gains) or at_start):
            break
        if len(kept) > _LARGE_POOL and (solved := _solve_table(memo, whole)) is not None:
            return solved
        pool = ExactPool(Surveyor(memo, subgame.deviations, scales), allowed, cutoff)
        pool.survey(play.profiles)
        pool.extend(kept)
        kept, play = pool.profiles[: pool.size].copy(), cast(JointDistribution, pool.reduce_gap().play)
    assert best is not None
    return best


def _solve_table(memo: MemoSource, deviations: Deviations) -> KnownGains | None:
    """A CCE of the whole table, if a quarter is known. For a large support, pricing beats draws."""
    cells, known = math.prod(deviations.shape), len(memo.known()[0])
    if (deviations.told != ALWAYS).any() or not cells - known <= min(3 * known, memo.spare):
        return None
    from eqlearn.analysis.solve import solve_cce

    table = FiniteGame(memo.ask(all_profiles(deviations.shape)).T.reshape(-1, *deviations.shape))
    try:
        found = solve_cce(table)
    except SolverError:
        return None
    return KnownGains.from_gap(table, found.distribution, cce_gap(table, found.distribution), found.payoffs)
