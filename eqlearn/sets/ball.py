"""Euclidean balls."""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.arrays import Floats, brief, frozen
from eqlearn.core.checks import finite_array
from eqlearn.core.errors import InputError
from eqlearn.jit import Lanes, compiled, scratch
from eqlearn.sets.base import JUST_INSIDE, ConvexSet, rescale, rounding, squared_norms, vector


@compiled
class BallGeometry(NamedTuple):
    center: Floats
    radius: float

    def project(self, lanes: Lanes, position: Floats) -> None:
        factors = scratch(lanes, np.float64)
        squared_norms(lanes, position, factors)
        for lane in lanes:
            factors[lane] = 1 / math.sqrt(max(factors[lane], 1.0))
        rescale(lanes, position, factors)

    def embed(self, lanes: Lanes, position: Floats, point: Floats) -> None:
        for axis in range(len(point)):
            center = self.center[axis]
            for lane in lanes:
                point[axis, lane] = center + self.radius * position[axis, lane] if self.radius else center

    def pull_back(self, lanes: Lanes, gradient: Floats, slope: Floats) -> None:
        for axis in range(len(slope)):
            for lane in lanes:
                slope[axis, lane] = self.radius * gradient[axis, lane]


class Ball(ConvexSet):
    """The points within `radius` of `center`.

    Parameters
    ----------
    center
        A point, or a number in one dimension.
    radius
        In the Euclidean norm.
    """

    def __init__(self, center: ArrayLike, radius: float) -> None:
        middle, length = vector(center, "center"), finite_array(radius, "radius")
        if length.ndim:
            raise InputError(f"radius must be one number, not an array of shape {length.shape}")
        if length < 0:
            raise InputError(f"the ball is empty: its radius is {length:g}")
        self.radius = float(length)
        super().__init__(middle, np.ones(len(middle) if self.radius else 0), 1.0, 2.0)

    def geometry(self, lanes: int) -> BallGeometry:
        return BallGeometry(self.center, self.radius * JUST_INSIDE)

    @property
    def faces(self) -> None:
        return None

    def nearest(self, position: Floats) -> Floats:
        return position / math.sqrt(max(float(position @ position), 1))

    def position_of(self, point: Floats) -> Floats:
        return (point - self.center)[: self.dimension] / (self.radius * JUST_INSIDE or 1)

    @cached_property
    def basis(self) -> Floats:
        return frozen(self.radius * JUST_INSIDE * np.eye(self.size, self.dimension))

    def _holds(self, points: Floats, tolerance: float) -> Any:
        reach = self.radius * (1 + tolerance) + rounding(self.center).sum()
        return np.hypot.reduce(np.abs(points - self.center), axis=-1) <= reach

    def __repr__(self) -> str:
        return f"Ball(center={brief(self.center)}, radius={self.radius:g})"
