"""Games known only through a function that plays them."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.arrays import Array, Floats, Integers
from eqlearn.core.checks import real_array, whole_number
from eqlearn.core.errors import BadAnswerError, InputError, UnexpectedDrawError, failure_kind
from eqlearn.games.base import MAX_ACTIONS, DiscreteGame, Labels, QueriedGame, checked_bounds, checked_version
from eqlearn.games.compiled import CompiledCaller, make_calls
from eqlearn.games.replayable_rng import COUNTER, ReplayableRng, borrowed_rng, return_rng, take_rng
from eqlearn.games.roles import checked_roles
from eqlearn.jit import Span, is_jitted

MAX_BATCH_SIZE = 2**20

_TICK_SECONDS = 0.1


class SimulatorGame(DiscreteGame, QueriedGame):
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
        None if payoffs have no natural limit: they then need a finite variance, and bounds are asymptotic.
    vectorized
        Whether `function` takes a batch of shape (B, N) and returns payoffs of that shape.
    deterministic
        Whether a profile always gives the same payoffs. A function that draws from `rng` counts as noisy.
    player_labels
        A name for each player.
    action_labels
        For each player, a list with a name for each action.
    title
        A name for the game, which summaries and figures show.
    version
        A name such as "v3": your word that the answers stored under it still hold. See `Samples`.
    batch_size
        For a vectorized function: your word that the rows of a call draw independent noise. Calls then
        have up to this many rows, and are mostly full.
    symmetric, roles
        Your word that all players, or those with the same name in `roles`, are interchangeable. They then
        share their samples and get one strategy, and bounds are those of the game with random seating.
    """

    simulated = True

    def __init__(
        self,
        function: Callable[[Integers, np.random.Generator], ArrayLike],
        actions: Sequence[int],
        bounds: ArrayLike | None = (0, 1),
        vectorized: bool = False,
        deterministic: bool = False,
        player_labels: Labels | None = None,
        action_labels: Iterable[Labels] | None = None,
        title: str = "",
        *,
        version: str | None = None,
        batch_size: int | None = None,
        symmetric: bool = False,
        roles: Labels | None = None,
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
        if (named := checked_roles(self, symmetric, roles)) is not None:
            self.roles = named
        if version is not None:
            self.version = checked_version(version)
        if batch_size is not None:
            if not vectorized:
                raise InputError("batch_size needs vectorized=True: a function that takes many rows at once")
            self.batch_size = whole_number(batch_size, "batch_size", most=MAX_BATCH_SIZE)

    @property
    def signs(self) -> Floats:  # type: ignore[override]
        return np.ones(self.players)

    def part(self, shape: tuple[int, ...]) -> Self:
        """What a search is told of a part with so many actions. The bounds may be far too wide for it."""
        part = self._with_bounds(checked_bounds(None, self.players))
        part.shape = part.sizes = part.action_sets = shape
        return part

    def answer_calls(
        self, calls: Array, states: Array, payoffs: Floats, progress: Callable[[int], None]
    ) -> None:
        with borrowed_rng() as random:
            if not (
                len(calls) > 1
                and is_jitted(self.function)
                and self._run_compiled(calls, states, payoffs, random)
            ):
                self.call_in_turn(calls, states, payoffs, random, progress)

    def answer_call(self, profiles: Array, state: Array) -> Floats:
        if self.deterministic:
            return super().answer_call(profiles, state)
        random = take_rng()
        random.state[...] = state
        payoffs = np.array(
            self._call(profiles if self.vectorized else profiles[0], random.rng), np.float64, ndmin=2
        )
        return_rng(random)
        return payoffs

    def call_in_turn(
        self,
        calls: Array,
        states: Array,
        payoffs: Floats,
        random: ReplayableRng,
        progress: Callable[[int], None],
    ) -> None:
        """`answer_calls`, with the calls made from Python."""
        asked, answers = (calls, payoffs) if self.vectorized else (calls[:, 0], payoffs[:, 0])
        (rng, state), due = random, time.monotonic() + _TICK_SECONDS
        steady = self.deterministic and not getattr(self.function, "always_draws", False)
        for index in range(len(asked)):
            state[...] = states[index]
            answer = self._call(asked[index], rng)
            if steady and state[COUNTER] != states[index, COUNTER]:
                error = UnexpectedDrawError(
                    f"the simulator is not deterministic: {self.where(asked[index])}, it drew from rng; "
                    "leave out deterministic=True, or draw nothing"
                )
                error.profiles = calls[index]
                raise error
            answers[index] = answer
            if (now := time.monotonic()) > due:
                progress(index + 1)
                due = now + _TICK_SECONDS

    def where(self, profiles: Integers) -> str:
        first = f"at profile {tuple(np.atleast_2d(profiles)[0].tolist())}"
        batch = self.vectorized and profiles.ndim == 2
        return f"for a batch of {len(profiles)} that starts {first}" if batch else first

    def _run_compiled(self, calls: Array, states: Array, payoffs: Floats, random: ReplayableRng) -> bool:
        caller = CompiledCaller(self, calls.shape[1], random)
        step = caller.bind(make_calls, calls, np.ascontiguousarray(states), payoffs, bool(self.deterministic))
        if step:
            step(Span(0, len(calls)))
            caller.check()
        return step is not None

    def _call(self, profiles: Integers, rng: np.random.Generator) -> Floats:
        try:
            returned = self.function(profiles.copy(), rng)
        except Exception as error:
            raise failure_kind(error)(f"the simulator raised {error!r} {self.where(profiles)}") from error
        if type(returned) is np.ndarray and returned.dtype.kind == "f":
            payoffs = returned
        else:
            try:
                payoffs = real_array(returned, "its payoffs")
            except InputError as error:
                raise BadAnswerError(f"the simulator failed {self.where(profiles)}: {error}") from None
        if payoffs.shape != profiles.shape:
            found = "None" if returned is None else f"shape {payoffs.shape}"
            raise BadAnswerError(
                f"the simulator returned {found} {self.where(profiles)}; "
                f"expected shape {profiles.shape}, one payoff for each player"
            )
        return payoffs
