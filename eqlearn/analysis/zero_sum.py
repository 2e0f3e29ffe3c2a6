"""Nash equilibria of zero-sum games: matrix, polymatrix and convex-concave."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from eqlearn.analysis.allowance import allowance_for
from eqlearn.analysis.dispatch import ByKind
from eqlearn.analysis.gaps import Gap, nash_gap
from eqlearn.core.arrays import Floats, Seed, brief
from eqlearn.core.errors import InputError
from eqlearn.core.hooks import Displayed
from eqlearn.games.base import Game, require_game
from eqlearn.plays import StrategiesLike

NORM_ORDERS = {"l1": 1, "l2": 2, "linf": math.inf}
"""The metrics that are norms, each with its order."""


@dataclass(frozen=True, eq=False)
class ZeroSumSolution(Displayed):
    """A Nash equilibrium, checked before it is returned.

    Attributes
    ----------
    value
        The first player's payoff; for a SaddleGame, its cost.
    gap
        The duality gap of `strategies`, which bounds the error in `value`.
    exact
        False if the solution could not be verified: in a matrix, on the scale of the payoffs that are played.
        For a continuous game, `gap` may then be an estimate.
    """

    value: float
    strategies: list[Floats]
    gap: float
    exact: bool = True
    queries: int = field(default=0, metadata={"shown": False})

    def __repr__(self) -> str:
        shown = brief_strategies(self.strategies)
        kind = "" if self.exact else ", exact=False"
        return f"ZeroSumSolution(value={self.value:.9g}, gap={self.gap:.3g}, strategies={shown}{kind})"


@dataclass(frozen=True, eq=False, repr=False)
class DualityGap(Gap):
    """The sum of what the players gain by their best replies."""

    @property
    def value(self) -> float:
        return max(float(self.per_player.sum()), 0.0)


@dataclass(frozen=True, eq=False)
class NashDistance(Displayed):
    """How far strategies are from the whole set of equilibria.

    Attributes
    ----------
    distance, metric
        How far they are from `nearest`, and in which norm.
    nearest
        The nearest equilibrium: a strategy for each player.
    exact
        False if it was found by numerical search, or could not be verified.
    """

    distance: float
    nearest: list[Floats]
    metric: str
    exact: bool = True
    queries: int = field(default=0, metadata={"shown": False})

    def __float__(self) -> float:
        return self.distance

    def __repr__(self) -> str:
        kind = "" if self.exact else ", exact=False"
        return f"NashDistance(distance={self.distance:.6g}, metric={self.metric!r}{kind})"


_NEEDS = "this needs a zero-sum matrix, polymatrix or saddle game"
require_zero_sum = ByKind[None](_NEEDS)
find_solution = ByKind[ZeroSumSolution](_NEEDS)
find_nearest = ByKind[NashDistance](_NEEDS)


def is_zero_sum(game: Game) -> bool:
    """Whether `solve_zero_sum` takes this game."""
    try:
        require_zero_sum(game)
    except InputError:
        return False
    return True


def solve_zero_sum(
    game: Game, max_entropy: bool = False, *, max_queries: int | None = None, rng: Seed = 0
) -> ZeroSumSolution:
    """Find a Nash equilibrium of a zero-sum or constant-sum game.

    Parameters
    ----------
    game
        A table, a polymatrix game or a saddle game.
    max_entropy
        Whether to return the equilibrium with the most entropy.
    max_queries, rng
        As in `best_response`.

    Returns
    -------
    ZeroSumSolution
    """
    require_zero_sum(game)
    return find_solution(game, max_entropy, *allowance_for(game, max_queries, rng))


def duality_gap(
    game: Game, strategies: StrategiesLike, *, max_queries: int | None = None, rng: Seed = 0
) -> DualityGap:
    """Add up all players' gains from a best reply.

    Parameters
    ----------
    game
        A zero-sum or constant-sum game.
    strategies
        A mixed strategy or a point for each player. A joint distribution stands for its marginals.
    max_queries, rng
        As in `best_response`.

    Returns
    -------
    DualityGap
        Its `value` is the sum.
    """
    require_zero_sum(game)
    gap = nash_gap(game, _own_parts(strategies), max_queries=max_queries, rng=rng)
    return DualityGap(gap.per_player, gap.exact, queries=gap.queries)


def distance_to_nash(
    game: Game,
    strategies: StrategiesLike,
    metric: str = "l2",
    *,
    max_queries: int | None = None,
    rng: Seed = 0,
) -> NashDistance:
    """Find the distance from the strategies, laid end to end, to the nearest Nash equilibrium.

    Parameters
    ----------
    game
        A zero-sum game, or a ConvexGame that is monotone, such as Cournot's.
    strategies
        A mixed strategy or a point for each player. A joint distribution stands for its marginals.
    metric
        "l1", "l2" or "linf".
    max_queries, rng
        As in `best_response`.

    Returns
    -------
    NashDistance
    """
    require_game(game)
    if game.discrete:
        require_zero_sum(game)
    require_metric(metric, NORM_ORDERS)
    return find_nearest(game, _own_parts(strategies), metric, *allowance_for(game, max_queries, rng))


def brief_strategies(strategies: list[Floats]) -> str:
    """The first two, for a `repr`."""
    return f"[{', '.join(map(brief, strategies[:2]))}{', ...' * (len(strategies) > 2)}]"


def require_metric(metric: Any, choices: Collection[str]) -> None:
    if not isinstance(metric, str) or metric not in choices:
        raise InputError(f"unknown metric {metric!r}; choose from {', '.join(choices)}")


def _own_parts(play: Any) -> Any:
    """Strategies as they are, and a record of joint play as each player's average."""
    for average in "marginals", "means":
        if hasattr(play, average):
            return getattr(play, average)()
    return play
