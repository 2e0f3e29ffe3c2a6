"""UCB in phases, for stochastic bandits with composite anonymous feedback.

The outline is that of Garg and Akash (2019). The index and the length of a phase are derived anew.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eqlearn.core.arrays import Array, Floats, Integers
from eqlearn.jit import Lanes, compiled, scratch
from eqlearn.jit.lockstep import common
from eqlearn.jit.streams import Streams
from eqlearn.learners.base import Role
from eqlearn.learners.phased import ArmTotals, Phased, empty_totals


@compiled
class PhasedUcbState(NamedTuple):
    arm_totals: ArmTotals
    pulls: Floats  # [arm, lane], with those of the whole current phase
    indices: Floats  # [arm, lane]
    rounds_left: Integers  # [lane], in the phase
    phase: int
    log_horizon: float

    def act(self, lanes: Lanes, parameters: Floats, rng: Streams, action: Array, note: Floats) -> None:
        if common(lanes, self.rounds_left) == 0:
            self.start_phase(lanes)
        for lane in lanes:
            self.rounds_left[lane] -= 1
        self.arm_totals.play(lanes, action)

    def start_phase(self, lanes: Lanes) -> None:
        arm_totals, highest = self.arm_totals, scratch(lanes, np.float64)
        for lane in lanes:
            arm_totals.close_phase(lane)
            held = arm_totals.held[lane]
            pulls = self.pulls[held, lane]
            if pulls > 0:
                radius = math.sqrt(self.log_horizon / pulls)
                self.indices[held, lane] = arm_totals.credits[held, lane] / pulls + radius
            highest[lane] = -math.inf
        for arm in range(len(self.indices)):
            for lane in lanes:
                if self.indices[arm, lane] > highest[lane]:
                    highest[lane], arm_totals.held[lane] = self.indices[arm, lane], arm
        for lane in lanes:
            self.pulls[arm_totals.held[lane], lane] += self.phase
            self.rounds_left[lane] = self.phase

    def update(self, lanes: Lanes, parameters: Floats, note: Floats, loss: Floats) -> None:
        self.arm_totals.hear(lanes, loss)

    def strategy(self, lanes: Lanes, out: Floats) -> None:
        self.arm_totals.strategy(lanes, out)


@dataclass(frozen=True)
class PhasedUcb(Phased):
    """Pulls the arm with the largest mean + sqrt(ln T / pulls) for a whole phase of k rounds.

    Against a stochastic bandit its regret is at most K k + 2 T (d - 1)/k + 4 sqrt(K T ln T) + 2K/k, however
    rewards are split. It promises nothing against other players.

    Parameters
    ----------
    span, horizon
        d and T. By default, the run's.
    phase
        k. By default, ceil(sqrt(2 (d - 1) T / K)), which balances the first two terms. 1 is plain UCB.
    """

    phase: int | None = None

    def start(self, role: Role, lanes: int) -> PhasedUcbState:
        arms, (span, horizon) = role.actions, self.span_and_horizon(role)
        phase = self.phase or max(1, math.ceil(math.sqrt(2 * (span - 1) * horizon / arms)))
        arrays = np.zeros((arms, lanes)), np.full((arms, lanes), math.inf), np.zeros(lanes, np.int64)
        return PhasedUcbState(empty_totals(arms, lanes), *arrays, phase, math.log(horizon))
