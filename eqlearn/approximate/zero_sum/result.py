"""The result of `approximate_nash`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from eqlearn.analysis.zero_sum import brief_strategies
from eqlearn.arrays import Floats, Integers, frozen
from eqlearn.games.base import Game
from eqlearn.notebook import Displayed
from eqlearn.saving import Saveable

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Look(NamedTuple):
    """One row of a history."""

    queries: int
    strategies: list[Floats]
    iterates: list[Floats] | None = None
    gap: float = np.nan
    iterate_gap: float = np.nan


@dataclass(frozen=True, eq=False)
class NashHistory:
    """The search, after growing numbers of `queries`. What was not measured is NaN.

    Attributes
    ----------
    strategies
        For each player, a row for each look: its ergodic average, or its part of a solver's answer.
    iterates
        Likewise, where the learners stood. None if the method has no learners.
    gap, iterate_gap
        The duality gaps of these two. For a simulator, `gap` is the upper bound of each audit, and for a
        saddle game that is a black box, both are estimates.
    """

    queries: Integers
    strategies: list[Floats]
    iterates: list[Floats] | None
    gap: Floats
    iterate_gap: Floats

    @classmethod
    def of(cls, looks: Sequence[Look]) -> Self:
        queries, strategies, iterates, gaps, iterate_gaps = zip(*looks, strict=True)
        unknown = [np.full(len(own), np.nan) for own in strategies[0]]
        return cls(
            frozen(np.array(queries)),
            _by_player(strategies),
            _by_player([own or unknown for own in iterates]) if any(iterates) else None,
            frozen(np.array(gaps)),
            frozen(np.array(iterate_gaps)),
        )

    def __repr__(self) -> str:
        return f"NashHistory({len(self.queries)} looks up to {self.queries[-1]:,} queries)"


def _by_player(profiles: Sequence[list[Floats]]) -> list[Floats]:
    return [frozen(np.array(own)) for own in zip(*profiles, strict=True)]


@dataclass(frozen=True, eq=False)
class ApproximateNash(Displayed, Saveable):
    """Strategies with a bound on their duality gap, in the game's units.

    Attributes
    ----------
    strategies
        Each player's mixed strategy, or its point in a saddle game.
    gap_bound
        The duality gap of `strategies` if `exact`, and otherwise a bound on it that holds with probability
        `confidence`. Nothing but the payoff range bounds the gap of a saddle game that is a black box.
    certified
        Whether `gap_bound` is at most `epsilon`.
    gap_estimate
        The best guess of the gap, or NaN if there is none.
    value
        The first player's payoff at `strategies`; for a SaddleGame, the cost. With two players it is within
        the gap of the game's value. For a simulator it is an estimate unless `exact`.
    queries
        The plays of the game in all stages. A round with full information counts as one.
    game
        The game. After `load_run`, it has only its sizes, bounds and labels, which is enough to plot.
    """

    strategies: list[Floats]
    gap_bound: float
    certified: bool
    queries: int
    value: float
    epsilon: float
    confidence: float
    gap_estimate: float
    method: str
    history: NashHistory
    game: Game

    @property
    def exact(self) -> bool:
        """Whether `gap_bound` is the gap itself."""
        return self.confidence == 1 and self.gap_bound == self.gap_estimate

    def plot(self, ax: "Axes | None" = None, player: int | str = 0) -> "list[Axes]":
        """Draw the gap, and below it a player's last iterate beside its average, in the place of `ax`."""
        from eqlearn.plots.nash import nash_search

        return nash_search(self, ax, player)

    def __repr__(self) -> str:
        kind = f"confidence={self.confidence:g}" if self.confidence < 1 else f"exact={self.exact}"
        return (
            f"ApproximateNash(gap_bound={self.gap_bound:.4g}, certified={self.certified}, {kind}, "
            f"value={self.value:.6g}, queries={self.queries:,}, "
            f"strategies={brief_strategies(self.strategies)})"
        )
