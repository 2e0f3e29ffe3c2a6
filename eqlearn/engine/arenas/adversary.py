"""Play against a sequence of losses, or a function that chooses them."""

from typing import NamedTuple

import numpy as np

from eqlearn.core.arrays import Floats, Integers, frozen, lengthened
from eqlearn.core.errors import InputError
from eqlearn.engine.arenas.base import DiscreteArena, arena_for
from eqlearn.engine.tallies.base import Tally, Totals
from eqlearn.engine.tallies.marginals import MarginalTally, add_rows
from eqlearn.engine.tape import Board, Tape
from eqlearn.games.adversary import Adversary
from eqlearn.jit import Lanes, Span, Step, bind, compiled, kernel


@compiled
class Script(NamedTuple):
    """The loss of every action in the rounds of the tape."""

    losses: Floats  # [round, action, lane]; a sequence has one lane for all
    first: Integers  # [1]: where the tape's row 0 lies in `losses`

    def loss(self, row: int, action: int, lane: int) -> float:
        own = np.uint32(lane * (self.losses.shape[2] > 1))
        return float(self.losses[np.uint64(self.first[0] + row), np.uint32(action), own])


@kernel
def _score(span: Span, lanes: Lanes, tape: Tape, script: Script) -> None:
    for row in range(span.start, span.stop):
        for lane in lanes:
            tape.losses[row, 0, lane] = script.loss(row, tape.actions[row, 0, lane], lane)


@kernel
def _reveal(span: Span, lanes: Lanes, script: Script, out: Floats) -> None:
    for row in range(span.start, span.stop):
        for action in range(out.shape[1]):
            for lane in lanes:
                out[row, action, lane] = script.loss(row, action, lane)


@kernel
def _expect(span: Span, lanes: Lanes, tape: Tape, script: Script, mixed: Floats) -> None:
    """Replace the losses, which the learner has been sent by now, with their means under its strategies."""
    for row in range(span.start, span.stop):
        for lane in lanes:
            tape.losses[row, 0, lane] = 0.0
        for action in range(mixed.shape[1]):
            for lane in lanes:
                tape.losses[row, 0, lane] += mixed[row, action, lane] * script.loss(row, action, lane)


@kernel
def _close_window(
    span: Span, lanes: Lanes, script: Script, moves: int, weights: Floats, sums: Floats
) -> None:
    add_rows(span, lanes, script.losses[script.first[0] :], weights, sums)
    script.first[0] += moves * span.stop


class ScriptTally(MarginalTally):
    """Also adds up the loss of every action. If the script `moves`, it turns to the next window's rounds."""

    def __init__(self, board: Board, script: Script, moves: bool) -> None:
        _, actions, lanes = script.losses.shape
        super().__init__(board, (actions,))
        self.deviations = np.zeros((2, actions, lanes))
        if board.mixed is not None:
            self.steps.insert(0, bind(_expect, board.lanes, board.tape, script, board.mixed))
        self.steps.append(bind(_close_window, range(lanes), script, moves, board.weights, self.deviations))

    def totals(self) -> Totals:
        return Totals(self.losses, self.means, np.broadcast_to(self.deviations, self.means.shape))


class AdaptiveReferee:
    """Asks the function for each round's losses, and shows it only the actions before that round."""

    def __init__(self, game: Adversary, board: Board, script: Script) -> None:
        self.game, self.tape, self.script = game, board.tape, script
        self.rngs = [np.random.default_rng(seed) for seed in board.seeds]
        self.played = np.zeros((0, len(board.lanes)), np.int64)
        self.rounds = 0
        self._score = bind(_score, board.lanes, board.tape, script)

    def __call__(self, span: Span) -> None:
        rows, end = slice(span.start, span.stop), self.rounds + span.stop - span.start
        if end > len(self.played):
            self.played = lengthened(self.played, 2 * end)
        self.played[self.rounds : end] = self.tape.actions[rows, 0]
        histories = list(zip(frozen(self.played.T), self.rngs, strict=True))
        chosen = [
            [self.game.ask(own[:before], rng) for own, rng in histories] for before in range(self.rounds, end)
        ]
        self.script.losses[rows] = self.game.losses(-np.array(chosen)).swapaxes(1, 2)
        self.rounds = end
        self._score(span)


class AdversaryArena(DiscreteArena):
    game: Adversary

    def __init__(self, game: Adversary) -> None:
        super().__init__(game)
        self.calls_python = game.adaptive
        self._sequence = None if game.sequence is None else game.losses(-game.sequence)[:, :, None]
        self._scripts: dict[int, Script] = {}

    def check_horizon(self, horizon: int) -> None:
        if self._sequence is not None and len(self._sequence) < horizon:
            raise InputError(
                f"the losses cover {len(self._sequence):,} rounds, but the run lasts {horizon:,}"
            )

    def referee(self, board: Board) -> Step:
        if self.game.adaptive:
            return AdaptiveReferee(self.game, board, self._script(board))
        return bind(_score, board.lanes, board.tape, self._script(board))

    def informer(self, board: Board, gradients: Floats) -> Step:
        return bind(_reveal, board.lanes, self._script(board), gradients)

    def tally(self, board: Board) -> Tally:
        return ScriptTally(board, self._script(board), moves=not self.game.adaptive)

    def _script(self, board: Board) -> Script:
        """The one that the steps of this block share."""
        if id(board) not in self._scripts:
            window = len(board.tape.losses), *self.shape, len(board.lanes)
            losses = np.zeros(window) if self._sequence is None else self._sequence
            self._scripts[id(board)] = Script(losses, np.zeros(1, np.int64))
        return self._scripts[id(board)]


arena_for.register(Adversary, AdversaryArena)
