"""What games on convex sets have in common."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from eqlearn.core.arrays import Array, Floats, brief
from eqlearn.core.errors import InputError
from eqlearn.games.base import Labels, QueriedGame
from eqlearn.games.point_functions import PointFunction, Rule
from eqlearn.games.replayable_rng import borrowed_rng
from eqlearn.sets import ConvexSet

_FINITE = (-1e300, 1e300)


class ContinuousGame(QueriedGame):
    """A game in which each player picks a point of a convex set. A profile lays the points end to end.

    Attributes
    ----------
    sets, sizes
        Each player's set, and the number of coordinates of its points.
    oracle, gradient_oracle
        The user's functions, behind their checks.
    """

    timed = False
    oracle: PointFunction
    gradient_oracle: PointFunction | None = None

    def __init__(self, sets: Any, bounds: Any, player_labels: Labels | None = None, title: str = "") -> None:
        self.sets = checked_sets(sets)
        self.sizes = tuple(own.size for own in self.sets)
        super().__init__(self.sets, bounds, player_labels, title)

    @property
    def simulated(self) -> bool:  # type: ignore[override]
        return not self.timed

    @property
    def vectorized(self) -> bool:  # type: ignore[override]
        return self.oracle.vectorized

    def answer_calls(
        self, calls: Array, states: Array, payoffs: Floats, progress: Callable[[int], None]
    ) -> None:
        with borrowed_rng() as (rng, state):
            for index, profiles in enumerate(calls):
                state[:] = states[index]
                payoffs[index] = self.query(profiles, rng)
                progress(index + 1)

    def where(self, profiles: Array) -> str:
        return f"at {brief(np.atleast_2d(profiles)[0])}"

    def query(self, profiles: Floats, rng: np.random.Generator) -> Floats:
        """The checked payoffs, of shape (B, N), at B profiles."""
        return self.oracle(profiles, self.signs, rng)

    def _consult(
        self, name: str, function: Any, adapt: Callable[[Any], Rule], bounds: Floats, vectorized: bool
    ) -> PointFunction:
        if not callable(function):
            raise InputError(f"{name} must be a function, not {function!r}")
        return PointFunction(function, adapt, self.sizes, bounds, name, vectorized, self.timed)

    def _use_gradient(self, gradient: Any, adapt: Callable[[Any], Rule], vectorized: bool) -> None:
        if gradient is not None:
            limits = np.tile(_FINITE, (sum(self.sizes), 1))
            self.gradient_oracle = self._consult("the gradient", gradient, adapt, limits, vectorized)

    def __repr__(self) -> str:
        shown = ", ".join(f"{type(own).__name__}[{own.size}]" for own in self.sets[:8])
        more = ", ..." if self.players > 8 else ""
        return self._repr(f"players={self.players}, sets={shown}{more}")


def checked_sets(sets: Any) -> tuple[ConvexSet, ...]:
    if not isinstance(sets, Iterable):
        raise InputError(f"sets must list one action set for each player, not be {sets!r}")
    listed = tuple(sets)
    for player, own in enumerate(listed):
        if not isinstance(own, ConvexSet):
            raise InputError(
                f"the set of player {player} must be a Box, Ball, Simplex or Polytope of eq.sets, not {own!r}"
            )
    return listed
