"""Play that certifies itself, in a game whose table is small.

Each batch of queries both improves the guess at the table and bounds the gains of the distribution that was
current when it was drawn. The record is the weighted mean of those distributions, and gains are linear, so the
bounds add up. Later distributions make up for what earlier ones are seen to have cost.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from eqlearn.certificates.betting import stakes_needed
from eqlearn.certificates.designs.base import Forecast, TableDesign
from eqlearn.certificates.ladder import Ladder
from eqlearn.certificates.shared import SampledGains, SharedGains, batch_size, least_stakes, queries_apart
from eqlearn.core.arrays import Floats
from eqlearn.distributions import JointDistribution

Steering = Callable[[TableDesign, Floats, Floats], Floats]
"""steer(design, handicaps, goals): a probability for each cell, under which gains plus handicaps are low."""

P = dict(
    warm=0.1,
    grow=0.12,
    wmax=0.06,
    doubt=1.0,
    top=1.0,
    ahead=0.25,
    floor=1.0,
    L=3.5,
    fb=0.7,
    first=2.0,
    bold=1.2,
    fix=1.0,
    fdoubt=2.0,
    fwarm=1.0,
    late=3.0,
    reserve=0.2,
    near=5,
    far=2.5,
    rungs=3,
    cdoubt=1.0,
    cw=0.9,
)


class Demands(NamedTuple):
    """What a record asks of the samples of each row, and how many queries that takes for a weight of 1."""

    stakes: Floats
    variances: Floats
    cost: float


def plan_record(design: TableDesign, forecast: Forecast, goals: Floats, risk: float, whole: bool) -> Demands:
    """Steering holds the rows that tie near 0, so each has about its whole goal as room, or more."""
    rooms = np.maximum(goals - forecast.gains - P["doubt"] * forecast.errors, P["floor"] * goals)
    evidence = np.where(whole | (rooms < P["near"] * goals), P["L"] - math.log(risk), P["far"])
    stakes, variances = stakes_needed(forecast.variances, rooms, forecast.jumps, evidence)
    return Demands(stakes, variances, design.plan(least_stakes(design.scale, P["bold"] * stakes), variances))


class TableRecord(SampledGains):
    """A batch weighs what share it is of a whole audit of its distribution, so the record ends near weight 1.

    When few rows are left unsettled, the record is closed, and those are audited afresh as fixed play.
    """

    def __init__(self, design: TableDesign, steer: Steering, loosening: float = 1.0) -> None:
        super().__init__(design.source, design.deviations, design.scale)
        self._design, self._steer, self._loosening = design, steer, loosening
        self._whole = loosening > 1
        self._ladder: Ladder | None = None
        self._closed: SharedGains | None = None
        self._weight, self._record = 0.0, np.zeros(len(design.profiles))
        self._limits, self._cost = np.zeros(self.deviations.count), math.inf

    @property
    def play(self) -> JointDistribution:
        dense = self._record / self._weight if self._weight else self._design.play
        return JointDistribution.from_dense(dense.reshape(self.deviations.shape))

    def upper(self, risk: float) -> Floats:
        bounds = (
            np.minimum(self._ladder.upper(risk) if self._ladder else np.inf, self._largest_gains())
            * self.units
        )
        return np.minimum(bounds, self._closed.upper(risk)) if self._closed else bounds

    def lower(self, risk: float) -> Floats:
        return (
            np.maximum(self._ladder.lower(risk) if self._ladder else -np.inf, -self._largest_gains())
            * self.units
        )

    def is_unpromising(self, goals: Floats, risk: float, next_cost: float) -> bool:
        return self._closed is not None and self._closed.is_unpromising(
            self._open_goals(goals, risk), risk, next_cost
        )

    def _open_goals(self, goals: Floats, risk: float) -> Floats:
        return np.where(self.upper(risk) > goals, goals, np.inf)

    def narrow(self, goals: Floats, risk: float) -> bool:
        source, design = self.source, self._design
        if source.remaining < (1 if self._closed else 2 * len(goals)) and self._weight:
            return False
        shares = np.where(self._varies, goals / self.units, 1).clip(1e-12, 2)
        if (
            self._ladder
            and not self._closed
            and not self._whole
            and self._closing_is_cheaper(self._ladder, shares * self._loosening, risk)
        ):
            self._closed = SharedGains(design, self.play, self._ladder.closed(shares * self._loosening))
            self.closed_at = (source.used, int((self.upper(risk) > goals).sum()), round(self._weight, 2))
        if self._closed:
            return self._closed.narrow(self._open_goals(goals, risk), risk)
        design.refresh()
        design.aim(
            self._steer(
                design, P["fb"] * self._sums / max(1 - self._weight, P["ahead"] * self._weight), shares
            )
        )
        forecast, aims = design.forecast(), shares * self._loosening
        stakes, variances, self._cost = plan_record(design, forecast, aims, risk, self._whole)
        strain = self._cost * max(1 - self._weight, 0.05) / source.remaining
        self._loosening = max(self._loosening * np.clip(strain**0.5, 0.9, 1.2), 1)
        if self._ladder is None:
            highest = P["top"] * 2 * (P["L"] - math.log(risk)) / aims
            costs = np.maximum(forecast.variances / variances, stakes * forecast.jumps)
            self._ladder = Ladder(
                highest,
                P["rungs"] + 2 * self._whole,
                stakes,
                costs,
                1e-9 if self._whole else P["reserve"],
                self.asymptotic,
            )
        self._take(
            batch_size(source, min(P["grow"] * source.used, P["wmax"] * self._cost)), forecast, self._ladder
        )
        return True

    def _closing_is_cheaper(self, ladder: Ladder, goals: Floats, risk: float) -> bool:
        """Leaves the design aimed at the record."""
        if self._weight < P["cw"]:
            return False
        self._design.aim(self._record / self._weight)
        forecast = self._design.forecast()
        rooms = np.maximum(goals - forecast.gains - P["cdoubt"] * forecast.errors, 0.1 * goals)
        growths = np.array([1, 1.1, 1.25, 1.5, 2])
        lacking = np.array([ladder.lacking(goals, risk, growth) for growth in growths])
        closing = queries_apart(forecast, rooms, np.maximum(lacking, 1e-9)).sum(axis=1)
        return bool((P["late"] * closing + self._cost * self._weight * (growths - 1)).argmin() == 0)

    def _take(self, size: int, forecast: Forecast, ladder: Ladder) -> None:
        (terms, shares), weight = self._design.sample(size), min(size / self._cost, 0.5)
        limits = self._most(forecast.chances)
        ladder.above.add_terms(terms, ladder.stakes * weight / size, limits)
        ladder.below.add_terms(terms.negated(), ladder.stakes * weight / size, limits)
        self._weight += weight
        self._record += weight * self._design.play
        self._limits += weight * limits
        self._weights += weight
        self._sums += weight * (terms.centres + terms.powers[0] / size)
        self._squares += (weight / size) ** 2 * terms.powers[1]
        self._payoffs.add(shares, weight / max(len(shares), 1))

    def _largest_gains(self) -> Floats:
        return self._limits / self._weight if self._weight else self._most(np.ones(len(self._limits)))
