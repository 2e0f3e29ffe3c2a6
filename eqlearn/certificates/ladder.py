"""Bounds on the gains of a record of play that its own samples have steered.

A record gives each batch one weight, so a row's bets must be that weight times a constant, chosen in advance.
Several constants are tried for each row: the rungs of a ladder. Steering could make any row the worst, so one
unit of wealth is shared out among all rows and rungs, and the bounds fail only if the total reaches 1 / risk.
Some wealth may be kept in reserve, for bets after the record is closed. Those can go to the worst row whole.
"""

import numpy as np

from eqlearn.certificates.betting import UpperBounds
from eqlearn.core.arrays import Floats

R = dict(ratio=2.0, even=0.15, off=0.4)


class Ladder:
    """Arrays are [rung, row]. `stakes` are for a record of weight 1, and fall from `highest`.

    Parameters
    ----------
    likeliest, costs
        Guesses of each row's best stakes and of the queries that it will take. Most wealth goes there.
    """

    def __init__(
        self,
        highest: Floats,
        rungs: int,
        likeliest: Floats | None,
        costs: Floats,
        reserve: float,
        asymptotic: bool,
    ) -> None:
        self.stakes: Floats = highest / R["ratio"] ** np.arange(rungs)[:, None]
        self.reserve = reserve
        # A row that looks bad may turn out to matter, so rungs above the likeliest lose less.
        distances = np.log(self.stakes / (self.stakes if likeliest is None else likeliest)) / np.log(
            R["ratio"]
        )
        shares = R["off"] ** np.where(distances > 0, np.minimum(distances, 2), np.minimum(-distances, 4))
        by_row = R["even"] / len(costs) + (1 - R["even"]) * costs / costs.sum()
        self.shares: Floats = (1 - reserve) * by_row * shares / shares.sum(axis=0)
        self.above = UpperBounds(self.stakes.shape, asymptotic)
        self.below = UpperBounds(self.stakes.shape, asymptotic)

    def upper(self, risk: float) -> Floats:
        return self.above.at(risk * self.shares).min(axis=0)  # type: ignore[no-any-return]

    def lower(self, risk: float) -> Floats:
        return 0 - self.below.at(risk * self.shares).min(axis=0)  # type: ignore[no-any-return]

    def lacking(self, goals: Floats, risk: float, growth: float = 1) -> Floats:
        """The evidence that each row lacks for its goal, if the record grew by this factor and went on alike."""
        won = goals * self.above.stakes - self.above.numerators(1)
        return np.minimum(
            (-np.log(risk * self.shares) - growth * won).min(axis=0), -np.log(risk * self.reserve)
        )  # type: ignore[no-any-return]

    def closed(self, goals: Floats) -> UpperBounds:
        """For each row, the wealth that is best to bet on with: that of a rung, or the reserve."""
        numerators = self.above.numerators(self.shares)
        best = (numerators - goals * self.above.stakes).argmin(axis=0), np.arange(len(goals))
        kept = numerators[best] - goals * self.above.stakes[best] < -np.log(self.reserve)
        bounds = UpperBounds(len(goals), self.above.asymptotic)
        costs = np.where(kept, numerators[best], -np.log(self.reserve))
        bounds.add_costs(costs, self.above.stakes[best] * kept, self.above.informative[best] * kept)
        return bounds
