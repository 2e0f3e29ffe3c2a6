"""Play through a user's simulator."""

import numpy as np

from eqlearn.engine.arenas.base import DiscreteArena, arena_for
from eqlearn.engine.tape import Board, Tape
from eqlearn.games.simulator import SimulatorGame
from eqlearn.jit import Span, Step


class PythonReferee:
    """Asks the simulator for all rounds of a batch, in all replicas, at once."""

    def __init__(self, game: SimulatorGame, tape: Tape, rng: np.random.Generator) -> None:
        self.game, self.rng = game, rng
        self._profiles, self._losses = tape.actions.swapaxes(1, 2), tape.losses.swapaxes(1, 2)

    def __call__(self, span: Span) -> None:
        profiles = self._profiles[span.start : span.stop].astype(np.int64, order="C")
        payoffs = self.game.query(profiles.reshape(-1, self.game.players), self.rng)
        self._losses[span.start : span.stop] = self.game.losses(payoffs).reshape(profiles.shape)


class SimulatorArena(DiscreteArena):
    calls_python = True
    game: SimulatorGame

    def referee(self, board: Board) -> Step:
        return PythonReferee(self.game, board.tape, np.random.default_rng(board.seeds[0]))


arena_for.register(SimulatorGame, SimulatorArena)
