"""A small table without common random numbers: every player's payoff in every query tells of its deviations.

Let play be p, and let queries be drawn from q. If m is any guess at player i's payoffs, then at profile a

    (payoff - m(a)) ([a_i = b] p(a_-i) - p(a)) / q(a)

has the mean "what b gains, less what m says that it gains".
"""

import numpy as np

from eqlearn.certificates.betting import PLANNED, Terms
from eqlearn.certificates.designs.base import Forecast, TableDesign, term_powers
from eqlearn.certificates.designs.cell_model import CellModel
from eqlearn.certificates.scale import PayoffScale
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats
from eqlearn.distributions import draw_independently
from eqlearn.queries.source import PayoffSource

_BALANCING_STEPS = 4


class CellDesign(TableDesign):
    """q is free on every cell. Arrays are [player, cell]."""

    def __init__(
        self, source: PayoffSource, deviations: Deviations, scale: PayoffScale, model: CellModel
    ) -> None:
        super().__init__(source, deviations, scale)
        self.model = model
        self._rows = (self.profiles + deviations.block_starts).T.copy()
        self._multipliers = np.ones(deviations.count)

    @property
    def means(self) -> Floats:
        return self.model.means

    def refresh(self) -> None:
        self.model.fit()

    def aim(self, play: Floats) -> None:
        dense = play.reshape(shape := self.deviations.shape)
        others = [
            np.broadcast_to(dense.sum(axis, keepdims=True), shape).ravel() for axis in range(len(shape))
        ]
        self.play, self._others = play, np.array(others)
        self._moving = np.maximum(self._others - play, 0)

    def forecast(self) -> Forecast:
        model, play = self.model, self.play
        gains = self._by_row(self._moving * model.means, -play * model.means)
        errors = np.sqrt(self._by_row(self._moving**2 * model.doubts, play**2 * model.doubts))
        chances = self._by_row(self._moving, 0 * self._moving)
        noises, nothing = model.noises + model.doubts, 0 * self._moving
        variances = (
            np.maximum(self._by_row(self._moving * noises, nothing), self._by_row(nothing, play * noises))
            * chances
        )
        jumps = self._by_row(self._moving * self.scale.jumps(model.means), 0 * self._moving)
        return Forecast(gains, errors, variances, np.maximum(jumps, 1e-9), chances)

    def plan(self, stakes: Floats, variances: Floats) -> float:
        model, play, players = self.model, self.play, self.deviations.players
        rises, falls = self.scale.jumps(model.means), self.scale.jumps(1 - model.means)
        stakes = stakes * (self._by_row(self._moving, 0 * self._moving) > 0)
        boldest = np.maximum.reduceat(stakes, self.deviations.block_starts)[:, None]
        least = (
            np.maximum(stakes[self._rows] * self._moving * rises, boldest * play * falls).max(axis=0)
            / PLANNED
        )
        least = np.maximum(
            least, 1e-3 * least.sum() * (self._others * (stakes > 0)[self._rows]).max(axis=0) / len(stakes)
        )
        least = np.maximum(least, 0.02 * least.sum() * play)
        noises = model.noises + model.doubts
        moving, staying = self._moving**2 * noises, play**2 * noises
        # These rates minimise a weighted sum of the rows' variances. The weights seek the binding rows.
        weights = self._multipliers / variances
        for step in range(_BALANCING_STEPS + 1):
            theirs, totals = weights[self._rows], np.bincount(players, weights)[:, None]
            rates = np.sqrt((theirs * moving + np.maximum(totals - theirs, 0) * staying).sum(axis=0))
            rates = np.maximum(rates, least) + 1e-300
            excess = self._by_row(moving / rates, staying / rates) / variances
            if step < _BALANCING_STEPS:
                weights = weights * np.clip(excess, 0.05, 1e4) ** 1.5
        self._multipliers = np.where(
            stakes > 0, np.clip(weights * np.minimum(variances, 1e100), 1e-3, 1e12), 1
        )
        self._chances = rates / rates.sum()
        return float(
            rates.sum() * max(np.average(excess, weights=self._multipliers * (stakes > 0) + 1e-300), 1)
        )

    def sample(self, count: int) -> tuple[Terms, Floats]:
        means, chances, play = self.model.means, self._chances, self.play
        gains = self._by_row(self._moving * means, -play * means)
        rises, falls = (
            self._largest(self._moving * first / chances, play * second / chances)
            for first, second in (self.scale.reach(means), self.scale.reach(means)[::-1])
        )
        cells = draw_independently([chances], count, self.source.rng)[:, 0]
        profiles = self.profiles[cells]
        surprises = self.scale.shares(self.source.ask(profiles)) - means[:, cells].T
        following, deviating = play[cells] / chances[cells], (self._others[:, cells] / chances[cells]).T
        informative = np.bincount(self._rows[:, cells].ravel(), (deviating.T > 0).ravel(), len(gains)).astype(
            np.float64
        )
        elsewhere = -surprises * following[:, None]
        powers = term_powers(
            self.deviations, self._rows[:, cells].T, elsewhere + surprises * deviating, elsewhere
        )
        terms = Terms(count, gains, powers, rises, falls, informative)
        return terms, means @ play + surprises * following[:, None]

    def _by_row(self, here: Floats, elsewhere: Floats) -> Floats:
        """For each row, `here` summed over the cells where it is played, and `elsewhere` over the rest."""
        rows, deviations = self._rows.ravel(), self.deviations
        away = np.bincount(rows, elsewhere.ravel(), deviations.count)
        rest = np.add.reduceat(away, deviations.block_starts)[deviations.players] - away
        return np.asarray(np.bincount(rows, here.ravel(), deviations.count) + rest, np.float64)

    def _largest(self, here: Floats, elsewhere: Floats) -> Floats:
        largest = elsewhere.max(axis=1)[self.deviations.players]
        np.maximum.at(largest, self._rows.ravel(), here.ravel())
        return np.where(largest < 1e100, largest, np.inf)
