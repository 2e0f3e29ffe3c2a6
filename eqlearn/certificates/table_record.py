"""Play that certifies itself, in a game whose table is small.

Each batch of queries both improves the guess at the table and bounds the gains of the distribution that was
current when it was drawn. The record is the weighted mean of those distributions, and gains are linear, so
the bounds add up. Later distributions make up for what earlier ones are seen to have cost.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from eqlearn.certificates.betting import stakes_needed
from eqlearn.certificates.designs.base import Forecast, TableDesign
from eqlearn.certificates.ladder import Ladder, RecordGains
from eqlearn.certificates.shared import SharedGains, batch_size, queries_apart
from eqlearn.core.arrays import Floats
from eqlearn.distributions import JointDistribution

Steering = Callable[[TableDesign, Floats, Floats], Floats]
"""steer(design, handicaps, goals): a probability for each cell, that keeps gains plus handicaps low."""

CLOSING_MARGIN = 1.45
"""A record and its closing take about this many times the queries of the record's plan."""

_PRICE_OF_STEERING = 3.5
"""About the evidence that a row's small share of the wealth costs it."""
_NEAR = 5
"""A row with more room than this many goals is only explored, and is left to the closing."""
_EXPLORING_EVIDENCE = 2.5
_RUNGS, _RESERVE = 3, 0.2
_SPARE_STAKES = 1.2
_FEEDBACK = 0.7
"""How much of its past gains a row is made to pay back. They are partly noise."""
_GROWTH, _HEAVIEST_BATCH = 0.12, 0.06
_FIRST_CLOSING = 0.9
_CLOSING_OVERRUN = 3
"""Closings have been seen to take about this many times their forecast."""


class Demands(NamedTuple):
    """What a record asks of the samples of each row, and how many queries that takes for a weight of 1."""

    stakes: Floats
    variances: Floats
    cost: float


def plan_record(design: TableDesign, forecast: Forecast, goals: Floats, risk: float) -> Demands:
    """Plan a batch. Steering holds the rows that tie near 0, so each has its whole goal as room, or more."""
    rooms = np.maximum(goals - forecast.gains - forecast.errors, goals)
    evidence = np.where(rooms < _NEAR * goals, _PRICE_OF_STEERING - math.log(risk), _EXPLORING_EVIDENCE)
    stakes, variances = stakes_needed(forecast.variances, rooms, forecast.jumps, evidence)
    return Demands(stakes, variances, design.plan(_SPARE_STAKES * stakes, variances))


class TableRecord(RecordGains):
    """A batch weighs what share it is of a whole audit of its distribution, so the record ends near weight 1.

    It is then closed, and the rows that are unsettled are audited as fixed play, with what they have won.

    Parameters
    ----------
    loosening
        By what factor the goals must give for the budget to reach them.
    """

    def __init__(self, design: TableDesign, steer: Steering, loosening: float = 1.0) -> None:
        super().__init__(design.source, design.deviations, design.scale)
        self._design, self._steer, self._loosening = design, steer, loosening
        self._closed: SharedGains | None = None
        self._record, self._cost = np.zeros(len(design.profiles)), math.inf

    @property
    def play(self) -> JointDistribution:
        dense = self._record / self._weight if self._weight else self._design.play
        return JointDistribution.from_dense(dense.reshape(self.deviations.shape))

    def upper(self, risk: float) -> Floats:
        return np.minimum(super().upper(risk), self._closed.upper(risk) if self._closed else np.inf)

    @property
    def estimates(self) -> Floats:
        if self._closed is None:
            return super().estimates
        return np.where(self._closed.errors < super().errors, self._closed.estimates, super().estimates)

    def is_unpromising(self, goals: Floats, risk: float, next_cost: float) -> bool:
        return bool(
            self._closed and self._closed.is_unpromising(self._open_goals(goals, risk), risk, next_cost)
        )

    def narrow(self, goals: Floats, risk: float) -> bool:
        shares = self._shares(goals)
        if (
            self._ladder
            and not self._closed
            and self._should_close(self._ladder, shares * self._loosening, risk)
        ):
            self._design.aim(self._record / self._weight)
            self._closed = SharedGains(self._design, self.play, self._ladder.closed(shares * self._loosening))
        if self._closed:
            return self._closed.narrow(self._open_goals(goals, risk), risk)
        if not self.source.remaining:
            return False
        design, aims = self._design, shares * self._loosening
        design.refresh()
        design.aim(
            self._steer(design, _FEEDBACK * self._sums / max(1 - self._weight, self._weight / 4), shares)
        )
        forecast = design.forecast()
        stakes, variances, self._cost = plan_record(design, forecast, aims, risk)
        if self._ladder is None:
            highest = 2 * (_PRICE_OF_STEERING - math.log(risk)) / aims
            costs = np.maximum(forecast.variances / variances, stakes * forecast.jumps)
            self._ladder = Ladder(highest, _RUNGS, self.asymptotic, _RESERVE, stakes, costs)
        size = batch_size(self.source, min(_GROWTH * self.source.used, _HEAVIEST_BATCH * self._cost))
        self._take(size, forecast, self._ladder)
        return True

    def _open_goals(self, goals: Floats, risk: float) -> Floats:
        return np.where(self.upper(risk) > goals, goals, np.inf)

    def _should_close(self, ladder: Ladder, goals: Floats, risk: float) -> bool:
        """Whether the budget is nearly spent, or more play would cost more than it saves the closing."""
        if self.source.remaining < (1 - 1 / CLOSING_MARGIN) * self._cost * self._weight:
            return True
        if self._weight < _FIRST_CLOSING or self._loosening > 1:
            return False
        self._design.aim(self._record / self._weight)
        forecast, growths = self._design.forecast(), np.array([1, 1.1, 1.25, 1.5, 2])
        rooms = np.maximum(goals - forecast.gains - forecast.errors, 0.1 * goals)
        lacking = np.array([ladder.lacking(goals, risk, growth) for growth in growths])
        closing = _CLOSING_OVERRUN * queries_apart(forecast, rooms, np.maximum(lacking, 1e-9)).sum(axis=1)
        return bool((closing + self._cost * self._weight * (growths - 1)).argmin() == 0)

    def _take(self, size: int, forecast: Forecast, ladder: Ladder) -> None:
        weight, limits = min(size / self._cost, 0.5), self._most(forecast.chances)
        terms, shares = self._design.sample(size)
        ladder.above.add_terms(terms, ladder.stakes * weight / size, limits)
        ladder.below.add_terms(terms.negated(), ladder.stakes * weight / size, limits)
        self._record += weight * self._design.play
        self._weight += weight
        self._limits += weight * limits
        self._add_moments(terms, weight / size)
        self._payoffs.add(shares, weight / max(len(shares), 1))
