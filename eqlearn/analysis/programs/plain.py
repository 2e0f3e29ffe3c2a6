"""Each program as it is written on paper, for CVXPY. This forms the matrix G."""

import math
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from eqlearn.analysis.programs.candidates import Candidate
from eqlearn.analysis.programs.constraints import Constraints
from eqlearn.analysis.programs.objectives import Objective
from eqlearn.core.arrays import Floats
from eqlearn.core.errors import EqlearnError, InputError

_TIGHT = {"solver": "CLARABEL", "tol_gap_abs": 1e-11, "tol_gap_rel": 1e-11, "tol_feas": 1e-11}
_SETTINGS: list[dict[str, Any]] = [_TIGHT, {**_TIGHT, "max_step_fraction": 0.8}, {"solver": "CLARABEL"}]


def state_plainly(constraints: Constraints, objective: Objective) -> Iterator[Candidate]:
    import cvxpy as cp

    rows = constraints.rows
    p = cp.Variable(constraints.size, nonneg=True)
    gains = constraints.columns(np.arange(constraints.size)).T @ p
    if rows.summed:
        gains += rows.auxiliary @ cp.Variable(rows.auxiliary.shape[1], nonneg=True)
    stable, total = gains <= rows.limits, np.ones(constraints.size) @ p == 1
    problem = cp.Problem(cp.Minimize(objective.expression(cp, p)), [stable, total])

    for settings in _SETTINGS:
        if _solved(problem, settings):
            yield Candidate(np.asarray(p.value), stable.dual_value, float(total.dual_value))


class UserObjective(Objective):
    """A user's function from the variable p to a concave expression, or to a Maximize or a Minimize."""

    resolution = 5.0  # The bound is itself a numerical solution.

    def __init__(self, build: Callable[[Any], Any], size: int) -> None:
        import cvxpy as cp

        self._build, self._p = build, cp.Variable(size, nonneg=True)
        self._cost = self._stated(cp, self._p)
        self._centre, self._unit = 0.0, 1.0
        probes = np.sin(np.outer(np.arange(1, 5), np.arange(1, size + 1))) ** 8 + 1e-3
        values = np.array([self.value(probe / probe.sum()) for probe in probes])
        if np.isfinite(values).all():
            self._centre = values.mean()
            self._unit = max(np.ptp(values), 1e-6 * abs(self._centre)) or 1.0

    def value(self, p: Floats) -> float:
        self._p.value = p
        with np.errstate(all="ignore"):
            return float(np.asarray(self._cost.value).item() - self._centre) / self._unit

    def bound(self, charges: Floats) -> float:
        import cvxpy as cp

        p = self._p
        problem = cp.Problem(cp.Minimize(self.expression(cp, p) + charges @ p), [np.ones(p.size) @ p == 1])
        return float(problem.value) if any(_solved(problem, each) for each in _SETTINGS) else -math.inf

    def expression(self, cp: Any, p: Any) -> Any:
        return (self._stated(cp, p) - self._centre) / self._unit

    def _stated(self, cp: Any, p: Any) -> Any:
        try:
            goal = self._build(p)
        except EqlearnError:
            raise
        except Exception as error:
            raise InputError(f"the objective raised {error!r} for a variable of shape {p.shape}") from error
        if isinstance(goal, cp.Expression) and goal.size == 1:
            goal = cp.Maximize(goal)
        if not isinstance(goal, cp.Maximize | cp.Minimize):
            raise InputError("the objective must return a scalar CVXPY expression, a Maximize or a Minimize")
        if not goal.is_dcp():
            raise InputError("the objective must maximise a concave expression, or minimise a convex one")
        if any(variable is not p for variable in goal.variables()):
            raise InputError("the objective may use no variable but the one that it is given")
        return -goal.expr if isinstance(goal, cp.Maximize) else goal.expr


def _solved(problem: Any, settings: dict[str, Any]) -> bool:
    import cvxpy as cp

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Accuracy is judged afterwards.
        try:
            problem.solve(warm_start=False, **settings)
        except cp.SolverError:
            return False
    return problem.status in {cp.OPTIMAL, cp.OPTIMAL_INACCURATE}
