"""Hedge under delays: the full-information baseline.

Quanrud and Khashabi, "Online Learning with Adversarial Delays".
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from eqlearn.core.arrays import Array, Floats
from eqlearn.feedback.timing import Timing
from eqlearn.jit import Lanes, compiled, scratch
from eqlearn.jit.streams import Streams
from eqlearn.learners.base import Memory, Plan, Role
from eqlearn.learners.schedules import Schedule, as_schedule, log_actions, whole_run_delay
from eqlearn.learners.softmax import Softmax, uniform_softmax
from eqlearn.learners.tunable import RegretOrder, Tunable, refuse_own_step

STEP = 0  # the one parameter, and the one note


@compiled
class HedgeState(NamedTuple):
    softmax: Softmax  # over the step-weighted sums of losses

    def act(self, lanes: Lanes, parameters: Floats, rng: Streams, action: Array, note: Floats) -> None:
        arms, step = scratch(lanes, np.float64), parameters[STEP]
        self.softmax.weigh(lanes, 1.0)
        self.softmax.sampler.draw(lanes, rng, arms, scratch(lanes, np.float64), scratch(lanes, np.float64))
        for lane in lanes:
            action[0, lane], note[STEP, lane] = np.int32(arms[lane]), step

    def update(self, lanes: Lanes, parameters: Floats, note: Floats, loss: Floats) -> None:
        sums = self.softmax.sums
        for arm in range(len(sums)):
            for lane in lanes:
                sums[arm, lane] += note[STEP, lane] * loss[arm, lane]

    def strategy(self, lanes: Lanes, out: Floats) -> None:
        self.softmax.sampler.chances(lanes, out)

    def restart(self, lanes: Lanes) -> None:
        for arm in range(len(self.softmax.sums)):
            for lane in lanes:
                self.softmax.sums[arm, lane] = 0.0


@dataclass(frozen=True)
class Hedge(Tunable):
    """Exponential weights on the losses of all actions, so the game must reveal them.

    When the losses of round s arrive, each action has its weight multiplied by exp(-step_s * its loss).

    Parameters
    ----------
    step
        A number, a non-increasing function of t, or a `Schedule`. The default is the constant
        sqrt(8 ln K / (2 D - T)) for the run's horizon T and total delay D. With it, the regret of the mixed
        strategies is at most sqrt((2 D - T) ln K / 2) on every run, against any opponent.
    """

    step: float | Callable[[Any], Any] | Schedule | None = None

    def __post_init__(self) -> None:
        if self.step is not None:
            object.__setattr__(self, "step", as_schedule(self.step))

    @property
    def full_information(self) -> bool:
        return True

    def note_size(self, role: Role) -> int:
        return 1

    def start(self, role: Role, lanes: int) -> HedgeState:
        return HedgeState(uniform_softmax(role.actions, lanes))

    def plan(self, role: Role, timing: Timing, memory: Memory) -> Plan:
        if self.step is None and "step" not in memory:
            memory["step"] = _best_step(role, 2 * whole_run_delay(role) - role.horizon)
        steps = as_schedule(self.step or memory["step"]).steps(role, timing, memory)
        return Plan((steps,), steps)

    def regret_order(self, role: Role) -> RegretOrder:
        return RegretOrder(k1=math.sqrt(log_actions(role)), d=1 / 2)

    def tuned(self, role: Role, horizon: int, total_delay: int) -> Self:
        refuse_own_step(self.step)
        return replace(self, step=_best_step(role, 2 * total_delay))


def _best_step(role: Role, budget: float) -> float:
    """The step that minimises the regret bound ln K / step + step * budget / 8."""
    return math.sqrt(8 * log_actions(role) / budget)
