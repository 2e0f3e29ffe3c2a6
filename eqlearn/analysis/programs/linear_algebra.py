"""Newton systems, which are singular wherever actions repeat or constraints tie."""

import numpy as np
from scipy import linalg

from eqlearn.core.arrays import Floats


def cholesky(matrix: Floats) -> Floats:
    """The lower factor of a semidefinite matrix, with its diagonal raised as little as it takes."""
    diagonal = np.maximum(matrix.diagonal(), 1e-30 * matrix.diagonal().max(initial=1e-200))
    for share in 10.0 ** np.arange(-15, 2, 2):
        raised = matrix.copy()
        np.fill_diagonal(raised, diagonal * (1 + share))
        try:
            return np.asarray(linalg.cholesky(raised, True, True, check_finite=False), np.float64)
        except np.linalg.LinAlgError:
            continue
    raise np.linalg.LinAlgError("the matrix is not semidefinite")


def non_negative_minimum(hessian: Floats, gradient: Floats, start: Floats) -> Floats:
    """The non-negative point that minimises the quadratic model around `start`."""
    from scipy.optimize import nnls  # SciPy's optimisers are slow to import.

    lower = cholesky(hessian)
    wanted = lower.T @ start - linalg.solve_triangular(lower, gradient, lower=True)
    return np.asarray(nnls(lower.T, wanted, maxiter=10 * len(start) + 100)[0], np.float64)
