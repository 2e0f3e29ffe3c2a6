"""Calls of a Numba-compiled simulator from compiled code, with the errors that Python would give."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from eqlearn.core.arrays import Array, Floats, Integers
from eqlearn.core.errors import SimulatorError
from eqlearn.games.replayable_rng import COUNTER, ReplayableRng
from eqlearn.jit import Span, Step, allocating_kernel, bind, compiled, is_jitted

if TYPE_CHECKING:
    from eqlearn.games.simulator import SimulatorGame


@compiled
class CallBuffer(NamedTuple):
    """The latest call. After a fault no other call is made, so that Python can look into that one."""

    profiles: Integers  # [row, player]
    payoffs: Floats  # [row, player]
    limits: Floats  # [lowest or highest, player]
    state: Array  # of the random before the call
    faulty_rows: Integers  # [1]: the size of the call that failed, or 0


@allocating_kernel
def call(buffer: CallBuffer, rows: int, random: ReplayableRng, plain: Any, vectorized: Any) -> bool:
    """Fill `rows` rows of the buffer's payoffs by the function that is not None, and say if all is well."""
    if buffer.faulty_rows[0]:
        return False
    for word in range(len(buffer.state)):
        buffer.state[word] = random.state[word]
    buffer.faulty_rows[0] = rows
    players = buffer.profiles.shape[1]
    try:
        if plain is not None:
            own = plain(buffer.profiles[0].copy(), random.rng)
            if len(own) != players:
                return False
            for player in range(players):
                buffer.payoffs[0, player] = own[player]
        if vectorized is not None:
            table = vectorized(buffer.profiles[:rows].copy(), random.rng)
            if table.shape != (rows, players):
                return False
            for row in range(rows):
                for player in range(players):
                    buffer.payoffs[row, player] = table[row, player]
    except Exception:
        return False
    for row in range(rows):
        for player in range(players):
            if not buffer.limits[0, player] <= buffer.payoffs[row, player] <= buffer.limits[1, player]:
                return False
    buffer.faulty_rows[0] = 0
    return True


@allocating_kernel
def make_calls(
    span: Span,
    buffer: CallBuffer,
    random: ReplayableRng,
    plain: Any,
    vectorized: Any,
    calls: Array,
    states: Array,
    out: Floats,
    deterministic: bool,
) -> None:
    rows, players = calls.shape[1:]
    for index in range(span.start, span.stop):
        for word in range(len(random.state)):
            random.state[word] = states[index, word]
        for row in range(rows):
            for player in range(players):
                buffer.profiles[row, player] = calls[index, row, player]
        answered = call(buffer, rows, random, plain, vectorized)
        if deterministic and random.state[COUNTER] != states[index, COUNTER]:
            answered, buffer.faulty_rows[0] = False, rows
        if not answered:
            return
        for row in range(rows):
            for player in range(players):
                out[index, row, player] = buffer.payoffs[row, player]


class CompiledCaller:
    """Binds kernels that `call` a game's simulator with up to `rows` profiles at a time."""

    def __init__(self, game: "SimulatorGame", rows: int, random: ReplayableRng) -> None:
        self._game, self._random, shape = game, random, (rows, game.players)
        payoffs = np.tile(game.limits[0], (rows, 1))
        self._buffer = CallBuffer(
            np.zeros(shape, np.int64), payoffs, game.limits, random.state.copy(), np.zeros(1, np.int64)
        )

    def bind(self, function: Callable[..., None], *arguments: Any) -> Step | None:
        """The step `function(span, buffer, random, plain, vectorized, *arguments)`, if it can be compiled.

        Otherwise Python has to call the simulator, and can then say what, if anything, is wrong with it.
        """
        game = self._game
        if not is_jitted(game.function) or (game.function, game.vectorized) in _uncompilable:
            return None
        functions = (None, game.function) if game.vectorized else (game.function, None)
        try:
            return bind(function, self._buffer, self._random, *functions, *arguments)
        except Exception:
            _uncompilable.add((game.function, game.vectorized))
            return None

    def check(self) -> None:
        """Raise the fault of the latest call. Compiled code cannot keep an exception, so replay the call."""
        buffer = self._buffer
        if rows := buffer.faulty_rows[0]:
            profiles = buffer.profiles[:rows]
            self._game.check_bounds(profiles, buffer.payoffs[:rows])
            again = np.empty((1, *profiles.shape))
            self._game.call_in_turn(
                profiles[None], buffer.state[None], again, self._random, lambda done: None
            )
            raise SimulatorError(
                f"the simulator raised an exception or returned a wrong shape {self._game.where(profiles)}, "
                "but not when that call was repeated"
            )


_uncompilable: set[tuple[Any, bool]] = set()
