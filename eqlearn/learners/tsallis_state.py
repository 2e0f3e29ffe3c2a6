"""The state of Tsallis-INF, which solves for its strategy in every round.

The strategy minimises <p, sums> - 2 tsallis sum(sqrt p) + entropy sum(p ln p). In terms of the roots
x = 1 / sqrt(p), that is

    tsallis x[a] + 2 entropy ln x[a] = sums[a] + shift,

with the shift at which the probabilities add up to 1. Newton's method moves the roots and the shift
together, from where the last round left them, with terms of the second order. Only an action whose loss
has arrived moves far, and `update` sees to that one, so a round seldom needs a second sweep over the actions.
"""

import math
from typing import NamedTuple

import numpy as np

from eqlearn.core.arrays import Array, Floats
from eqlearn.jit import Lanes, compiled, kernel, no_simd, scratch
from eqlearn.jit.maths import logarithm
from eqlearn.jit.streams import Streams
from eqlearn.learners.estimates import ARM, add_estimate, draw_and_note
from eqlearn.learners.samplers import RowSampler
from eqlearn.learners.softmax import find_least

TSALLIS, ENTROPY = range(2)  # parameters

_SETTLED = 2.5e-3
"""A relative step this small leaves an error of about a tenth of its cube."""
_LARGEST_SQUARE = 0.25
"""Past this, the second-order term of a step would mislead."""
_MOST_SWEEPS = 100


@kernel
def _clamp(shift: float, bounds: tuple[float, float], least: float) -> float:
    return min(max(shift, bounds[0] - least), bounds[1] - least)


@kernel
def _newton(root: float, log: float, target: float, tsallis: float, entropy: float) -> tuple[float, float]:
    """The root after one step on its equation, and the relative size of that step."""
    slope = 1 / (tsallis * root + 2 * entropy)
    step = (target - tsallis * root - 2 * entropy * log) * slope
    curvature = entropy * slope * _least(step * step, _LARGEST_SQUARE)
    return _most(root * (1 + step + curvature), 1.0), abs(step)


@kernel
def _least(first: float, second: float) -> float:
    """One instruction, where `min` takes several to handle NaN."""
    return first if first < second else second


@kernel
def _most(first: float, second: float) -> float:
    return first if first > second else second


@kernel
def _shift_moves(lanes: Lanes, totals: Floats, rates: Floats, bends: Floats, moves: Floats) -> int:
    """Write how far each shift must move, and count the lanes where that is far."""
    unsettled = 0
    for lane in lanes:
        # The equation 1 / sqrt(sum p) = 1 is nearly linear in the shift.
        excess, give = math.sqrt(totals[lane]) - 1, totals[lane] / rates[lane]
        bend = excess * (bends[lane] * give / rates[lane] - 3) / 2 if abs(excess) < 0.1 else 0.0
        moves[lane] = excess * give * (1 + _most(_least(bend, 0.5), -0.5))
        unsettled += abs(excess) > _SETTLED
    return unsettled


