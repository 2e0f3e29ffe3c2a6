"""How much a player could gain by deviating alone."""

from dataclasses import dataclass, field

from eqlearn.analysis.allowance import allowance_for
from eqlearn.analysis.dispatch import ByKind
from eqlearn.core.arrays import Floats, Seed, brief
from eqlearn.core.hooks import Displayed
from eqlearn.games.base import Game
from eqlearn.plays import DistributionLike, StrategiesLike


@dataclass(frozen=True, eq=False)
class Gap(Displayed):
    """The best gain of each player, in the game's units.

    Attributes
    ----------
    per_player
        Signed: under a correlated distribution, every deviation may lose.
    exact
        False if best replies were found by numerical search, so that the true gains may be larger.
    by_action
        With finitely many actions: what each gains, for all players end to end.
    queries
        How many times the functions of a continuous game were asked.
    """

    per_player: Floats
    exact: bool = True
    by_action: Floats | None = field(default=None, metadata={"shown": False})
    queries: int = field(default=0, metadata={"shown": False})

    @property
    def value(self) -> float:
        """The largest gain, or 0."""
        return float(self.per_player.max(initial=0))

    def __float__(self) -> float:
        return self.value

    def __repr__(self) -> str:
        kind = "" if self.exact else ", exact=False"
        return f"{type(self).__name__}(value={self.value:.6g}, per_player={brief(self.per_player)}{kind})"


find_cce_gap = ByKind[Gap]("an exact gap needs known payoffs")
find_nash_gap = ByKind[Gap]("an exact gap needs known payoffs")


def cce_gap(
    game: Game, distribution: DistributionLike, *, max_queries: int | None = None, rng: Seed = 0
) -> Gap:
    """Find what each player gains by its best fixed action while the others follow `distribution`.

    Parameters
    ----------
    game
        A game whose payoffs are known or deterministic. For a noisy one, use `certify`.
    distribution
        A JointDistribution, a dense array, or the PointCloud of a continuous game.
    max_queries, rng
        As in `best_response`.

    Returns
    -------
    Gap
        The distribution is an epsilon-CCE if its `value` is at most epsilon.
    """
    return find_cce_gap(game, distribution, *allowance_for(game, max_queries, rng))


def nash_gap(game: Game, strategies: StrategiesLike, *, max_queries: int | None = None, rng: Seed = 0) -> Gap:
    """Find what each player gains by its best reply to the others' independent `strategies`.

    Parameters
    ----------
    game
        As in `cce_gap`.
    strategies
        A mixed strategy or a point for each player.
    max_queries, rng
        As in `best_response`.

    Returns
    -------
    Gap
        Its `value` is the largest gain.
    """
    return find_nash_gap(game, strategies, *allowance_for(game, max_queries, rng))
