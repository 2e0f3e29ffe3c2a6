"""The results of searches."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, cast

from eqlearn.analysis.zero_sum import brief_strategies
from eqlearn.certificates.findings import Findings
from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.hooks import call_hook
from eqlearn.distributions import JointDistribution
from eqlearn.games.base import Game
from eqlearn.point_clouds import PointCloud
from eqlearn.search.history import DUALITY_GAP, NashHistory

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, kw_only=True)
class SearchResult(Findings):
    """Play with a bound on its gap, in the game's units.

    Attributes
    ----------
    gap_bound
        The gap itself if `exact`, and otherwise a bound on it that holds with probability `confidence`.
    certified
        Whether the gap is shown, with that same confidence, to be within `epsilon`.
    queries
        How many times this call played the game, in all stages.
    confidence
        1 where the bound leaves nothing to chance.
    gap_estimate
        The best guess of the gap, or NaN if there is none. It equals `gap_bound` where the gap is exact.
    advice
        If the result is not certified, what would help.
    """

    gap_bound: float
    certified: bool
    queries: int
    confidence: float
    gap_estimate: float
    advice: str = ""

    @property
    def exact(self) -> bool:
        """Whether `gap_bound` is the gap itself."""
        return self.confidence == 1 and self.gap_bound == self.gap_estimate

    def _standing(self) -> str:
        kind = f"confidence={self.confidence:g}" if self.confidence < 1 else f"exact={self.exact}"
        asymptotic = ", asymptotic=True" * self.asymptotic
        where = " on the grid" * self.on_grid
        return f"gap_bound={self.gap_bound:.4g}{where}, certified={self.certified}, {kind}{asymptotic}"


@dataclass(frozen=True, eq=False, kw_only=True)
class ApproximateCce(SearchResult):
    """A distribution from which no player gains more than `gap_bound` by deviating.

    Attributes
    ----------
    distribution
        A JointDistribution, or the PointCloud of a continuous game.
    epsilon
        Each player's target.
    payoffs
        Each player's mean payoff. `payoff_errors` has their standard errors.
    observed_delays
        Those of the learners' play, as in `Run`. None if no learners played.
    """

    distribution: JointDistribution | PointCloud
    epsilon: Floats
    payoffs: Floats
    observed_delays: Integers | None = None

    def to_frame(self) -> "pd.DataFrame":
        """A row for each profile, likeliest first: each player's action by its label, and `probability`.

        Returns
        -------
        pandas.DataFrame
        """
        return self._frame(self.distribution)

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}({self._standing()}, queries={self.queries:,}, "
            f"distribution={self.distribution!r})"
        )


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class ApproximateCe(ApproximateCce):
    """A distribution from which no player gains more than `gap_bound` by swapping recommended actions."""


@dataclass(frozen=True, eq=False, kw_only=True)
class ApproximateNash(SearchResult):
    """Strategies at which the players' best gains add up to at most `gap_bound`.

    One player of each role counts. In a zero-sum game without roles, the sum is the duality gap.

    Attributes
    ----------
    strategies
        Each player's mixed strategy, or its point in a continuous game. In a Bayesian game it has the shape
        (types, actions).
    value
        The first player's payoff at `strategies`; for a SaddleGame, the cost. With two opposed players it is
        within the gap of the game's value. For a simulator it is an estimate unless `exact`.
    payoffs
        Each player's mean payoff. `payoff_errors` has their standard errors.
    game
        The game. After `load_run`, it has only its sizes, bounds and labels, which is enough to plot.
    """

    strategies: list[Floats]
    value: float
    epsilon: float
    method: str
    history: NashHistory
    game: Game
    payoffs: Floats | None = None
    gap_name: str = field(default=DUALITY_GAP, metadata={"shown": False})

    def to_frame(self) -> "pd.DataFrame":
        """A row for each action, by its label: player, type if there are any, action and probability.

        Returns
        -------
        pandas.DataFrame
        """
        return self._frame(self.strategies)

    def plot(self, ax: "Axes | None" = None, player: int | str = 0) -> "list[Axes]":
        """Draw the gap, and below it a player's last iterate beside its average, in the place of `ax`.

        Parameters
        ----------
        ax
            The axes to draw on. By default, those of a new figure.
        player
            By number or label.

        Returns
        -------
        list[Axes]
            The axes that were drawn on, from the top.
        """
        return cast("list[Axes]", call_hook("plot_search", self, ax, player))

    def __repr__(self) -> str:
        return (
            f"ApproximateNash({self._standing()}, value={self.value:.6g}, queries={self.queries:,}, "
            f"strategies={brief_strategies(self.strategies)})"
        )
