"""The default bandit learner for finite actions: Tsallis-INF on centred losses, with a look ahead.

It follows the regularised leader of Zimmert and Seldin, "Tsallis-INF: An Optimal Algorithm for Stochastic
and Adversarial Bandits". The changes and their constants come from experiment, and have no proof.
docs/default-learner.md gives the formulas.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eqlearn.core.arrays import Array, Floats, aligned_zeros
from eqlearn.feedback.delays import NEVER
from eqlearn.feedback.timing import Timing
from eqlearn.jit import Lanes, compiled, no_simd, scratch
from eqlearn.jit.maths import keep_least
from eqlearn.jit.streams import Streams
from eqlearn.learners.base import Learner, Memory, Plan, Role
from eqlearn.learners.samplers import WeightedSampler, uniform_sampler

REFRESH, WEIGHT, EXPLORATION, WINDOW, CAUTION = range(5)  # parameters
ARM, CHANCE, IMPORTANCE = range(3)  # note

_SHORTEST_PERIOD = 4
_BASELINE_MEMORY = 1000.0
_LOOK_AHEAD = 2.5
_FLOOR_PER_EXPLORATION = 0.4
"""With much less, an action whose worth lies in rare large payoffs is dropped before it shows one."""
_LEAST_SQUARES = 1e-300
"""Keeps the step finite while all losses are equal."""


@compiled
class CentredTsallisState(NamedTuple):
    sums: Floats  # [action, lane]: of the estimates of centred losses
    lagging: Floats  # [action, lane]: a moving average of `sums`
    scores: Floats  # [action, lane]: working space of `refresh`
    heard: Floats  # [lane]: the number of losses so far, up to the baseline's memory
    baseline: Floats  # [lane]: their running mean
    squares: Floats  # [lane]: the sum of squared residuals, inflated for delay
    shift: Floats  # [lane]: what brings the sum of the sampler's weights close to 1
    scale: float  # the step is scale / sqrt(squares)
    sampler: WeightedSampler

    def act(self, lanes: Lanes, parameters: Floats, rng: Streams, action: Array, note: Floats) -> None:
        if parameters[REFRESH]:
            self.refresh(lanes, parameters)
        found, totals = scratch(lanes, np.float64), scratch(lanes, np.float64)
        self.sampler.draw(lanes, rng, note[ARM], found, totals)
        weight = parameters[WEIGHT]
        for lane in lanes:
            action[0, lane] = np.int32(note[ARM, lane])
            note[CHANCE, lane], note[IMPORTANCE, lane] = found[lane] / totals[lane], weight

    def update(self, lanes: Lanes, parameters: Floats, note: Floats, loss: Floats) -> None:
        estimates = scratch(lanes, np.float64)
        exploration, caution, reach = parameters[EXPLORATION], parameters[CAUTION], 1 / self.scale
        for lane in lanes:
            self.heard[lane] = heard = min(self.heard[lane] + 1, _BASELINE_MEMORY)
            self.baseline[lane] += (loss[0, lane] - self.baseline[lane]) / heard
            estimates[lane] = note[IMPORTANCE, lane] * (loss[0, lane] - self.baseline[lane])
        for lane in lanes:
            residual, chance = estimates[lane], note[CHANCE, lane]
            self.squares[lane] = squares = self.squares[lane] + caution * residual * residual
            # Unclipped, one lucky draw of a rare action would hand it all the probability.
            estimates[lane] = max(residual / (chance + exploration), -reach * math.sqrt(squares / chance))
        for lane in lanes:
            no_simd()
            self.sums[np.uint32(note[ARM, lane]), lane] += estimates[lane]

    def refresh(self, lanes: Lanes, parameters: Floats) -> None:
        """Give each action the weight 1 / (step * (score - least score) + shift)^2, plus a floor."""
        scores, actions, period = self.scores, len(self.scores), parameters[REFRESH]
        least, steps = scratch(lanes, np.float64), scratch(lanes, np.float64)
        total, slope = scratch(lanes, np.float64), scratch(lanes, np.float64)
        catch_up = period / (period + parameters[WINDOW])
        for lane in lanes:
            steps[lane] = self.scale / math.sqrt(self.squares[lane])
            least[lane], total[lane], slope[lane] = math.inf, 0.0, 0.0
        for arm in range(actions):
            for lane in lanes:
                trend = self.sums[arm, lane] - self.lagging[arm, lane]
                scores[arm, lane] = score = self.sums[arm, lane] + _LOOK_AHEAD * trend
                self.lagging[arm, lane] += catch_up * trend
                keep_least(least, lane, score)
        for arm in range(actions):
            for lane in lanes:
                scores[arm, lane] = score = steps[lane] * (scores[arm, lane] - least[lane])
                root = 1 / (score + self.shift[lane])
                total[lane] += root * root
                slope[lane] += root * root * root
        # total^(-1/2) is nearly linear in the shift, so one Newton step will do. The sampler normalises.
        for lane in lanes:
            move = total[lane] * (math.sqrt(total[lane]) - 1) / slope[lane]
            self.shift[lane] = max(self.shift[lane] + move, 1.0)
        floor = _FLOOR_PER_EXPLORATION * parameters[EXPLORATION]
        for arm in range(actions):
            for lane in lanes:
                scores[arm, lane] = 1 / (scores[arm, lane] + self.shift[lane]) ** 2 + floor
        self.sampler.fill(lanes, scores)

    def strategy(self, lanes: Lanes, out: Floats) -> None:
        self.sampler.chances(lanes, out)


@dataclass(frozen=True)
class CentredTsallis(Learner):
    """A bandit learner with nothing to tune, built to need few rounds. No regret bound is proven for it.

    It learns from each loss less the running mean, and sizes its step by how much losses vary, so it plays
    the same however loose the game's bounds are. It extrapolates the recent trend, which damps the cycles
    that delays cause. It asks for uniform weights, unless delays keep growing.
    """

    def note_size(self, role: Role) -> int:
        return 3

    def start(self, role: Role, lanes: int) -> CentredTsallisState:
        actions = role.actions
        return CentredTsallisState(
            sums=aligned_zeros((actions, lanes)),
            lagging=aligned_zeros((actions, lanes)),
            scores=aligned_zeros((actions, lanes)),
            heard=np.zeros(lanes),
            baseline=np.zeros(lanes),
            squares=np.full(lanes, _LEAST_SQUARES),
            shift=np.full(lanes, math.sqrt(actions)),
            scale=0.25 + 1 / math.sqrt(actions),
            sampler=uniform_sampler(actions, lanes),
        )

    def plan(self, role: Role, timing: Timing, memory: Memory) -> Plan:
        actions, rounds = role.actions, timing.rounds
        period = self._period(actions)
        refresh = np.zeros(len(rounds))
        refresh[-rounds[0] % period :: period] = period
        exploration = 0.75 / np.sqrt(actions * (rounds - timing.outstanding))
        delay = timing.delay_sum / rounds
        window = 1.5 * delay + 0.4 / exploration
        # The last term counts while a delay spans much of the run, so that few corrections are possible.
        caution = 1 + delay / actions * (0.1 + (2 + 20 / actions) * delay / rounds)
        weights = _weights(role, delay, memory)
        return Plan((refresh, weights, exploration, window, caution), weights)

    def _period(self, actions: int) -> int:
        """A refresh costs O(K), and a strategy that is K rounds old is about as good as a new one."""
        return max(actions, _SHORTEST_PERIOD)


class PromptTsallis(CentredTsallis):
    """For live play, where a round costs far more than a refresh, and news should show at once."""

    def _period(self, actions: int) -> int:
        return 1


def _weights(role: Role, mean_delay: Floats, memory: Memory) -> Floats:
    """1 until the mean delay has far outgrown the first delays, and then in inverse proportion to it."""
    if not memory:
        first = role.delays.at(np.arange(1, min(role.horizon, 64) + 1))
        finite = first[first < NEVER]
        memory["tolerated"] = memory["peak"] = 200 + 3 * (float(np.median(finite)) if len(finite) else 0.0)
    if mean_delay.max() <= memory["peak"]:
        return np.full(len(mean_delay), memory["tolerated"] / memory["peak"])
    peaks = np.maximum.accumulate(np.maximum(mean_delay, memory["peak"]))
    memory["peak"] = float(peaks[-1])
    return np.asarray(memory["tolerated"] / peaks)
