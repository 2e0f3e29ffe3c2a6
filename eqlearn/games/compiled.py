"""Calls of a Numba-compiled simulator from compiled code, with the errors that Python would give."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from eqlearn.arrays import Array, Floats, Integers
from eqlearn.errors import SimulatorError
from eqlearn.games.dice import Dice
from eqlearn.jit import Span, Step, allocating_kernel, bind, compiled, is_jitted

if TYPE_CHECKING:
    from eqlearn.games.simulator import SimulatorGame


@compiled
class Line(NamedTuple):
    """The latest call. After a fault no other call is made, so that Python can look into that one."""

    profiles: Integers  # [row, player]
    payoffs: Floats  # [row, player]
    limits: Floats  # [lowest or highest, player]
    state: Array  # of the dice before the call
    faulty_rows: Integers  # [1]: the size of the call that failed, or 0


@allocating_kernel
def call(line: Line, rows: int, dice: Dice, plain: Any, vectorized: Any) -> bool:
    """Fill `rows` rows of the line's payoffs by the function that is not None, and say if all is well."""
    if line.faulty_rows[0]:
        return False
    for word in range(len(line.state)):
        line.state[word] = dice.state[word]
    line.faulty_rows[0] = rows
    players = line.profiles.shape[1]
    try:
        if plain is not None:
            own = plain(line.profiles[0].copy(), dice.rng)
            if len(own) != players:
                return False
            for player in range(players):
                line.payoffs[0, player] = own[player]
        if vectorized is not None:
            table = vectorized(line.profiles[:rows].copy(), dice.rng)
            if table.shape != (rows, players):
                return False
            for row in range(rows):
                for player in range(players):
                    line.payoffs[row, player] = table[row, player]
    except Exception:
        return False
    for row in range(rows):
        for player in range(players):
            if not line.limits[0, player] <= line.payoffs[row, player] <= line.limits[1, player]:
                return False
    line.faulty_rows[0] = 0
    return True


@allocating_kernel
def make_calls(
    span: Span, line: Line, dice: Dice, plain: Any, vectorized: Any, calls: Array, states: Array, out: Floats
) -> None:
    rows, players = calls.shape[1:]
    for index in range(span.start, span.stop):
        for word in range(len(dice.state)):
            dice.state[word] = states[index, word]
        for row in range(rows):
            for player in range(players):
                line.profiles[row, player] = calls[index, row, player]
        if not call(line, rows, dice, plain, vectorized):
            return
        for row in range(rows):
            for player in range(players):
                out[index, row, player] = line.payoffs[row, player]


class Caller:
    """Binds kernels that `call` a game's simulator with up to `rows` profiles at a time."""

    def __init__(self, game: "SimulatorGame", rows: int, dice: Dice) -> None:
        self._game, self._dice, shape = game, dice, (rows, game.players)
        payoffs = np.tile(game.bounds[:, 0], (rows, 1))
        self._line = Line(
            np.zeros(shape, np.int64), payoffs, game.limits, dice.state.copy(), np.zeros(1, np.int64)
        )

    def bind(self, function: Callable[..., None], *arguments: Any) -> Step | None:
        """The step `function(span, line, dice, plain, vectorized, *arguments)`, if it can be compiled.

        Otherwise Python has to call the simulator, and can then say what, if anything, is wrong with it.
        """
        game = self._game
        if not is_jitted(game.function) or (game.function, game.vectorized) in _uncompilable:
            return None
        functions = (None, game.function) if game.vectorized else (game.function, None)
        try:
            return bind(function, self._line, self._dice, *functions, *arguments)
        except Exception:
            _uncompilable.add((game.function, game.vectorized))
            return None

    def check(self) -> None:
        """Raise the fault of the latest call. Compiled code cannot keep an exception, so replay the call."""
        line = self._line
        if rows := line.faulty_rows[0]:
            profiles = line.profiles[:rows]
            self._game.check_bounds(profiles, line.payoffs[:rows])
            self._dice.state[:] = line.state
            self._game.query(profiles, self._dice.rng)
            raise SimulatorError(
                f"the simulator raised an exception or returned a wrong shape {self._game.where(profiles)}, "
                "but not when that call was repeated"
            )


_uncompilable: set[tuple[Any, bool]] = set()
