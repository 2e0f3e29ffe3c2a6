"""The lowest point of a convex function on a set."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from eqlearn.core.arrays import Floats
from eqlearn.jit import Lanes, Span, bind, kernel, scratch
from eqlearn.sets.base import ConvexSet, Geometry, multiply

_NUDGE = 1e-7
_LANES = 64
_MOST_STEPS = 20_000
_SETTLED = 1e-9
_LONGEST_MOVE = 1e3


def search(region: ConvexSet, function: Callable[[Floats], float], start: Floats | None = None) -> Floats:
    """A position of least value, by SLSQP from `start`. `function` is asked only about points of the set.

    Its values should vary by about 1.
    """
    from scipy.optimize import minimize

    best = np.zeros(region.dimension) if start is None else start
    if not region.dimension:
        return best
    geometry, faces, least = region.geometry(1), region.faces, math.inf

    def value_and_slope(position: Floats) -> tuple[float, Floats]:
        nonlocal best, least
        column = position[:, None].copy()
        geometry.project(range(1), column)
        inner = (1 - _NUDGE) * column[:, 0]  # The set holds the ball of radius _NUDGE around this.
        value = function(region.point_at(inner))
        nudged = np.array([function(region.point_at(own)) for own in inner + _NUDGE * np.eye(len(inner))])
        if value < least:
            best, least = column[:, 0], value
        slope = (nudged - value) / _NUDGE
        return value + float(slope @ (position - inner)), slope

    inside: Any = {"type": "ineq", "fun": lambda y: 1 - y @ y, "jac": lambda y: -2 * y}
    if faces is not None:
        inside = {"type": "ineq", "fun": lambda y: 1 - faces @ y, "jac": lambda y: -faces}
    options: Any = {"ftol": 1e-12, "maxiter": 50 + 10 * region.dimension}
    minimize(value_and_slope, best, jac=True, method="SLSQP", constraints=inside, options=options)
    return best


@kernel
def _accelerate(
    span: Span,
    lanes: Lanes,
    geometry: Geometry,
    hessian: Floats,
    slopes: Floats,
    work: Floats,
    settled: float,
) -> None:
    """Nesterov's projected gradient method with unit steps, restarted whenever it overshoots."""
    position, ahead, moved = work[0], work[1], work[2]
    ages, squares = scratch(lanes, np.float64), scratch(lanes, np.float64)
    overshoots = scratch(lanes, np.float64)
    for lane in lanes:
        ages[lane] = 0.0
    for _ in range(span.stop):
        multiply(lanes, hessian, ahead, moved)
        for axis in range(len(moved)):
            for lane in lanes:
                moved[axis, lane] = ahead[axis, lane] - moved[axis, lane] - slopes[axis, lane]
        geometry.project(lanes, moved)
        for lane in lanes:
            squares[lane], overshoots[lane] = 0.0, 0.0
        for axis in range(len(moved)):
            for lane in lanes:
                back = ahead[axis, lane] - moved[axis, lane]
                squares[lane] += back * back
                overshoots[lane] += back * (moved[axis, lane] - position[axis, lane])
        unsettled = 0
        for lane in lanes:
            ages[lane] = 0.0 if overshoots[lane] > 0 else ages[lane] + 1
            unsettled += int(squares[lane] > settled * settled)
        for axis in range(len(moved)):
            for lane in lanes:
                new = moved[axis, lane]
                ahead[axis, lane] = new + ages[lane] / (ages[lane] + 3) * (new - position[axis, lane])
                position[axis, lane] = new
        if not unsettled:
            return


def least_values(region: ConvexSet, hessian: Floats, slopes: Floats) -> Floats:
    """The minimum of `y @ hessian @ y / 2 + slope @ y` over the frame, for every row of `slopes`.

    The thousands of programs behind a history take less time here than a few do through CVXPY.
    """
    curvature = np.linalg.eigvalsh(hessian).max(initial=0)
    values = np.zeros(len(slopes))
    for first in range(0, len(slopes), _LANES):
        batch = slopes[first : first + _LANES].T
        if not (scale := max(curvature, np.abs(batch).max(initial=0) / _LONGEST_MOVE)):
            continue
        scaled, work = np.zeros((len(batch), _LANES)), np.zeros((3, len(batch), _LANES))
        scaled[:, : batch.shape[1]] = batch / scale
        program = np.ascontiguousarray(hessian / scale), scaled, work, _SETTLED
        bind(_accelerate, range(_LANES), region.geometry(_LANES), *program)(Span(0, _MOST_STEPS))
        found = work[0, :, : batch.shape[1]]
        values[first : first + _LANES] = (found * (hessian @ found / 2 + batch)).sum(axis=0)
    return values
