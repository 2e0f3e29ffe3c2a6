"""A double oracle in decimals of any length: the last resort, as for a penalty of 1e100."""

import math
from decimal import Context, Decimal, localcontext
from typing import Any

import numpy as np

from eqlearn.analysis.matrices.tableau import exchange, multiples
from eqlearn.core.arrays import Array, Floats, Integers

_MOST_WORK = 3e7
"""Entries times pivots, at the usual number of digits. That is some seconds."""
_USUAL_DIGITS = 200
_PLAYED = 1e-9
_REPLIES = 8

_as_decimals: Any = np.frompyfunc(Decimal, 1, 1)


def solve_in_decimals(payoffs: Floats, guess: list[Floats]) -> list[Floats] | None:
    """Optimal strategies, from subgames around a `guess`, or None if those grow too large."""
    rows, columns = (np.flatnonzero(mix > _PLAYED) for mix in guess)
    # A probability can be as small as a product of ratios of payoffs. Ties are broken far below that.
    steps = np.diff(np.unique(payoffs / 2))
    places = 20 + 2 * math.ceil(math.log10(steps.sum()) - math.log10(steps.min()))
    work = _MOST_WORK / max(3 * places / _USUAL_DIGITS, 1) ** 2
    with localcontext(Context(prec=3 * places)):
        low, spread, tiny = Decimal(payoffs.min()), 2 * Decimal(steps.sum()), Decimal(10) ** -places
        while (work := work - len(rows) * len(columns) * (len(rows) + len(columns))) > 0:
            across, down = (
                1 + (_as_decimals(part) - low) / spread for part in (payoffs[:, columns], payoffs[rows])
            )
            x, y = _simplex(across[rows], tiny)
            better = _replies(across @ y, rows, tiny), _replies(-(x @ down), columns, tiny)
            if not any(map(len, better)):
                found = [np.zeros(actions) for actions in payoffs.shape]
                found[0][rows], found[1][columns] = x / x.sum(), y / y.sum()
                return found
            rows, columns = np.append(rows, better[0]), np.append(columns, better[1])
    return None


def _replies(payoffs: Array, members: Integers, tiny: Decimal) -> Integers:
    """The best few actions that beat all `members`."""
    best = np.argsort(-payoffs)[: _REPLIES + len(members) // 4]
    return best.compress(payoffs[best] > payoffs[members].max() + tiny)


def _simplex(matrix: Array, tiny: Decimal) -> tuple[Array, Array]:
    """Multiples of optimal strategies of a positive matrix. It is laid out as in `Tableau`."""
    rows, columns = matrix.shape
    zero = tiny * tiny.sqrt()
    table = np.full((rows + 1, columns + 2), Decimal(1))
    table[:-1, :columns], table[-1, :columns] = matrix, Decimal(-1)
    table[:-1, -2] += tiny * _as_decimals(np.sin(np.arange(1.0, rows + 1)))
    variables = np.arange(columns + rows)
    for _ in range(20 * (rows + columns)):
        entering = int(table[-1, :columns].argmin())
        limits = np.flatnonzero(table[:-1, entering] > zero)
        if table[-1, entering] > -zero or not len(limits):
            break
        exchange(table, variables, limits[(table[limits, -2] / table[limits, entering]).argmin()], entering)
    x, y = (mix * (mix > zero) for mix in multiples(table, variables))
    return x, y
