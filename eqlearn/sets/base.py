"""What an action set must provide.

Learners and solvers work in a set's *frame*: the point `center + basis @ y` has the position y. There the set
has full dimension and holds the unit ball, however flat, off-centre or badly scaled it is in its own units.
"""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.arrays import Floats, frozen
from eqlearn.core.checks import finite_array
from eqlearn.core.errors import InputError
from eqlearn.jit import Lanes, kernel

MAX_SIZE = 10**6
JUST_INSIDE = 1 - 1e-13
"""Curved and slanted sets shrink by this factor, so that rounding does not push a point out."""


class Geometry(Protocol):
    """A set's kernels. Arrays are [coordinate, lane]."""

    def project(self, lanes: Lanes, position: Floats) -> None:
        """Move a position to the nearest one in the set."""

    def embed(self, lanes: Lanes, position: Floats, point: Floats) -> None:
        """Write the point that has this position."""

    def pull_back(self, lanes: Lanes, gradient: Floats, slope: Floats) -> None:
        """Write `basis.T @ gradient`: the same gradient, with respect to the position."""


class ConvexSet(ABC):
    """A compact convex set of points.

    Attributes
    ----------
    center
        Where learners start.
    size, dimension
        The number of coordinates of a point, and the number of directions in which it can move.
    extents, outer_radius, diameter
        In the frame: upper bounds on each coordinate's magnitude, on the norm, and on any distance.
    """

    def __init__(self, center: Floats, extents: Floats, outer_radius: float, diameter: float) -> None:
        self.center, self.extents = frozen(center), frozen(extents)
        self.size, self.dimension = len(center), len(extents)
        self.outer_radius, self.diameter = outer_radius, diameter

    @abstractmethod
    def geometry(self, lanes: int) -> Geometry:
        """The kernels, with scratch space of their own."""

    @property
    @abstractmethod
    def faces(self) -> Floats | None:
        """In the frame, the set is `faces @ y <= 1`, or the unit ball if this is None."""

    @abstractmethod
    def _holds(self, points: Floats, tolerance: float) -> Any: ...

    @cached_property
    def basis(self) -> Floats:
        """Shape (size, dimension)."""
        transposed = np.zeros((self.dimension, self.size))
        self.geometry(self.size).pull_back(range(self.size), np.eye(self.size), transposed)
        return frozen(transposed.T)

    def contains(self, points: ArrayLike, tolerance: float = 1e-9) -> Any:
        """Say whether points are in the set.

        Parameters
        ----------
        points
            One point, or a row for each.
        tolerance
            How far outside one may lie, as a share of the set's scale.

        Returns
        -------
        bool or numpy.ndarray
            One answer for each point.
        """
        array = np.atleast_1d(finite_array(points, "points"))
        if array.shape[-1] != self.size:
            raise InputError(f"a point of {self!r} has {self.size} coordinates, not {array.shape[-1]}")
        return self._holds(array, tolerance)

    def position_of(self, point: Floats) -> Floats:
        """Where a point of the set lies in the frame."""
        return self._inverse_basis @ (point - self.center)

    def point_at(self, position: Floats) -> Floats:
        """The point of the set that is nearest, in the frame, to `position`."""
        return self.points_at(self.nearest(position))

    def points_at(self, positions: Floats) -> Floats:
        """The points whose positions, which are in the set, lie along the last axis."""
        return self.center + positions @ self.basis.T

    def nearest(self, position: Floats) -> Floats:
        """The position in the set that is nearest to `position`."""
        column = position.reshape(-1, 1).copy()
        self.geometry(1).project(range(1), column)
        return column[:, 0]

    def inset(self, position: Floats, margin: float) -> Floats:
        """A position near `position`, around which the set holds the ball of radius `margin` < 1."""
        factor = 1 - 1.001 * margin
        return factor * self.nearest(position / factor)

    def room(self, position: Floats, direction: Floats) -> float:
        """How many times `direction` can be added to `position` without leaving the set."""
        if (faces := self.faces) is None:
            square, along = direction @ direction, position @ direction
            return float(
                (np.sqrt(along**2 + square * np.maximum(1 - position @ position, 0)) - along) / square
            )
        rates = faces @ direction
        return max(float(((1 - faces @ position)[rates > 0] / rates[rates > 0]).min()), 0.0)

    def headroom(self, point: Floats) -> Floats:
        """Return what each limit of the set leaves at `point`: 1 at the centre, and 0 on the edge.

        A position is rounded to the set's width. This, `span` and `moved` keep the precision of the point.
        """
        position = self.position_of(point)
        return 1 - (position[None] if self.faces is None else self.faces) @ position

    def normals_at(self, point: Floats) -> Floats:
        """Return how quickly a move in the frame uses up each `headroom`. A ball adds the move's square."""
        return 2 * self.position_of(point)[None] if self.faces is None else self.faces

    def span(self, point: Floats, direction: Floats) -> tuple[float, float]:
        """Return the least and the greatest multiple of a move in the frame that keep `point` in the set."""
        if self.faces is None:
            position = self.position_of(point)
            return -self.room(position, -direction), self.room(position, direction)
        rates, rooms = self.faces @ direction, self.headroom(point).clip(0)
        return (rooms[rates < 0] / rates[rates < 0]).max(), (rooms[rates > 0] / rates[rates > 0]).min()

    def moved(self, point: Floats, move: Floats) -> Floats:
        """Return `point` after a move in the frame, drawn back if that leaves it just outside."""
        point = point + self.basis @ move
        excess = -self.headroom(point).min(initial=0)
        return np.asarray(point + excess / (1 + excess) * (self.center - point))

    def support(self, direction: Floats) -> float:
        """The largest `direction @ position` in the set. A solver's error can only raise it."""
        if (faces := self.faces) is None or not direction.any():
            return float(np.sqrt(direction @ direction))
        from scipy.optimize import linprog

        scale = np.abs(direction).max()
        solved = linprog(-direction / scale, faces, np.ones(len(faces)), bounds=(None, None))
        prices = scale * np.maximum(-solved.ineqlin.marginals, 0) if solved.success else np.zeros(len(faces))
        return float(prices.sum() + np.abs(direction - prices @ faces) @ self.extents)

    @cached_property
    def nearest_to_zero(self) -> Floats:
        """The point that is nearest to 0 in the frame."""
        zero = np.zeros(self.size)
        return frozen(zero if self.contains(zero, 0) else self.point_at(self.position_of(zero)))

    @cached_property
    def grain(self) -> float:
        """How far, in the frame, rounding a point's coordinates can move it."""
        scales = np.abs(self.basis).max(axis=1, initial=0)
        errors = np.spacing(np.abs(self.center) + scales)
        return float((errors[scales > 0] / scales[scales > 0]).max(initial=0))

    @cached_property
    def _inverse_basis(self) -> Floats:
        scales = np.abs(self.basis).max(axis=1, initial=0)
        scales[scales == 0] = 1
        return np.asarray(np.linalg.pinv(self.basis / scales[:, None]) / scales)


