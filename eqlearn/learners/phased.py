"""What the phased learners share: they hold an arm for a while, and credit it with all that they hear."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eqlearn.core.arrays import Array, Floats
from eqlearn.core.checks import whole_number
from eqlearn.core.errors import InputError
from eqlearn.feedback.composite import Composite
from eqlearn.feedback.delays import Constant
from eqlearn.jit import Lanes, compiled
from eqlearn.learners.base import Learner, Role


@compiled
class ArmTotals(NamedTuple):
    held: Array  # [lane]: the arm
    heard: Floats  # [lane]: the rewards since it was taken up
    credits: Floats  # [arm, lane]: those of earlier phases

    def hear(self, lanes: Lanes, loss: Floats) -> None:
        for lane in lanes:
            self.heard[lane] += 1 - loss[0, lane]

    def close_phase(self, lane: int) -> None:
        self.credits[self.held[lane], lane] += self.heard[lane]
        self.heard[lane] = 0.0

    def play(self, lanes: Lanes, action: Array) -> None:
        for lane in lanes:
            action[0, lane] = self.held[lane]

    def strategy(self, lanes: Lanes, out: Floats) -> None:
        for arm in range(len(out)):
            for lane in lanes:
                out[arm, lane] = self.held[lane] == arm


def empty_totals(arms: int, lanes: int) -> ArmTotals:
    return ArmTotals(np.zeros(lanes, np.uint32), np.zeros(lanes), np.zeros((arms, lanes)))


@dataclass(frozen=True)
class Phased(Learner):
    """A learner for stochastic bandits that is tuned to a span and a horizon."""

    span: int | None = None
    horizon: int | None = None

    def __post_init__(self) -> None:
        for name, value in list(vars(self).items()):
            if value is not None:
                object.__setattr__(self, name, whole_number(value, name))

    @property
    def needs_timestamps(self) -> bool:
        return False

    def note_size(self, role: Role) -> int:
        return 0

    def span_and_horizon(self, role: Role) -> tuple[int, int]:
        """Those given, or else the run's. A constant delay d pays in the last round of a span of d."""
        delay, span = role.delays.delay, self.span
        if span is None:
            if not isinstance(delay, Composite | Constant):
                raise InputError("delays that vary set no span; give `span`, the longest delay to expect")
            span = delay.span if isinstance(delay, Composite) else delay.delay
        return span, self.horizon or role.horizon
