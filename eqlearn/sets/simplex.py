"""Probability simplices. The frame is Helmert's orthogonal basis, which takes O(m) to apply."""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from eqlearn.core.arrays import Floats, frozen
from eqlearn.core.checks import whole_number
from eqlearn.jit import Lanes, compiled, scratch
from eqlearn.sets.base import MAX_SIZE, ConvexSet


@compiled
class SimplexGeometry(NamedTuple):
    scales: Floats  # column k of the basis is scales[k] * (1, ..., 1, -(k + 1), 0, ..., 0), with k + 1 ones
    shares: Floats  # [vertex, lane]: scratch

    def spread(self, lanes: Lanes, position: Floats, point: Floats) -> None:
        """`center + basis @ position`."""
        running = scratch(lanes, np.float64)
        for lane in lanes:
            running[lane] = 1 / len(point)
        for done in range(len(position)):
            axis = np.uint32(len(position) - 1 - done)
            for lane in lanes:
                moved = self.scales[axis] * position[axis, lane]
                point[axis + 1, lane] = running[lane] - (axis + 1) * moved
                running[lane] += moved
        for lane in lanes:
            point[0, lane] = running[lane]

    def project(self, lanes: Lanes, position: Floats) -> None:
        """Michelot's method: raise a level until what stands above it sums to 1."""
        shares, vertices = self.shares, len(self.shares)
        self.spread(lanes, position, shares)
        levels, sums = scratch(lanes, np.float64), scratch(lanes, np.float64)
        counts = scratch(lanes, np.float64)
        for lane in lanes:
            levels[lane] = 0.0
        for _ in range(vertices):
            for lane in lanes:
                sums[lane], counts[lane] = -1.0, 0.0
            for vertex in range(vertices):
                for lane in lanes:
                    sums[lane] += max(shares[vertex, lane] - levels[lane], 0.0)
                    counts[lane] += shares[vertex, lane] > levels[lane]
            unsettled = 0
            for lane in lanes:
                unsettled += int(sums[lane] > 1e-14)
                levels[lane] += sums[lane] / max(counts[lane], 1.0)
            if not unsettled:
                break
        for vertex in range(vertices):
            for lane in lanes:
                shares[vertex, lane] = max(shares[vertex, lane] - levels[lane], 0.0) * (
                    vertices * (vertices - 1)
                )
        self.pull_back(lanes, shares, position)

    def embed(self, lanes: Lanes, position: Floats, point: Floats) -> None:
        self.spread(lanes, position, point)
        for vertex in range(len(point)):
            for lane in lanes:
                point[vertex, lane] = max(point[vertex, lane], 0.0)

    def pull_back(self, lanes: Lanes, gradient: Floats, slope: Floats) -> None:
        running = scratch(lanes, np.float64)
        for lane in lanes:
            running[lane] = 0.0
        for axis in range(len(slope)):
            for lane in lanes:
                running[lane] += gradient[axis, lane]
                slope[axis, lane] = self.scales[axis] * (
                    running[lane] - (axis + 1) * gradient[axis + 1, lane]
                )


class Simplex(ConvexSet):
    """The points with `m` non-negative coordinates that sum to 1.

    Parameters
    ----------
    m
        The number of coordinates.
    """

    def __init__(self, m: int) -> None:
        m = whole_number(m, "the number of a simplex's vertices", most=MAX_SIZE)
        ones, stretch = np.arange(1.0, m), math.sqrt(m * (m - 1))  # The inscribed radius is 1 / stretch.
        self._scales = 1 / (np.sqrt(ones * (ones + 1)) * stretch)
        extents = stretch * np.sqrt(ones / (ones + 1))
        super().__init__(np.full(m, 1 / m), extents, m - 1.0, math.sqrt(2) * stretch)

    def geometry(self, lanes: int) -> SimplexGeometry:
        return SimplexGeometry(self._scales, np.zeros((self.size, lanes)))

    @property
    def faces(self) -> Floats:
        return -self.size * self.basis

    @cached_property
    def basis(self) -> Floats:
        ones = np.triu(np.ones((self.size, self.dimension)))
        columns: Floats = ones - np.eye(self.size, self.dimension, -1) * np.arange(1, self.size)
        return frozen(np.asarray(columns * self._scales))

    def position_of(self, point: Floats) -> Floats:
        return np.asarray(self.size * self.dimension * (point - self.center) @ self.basis)

    def points_at(self, positions: Floats) -> Floats:
        return np.maximum(super().points_at(positions), 0)

    def headroom(self, point: Floats) -> Floats:
        return self.size * point

    def moved(self, point: Floats, move: Floats) -> Floats:
        shares = np.maximum(point + self.basis @ move, 0)
        return np.asarray(shares / shares.sum())

    def nearest(self, position: Floats) -> Floats:
        point = self.center + self.basis @ position
        if point.min() >= 0:
            return position
        level = ((np.sort(point)[::-1].cumsum() - 1) / np.arange(1, self.size + 1)).max()
        shares = np.maximum(point - level, 0)
        return self.position_of(shares / shares.sum())

    def support(self, direction: Floats) -> float:
        return self.size * self.dimension * float((self.basis @ direction).max())

    def _holds(self, points: Floats, tolerance: float) -> Any:
        balanced = np.abs(points.sum(axis=-1) - 1) <= tolerance + 1e-14 * self.size
        return balanced & (points >= -tolerance).all(axis=-1)

    def __repr__(self) -> str:
        return f"Simplex({self.size})"
