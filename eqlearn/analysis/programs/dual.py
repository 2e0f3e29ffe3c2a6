"""Ascent on the dual of a smooth objective, which has one variable for each row."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from eqlearn.analysis.programs.candidates import Candidate
from eqlearn.analysis.programs.constraints import MAX_DENSE_ROWS, Constraints
from eqlearn.analysis.programs.linear_algebra import non_negative_minimum
from eqlearn.analysis.programs.objectives import Objective, Smooth
from eqlearn.core.arrays import Floats

_NEWTON_STEPS = 80
_STEPS_IF_FEW_CELLS = 10
"""With few cells for each row, a whole interior-point solve costs about as much as this many."""


class _Point(NamedTuple):
    """Multipliers, the distribution that answers them, and the negated dual with its gradient."""

    multipliers: Floats
    p: Floats
    loss: float
    gradient: Floats


def ascend_dual(constraints: Constraints, objective: Objective) -> Iterator[Candidate]:
    """L-BFGS-B, whose steps are cheap, and then Newton's method for the last digits."""
    assert isinstance(objective, Smooth)
    rows = constraints.rows

    def evaluate(multipliers: Floats) -> _Point:
        multipliers = np.nan_to_num(multipliers, posinf=0)  # L-BFGS-B's last step can break down.
        p, least = objective.respond(constraints.charges(multipliers))
        loss = float(multipliers @ rows.limits) - least
        return _Point(multipliers, p, loss, rows.limits - constraints.gains(p))

    def quasi_newton(start: Floats, steps: int) -> _Point:
        options = {"maxiter": steps, "maxfun": 2 * steps + 20, "ftol": 0, "gtol": 2e-10, "maxcor": 20}
        bounds = [(0, None)] * rows.count
        found = minimize(  # type: ignore[call-overload]
            lambda x: evaluate(x)[2:], start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
        )
        return evaluate(found.x)

    point = quasi_newton(np.zeros(rows.count), 10 if constraints.size < 1000 and rows.count < 200 else 60)
    yield Candidate(point.p, point.multipliers)
    # With more rows than this, choosing a step costs more than a step of the interior-point method.
    damping, affordable = 1e-3, 300 if rows.swaps else 700
    for _ in range(_NEWTON_STEPS if constraints.size > 10 * rows.count else _STEPS_IF_FEW_CELLS):
        working = np.flatnonzero((point.multipliers > 0) | (point.gradient < 1e-6))
        if rows.count > MAX_DENSE_ROWS or not 0 < len(working) <= affordable:
            point = quasi_newton(point.multipliers, 1000 if rows.count <= MAX_DENSE_ROWS else 20_000)
            yield Candidate(point.p, point.multipliers)
            return
        weights = objective.sensitivity(point.p)
        drift = constraints.gains(weights)[working]
        hessian = constraints.gram(weights)[np.ix_(working, working)] - np.outer(drift, drift) / weights.sum()
        residual = np.abs(np.minimum(point.multipliers, point.gradient)).max()
        for _ in range(25):
            multipliers = point.multipliers.copy()
            damped = hessian + damping * residual * np.eye(len(working))
            try:
                multipliers[working] = non_negative_minimum(
                    damped, point.gradient[working], multipliers[working]
                )
            except (np.linalg.LinAlgError, RuntimeError):
                return
            trial, step = evaluate(multipliers), multipliers - point.multipliers
            # Near the optimum a decrease drowns in rounding, but the slope still shows it.
            promised, noise = point.gradient @ step, 1e-14 * (1 + abs(point.loss) + multipliers.sum())
            change = trial.loss - point.loss
            if change <= promised / 10 or (change <= noise and trial.gradient @ step <= -promised / 2):
                break
            damping *= 8
        else:
            return
        point, damping = trial, damping / 8
        yield Candidate(point.p, point.multipliers)
