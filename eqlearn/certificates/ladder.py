"""Bounds on the gains of a record of play that its own samples have steered.

A record gives each batch one weight, so a row's bets must be that weight times a constant, chosen in advance.
Several constants are tried for each row: the rungs of a ladder. Steering could make any row the worst, so one
unit of wealth is shared out among all rows and rungs, and the bounds fail only if the total reaches 1 / risk.
Some wealth may be kept in reserve, for bets after the record is closed. That can go to the worst row whole.
"""

import numpy as np

from eqlearn.certificates.betting import UpperBounds
from eqlearn.certificates.scale import PayoffScale
from eqlearn.certificates.shared import SampledGains
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats
from eqlearn.queries.source import PayoffSource

_EVEN_SHARE = 0.15
_OFF_RUNG = 0.4


class Ladder:
    """Arrays are [rung, row]. `stakes` are for a record of weight 1, and halve from `highest`.

    Parameters
    ----------
    likeliest, costs
        Guesses of each row's best stakes and of the queries that it will take. Most wealth goes there.
    """

    def __init__(
        self,
        highest: Floats,
        rungs: int,
        asymptotic: bool,
        reserve: float = 0,
        likeliest: Floats | None = None,
        costs: Floats | None = None,
    ) -> None:
        self.stakes: Floats = highest / 2.0 ** np.arange(rungs)[:, None]
        distances = np.log2(self.stakes / (self.stakes if likeliest is None else likeliest))
        # A row that looks bad may turn out to matter, so rungs above the likeliest lose less.
        by_rung = _OFF_RUNG ** np.abs(distances.clip(-4, 2))
        by_row = (
            np.ones(len(highest)) if costs is None else _EVEN_SHARE * costs.mean() + (1 - _EVEN_SHARE) * costs
        )
        self.reserve = reserve
        self.shares: Floats = (1 - reserve) * by_row / by_row.sum() * by_rung / by_rung.sum(axis=0)
        self.above, self.below = (UpperBounds(self.stakes.shape, asymptotic) for _ in range(2))

    def upper(self, risk: float) -> Floats:
        return np.asarray(self.above.at(risk * self.shares).min(axis=0))

    def lower(self, risk: float) -> Floats:
        return np.asarray(0 - self.below.at(risk * self.shares).min(axis=0))

    def lacking(self, goals: Floats, risk: float, growth: float) -> Floats:
        """The evidence that each row would lack for its goal, if the record grew alike by this factor."""
        won = goals * self.above.stakes - self.above.numerators(1)
        by_rung = -np.log(risk * self.shares) - growth * won
        return np.asarray(np.minimum(by_rung.min(axis=0), -np.log(risk * self.reserve)))

    def closed(self, goals: Floats) -> UpperBounds:
        """For each row, the wealth that is best to bet on with: that of a rung, or the reserve."""
        above, numerators = self.above, self.above.numerators(self.shares)
        best = (numerators - goals * above.stakes).argmin(axis=0), np.arange(len(goals))
        kept = numerators[best] - goals * above.stakes[best] < -np.log(self.reserve)
        bounds = UpperBounds(len(goals), above.asymptotic)
        costs = np.where(kept, numerators[best], -np.log(self.reserve))
        bounds.add_costs(costs, above.stakes[best] * kept, above.informative[best] * kept)
        return bounds


class RecordGains(SampledGains):
    """Evidence for a weighted record of play. Its ladder is set up before the first batch."""

    def __init__(self, source: PayoffSource, deviations: Deviations, scale: PayoffScale) -> None:
        super().__init__(source, deviations, scale)
        self._ladder: Ladder | None = None
        self._weight = 0.0
        self._limits = np.zeros(deviations.count)  # The weighted sum of the most that each row could gain.

    def upper(self, risk: float) -> Floats:
        return np.minimum(self._ladder.upper(risk) if self._ladder else np.inf, self._largest()) * self.units

    def lower(self, risk: float) -> Floats:
        return (
            np.maximum(self._ladder.lower(risk) if self._ladder else -np.inf, -self._largest()) * self.units
        )

    def _largest(self) -> Floats:
        return self._limits / self._weight if self._weight else self._most(np.ones(len(self._limits)))
