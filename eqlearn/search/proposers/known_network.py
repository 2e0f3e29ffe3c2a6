"""A CCE of a network that is too large for a table, as a short list of profiles whose gap is worked out."""

from collections.abc import Callable

import numpy as np

from eqlearn.analysis.gaps import Gap, cce_gap
from eqlearn.analysis.network_moments import Moments, condense, condensed_sizes
from eqlearn.certificates.evidence import KnownGains
from eqlearn.core.arrays import Floats, Integers
from eqlearn.distributions import JointDistribution
from eqlearn.games.polymatrix import PolymatrixGame
from eqlearn.queries.opening import QueryJob
from eqlearn.search.proposers.dynamics import SimultaneousRegretMatching

_NEARLY_EXACT = 0.02
"""The aim, as a share of the default target."""
_FIRST_ROUNDS, _USUAL_ROUNDS, _MOST_ROUNDS = 64, 2**14, 2**20
_SAME = 1e-9


def network_cce(game: PolymatrixGame, job: QueryJob, targets: Floats, by_default: bool) -> KnownGains:
    """Learn with full information until half of the aim is met, and leave the other half for condensing."""
    aims = _NEARLY_EXACT * targets if by_default else targets
    dynamics, budget, played = SimultaneousRegretMatching(game), job.budget, 0
    last = min(budget.remaining, _USUAL_ROUNDS if by_default else _MOST_ROUNDS)
    while rounds := min(max(played, _FIRST_ROUNDS), last - played):
        budget.charge(rounds)
        dynamics.advance(rounds)
        budget.report()
        played += rounds
        if largest_ratio(dynamics.moments().best_gains(game), aims) <= 0.5:
            break
    return _evidence(
        game, *_condensed(game, dynamics.moments(), lambda size: dynamics.draw(size, job.rng), aims)
    )


def network_record(
    game: PolymatrixGame, sample: JointDistribution, whole: Moments, targets: Floats
) -> KnownGains:
    """The record as it was kept or, if thinning has changed its gains, condensed to those of the `whole`."""
    gap = cce_gap(game, sample)
    if (np.abs(gap.per_player - whole.best_gains(game)) > _SAME * game.loss_units).any():
        # A fixed seed leaves the job's generator to the learners.
        sample, gap = _condensed(game, whole, lambda size: sample.sample(size, 0), targets)
    return _evidence(game, sample, gap)


def largest_ratio(gains: Floats, targets: Floats) -> float:
    """The largest gain, as a multiple of its target. A player with a target of 0 has a constant payoff."""
    return float((gains / np.where(targets > 0, targets, np.inf)).max())


def _condensed(
    game: PolymatrixGame, moments: Moments, draw: Callable[[int], Integers], aims: Floats
) -> tuple[JointDistribution, Gap]:
    """The shortest list that meets the aims or, if the moments miss them too, comes close to those."""
    best_gains = moments.best_gains(game)
    reached = largest_ratio(best_gains, aims)
    for size in condensed_sizes(game):
        gap = cce_gap(game, joint := condense(game, moments, draw(size)))
        if largest_ratio(gap.per_player, aims) <= (1 if reached <= 1 else 1.1 * reached):
            break
    return joint, gap


def _evidence(game: PolymatrixGame, joint: JointDistribution, gap: Gap) -> KnownGains:
    return KnownGains.from_gap(game, joint, gap, joint.weights @ game.payoffs_at(joint.profiles))
