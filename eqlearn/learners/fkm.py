"""Gradient descent without a gradient, under delays.

Flaxman, Kalai and McMahan (2005), as tuned for delays by Bistritz, Zhou, Chen, Bambos and Blanchet.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from eqlearn.core.arrays import Array, Floats
from eqlearn.core.checks import positive_number
from eqlearn.core.errors import InputError
from eqlearn.feedback.timing import Timing
from eqlearn.jit import Lanes, compiled, scratch
from eqlearn.jit.streams import Streams
from eqlearn.learners.adaptive_step import AdaptiveStep, default_steps, fresh_adaptive_step
from eqlearn.learners.base import Memory, Plan, Role
from eqlearn.learners.probes import (
    BASELINE_RATE,
    Baseline,
    Iterate,
    centred_iterate,
    convex_set,
    set_constants,
)
from eqlearn.learners.schedules import TABLE_2, Schedule, Table2, as_schedule
from eqlearn.learners.tunable import RegretOrder, Tunable, refuse_own_step

STEP, DELTA, PACE, NOISE_FACTOR, FORGETTING = range(5)  # parameters
RATE, OWN_DELTA, DIRECTION = range(3)  # note

MAX_DELTA = 0.9
"""The proven formulas for delta pass 1 on short runs, where a probe would leave the set."""

_WIDEST_DEFAULT = 0.5
_SAMPLES_PER_AXIS = 6
_STEP_SCALE = 0.3


@compiled
class FkmState(NamedTuple):
    """The paper's iterate, which lives in the set shrunk by 1 - delta, is (1 - delta) * iterate.position."""

    iterate: Iterate
    baseline: Baseline
    adaptive_step: AdaptiveStep
    squared_residuals: Floats  # [lane]: their sum
    lowest: Floats  # [lane]: of the losses heard
    highest: Floats
    deltas: Floats  # [lane]: of the latest round

    def act(self, lanes: Lanes, parameters: Floats, rng: Streams, action: Array, note: Floats) -> None:
        step, least, noise_factor = parameters[STEP], parameters[DELTA], parameters[NOISE_FACTOR]
        for lane in lanes:
            noise = math.sqrt(self.squared_residuals[lane] / max(self.baseline.heard[lane], 1.0))
            # This balances the estimates' error, n noise / (delta sqrt(t)), against the bias, delta * spread.
            spread = self.highest[lane] - self.lowest[lane] + 1e-300
            delta = max(least, min(math.sqrt(noise_factor * noise / spread), _WIDEST_DEFAULT))
            note[OWN_DELTA, lane] = self.deltas[lane] = delta
            note[RATE, lane] = step / (1 - delta)
        self.iterate.probe(lanes, self.deltas, rng, note[DIRECTION:], action)

    def update(self, lanes: Lanes, parameters: Floats, note: Floats, loss: Floats) -> None:
        lengths, dimension = scratch(lanes, np.float64), len(note) - DIRECTION
        rate, pace, per_axis = parameters[FORGETTING], parameters[PACE], 1 / max(dimension, 1)
        for lane in lanes:
            heard, is_first = loss[0, lane], self.baseline.heard[lane] == 0
            self.lowest[lane] = heard if is_first else min(heard, self.lowest[lane])
            self.highest[lane] = heard if is_first else max(heard, self.highest[lane])
            residual = self.baseline.residual(heard, rate, lane)
            estimate = dimension * residual / note[OWN_DELTA, lane]
            self.squared_residuals[lane] += residual * residual
            spread = self.highest[lane] - self.lowest[lane]
            factor = self.adaptive_step.factor(pace, per_axis * estimate * estimate, spread * spread, lane)
            lengths[lane] = note[RATE, lane] * estimate * factor
        self.adaptive_step.damp(lanes, pace, self.iterate.position)
        self.iterate.descend(lanes, lengths, note[DIRECTION:])

    def strategy(self, lanes: Lanes, out: Floats) -> None:
        iterate = self.iterate
        for axis in range(len(iterate.work)):
            for lane in lanes:
                iterate.work[axis, lane] = (1 - self.deltas[lane]) * iterate.position[axis, lane]
        iterate.geometry.embed(lanes, iterate.work, out)

    def restart(self, lanes: Lanes) -> None:
        self.iterate.restart(lanes)
        self.adaptive_step.restart(lanes)
        for lane in lanes:
            self.baseline.means[lane] = self.baseline.heard[lane] = 0.0
            self.squared_residuals[lane] = 0.0


def proven_tuning(role: Role, horizon: int, total_delay: float) -> tuple[float, float]:
    """The constant step and delta for a known horizon T and a known sum of the delays that end within it."""
    dimension, diameter = set_constants(role)
    inverse_step = max(dimension * horizon**0.75, math.sqrt(dimension) * (horizon * total_delay) ** (1 / 3))
    delta = max(horizon**-0.25, (total_delay / horizon**2) ** (1 / 3))
    return diameter / inverse_step, min(delta, MAX_DELTA)


