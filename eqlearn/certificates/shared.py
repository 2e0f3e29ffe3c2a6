"""Gains from queries that serve all players at once, for noise that common random numbers do not cancel."""

import math

import numpy as np

from eqlearn.certificates.betting import LEAST_ASYMPTOTIC, Terms, UpperBounds, stakes_needed
from eqlearn.certificates.designs.base import Design, Forecast
from eqlearn.certificates.evidence import Evidence
from eqlearn.certificates.means import MeanPayoffs
from eqlearn.certificates.scale import PayoffScale, largest_gains
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Array, Floats
from eqlearn.distributions import JointDistribution
from eqlearn.queries.source import PayoffSource

_LEAST_BATCH = 32
_MOST_ENTRIES = 2**20
_STEP = 0.12
"""The share of what an audit still needs that one batch takes."""
_LEAST_EVIDENCE = 0.3
_USUAL_ROOM = 0.8
"""Until samples say otherwise, a row is taken to have this share of its goal as room."""
_BOLDEST = 0.9


class SampledGains(Evidence):
    """What all evidence from independent queries shares. Inside, gains are in shares of the scale."""

    def __init__(self, source: PayoffSource, deviations: Deviations, scale: PayoffScale) -> None:
        self.source, self.deviations, self.scale = source, deviations, scale
        self.asymptotic, self.units = not scale.bounded, scale.units[deviations.players]
        self._varies = (source.game.ranges > 0)[deviations.players]
        self._payoffs = MeanPayoffs(len(deviations.shape))
        self._weights, self._sums, self._squares = np.zeros((3, deviations.count))

    @property
    def estimates(self) -> Floats:
        unknown = 0 if self._weights.any() else np.nan
        return self._sums / np.maximum(self._weights, 1e-300) * self.units + unknown

    @property
    def errors(self) -> Floats:
        return (
            np.where(self._weights > 0, np.sqrt(np.abs(self._squares)) / np.maximum(self._weights, 1e-300), 1)
            * self.units
        )

    def payoffs(self) -> tuple[Floats, Floats]:
        shares, errors = self._payoffs.estimate()
        return self.scale.lows + self.scale.clip(shares) * self.scale.units, errors * self.scale.units

    def _shares(self, goals: Floats) -> Floats:
        return np.where(self._varies, goals / self.units, 1).clip(1e-12, 2)

    def _add_moments(self, terms: Terms, weights: float | Floats) -> None:
        """Add a batch to the estimates, with these weights on each sample."""
        self._weights += terms.count * weights
        self._sums += weights * (terms.count * terms.centres + terms.powers[0])
        self._squares += weights**2 * terms.powers[1]

    def _most(self, chances: Floats) -> Floats:
        """The largest gain of rows that change play with these chances."""
        return largest_gains(self.source.game, self.deviations, chances)


