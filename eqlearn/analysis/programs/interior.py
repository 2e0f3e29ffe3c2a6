"""Mehrotra's interior-point method, with the cells eliminated from each Newton system.

What is left has one unknown for each row, so a step costs one weighted Gram matrix. It is slower than
the special methods, but takes every objective, and ties or a set without interior do not trouble it.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import cho_solve

from eqlearn.analysis.programs.candidates import Candidate
from eqlearn.analysis.programs.constraints import Constraints
from eqlearn.analysis.programs.linear_algebra import cholesky
from eqlearn.analysis.programs.objectives import Chebyshev, LinearCost, Manhattan, Metric, Objective, Smooth
from eqlearn.core.arrays import Floats
from eqlearn.core.memory import require_memory

_REFINEMENTS = 20
_BYTES_PER_CELL = 400


class _Direction(NamedTuple):
    x: Floats
    z: Floats
    y: Floats


def follow_path(constraints: Constraints, objective: Objective) -> Iterator[Candidate]:
    job = f"the interior-point method on {constraints.size:,} profiles"
    require_memory(_BYTES_PER_CELL * constraints.size, job, "use fewer players or actions")
    path, judged = _Path(constraints, objective), 0
    for _ in range(150 + 2 * math.isqrt(constraints.size)):
        try:
            with np.errstate(over="raise", invalid="raise", divide="raise"):
                path.advance()
        except (np.linalg.LinAlgError, FloatingPointError):
            break
        if path.x @ path.z < 1e-7 * path.start_gap:
            yield path.candidate()
            if (judged := judged + 1) > 20:
                return
    yield path.candidate()


class _Path:
    """Positive variables x and their duals z, with multipliers y of `[G; 1] p + spare @ w = limits`.

    x holds w (slacks and auxiliaries), then p. For a norm, t - (p - q) and t + (p - q) follow, where t is
    one radius (L-infinity) or one for each cell (L1), and the objective is the sum of t.
    """

    def __init__(self, constraints: Constraints, objective: Objective) -> None:
        self.constraints, self.objective = constraints, objective
        rows, size = constraints.rows, constraints.size
        auxiliary = sparse.eye(rows.count + 1, rows.count) @ rows.auxiliary
        self.spare = sparse.csr_array(sparse.hstack([sparse.eye(rows.count + 1, rows.count), auxiliary]))
        self.limits = np.append(rows.limits, 1)
        self.is_norm = isinstance(objective, Manhattan | Chebyshev)
        target = objective.target if isinstance(objective, Metric) else np.zeros(size)
        p = (target + 1 / size) / constraints.heights
        p /= p.sum()
        w = np.full(self.spare.shape[1], 0.1)
        x, scale = [w, p], 1.0
        if self.is_norm:
            t = np.abs(p - target) + p
            if isinstance(objective, Chebyshev):
                t = scale = t.max()
            x += [t - (p - target), t + (p - target)]
        self.x = np.concatenate(x)
        # The path is weighted by the mass near each cell. Rows that weigh much more only slow it down.
        of_rows = np.full(len(w), min(20 / size, 1 / len(w)))
        self.weights = scale * np.concatenate([of_rows, *[(target + 1 / size) / 2] * (len(x) - 1)])
        self.z = self.weights / self.x
        self.start_gap = float(self.weights.sum())
        self.y = np.zeros(rows.count + 1)

    def candidate(self) -> Candidate:
        return Candidate(self._split(self.x)[1][0].copy(), self.y[:-1].copy(), self.y[-1])

    def advance(self) -> None:
        x, z = self.x, self.z
        self._factorise()
        gap = x @ z
        affine = self._direction(np.zeros(len(x)), refine=False)
        primal, dual = self._lengths(affine, 1)
        reached = (x + primal * affine.x) @ (z + dual * affine.z)
        centring = np.clip((reached / gap) ** 2, 1e-3, 1) * gap / self.start_gap
        step = self._direction((centring * self.weights - min(primal, dual) * affine.x * affine.z) / x)
        primal, dual = self._lengths(step, 0.99)
        self.x, self.z, self.y = x + primal * step.x, z + dual * step.z, self.y + dual * step.y

    def _factorise(self) -> None:
        objective, (w, (p, *_)) = self.objective, self._split(self.x)
        self.ratios = self.z / self.x
        of_w, (stiffness, *sides) = self._split(self.ratios)
        self.gradient = self._transposed(self.y)
        if isinstance(objective, LinearCost):
            self.gradient += objective.costs
        elif isinstance(objective, Smooth):
            slope, curvature = objective.derivatives(p)
            self.gradient, stiffness = self.gradient + slope, stiffness + curvature
        if self.is_norm:
            self.both, self.tilt, product = sides[0] + sides[1], sides[1] - sides[0], 4 * sides[0] * sides[1]
            if isinstance(objective, Manhattan):
                stiffness = stiffness + product / self.both
            else:
                self.pivot = ((stiffness * self.both + product) / (stiffness + self.both)).sum()
                stiffness = stiffness + self.both
        self.give = 1 / stiffness
        normal = sparse.csr_array(self.spare.multiply(1 / of_w) @ self.spare.T).toarray()
        normal[:-1, :-1] += self.constraints.gram(self.give)
        normal[-1] = normal[:, -1] = self._forward(self.give)
        if isinstance(objective, Chebyshev):
            coupling = self._forward(self.tilt * self.give)
            normal += np.outer(coupling, coupling / self.pivot)
        self.factor = cholesky(normal)
        self.residual = self._forward(p) + self.spare @ w - self.limits

    def _direction(self, wanted: Floats, refine: bool = True) -> _Direction:
        """The Newton step that aims x * z at `wanted * x`."""
        for_w, (for_p, *sides) = self._split(wanted)
        push_w, push_p, push_t = for_w - self.spare.T @ self.y, for_p - self.gradient, np.zeros(1)
        if self.is_norm:
            push_p += sides[1] - sides[0]
            push_t = sides[0] + sides[1]
            push_t = (push_t if isinstance(self.objective, Manhattan) else push_t.sum(keepdims=True)) - 1
        of_w = self._split(self.ratios)[0]
        dw, (dp, dt), dy = push_w / of_w, self._yield_to(push_p, push_t), np.zeros(len(self.y))
        missed = self.residual + self._forward(dp) + self.spare @ dw
        # Conjugate gradients recover the digits that the factor loses as the system turns singular.
        search, last_size = dy, np.inf
        for _ in range(_REFINEMENTS if refine else 1):
            solved = cho_solve((self.factor, True), missed, check_finite=False)
            if not (size := missed @ solved):
                break
            search, last_size = solved + size / last_size * search, size
            less_w = self.spare.T @ search / of_w
            less_p, less_t = self._yield_to(self._transposed(search), np.zeros(1))
            effect = self._forward(less_p) + self.spare @ less_w
            if (curvature := search @ effect) <= 0:
                break
            step = size / curvature
            dw, dp, dt = dw - step * less_w, dp - step * less_p, dt - step * less_t
            dy, missed = dy + step * search, missed - step * effect
            if np.abs(missed).max() < 1e-14 + 1e-3 * np.abs(self.residual).max():
                break
        dx = np.concatenate([dw, dp, dt - dp, dt + dp] if self.is_norm else [dw, dp])
        return _Direction(dx, wanted - self.z - self.ratios * dx, dy)

    def _yield_to(self, push_p: Floats, push_t: Floats) -> tuple[Floats, Floats]:
        """How p and t move under these forces, with the multipliers held."""
        if isinstance(self.objective, Manhattan):
            dp = self.give * (push_p - self.tilt * push_t / self.both)
            return dp, (push_t - self.tilt * dp) / self.both
        if isinstance(self.objective, Chebyshev):
            dt = (push_t - self.tilt @ (self.give * push_p)) / self.pivot
            return self.give * (push_p - self.tilt * dt), dt
        return self.give * push_p, push_t

    def _lengths(self, step: _Direction, share: float) -> tuple[float, float]:
        """How far x and z can go, at most 1, using `share` of their room."""
        primal, dual = (share / max(share, -(d / v).min()) for d, v in ((step.x, self.x), (step.z, self.z)))
        return (min(primal, dual),) * 2 if isinstance(self.objective, Smooth) else (primal, dual)

    def _split(self, values: Floats) -> tuple[Floats, Floats]:
        count = self.spare.shape[1]
        return values[:count], values[count:].reshape(-1, self.constraints.size)

    def _forward(self, p: Floats) -> Floats:
        return np.append(self.constraints.gains(p), p.sum())

    def _transposed(self, y: Floats) -> Floats:
        charges = self.constraints.charges(y[:-1])
        charges += y[-1]
        return charges
