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
_SLACKS = 1e-11, 1e-10, 1e-9, 1e-8, 1e-7


def position_in(region: ConvexSet) -> tuple[Any, list[Any]]:
    """A variable for a position, and the constraints that keep it in the set."""
    position = cp.Variable(region.dimension)
    return position, [inside(region, position)]


def inside(region: ConvexSet, position: Any) -> Any:
    return (cp.norm(position) if (faces := region.faces) is None else faces @ position) <= 1


def support(region: ConvexSet, direction: Any) -> tuple[Any, list[Any]]:
    """An expression whose least value, under the constraints, is the largest `direction @ position`."""
    if (faces := region.faces) is None:
        return cp.norm(direction), []
    prices = cp.Variable(len(faces), nonneg=True)
    return cp.sum(prices), [faces.T @ prices == direction]


def minimiser(variable: Any, objective: Any, constraints: list[Any]) -> Floats:
    """Solve as tightly as Clarabel can."""
    problem = cp.Problem(cp.Minimize(objective), constraints)
    for tolerance in _TOLERANCES:
        settings = dict.fromkeys(["tol_gap_abs", "tol_gap_rel", "tol_feas"], tolerance)
        limits = {f"reduced_{name}": 100 * tolerance for name in settings}
        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                problem.solve(cp.CLARABEL, **settings, **limits)
        except cp.SolverError:
            continue
        if problem.status in {cp.OPTIMAL, cp.OPTIMAL_INACCURATE}:
            return np.asarray(variable.value)
    raise SolverError(f"Clarabel could not solve a program over an action set (status: {problem.status})")


def nearest_equilibrium(variable: Any, distance: Any, constraints: list[Any], slack: Any) -> Floats:
    """Minimise `distance`. Equilibria leave a solver no room to work in, so `slack` widens them."""
    for slack.value in _SLACKS:
        with suppress(SolverError):
            return minimiser(variable, distance, constraints)
    raise SolverError("Clarabel could not find the nearest equilibrium")
