"""Play through a user's simulator."""

from typing import Any

import numpy as np

from eqlearn.arrays import Floats
from eqlearn.engine.arenas.base import DiscreteArena, arena_for
from eqlearn.engine.tape import Board, Tape
from eqlearn.games.compiled import Caller, Line, call
from eqlearn.games.dice import Dice, make_dice
from eqlearn.games.simulator import SimulatorGame
from eqlearn.jit import Span, Step, allocating_kernel, is_jitted


class PythonReferee:
    """Asks the simulator for all rounds of a batch, in all replicas, at once."""

    def __init__(self, game: SimulatorGame, tape: Tape, rng: np.random.Generator) -> None:
        self.game, self.rng = game, rng
        self._profiles, self._losses = tape.actions.swapaxes(1, 2), tape.losses.swapaxes(1, 2)

    def __call__(self, span: Span) -> None:
        profiles = self._profiles[span.start : span.stop].astype(np.int64, order="C")
        payoffs = self.game.query(profiles.reshape(-1, self.game.players), self.rng)
        self._losses[span.start : span.stop] = self.game.losses(payoffs).reshape(profiles.shape)


@allocating_kernel
def _score(
    span: Span, line: Line, dice: Dice, plain: Any, vectorized: Any, tape: Tape, best: Floats, units: Floats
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
        if not call(line, rows, dice, plain, vectorized):
            return
        for row in range(rows):
            tape_row, lane = divmod(first + row, lanes)
            for player in range(players):
                tape.losses[tape_row, player, lane] = (best[player] - line.payoffs[row, player]) / units[
                    player
                ]


class SimulatorArena(DiscreteArena):
    game: SimulatorGame

    def __init__(self, game: SimulatorGame) -> None:
        super().__init__(game)
        self.calls_python = not is_jitted(game.function)

    def referee(self, board: Board) -> Step:
        game, dice = self.game, make_dice(board.seeds[0])
        caller = Caller(game, len(board.tape.actions) * len(board.lanes), dice)
        if step := caller.bind(_score, board.tape, game.bounds[:, 1].copy(), game.loss_units):
            board.checks.append(caller.check)
            return step
        return PythonReferee(game, board.tape, dice.rng)


arena_for.register(SimulatorGame, SimulatorArena)
