"""What games on convex sets have in common."""

from collections.abc import Callable, Iterable
from copy import copy
from typing import Any, Self

import numpy as np

from eqlearn.core.arrays import Array, Floats, brief
from eqlearn.core.checks import whole_number
from eqlearn.core.errors import InputError
from eqlearn.games.base import Labels, QueriedGame, checked_version
from eqlearn.games.generator_watch import GeneratorWatch
from eqlearn.games.point_calls import make_point_calls
from eqlearn.games.point_functions import PointFunction, Rule
from eqlearn.sets import ConvexSet

MAX_ROWS = 2**16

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

    timed = noisy = False
    oracle: PointFunction
    gradient_oracle: PointFunction | None = None
    _watch: GeneratorWatch | None = None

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

    @property
    def rows_per_call(self) -> int:
        noise_free = self.vectorized and self.presumed_noise_free
        return self.batch_size or (MAX_ROWS if noise_free else 1)

    def presuming_no_noise(self) -> Self:
        if self.noisy:
            return self
        presumed = copy(self)
        presumed.presumed_noise_free, presumed._watch = True, GeneratorWatch(self.oracle.function)
        return presumed

    def answer_calls(
        self, calls: Array, states: Array, payoffs: Floats, progress: Callable[[int], None]
    ) -> None:
        make_point_calls(self.oracle, self.signs, calls, states, payoffs, progress, self._watch)

    def where(self, profiles: Array) -> str:
        return f"at {brief(np.atleast_2d(profiles)[0])}"

    def check_bounds(self, profiles: Array, payoffs: Floats) -> None:
        if not self.allows(payoffs):
            self.oracle.check(profiles, (payoffs * self.signs)[..., : self.oracle.width])

    def query(self, profiles: Floats, rng: np.random.Generator) -> Floats:
        """The checked payoffs, of shape (B, N), at B profiles."""
        return self.oracle(profiles, self.signs, rng)

    def _consult(
        self, name: str, function: Any, adapt: Callable[[Any], Rule], bounds: Floats, vectorized: bool
    ) -> PointFunction:
        if not callable(function):
            raise InputError(f"{name} must be a function, not {function!r}")
        return PointFunction(function, adapt, self.sizes, bounds, name, vectorized, self.timed)

    def _take_words(self, noisy: bool, version: str | None, batch_size: int | None) -> None:
        """Keep what the user says of the function. Defaults stay out of a checkpoint's identity."""
        if noisy:
            self.noisy = True
        if version is not None:
            self.version = checked_version(version)
        if batch_size is not None:
            if not self.vectorized:
                raise InputError("batch_size needs vectorized=True: a function that takes many rows at once")
            self.batch_size = whole_number(batch_size, "batch_size", most=MAX_ROWS)

    def _use_gradient(self, gradient: Any, adapt: Callable[[Any], Rule], vectorized: bool) -> None:
        if gradient is not None:
            limits = np.tile(_FINITE, (sum(self.sizes), 1))
            self.gradient_oracle = self._consult("the gradient", gradient, adapt, limits, vectorized)

    def __repr__(self) -> str:
        shown = ", ".join(f"{type(own).__name__}[{own.size}]" for own in self.sets[:8])
        more = ", ..." if self.players > 8 else ""
        return self._repr(f"players={self.players}, sets={shown}{more}")


class GradientFunction(QueriedGame):
    """A game's `gradient`, as something that a `PayoffSource` can ask. It has a value for each coordinate."""

    simulated = True

    def __init__(self, game: ContinuousGame, oracle: PointFunction) -> None:
        super().__init__(range(sum(game.sizes)), _FINITE)
        self.sizes, self.signs = (1,) * self.players, np.repeat(game.signs, game.sizes)
        self._oracle, self.vectorized, self.batch_size = oracle, game.vectorized, game.batch_size

    def answer_calls(
        self, calls: Array, states: Array, payoffs: Floats, progress: Callable[[int], None]
    ) -> None:
        make_point_calls(self._oracle, self.signs, calls, states, payoffs, progress)

    def where(self, profiles: Array) -> str:
        return f"at {brief(np.atleast_2d(profiles)[0])}"

    def check_bounds(self, profiles: Array, payoffs: Floats) -> None:
        self._oracle.check(profiles, payoffs * self.signs)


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
