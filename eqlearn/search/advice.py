"""What would help a search that missed its target."""

import math

import numpy as np

from eqlearn.certificates.audit import GapBound
from eqlearn.certificates.logged import log_advice
from eqlearn.core.spreads import has_outliers
from eqlearn.games.base import ROUNDING
from eqlearn.queries.memo import memo_capacity
from eqlearn.queries.opening import QueryJob

_LOOSE = 10
"""A bound this many standard errors above its estimate is set by the payoff range."""
_WITHIN_REACH = 1e9
"""A larger budget is not worth naming."""
_ERRORS_PER_BOUND = 4
"""A search that aims at its target ends with a bound of about this many standard errors."""
_SAMPLES_PER_RANGE = 4
"""Times the range over the target: the samples that rule out a rare prize."""


def advice_for(job: QueryJob, bound: GapBound) -> str:
    """Return a few sentences, or none if the target was reached."""
    if bound.certified:
        return ""
    if job.game.empirical:
        return log_advice(bound)
    evidence, game = bound.evidence, job.game
    more = "Raise max_queries"
    if memo_capacity(game, job.budget.limit + 1) <= job.budget.limit:
        more = f"Memory holds only {job.budget.limit:,} answers of this game: run it with more memory"
    if evidence.is_full:
        return f"The record of play holds no more queries: accept an epsilon of {bound.upper:.3g}."
    if evidence.certain and bound.upper <= ROUNDING * np.abs(evidence.estimates).max(initial=0) < math.inf:
        return f"Rounding allows no smaller gap: accept an epsilon of {bound.upper:.3g}."
    if not evidence.certain and (needed := _queries_needed(job, bound)) <= _WITHIN_REACH:
        more += f" (about {float(f'{needed:.1g}'):,.0f} may do, and the search stops sooner if it can)"
    advice = [more + (f", or accept an epsilon of {bound.upper:.3g}." if math.isfinite(bound.upper) else ".")]
    if not evidence.certain and job.budget.spent:
        advice += _about_the_range(job, bound)
    if game.simulated:
        kept = "" if game.version else " and give the game a version"
        advice.append(f"To keep what has been paid for, pass the samples again{kept}.")
    return " ".join(advice)


def _queries_needed(job: QueryJob, bound: GapBound) -> float:
    """The bound of a small budget is wider than its errors call for, so those guide the guess."""
    evidence, target = bound.evidence, bound.targets.max()
    if not bound.upper < _WITHIN_REACH * target:
        return math.inf
    likely = np.argsort(-np.nan_to_num(evidence.estimates))[: 2 * job.game.players]
    error = np.median(evidence.errors[likely]) * evidence.deviations.block_counts.max()
    width = np.fmin(bound.upper, _ERRORS_PER_BOUND * error)
    for_noise = job.budget.spent * max(width / target, 1.5) ** 2
    for_range = _SAMPLES_PER_RANGE * evidence.deviations.count * job.game.ranges.max() / target
    return float(max(for_noise, 0 if evidence.asymptotic or not job.game.discrete else for_range))


def _about_the_range(job: QueryJob, bound: GapBound) -> list[str]:
    evidence = bound.evidence
    seen = job.source.first_payoffs() if job.game.simulated else np.zeros((0, 0))
    if job.game.discrete and len(seen) and has_outliers(seen):
        return [
            f"Payoffs from {seen.min():.3g} to {seen.max():.3g} dwarf the usual differences: "
            "leave out an action that is never worth its penalty, or make the penalty milder."
        ]
    worst = int(np.argmax(evidence.upper(bound.split.gap)))
    if evidence.asymptotic or not bound.upper - evidence.estimates[worst] > _LOOSE * evidence.errors[worst]:
        return []
    return [
        "The bound is wide for so little noise, as it allows for prizes too rare to have been seen. "
        "If the game has none, state tighter bounds, or bounds=None."
    ]
