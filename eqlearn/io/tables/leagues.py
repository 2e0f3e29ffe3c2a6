"""Leagues, in which both players choose among the same entrants and nobody has played itself."""

import warnings

import numpy as np

from eqlearn.core.arrays import Floats

_ROUNDING = 0.011
"""Two win rates, each rounded to whole percents, may miss their sum by a point."""


def even_result(matrix: Floats) -> float | None:
    """0, 0.5 or 50, if that is the mean of the two results of every pair of different entrants."""
    apart = ~np.eye(len(matrix), dtype=bool)
    means, largest = (matrix / 2 + matrix.T / 2)[apart], abs(matrix[apart]).max(initial=0)
    for even in 0.0, 0.5, 50.0:
        if len(means) and (abs(means - even) <= _ROUNDING * (even or largest)).all():
            return even
    return None


def fill_diagonal(matrix: Floats) -> bool:
    """Give an entrant an even result against itself, if the other results say what that is."""
    even = even_result(matrix)
    if even is not None:
        np.fill_diagonal(matrix, even)
        warnings.warn(
            f"the results of each action against itself are missing; they are taken as {even:g}, "
            f"since opposite results add up to {2 * even:g}",
            stacklevel=2,
        )
    return even is not None
