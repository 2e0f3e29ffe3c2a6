"""What a design is: it plans a batch of queries, and turns their payoffs into terms to bet on."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from eqlearn.certificates.betting import Terms, powers_of
from eqlearn.certificates.scale import PayoffScale
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats, Integers
from eqlearn.queries.source import PayoffSource
from eqlearn.queries.tables import all_profiles


class Forecast(NamedTuple):
    """For each row, in shares: its gain, the error of that, and what one sample of it is like."""

    gains: Floats
    errors: Floats
    variances: Floats
    jumps: Floats
    """How far above the gain a sample may lie."""
    chances: Floats
    """How likely the row is to change anything."""


class Design(ABC):
    """Its rows are `Deviations.fixed_actions`, in any groups."""

    def __init__(self, source: PayoffSource, deviations: Deviations, scale: PayoffScale) -> None:
        self.source, self.deviations, self.scale = source, deviations, scale

    def refresh(self) -> None:  # noqa: B027
        """Bring the guesses up to date with all that has been seen."""

    @abstractmethod
    def forecast(self) -> Forecast: ...

    @abstractmethod
    def plan(self, stakes: Floats, variances: Floats) -> float:
        """Choose q, and return how many queries give each row this variance and can carry these stakes."""

    @abstractmethod
    def sample(self, count: int) -> tuple[Terms, Floats]:
        """The terms of `count` queries, and unbiased samples [sample, player] of the mean shares."""


class TableDesign(Design):
    """For a game whose table is small. It guesses at all of it, so it can follow play that changes."""

    serves_all = True
    """Whether a query is a sample for every player."""
    apart: "TableDesign | None" = None
    """If this one rests on common random numbers: a design that does not, and sees the same answers."""

    def __init__(self, source: PayoffSource, deviations: Deviations, scale: PayoffScale) -> None:
        super().__init__(source, deviations, scale)
        self.profiles = all_profiles(deviations.shape)

    @property
    @abstractmethod
    def means(self) -> Floats:
        """[player, cell]: guesses whose differences between a player's own actions are its gains."""

    def aim(self, play: Floats) -> None:
        """`play` has a probability for each cell."""
        self.play = play


def term_powers(deviations: Deviations, rows: Integers, here: Floats, elsewhere: Floats) -> Floats:
    """[power, row]: sums over queries. Each has the term `here` for the row that a player takes in it.

    For that player's other rows it has `elsewhere`. All three are [query, player].
    """
    here, elsewhere = powers_of(here), powers_of(elsewhere)
    taken = [np.bincount(rows.ravel(), power.ravel(), deviations.count) for power in here - elsewhere]
    return np.asarray(taken + elsewhere.sum(axis=1)[:, deviations.players])
