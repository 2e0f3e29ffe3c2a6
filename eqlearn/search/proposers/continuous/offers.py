"""What all proposers of continuous games do with the play that they find."""

import logging
import math

import numpy as np

from eqlearn.analysis.continuous.exact_payoffs import ExactPayoffs
from eqlearn.analysis.continuous.movers import Movers
from eqlearn.analysis.continuous.windows import FocusedPayoffs, in_windows
from eqlearn.certificates.continuous.choice import evidence_for
from eqlearn.certificates.continuous.concavity import ConcavityCheck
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
_ZOOM_IN, _ZOOM_OUT, _MOST_ZOOMS = 4, 2, 8


class Offers:
    """Turns play into proposals. A Nash search gets each player's point, and a CCE search a PointCloud.

    Attributes
    ----------
    local, movers
        The payoffs and the players in the sets that are searched, which may be windows. Positions are theirs.
    """

    def __init__(self, payoffs: ExactPayoffs, targets: Targets, risk: float, log: Logbook) -> None:
        self.payoffs, self.targets, self.log, self._risk = payoffs, targets, log, risk
        self.job, self.game, self.movers = payoffs.job, payoffs.game, Movers.everyone(payoffs.game)
        self.local, self._audited, self._zoomed = payoffs, payoffs, 0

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

    def zoom(self, position: Floats) -> Floats | None:
        """Move to windows that suit the latest `targets`, if these do not, and give the new position."""
        zooms, present = self.targets.windows, self._audited.zooms
        suited = (zooms > present / _ZOOM_IN) & (zooms < _ZOOM_OUT * present)
        if suited.all() or self._zoomed == _MOST_ZOOMS:
            return None
        self._zoomed += 1
        return self._move(self.movers.standing(position)[0], zooms)

    def look_closer(self, position: Floats) -> Floats:
        """Move to narrower windows than the targets need, and give the new position."""
        self.targets.closer_looks.take()
        return self._move(self.movers.standing(position)[0], self.targets.windows)

    def jump(self, profile: Floats) -> Floats:
        """Measure the targets at `profile`, put the windows around it, and give its position."""
        self.targets.near(profile)
        return self._move(profile, self.targets.windows)

    def leave_windows(self, position: Floats) -> Floats | None:
        """Go back to the whole sets for good, if the search has left them, and give the new position."""
        self._zoomed, zooms = _MOST_ZOOMS, self._audited.zooms
        return self._move(self.movers.standing(position)[0], np.ones(len(zooms))) if zooms.min() < 1 else None

    def _move(self, profile: Floats, zooms: Floats) -> Floats:
        self.local = in_windows(self.payoffs, profile, zooms)
        self._audited, self.movers = (
            FocusedPayoffs(self.payoffs, self.local, zooms),
            Movers.everyone(self.local.game),
        )
        return self.movers.position_of(profile)

    def check_windows(self, position: Floats) -> None:
        """Look for dents in the windows, which an audit's lines across the whole sets would step over."""
        game, profile = self.local.game, self.movers.standing(position)[0]
        for player in np.flatnonzero((self._audited.zooms < 1) & (not game.known)).tolist():
            movers = Movers.against(game, player, profile)
            ConcavityCheck(self.local, movers).probe(movers.mean_position(), self.local.ask(profile)[player])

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
        targets = self.targets.latest
        evidence = evidence_for(self._audited, play, self.targets.summed, target=targets.min() or math.inf)
        return Proposal(evidence, targets, next_cost)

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
