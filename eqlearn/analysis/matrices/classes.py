"""Actions that are alike by symmetry, as Blotto's plans are when the fields are permuted.

If the rows of each class earn the same against every class of columns, and the other way round, then even
play within classes loses nothing. Colour refinement finds them (Grohe, Kersting, Mladenov and Selman 2014).
"""

from collections.abc import Callable

import numpy as np

from eqlearn.core.arrays import Floats, Integers

_MOST_STEPS = 8
_ROUNDING = 1e-12


def solve_by_classes(matrix: Floats, solve: Callable[[Floats], list[Floats]]) -> list[Floats] | None:
    """Strategies from `solve` of the game between classes, or None unless those at least halve both sides."""
    rows, columns = (np.zeros(actions, np.int64) for actions in matrix.shape)
    for _ in range(_MOST_STEPS):
        count = rows.max() + columns.max()
        if 2 * (rows := _refined(matrix, rows, columns)).max() >= len(rows):
            return None
        if 2 * (columns := _refined(matrix.T, columns, rows)).max() >= len(columns):
            return None
        if rows.max() + columns.max() == count:
            firsts, sizes = np.unique(rows, return_index=True)[1], np.bincount(columns)
            x, y = solve(np.array([np.bincount(columns, payoffs) for payoffs in matrix[firsts]]) / sizes)
            return [(x / np.bincount(rows))[rows], (y / sizes)[columns]]
    return None


def _refined(matrix: Floats, rows: Integers, columns: Integers) -> Integers:
    """Split the classes of `rows` by what they earn against unrelated weights on those of `columns`."""
    earned = matrix @ np.sin(1.0 + np.arange(columns.max() + 1) ** 2)[columns]
    order, classes = np.lexsort((earned, rows)), np.zeros_like(rows)
    splits = (np.diff(rows[order]) > 0) | (np.diff(earned[order]) > _ROUNDING * len(columns))
    classes[order[1:]] = splits.cumsum()
    return classes