@dataclass(frozen=True)
class _ProvenFkmStep(Schedule):
    """The step (part 0) or delta (part 1) of `proven_tuning`, for the run at hand."""

    part: int

    def steps(self, role: Role, timing: Timing, memory: Memory) -> Floats:
        if "tuning" not in memory:
            memory["tuning"] = np.array(proven_tuning(role, role.horizon, role.delays.arrived_sum()))
        return np.full(len(timing.rounds), memory["tuning"][self.part])


@dataclass(frozen=True)
class _Table2Delta(Schedule):
    """W^(-1/3), where W sums the steps up to the horizon. It balances the gap's delta + 1 / (delta^2 W)."""

    growth: str

    def steps(self, role: Role, timing: Timing, memory: Memory) -> Floats:
        if "delta" not in memory:
            total = sum(TABLE_2[self.growth](rounds).sum() for rounds, _ in role.delays.chunks())
            memory["delta"] = min(total ** (-1 / 3), MAX_DELTA)
        return np.full(len(timing.rounds), memory["delta"])


@dataclass(frozen=True)
class Fkm(Tunable):
    """Play x + delta u for a random unit u; when its loss arrives, move x by -step (n / delta) loss u.

    Steps and deltas are measured in the set's frame, where it holds the unit ball, and losses lie in [0, 1].
    The defaults adapt to the losses and learn far faster than the presets, but no theorem covers them.

    Parameters
    ----------
    step
        A number, a non-increasing function of t, or a `Schedule`. By default, it is inversely proportional to
        the root of the sum of the squared gradient estimates and shrinks under long delays, and x is also
        drawn towards its own slow average, which stops players from circling an equilibrium.
    delta
        A number in (0, 1). By default t^(-1/2) / 2, or more where noisy losses call for it.
    baseline
        Whether to subtract a running mean of earlier losses, which removes most variance and adds no bias.
    """

    step: float | Callable[[Any], Any] | Schedule | None = None
    delta: float | Schedule | None = None
    baseline: bool = True

    def __post_init__(self) -> None:
        if self.step is not None:
            object.__setattr__(self, "step", as_schedule(self.step))
        if not isinstance(self.delta, Schedule | None) and positive_number(self.delta, "delta") >= 1:
            raise InputError(f"delta must be below 1, not {self.delta!r}")

    @classmethod
    def proven(cls) -> Self:
        """The paper's constants for known T and delays: regret O(n T^(3/4) + sqrt(n) (T D)^(1/3))."""
        return cls(_ProvenFkmStep(0), _ProvenFkmStep(1), baseline=False)

    @classmethod
    def table2(cls, growth: str) -> Self:
        """The paper's decreasing step for delays of at most "t^(1/4)", "t^(3/4)", "t" or "t ln t".

        Parameters
        ----------
        growth
            The most that delays grow: one of those four.

        Returns
        -------
        Fkm
        """
        return cls(Table2(growth, capped=False), _Table2Delta(growth), baseline=False)

    def regret_order(self, role: Role) -> RegretOrder:
        dimension, _ = set_constants(role)
        return RegretOrder(k2=dimension, c=3 / 4, k3=math.sqrt(dimension), a=1 / 3, b=1 / 3)

    def tuned(self, role: Role, horizon: int, total_delay: int) -> Self:
        refuse_own_step(self.step)
        if self.delta is not None:
            raise InputError(
                f"doubling sets the delta of each epoch itself, so leave out delta={self.delta!r}"
            )
        step, delta = proven_tuning(role, horizon, total_delay)
        return replace(self, step=step, delta=delta)

    def note_size(self, role: Role) -> int:
        return DIRECTION + convex_set(role).dimension

    def start(self, role: Role, lanes: int) -> FkmState:
        iterate, baseline = centred_iterate(role, lanes), Baseline(*np.zeros((2, lanes)))
        return FkmState(iterate, baseline, fresh_adaptive_step(role, lanes), *np.zeros((4, lanes)))

    def plan(self, role: Role, timing: Timing, memory: Memory) -> Plan:
        (dimension, _), t = set_constants(role), timing.rounds
        ones = np.ones(len(t))
        if self.step is None:
            steps, paces = default_steps(role, timing, _SAMPLES_PER_AXIS * dimension, _STEP_SCALE)
        else:
            steps, paces = as_schedule(self.step).steps(role, timing, memory), 0 * ones
        if self.delta is None:
            deltas, noise_factors = _WIDEST_DEFAULT / np.sqrt(t), dimension / (4 * np.sqrt(t))
        else:
            deltas, noise_factors = as_schedule(self.delta).steps(role, timing, memory), 0 * ones
            if deltas.max() >= 1:
                raise InputError(f"delta must be below 1, not {deltas.max():g}")
        switches = paces, noise_factors, ones * (BASELINE_RATE * self.baseline)
        return Plan((steps, deltas, *switches), None if self.step is None else steps)
