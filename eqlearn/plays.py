"""Play as users give it, and the parts that results have in common, whatever their class."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.errors import InputError, kind_of
from eqlearn.distributions import JointDistribution
from eqlearn.games.base import Game, is_discrete, require_game
from eqlearn.games.labelled_tables import is_frame
from eqlearn.point_clouds import PointCloud

if TYPE_CHECKING:
    import pandas as pd


class HoldsDistribution(Protocol):
    @property
    def distribution(self) -> object: ...


class HoldsStrategies(Protocol):
    @property
    def strategies(self) -> object: ...


class HoldsNearest(Protocol):
    @property
    def nearest(self) -> object: ...


class HoldsIntervals(Protocol):
    @property
    def intervals(self) -> object: ...


StrategiesLike = Iterable[ArrayLike]
"""A mixed strategy, or a point, for each player."""
DistributionLike = JointDistribution | PointCloud | ArrayLike
"""An array has an axis for each player. In a continuous game, it lists a point for each player."""
ResultLike = (
    HoldsDistribution | HoldsStrategies | HoldsNearest | HoldsIntervals | DistributionLike | StrategiesLike
)
"""Play, a result that holds some, or a certificate."""


def entry_labels(game: Game, player: int) -> Sequence[str]:
    """What a player's strategy has an entry for."""
    if is_discrete(game):
        return game.action_labels[player]
    return [f"coordinate {index}" for index in range(game.sizes[player])]


def is_ranking(result: Any) -> "TypeGuard[pd.DataFrame]":
    """Whether this is what `rank` returned."""
    return is_frame(result) and "next_pairings" in result.attrs


def distribution_of(result: Any) -> JointDistribution | PointCloud | None:
    found = getattr(result, "distribution", getattr(result, "nearest", result))
    if isinstance(found, np.ndarray):
        return JointDistribution.from_dense(found)
    return found if isinstance(found, JointDistribution | PointCloud) else None


def strategies_of(result: Any) -> list[Floats] | None:
    """Those that a result holds, or else the marginals of its distribution."""
    found = getattr(result, "strategies", getattr(result, "nearest", result))
    if isinstance(found, list | tuple):
        return list(found)
    joint = distribution_of(result)
    if joint is None:
        return None
    return joint.means() if isinstance(joint, PointCloud) else joint.marginals()


def payoffs_of(game: Game, result: Any) -> Floats:
    if not isinstance(payoffs := getattr(result, "payoffs", None), np.ndarray) or payoffs.ndim != 1:
        raise InputError(f"expected a result with payoffs, such as a Run, not {kind_of(result)}")
    require_match(game, result)
    return payoffs


def require_match(game: Game, result: Any) -> None:
    """Refuse a result that holds no play, or that of a game of another shape."""
    require_game(game)
    if is_ranking(result):
        if not game.discrete or not set(result.index) <= set(entry_labels(game, 0)):
            raise InputError("the ranking has agents that the game does not")
        return
    if (strategies := strategies_of(result)) is None and getattr(result, "names", None):
        _require_names(game, result.names)
        return
    if strategies is None:
        raise InputError(f"expected a result with a distribution or strategies, not {kind_of(result)}")
    # A history holds a row of strategies for each round.
    sizes = tuple(np.atleast_1d(strategy).shape[-1] for strategy in strategies)
    if sizes != game.sizes:
        raise InputError(f"the result is of a game of shape {sizes}, but this one has {game.sizes}")


def _require_names(game: Game, names: Any) -> None:
    """Refuse the certificate, which holds no play, of a game with other labels."""
    if (names.players, names.actions) != (game.player_labels, game.given_action_labels):
        raise InputError("the certificate is of a game with other players or actions than this one")


def likeliest(joint: JointDistribution) -> tuple[Integers, Floats]:
    """The distinct profiles and their probabilities, heaviest first."""
    compact = joint.profiles.astype(np.min_scalar_type(max(joint.shape)))
    rows = compact.view(np.dtype((np.void, compact[0].nbytes))).ravel()
    _, firsts, places = np.unique(rows, return_index=True, return_inverse=True)
    weights = np.asarray(np.bincount(places, joint.weights), np.float64)
    order = np.lexsort((firsts, -weights))[: np.count_nonzero(weights)]
    return joint.profiles[firsts[order]], weights[order]
