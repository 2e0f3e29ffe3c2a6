"""Elimination of arms in stages, for stochastic bandits with composite anonymous feedback.

The outline is that of Garg and Akash (2019), after Auer and Ortner (2010). The quotas are derived anew.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eqlearn.core.arrays import Array, Floats, Integers
from eqlearn.jit import Lanes, compiled
from eqlearn.jit.streams import Streams
from eqlearn.learners.base import Role
from eqlearn.learners.phased import ArmTotals, Phased, empty_totals


def quotas(span: int, horizon: int, up_to: int) -> list[int]:
    """n_0 = 0, n_1, ...: how often each surviving arm has been pulled after each stage, as far as `up_to`.

    n_m is the least n at which sampling error and the parts that stray between arms, together, stay within
    half of the tolerance: sqrt(L / 2n) + m (d - 1)/n <= 2^-m.
    """
    pulls = [0]
    while pulls[-1] < up_to:
        stage = len(pulls)
        tolerance = 2.0 ** (1 - stage)
        log = max(1, math.log(horizon * tolerance**2))
        root = math.sqrt(log) + math.sqrt(log + 4 * tolerance * stage * (span - 1))
        pulls.append(max(pulls[-1] + 1, math.ceil(root**2 / (2 * tolerance**2))))
    return pulls


@compiled
class PhasedEliminationState(NamedTuple):
    arm_totals: ArmTotals
    active: Array  # [arm, lane]
    stages: Integers  # [lane]
    rounds_left: Integers  # [lane], for the arm that is held
    quotas: Integers  # [stage]

    def act(self, lanes: Lanes, parameters: Floats, rng: Streams, action: Array, note: Floats) -> None:
        for lane in lanes:
            if self.rounds_left[lane] == 0:
                self.move_on(lane)
            self.rounds_left[lane] -= 1
        self.arm_totals.play(lanes, action)

    def move_on(self, lane: int) -> None:
        self.arm_totals.close_phase(lane)
        arm = self.next_active(np.int64(self.arm_totals.held[lane]) + 1, lane)
        if arm == len(self.active) or self.stages[lane] == 0:
            if self.stages[lane] > 0:
                self.eliminate(lane)
            self.stages[lane] += 1
            arm = self.next_active(np.int64(0), lane)
        stage, self.arm_totals.held[lane] = self.stages[lane], arm
        self.rounds_left[lane] = self.quotas[stage] - self.quotas[stage - 1]

    def next_active(self, arm: np.int64, lane: int) -> np.int64:
        while arm < len(self.active) and not self.active[arm, lane]:
            arm += 1
        return arm

    def eliminate(self, lane: int) -> None:
        """Active arms have equally many pulls, so sums compare as means do."""
        credits, stage, best = self.arm_totals.credits, self.stages[lane], -math.inf
        for arm in range(len(credits)):
            if self.active[arm, lane]:
                best = max(best, credits[arm, lane])
        margin = self.quotas[stage] / (1 << (stage - 1))
        for arm in range(len(credits)):
            if credits[arm, lane] + margin < best:
                self.active[arm, lane] = 0

    def update(self, lanes: Lanes, parameters: Floats, note: Floats, loss: Floats) -> None:
        self.arm_totals.hear(lanes, loss)

    def strategy(self, lanes: Lanes, out: Floats) -> None:
        self.arm_totals.strategy(lanes, out)


@dataclass(frozen=True)
class PhasedElimination(Phased):
    """In stage m, pulls each surviving arm in one block, then drops those that trail by over 2^(1 - m).

    Against a stochastic bandit its regret is O(sum over arms of ln(T gap^2) / gap + d ln(2 / gap)), however
    rewards are split. It promises nothing against other players.

    Parameters
    ----------
    span, horizon
        d and T. By default, the run's.
    """

    def start(self, role: Role, lanes: int) -> PhasedEliminationState:
        pulls = np.array(quotas(*self.span_and_horizon(role), up_to=role.horizon))
        stages, rounds_left = np.zeros((2, lanes), np.int64)
        active = np.ones((role.actions, lanes), np.uint8)
        return PhasedEliminationState(empty_totals(role.actions, lanes), active, stages, rounds_left, pulls)
