"""CVXPY programs over action sets. They are posed in the sets' frames, where they are well scaled."""

import warnings
from contextlib import suppress
from typing import Any

import cvxpy as cp
import numpy as np

from eqlearn.core.arrays import Floats
from eqlearn.core.errors import SolverError
from eqlearn.sets import ConvexSet

_TOLERANCES = 1e-12, 1e-9, 1e-7
_OUT_OF_REACH = 10
_SLACKS = 1e-11, 1e-10, 1e-9, 1e-8, 1e-7


def position_in(region: ConvexSet) -> tuple[Any, list[Any]]:
    """A variable for a position, and the constraints that keep it in the set."""
    position = cp.Variable(region.dimension)
    return position, [inside(region, position)]


def inside(region: ConvexSet, position: Any) -> Any:
    return (cp.norm(position) if (faces := region.faces) is None else faces @ position) <= 1


def inside_near(region: ConvexSet, point: Floats, scales: Floats, move: Any) -> tuple[Any, Floats]:
    """Keep `point` in the set after the move `scales * move`. Also return what each limit was divided by.

    Limits that are out of reach are scaled down, as they would spoil the solver's scaling.
    """
    normals, rooms = region.normals_at(point) * scales, region.headroom(point)
    lengths = np.maximum(np.linalg.norm(normals, axis=1), np.abs(rooms) / _OUT_OF_REACH)
    if region.faces is not None:
        return normals / lengths[:, None] @ move <= rooms / lengths, lengths
    lengths = np.maximum(lengths, scales.max() ** 2)
    square = cp.sum_squares(cp.multiply(scales / np.sqrt(lengths), move))
    return normals / lengths @ move + square <= rooms / lengths, lengths


def support(region: ConvexSet, direction: Any) -> tuple[Any, list[Any]]:
    """An expression whose least value, under the constraints, is the largest `direction @ position`."""
    if (faces := region.faces) is None:
        return cp.norm(direction), []
    prices = cp.Variable(len(faces), nonneg=True)
    return cp.sum(prices), [faces.T @ prices == direction]


def minimiser(variable: Any, objective: Any, constraints: list[Any]) -> Floats:
    solve(cp.Problem(cp.Minimize(objective), constraints))
    return np.asarray(variable.value)


def solve(problem: Any) -> float:
    """Solve as tightly as Clarabel can, and return the tolerance that it met."""
    for tolerance in _TOLERANCES:
        settings = dict.fromkeys(["tol_gap_abs", "tol_gap_rel", "tol_feas"], tolerance)
        limits = {f"reduced_{name}": 100 * tolerance for name in settings}
        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                problem.solve(cp.CLARABEL, **settings, **limits)
        except cp.SolverError:
            continue
        if problem.status in {cp.OPTIMAL, cp.OPTIMAL_INACCURATE}:
            return tolerance if problem.status == cp.OPTIMAL else 100 * tolerance
    raise SolverError(f"Clarabel could not solve a program over an action set (status: {problem.status})")


def nearest_equilibrium(variable: Any, distance: Any, constraints: list[Any], slack: Any) -> Floats:
    """Minimise `distance`. Equilibria leave a solver no room to work in, so `slack` widens them."""
    for slack.value in _SLACKS:
        with suppress(SolverError):
            return minimiser(variable, distance, constraints)
    raise SolverError("Clarabel could not find the nearest equilibrium")
