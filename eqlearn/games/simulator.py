"""Games known only through a function that plays them."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from eqlearn.arrays import Floats, Integers
from eqlearn.checks import real_array, whole_number
from eqlearn.errors import InputError, SimulatorError
from eqlearn.games.base import DiscreteGame, Labels

MAX_ACTIONS = 10**7
ROUNDING = 1e-12
"""A payoff may pass its bound by this share of the range, as rounding can make it do."""


class SimulatorGame(DiscreteGame):
    """A game whose payoffs come from a function, possibly at random.

    Parameters
    ----------
    function
        `function(profile, rng)` gets an integer array of N actions and a NumPy Generator, and returns N
        payoffs. It should draw all its randomness from `rng`.
    actions
        The number of actions of each player.
    bounds
        (low, high) for every payoff, or one such pair for each player. A payoff outside is an error.
    vectorized
        Whether `function` takes a batch of shape (B, N) and returns payoffs of that shape.
    deterministic
        Whether a profile always gives the same payoffs.
    """

    def __init__(
        self,
        function: Callable[[Integers, np.random.Generator], Any],
        actions: Sequence[int],
        bounds: Any = (0, 1),
        vectorized: bool = False,
        deterministic: bool = False,
        player_labels: Labels | None = None,
        action_labels: Iterable[Labels] | None = None,
        title: str = "",
    ) -> None:
        if not callable(function):
            raise InputError(f"a simulator must be a function(profile, rng), not {function!r}")
        if not isinstance(actions, Iterable):
            raise InputError(f"actions must list each player's number of actions, not be {actions!r}")
        shape = [whole_number(count, f"actions[{i}]", most=MAX_ACTIONS) for i, count in enumerate(actions)]
        super().__init__(shape, bounds, player_labels, action_labels, title)
        self.function = function
        self.vectorized = vectorized
        self.deterministic = deterministic
        self._lowest = self.bounds[:, 0] - ROUNDING * self.ranges
        self._highest = self.bounds[:, 1] + ROUNDING * self.ranges

    def query(self, profiles: Integers, rng: np.random.Generator) -> Floats:
        """The checked payoffs, of shape (B, N), at B profiles."""
        if self.vectorized:
            payoffs = self._call(profiles, rng)
        else:
            payoffs = np.empty(profiles.shape)
            for row, profile in enumerate(profiles):
                payoffs[row] = self._call(profile, rng)
        self.check_bounds(profiles, payoffs)
        return payoffs

    def check_bounds(self, profiles: Integers, payoffs: Floats) -> None:
        inside = (payoffs >= self._lowest) & (payoffs <= self._highest)
        if not inside.all():
            row, player = np.argwhere(~inside)[0]
            low, high = self.bounds[player]
            raise SimulatorError(
                f"the simulator returned {payoffs[row, player]} for player {player} "
                f"{_where(profiles[row])}, outside its bounds ({low:g}, {high:g})"
            )

    def _call(self, profiles: Integers, rng: np.random.Generator) -> Floats:
        try:
            returned = self.function(profiles.copy(), rng)
        except Exception as error:
            raise SimulatorError(f"the simulator raised {error!r} {_where(profiles)}") from error
        try:
            payoffs = real_array(returned, "its payoffs")
        except InputError as error:
            raise SimulatorError(f"the simulator failed {_where(profiles)}: {error}") from None
        if payoffs.shape != profiles.shape:
            found = "None" if returned is None else f"shape {payoffs.shape}"
            raise SimulatorError(
                f"the simulator returned {found} {_where(profiles)}; "
                f"expected shape {profiles.shape}, one payoff for each player"
            )
        return payoffs


def _where(profiles: Integers) -> str:
    if profiles.ndim == 1:
        return f"at profile {tuple(profiles.tolist())}"
    return f"for a batch of {len(profiles)} that starts {_where(profiles[0])}"
