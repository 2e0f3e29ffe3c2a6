"""One call of `simulate`, `certify` or `approximate_cce`, with its workers and its checkpoint."""

import logging
import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any, Self, TypeVar

from eqlearn.arrays import Seed
from eqlearn.checks import generator, whole_number
from eqlearn.errors import InputError, SimulatorError
from eqlearn.games.base import Game, require_game
from eqlearn.games.continuous import ContinuousGame
from eqlearn.games.simulator import SimulatorGame
from eqlearn.io.archive import File
from eqlearn.jobs.attended import attended
from eqlearn.jobs.checkpoint import ADVICE, Checkpoint, exiting_on_sigterm
from eqlearn.jobs.desk import Desk
from eqlearn.jobs.pool import Pool
from eqlearn.jobs.snapshot import Snapshot
from eqlearn.progress import Report

CHECKPOINT_SECONDS = 5.0
POOL_RETRIES = 2
TRUST = "EQLEARN_TRUST_SIMULATOR"

_AnyGame = TypeVar("_AnyGame", bound=Game)


def can_query(game: Game) -> bool:
    """Whether the game is a function of the profile, which any worker can be asked for."""
    return isinstance(game, SimulatorGame) or (isinstance(game, ContinuousGame) and not game.timed)


class Job:
    """As a context, it saves the work when the block ends, in whatever way.

    `settings` are the arguments that a checkpoint must have been made with. The rest are those of `simulate`.
    """

    def __init__(
        self,
        game: Game,
        rng: Seed,
        settings: Mapping[str, Any],
        executor: Any = None,
        in_flight: int | None = None,
        retries: int | None = None,
        timeout: float | None = None,
        checkpoint: File | None = None,
        checkpoint_every: float = CHECKPOINT_SECONDS,
    ) -> None:
        require_game(game)
        pooled = executor is not None
        if not pooled and (in_flight is not None or timeout is not None):
            raise InputError("in_flight and timeout need an executor, such as ThreadPoolExecutor(8)")
        self.game = game
        self.retries = POOL_RETRIES * pooled if retries is None else whole_number(retries, "retries", 0)
        self.pool = Pool(executor, in_flight, self.retries, timeout) if pooled else None
        self.in_flight, self.chose_in_flight = self.pool.in_flight if self.pool else 1, in_flight is not None
        self.checkpoint: Checkpoint | None = None
        if checkpoint is not None:
            workers = {"executor": pooled, "in_flight": in_flight} if can_query(game) else {}
            given = {"game": game, **settings, **workers}
            self.checkpoint = Checkpoint(checkpoint, checkpoint_every, given, rng, self.in_flight)
            rng, self.in_flight = self.checkpoint.rng, self.checkpoint.in_flight
        self.rng = generator(rng)
        self._desk: Desk | None = None
        self._capture: Callable[[], Snapshot] | None = None
        self._begun, self._exits = False, ExitStack()

    @property
    def desk(self) -> Desk:
        if self._desk is None:
            self._desk = Desk(self.game, self.pool, self.retries, self.in_flight)
            if self.checkpoint:
                self._desk.open(self.checkpoint.saved[1])
                self._desk.tick, self._desk.witnesses = self.checkpoint.tick, self.checkpoint.witnesses
        return self._desk

    def attended(self, game: _AnyGame) -> _AnyGame:
        """The game, with its queries passing over the desk if there is any need."""
        needed = can_query(game) and (self.pool or self.checkpoint or self.retries)
        return attended(self.desk) if needed else game

    def begin(self, capture: Callable[[], Snapshot] | None = None) -> None:
        """The arguments have passed their checks. Without `capture`, the checkpoint holds only answers."""
        if self.checkpoint and self.checkpoint.changed and os.environ.get(TRUST) != "1":
            self._cross_examine(self.checkpoint)
        self._capture, self._begun = capture, True
        if self.checkpoint:
            self.checkpoint.write()

    def _cross_examine(self, checkpoint: Checkpoint) -> None:
        """Refuse a changed simulator, unless it gives the stored answers to a few calls."""
        parameters = [name for name in checkpoint.changed if name in checkpoint.traits.parameters]
        witnesses = [] if parameters else checkpoint.witnesses.kept
        change = f"the simulator has changed ({', '.join((parameters or checkpoint.changed)[-3:])})"
        desk = Desk(self.game, self.pool if witnesses else None, self.retries, self.in_flight)
        if dissenter := desk.dissenter(witnesses):
            change += f" and answers otherwise at profile {tuple(dissenter.profiles[0])}"
        if dissenter or not witnesses:
            raise InputError(
                f"the checkpoint {checkpoint.path} is of a run with a different game: {change}; {ADVICE}. "
                f"If the game is the same, set the environment variable {TRUST}=1"
            )
        logging.getLogger("eqlearn").warning(
            "%s, but gives the same answers to %d stored calls; resuming", change, len(witnesses)
        )

    def at_rest(self, needed: bool = False) -> None:
        """No query is open, so a snapshot may take the place of the journal."""
        checkpoint, desk = self.checkpoint, self._desk
        if not checkpoint or not self._capture or (desk and desk.replaying):
            return
        if checkpoint.offer(self._capture, needed) and desk:
            desk.open(checkpoint.saved[1])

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
        return self

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        with self._exits:
            if self.checkpoint and self._begun:
                self.checkpoint.raised = isinstance(error, SimulatorError)
                self._exits.callback(self.checkpoint.write)
            if error is None:
                self.at_rest(needed=True)
            if self._desk:
                self._desk.close(wait=isinstance(error, Exception))
            elif self.pool:
                list(self.pool.drain(wait=False))