def batch_size(source: PayoffSource, wanted: float, eager: bool = True) -> int:
    """`wanted`, made to fill the simulator's calls, and to fit the budget and memory, on any executor."""
    full = source.game.batch_size or 1
    least = max(_LEAST_BATCH, min(full, 256 + eager * source.used // 16))
    size = int(min(max(wanted, least), max(_MOST_ENTRIES // source.game.players, full)))
    return min(size if size < full else size // full * full, source.remaining)


def least_stakes(scale: PayoffScale, stakes: Floats) -> Floats:
    """Stakes that make a plan take as many samples as an asymptotic bound needs."""
    return stakes if scale.bounded else np.where(stakes > 0, np.maximum(stakes, 1.6 * LEAST_ASYMPTOTIC), 0)


class SharedGains(SampledGains):
    """Samples the deviations from fixed play. Bets are free, so each follows its row's room and variance."""

    def __init__(
        self, design: Design, play: JointDistribution | list[Floats], above: UpperBounds | None = None
    ) -> None:
        """`above` holds any evidence that is in hand."""
        super().__init__(design.source, design.deviations, design.scale)
        self._design, self._play, count = design, play, design.deviations.count
        self._above, self._below = (
            above or UpperBounds(count, self.asymptotic),
            UpperBounds(count, self.asymptotic),
        )
        self._limits = self._most(
            self.deviations.chances(play if isinstance(play, list) else play.marginals())
        )
        self._taken, self._sharing, self._first_cost = 0, 1.0, 0.0

    @property
    def play(self) -> JointDistribution | list[Floats]:
        return self._play

    def upper(self, risk: float) -> Floats:
        return np.minimum(self._above.at(risk), self._limits) * self.units

    def lower(self, risk: float) -> Floats:
        return 0 - np.minimum(self._below.at(risk), self._limits) * self.units

    def is_unpromising(self, goals: Floats, risk: float, next_cost: float) -> bool:
        if not self._taken:
            return False
        forecast, unsettled = self._design.forecast(), self.upper(risk) > goals
        goals = np.minimum(goals / self.units, 2)
        hopes = (2.5 if self._taken < self._first_cost / 4 else 0.5) * forecast.errors
        hopeful = np.maximum(goals - forecast.gains + hopes, 1e-3 * goals)
        left = queries_apart(forecast, hopeful, np.maximum(self._lacking(goals, risk), 1e-9))[unsettled].sum()
        return bool(left * self._sharing > next_cost + 1.5 * self._first_cost)

    def narrow(self, goals: Floats, risk: float) -> bool:
        unsettled = (self.upper(risk) > goals) & (self._limits > 0)
        if not unsettled.any() or not self.source.remaining:
            return False
        self._design.refresh()
        forecast = self._design.forecast()
        rooms, lacking = self._affordable(
            forecast, np.where(unsettled, goals / self.units, 1), unsettled, risk
        )
        unsettled &= (lacking > 0) | (lacking[unsettled].max() <= 0)
        lacking = np.maximum(lacking, _LEAST_EVIDENCE)
        stakes, variances = stakes_needed(forecast.variances, rooms, forecast.jumps, lacking)
        stakes, variances = stakes * unsettled, np.where(unsettled, variances, np.inf)
        cost = self._design.plan(least_stakes(self.scale, stakes), variances)
        self._first_cost = self._first_cost or cost
        self._sharing = cost / queries_apart(forecast, rooms, lacking)[unsettled].sum()

        size = batch_size(self.source, min(_STEP * cost + 0.01 * self._taken, self._taken + 4 * len(goals)))
        before = self.source.used
        terms, shares = self._design.sample(size)
        bets = stakes / cost
        self._above.add_terms(
            terms, np.minimum(bets, _BOLDEST / np.maximum(terms.rises, 1e-300)), self._limits
        )
        self._below.add_terms(
            terms.negated(), np.minimum(bets, _BOLDEST / np.maximum(terms.falls, 1e-300)), self._limits
        )
        self._add_moments(terms, np.where(np.isfinite(terms.rises), 1 / variances / cost, 0))
        self._payoffs.add(shares)
        self._taken += size
        return self.source.used > before

    def _lacking(self, levels: Floats, risk: float) -> Floats:
        """The evidence that each row still needs for a bound at its level."""
        return self._above.numerators(risk) - levels * self._above.stakes

    def _affordable(
        self, forecast: Forecast, goals: Floats, unsettled: Array, risk: float
    ) -> tuple[Floats, Floats]:
        """How far above its gain each row's bound should end, and the evidence that it lacks for that.

        That is at its goal or, if the budget does not reach so far, as low as it does reach.
        """
        gains, errors = forecast.gains, forecast.errors
        allowed = self.source.remaining / self._sharing
        if goals.all():
            rooms = np.clip(_USUAL_ROOM * goals, goals - gains - errors / 2, goals - gains + errors)
            rooms, lacking = np.maximum(np.abs(rooms), 0.2 * goals + 1e-100), self._lacking(goals, risk)
            lacking = np.where(gains - errors > goals, -math.log(risk), np.maximum(lacking, 1e-9))
            if queries_apart(forecast, rooms, lacking)[unsettled].sum() <= allowed:
                return rooms, lacking
        leading = np.maximum(self.deviations.by_block((gains - errors) * self.units), 0)
        if self.deviations.block_counts.max() == 1:
            leading[:] = leading.max()
        margins = self.units.max() * np.geomspace(1e-9, 2, 128)[:, None] / self.units
        levels = np.maximum(goals, leading[self.deviations.blocks] / self.units + margins)
        rooms, lacking = np.maximum(levels - gains - errors, 0.7 * margins), self._lacking(levels, risk)
        costs = queries_apart(forecast, rooms, np.maximum(lacking, 1e-9))[:, unsettled].sum(axis=1)
        chosen = min(int(np.count_nonzero(costs > allowed)), len(costs) - 1)
        return rooms[chosen], lacking[chosen]


def queries_apart(forecast: Forecast, rooms: Floats, evidence: float | Floats) -> Floats:
    """The queries that each row would need if it shared none."""
    stakes, variances = stakes_needed(forecast.variances, rooms, forecast.jumps, evidence)
    return np.maximum(forecast.variances / variances, stakes * forecast.jumps)
