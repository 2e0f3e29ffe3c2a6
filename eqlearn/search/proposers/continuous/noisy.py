"""Equilibria under noise: a point, found with ever more samples until an audit of it looks worth while."""

import math
from collections.abc import Generator

from eqlearn.analysis.continuous.fields import gradient_source
from eqlearn.analysis.continuous.noisy_ascent import NoisyAscent
from eqlearn.search.loop import Proposal
from eqlearn.search.proposers.continuous.offers import PROMISING, Offers

_UNSCREENED_STAGES = 2
_PILOT_SHARE = 0.3
_STAKES_SHARE = 0.15
_PATIENCE = 3
_LEAST_STAGES = 8
_SEARCHING_SHARE = 0.4


def noisy_points(offers: Offers) -> Generator[Proposal, None, None]:
    """A search for a CCE ends early if the points do not settle, as in a game that is not monotone."""
    job, movers, budget = offers.job, offers.movers, offers.job.budget
    ascent = NoisyAscent(movers, offers.start(), job.source, gradients := gradient_source(job, movers))
    offers.log.method = "extragradient under noise"
    looks, stages, idle, least = offers.targets.closer_looks, 0, 0, math.inf
    while True:
        cost, stages = ascent.cost, stages + 1
        allowed = budget.remaining * _SEARCHING_SHARE if budget.spent < _SEARCHING_SHARE * budget.limit else 0
        ending = not movers.dimension or not ascent.advance(allowed) or budget.remaining < 5 * ascent.cost
        offers.note(ascent.position)
        stuck = idle >= _PATIENCE and (ending or stages > _LEAST_STAGES)
        if stuck and not offers.targets.summed and len(movers.players) > 1:
            return
        if stages <= _UNSCREENED_STAGES and not ending:
            continue
        effort = min(max(cost, job.source.used // 3), budget.remaining // 4)
        offers.targets.near(offers.movers.standing(ascent.position)[0], int(_STAKES_SHARE * effort))
        if ending:
            yield offers.proposal(offers.play_at(ascent.position))
            return
        if (position := offers.zoom(ascent.position)) is None:
            proposal = offers.proposal(offers.play_at(ascent.position), ascent.cost)
            promising, excess = offers.screened(proposal, int(_PILOT_SHARE * effort))
            if looks.are_wanted and excess < PROMISING:
                position = offers.look_closer(ascent.position)
            elif promising:
                yield promising
        if position is not None:
            ascent = NoisyAscent(
                offers.movers, position, job.source, gradients if ascent.uses_gradient else None
            )
            stages, idle, least = 0, 0, math.inf
            continue
        idle = idle + 1 if excess > max(least / 2, PROMISING) else 0
        least = excess if not idle and excess > PROMISING else least
        if looks.share < 1 and idle >= _PATIENCE - 1:  # The equilibrium may lie outside so narrow a window.
            looks.end()
        if ascent.uses_gradient and idle >= _PATIENCE - 1:
            offers.distrust_gradient(ascent.position)
            ascent.drop_gradient()
            idle, least = 0, math.inf
