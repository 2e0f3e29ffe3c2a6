"""Step-size schedules. Wherever a step is asked for, a number or a function of t will do too."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from eqlearn.core.arrays import Floats
from eqlearn.core.checks import positive_number, values_by_round
from eqlearn.core.errors import InputError
from eqlearn.feedback.delays import NEVER
from eqlearn.feedback.timing import Timing
from eqlearn.learners.base import Memory, Role

__all__ = ["DelayAdaptive", "Fixed", "Proven", "Schedule", "Table2", "Tuned"]

TABLE_2: dict[str, Callable[[Any], Any]] = {
    "t^(1/4)": lambda t: 1 / (t ** (5 / 8) * np.log(t + 1)),
    "t^(3/4)": lambda t: 1 / (t ** (7 / 8) * np.log(t + 1)),
    "t": lambda t: 1 / (t * np.log(t + 1)),
    # Shifted by 15 rounds, because ln ln(t + 1) starts out negative.
    "t ln t": lambda t: 1 / ((t + 15) * np.log(t + 15) * np.log(np.log(t + 15))),
}
"""The steps of Bistritz et al., Table 2, by the fastest growth of delays that each one allows."""


class Schedule(ABC):
    """Positive steps that never increase."""

    @abstractmethod
    def steps(self, role: Role, timing: Timing, memory: Memory) -> Floats:
        """The step of each round of `timing`."""


@dataclass(frozen=True)
class Fixed(Schedule):
    """The same step in every round.

    Parameters
    ----------
    step
        A positive number.
    """

    step: float

    def __post_init__(self) -> None:
        positive_number(self.step, "step")

    def steps(self, role: Role, timing: Timing, memory: Memory) -> Floats:
        return np.full(len(timing.rounds), float(self.step))


@dataclass(frozen=True)
class _FunctionSchedule(Schedule):
    """step_t = function(t)."""

    function: Callable[[Any], Any]

    def steps(self, role: Role, timing: Timing, memory: Memory) -> Floats:
        steps = values_by_round(self.function, timing.rounds, "the step function")
        before = np.concatenate([[memory.get("last_step", steps[0])], steps[:-1]])
        valid = (steps > 0) & (steps < math.inf) & (steps <= before * (1 + 1e-12))
        if not valid.all():
            index = np.argmin(valid)
            raise InputError(
                f"steps must be positive, finite and never increase, but the step of round "
                f"{timing.rounds[index]} is {steps[index]:g}" + f", after {before[index]:g}" * bool(index)
            )
        memory["last_step"] = steps[-1]
        return steps


@dataclass(frozen=True)
class DelayAdaptive(Schedule):
    """step_t = scale * sqrt(ln K / (K t + Timing.delay_sum)).

    It decays like 1/sqrt(t) under bounded delays and like 1/t under d_t = t. No theorem covers it.

    Parameters
    ----------
    scale
        The factor before the root.
    """

    scale: float = 1.5

    def __post_init__(self) -> None:
        positive_number(self.scale, "scale")

    def steps(self, role: Role, timing: Timing, memory: Memory) -> Floats:
        return np.sqrt(self.scale**2 * log_actions(role) / (role.actions * timing.rounds + timing.delay_sum))


@dataclass(frozen=True)
class Tuned(Schedule):
    """The constant step scale * sqrt(ln K / (K T + D)), for known T and delays.

    Here D adds up the delays that end within the horizon.

    Parameters
    ----------
    scale
        The factor before the root.
    """

    scale: float = 1.0

    def __post_init__(self) -> None:
        positive_number(self.scale, "scale")

    def steps(self, role: Role, timing: Timing, memory: Memory) -> Floats:
        if "tuned_step" not in memory:
            budget = role.actions * role.horizon + role.delays.arrived_sum()
            memory["tuned_step"] = self.scale * math.sqrt(log_actions(role) / budget)
        return np.full(len(timing.rounds), memory["tuned_step"])


@dataclass(frozen=True)
class Proven(Tuned):
    """The tuned step with the factor e^-2 / 2 that the proofs of Bistritz et al. need."""

    scale: float = field(default=math.exp(-2) / 2, init=False, repr=False)


@dataclass(frozen=True)
class Table2(Schedule):
    """The decreasing step that is proven for delays of a given growth.

    Parameters
    ----------
    growth
        The most that delays grow, such as "t^(1/4)": a key of `TABLE_2`.
    capped
        Whether to hold the step below e^-2 / (d + 1) for the longest delay d so far. That meets EXP3's limit
        on the first step and keeps its discard rule from dropping anything.
    """

    growth: str
    capped: bool = True

    def __post_init__(self) -> None:
        if self.growth not in TABLE_2:
            raise InputError(f"growth must be one of {', '.join(map(repr, TABLE_2))}, not {self.growth!r}")

    def steps(self, role: Role, timing: Timing, memory: Memory) -> Floats:
        steps: Floats = TABLE_2[self.growth](timing.rounds)
        if not self.capped:
            return steps
        delays = np.where(timing.delays < NEVER, timing.delays, 1)
        longest = np.maximum.accumulate(np.maximum(delays, memory.get("longest_delay", 1)))
        memory["longest_delay"] = longest[-1]
        return np.asarray(np.minimum(steps, 0.999 * math.exp(-2) / (longest + 1)))


def as_schedule(step: Any) -> Schedule:
    if isinstance(step, Schedule):
        return step
    return _FunctionSchedule(step) if callable(step) else Fixed(step)


def log_actions(role: Role) -> float:
    """ln K, but ln 2 for a player with one action, whose steps must still be positive."""
    return math.log(max(role.actions, 2))


def whole_run_delay(role: Role) -> float:
    """D: the sum over rounds s of min(d_s, T - s + 1)."""
    return sum(float(np.minimum(d, role.horizon - t + 1).sum(dtype=float)) for t, d in role.delays.chunks())
