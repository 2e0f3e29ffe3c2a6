"""Play through a user's simulator."""

from typing import Any, NamedTuple

import numpy as np

from eqlearn.core.arrays import Array, Floats, Integers
from eqlearn.engine.game_kernels.base import DiscreteKernels, kernels_for
from eqlearn.engine.tape import BlockContext, Tape
from eqlearn.games.compiled import CallBuffer, CompiledCaller, call
from eqlearn.games.replayable_rng import ReplayableRng, draw_states, make_rng
from eqlearn.games.simulator import SimulatorGame
from eqlearn.jit import Span, Step, allocating_kernel, compiled, is_jitted
from eqlearn.queries.draws import draw_key, numbered_states, set_state
from eqlearn.queries.journal import RecordedCall
from eqlearn.queries.source import PayoffSource

_ROLLED_AHEAD = 512


class PythonScorer:
    """Asks the source for all rounds of a batch, in all replicas, at once.

    A call's random state follows from how many profiles came before it, as it does on an executor.
    """

    def __init__(self, game: SimulatorGame, source: PayoffSource | None, context: BlockContext) -> None:
        tape, rng = context.tape, np.random.default_rng(context.seeds[0])
        self._game, self._source, self.key = game, source or PayoffSource(game, rng), draw_key(rng)
        self._asked = context.carried["calls"] = np.zeros(1, np.int64)
        if game.batch_size:
            context.carried["rng"] = self._source.rng
        self._first_rolled = 0
        self._rolled = numbered_states(self.key, 0, _ROLLED_AHEAD)
        self._profiles, self._losses = tape.actions.swapaxes(1, 2), tape.losses.swapaxes(1, 2)

    def __call__(self, span: Span) -> None:
        profiles = self._profiles[span.start : span.stop].astype(np.int64, order="C")
        game, count = self._game, len(profiles) * profiles.shape[1]
        asked = self._asked.item()
        if game.batch_size:
            payoffs = self._source.ask(profiles.reshape(count, -1))
        else:
            calls = 1 if game.vectorized else count
            if (start := asked - self._first_rolled) + calls > len(self._rolled):
                start, self._first_rolled = 0, asked
                self._rolled = numbered_states(self.key, asked, max(calls, _ROLLED_AHEAD))
            if calls == 1:
                payoffs = self._source.ask_one(profiles.reshape(count, -1), self._rolled[start])
            else:
                states = self._rolled[start : start + calls]
                payoffs = self._source.ask_from_states(profiles.reshape(count, 1, -1), states, apart=True)
        self._losses[span.start : span.stop] = game.losses(payoffs).reshape(profiles.shape)
        self._asked[0] = asked + count


@compiled
class CallCount(NamedTuple):
    key: Array
    asked: Integers  # [1]


@allocating_kernel
def _score(
    span: Span,
    buffer: CallBuffer,
    random: ReplayableRng,
    plain: Any,
    vectorized: Any,
    tape: Tape,
    best: Floats,
    units: Floats,
    count: CallCount,
) -> None:
    """Makes the calls that `PythonScorer` would."""
    _, players, lanes = tape.actions.shape
    rows = 1 if vectorized is None else (span.stop - span.start) * lanes
    for first in range(span.start * lanes, span.stop * lanes, rows):
        if buffer.faulty_rows[0]:
            return
        for row in range(rows):
            tape_row, lane = divmod(first + row, lanes)
            for player in range(players):
                buffer.profiles[row, player] = tape.actions[tape_row, player, lane]
        set_state(random.state, count.key, count.asked[0])
        count.asked[0] += rows
        if not call(buffer, rows, random, plain, vectorized):
            return
        for row in range(rows):
            tape_row, lane = divmod(first + row, lanes)
            for player in range(players):
                shortfall = best[player] - buffer.payoffs[row, player]
                tape.losses[tape_row, player, lane] = shortfall / units[player]


class SimulatorKernels(DiscreteKernels):
    game: SimulatorGame
    calls_function = True

    def __init__(self, game: SimulatorGame) -> None:
        super().__init__(game)
        self.calls_python, self.simulator = not is_jitted(game.function), game

    def scorer(self, context: BlockContext) -> Step:
        game, seed = self.game, context.seeds[0]
        if self.source is None:
            caller = CompiledCaller(game, len(context.tape.actions) * len(context.lanes), make_rng())
            count = CallCount(draw_key(np.random.default_rng(seed)), np.zeros(1, np.int64))
            if step := caller.bind(_score, context.tape, game.bounds[:, 1].copy(), game.loss_units, count):
                context.checks.append(caller.check)
                context.carried["calls"] = count.asked
                return step
        return PythonScorer(game, self.source, context)

    def test_calls(self, played: int, rng: np.random.Generator) -> list[RecordedCall]:
        if self.source:
            return []
        return [RecordedCall([rng.integers(self.shape).tolist()], draw_states(rng, 1)[0].tolist())]


kernels_for.register(SimulatorGame, SimulatorKernels)
