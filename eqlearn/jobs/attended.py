"""Stand-ins for games, whose calls pass over a desk."""

from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Any

import numpy as np

from eqlearn.arrays import Array, Floats, Integers
from eqlearn.games.dice import Dice
from eqlearn.games.oracles import Oracle
from eqlearn.games.simulator import SimulatorGame
from eqlearn.jobs.desk import Desk


def attended(desk: Desk) -> Any:
    """A copy of the desk's game that sends its queries there."""
    if isinstance(desk.game, SimulatorGame):
        return _Simulator(desk)
    game = copy(desk.game)
    game.oracle = _Oracle(desk)
    return game


class _Simulator(SimulatorGame):
    def __init__(self, desk: Desk) -> None:
        # Out of sight of the compiler, which would call a jitted function directly.
        vars(self).update(vars(desk.game), function=lambda *call: desk.game.function(*call))
        self._desk = desk

    def call_in_turn(self, calls: Integers, states: Array, dice: Dice, tick: Callable[[int], None]) -> Floats:
        return self._desk.gather(calls, states, tick)


class _Oracle(Oracle):
    transient = ("_desk",)

    def __init__(self, desk: Desk) -> None:
        vars(self).update(vars(desk.game.oracle))
        self._desk = desk

    def _evaluate(self, rounds: Integers, profiles: Floats, rng: np.random.Generator) -> Floats:
        rows, values = len(rounds) if self.vectorized else 1, np.empty((len(rounds), len(self._bounds)))
        for first in range(0, len(rounds), rows):
            own = slice(first, first + rows)
            call = partial(super()._evaluate, rounds[own], profiles[own], rng)
            values[own] = self._desk.ask_in_turn(call, profiles[own], rng).reshape(rows, -1)
        return values
