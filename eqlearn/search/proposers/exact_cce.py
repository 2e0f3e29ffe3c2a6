"""The exact, sparse CCE or CE of a deterministic simulator, by generating columns and rows."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import cast

import numpy as np

from eqlearn.certificates.evidence import KnownGains
from eqlearn.certificates.pilot import measure_noise
from eqlearn.certificates.rounding import EXACT_SHARE
from eqlearn.certificates.scale import PayoffScale, seen_spreads
from eqlearn.certificates.surveys import Surveyor
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.errors import SolverError
from eqlearn.distributions import JointDistribution
from eqlearn.games.finite import FiniteGame
from eqlearn.queries.memo import MemoSource
from eqlearn.queries.tables import all_profiles
from eqlearn.search.loop import Proposal
from eqlearn.search.proposers.closer_looks import closer_looks, nearest_to_exact
from eqlearn.search.proposers.exact_pool import CUTOFFS, ROUNDING, ExactPool, UnitsTooSmallError
from eqlearn.search.proposers.guesses import stored_support
from eqlearn.search.proposers.independent_ce import independent_ce
from eqlearn.search.proposers.known_table import solved_table
from eqlearn.search.proposers.learners import LazyPlay
from eqlearn.search.proposers.rewards import Pursuit, raise_reward
from eqlearn.search.proposers.subgames import Subgame, has_many_actions
from eqlearn.search.stakes.simulated import remembered_targets

_ROUNDS_PER_ACTION = 4
_USUAL_SURVEYS = 16
"""A game with fewer profiles than this many surveys would ask for is enumerated."""
_PURSUIT_SURVEYS = 256
_MOST_CELLS = 2**22
_FIRST_PROFILES = 4
_LARGE_POOL = 256
_MANY_SWAPS = 600
"""In a subgame with more, a Nash equilibrium is tried before the program."""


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

    stored = memo.guidance()
    surveyor, allowed = _in_units(
        memo, deviations, seen_spreads(game, stored.means if stored else memo.known()[1]), given
    )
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
    solve = partial(_solve, in_subgames=has_many_actions(deviations) and not enumerated, pursuit=pursuit)
    solutions = _solutions(memo, deviations, given, first, solve)
    for evidence in [nearest_to_exact(solutions, memo.ask)] if given is None else solutions:
        if not enumerated:
            memo.spot_check()
        play = cast(JointDistribution, evidence.play)
        yield Proposal(evidence, remembered_targets(memo, play) if given is None else given)


def _solutions(
    memo: MemoSource,
    deviations: Deviations,
    given: Floats | None,
    first: Integers,
    solve: Callable[..., KnownGains],
) -> Iterator[KnownGains]:
    """Solve in units of the usual payoffs. If some were cut off and the gap is not 0, let more of them in."""
    cutoffs, found = list(CUTOFFS), list[tuple[float, KnownGains]]()
    while cutoffs:
        surveyor, allowed = _in_units(memo, deviations, seen_spreads(memo.game, memo.known()[1]), given)
        try:
            evidence = solve(surveyor, allowed, cutoffs[0], first)
        except UnitsTooSmallError as error:
            first = np.vstack([first[:1], error.profiles])
            continue
        except SolverError:
            if not found:
                raise
            break
        excess = (deviations.gaps(evidence.estimates / surveyor.units) - allowed).max()
        found.append((excess, evidence))
        if (
            excess <= EXACT_SHARE
            or (np.ptp(memo.known()[1], axis=0) <= cutoffs.pop(0) * surveyor.scales).all()
        ):
            break
    yield (best := min(found, key=lambda attempt: attempt[0])[1])

    def look_closer(units: Floats, last: KnownGains) -> KnownGains:
        play = cast(JointDistribution, last.play)
        start = play.profiles[np.argsort(-play.weights, kind="stable")[:_LARGE_POOL]]
        return solve(*_in_units(memo, deviations, units, given), CUTOFFS[0], start, firm=True)

    yield from closer_looks(best, surveyor.scales, memo.ask, look_closer)
    profiles, payoffs = memo.known()
    if ((whole := np.maximum(np.ptp(payoffs, axis=0), surveyor.scales)) > CUTOFFS[0] * surveyor.scales).any():
        # What looked like rare prizes may be where the equilibria are.
        richest = profiles[[payoffs.sum(axis=1).argmax()]].astype(np.int64)
        with suppress(SolverError, UnitsTooSmallError):
            yield solve(*_in_units(memo, deviations, whole, given), CUTOFFS[0], richest)
    if solved := _solve_table(memo, deviations):
        yield solved


def _in_units(
    memo: MemoSource, deviations: Deviations, units: Floats, given: Floats | None
) -> tuple[Surveyor, Floats]:
    """Return a surveyor whose tolerances suit these units, and what players may gain in them."""
    return Surveyor(memo, deviations, units), 0 * units if given is None else given / units


def _solve(
    surveyor: Surveyor,
    allowed: Floats,
    cutoff: float,
    first: Integers,
    in_subgames: bool,
    pursuit: Pursuit | None,
    firm: bool = False,
) -> KnownGains:
    """Start from the profiles `first`, of which the first has been surveyed."""
    memo = cast(MemoSource, surveyor.source)
    if in_subgames:
        best = _solve_by_subgames(memo, surveyor, allowed, cutoff, first, firm)
        if not pursuit:
            return best
        first = cast(JointDistribution, best.play).profiles
    pool = ExactPool(surveyor, allowed, cutoff, firm)
    if not pool.extend(first):
        pool.survey(first[:1])
    memo.spot_check()
    best = pool.reduce_gap()
    return raise_reward(pool, pursuit, best) if pursuit and pool.settled else best


def _solve_by_subgames(
    memo: MemoSource, surveyor: Surveyor, allowed: Floats, cutoff: float, first: Integers, firm: bool
) -> KnownGains:
    """Candidates meet only the deviations of a subgame. Those that get weight then meet all the others."""
    whole, scales = surveyor.deviations, surveyor.scales
    lines = Surveyor(memo, Deviations.fixed_actions(whole.shape), scales)
    subgame, kept, play = Subgame(whole, first), first, JointDistribution(first[:1], [1.0], whole.shape)
    best, least, nash_is_due = None, np.inf, whole.count > lines.deviations.count
    while best is None or memo.price(lines.neighbours(play.profiles)) <= memo.spare:
        payoffs, differences = lines.survey(play.profiles)
        gaps = whole.gaps(gains := whole.mean_gains(play, differences))
        if at_start := best is None:
            memo.spot_check()
        if (excess := (gaps - allowed).max()) < least:
            best, least = KnownGains(whole, play, gains * surveyor.units, play.weights @ payoffs), excess
            memo.budget.note = f"gap {whole.gaps(best.estimates).max(initial=0):.3g}"
        if (gaps <= np.maximum(allowed, ROUNDING)).all() or not (subgame.widen(gains) or at_start):
            break
        if nash_is_due and subgame.deviations.count > _MANY_SWAPS:
            nash_is_due = False
            if solved := independent_ce(memo, whole, play.profiles, scales, allowed, cutoff):
                return solved
        if (
            len(kept) > _LARGE_POOL
            and whole.count == lines.deviations.count
            and (solved := _solve_table(memo, whole))
        ):
            return solved
        pool = ExactPool(Surveyor(memo, subgame.deviations, scales), allowed, cutoff, firm)
        pool.survey(play.profiles)
        pool.extend(kept)
        kept, play = pool.profiles[: pool.size].copy(), cast(JointDistribution, pool.reduce_gap().play)
    assert best is not None
    return best


def _solve_table(memo: MemoSource, deviations: Deviations) -> KnownGains | None:
    """An equilibrium of the whole table, if a quarter is known. For a large support, pricing beats draws."""
    cells, known = math.prod(deviations.shape), len(memo.known()[0])
    if not cells - known <= min(3 * known, memo.spare):
        return None
    table = FiniteGame(memo.ask(all_profiles(deviations.shape)).T.reshape(-1, *deviations.shape))
    with suppress(SolverError):
        return solved_table(table, deviations)
    return None
