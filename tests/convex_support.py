"""Sets and games for the tests of continuous play."""

import cvxpy as cp
import numpy as np
import pytest

import eqlearn as eq
from eqlearn.sets import Ball, Box, Polytope, Simplex

KINDS = "box", "ball", "simplex", "polytope"


@pytest.fixture
def interpreted(monkeypatch):
    """A short run takes less time than compiling its kernels would."""
    monkeypatch.setattr("eqlearn.jit.steps._INTERPRETED", True)


def random_set(kind, rng, size=3):
    center = rng.normal(0, 0.5, size)
    if kind == "box":
        return Box(center - rng.uniform(0.5, 2, size), center + rng.uniform(0.5, 2, size))
    if kind == "ball":
        return Ball(center, rng.uniform(0.5, 2))
    if kind == "simplex":
        return Simplex(size)
    normals = np.vstack([rng.normal(size=(2, size)), -np.eye(size), np.ones(size)])
    return Polytope(normals, normals @ center + rng.uniform(0.5, 2, len(normals)))


def random_terms(rng, curvature=1.0, size=3):
    """P, A, Q, b and c."""
    first, coupling, second = rng.normal(size=(3, size, size))
    scale = curvature / size
    return scale * first @ first.T, coupling, scale * second @ second.T, *rng.normal(size=(2, size))


def random_saddle(kinds, seed, curvature=1.0):
    """A quadratic game, and its cost written out for NumPy and for CVXPY."""
    rng = np.random.default_rng(seed)
    p, a, q, b, c = random_terms(rng, curvature)

    def cost(x, y):
        return x @ p @ x / 2 + x @ a @ y - y @ q @ y / 2 + b @ x + c @ y

    def expression(x, y):
        return cp.quad_form(x, p) / 2 + x @ a @ y - cp.quad_form(y, q) / 2 + b @ x + c @ y

    return eq.SaddleGame.quadratic(p, a, q, b, c, [random_set(kind, rng) for kind in kinds]), cost, expression


def lowest(region, objective):
    """The least value of a CVXPY objective, with the set stated in its own units."""
    x = cp.Variable(region.size)
    inside = {
        Box: lambda: [x >= region.low, x <= region.high],
        Ball: lambda: [cp.norm(x - region.center) <= region.radius],
        Simplex: lambda: [x >= 0, cp.sum(x) == 1],
        Polytope: lambda: [region.A @ x <= region.b],
    }
    return cp.Problem(cp.Minimize(objective(x)), inside[type(region)]()).solve(cp.CLARABEL)
