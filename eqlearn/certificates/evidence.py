"""What is known of the gains of some play. Each way of learning them is a subclass."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np

from eqlearn.analysis.gaps import Gap
from eqlearn.concepts.deviations import Deviations, RiskSplit
from eqlearn.core.arrays import Floats
from eqlearn.distributions import JointDistribution
from eqlearn.games.base import Game
from eqlearn.point_clouds import PointCloud

Play = JointDistribution | PointCloud | list[Floats]
"""A joint distribution, or each player's own mixed strategy or point."""


class Evidence(ABC):
    """All arrays have an entry for each row of `deviations`, in the game's units.

    Attributes
    ----------
    certain
        Whether the bounds leave nothing to chance.
    asymptotic
        Whether the bounds hold only in the limit of many samples.
    """

    deviations: Deviations
    certain = asymptotic = False

    @property
    @abstractmethod
    def play(self) -> Play: ...

    @abstractmethod
    def upper(self, risk: float) -> Floats:
        """Bounds on the gains, at all times at once.

        For any one row that the true gains of `play` pick out, such as the best, the bound fails with
        probability at most `risk`.
        """

    @abstractmethod
    def lower(self, risk: float) -> Floats: ...

    def intervals(self, split: RiskSplit) -> tuple[Floats, Floats]:
        """A lower and an upper bound on the gain of every row."""
        return self.lower(split.low), self.upper(split.high)

    @property
    def is_full(self) -> bool:
        """Whether it holds as many samples as it can, so that more queries would not help."""
        return False

    def upper_gaps(self, risk: float) -> Floats:
        """A bound on each group's gain, given `risk` for each of its blocks."""
        return self.deviations.gaps(self.upper(risk))

    def lower_gaps(self, risk: float) -> Floats:
        """The same from below. Together with `lower`, it has `risk` for each row."""
        return self.deviations.gaps(self.lower(risk))

    @property
    @abstractmethod
    def estimates(self) -> Floats:
        """NaN if nothing is known."""

    @property
    def errors(self) -> Floats:
        """The standard errors of the estimates."""
        return np.zeros(self.deviations.count)

    @abstractmethod
    def payoffs(self) -> tuple[Floats, Floats]:
        """Each player's mean payoff, and its standard error."""

    def narrow(self, goals: Floats, risk: float) -> bool:
        """Learn more of the rows whose `upper(risk)` exceeds its goal, and say whether that was possible."""
        return False

    def is_unpromising(self, goals: Floats, risk: float, next_cost: float) -> bool:
        """Whether other play, found for `next_cost` queries, looks cheaper to certify than this."""
        return False


class KnownGains(Evidence):
    """Gains that were worked out. If a search may have missed larger ones, `ceilings` bound those."""

    certain = True

    def __init__(
        self,
        deviations: Deviations,
        play: Play,
        gains: Floats,
        payoffs: Floats,
        ceilings: Floats | None = None,
        payoff_errors: Floats | None = None,
    ) -> None:
        self.deviations, self._play, self._gains, self._payoffs = deviations, play, gains, payoffs
        self._payoff_errors = 0 * payoffs if payoff_errors is None else payoff_errors
        self._ceilings = gains if ceilings is None else ceilings

    @classmethod
    def from_gap(cls, game: Game, play: Play, gap: Gap, payoffs: Floats, summed: bool = False) -> Self:
        """In a finite game."""
        assert gap.by_action is not None
        deviations = Deviations.fixed_actions(game.sizes)
        return cls(deviations.summed() if summed else deviations, play, gap.by_action, payoffs)

    @property
    def play(self) -> Play:
        return self._play

    def upper(self, risk: float) -> Floats:
        return self._ceilings

    def lower(self, risk: float) -> Floats:
        return self._gains

    @property
    def estimates(self) -> Floats:
        return self._gains

    def payoffs(self) -> tuple[Floats, Floats]:
        return self._payoffs, self._payoff_errors
