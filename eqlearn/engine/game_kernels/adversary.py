"""Play against a sequence of losses, or a function that chooses them."""

from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from eqlearn.core.arrays import Floats, Integers, frozen, generator_in, lengthened
from eqlearn.core.errors import InputError
from eqlearn.engine.game_kernels.base import DiscreteKernels, kernels_for
from eqlearn.engine.tallies.base import Tally, Totals
from eqlearn.engine.tallies.marginals import MarginalTally, add_rows
from eqlearn.engine.tape import BlockContext, Tape
from eqlearn.games.adversary import Adversary
from eqlearn.games.base import QueriedGame
from eqlearn.jit import Lanes, Span, Step, bind, compiled, kernel
from eqlearn.queries.journal import RecordedCall
from eqlearn.queries.source import PayoffSource


@compiled
class RoundLosses(NamedTuple):
    """The loss of every action in the rounds of the tape."""

    losses: Floats  # [round, action, lane]; a sequence has one lane for all
    first: Integers  # [1]: where the tape's row 0 lies in `losses`

    def loss(self, row: int, action: int, lane: int) -> float:
        column = np.uint32(lane * (self.losses.shape[2] > 1))
        return float(self.losses[np.uint64(self.first[0] + row), np.uint32(action), column])


@kernel
def _score(span: Span, lanes: Lanes, tape: Tape, table: RoundLosses) -> None:
    for row in range(span.start, span.stop):
        for lane in lanes:
            tape.losses[row, 0, lane] = table.loss(row, tape.actions[row, 0, lane], lane)


@kernel
def _reveal(span: Span, lanes: Lanes, table: RoundLosses, out: Floats) -> None:
    for row in range(span.start, span.stop):
        for action in range(out.shape[1]):
            for lane in lanes:
                out[row, action, lane] = table.loss(row, action, lane)


@kernel
def _expect(span: Span, lanes: Lanes, tape: Tape, table: RoundLosses, mixed: Floats) -> None:
    """Replace the losses, which the learner has been sent by now, with their means under its strategies."""
    for row in range(span.start, span.stop):
        for lane in lanes:
            tape.losses[row, 0, lane] = 0.0
        for action in range(mixed.shape[1]):
            for lane in lanes:
                tape.losses[row, 0, lane] += mixed[row, action, lane] * table.loss(row, action, lane)


@kernel
def _close_window(
    span: Span, lanes: Lanes, table: RoundLosses, moves: int, weights: Floats, sums: Floats
) -> None:
    add_rows(span, lanes, table.losses[table.first[0] :], weights, sums)
    table.first[0] += moves * span.stop


class AdversaryTally(MarginalTally):
    """Also adds up the loss of every action. If the table `moves`, it turns to the next window's rounds."""

    stored = (*Tally.stored, "deviations")

    def __init__(self, context: BlockContext, table: RoundLosses, moves: bool) -> None:
        _, actions, lanes = table.losses.shape
        super().__init__(context, (actions,))
        self.deviations = np.zeros((2, actions, lanes))
        if context.mixed is not None:
            self.steps.insert(0, bind(_expect, context.lanes, context.tape, table, context.mixed))
        self.steps.append(bind(_close_window, range(lanes), table, moves, context.weights, self.deviations))

    def totals(self) -> Totals:
        return Totals(self.losses, self.means, np.broadcast_to(self.deviations, self.means.shape))


class AdaptiveScorer:
    """Asks the function for each round's losses, and shows it only the actions before that round."""

    stored = ("rngs", "rounds")
    grown = ("played",)

    def __init__(self, kernels: "AdversaryKernels", context: BlockContext, table: RoundLosses) -> None:
        self._kernels, self.game, self.tape, self.table = kernels, kernels.game, context.tape, table
        self.rngs = [np.random.default_rng(seed) for seed in context.seeds]
        self.played = np.zeros((0, len(context.lanes)), np.int64)
        self.rounds = 0
        self._score = bind(_score, context.lanes, context.tape, table)

    def __call__(self, span: Span) -> None:
        rows, end = slice(span.start, span.stop), self.rounds + span.stop - span.start
        if end > len(self.played):
            self.played = lengthened(self.played, 2 * end)
        self.played[self.rounds : end] = self.tape.actions[rows, 0]
        histories = list(zip(frozen(self.played.T), self.rngs, strict=True))
        recorded = self._kernels.recorded
        state = self.rngs[0].bit_generator.state if recorded and recorded.is_due() else None
        chosen = [
            [self._kernels.ask(history[:before], rng) for history, rng in histories]
            for before in range(self.rounds, end)
        ]
        if recorded and state:
            history = self.played[: self.rounds, 0].tolist()
            recorded.keep(RecordedCall(history, state, chosen[0][0].tolist(), round=self.rounds + 1))
        self.table.losses[rows] = self.game.losses(-np.array(chosen)).swapaxes(1, 2)
        self.rounds = end
        self._score(span)


class AdversaryKernels(DiscreteKernels):
    game: Adversary

    def __init__(self, game: Adversary) -> None:
        super().__init__(game)
        self.calls_python = self.calls_function = game.adaptive
        self._sequence = None if game.sequence is None else game.losses(-game.sequence)[:, :, None]
        self._tables: dict[int, RoundLosses] = {}

    def check_horizon(self, horizon: int) -> None:
        if self._sequence is not None and len(self._sequence) < horizon:
            raise InputError(
                f"the losses cover {len(self._sequence):,} rounds, but the run lasts {horizon:,}"
            )

    def scorer(self, context: BlockContext) -> Step:
        if self.game.adaptive:
            scorer = context.carried["adversary"] = AdaptiveScorer(self, context, self._table(context))
            return scorer
        context.carried["position"] = self._table(context).first
        return bind(_score, context.lanes, context.tape, self._table(context))

    def full_feedback(self, context: BlockContext, gradients: Floats) -> Step:
        return bind(_reveal, context.lanes, self._table(context), gradients)

    def ask(self, played: Integers, rng: np.random.Generator) -> Floats:
        """Ask for the next round's losses, in a call whose one row is the history."""
        return self._source.ask_in_turn(lambda rows: self.game.ask(played, rng)[None], played[None], rng)[0]  # type: ignore[no-any-return]

    @cached_property
    def _source(self) -> PayoffSource:
        return self.source_of(cast(QueriedGame, self.game), np.random.default_rng(0))

    def answer(self, call: RecordedCall) -> Floats:
        return self.ask(frozen(np.array(call.profiles, np.int64)), generator_in(call.state))

    def tally(self, context: BlockContext) -> Tally:
        return AdversaryTally(context, self._table(context), moves=not self.game.adaptive)

    def _table(self, context: BlockContext) -> RoundLosses:
        """The one that the steps of this block share."""
        if id(context) not in self._tables:
            window = len(context.tape.losses), *self.shape, len(context.lanes)
            losses = np.zeros(window) if self._sequence is None else self._sequence
            self._tables[id(context)] = RoundLosses(losses, np.zeros(1, np.int64))
        return self._tables[id(context)]


kernels_for.register(Adversary, AdversaryKernels)
