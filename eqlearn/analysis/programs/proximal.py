"""L-infinity projections by the proximal point method, whose steps are found by Newton's method on the dual.

A step minimises the radius plus a pull towards the last answer. That rounds off the kinks of the dual, and
only the few cells that lie inside their bounds enter its Hessian. A linear program is solved exactly after
finitely many steps. Masses and charges are in units of the mean cell.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from eqlearn.analysis.programs.candidates import Candidate
from eqlearn.analysis.programs.constraints import Constraints
from eqlearn.analysis.programs.linear_algebra import non_negative_minimum
from eqlearn.analysis.programs.objectives import Chebyshev, Objective
from eqlearn.core.arrays import Array, Floats

_STEPS, _NEWTON_STEPS = 14, 30
_MOST_BINDING = 50
"""If more rows bind, as in a large zero-sum game, Newton's method does not settle in the later steps."""
_FIRST_TOLERANCE = 0.01
_GROWTH = 4
"""By this factor the pull on the cells weakens from step to step."""
_RADIUS_PULL = 4
_CELLS_PER_ROW = 60
"""A sample of this size is enough for a Hessian."""


class _Response(NamedTuple):
    """The best shift of each cell and the best radius, under some charges.

    `inside` marks the cells that touch no bound. `pinned` is 1 or -1 for those that move with the radius.
    """

    shifts: Floats
    radius: float
    inside: Array
    pinned: Floats


def take_proximal_steps(constraints: Constraints, objective: Objective) -> Iterator[Candidate]:
    """Gives up where the dual has few, sharp kinks, as when most cells have the same gains as many others."""
    assert isinstance(objective, Chebyshev)
    dual = _Dual(constraints, objective.target)
    for step in range(_STEPS):
        try:
            if not dual.ascend(_FIRST_TOLERANCE / 10 ** (step / 2)):
                return
        except (np.linalg.LinAlgError, RuntimeError):
            return
        yield dual.candidate()
        if np.count_nonzero(dual.y) > _MOST_BINDING:
            return
        dual.recentre()


class _Dual:
    """The dual of one step, for a target that is no equilibrium.

    Attributes
    ----------
    y
        The multipliers of the rows, and last that of the sum.
    give
        How far a charge of 1 shifts a cell from the `centre`.
    """

    def __init__(self, constraints: Constraints, target: Floats) -> None:
        self.constraints, self.masses = constraints, target * constraints.size
        self.limits = np.append(constraints.rows.limits, 1)
        excess = self._forward(self.masses) - self.limits
        self.y = np.append(np.maximum(excess[:-1], 0), 0)
        self.y[-1] = -self._charges(self.y).mean()
        self.y *= 2 / np.abs(self._charges(self.y)).mean()
        self.charges, self.damping = self._charges(self.y), 1e-3
        radius = float(self.y @ excess / 2)
        self._centre_on(np.zeros(constraints.size), radius, radius)

    def candidate(self) -> Candidate:
        y = self.y / self.constraints.size
        return Candidate((self.masses + self.response.shifts) / self.constraints.size, y[:-1], y[-1])

    def recentre(self) -> None:
        shifts, radius, *_ = self.response
        self._centre_on(shifts, radius, _GROWTH * max(self.give, radius))

    def ascend(self, tolerance: float) -> bool:
        """Whether the rows came to be met, within `tolerance` times the length of the step."""
        for _ in range(_NEWTON_STEPS):
            slack = self.limits - self._forward(self.masses + self.response.shifts)
            residual = max(np.abs(np.minimum(1e9 * self.y, slack)[:-1]).max(), abs(slack[-1]))
            if residual < max(tolerance * np.abs(self.response.shifts - self.centre).mean(), 1e-12):
                return True
            self._advance(self._direction(slack, self.damping * residual / np.abs(self.y).max()), slack)
        return False

    def _centre_on(self, shifts: Floats, radius: float, give: float) -> None:
        """Cells that are heavier than `radius` may fall by any radius in this step, and the rest to 0."""
        self.centre, self.last_radius, self.give = shifts, radius, give
        self.stiffness = _RADIUS_PULL * give / radius
        heavy = self.masses > radius
        self.falling, self.floors = -1.0 * heavy, np.where(heavy, 0, -self.masses)
        self.response = self._respond(self.charges, radius)

    def _respond(self, charges: Floats, radius: float) -> _Response:
        """`radius` is a guess, from which Newton's method finds where the cells' push on it is balanced."""
        wanted = self.centre - self.give * charges
        reaches = np.maximum(wanted, wanted * self.falling)
        for _ in range(50):
            push = np.maximum(reaches, radius).mean() - radius - self.give
            push -= self.stiffness * (radius - self.last_radius)
            step = max(
                push / (np.count_nonzero(reaches > radius) / len(reaches) + self.stiffness), -radius / 2
            )
            if abs(step) <= 1e-13 * radius:
                break
            radius += step
        shifts = np.maximum(np.minimum(wanted, radius), self.floors + radius * self.falling)
        return _Response(shifts, radius, shifts == wanted, np.copysign(reaches > radius, wanted))

    def _direction(self, slack: Floats, damping: float) -> Floats:
        rows, inside = (
            np.flatnonzero((self.y[:-1] > 0) | (slack[:-1] < 0)),
            np.flatnonzero(self.response.inside),
        )
        working, size = np.append(rows, -1), self.constraints.size
        count = min(_CELLS_PER_ROW * len(working), len(inside))
        sample = np.random.default_rng(0).choice(inside, count, replace=False)
        columns = np.column_stack([self.constraints.columns(sample).toarray()[:, rows], np.ones(count)])
        with_radius = self._forward(self.response.pinned)[working]
        hessian = columns.T @ columns * (len(inside) / max(count, 1) / size)
        hessian += np.outer(with_radius, with_radius) / (np.abs(self.response.pinned).mean() + self.stiffness)
        hessian = self.give * hessian + (damping + 1e-13 * self.give) * np.eye(len(working))
        # The sum's multiplier may have either sign, so it is eliminated first.
        coupling, direction = hessian[:-1, -1] / hessian[-1, -1], np.zeros(len(self.y))
        reduced = hessian[:-1, :-1] - np.outer(coupling, hessian[-1, :-1])
        if len(start := self.y[rows]):
            direction[rows] = non_negative_minimum(reduced, slack[rows] - coupling * slack[-1], start) - start
        direction[-1] = -slack[-1] / hessian[-1, -1] - coupling @ direction[rows]
        return direction

    def _advance(self, direction: Floats, slack: Floats) -> None:
        """Go along `direction`, but not far past the point where the dual stops rising."""
        change, start = self._charges(direction), self.response
        promised, length = float(-slack @ direction), 1.0
        for _ in range(30):
            self.response = self._respond(self.charges + length * change, self.response.radius)
            lost = change @ (start.shifts - self.response.shifts) / len(change)
            if lost <= promised * (1.3 if length == 1 else 1.1):
                break
            length *= float(np.clip(promised / lost, 0.1, 0.7))
        self.damping *= 0.25 if length == 1 else min(1 / length, 10)
        self.y, self.charges = self.y + length * direction, self.charges + length * change

    def _forward(self, masses: Floats) -> Floats:
        return np.append(self.constraints.gains(masses), masses.sum()) / len(masses)

    def _charges(self, y: Floats) -> Floats:
        return np.asarray(self.constraints.charges(y[:-1]) + y[-1])