def vector(values: Any, name: str) -> Floats:
    """A number or a list of them, as a point."""
    array = np.atleast_1d(finite_array(values, name))
    if array.ndim != 1 or not 0 < len(array) <= MAX_SIZE:
        raise InputError(f"{name} must list 1 to {MAX_SIZE:,} numbers, not have shape {array.shape}")
    return array


def rounding(values: Floats) -> Floats:
    """The error that arithmetic leaves in numbers of this size."""
    return 8 * np.spacing(np.abs(values))


@kernel
def squared_norms(lanes: Lanes, vectors: Floats, out: Floats) -> None:
    for lane in lanes:
        out[lane] = 0.0
    for axis in range(len(vectors)):
        for lane in lanes:
            out[lane] += vectors[axis, lane] * vectors[axis, lane]


@kernel
def rescale(lanes: Lanes, vectors: Floats, factors: Floats) -> None:
    for axis in range(len(vectors)):
        for lane in lanes:
            vectors[axis, lane] *= factors[lane]


@kernel
def multiply(lanes: Lanes, matrix: Floats, vectors: Floats, out: Floats) -> None:
    for row in range(len(matrix)):
        for lane in lanes:
            out[row, lane] = 0.0
        for column in range(matrix.shape[1]):
            entry = matrix[row, column]
            for lane in lanes:
                out[row, lane] += entry * vectors[column, lane]
