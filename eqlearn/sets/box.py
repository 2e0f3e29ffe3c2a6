"""Products of intervals."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.arrays import Floats, Integers, brief, frozen
from eqlearn.core.errors import InputError
from eqlearn.jit import Lanes, compiled
from eqlearn.sets.base import ConvexSet, rounding, vector


@compiled
class BoxGeometry(NamedTuple):
    low: Floats
    high: Floats
    center: Floats
    half_widths: Floats
    free: Integers  # the axes that have any width

    def project(self, lanes: Lanes, position: Floats) -> None:
        for axis in range(len(position)):
            for lane in lanes:
                position[axis, lane] = min(max(position[axis, lane], -1.0), 1.0)

    def embed(self, lanes: Lanes, position: Floats, point: Floats) -> None:
        if len(self.free) < len(point):
            for fixed in range(len(point)):
                for lane in lanes:
                    point[fixed, lane] = self.center[fixed]
        for index in range(len(self.free)):
            axis = np.uint32(self.free[index])
            center, half_width = self.center[axis], self.half_widths[axis]
            low, high = self.low[axis], self.high[axis]
            for lane in lanes:
                point[axis, lane] = min(max(center + half_width * position[index, lane], low), high)

    def pull_back(self, lanes: Lanes, gradient: Floats, slope: Floats) -> None:
        for index in range(len(self.free)):
            axis = np.uint32(self.free[index])
            for lane in lanes:
                slope[index, lane] = self.half_widths[axis] * gradient[axis, lane]


class Box(ConvexSet):
    """The points with `low <= x <= high` on every axis. An axis may have zero width.

    Parameters
    ----------
    low, high
        A number for each axis, or just a number in one dimension.

    Examples
    --------
    >>> Box(0, [1, 1000, 0]).dimension
    2
    """

    def __init__(self, low: ArrayLike, high: ArrayLike) -> None:
        ends = vector(low, "low"), vector(high, "high")
        if len({len(end) for end in ends} - {1}) > 1:
            raise InputError(f"low has {len(ends[0])} entries, but high has {len(ends[1])}")
        self.low, self.high = (frozen(end.copy()) for end in np.broadcast_arrays(*ends))
        if (self.low > self.high).any():
            axis = np.argmax(self.low > self.high)
            raise InputError(
                f"the box is empty: on axis {axis}, low is {self.low[axis]:g} and high {self.high[axis]:g}"
            )
        self._half_widths = self.high / 2 - self.low / 2
        self._free = np.flatnonzero(self._half_widths)
        corner = math.sqrt(len(self._free))
        super().__init__(self.low + self._half_widths, np.ones(len(self._free)), corner, 2 * corner)

    def geometry(self, lanes: int) -> BoxGeometry:
        return BoxGeometry(self.low, self.high, self.center, self._half_widths, self._free)

    @property
    def faces(self) -> Floats:
        return np.vstack([np.eye(self.dimension), -np.eye(self.dimension)])

    def points_at(self, positions: Floats) -> Floats:
        return super().points_at(positions).clip(self.low, self.high)

    def headroom(self, point: Floats) -> Floats:
        rooms = np.array([self.high - point, point - self.low])[:, self._free]
        return np.ravel(rooms / self._half_widths[self._free])

    def moved(self, point: Floats, move: Floats) -> Floats:
        return np.asarray((point + self.basis @ move).clip(self.low, self.high))

    def nearest(self, position: Floats) -> Floats:
        return position.clip(-1, 1)

    def support(self, direction: Floats) -> float:
        return float(np.abs(direction).sum())

    def _holds(self, points: Floats, tolerance: float) -> Any:
        slack = tolerance * (self._half_widths + np.abs(self.center) * (self._half_widths == 0))
        slack += rounding(self.center) * (tolerance > 0)
        return ((points >= self.low - slack) & (points <= self.high + slack)).all(axis=-1)

    def __repr__(self) -> str:
        return f"Box(low={brief(self.low)}, high={brief(self.high)})"
