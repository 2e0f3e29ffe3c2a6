"""Bounded intersections of half-spaces."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.arrays import Floats, Integers, frozen
from eqlearn.core.checks import finite_array
from eqlearn.core.errors import InputError
from eqlearn.jit import Lanes, compiled, kernel, scratch
from eqlearn.jit.marks import Workspace
from eqlearn.sets.base import JUST_INSIDE, ConvexSet, multiply, rescale, rounding, vector

MAX_COLUMNS = 500

_OUTSIDE = 1 + 1e-12


@kernel
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for axis in range(len(first)):
        total += first[axis] * second[axis]
    return total


@compiled
class ActiveSet(NamedTuple):
    """Projection by the dual method of Goldfarb and Idnani (1983), which ends after finitely many steps."""

    faces: Floats
    position: Floats
    members: Integers  # the faces that the position lies on, and then the one that it is moving towards
    multipliers: Floats  # [member]
    residuals: Floats  # [member, axis]: its normal, less the part in the span of earlier members
    overlaps: Floats  # [member, earlier member]: the coefficients of that part
    shifts: Floats  # [member]

    def project(self) -> None:
        count = 0
        for _ in range(8 * len(self.faces)):
            worst, height = 0, 0.0
            for face in range(len(self.faces)):
                own = _dot(self.faces[face], self.position)
                if own > height:
                    worst, height = face, own
            if height <= _OUTSIDE:
                return
            self.members[count], self.multipliers[count] = worst, 0.0
            self.orthogonalise(count)
            for _ in range(count + 1):
                blocking = self.advance(count)
                if blocking > count:
                    return
                if blocking == count:
                    break
                for member in range(blocking, count):
                    self.members[member] = self.members[member + 1]
                    self.multipliers[member] = self.multipliers[member + 1]
                    self.orthogonalise(member)
                count -= 1
            count += 1

    def orthogonalise(self, member: int) -> None:
        residual = self.residuals[member]
        for axis in range(len(residual)):
            residual[axis] = self.faces[self.members[member], axis]
        for earlier in range(member):
            other = self.residuals[earlier]
            overlap = self.overlaps[member, earlier] = _dot(residual, other) / _dot(other, other)
            for axis in range(len(residual)):
                residual[axis] -= overlap * other[axis]

    def advance(self, last: int) -> int:
        """Move towards the last member's face. Return the member that stops the move, or one past all."""
        residual, normal = self.residuals[last], self.faces[self.members[last]]
        blocking, length, square = last + 1, math.inf, _dot(residual, residual)
        if last < len(residual) and square > 1e-20 * _dot(normal, normal):
            blocking, length = last, (_dot(normal, self.position) - 1) / square
        for member in range(last - 1, -1, -1):
            shift = self.overlaps[last, member]
            for later in range(member + 1, last):
                shift -= self.overlaps[later, member] * self.shifts[later]
            self.shifts[member] = shift
            if shift > 0 and self.multipliers[member] < length * shift:
                blocking, length = member, self.multipliers[member] / shift
        if blocking <= last:
            for axis in range(len(residual)):
                self.position[axis] -= length * residual[axis]
            for member in range(last):
                self.multipliers[member] -= length * self.shifts[member]
            self.multipliers[last] += length
        return blocking


@compiled
class PolytopeGeometry(NamedTuple):
    center: Floats
    basis: Floats
    transposed: Floats
    heights: Floats  # [face, lane]: scratch
    solver: ActiveSet

    def measure(self, lanes: Lanes, position: Floats, gauges: Floats) -> None:
        """How many times too far out each position is, or 1."""
        multiply(lanes, self.solver.faces, position, self.heights)
        for lane in lanes:
            gauges[lane] = 1.0
        for face in range(len(self.heights)):
            for lane in lanes:
                gauges[lane] = max(gauges[lane], self.heights[face, lane])

    def project(self, lanes: Lanes, position: Floats) -> None:
        gauges, single = scratch(lanes, np.float64), self.solver.position
        self.measure(lanes, position, gauges)
        for lane in lanes:
            if gauges[lane] > _OUTSIDE:
                for axis in range(len(single)):
                    single[axis] = position[axis, lane]
                self.solver.project()
                for axis in range(len(single)):
                    position[axis, lane] = single[axis]
        self.measure(lanes, position, gauges)  # What rounding has left outside is drawn towards the centre.
        for lane in lanes:
            gauges[lane] = 1 / gauges[lane]
        rescale(lanes, position, gauges)

    def embed(self, lanes: Lanes, position: Floats, point: Floats) -> None:
        multiply(lanes, self.basis, position, point)
        for axis in range(len(point)):
            for lane in lanes:
                point[axis, lane] += self.center[axis]

    def pull_back(self, lanes: Lanes, gradient: Floats, slope: Floats) -> None:
        multiply(lanes, self.transposed, gradient, slope)


class Polytope(ConvexSet):
    """The points with `A @ x <= b`. It may be flat: write an equation as two opposite inequalities.

    Parameters
    ----------
    A, b
        A row and a number for each inequality. The set must be bounded, and not empty.
    """

    def __init__(self, A: ArrayLike, b: ArrayLike) -> None:  # noqa: N803
        from eqlearn.sets.framing import find_frame

        self.A, self.b = frozen(finite_array(A, "A")), frozen(vector(b, "b"))
        if self.A.ndim != 2 or len(self.A) != len(self.b) or not 0 < self.A.shape[1] <= MAX_COLUMNS:
            raise InputError(
                f"A must have a row for each of the {len(self.b)} entries of b, and 1 to {MAX_COLUMNS} "
                f"columns, not shape {self.A.shape}"
            )
        center, basis, self._faces, (low, high), self._rows = find_frame(self.A, self.b)
        self._basis = np.ascontiguousarray(basis * JUST_INSIDE)
        extents = np.maximum(-low, high)
        super().__init__(center, extents, math.hypot(*extents), math.hypot(*(high - low)))

    def geometry(self, lanes: int) -> PolytopeGeometry:
        axes, most = self.dimension, self.dimension + 1
        tables = np.zeros(most), np.zeros((most, axes)), np.zeros((most, most)), np.zeros(most)
        work = np.zeros(axes), np.zeros(most, np.int64), *tables
        solver = ActiveSet(self._faces, *(array.view(Workspace) for array in work))
        heights = np.zeros((len(self._faces), lanes))
        return PolytopeGeometry(self.center, self._basis, self._basis.T.copy(), heights, solver)

    @property
    def faces(self) -> Floats:
        return self._faces

    def headroom(self, point: Floats) -> Floats:
        normals, limits = self.A[self._rows], self.b[self._rows]
        return np.asarray((limits - normals @ point) / (limits - normals @ self.center))

    def _holds(self, points: Floats, tolerance: float) -> Any:
        reach = np.abs(self._basis) @ self.extents
        slack = tolerance * np.where(reach > 0, reach, np.abs(self.center)) + rounding(
            abs(self.center) + reach
        )
        return (points @ self.A.T <= self.b + np.abs(self.A) @ slack).all(axis=-1)

    def __repr__(self) -> str:
        return f"Polytope(inequalities={len(self.b)}, size={self.size}, dimension={self.dimension})"
