"""Online gradient descent with delayed, exact gradients (Quanrud and Khashabi 2015)."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from eqlearn.core.arrays import Array, Floats
from eqlearn.core.checks import positive_number
from eqlearn.feedback.timing import Timing
from eqlearn.jit import Lanes, compiled, scratch
from eqlearn.jit.streams import Streams
from eqlearn.learners.adaptive_step import AdaptiveStep, default_steps, fresh_adaptive_step
from eqlearn.learners.base import Memory, Plan, Role
from eqlearn.learners.probes import Iterate, centred_iterate, set_constants
from eqlearn.learners.schedules import Schedule, as_schedule, whole_run_delay
from eqlearn.learners.tunable import RegretOrder, Tunable, refuse_own_step
from eqlearn.sets.base import squared_norms

STEP, PACE = range(2)  # parameters; the note holds STEP too


@compiled
class DescentState(NamedTuple):
    iterate: Iterate
    adaptive_step: AdaptiveStep

    def act(self, lanes: Lanes, parameters: Floats, rng: Streams, action: Array, note: Floats) -> None:
        self.iterate.locate(lanes, action)
        for lane in lanes:
            note[STEP, lane] = parameters[STEP]

    def update(self, lanes: Lanes, parameters: Floats, note: Floats, loss: Floats) -> None:
        iterate, lengths, pace = self.iterate, scratch(lanes, np.float64), parameters[PACE]
        iterate.geometry.pull_back(lanes, loss, iterate.work)
        squared_norms(lanes, iterate.work, lengths)
        for lane in lanes:
            lengths[lane] = note[STEP, lane] * self.adaptive_step.factor(
                pace, lengths[lane], lengths[lane], lane
            )
        self.adaptive_step.damp(lanes, pace, iterate.position)
        iterate.descend(lanes, lengths, iterate.work)

    def strategy(self, lanes: Lanes, out: Floats) -> None:
        self.iterate.locate(lanes, out)

    def restart(self, lanes: Lanes) -> None:
        self.iterate.restart(lanes)
        self.adaptive_step.restart(lanes)


def _best_step(role: Role, gradient_bound: float, budget: float) -> float:
    """The step that minimises the bound (diameter^2 / step + step * gradient_bound^2 * budget) / 2."""
    return set_constants(role)[1] / gradient_bound / math.sqrt(budget)


@dataclass(frozen=True)
class _ProvenDescentStep(Schedule):
    gradient_bound: float

    def steps(self, role: Role, timing: Timing, memory: Memory) -> Floats:
        if "step" not in memory:
            memory["step"] = _best_step(role, self.gradient_bound, 2 * whole_run_delay(role) - role.horizon)
        return np.full(len(timing.rounds), memory["step"])


@dataclass(frozen=True)
class GradientDescent(Tunable):
    """When the gradient of an earlier round arrives, step against it and project. It is no bandit learner.

    Steps and gradients are measured in the set's frame, where it holds the unit ball. Losses lie in [0, 1].

    Parameters
    ----------
    step
        A number, a non-increasing function of t, or a `Schedule`. By default it adapts to the gradients and
        delays, as that of `Fkm` does. `Doubling` takes gradients to be at most 1, or as `proven` was told.
    """

    step: float | Callable[[Any], Any] | Schedule | None = None

    def __post_init__(self) -> None:
        if self.step is not None:
            object.__setattr__(self, "step", as_schedule(self.step))

    @classmethod
    def proven(cls, gradient_bound: float) -> Self:
        """The constant step with regret at most diameter * gradient_bound * sqrt(2 D - T), on every run.

        Parameters
        ----------
        gradient_bound
            The largest norm of a gradient, in the set's frame, with losses in [0, 1].

        Returns
        -------
        GradientDescent
        """
        return cls(_ProvenDescentStep(positive_number(gradient_bound, "gradient_bound")))

    @property
    def full_information(self) -> bool:
        return True

    def regret_order(self, role: Role) -> RegretOrder:
        return RegretOrder(k1=set_constants(role)[1], d=1 / 2)

    def tuned(self, role: Role, horizon: int, total_delay: int) -> Self:
        if isinstance(self.step, _ProvenDescentStep):
            return replace(self, step=_best_step(role, self.step.gradient_bound, 2 * total_delay))
        refuse_own_step(self.step)
        return replace(self, step=_best_step(role, 1.0, 2 * total_delay))

    def note_size(self, role: Role) -> int:
        return 1

    def start(self, role: Role, lanes: int) -> DescentState:
        return DescentState(centred_iterate(role, lanes), fresh_adaptive_step(role, lanes))

    def plan(self, role: Role, timing: Timing, memory: Memory) -> Plan:
        if self.step is None:
            return Plan(default_steps(role, timing, samples=1, scale=2.0))
        steps = as_schedule(self.step).steps(role, timing, memory)
        return Plan((steps, np.zeros_like(steps)), steps)
