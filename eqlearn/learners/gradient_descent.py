"""Online gradient descent with delayed, exact gradients (Quanrud and Khashabi 2015)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from eqlearn.arrays import Array, Floats
from eqlearn.checks import positive_number
from eqlearn.feedback.timing import Timing
from eqlearn.jit import Lanes, compiled, scratch
from eqlearn.jit.streams import Streams
from eqlearn.learners.base import Learner, Memory, Plan, Role
from eqlearn.learners.probes import Walker, centred_walker, set_constants
from eqlearn.learners.schedules import Schedule, as_schedule
from eqlearn.sets.base import squared_norms

STEP, SCALES_STEP = range(2)  # parameters


@compiled
class DescentState(NamedTuple):
    walker: Walker
    squares: Floats  # [lane]: the sum of the gradients' squared norms

    def act(self, lanes: Lanes, parameters: Floats, rng: Streams, action: Array, note: Floats) -> None:
        self.walker.locate(lanes, action)
        for lane in lanes:
            note[STEP, lane] = parameters[STEP]

    def update(self, lanes: Lanes, parameters: Floats, note: Floats, loss: Floats) -> None:
        walker, lengths = self.walker, scratch(lanes, np.float64)
        walker.geometry.pull_back(lanes, loss, walker.work)
        squared_norms(lanes, walker.work, lengths)
        for lane in lanes:
            self.squares[lane] += lengths[lane]
            scale = math.sqrt(self.squares[lane] + 1e-300) if parameters[SCALES_STEP] else 1.0
            lengths[lane] = note[STEP, lane] / scale
        walker.descend(lanes, lengths, walker.work)

    def strategy(self, lanes: Lanes, out: Floats) -> None:
        self.walker.locate(lanes, out)


@dataclass(frozen=True)
class _Proven(Schedule):
    gradient_bound: float

    def steps(self, role: Role, timing: Timing, memory: Memory) -> Floats:
        if "step" not in memory:
            horizon = role.horizon
            waited = sum(np.minimum(d - 1, horizon - t).sum(dtype=float) for t, d in role.delays.chunks())
            memory["step"] = set_constants(role)[1] / self.gradient_bound / math.sqrt(horizon + 2 * waited)
        return np.full(len(timing.rounds), memory["step"])


@dataclass(frozen=True)
class GradientDescent(Learner):
    """When the gradient of an earlier round arrives, step against it and project. It is no bandit learner.

    Steps and gradients are measured in the set's frame, where it holds the unit ball. Losses lie in [0, 1].

    Parameters
    ----------
    step
        A number, a non-increasing function of t, or a `Schedule`. By default it is that of `proven`, with
        the gradients and delays so far in place of their bounds.
    """

    step: float | Callable[[Any], Any] | Schedule | None = None

    def __post_init__(self) -> None:
        if self.step is not None:
            object.__setattr__(self, "step", as_schedule(self.step))

    @classmethod
    def proven(cls, gradient_bound: float) -> Self:
        """The constant step with regret at most diameter * gradient_bound * sqrt(2 D - T), on every run."""
        return cls(_Proven(positive_number(gradient_bound, "gradient_bound")))

    @property
    def full_information(self) -> bool:
        return True

    def note_size(self, role: Role) -> int:
        return 1

    def start(self, role: Role, lanes: int) -> DescentState:
        return DescentState(centred_walker(role, lanes), np.zeros(lanes))

    def plan(self, role: Role, timing: Timing, memory: Memory) -> Plan:
        if self.step is None:
            mean_delays = np.maximum(timing.delay_sum / timing.rounds, 1)
            steps = set_constants(role)[1] / np.sqrt(4 * mean_delays - 2)
            return Plan((steps, np.ones_like(steps)))
        steps = as_schedule(self.step).steps(role, timing, memory)
        return Plan((steps, np.zeros_like(steps)), steps)
