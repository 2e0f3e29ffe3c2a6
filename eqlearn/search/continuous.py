"""Searches in games on convex sets."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, cast

import numpy as np

from eqlearn.analysis.continuous.exact_payoffs import ExactPayoffs
from eqlearn.analysis.zero_sum import is_zero_sum
from eqlearn.certificates.audit import GapBound
from eqlearn.core.arrays import Floats, frozen
from eqlearn.games.base import Game
from eqlearn.point_clouds import PointCloud, as_cloud
from eqlearn.queries.opening import QueryJob
from eqlearn.search.history import DUALITY_GAP, SUMMED_GAINS, Logbook, Look, NashHistory
from eqlearn.search.loop import Proposal, search
from eqlearn.search.proposers.continuous.noise_free import NoiseFreeProposer
from eqlearn.search.proposers.continuous.noisy import noisy_points
from eqlearn.search.proposers.continuous.offers import Offers
from eqlearn.search.proposers.continuous.records import learned_play
from eqlearn.search.proposers.continuous.targets import Targets
from eqlearn.search.proposers.learners import BanditPlay
from eqlearn.search.request import result_fields
from eqlearn.search.results import ApproximateCce, ApproximateNash
from eqlearn.search.targets import DEFAULT_SHARE, NOISE_FREE_SHARE, QUADRATIC_SHARE

_FAR_TOO_WIDE = 40


def continuous_cce(
    job: QueryJob, given: Floats | None, risk: float, learners: Callable[[], BanditPlay], their_record: bool
) -> ApproximateCce:
    """`learners` opens their play: the answer if `their_record` is asked for, and else a last resort."""
    offers, plays = _offers(job, given, False, their_record, risk), []

    def proposals() -> Iterator[Proposal]:
        if not their_record:
            yield from _found(offers)
        if their_record or not ExactPayoffs.of(job):
            plays.append(learners())
            yield from learned_play(offers, plays[0])

    bound = _within_reach(offers, search(proposals(), risk, job.budget))
    return ApproximateCce(
        distribution=cast(PointCloud, bound.play),
        epsilon=frozen(bound.targets),
        observed_delays=plays[0].match.observed_delays() if plays else None,
        **_fields(offers, bound, risk),
    )


def continuous_nash(
    job: QueryJob, game: Game, given: float | None, risk: float, learners: BanditPlay | None
) -> ApproximateNash:
    """The averages of `learners`, if there are any. `game` is the user's: the job may have a copy."""
    offers = _offers(job, None if given is None else np.array([given]), True, learners is not None, risk)
    log = offers.log

    def audited(bound: GapBound) -> None:
        if not log.looks or (learners is None and job.budget.spent > log.looks[-1].queries):
            log.looks.append(Look(0, []))
        log.amend(queries=job.budget.spent, strategies=bound.play, gap=bound.upper)

    bound = search(learned_play(offers, learners) if learners else _found(offers), risk, job.budget, audited)
    bound = _within_reach(offers, bound)
    fields = _fields(offers, bound, risk)
    return ApproximateNash(
        strategies=[frozen(point.copy()) for point in cast(list[Floats], bound.play)],
        value=float(fields["payoffs"][int(offers.game.is_saddle)]),
        epsilon=float(bound.targets[0]),
        method=log.method,
        history=NashHistory.of(log.looks),
        game=game,
        gap_name=DUALITY_GAP if offers.game.is_saddle or is_zero_sum(game) else SUMMED_GAINS,
        **fields,
    )


def _offers(job: QueryJob, given: Floats | None, summed: bool, learned: bool, risk: float) -> Offers:
    payoffs = ExactPayoffs(job)
    exact_share = QUADRATIC_SHARE if payoffs.game.form else NOISE_FREE_SHARE
    share = exact_share if ExactPayoffs.of(job) and not learned else DEFAULT_SHARE
    return Offers(payoffs, Targets(payoffs, given, summed, share), risk, Logbook())


def _found(offers: Offers) -> Iterator[Proposal]:
    return iter(NoiseFreeProposer(offers)) if ExactPayoffs.of(offers.job) else noisy_points(offers)


def _within_reach(offers: Offers, bound: GapBound) -> GapBound:
    """In very wide sets a sure bound may miss a default target that the play seems to meet.

    The target of sampled play then applies.
    """
    targets = offers.targets
    if (
        bound.certified
        or not bound.evidence.certain
        or targets.given is not None
        or targets.windows.min() == 1
    ):
        return bound
    if not (bound.evidence.lower_gaps(0) <= bound.targets).all():
        return bound
    uppers = bound.evidence.upper_gaps(0)
    looser = bound.targets * np.where(uppers > bound.targets, DEFAULT_SHARE / targets.share, 1)
    return replace(bound, targets=looser, certified=bool((uppers <= looser).all()))


def _fields(offers: Offers, bound: GapBound, risk: float) -> dict[str, Any]:
    advice = "" if bound.certified else _advice(offers, bound)
    return result_fields(offers.job, bound, risk) | {"advice": advice}


def _advice(offers: Offers, bound: GapBound) -> str:
    """Say what kept the result from its target, as far as that is known, and what would help."""
    game, budget, evidence = offers.game, offers.job.budget, bound.evidence
    accept = f"accept an epsilon of {bound.upper:.3g}" if bound.upper < np.inf else "ask for a larger epsilon"
    is_spent = budget.remaining < 0.6 * budget.limit
    is_off = (evidence.deviations.gaps(evidence.lower(bound.split.low)) > bound.targets).any()
    width = offers.targets.excess_width(np.concatenate(as_cloud(bound.play, game.sets).means()))
    if width > _FAR_TOO_WIDE and (is_spent or not is_off):
        return (
            f"The sets are about {float(f'{width:.1g}'):,.0f} times wider than the play, which slows "
            f"the search and widens the bound: narrow them, or {accept}."
        )
    if is_spent:
        narrower = ", or state tighter bounds" * (not evidence.certain and not evidence.asymptotic)
        return f"Raise max_queries from {budget.limit:,}{narrower}, or {accept}."
    if not is_off:
        return (
            "The play may be as good as asked, but rounding allows no tighter bound: compute payoffs more "
            f"precisely, without large constants or steep penalties, or {accept}."
        )
    mixture = " If the game is not monotone, approximate_cce can mix profiles." * (
        offers.targets.summed and not game.is_saddle
    )
    return (
        f"The search did not settle.{mixture} If payoffs have steep walls, such as penalties, state those "
        f"as limits of the sets. Otherwise {accept}."
    )
