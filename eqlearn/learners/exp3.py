"""EXP3 and EXP3-IX under delays.

Bistritz, Zhou, Chen, Bambos and Blanchet, "No Discounted-Regret Learning in Adversarial Bandits with Delays".
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from eqlearn.core.arrays import Array, Floats
from eqlearn.feedback.timing import Timing
from eqlearn.jit import Lanes, compiled, scratch
from eqlearn.jit.maths import decay, decay_all, logarithm
from eqlearn.jit.streams import Streams
from eqlearn.learners.base import Memory, Plan, Role
from eqlearn.learners.estimates import ARM, NOTE_SIZE, WEIGHT, draw_and_note
from eqlearn.learners.samplers import WeightedSampler, uniform_sampler
from eqlearn.learners.schedules import (
    DelayAdaptive,
    Proven,
    Schedule,
    Table2,
    Tuned,
    as_schedule,
    log_actions,
)
from eqlearn.learners.tunable import RegretOrder, Tunable, refuse_own_step

STEP, EXPLORATION = range(2)  # parameters

_DEPTH = 350.0
_FLOOR = math.exp(-_DEPTH)
"""No weight goes lower, so that none underflows and every action can come back."""
_FADED = math.exp(-200)
"""Some weight is kept above this, so that those at the floor do not matter."""


@compiled
class Exp3State(NamedTuple):
    """An action's true weight is its weight in the sampler times exp(-debt)."""

    sampler: WeightedSampler
    debts: Floats  # [action, lane]: 0, unless the weight is at the floor
    spare: Floats  # [action, lane]: working space of `rebase`

    def act(self, lanes: Lanes, parameters: Floats, rng: Streams, action: Array, note: Floats) -> None:
        draw_and_note(lanes, self.sampler, rng, parameters[STEP], parameters[EXPLORATION], action, note)

    def update(self, lanes: Lanes, parameters: Floats, note: Floats, loss: Floats) -> None:
        estimates, factors = scratch(lanes, np.float64), scratch(lanes, np.float64)
        before = scratch(lanes, np.float64)
        for lane in lanes:
            estimates[lane] = note[WEIGHT, lane] * loss[0, lane]
        decay_all(lanes, estimates, factors)
        self.sampler.scale(lanes, note[ARM], factors, before)
        low = 0
        for lane in lanes:
            low += before[lane] * factors[lane] < _FADED
        if low and self.hold_at_floor(lanes, note[ARM], estimates, before):
            self.rebase(lanes)

    def hold_at_floor(self, lanes: Lanes, arms: Floats, estimates: Floats, before: Floats) -> bool:
        """Turn what an update took below the floor into debt, and say whether a weight has just faded."""
        faded = False
        for lane in lanes:
            arm = np.uint32(arms[lane])
            after = self.sampler.weight(arm, lane)
            if after < _FADED:
                self.debts[arm, lane] += max(estimates[lane] - logarithm(before[lane]) - _DEPTH, 0.0)
                self.sampler.put(arm, lane, max(after, _FLOOR))
                faded |= before[lane] >= _FADED
        return faded

    def rebase(self, lanes: Lanes) -> None:
        """Scale the weights so that the largest is 1."""
        debts, spare, least = self.debts, self.spare, scratch(lanes, np.float64)
        for lane in lanes:
            least[lane] = math.inf
        for arm in range(len(debts)):
            for lane in lanes:
                debts[arm, lane] -= logarithm(self.sampler.weight(np.uint32(arm), lane))
                least[lane] = min(least[lane], debts[arm, lane])
        for arm in range(len(debts)):
            for lane in lanes:
                penalty = debts[arm, lane] - least[lane]
                spare[arm, lane], debts[arm, lane] = decay(min(penalty, _DEPTH)), max(penalty - _DEPTH, 0.0)
        self.sampler.fill(lanes, spare)

    def strategy(self, lanes: Lanes, out: Floats) -> None:
        self.sampler.chances(lanes, out)

    def restart(self, lanes: Lanes) -> None:
        for arm in range(len(self.debts)):
            for lane in lanes:
                self.debts[arm, lane], self.spare[arm, lane] = 0.0, 1.0
        self.sampler.fill(lanes, self.spare)


@dataclass(frozen=True)
class Exp3(Tunable):
    """Exponential weights on importance-weighted losses.

    When the loss of round s arrives, the action a that was played then has its weight multiplied by
    exp(-step_s * loss / (p_s[a] + gamma_s)).

    Parameters
    ----------
    step
        A number, a non-increasing function of t, or a `Schedule`. The default is `DelayAdaptive()`.
    implicit_exploration
        Whether gamma_t = step_t (EXP3-IX, which copes with opponents that adapt) or 0.
    discard_late
        Whether to ignore a sample whose delay is at least 1 / (e^2 step_s) - 1, as the proofs require.
    """

    step: float | Callable[[Any], Any] | Schedule | None = None
    implicit_exploration: bool = True
    discard_late: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "step", DelayAdaptive() if self.step is None else as_schedule(self.step))

    @classmethod
    def proven(cls, implicit_exploration: bool = True) -> Self:
        """The paper's constant step and discard rule: regret O(sqrt((K T + D) ln K)), but slow to learn.

        Parameters
        ----------
        implicit_exploration
            As in `Exp3`.

        Returns
        -------
        Exp3
        """
        return cls(Proven(), implicit_exploration, discard_late=True)

    @classmethod
    def table2(cls, growth: str, implicit_exploration: bool = True) -> Self:
        """The paper's decreasing step for delays of at most "t^(1/4)", "t^(3/4)", "t" or "t ln t".

        Parameters
        ----------
        growth
            The most that delays grow: one of those four.
        implicit_exploration
            As in `Exp3`.

        Returns
        -------
        Exp3
        """
        return cls(Table2(growth), implicit_exploration, discard_late=True)

    def note_size(self, role: Role) -> int:
        return NOTE_SIZE

    def start(self, role: Role, lanes: int) -> Exp3State:
        shape = role.actions, lanes
        return Exp3State(uniform_sampler(*shape), np.zeros(shape), np.zeros(shape))

    def plan(self, role: Role, timing: Timing, memory: Memory) -> Plan:
        steps = as_schedule(self.step).steps(role, timing, memory)
        exploration = steps if self.implicit_exploration else np.zeros_like(steps)
        if not self.discard_late:
            return Plan((steps, exploration), steps)
        late = timing.delays >= 1 / (math.e**2 * steps) - 1
        arrives = timing.rounds + timing.delays <= role.horizon
        return Plan((np.where(late, 0, steps), exploration), steps, int(np.count_nonzero(late & arrives)))

    def regret_order(self, role: Role) -> RegretOrder:
        log = log_actions(role)
        return RegretOrder(k1=math.sqrt(log), d=1 / 2, k2=math.sqrt(role.actions * log), c=1 / 2)

    def tuned(self, role: Role, horizon: int, total_delay: int) -> Self:
        """The step sqrt(ln K / max(K T, D)), times the scale of a `Tuned` or `Proven` schedule."""
        if isinstance(self.step, Tuned):
            scale = self.step.scale
        else:
            refuse_own_step(None if self.step == DelayAdaptive() else self.step)
            scale = 1.0
        budget = max(role.actions * horizon, total_delay)
        return replace(self, step=scale * math.sqrt(log_actions(role) / budget))
