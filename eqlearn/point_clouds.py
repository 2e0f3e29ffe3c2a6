"""Distributions over the points of a continuous game."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.arrays import Floats, Seed, frozen, offsets
from eqlearn.core.checks import finite_array, generator, whole_number
from eqlearn.core.errors import InputError
from eqlearn.core.hooks import Displayed
from eqlearn.distributions import probabilities
from eqlearn.sets import ConvexSet

_SOLVER_SLACK = 1e-6


@dataclass(frozen=True, eq=False, init=False)
class PointCloud(Displayed):
    """A probability distribution on finitely many profiles of a continuous game.

    Parameters
    ----------
    profiles
        Shape (M, sum of sizes): each row holds the players' points, end to end.
    weights
        Shape (M,): probabilities that sum to 1.
    sizes
        The number of coordinates of each player's point.
    """

    profiles: Floats
    weights: Floats
    sizes: tuple[int, ...]

    def __init__(self, profiles: ArrayLike, weights: ArrayLike, sizes: Iterable[int]) -> None:
        counts = tuple(whole_number(size, "each entry of sizes") for size in sizes)
        rows, chances = finite_array(profiles, "profiles"), probabilities(weights, "weights")
        if chances.ndim != 1 or rows.shape != (len(chances), sum(counts)):
            raise InputError(
                f"profiles must have shape (M, {sum(counts)}) and weights (M,), "
                f"not {rows.shape} and {chances.shape}"
            )
        vars(self).update(profiles=frozen(rows), weights=frozen(chances), sizes=counts)

    @property
    def points(self) -> list[Floats]:
        """Each player's columns of `profiles`."""
        return np.split(self.profiles, offsets(self.sizes)[1:-1], axis=1)

    def means(self) -> list[Floats]:
        """Find each player's mean point.

        Returns
        -------
        list of numpy.ndarray
        """
        return [own[0] + self.weights @ (own - own[0]) for own in self.points]

    def sample(self, size: int, rng: Seed = None) -> Floats:
        """Draw profiles independently.

        Parameters
        ----------
        size
            The number of draws.
        rng
            A seed or a Generator.

        Returns
        -------
        numpy.ndarray
            `size` rows of `profiles`.
        """
        return generator(rng).choice(self.profiles, whole_number(size, "size", 0), p=self.weights)

    def __repr__(self) -> str:
        return f"PointCloud(players={len(self.sizes)}, support={len(self.weights):,})"


def as_cloud(play: Any, sets: Sequence[ConvexSet]) -> PointCloud:
    """A PointCloud, or one point for each player, checked against the sets of a game."""
    sizes = tuple(own.size for own in sets)
    if not isinstance(play, PointCloud):
        return as_profile(play, sets)
    if play.sizes != sizes:
        raise InputError(f"the distribution has points of sizes {play.sizes}, but the game has {sizes}")
    for player, (points, own) in enumerate(zip(play.points, sets, strict=True)):
        if not (inside := own.contains(points, _SOLVER_SLACK)).all():
            raise InputError(f"the point {points[inside.argmin()]} of player {player} is outside {own!r}")
    return play


def as_profile(strategies: Any, sets: Sequence[ConvexSet]) -> PointCloud:
    """One point for each player, checked against the sets of a game, as a cloud of one row."""
    given = list(strategies) if isinstance(strategies, Iterable) else []
    if len(given) != len(sets):
        raise InputError(f"strategies must list one point for each of the {len(sets)} players")
    points = [np.atleast_1d(finite_array(own, f"the point of player {i}")) for i, own in enumerate(given)]
    for player, (point, own) in enumerate(zip(points, sets, strict=True)):
        if point.shape != (own.size,):
            raise InputError(
                f"player {player} has {own.size} coordinates, but its point has shape {point.shape}"
            )
    return as_cloud(PointCloud([np.concatenate(points)], [1], map(len, points)), sets)
