"""A frame in which a polytope is round and has full dimension."""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy.linalg import null_space
from scipy.optimize import linprog

from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.errors import InputError, SolverError
from eqlearn.sets.base import rounding

_FLAT = 1e-9
"""A polytope that is thinner than this share of its bounding box is taken to be flat."""
_TIGHT = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
_EMPTY = "the polytope is empty: no point meets all of A @ x <= b"
_SOLVED, _INFEASIBLE, _UNBOUNDED = 0, 2, 3


class _View(NamedTuple):
    """The points `center + basis @ y` with `normals @ y <= limits`, which are these `rows` of the user's."""

    center: Floats
    basis: Floats
    normals: Floats
    limits: Floats
    rows: Integers

    def moved(self, origin: Floats, axes: Floats, negligible: float = 0.0) -> Self:
        """Substitute `origin + axes @ y`, give the normals length 1, and drop those that vanish."""
        normals, limits = self.normals @ axes, self.limits - self.normals @ origin
        lengths = np.hypot.reduce(np.abs(normals), axis=1, initial=0)
        kept = lengths > negligible
        inequalities = normals[kept] / lengths[kept, None], limits[kept] / lengths[kept]
        return type(self)(
            self.center + self.basis @ origin, self.basis @ axes, *inequalities, self.rows[kept]
        )

    def bounding_box(self) -> Floats:
        ends = np.zeros((2, self.normals.shape[1]))
        for axis, unit in enumerate(np.eye(ends.shape[1])):
            for side, sign in enumerate([1, -1]):
                result = _minimise(sign * unit, self.normals, self.limits)
                if result.status == _UNBOUNDED:
                    way = "below" if sign > 0 else "above"
                    raise InputError(
                        f"the polytope is unbounded: nothing limits coordinate {axis} from {way}"
                    )
                ends[side, axis] = result.x[axis]
        return ends


def find_frame(matrix: Floats, limits: Floats) -> tuple[Floats, Floats, Floats, Floats, Integers]:
    """Return the centre and basis of `matrix @ x <= limits`, and its faces, bounding box and kept rows."""
    size = matrix.shape[1]
    if (limits[~matrix.any(axis=1)] < 0).any():
        raise InputError(_EMPTY)
    view = _View(np.zeros(size), np.eye(size), matrix, limits, np.arange(len(limits)))
    view = view.moved(np.zeros(size), np.diag(_typical_sizes(matrix, limits)))
    low, high = view.bounding_box()
    middle, half_widths = (low + high) / 2, (high - low) / 2
    view = _interior(view.moved(middle, np.diag(half_widths)[:, half_widths > rounding(middle)]))
    view = _rounded(view) if view.basis.shape[1] else view
    return view.center, view.basis, view.normals / view.limits[:, None], view.bounding_box(), view.rows


def _typical_sizes(matrix: Floats, limits: Floats) -> Floats:
    """Units for the coordinates that bring all coefficients near 1, since LP tolerances are absolute."""
    entries = np.abs(np.column_stack([matrix, limits]))
    present = entries > 0
    logs = np.log2(entries, where=present, out=np.zeros_like(entries))
    columns = np.zeros(entries.shape[1])
    for _ in range(50):
        rows = (logs + columns).sum(axis=1, where=present) / np.maximum(present.sum(axis=1), 1)
        columns = (rows[:, None] - logs).sum(axis=0, where=present) / np.maximum(present.sum(axis=0), 1)
    return np.asarray(2 ** np.round(columns[:-1] - columns[-1]))


def _minimise(costs: Floats, normals: Floats, limits: Floats) -> Any:
    # Presolve cannot tell an empty set from an unbounded one.
    options: Any = {**_TIGHT, "presolve": False}
    result = linprog(costs, normals, limits, bounds=(None, None), options=options)
    if result.status == _INFEASIBLE:
        raise InputError(_EMPTY)
    if result.status not in {_SOLVED, _UNBOUNDED}:
        raise SolverError(f"the polytope could not be measured: {result.message}")
    return result


def _interior(view: _View) -> _View:
    """Centre the largest inscribed ball. While it has no radius, step inside the faces that pinch it."""
    while axes := view.basis.shape[1]:
        widened = np.column_stack([view.normals, np.ones(len(view.limits))])
        ball = _minimise(-np.eye(axes + 1)[-1], widened, view.limits)
        if ball.x[-1] > _FLAT:
            return view.moved(ball.x[:-1], np.eye(axes))
        pinching = view.normals[ball.ineqlin.marginals < -_FLAT]
        view = view.moved(ball.x[:-1], null_space(pinching, _FLAT), _FLAT)
    return view


def _rounded(view: _View) -> _View:
    """Move to the analytic centre by damped Newton steps, and make its Dikin ellipsoid the unit ball."""
    for _ in range(500):
        left, lengths, right = np.linalg.svd(view.normals / view.limits[:, None], full_matrices=False)
        axes, newton = right.T / lengths @ right, -right.T @ left.sum(axis=0)
        decrement = float(np.linalg.norm(newton))
        view = view.moved(axes @ newton / (1 + decrement), axes)
        if decrement < 1e-9:
            break
    axes = view.basis.shape[1]
    return view.moved(np.zeros(axes), view.limits.min() * np.eye(axes))
