"""Tsallis-INF under delays.

Zimmert and Seldin, "An Optimal Algorithm for Adversarial Bandits with Arbitrary Delays".

The strategy minimises <p, sums> - 2 tsallis sum(sqrt p) + entropy sum(p ln p). In terms of the roots
x = 1 / sqrt(p), that is

    tsallis x[a] + 2 entropy ln x[a] = sums[a] + shift,

with the shift at which the probabilities add up to 1. Newton's method moves the roots and the shift
together, from where the last round left them, and seldom needs more than two sweeps over the actions.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eqlearn.core.arrays import Array, Floats
from eqlearn.feedback.timing import Timing
from eqlearn.jit import Lanes, compiled, kernel, scratch
from eqlearn.jit.maths import logarithm
from eqlearn.jit.streams import Streams
from eqlearn.learners.base import Learner, Memory, Plan, Role, require_switches
from eqlearn.learners.estimates import NOTE_SIZE, add_estimate, note_draw
from eqlearn.learners.samplers import RowSampler, row_sampler
from eqlearn.learners.schedules import log_actions
from eqlearn.learners.softmax import find_least
from eqlearn.learners.waiting import waited

TSALLIS, ENTROPY = range(2)  # parameters

_TOLERANCE = 1e-9
"""On the relative error after a sweep: about the cube of a root's step, or the square of the shift's."""
_LARGEST_SQUARE = 0.25
"""Past this, the second-order term of a step would mislead."""
_MOST_SWEEPS = 100


@kernel
def _clamp(shift: float, bounds: tuple[float, float], least: float) -> float:
    return min(max(shift, bounds[0] - least), bounds[1] - least)


@compiled
class TsallisInfState(NamedTuple):
    sums: Floats  # [action, lane]: of loss estimates
    roots: Floats  # [action, lane]
    slopes: Floats  # [action, lane]: how fast ln(root) grows with the shift
    errors: Floats  # [action, lane]: what the latest step left in each root, relative to it
    shift: Floats  # [lane]
    sampler: RowSampler

    def act(self, lanes: Lanes, parameters: Floats, rng: Streams, action: Array, note: Floats) -> None:
        arms, chances = scratch(lanes, np.uint32), scratch(lanes, np.float64)
        self.solve(lanes, parameters[TSALLIS], parameters[ENTROPY])
        self.sampler.draw(lanes, rng, arms, chances)
        note_draw(lanes, arms, chances, 0.0, action, note)

    def solve(self, lanes: Lanes, tsallis: float, entropy: float) -> None:
        """Put the strategy in the sampler."""
        least, moves = scratch(lanes, np.float64), scratch(lanes, np.float64)
        find_least(lanes, self.sums, least)
        # The best action's probability lies between 1 and 1 / K, which bounds its side of the equation.
        actions = float(len(self.sums))
        bounds = tsallis, tsallis * math.sqrt(actions) + entropy * logarithm(actions)
        for lane in lanes:
            self.shift[lane] = _clamp(self.shift[lane], bounds, least[lane])
        for _ in range(_MOST_SWEEPS):
            self.step_roots(lanes, tsallis, entropy)
            unsettled = self.step_shift(lanes, bounds, least, moves)
            for arm in range(len(self.sums)):
                for lane in lanes:
                    growth = self.slopes[arm, lane] * moves[lane]
                    self.roots[arm, lane] = max(self.roots[arm, lane] * (1 + growth), 1.0)
                    self.sampler.weights[arm, lane] *= 1 - 2 * growth
            if not unsettled:
                break

    def step_roots(self, lanes: Lanes, tsallis: float, entropy: float) -> None:
        """One Newton step on each action's equation, with a term for its curvature."""
        for arm in range(len(self.sums)):
            for lane in lanes:
                target = self.sums[arm, lane] + self.shift[lane]
                if entropy > 0:
                    root = self.roots[arm, lane]
                    residual = target - tsallis * root - 2 * entropy * logarithm(root)
                    slope = 1 / (tsallis * root + 2 * entropy)
                    step = residual * slope
                    curvature = entropy * slope * min(step * step, _LARGEST_SQUARE)
                    root = max(root * (1 + step + curvature), 1.0)
                else:
                    root, step = target * (1 / tsallis), 0.0
                stiffness = tsallis * root + 2 * entropy
                inverse = 1 / (root * stiffness)  # One division serves for two.
                self.roots[arm, lane], self.errors[arm, lane] = root, abs(step) * step * step
                self.slopes[arm, lane], self.sampler.weights[arm, lane] = (
                    inverse * root,
                    (inverse * stiffness) ** 2,
                )

    def step_shift(self, lanes: Lanes, bounds: tuple[float, float], least: Floats, moves: Floats) -> int:
        """One Newton step on 1 / sqrt(sum p) = 1, which is nearly linear. Count the lanes that need more."""
        totals, rates = scratch(lanes, np.float64), scratch(lanes, np.float64)
        errors = scratch(lanes, np.float64)
        for lane in lanes:
            totals[lane] = rates[lane] = errors[lane] = 0.0
        for arm in range(len(self.sums)):
            for lane in lanes:
                totals[lane] += self.sampler.weights[arm, lane]
                rates[lane] += self.sampler.weights[arm, lane] * self.slopes[arm, lane]
                errors[lane] += self.errors[arm, lane]
        unsettled = 0
        for lane in lanes:
            excess, before = math.sqrt(totals[lane]) - 1, self.shift[lane]
            self.shift[lane] = _clamp(before + excess * totals[lane] / rates[lane], bounds, least[lane])
            moves[lane] = self.shift[lane] - before
            unsettled += errors[lane] + excess * excess > _TOLERANCE
        return unsettled

    def update(self, lanes: Lanes, parameters: Floats, note: Floats, loss: Floats) -> None:
        add_estimate(lanes, note, loss, self.sums)

    def strategy(self, lanes: Lanes, out: Floats) -> None:
        self.sampler.chances(lanes, out)


@dataclass(frozen=True)
class TsallisInf(Learner):
    """Follow the regularised leader, with Tsallis entropy for the bandit and Shannon entropy for the delays.

    It needs neither T nor D. With C_t the number of outstanding samples added up over the rounds so far,
    the two entropies have the weights sqrt(t) and sqrt(2 C_t / ln K). Against oblivious losses, expected
    regret is then at most 4 sqrt(K T) + sqrt(8 C_T ln K).

    Parameters
    ----------
    skipping
        Use the weight sqrt(C_t / ln K), and stop counting a sample once it is older than that. Its loss is
        still used if it comes. For any set S of rounds, regret is then at most
        4 sqrt(K T) + 10 max(2 ln K, |S| + sqrt(ln K * the sum of d_s - 1 outside S)).
    """

    skipping: bool = True

    def __post_init__(self) -> None:
        require_switches(self, "skipping")

    def note_size(self, role: Role) -> int:
        return NOTE_SIZE

    def start(self, role: Role, lanes: int) -> TsallisInfState:
        sums, slopes, errors = (np.zeros((role.actions, lanes)) for _ in range(3))
        roots = np.full_like(sums, math.sqrt(role.actions))
        return TsallisInfState(sums, roots, slopes, errors, roots[0].copy(), row_sampler(*sums.shape))

    def plan(self, role: Role, timing: Timing, memory: Memory) -> Plan:
        waits = waited(role, timing, memory, self.skipping) * (1 if self.skipping else 2)
        return Plan((np.sqrt(timing.rounds), np.sqrt(waits / log_actions(role))))
