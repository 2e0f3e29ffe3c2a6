"""A continuous game played on finitely many points, which needs no concavity."""

import itertools
import math
import zlib
from collections.abc import Callable, Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.arrays import Floats, Integers, frozen
from eqlearn.core.checks import finite_array, whole_number
from eqlearn.core.errors import InputError
from eqlearn.games.continuous import ContinuousGame
from eqlearn.games.simulator import SimulatorGame
from eqlearn.sets import ConvexSet, Simplex

MAX_POINTS = 10**5

GridLike = int | Iterable[float] | Iterable[int | ArrayLike]
"""How many values each axis gets, or the values of every player, or one of those for each player."""

_DIGITS = 6, 10, 17


class GridGame(SimulatorGame):
    """A `SimulatorGame` whose actions are points, and are labelled by their values. See `ConvexGame.on_grid`.

    Parameters
    ----------
    game
        The continuous game.
    payoffs
        Its function of the players' points and a Generator.
    values, deterministic
        As in `ConvexGame.on_grid`.

    Attributes
    ----------
    points
        For each player, an array [action, coordinate].
    """

    is_grid = True

    def __init__(
        self,
        game: ContinuousGame,
        payoffs: Callable[[Any, np.random.Generator], ArrayLike],
        values: GridLike,
        deterministic: bool = False,
    ) -> None:
        wishes = enumerate(zip(game.sets, _for_each_player(values, game.players), strict=True))
        self.points = tuple(frozen(_grid_of(region, wish, player)) for player, (region, wish) in wishes)
        labels = list(map(_labels, self.points))
        super().__init__(
            _AtPoints(payoffs, self.points),
            list(map(len, self.points)),
            game.bounds,
            game.vectorized,
            deterministic,
            game.player_labels,
            labels,
            f"{game.title}, on a grid" if game.title else "A grid",
            version=game.version and game.version + _hidden_digits(self.points, labels),
            batch_size=game.batch_size,
        )


class _AtPoints:
    def __init__(
        self, payoffs: Callable[[Any, np.random.Generator], ArrayLike], points: Sequence[Floats]
    ) -> None:
        self._payoffs, self._points = payoffs, points

    def __call__(self, profile: Integers, rng: np.random.Generator) -> ArrayLike:
        pairs = zip(self._points, profile.T, strict=True)
        return self._payoffs(tuple(points.take(actions, axis=0) for points, actions in pairs), rng)


def _for_each_player(values: Any, players: int) -> list[Any]:
    if not isinstance(values, Iterable):
        return [values] * players
    listed = list(values)
    if all(isinstance(value, Real) for value in listed):
        return [listed] * players
    if len(listed) != players:
        raise InputError(f"values needs a list for each of the {players} players, but has {len(listed)}")
    return listed


def _grid_of(region: ConvexSet, wish: Any, player: int) -> Floats:
    if not isinstance(wish, Iterable):
        return _lattice(region, whole_number(wish, "the number of values on an axis", 2))
    points = finite_array(wish, f"the values of player {player}")
    points = points[:, None] if points.ndim == 1 and region.size == 1 else points
    if points.ndim != 2 or points.shape[1] != region.size or not 0 < len(points) <= MAX_POINTS:
        raise InputError(
            f"player {player} needs 1 to {MAX_POINTS:,} points of {region.size} coordinates, "
            f"not an array of shape {points.shape}"
        )
    if not (inside := region.contains(points)).all():
        raise InputError(f"the point {points[inside.argmin()]} of player {player} is outside {region!r}")
    if len(np.unique(points, axis=0)) < len(points):
        raise InputError(f"the values of player {player} repeat a point")
    return points


def _lattice(region: ConvexSet, count: int) -> Floats:
    """The points of the set among `count` even values on each axis."""
    axes, shares = region.dimension, isinstance(region, Simplex)
    if (math.comb(count - 1 + axes, axes) if shares else count**axes) > MAX_POINTS:
        raise InputError(f"{count} values on each axis of {region!r} are more than {MAX_POINTS:,} points")
    if shares:
        cuts = np.array(list(itertools.combinations_with_replacement(range(count), axes)), np.float64)
        return np.asarray(np.diff(cuts, axis=1, prepend=0, append=count - 1) / (count - 1))
    lines = [np.linspace(-region.support(-unit), region.support(unit), count) for unit in np.eye(axes)]
    positions = np.array(list(itertools.product(*lines)))
    points = region.points_at(positions)
    inside = points[region.contains(points, 1e-12)]
    return np.asarray(inside if len(inside) else region.center[None])


def _labels(points: Floats) -> list[str]:
    """The values, with as few digits as tell them apart. What rounding has left of a 0 is shown as 0."""
    shown = np.where(np.abs(points) < 1e-14 * np.abs(points).max(axis=0), 0, points) + 0.0
    for digits in _DIGITS:
        labels = [", ".join(f"{value:.{digits}g}" for value in point) for point in shown]
        if len(set(labels)) == len(labels):
            break
    return labels if points.shape[1] == 1 else [f"({label})" for label in labels]


def _hidden_digits(points: Sequence[Floats], labels: Sequence[list[str]]) -> str:
    """Stored answers go by their labels, so digits that those leave out must be in the version."""
    spelled = [float(word) for label in itertools.chain(*labels) for word in label.strip("()").split(",")]
    values = np.concatenate(points, axis=None)
    exact = np.allclose(spelled, values, 1e-13, 1e-14 * np.abs(values).max())
    return "" if exact else f" on grid {zlib.crc32(values.tobytes()):08x}"
