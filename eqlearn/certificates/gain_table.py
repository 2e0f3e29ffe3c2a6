"""What has been seen of each deviation's gain at each of a list of profiles."""

from typing import NamedTuple, Self

import numpy as np

from eqlearn.core.arrays import Floats, Integers


class GainTable(NamedTuple):
    """Each field is [profile, deviation]."""

    counts: Floats
    sums: Floats

    @classmethod
    def empty(cls, profiles: int, deviations: int) -> Self:
        return cls(*np.zeros((2, profiles, deviations)))

    def record(self, rows: Integers, chosen: Integers, gains: Floats, draws: int = 1) -> None:
        """Add `gains[sample, chosen]`, the means of so many `draws` at the profiles `rows[sample]`."""
        cells = (rows[:, None] * self.counts.shape[1] + chosen).ravel()
        np.add.at(self.counts.reshape(-1), cells, float(draws))
        np.add.at(self.sums.reshape(-1), cells, draws * gains.ravel())

    def select(self, rows: Integers) -> Self:
        return type(self)(*(field[rows] for field in self))

    def means(self) -> Floats:
        return self.sums / np.maximum(self.counts, 1)


class ControlVariates:
    """Removes from samples the variance that comes from which profile was drawn.

    What is subtracted is fixed before the samples are drawn and has mean 0 under `weights`, so the mean of
    the samples stays what it was, however wrong the table is.
    """

    def __init__(self, table: GainTable, weights: Floats) -> None:
        self.table, self._weights = table, weights
        # Sums for the regression of gains on forecasts. A table that comes filled is trusted at first.
        self._products, self._squares = np.full((2, table.counts.shape[1]), 1e-9)

    def adjust(
        self, rows: Integers, chosen: Integers, gains: Floats, aim: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """`gains[sample, chosen]` with less variance, and the most that any could have risen and fallen."""
        counts, sums = self.table.counts[:, chosen], self.table.sums[:, chosen]
        overall = sums.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
        forecasts = np.where(counts > 0, sums / np.maximum(counts, 1), overall)
        forecasts -= self._weights @ forecasts
        trust = np.clip(self._products[chosen] / self._squares[chosen], 0, 1)
        rise, fall = -forecasts.min(axis=0), forecasts.max(axis=0)
        # A wider range costs samples too, so a small saving of variance is not worth having.
        trust *= trust * (self._weights @ forecasts**2) > aim * rise
        drawn = forecasts[rows]
        self._products[chosen] += ((gains - overall) * drawn).sum(axis=0) - self._products[chosen] / 4
        self._squares[chosen] += (drawn**2).sum(axis=0) - self._squares[chosen] / 4 + 1e-300
        self.table.record(rows, chosen, gains)
        return gains - trust * drawn, trust * rise, trust * fall