@compiled
class TsallisInfState(NamedTuple):
    sums: Floats  # [action, lane]: of loss estimates
    roots: Floats  # [action, lane]
    logs: Floats  # [action, lane]: of the roots
    slopes: Floats  # [action, lane]: how fast ln(root) grows with the shift
    shift: Floats  # [lane]
    sampler: RowSampler

    def act(self, lanes: Lanes, parameters: Floats, rng: Streams, action: Array, note: Floats) -> None:
        self.solve(lanes, parameters[TSALLIS], parameters[ENTROPY])
        draw_and_note(lanes, self.sampler, rng, 1.0, 0.0, action, note)

    def solve(self, lanes: Lanes, tsallis: float, entropy: float) -> None:
        """Put the strategy in the sampler."""
        if not self.track(lanes, tsallis, entropy):
            self.search(lanes, tsallis, entropy)

    def track(self, lanes: Lanes, tsallis: float, entropy: float) -> bool:
        """Move by series, with no logarithm, if the solution is near in every lane. Say whether it is."""
        totals, rates = scratch(lanes, np.float64), scratch(lanes, np.float64)
        bends, weights, far = scratch(lanes, np.float64), self.sampler.weights, 0
        for lane in lanes:
            totals[lane] = rates[lane] = bends[lane] = 0.0
        for arm in range(len(self.sums)):
            for lane in lanes:
                root, weight = self.roots[arm, lane], weights[arm, lane]
                slope = 1 / (tsallis * root + 2 * entropy)
                step = slope * (
                    self.sums[arm, lane]
                    + self.shift[lane]
                    - tsallis * root
                    - 2 * entropy * self.logs[arm, lane]
                )
                curved, rate = 3 - 2 * entropy * slope, weight * slope
                totals[lane] += weight * (1 + step * (curved * step - 2))
                rates[lane] += rate * (1 - curved * step)
                bends[lane] += rate * slope * curved
                far += abs(step) > _SETTLED
                self.slopes[arm, lane] = slope
        moves = scratch(lanes, np.float64)
        if far or _shift_moves(lanes, totals, rates, bends, moves):
            return False
        for lane in lanes:
            self.shift[lane] += moves[lane]
        for arm in range(len(self.sums)):
            for lane in lanes:
                root, log, slope = self.roots[arm, lane], self.logs[arm, lane], self.slopes[arm, lane]
                step = slope * (self.sums[arm, lane] + self.shift[lane] - tsallis * root - 2 * entropy * log)
                step += (entropy * slope - 0.5) * step * step
                root += root * step * (1 + step * (1 / 2 + step * (1 / 6 + step * (1 / 24))))
                self.roots[arm, lane], self.logs[arm, lane], weights[arm, lane] = (
                    root,
                    log + step,
                    1 / (root * root),
                )
        return True

    def search(self, lanes: Lanes, tsallis: float, entropy: float) -> None:
        """Find the solution from however far away."""
        least, moves = scratch(lanes, np.float64), scratch(lanes, np.float64)
        find_least(lanes, self.sums, least)
        # The best action's probability lies between 1 and 1 / K, which bounds its side of the equation.
        actions = float(len(self.sums))
        bounds = tsallis, tsallis * math.sqrt(actions) + entropy * logarithm(actions)
        for lane in lanes:
            self.shift[lane] = _clamp(self.shift[lane], bounds, least[lane])
        for _ in range(_MOST_SWEEPS):
            unsettled = self.sweep(lanes, tsallis, entropy, moves)
            for lane in lanes:
                shift = _clamp(self.shift[lane] + moves[lane], bounds, least[lane])
                self.shift[lane], moves[lane] = shift, shift - self.shift[lane]
            self.follow_shift(lanes, entropy, moves)
            if not unsettled:
                break
        for arm in range(len(self.sums)):
            for lane in lanes:
                self.logs[arm, lane] = logarithm(self.roots[arm, lane])

    def sweep(self, lanes: Lanes, tsallis: float, entropy: float, moves: Floats) -> int:
        """Step each root, write the `moves` that the shifts then need, and count the steps that were far."""
        totals, rates = scratch(lanes, np.float64), scratch(lanes, np.float64)
        bends, far = scratch(lanes, np.float64), 0
        for lane in lanes:
            totals[lane] = rates[lane] = bends[lane] = 0.0
        for arm in range(len(self.sums)):
            # Short loops let the processor overlap the long chains of operations of several lanes.
            if entropy > 0:
                for lane in lanes:
                    root, target = self.roots[arm, lane], self.sums[arm, lane] + self.shift[lane]
                    self.roots[arm, lane], step = _newton(root, logarithm(root), target, tsallis, entropy)
                    far += step > _SETTLED
            else:
                for lane in lanes:
                    self.roots[arm, lane] = (self.sums[arm, lane] + self.shift[lane]) * (1 / tsallis)
            for lane in lanes:
                root = self.roots[arm, lane]
                stiffness = tsallis * root + 2 * entropy
                inverse = 1 / (root * stiffness)  # One division serves for two.
                slope, weight = inverse * root, (inverse * stiffness) ** 2
                self.slopes[arm, lane], self.sampler.weights[arm, lane] = slope, weight
                totals[lane] += weight
                rates[lane] += weight * slope
                bends[lane] += weight * slope * slope * (3 - 2 * entropy * slope)
        return far + _shift_moves(lanes, totals, rates, bends, moves)

    def follow_shift(self, lanes: Lanes, entropy: float, moves: Floats) -> None:
        for arm in range(len(self.sums)):
            for lane in lanes:
                slope = self.slopes[arm, lane]
                step = slope * moves[lane]
                growth = step + entropy * slope * _least(step * step, _LARGEST_SQUARE)
                self.roots[arm, lane] = _most(self.roots[arm, lane] * (1 + growth), 1.0)
                self.sampler.weights[arm, lane] *= 1 - growth * (2 - growth * (3 - 4 * growth))

    def update(self, lanes: Lanes, parameters: Floats, note: Floats, loss: Floats) -> None:
        add_estimate(lanes, note, loss, self.sums)
        tsallis, entropy = parameters[TSALLIS], parameters[ENTROPY]
        roots, logs = scratch(lanes, np.float64), scratch(lanes, np.float64)
        targets, far = scratch(lanes, np.float64), 0
        for lane in lanes:
            no_simd()
            arm = np.uint32(note[ARM, lane])
            roots[lane], logs[lane] = self.roots[arm, lane], self.logs[arm, lane]
            targets[lane] = self.sums[arm, lane] + self.shift[lane]
        for lane in lanes:
            roots[lane], step = _newton(roots[lane], logs[lane], targets[lane], tsallis, entropy)
            far += step > _SETTLED / 2
        if not far:
            return  # `track` can make this move.
        for lane in lanes:
            roots[lane] = _newton(roots[lane], logarithm(roots[lane]), targets[lane], tsallis, entropy)[0]
        for lane in lanes:
            logs[lane] = logarithm(roots[lane])
        for lane in lanes:
            no_simd()
            arm = np.uint32(note[ARM, lane])
            self.roots[arm, lane], self.logs[arm, lane] = roots[lane], logs[lane]
            self.sampler.put(arm, lane, 1 / (roots[lane] * roots[lane]))

    def strategy(self, lanes: Lanes, out: Floats) -> None:
        self.sampler.chances(lanes, out)
