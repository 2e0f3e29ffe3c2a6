"""A block of replicas that one thread plays in lockstep."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from eqlearn.core.arrays import Array, aligned_zeros
from eqlearn.engine.agenda import Agenda
from eqlearn.engine.game_kernels.base import GameKernels
from eqlearn.engine.player import PlayerColumns, PlayerState
from eqlearn.engine.tape import BlockContext, Tape
from eqlearn.jit import Lanes, Span, Step, repeat
from eqlearn.jit.steps import NativeStep

_TAPE_ENTRIES = 2**13
_LEAST_WINDOW = 16
_PYTHON_WINDOW = 64
_PAUSE_SECONDS = 0.05


class Block:
    """The round loop. It names no learner and no game.

    Nobody hears of a round sooner than the shortest delay, so that many rounds form a batch: each player
    chooses for all of them, the scorer scores them, and their losses are posted. This changes no action,
    and it lets a simulator take a whole batch in one call.
    """

    stored = ("players", "scoring", "tally")

    def __init__(self, kernels: GameKernels, agenda: Agenda, seeds: Array, mixed: bool, blocks: int) -> None:
        lanes, columns, actions = len(seeds), kernels.column_offsets.tolist(), kernels.mean_offsets.tolist()
        informed = [cohort for cohort in agenda.plans if cohort.learner.full_information]
        width = actions[-1] if mixed or informed else columns[-1]
        window = max(_TAPE_ENTRIES // (lanes * width), _LEAST_WINDOW)
        self._window = min(max(window, _PYTHON_WINDOW) if kernels.calls_python else window, agenda.chunk)
        tape = Tape(
            aligned_zeros((self._window, columns[-1], lanes), kernels.action_type),
            aligned_zeros((self._window, kernels.game.players, lanes)),
        )
        strategies = np.zeros((self._window, actions[-1], lanes)) if mixed else None
        gradients = np.zeros((self._window if informed else 0, actions[-1], lanes))
        self.scoring: dict[str, Any] = {}
        context = BlockContext(
            self._lanes(lanes), tape, strategies, agenda.weights, seeds[:, -1], blocks, [], self.scoring
        )
        self.context = context
        places = [
            PlayerColumns(i, *columns[i : i + 2], *actions[i : i + 2]) for i in range(kernels.game.players)
        ]
        self.players = [
            PlayerState(cohort, places[i], context, gradients, seeds[:, i], float(kernels.game.loss_units[i]))
            for i, cohort in enumerate(agenda.cohorts)
        ]
        self.scorers = [kernels.scorer(context)]
        if informed:
            with informed[0].blamed():
                self.scorers.append(kernels.full_feedback(context, gradients))
        self.tally = kernels.tally(context)
        self._shortest_pace = _PYTHON_WINDOW if kernels.calls_python else self._window
        self._pace = np.ones(2, np.int64)
        self._windows_per_call = 1

    @property
    def compiled(self) -> bool:
        """Whether the loop runs without Python, and so beside other threads."""
        return isinstance(self._loop, NativeStep)

    def refit(self) -> None:
        """Get ready for the chunk that the agenda has just prepared."""
        if sum(player.refit() for player in self.players):
            steps = [
                *(player.choose for player in self.players),
                *self.scorers,
                *(player.post for player in self.players),
            ]
            self._loop = self._repeat(steps, self.tally.steps)

    def play(self, start: int, stop: int, shortest_delay: int) -> Iterator[int]:
        """Play these rounds of the chunk, pausing often to yield how many are done.

        Pauses fall between windows, so their timing has no effect on the result.
        """
        batch = min(shortest_delay, self._window)
        window = max(min(self._shortest_pace, self._window) // batch, 1) * batch
        self._pace[:] = batch, window
        reached = start
        while reached < stop:
            began, end = time.perf_counter(), min(reached + self._windows_per_call * window, stop)
            self._loop(Span(reached, end))
            for check in self.context.checks:
                check()
            seconds_per_window = (time.perf_counter() - began + 1e-9) * window / max(end - reached, window)
            affordable = int(_PAUSE_SECONDS / seconds_per_window)
            self._windows_per_call = max(1, min(affordable, 16 * self._windows_per_call))
            reached = end
            yield reached - start
        self._collect(start, stop)

    def fetch_tally(self) -> None:
        """Bring the tally's arrays up to date, if play runs on a device with its own memory."""

    def fetch_all(self) -> None:
        """Likewise for every array."""

    def _lanes(self, count: int) -> Lanes:
        return range(count)

    def _repeat(self, each_batch: Sequence[Step], each_window: Sequence[Step]) -> Step:
        return repeat(each_batch, each_window, self._pace)

    def _collect(self, start: int, stop: int) -> None:
        self.tally.collect(start, stop)
