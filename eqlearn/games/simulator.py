"""Games known only through a function that plays them."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from eqlearn.arrays import Array, Floats, Integers, frozen
from eqlearn.checks import real_array, whole_number
from eqlearn.errors import InputError, SimulatorError
from eqlearn.games.base import MAX_ACTIONS, ROUNDING, DiscreteGame, Labels
from eqlearn.games.compiled import Caller, make_calls
from eqlearn.games.dice import Dice, make_dice
from eqlearn.jit import Span

_TICK_SECONDS = 0.1


class SimulatorGame(DiscreteGame):
    """A game whose payoffs come from a function, possibly at random.

    Parameters
    ----------
    function
        `function(profile, rng)` gets an integer array of N actions and a NumPy Generator, and returns N
        payoffs. It should draw all its randomness from `rng`, and remember nothing from call to call.
        If Numba compiles it, it runs inside the compiled loop.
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
        self.limits = frozen(self.bounds.T.copy() + np.outer([-ROUNDING, ROUNDING], self.ranges))
        self._lowest, self._highest = self.limits[:, None]  # As rows, so one profile needs no broadcasting.

    def query(self, profiles: Integers, rng: np.random.Generator) -> Floats:
        """The checked payoffs, of shape (B, N), at B profiles."""
        payoffs = np.empty(profiles.shape)
        if self.vectorized:
            payoffs[:] = self._call(profiles, rng)
        else:
            for row, profile in enumerate(profiles):
                payoffs[row] = self._call(profile, rng)
        self.check_bounds(profiles, payoffs)
        return payoffs

    def payoff_table(self, rows: int) -> Floats:
        """The payoffs at all profiles, of shape (N, A1, ..., AN), asked for `rows` at a time."""
        payoffs, rng = np.empty((self.players, self.profile_count)), np.random.default_rng(0)
        for first in range(0, self.profile_count, rows):
            stop = min(first + rows, self.profile_count)
            profiles = np.column_stack(np.unravel_index(np.arange(first, stop), self.shape))
            payoffs[:, first:stop] = self.query(profiles, rng).T
        return payoffs.reshape(-1, *self.shape)

    def query_from_states(self, calls: Integers, states: Array, tick: Callable[[int], None]) -> Floats:
        """The checked payoffs at `calls[call, row]`, with `rng` set to `states[call]` before each call.

        A call has one row unless the simulator is vectorized. The answers depend on these alone.
        If they are slow to come, `tick` hears how many calls are done.
        """
        payoffs, dice = np.empty(calls.shape), make_dice(states[0])
        caller = Caller(self, calls.shape[1], dice)
        if step := caller.bind(make_calls, calls, states, payoffs):
            step(Span(0, len(calls)))
            caller.check()
            return payoffs
        return self.call_in_turn(calls, states, dice, tick)

    def call_in_turn(self, calls: Integers, states: Array, dice: Dice, tick: Callable[[int], None]) -> Floats:
        """`query_from_states`, with the calls made from Python."""
        if len(calls) == 1:  # Every round of play without delay comes here, so spare it the loop.
            dice.state[:] = states[0]
            return self.query(calls[0], dice.rng)[None]
        payoffs = np.empty(calls.shape)
        asked, answers = (calls, payoffs) if self.vectorized else (calls[:, 0], payoffs[:, 0])
        (rng, state), due = dice, time.monotonic() + _TICK_SECONDS
        for index, profiles in enumerate(asked):
            state[:] = states[index]
            answers[index] = self._call(profiles, rng)
            if (now := time.monotonic()) > due:
                tick(index + 1)
                due = now + _TICK_SECONDS
        self.check_bounds(calls.reshape(-1, self.players), payoffs.reshape(-1, self.players))
        return payoffs

    def check_bounds(self, profiles: Integers, payoffs: Floats) -> None:
        inside = (payoffs >= self._lowest) & (payoffs <= self._highest)
        if np.count_nonzero(inside) < inside.size:
            row, player = np.argwhere(~inside)[0]
            low, high = self.bounds[player]
            raise SimulatorError(
                f"the simulator returned {payoffs[row, player]} for player {player} "
                f"{self.where(profiles[row])}, outside its bounds ({low:g}, {high:g})"
            )

    def where(self, profiles: Integers) -> str:
        """Words that point to a profile, or to a batch of them."""
        first = f"at profile {tuple(np.atleast_2d(profiles)[0].tolist())}"
        batch = self.vectorized and profiles.ndim == 2
        return f"for a batch of {len(profiles)} that starts {first}" if batch else first

    def _call(self, profiles: Integers, rng: np.random.Generator) -> Floats:
        try:
            payoffs = returned = self.function(profiles.copy(), rng)
        except Exception as error:
            raise SimulatorError(f"the simulator raised {error!r} {self.where(profiles)}") from error
        if type(returned) is not np.ndarray or returned.dtype.kind != "f":
            try:
                payoffs = real_array(returned, "its payoffs")
            except InputError as error:
                raise SimulatorError(f"the simulator failed {self.where(profiles)}: {error}") from None
        if payoffs.shape != profiles.shape:
            found = "None" if returned is None else f"shape {payoffs.shape}"
            raise SimulatorError(
                f"the simulator returned {found} {self.where(profiles)}; "
                f"expected shape {profiles.shape}, one payoff for each player"
            )
        return payoffs  # type: ignore[no-any-return]
