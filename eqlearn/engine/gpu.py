"""All replicas as one block on a GPU, a replica to each thread."""

import math
from collections.abc import Sequence
from typing import Any, cast

from eqlearn.core.arrays import Array
from eqlearn.core.errors import InputError
from eqlearn.engine.agenda import Agenda
from eqlearn.engine.block import Block
from eqlearn.engine.game_kernels.bandit import BanditKernels
from eqlearn.engine.game_kernels.base import DiscreteKernels, GameKernels
from eqlearn.engine.game_kernels.finite import FiniteKernels
from eqlearn.engine.game_kernels.polymatrix import PolymatrixKernels
from eqlearn.engine.game_kernels.quadratic import QuadraticKernels
from eqlearn.engine.tallies.atoms import MAX_SUPPORT
from eqlearn.jit import Lanes, Span, Step
from eqlearn.jit.cuda.threads import Threads, ThreadStep, require_data
from eqlearn.jit.steps import rounds

_GPU_KERNELS = FiniteKernels, PolymatrixKernels, BanditKernels, QuadraticKernels
"""Those whose kernels call no user's function, and in which no lane writes where another reads."""


def on_gpu(device: Any, kernels: GameKernels) -> bool:
    """Whether `device` names the GPU. Refuse an unknown one, or a game that cannot be played there."""
    if not isinstance(device, str) or device not in ("cpu", "cuda"):
        raise InputError(f'device must be "cpu" or "cuda", not {device!r}')
    if device == "cuda" and (kernels.calls_python or not isinstance(kernels, _GPU_KERNELS)):
        raise InputError(
            f'device="cuda" cannot play this {type(kernels.game).__name__}, whose payoffs come from a '
            "function or a sequence on the CPU; it plays tables, polymatrix and quadratic games, and "
            "Bernoulli or Beta bandits"
        )
    return device == "cuda"


def has_joint_table(kernels: GameKernels) -> bool:
    """If so, no memory grows with chunk times replicas, and long chunks spare the GPU waits for the host."""
    return isinstance(kernels, DiscreteKernels) and math.prod(kernels.shape) <= MAX_SUPPORT


class GpuBlock(Block):
    """State stays on the GPU. Each chunk's agenda is sent there, and results come back when asked for."""

    def __init__(self, kernels: GameKernels, agenda: Agenda, seeds: Array, mixed: bool, blocks: int) -> None:
        self._threads, self._agenda = Threads(len(seeds)), agenda
        self._arguments: tuple[Any, ...] = ()
        super().__init__(kernels, agenda, seeds, mixed, blocks)
        for player in self.players:
            with player.cohort.blamed():
                require_data((player.state, player.splitter))

    def _lanes(self, count: int) -> Lanes:
        return cast(Lanes, self._threads)

    def _repeat(self, each_batch: Sequence[Step], each_window: Sequence[Step]) -> Step:
        from eqlearn.jit.cuda.launch import Launch

        lists, mirror = cast(list[list[ThreadStep]], [each_batch, each_window]), self._threads.mirror
        self._arguments = tuple(step.arguments for steps in lists for step in steps)
        mirror.keep_only(self._arguments)
        launch = Launch(self._threads, rounds, lists, self._pace)

        def loop(span: Span) -> None:
            mirror.send(self._pace)
            launch(span)

        return loop

    def refit(self) -> None:
        agenda, mirror = self._agenda, self._threads.mirror
        # A player that needs more room copies its inbox into a longer one.
        mirror.fetch(
            *(
                player.inbox
                for player in self.players
                if player.cohort.scheduler.slots > len(player.inbox.notes)
            )
        )
        super().refit()
        mirror.send(agenda.weights, *(cohort.parameters for cohort in agenda.plans))
        mirror.send(*(scheduler.timetable for scheduler in agenda.schedulers))

    def _collect(self, start: int, stop: int) -> None:
        self._threads.mirror.fetch(self.tally.joint.collected)
        super()._collect(start, stop)
        self._threads.mirror.send(self.tally.joint.adjusted)

    def fetch_tally(self) -> None:
        self._threads.mirror.fetch(*vars(self.tally).values(), *vars(self.tally.joint).values())

    def fetch_all(self) -> None:
        self._threads.mirror.fetch(self._arguments)
