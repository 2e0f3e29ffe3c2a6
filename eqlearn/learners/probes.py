"""What learners on convex sets share: a position, and random probes around it."""

import math
from typing import NamedTuple

import numpy as np

from eqlearn.core.arrays import Floats
from eqlearn.core.errors import InputError
from eqlearn.jit import Lanes, compiled, kernel, scratch
from eqlearn.jit.maths import logarithm
from eqlearn.jit.streams import Streams
from eqlearn.learners.base import Role
from eqlearn.sets.base import ConvexSet, Geometry, rescale, squared_norms

BASELINE_RATE = 0.25
"""The weight of the latest loss in a baseline. It must keep up with the drift that learning causes."""


@kernel
def _turn(share: float) -> tuple[float, float]:
    """The cosine and sine of 2 pi (share - 1/2), from an eighth of that angle. `math.cos` is not SIMD."""
    x = (share - 0.5) * (math.pi / 4)
    q = x * x
    cosine = 1 - q * (1 / 2 - q * (1 / 24 - q * (1 / 720 - q * (1 / 40320 - q * (1 / 3628800)))))
    sine = x * (1 - q * (1 / 6 - q * (1 / 120 - q * (1 / 5040 - q * (1 / 362880 - q * (1 / 39916800))))))
    for _ in range(3):
        cosine, sine = cosine * cosine - sine * sine, 2 * cosine * sine
    return cosine, sine


@compiled
class Iterate(NamedTuple):
    """A position in the frame of a set."""

    geometry: Geometry
    position: Floats  # [axis, lane]
    work: Floats  # like `position`: scratch

    stored = ("position",)  # type: ignore[misc]

    def restart(self, lanes: Lanes) -> None:
        for axis in range(len(self.position)):
            for lane in lanes:
                self.position[axis, lane] = 0.0

    def probe(self, lanes: Lanes, deltas: Floats, rng: Streams, direction: Floats, point: Floats) -> None:
        """Draw a direction u on the unit sphere, and write the point at (1 - delta) position + delta u.

        Both are in the set, so the point is too.
        """
        axes = len(direction)
        for pair in range((axes + 1) >> 1):
            first, second = np.uint32(2 * pair), np.uint32(min(2 * pair + 1, axes - 1))
            for lane in lanes:
                length = math.sqrt(-logarithm(1 - rng.uniform(lane)))  # Box-Muller, less a constant factor
                cosine, sine = _turn(rng.uniform(lane))
                direction[second, lane] = length * sine
                direction[first, lane] = length * cosine
        factors = scratch(lanes, np.float64)
        squared_norms(lanes, direction, factors)
        for lane in lanes:
            factors[lane] = 1 / math.sqrt(factors[lane] + 1e-300)
        rescale(lanes, direction, factors)
        for axis in range(axes):
            for lane in lanes:
                here = self.position[axis, lane]
                self.work[axis, lane] = here + deltas[lane] * (direction[axis, lane] - here)
        self.geometry.embed(lanes, self.work, point)

    def descend(self, lanes: Lanes, lengths: Floats, direction: Floats) -> None:
        for axis in range(len(self.position)):
            for lane in lanes:
                self.position[axis, lane] -= lengths[lane] * direction[axis, lane]
        self.geometry.project(lanes, self.position)

    def locate(self, lanes: Lanes, point: Floats) -> None:
        self.geometry.embed(lanes, self.position, point)


@compiled
class Baseline(NamedTuple):
    """A running mean of the losses heard. It is set before a loss arrives, so subtracting it adds no bias."""

    means: Floats  # [lane]
    heard: Floats  # [lane]: how many losses

    def residual(self, loss: float, rate: float, lane: int) -> float:
        """The loss less the mean, which then takes it in. At rate 0 the mean stays at 0."""
        mean = loss if rate > 0 and self.heard[lane] == 0 else self.means[lane]
        self.means[lane] = mean + rate * (loss - mean)
        self.heard[lane] += 1
        return float(loss - mean)


def convex_set(role: Role) -> ConvexSet:
    if not isinstance(role.action_set, ConvexSet):
        raise InputError(f"it needs a convex action set, not {role.action_set} separate actions")
    return role.action_set


def set_constants(role: Role) -> tuple[int, float]:
    """The dimension n and the diameter R in the frame. A single point gets those of an interval."""
    region = convex_set(role)
    return max(region.dimension, 1), max(region.diameter, 2.0)


def centred_iterate(role: Role, lanes: int) -> Iterate:
    region = convex_set(role)
    return Iterate(region.geometry(lanes), *np.zeros((2, region.dimension, lanes)))
