"""Matrix games in exact arithmetic."""

from fractions import Fraction

import numpy as np

as_fractions = np.vectorize(Fraction, otypes=[object])


def solve(matrix):
    """The value and optimal strategies, by the simplex method with Bland's rule on a full tableau."""
    rows, columns = matrix.shape
    shift = 1 - Fraction(matrix.min())
    table = as_fractions(
        np.block([[matrix, np.eye(rows), np.ones((rows, 1))], [np.zeros(columns + rows + 1)]])
    )
    table[:rows, :columns] += shift
    table[rows, :columns] -= 1
    basis = list(range(columns, columns + rows))
    while (table[rows] < 0).any():
        entering = (table[rows] < 0).argmax()
        limits = [row for row in range(rows) if table[row, entering] > 0]
        leaving = min(limits, key=lambda row: (table[row, -1] / table[row, entering], basis[row]))
        pivot_row = table[leaving] / table[leaving, entering]
        table -= np.outer(table[:, entering], pivot_row)
        table[leaving], basis[leaving] = pivot_row, entering
    values, total = np.zeros(columns + rows, object), table[rows, -1]
    values[basis] = table[:rows, -1]
    return 1 / total - shift, table[rows, columns:-1] / total, values[:columns] / total


def gap(matrix, strategies, rounding=0):
    """The duality gap, if each term of an action's payoff may be out by a share `rounding`."""
    x, y = (mix / mix.sum() for mix in map(as_fractions, strategies))
    matrix = as_fractions(matrix)
    errors = Fraction(rounding) * abs(matrix)
    return float(((matrix - errors) @ y).max() - (x @ (matrix + errors)).min())


def joint_gap(matrix, distribution, swaps=False):
    """The CCE gap, or the CE gap, of joint play in a zero-sum game."""
    matrix, chances = as_fractions(matrix), as_fractions(distribution.to_dense())
    chances, gaps = chances / chances.sum(), []
    for own, told in (matrix, chances), (-matrix.T, chances.T):
        gains = told @ own.T - (told * own).sum(axis=1)[:, None]
        gaps.append(gains.max(axis=1).sum() if swaps else gains.sum(axis=0).max())
    return float(max(gaps))
