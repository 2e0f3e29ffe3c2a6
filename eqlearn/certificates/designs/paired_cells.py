"""A small table under common random numbers: the deviations from a drawn profile meet its luck."""

import numpy as np

from eqlearn.certificates.betting import PLANNED, Terms, powers_of
from eqlearn.certificates.designs.base import Forecast, TableDesign
from eqlearn.certificates.designs.cell_model import CellModel
from eqlearn.certificates.designs.difference_model import DifferenceModel
from eqlearn.certificates.scale import PayoffScale
from eqlearn.certificates.surveys import Surveyor
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats, Integers
from eqlearn.distributions import draw_independently
from eqlearn.queries.source import PayoffSource

_POOLED_WEIGHT = 8
_MEMORY = 0.9


class PairedCellDesign(TableDesign):
    """A row that needs n samples gets the first n draws of a batch.

    Parameters
    ----------
    first_guess, noise
        Of the table, and of the variance of a sampled gain.
    """

    serves_all = False

    def __init__(
        self,
        source: PayoffSource,
        deviations: Deviations,
        scale: PayoffScale,
        first_guess: CellModel,
        noise: float,
    ) -> None:
        super().__init__(source, deviations, scale)
        self._surveyor = Surveyor(source, deviations, scale.units, wide=False)
        shape, cells = deviations.shape, np.arange(len(self.profiles))
        # For each player, the cells as [context, action], and each cell's context.
        self._layouts = [
            np.moveaxis(cells.reshape(shape), i, -1).reshape(-1, shape[i]) for i in range(len(shape))
        ]
        self._contexts = np.array([np.argsort(layout.ravel()) // layout.shape[1] for layout in self._layouts])
        first_guess.fit()
        self._models = [
            DifferenceModel(first_guess.means[i][layout]) for i, layout in enumerate(self._layouts)
        ]
        self._means, self._first_noise = first_guess.means.copy(), noise
        self._counts, self._squares = np.zeros((2, deviations.count))

    @property
    def means(self) -> Floats:
        return self._means

    @property
    def noises(self) -> Floats:
        players = self.deviations.players
        squares = np.bincount(players, self._squares) + _POOLED_WEIGHT * self._first_noise
        return squares / (np.bincount(players, self._counts) + _POOLED_WEIGHT) + 1e-14

    def refresh(self) -> None:
        for model, layout, means, noise in zip(
            self._models, self._layouts, self._means, self.noises, strict=True
        ):
            model.fit(noise)
            means[layout] = model.means

    def forecast(self) -> Forecast:
        support = np.flatnonzero(self.play)
        weights, guesses = self.play[support], self._guesses(support)
        chances = weights @ self.deviations.changes(self.profiles[support], self.deviations.rows)
        doubts = [
            model.doubts(self.play[layout]) for model, layout in zip(self._models, self._layouts, strict=True)
        ]
        pooled = self.noises[self.deviations.players]
        noises = (self._squares + _POOLED_WEIGHT * pooled) / (self._counts + _POOLED_WEIGHT)
        jumps = (1 - guesses.min(axis=0) if self.scale.bounded else 0.5) * (chances > 0) + 1e-9
        self._forecast = Forecast(
            weights @ guesses, np.sqrt(np.concatenate(doubts)), noises * chances, jumps, chances
        )
        return self._forecast

    def plan(self, stakes: Floats, variances: Floats) -> float:
        forecast = self._forecast
        rates = np.maximum(forecast.variances / variances, stakes * forecast.jumps / PLANNED) * (
            forecast.chances > 0
        )
        cost = float(rates.max() + rates @ forecast.chances) + 1e-9
        self._rates = rates / cost
        return cost

    def sample(self, count: int) -> tuple[Terms, Floats]:
        deviations, source, forecast = self.deviations, self.source, self._forecast
        taken = np.ceil(count * self._rates).astype(np.int64)
        if (most := taken.sum() + taken.max()) > source.remaining:
            taken = taken * source.remaining // most
        cells = draw_independently([self.play], int(taken.max()), source.rng)[:, 0]
        profiles, wanted = self.profiles[cells], np.arange(len(cells))[:, None] < taken
        payoffs, gains = np.zeros((0, 1, len(deviations.shape))), np.zeros(wanted.shape)
        if len(cells):
            payoffs, gains = self._surveyor.sample(profiles[:, None], deviations.rows, wanted)
        gains, wanted = gains.reshape(wanted.shape), wanted & deviations.changes(profiles, deviations.rows)
        surprises = np.where(wanted, gains - self._guesses(cells), 0)
        self._learn(cells, wanted, gains, surprises)

        weights, guesses = count / np.maximum(taken, 1), self._guesses(np.flatnonzero(self.play))
        reaches = np.array([1 - guesses.min(axis=0), 1 + guesses.max(axis=0)]) * weights
        rises, falls = np.where(forecast.chances > 0, np.where(taken > 0, reaches, np.inf), 0)
        powers = powers_of(weights * surprises).sum(axis=1)
        terms = Terms(count, forecast.gains, powers, rises, falls, taken.astype(np.float64))
        return terms, self.scale.shares(payoffs[:, 0])

    def _learn(self, cells: Integers, sampled: Floats, gains: Floats, surprises: Floats) -> None:
        deviations, counts = self.deviations, sampled.sum(axis=0)
        kept = np.where(self._counts > 4 * counts, 1, _MEMORY)
        self._counts, self._squares = (
            kept * self._counts + counts,
            kept * self._squares + (surprises**2).sum(axis=0),
        )
        draws, rows = np.nonzero(sampled)
        for player, model in enumerate(self._models):
            mine = deviations.players[rows] == player
            at, row = cells[draws[mine]], rows[mine]
            model.observe(
                self._contexts[player, at],
                self.profiles[at, player],
                deviations.actions[row],
                gains[draws[mine], row],
            )

    def _guesses(self, cells: Integers) -> Floats:
        """[cell, row]: what each row is guessed to gain there."""
        layouts = zip(self._means, self._layouts, self._contexts, strict=True)
        gains = np.hstack(
            [means[layout[contexts[cells]]] - means[cells, None] for means, layout, contexts in layouts]
        )
        return gains.clip(-1, 1) if self.scale.bounded else gains
