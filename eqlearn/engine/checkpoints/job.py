"""One call of `simulate`, with its workers and its checkpoint."""

import logging
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any, Self

from eqlearn.core.archive import File, checked_path
from eqlearn.core.arrays import Seed
from eqlearn.core.checks import generator
from eqlearn.core.errors import InputError
from eqlearn.core.locks import sole_writer
from eqlearn.core.progress import Report
from eqlearn.core.signals import exiting_on_signals
from eqlearn.engine.checkpoints.file import ADVICE, Checkpoint
from eqlearn.engine.checkpoints.samples import captured_samples, restore_samples
from eqlearn.engine.checkpoints.spot_checks import answered_test_calls, changed_call
from eqlearn.engine.checkpoints.state import OpaqueStateError, State, capture, restore
from eqlearn.engine.game_kernels.base import GameKernels
from eqlearn.engine.history import HistoryRecorder
from eqlearn.engine.match import Match
from eqlearn.games.base import Game, QueriedGame, require_game
from eqlearn.queries.journal import Journal
from eqlearn.queries.opening import carrying
from eqlearn.queries.samples import Samples
from eqlearn.queries.source import PayoffSource
from eqlearn.queries.workers import Workers


class Job:
    """As a context, it is the checkpoint's only writer, and saves the work in whatever way the block ends.

    `settings` are the arguments that a checkpoint must have been made with. The rest are those of `simulate`.
    """

    def __init__(
        self,
        game: Game,
        rng: Seed,
        settings: Mapping[str, Any],
        workers: Workers,
        checkpoint: File | None,
        checkpoint_every: float,
    ) -> None:
        require_game(game)
        self.game, self.workers, self.pool = game, workers, workers.pool
        self.in_flight = self.pool.in_flight if self.pool else 1
        self.samples = Samples()
        self._checkpoint: Checkpoint | None = None
        self._source: PayoffSource | None = None
        self._capture: Callable[[], State] | None = None
        self._tested_round = 0
        with ExitStack() as stack:
            if checkpoint is not None:
                pooled = {"executor": self.pool is not None, "in_flight": workers.chosen_in_flight}
                given = {
                    "game": game,
                    "version": game.version,
                    **settings,
                    **(pooled if game.simulated else {}),
                }
                stack.enter_context(sole_writer(checked_path(checkpoint), "its checkpoint"))
                self._checkpoint = Checkpoint(checkpoint, checkpoint_every, given, rng, self.in_flight)
                rng, self.in_flight = self._checkpoint.rng, self._checkpoint.in_flight
                stack.enter_context(exiting_on_signals())
            self.rng = generator(rng)
            self._exits = stack.pop_all()

    @property
    def failures(self) -> int:
        return self.workers.retries.made

    def source(self, simulator: QueriedGame) -> PayoffSource:
        """Open the way to a simulator that Python calls."""
        self._source = PayoffSource(simulator, self.rng, None, self.workers, self.samples)
        self._source.dispatcher.fixed_in_flight = self.in_flight if self._checkpoint else None
        return self._source

    def keep(self, match: Match, recorder: HistoryRecorder) -> None:
        """Resume the match and its history from the checkpoint, if there is one, and keep them there."""
        if checkpoint := self._checkpoint:
            self._match = match
            if match.rests:
                self._resume(checkpoint, match, recorder)
            match.at_rest = self._at_rest
        self.keep_answers(match.kernels, match.played)

    def keep_answers(self, kernels: GameKernels, played: int = 0) -> None:
        """Replay the answers that the checkpoint holds, if there is one, and add new ones to it."""
        if checkpoint := self._checkpoint:
            self._check_functions(checkpoint, kernels, played)
            kernels.recorded = checkpoint.calls
            self._open_journal(checkpoint)
            checkpoint.write()
            self._exits.callback(checkpoint.write, last=True)
        if self._source:
            self._exits.enter_context(carrying(self._source))

    def ticking(self, report: Report) -> Report:
        """`report`, which now also writes the checkpoint when that is due."""
        if (checkpoint := self._checkpoint) is None:
            return report

        def tick_and_report(*progress: Any) -> None:
            checkpoint.tick()
            report(*progress)

        return tick_and_report

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        if error is None and self._capture:
            self._exits.callback(self._at_rest, needed=True)
        try:
            self._exits.__exit__(kind, error, traceback)
        finally:
            if self.pool:
                list(self.pool.drain(wait=False))

    def _resume(self, checkpoint: Checkpoint, match: Match, recorder: HistoryRecorder) -> None:
        def snapshot() -> State:
            return match.state() | {"history": capture(recorder), "samples": captured_samples(self.samples)}

        if state := checkpoint.saved[0]:
            try:
                match.set_state(state)
                restore(recorder, state["history"], "history")
                restore_samples(self.samples, state.get("samples", []), self._source)
            except (LookupError, TypeError, ValueError) as error:
                raise InputError(
                    f"the checkpoint {checkpoint.path} does not fit this run: {error}; {ADVICE}"
                ) from error
        else:
            try:
                snapshot()
            except OpaqueStateError as error:
                if self._source:
                    return
                raise InputError(
                    f"this run cannot have a checkpoint: {error}; only the run of a Python simulator "
                    "can do without, by replaying its answers"
                ) from None
        self._capture = snapshot

    def _check_functions(self, checkpoint: Checkpoint, kernels: GameKernels, played: int) -> None:
        calls = checkpoint.calls.kept
        if call := changed_call(kernels, calls):
            raise InputError(
                f"the checkpoint {checkpoint.path} is of a run with a different game: the simulator has "
                f"changed, and answers otherwise {call.where}; {ADVICE}"
            )
        if calls:
            self._tested_round = played
        elif played and kernels.calls_function:
            logging.getLogger("eqlearn").warning(
                "the checkpoint %s holds no stored calls, so a change in the game's function would go "
                "unnoticed; resuming",
                checkpoint.path,
            )

    def _open_journal(self, checkpoint: Checkpoint) -> None:
        if self._source:
            self._source.dispatcher.use_journal(Journal(checkpoint.saved[1], checkpoint.calls))
            self._source.dispatcher.tick = checkpoint.tick

    def _at_rest(self, needed: bool = False) -> None:
        """No query is open, so a snapshot may take the place of the journal."""
        checkpoint, played = self._checkpoint, self._match.played
        if not checkpoint or (self._source and self._source.dispatcher.replaying):
            return
        if played > 2 * self._tested_round:
            checkpoint.calls.kept += answered_test_calls(self._match.kernels, played)
            self._tested_round = played
        if self._capture and checkpoint.offer(self._capture, needed):
            self._open_journal(checkpoint)
