"""The ways to spread a reward over a span of rounds. Rewards here lie in [0, 1]."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from eqlearn.core.arrays import Array, Floats, Integers
from eqlearn.core.checks import real_array
from eqlearn.core.errors import SimulatorError
from eqlearn.jit import Lanes, compiled, no_simd, scratch
from eqlearn.jit.lockstep import common, set_all
from eqlearn.jit.streams import Streams

_TOLERANCE = 1e-6
"""The share of a payoff range by which a user's parts may be off. It allows for single precision."""


class Splitter(Protocol):
    def pay(self, lanes: Lanes, action: Array, amounts: Floats) -> None:
        """Take this round's rewards from `amounts[lane]`, and leave there the total of the parts due."""


@compiled
class Ring(NamedTuple):
    """What is owed in each of the next rounds."""

    owed: Floats  # [place, lane]
    now: Integers  # [lane]: the place of the current round

    def place(self, lanes: Lanes, lag: int) -> Any:
        ahead = common(lanes, self.now) + lag
        return np.uint32(ahead - len(self.owed) if ahead >= len(self.owed) else ahead)

    def turn(self, lanes: Lanes) -> None:
        set_all(lanes, self.now, self.place(lanes, 1))

    def settle(self, lanes: Lanes, amounts: Floats) -> None:
        """Pay what is due, and move on to the next round."""
        now = self.place(lanes, 0)
        for lane in lanes:
            amounts[lane], self.owed[now, lane] = self.owed[now, lane], 0.0
        self.turn(lanes)


@compiled
class Late(NamedTuple):
    ring: Ring
    lag: int

    def pay(self, lanes: Lanes, action: Array, amounts: Floats) -> None:
        place = self.ring.place(lanes, self.lag)
        for lane in lanes:
            self.ring.owed[place, lane] = amounts[lane]
        self.ring.settle(lanes, amounts)


@compiled
class LateByArm(NamedTuple):
    ring: Ring
    lags: Integers  # [action]

    def pay(self, lanes: Lanes, action: Array, amounts: Floats) -> None:
        for lane in lanes:
            no_simd()
            self.ring.owed[self.ring.place(lanes, self.lags[action[0, lane]]), lane] += amounts[lane]
        self.ring.settle(lanes, amounts)


@compiled
class Fading(NamedTuple):
    """Each part is `ratio` times the one before, so a total follows from the last one at O(1) cost."""

    ring: Ring  # holds the latest rewards, until they leave the span
    sums: Floats  # [lane]: of ratio^age * reward, within the span
    ratio: float
    final_weight: float  # ratio^span
    first_share: float

    def pay(self, lanes: Lanes, action: Array, amounts: Floats) -> None:
        ring, now = self.ring, self.ring.place(lanes, 0)
        for lane in lanes:
            change = amounts[lane] - self.final_weight * ring.owed[now, lane]
            self.sums[lane] = self.ratio * self.sums[lane] + change
            ring.owed[now, lane], amounts[lane] = amounts[lane], self.first_share * self.sums[lane]
        ring.turn(lanes)


@compiled
class Shared(NamedTuple):
    ring: Ring
    shares: Floats  # [lag]

    def pay(self, lanes: Lanes, action: Array, amounts: Floats) -> None:
        for lag in range(len(self.shares)):
            place, share = self.ring.place(lanes, lag), self.shares[lag]
            for lane in lanes:
                self.ring.owed[place, lane] += share * amounts[lane]
        self.ring.settle(lanes, amounts)


@compiled
class SharedByArm(NamedTuple):
    ring: Ring
    shares: Floats  # [action, lag]

    def pay(self, lanes: Lanes, action: Array, amounts: Floats) -> None:
        for lag in range(self.shares.shape[1]):
            place = self.ring.place(lanes, lag)
            for lane in lanes:
                self.ring.owed[place, lane] += self.shares[action[0, lane], lag] * amounts[lane]
        self.ring.settle(lanes, amounts)


@compiled
class Random(NamedTuple):
    """Exponential weights, once normalised, are uniform on the simplex."""

    ring: Ring
    weights: Floats  # [lag, lane]
    rng: Streams

    def pay(self, lanes: Lanes, action: Array, amounts: Floats) -> None:
        totals = scratch(lanes, np.float64)
        for lane in lanes:
            totals[lane] = 0.0
        for lag in range(len(self.weights)):
            for lane in lanes:
                self.weights[lag, lane] = -math.log(1 - self.rng.uniform(lane))
                totals[lane] += self.weights[lag, lane]
        for lag in range(len(self.weights)):
            place = self.ring.place(lanes, lag)
            for lane in lanes:
                self.ring.owed[place, lane] += self.weights[lag, lane] / totals[lane] * amounts[lane]
        self.ring.settle(lanes, amounts)


class FunctionSplitter:
    """Asks a user's function, in the game's units, and checks each answer."""

    stored = ("ring", "rng", "round")

    def __init__(self, ring: Ring, split: Callable[..., Any], unit: float, rng: np.random.Generator) -> None:
        self.ring, self.split, self.unit, self.rng = ring, split, unit, rng
        self.round = 0

    def pay(self, lanes: Lanes, action: Array, amounts: Floats) -> None:
        self.round += 1
        owed, now = self.ring.owed, int(self.ring.now[0])
        played = action[0].tolist() if action.dtype.kind == "u" else action.T.copy()
        for lane, reward in enumerate((amounts * self.unit).tolist()):
            parts = self._parts(max(reward, 0.0), played[lane]) / self.unit
            owed[now:, lane] += parts[: len(owed) - now]
            owed[:now, lane] += parts[len(owed) - now :]
        self.ring.settle(lanes, amounts)

    def _parts(self, reward: float, action: Any) -> Floats:
        def fault(problem: str) -> SimulatorError:
            return SimulatorError(f"the split of round {self.round} (action {action}) {problem}")

        try:
            parts = real_array(self.split(reward, action, self.round, self.rng), "its parts")
        except Exception as error:
            raise fault(f"failed when called as split(reward, action, t, rng): {error!r}") from error
        if parts.shape != (span := len(self.ring.owed),):
            raise fault(
                f"returned shape {parts.shape}; expected {span} parts, one for each round of the span"
            )
        if parts.min() < -_TOLERANCE * self.unit:
            raise fault(f"has a negative part, {parts.min():g}")
        if not abs(parts.sum() - reward) <= _TOLERANCE * self.unit:
            raise fault(f"has parts that add up to {parts.sum():.9g}, not to the reward {reward:.9g}")
        return parts
