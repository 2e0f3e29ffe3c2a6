"""The simplex method with about 32 digits, for payoffs that differ too much in size for one float.

Each number is the sum of two floats, a high part and a low one (Dekker 1971).
"""

from typing import Any

import numpy as np

from eqlearn.analysis.matrices.tableau import multiples, steepest_column
from eqlearn.core.arrays import Floats, Integers
from eqlearn.jit import Span, bind, kernel

_PERTURBATION = 1e-22
_LEAST = 1e-24
"""A smaller gain or pivot is rounding."""

_Long = tuple[float, float]


@np.errstate(over="ignore")  # The caller checks the answer.
def solve_in_long_floats(payoffs: Floats, floor: float, scale: float) -> list[Floats]:
    """Multiples of optimal strategies, if the value is about `scale` above `floor`. See `Tableau`."""
    rows, columns = payoffs.shape
    highs, lows = table = np.zeros((2, rows + 1, columns + 2))
    table[:, :-1, :columns] = np.ldexp(_exact_sum(payoffs, -floor), -np.frexp(scale)[1])
    highs[:-1, columns:], highs[-1, :columns] = 1, -1
    lows[:-1, columns] = _PERTURBATION * np.sin(np.arange(1.0, rows + 1))
    variables, lengths = np.arange(columns + rows, dtype=np.int64), 1 + (highs**2).sum(axis=0)
    bind(_optimise, highs, lows, variables, lengths, np.empty((2, columns + 2)))(
        Span(0, 20 * (rows + columns))
    )
    return multiples(highs, variables)


@kernel
def _optimise(
    pivots: Span, highs: Floats, lows: Floats, variables: Integers, lengths: Floats, source: Floats
) -> None:
    rows, columns = highs.shape[0] - 1, highs.shape[1] - 2
    for _ in range(pivots.stop):
        entering = steepest_column(highs[rows], lengths, _LEAST)
        if entering < 0:
            return
        leaving, nearest = -1, (np.inf, 0.0)
        for row in range(rows):
            if highs[row, entering] > _LEAST:
                inverse = _inverse((highs[row, entering], lows[row, entering]))
                ratio = _product((highs[row, columns], lows[row, columns]), inverse)
                if ratio[0] - nearest[0] < nearest[1] - ratio[1]:
                    leaving, nearest = row, ratio
        if leaving < 0:
            return
        _pivot(highs, lows, leaving, entering, lengths, source)
        variables[entering], variables[columns + leaving] = variables[columns + leaving], variables[entering]


@kernel
def _pivot(highs: Floats, lows: Floats, leaving: int, entering: int, lengths: Floats, source: Floats) -> None:
    inverse = _inverse((highs[leaving, entering], lows[leaving, entering]))
    highs[leaving, entering], lows[leaving, entering] = 1, 0
    for column in range(len(lengths)):
        high, low = _product((highs[leaving, column], lows[leaving, column]), inverse)
        highs[leaving, column], lows[leaving, column] = source[0, column], source[1, column] = high, low
        lengths[column] = 1 + high * high
    for row in range(len(highs)):
        if row != leaving:
            factor = -highs[row, entering], -lows[row, entering]
            highs[row, entering] = lows[row, entering] = 0
            for column in range(len(lengths)):
                change = _product(factor, (source[0, column], source[1, column]))
                high, low = _sum((highs[row, column], lows[row, column]), change)
                highs[row, column], lows[row, column] = high, low
                lengths[column] += high * high


@kernel
def _exact_sum(a: Any, b: Any) -> tuple[Any, Any]:
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


@kernel
def _sum(a: _Long, b: _Long) -> _Long:
    total, rest = _exact_sum(a[0], b[0])
    return _exact_sum(total, rest + a[1] + b[1])


@kernel
def _product(a: _Long, b: _Long) -> _Long:
    """Rounding to single precision splits each high part into halves whose products are exact."""
    a_top, b_top = np.float64(np.float32(a[0])), np.float64(np.float32(b[0]))
    a_rest, b_rest, high = a[0] - a_top, b[0] - b_top, a[0] * b[0]
    low = a_top * b_top - high + a_top * b_rest + a_rest * b_top + a_rest * b_rest
    return _exact_sum(high, low + a[0] * b[1] + a[1] * b[0])


@kernel
def _inverse(a: _Long) -> _Long:
    near = 1 / a[0]
    high, low = _product(a, (near, 0.0))
    return _exact_sum(near, near * (1 - high - low))
