"""What all proposers of continuous games do with the play that they find."""

import logging
import math

import numpy as np

from eqlearn.analysis.continuous.exact_payoffs import ExactPayoffs
from eqlearn.analysis.continuous.movers import Movers
from eqlearn.certificates.continuous.choice import evidence_for
from eqlearn.certificates.continuous.sampled import SampledSecants
from eqlearn.core.arrays import Floats, offsets
from eqlearn.point_clouds import PointCloud
from eqlearn.queries.records import Calls
from eqlearn.search.history import Logbook, Look
from eqlearn.search.loop import Proposal
from eqlearn.search.proposers.continuous.targets import Targets

_SEARCH_SHARE = 0.22
"""Of what its audit should cost. A search that has had less than this is cheaper to go on with."""
PROMISING = 0.3
"""Of the target. Play that surely has a larger gap is dearer to audit than to improve."""
_AUDITS_IN_HAND = 3.5
_GUIDING_ROWS = 1000


class Offers:
    """Turns play into proposals. A Nash search gets each player's point, and a CCE search a PointCloud."""

    def __init__(self, payoffs: ExactPayoffs, targets: Targets, risk: float, log: Logbook) -> None:
        self.payoffs, self.targets, self.log, self._risk = payoffs, targets, log, risk
        self.job, self.game, self.movers = payoffs.job, payoffs.game, Movers.everyone(payoffs.game)

    def start(self) -> Floats:
        """The middle of the last stored answers. Under a version, only the old way reuses them."""
        job, movers = self.job, self.movers
        if not self.game.simulated or self.game.version is not None:
            return np.zeros(movers.dimension)
        stored = [
            batch.answers
            for batch in job.samples.batches(job.source.origin)
            if isinstance(batch.answers, Calls)
        ]
        if not stored or stored[-1].queries < 50:
            return np.zeros(movers.dimension)
        return movers.position_of(np.median(stored[-1].summary().profiles[-_GUIDING_ROWS:], axis=0))

    def note(self, position: Floats, gap: float = np.nan) -> None:
        """Put the state of the search in the history."""
        self.log.looks.append(Look(self.job.budget.spent, self.movers.points(position), None, gap))

    def distrust_gradient(self, position: Floats) -> None:
        logging.getLogger("eqlearn").warning(
            "the gradient does not agree with the payoffs, or has stalled, %s; going on by their differences",
            self.game.where(self.movers.standing(position)),
        )

    def play_at(self, position: Floats) -> PointCloud | list[Floats]:
        profile = self.movers.standing(position)
        if self.targets.summed:
            return np.split(profile[0], offsets(self.game.sizes)[1:-1])
        return PointCloud(profile, [1], self.game.sizes)

    def proposal(self, play: PointCloud | list[Floats], next_cost: float = math.inf) -> Proposal:
        return Proposal(evidence_for(self.payoffs, play, self.targets.summed), self.targets.latest, next_cost)

    def screened(self, proposal: Proposal, queries: int) -> tuple[Proposal | None, float]:
        """By a pilot of `queries`: the proposal, if it is worth any risk, and its sure gap over its target.

        If the budget could not pay for a second audit, it becomes the last proposal, and gets all the risk.
        """
        evidence, targets = proposal[:2]
        if not isinstance(evidence, SampledSecants):
            return proposal, np.nan
        deviations, searched, remaining = evidence.deviations, self.job.source.used, self.job.budget.remaining
        goals = (targets / deviations.block_counts)[deviations.groups]
        price = evidence.survey(goals, self._risk / (2 * deviations.block_counts.max()), queries)
        excess, sure = (
            float((deviations.gaps(gains) / np.maximum(targets, 1e-300)).max())
            for gains in (evidence.estimates - 1.5 * evidence.errors, evidence.estimates - evidence.errors)
        )
        if not (sure < PROMISING and searched >= _SEARCH_SHARE * min(price, remaining)):
            return None, excess
        return proposal._replace(
            next_cost=math.inf
        ) if remaining < _AUDITS_IN_HAND * price else proposal, excess
