"""Play through a user's simulator."""

from typing import Any, NamedTuple

import numpy as np

from eqlearn.arrays import Array, Floats, Integers
from eqlearn.engine.arenas.base import DiscreteArena, arena_for
from eqlearn.engine.rolls import draw_key, roll, rolls
from eqlearn.engine.tape import Board, Tape
from eqlearn.games.compiled import Caller, Line, call
from eqlearn.games.dice import Dice, make_dice
from eqlearn.games.simulator import SimulatorGame
from eqlearn.jit import Span, Step, allocating_kernel, compiled, is_jitted

_ROLLED_AHEAD = 512


class PythonReferee:
    """Asks the simulator for all rounds of a batch, in all replicas, at once.

    A call's random state follows from how many profiles came before it, as it does on an executor.
    """

    def __init__(self, game: SimulatorGame, tape: Tape, rng: np.random.Generator) -> None:
        self.game, self.key = game, draw_key(rng)
        self.asked = self._first_rolled = 0
        self._dice, self._rolled = make_dice(self.key), rolls(self.key, 0, _ROLLED_AHEAD)
        self._profiles, self._losses = tape.actions.swapaxes(1, 2), tape.losses.swapaxes(1, 2)

    def __call__(self, span: Span) -> None:
        profiles = self._profiles[span.start : span.stop].astype(np.int64, order="C")
        game, count = self.game, len(profiles) * profiles.shape[1]
        calls = profiles.reshape((1, count, -1) if game.vectorized else (count, 1, -1))
        if (start := self.asked - self._first_rolled) + len(calls) > len(self._rolled):
            start, self._first_rolled = 0, self.asked
            self._rolled = rolls(self.key, self.asked, max(len(calls), _ROLLED_AHEAD))
        payoffs = game.call_in_turn(calls, self._rolled[start : start + len(calls)], self._dice, _ignore)
        self._losses[span.start : span.stop] = game.losses(payoffs).reshape(profiles.shape)
        self.asked += count


def _ignore(done: int) -> None:
    pass


@compiled
class Count(NamedTuple):
    key: Array
    asked: Integers  # [1]


@allocating_kernel
def _score(
    span: Span,
    line: Line,
    dice: Dice,
    plain: Any,
    vectorized: Any,
    tape: Tape,
    best: Floats,
    units: Floats,
    count: Count,
) -> None:
    """Makes the calls that `PythonReferee` would."""
    _, players, lanes = tape.actions.shape
    rows = 1 if vectorized is None else (span.stop - span.start) * lanes
    for first in range(span.start * lanes, span.stop * lanes, rows):
        if line.faulty_rows[0]:
            return
        for row in range(rows):
            tape_row, lane = divmod(first + row, lanes)
            for player in range(players):
                line.profiles[row, player] = tape.actions[tape_row, player, lane]
        roll(dice.state, count.key, count.asked[0])
        count.asked[0] += rows
        if not call(line, rows, dice, plain, vectorized):
            return
        for row in range(rows):
            tape_row, lane = divmod(first + row, lanes)
            for player in range(players):
                shortfall = best[player] - line.payoffs[row, player]
                tape.losses[tape_row, player, lane] = shortfall / units[player]


class SimulatorArena(DiscreteArena):
    game: SimulatorGame

    def __init__(self, game: SimulatorGame) -> None:
        super().__init__(game)
        self.calls_python = not is_jitted(game.function)

    def referee(self, board: Board) -> Step:
        game, seed = self.game, board.seeds[0]
        caller = Caller(game, len(board.tape.actions) * len(board.lanes), make_dice(seed))
        count = Count(draw_key(np.random.default_rng(seed)), np.zeros(1, np.int64))
        if step := caller.bind(_score, board.tape, game.bounds[:, 1].copy(), game.loss_units, count):
            board.checks.append(caller.check)
            return step
        return PythonReferee(game, board.tape, np.random.default_rng(seed))


arena_for.register(SimulatorGame, SimulatorArena)
