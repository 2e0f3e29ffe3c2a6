"""One call of `simulate`, with its workers and its checkpoint."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any, Self, cast

import numpy as np

from eqlearn.core.archive import File
from eqlearn.core.arrays import Seed
from eqlearn.core.checks import generator
from eqlearn.core.errors import InputError
from eqlearn.core.progress import Report
from eqlearn.engine.checkpoints.file import ADVICE, Checkpoint
from eqlearn.engine.checkpoints.snapshot import Snapshot
from eqlearn.games.base import Game, QueriedGame, require_game
from eqlearn.queries.journal import Journal
from eqlearn.queries.opening import carrying, exiting_on_sigterm, is_repeatable
from eqlearn.queries.samples import Samples
from eqlearn.queries.source import PayoffSource
from eqlearn.queries.workers import Workers


class Job:
    """As a context, it saves the work when the block ends, in whatever way.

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
        self.checkpoint: Checkpoint | None = None
        if checkpoint is not None:
            pooled = {"executor": self.pool is not None, "in_flight": workers.chosen_in_flight}
            given = {"game": game, **settings, **(pooled if game.simulated else {})}
            self.checkpoint = Checkpoint(checkpoint, checkpoint_every, given, rng, self.in_flight)
            rng, self.in_flight = self.checkpoint.rng, self.checkpoint.in_flight
        self.rng, self.samples = generator(rng), Samples()
        self._source: PayoffSource | None = None
        self._capture: Callable[[], Snapshot] | None = None
        self._exits = ExitStack()
        self._begun = False

    @property
    def failures(self) -> int:
        return self._source.dispatcher.failures if self._source else self.pool.failures if self.pool else 0

    def source(self) -> PayoffSource:
        """The way to a simulator that Python calls."""
        game = cast(QueriedGame, self.game)
        self._source = PayoffSource(game, self.rng, None, self.workers, self.samples)
        self._source.dispatcher.fixed_in_flight = self.in_flight if self.checkpoint else None
        self._exits.enter_context(carrying(self._source))
        return self._source

    def begin(self, capture: Callable[[], Snapshot] | None = None) -> None:
        """The arguments have passed their checks. Without `capture`, the checkpoint holds only answers."""
        checkpoint, source = self.checkpoint, self._source
        if checkpoint and source:
            self._check_simulator(checkpoint, source)
            source.dispatcher.use_journal(Journal(checkpoint.saved[1], checkpoint.calls))
            source.dispatcher.tick = checkpoint.tick
        self._capture, self._begun = capture, True
        if checkpoint:
            checkpoint.write()

    def _check_simulator(self, checkpoint: Checkpoint, source: PayoffSource) -> None:
        """Make a few stored calls again, and refuse a repeatable simulator that now answers otherwise."""
        game: Any = self.game
        for profiles, state, payoffs in checkpoint.calls.kept:
            asked = np.array(profiles)
            if isinstance(state, dict):
                (rng := np.random.default_rng(0)).bit_generator.state = state
                changed = game.differs(game.query(asked, rng), np.array(payoffs)).any()
            else:
                words = np.array(state, np.uint64)
                again = source.send(asked[None], words[None], np.zeros((0, 0), np.uint64), False, False)[0]
                changed = game.differs(again, np.array(payoffs)).any()
                if changed and not is_repeatable(source, asked, words, again):
                    return
            if changed:
                raise InputError(
                    f"the checkpoint {checkpoint.path} is of a run with a different game: the simulator now "
                    f"answers otherwise {game.where(asked)}; {ADVICE}"
                )

    def at_rest(self, needed: bool = False) -> None:
        """No query is open, so a snapshot may take the place of the journal."""
        checkpoint, source = self.checkpoint, self._source
        if not checkpoint or not self._capture or (source and source.dispatcher.replaying):
            return
        if checkpoint.offer(self._capture, needed) and source:
            source.dispatcher.use_journal(Journal(checkpoint.saved[1], checkpoint.calls))

    def ticking(self, report: Report) -> Report:
        """`report`, which now also writes the checkpoint when that is due."""
        if (checkpoint := self.checkpoint) is None:
            return report

        def tick_and_report(*progress: Any) -> None:
            checkpoint.tick()
            report(*progress)

        return tick_and_report

    def __enter__(self) -> Self:
        if self.checkpoint:
            self._exits.enter_context(exiting_on_sigterm())
        self._exits.callback(self._finish)
        return self

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        if error is None:
            self.at_rest(needed=True)
        self._exits.__exit__(kind, error, traceback)

    def _finish(self) -> None:
        if self.pool:
            list(self.pool.drain(wait=False))
        if self.checkpoint and self._begun:
            self.checkpoint.write()
