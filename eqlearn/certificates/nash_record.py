"""From a record of two players' joint play to the duality gap of its marginals, in any game.

With two players, what a fixed action earns depends only on the other's marginal. So the duality gap of the
marginals is the sum of the record's best gains, plus the players' total payoff under the record, less that
under the marginals. In a constant-sum game those totals are equal. The bound does not take that on trust:
once the record is complete, their difference is sampled too.
"""

import math
from typing import cast

import numpy as np

from eqlearn.certificates.betting import UpperBounds, samples_needed
from eqlearn.certificates.evidence import Evidence
from eqlearn.certificates.ladder import RecordGains
from eqlearn.certificates.shared import batch_size
from eqlearn.concepts.deviations import RiskSplit, split_side_risk
from eqlearn.core.arrays import Floats
from eqlearn.distributions import JointDistribution, draw_independently

_SLACK = 0.06
"""The part of the target that is left for the difference of the totals."""


class NashRecord(Evidence):
    """In `upper`, each player is charged half the difference, so only the sum of the best rows is a bound."""

    def __init__(self, record: RecordGains, target: float) -> None:
        self._record, self._source, self._target = record, record.source, target
        self.deviations, self.asymptotic = record.deviations, record.asymptotic
        self._unit = float(record.scale.units.sum())
        self._difference, self._scatter, self._draws = UpperBounds(1, self.asymptotic), 0.0, 0

    @property
    def play(self) -> list[Floats]:
        return self._joint().marginals()

    @property
    def is_full(self) -> bool:
        return self._record.is_full

    def upper(self, risk: float) -> Floats:
        """The two players' rows each bring `risk`, and both have the one difference."""
        side, main = split_side_risk(risk)
        difference = min(float(self._difference.at(2 * side)[0]), math.inf if self.asymptotic else 1)
        return self._record.upper(main) + difference * self._unit / 2

    def lower(self, risk: float) -> Floats:
        return self._against_marginals(self._record.lower(risk), self._record.upper(risk))

    def intervals(self, split: RiskSplit) -> tuple[Floats, Floats]:
        lows, highs = self._record.intervals(split)
        return self._against_marginals(lows, highs), self._against_marginals(highs, lows)

    @property
    def estimates(self) -> Floats:
        return self._against_marginals(self._record.estimates, self._record.estimates)

    @property
    def errors(self) -> Floats:
        return self._record.errors

    def payoffs(self) -> tuple[Floats, Floats]:
        """What a player's own marginal gains over the record is the change in its payoff."""
        payoffs, errors = self._record.payoffs()
        return payoffs + self._own_means(self._record.estimates), errors

    def is_unpromising(self, goals: Floats, risk: float, next_cost: float) -> bool:
        if self._draws:
            return self._scatter > 1e-12  # The game is not constant-sum after all.
        return self._record.is_unpromising(self._record_goals(risk), split_side_risk(risk)[1], next_cost)

    def narrow(self, goals: Floats, risk: float) -> bool:
        side, main = split_side_risk(risk)
        left = self._target - self.deviations.gaps(self._record.upper(main))[0]
        room = np.array([max(left, _SLACK * self._target) / self._unit])
        cost = 2 * float(samples_needed(np.zeros(1), room, 2 * side)[0])
        source = self._source
        is_open = not self._draws and source.remaining > min(1.1 * cost, source.used / 8)
        if is_open and left < _SLACK * self._target and self._record.narrow(self._record_goals(risk), main):
            return True
        if not (draws := batch_size(source, max(cost - 2 * self._draws, cost / 8)) // 2):
            return False
        joint = self._joint()
        profiles = np.vstack(
            [joint.sample(draws, source.rng), draw_independently(joint.marginals(), draws, source.rng)]
        )
        differences = np.subtract(*np.split(source.ask(profiles).sum(axis=1), 2))[:, None] / self._unit
        variance = np.array([(self._scatter + 1e-18) / (self._draws + 1)])
        self._difference.add(np.zeros(1, np.int64), differences, np.ones(1), np.zeros(1), variance, room)
        self._scatter, self._draws = self._scatter + float((differences**2).sum()), self._draws + draws
        return True

    def _record_goals(self, risk: float) -> Floats:
        """Half of what the record may gain for each player, or more if the other needs less."""
        allowed = (1 - _SLACK) * self._target * (1 - 1e-9)
        others = self.deviations.by_block(self._record.upper(split_side_risk(risk)[1]))[::-1]
        return np.asarray(allowed - np.clip(others, allowed / 4, allowed / 2))[self.deviations.players]

    def _against_marginals(self, gains: Floats, averaged: Floats) -> Floats:
        return gains - self._own_means(averaged)[self.deviations.players]

    def _own_means(self, gains: Floats) -> Floats:
        shares = np.concatenate(self.play)
        return np.asarray(np.bincount(self.deviations.players, shares * np.where(shares > 0, gains, 0)))

    def _joint(self) -> JointDistribution:
        return cast(JointDistribution, self._record.play)
