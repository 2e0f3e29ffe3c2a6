"""Which kind of evidence suits some play in a continuous game."""

import numpy as np

from eqlearn.analysis.continuous.exact_payoffs import ExactPayoffs
from eqlearn.analysis.continuous.exact_replies import known_payoffs
from eqlearn.analysis.continuous.movers import within_sets
from eqlearn.analysis.continuous.responses import is_solvable, solved_replies
from eqlearn.certificates.continuous.sampled import SampledSecants
from eqlearn.certificates.continuous.secants import SecantGains, first_cost
from eqlearn.certificates.evidence import Evidence, KnownGains
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats
from eqlearn.point_clouds import PointCloud, as_cloud

_PLANNED_CUTS = 4
_UNFELT = 1e-4
"""Of the target. Any larger doubt keeps the bound above the gain, however exact the reply is."""


def evidence_for(
    payoffs: ExactPayoffs,
    play: PointCloud | list[Floats],
    summed: bool = False,
    follows_gradient: bool = False,
    target: float = np.inf,
) -> Evidence:
    """Exact gains if programs can find them, sure bounds if there is no noise, and otherwise samples."""
    game, job = payoffs.game, payoffs.job
    cloud, deviations = as_cloud(play, game.sets), Deviations.best_replies(game.players)
    deviations = deviations.summed() if summed else deviations
    if is_solvable(game, cloud):
        solved = solved_replies(payoffs, range(game.players), cloud)
        gains = np.array([one.stated_gain if one.doubt <= _UNFELT * target else one.gain for one in solved])
        ceilings = np.array([reply.gain + reply.doubt for reply in solved])
        if np.isfinite(ceilings).all():
            earned = cloud.weights @ known_payoffs(game, cloud.profiles)
            return KnownGains(deviations, play, gains, earned, ceilings)
    cloud = within_sets(game, cloud)
    affordable = len(cloud.weights) == 1 or _PLANNED_CUTS * first_cost(payoffs, cloud) <= min(
        job.budget.remaining, 10**6
    )
    if ExactPayoffs.of(job) and affordable:
        return SecantGains(payoffs, deviations, play, cloud, follows_gradient)
    return SampledSecants(game, job.source, deviations, play, cloud)
