"""The simplex method for a matrix game, on a dense tableau with steepest-edge pivots."""

import numpy as np

from eqlearn.core.arrays import Array, Floats, Integers
from eqlearn.jit import Span, bind, kernel

_PERTURBATION = 1e-9
_LEAST_PIVOT = 1e-8
_LEAST_GAIN = 1e-12
_VECTOR = 16
_ENTRIES_PER_CALL = 40_000
"""What the calls of NumPy in one pivot cost, in entries."""

_work_before_compiling = 15_000_000
"""Loading Numba takes far longer than a few small games do. This counts down in entries times pivots."""


class Tableau:
    """A game with payoffs of about unit size, and the pivots made so far.

    With the value shifted above 0, the column player maximises sum(y) subject to `matrix @ y <= 1`, and
    the row player's strategy is the dual. The limits come twice: perturbed, to break ties, and as they are.
    A caller that knows what the row player's safest action is sure of passes that as `floor`.
    """

    def __init__(self, matrix: Floats, floor: float | None = None) -> None:
        self._turned = matrix.shape[0] > 2 * matrix.shape[1]  # Long rows suit SIMD.
        matrix = -matrix.T if self._turned else matrix
        rows, columns = self._shape = matrix.shape
        width = -(-(columns + 2) // _VECTOR) * _VECTOR  # Columns of zeros fill the last vector.
        table = self._table = np.zeros((rows + 1, width))
        floor = matrix.min(axis=1).max() if floor is None or self._turned else floor
        np.add(matrix, 0.1 - floor, out=table[:-1, :columns])
        table[:-1, -2] = 1 + _PERTURBATION * np.sin(np.arange(1.0, rows + 1))
        table[:-1, -1], table[-1, :columns] = 1, -1
        self._variables = np.arange(width - 2 + rows, dtype=np.int64)
        self._lengths = 1 + np.einsum("ij,ij->j", table, table)

    def advance(self, pivots: int) -> list[Floats]:
        """Multiples of the strategies after up to `pivots` more. They are optimal if that is enough."""
        global _work_before_compiling
        _work_before_compiling -= (self._table.size + _ENTRIES_PER_CALL) * min(self._shape)
        arguments = self._table, self._variables, self._lengths, np.empty_like(self._lengths)
        if _work_before_compiling > 0:
            _optimise_in_numpy(pivots, *arguments[:3])
        else:
            bind(_optimise, *arguments)(Span(0, pivots))
        x, y = multiples(self._table, self._variables)
        return [x, y[: self._shape[1]]][:: -1 if self._turned else 1]


def multiples(tableau: Array, variables: Integers) -> list[Array]:
    """Return the multiples of both players' strategies that a tableau holds, in its own kind of number."""
    columns = tableau.shape[1] - 2
    duals, values = np.zeros((2, len(variables)), tableau.dtype)
    duals[variables[:columns]], values[variables[columns:]] = tableau[-1, :-2], tableau[:-1, -1]
    return [duals[columns:], values[:columns]]


def exchange(tableau: Array, variables: Integers, leaving: int, entering: int) -> None:
    """Pivot by whole arrays, of floats or of decimals."""
    factors, basic = tableau[:, entering].copy(), tableau.shape[1] - 2 + leaving
    tableau[:, entering], tableau[leaving, entering] = 0, 1
    tableau[leaving] *= 1 / factors[leaving]
    factors[leaving] = 0
    tableau -= np.einsum("i,j->ij", factors, tableau[leaving])
    variables[entering], variables[basic] = variables[basic], variables[entering]


def _optimise_in_numpy(pivots: int, tableau: Floats, variables: Integers, lengths: Floats) -> None:
    """`_optimise` by whole arrays, which a kernel may not allocate. Its loops are slow to interpret."""
    costs, limits = tableau[-1, :-2], tableau[:-1, -2]
    for _ in range(pivots):
        entering = int((np.where(costs < -_LEAST_GAIN, costs * costs, 0) / lengths[:-2]).argmax())
        rates = tableau[:-1, entering]
        if costs[entering] >= -_LEAST_GAIN or not len(rows := np.flatnonzero(rates > _LEAST_PIVOT)):
            return
        exchange(tableau, variables, rows[(np.maximum(limits[rows], 0) / rates[rows]).argmin()], entering)
        lengths[:] = 1 + np.einsum("ij,ij->j", tableau, tableau)


@kernel
def steepest_column(costs: Floats, lengths: Floats, least_gain: float) -> int:
    """Return the column to enter, by a tableau's last row, or -1 if none gains."""
    entering, steepest = -1, 0.0
    for column in range(len(costs) - 2):
        cost = costs[column]
        if cost < -least_gain and cost * cost > steepest * lengths[column]:
            entering, steepest = column, cost * cost / lengths[column]
    return entering


@kernel
def _optimise(pivots: Span, tableau: Floats, variables: Integers, lengths: Floats, scratch: Floats) -> None:
    """`variables` names each column's and then each row's, and `lengths` holds each edge's, squared."""
    rows, columns = tableau.shape[0] - 1, tableau.shape[1] - 2
    for _ in range(pivots.stop):
        entering = steepest_column(tableau[rows], lengths, _LEAST_GAIN)
        if entering < 0:
            return
        leaving, nearest = -1, np.inf
        for row in range(rows):
            rate, room = tableau[row, entering], max(tableau[row, columns], 0.0)
            if rate > _LEAST_PIVOT and room < nearest * rate:
                leaving, nearest = row, room / rate
        if leaving < 0:
            return
        _pivot(tableau, leaving, entering, lengths, scratch)
        variables[entering], variables[columns + leaving] = variables[columns + leaving], variables[entering]


@kernel
def _pivot(tableau: Floats, leaving: int, entering: int, lengths: Floats, source: Floats) -> None:
    """The pivot row is copied to `source`: a loop that reads it in place does not vectorise."""
    inverse, tableau[leaving, entering] = 1 / tableau[leaving, entering], 1
    for column in range(len(source)):
        source[column] = tableau[leaving, column] = tableau[leaving, column] * inverse
        lengths[column] = 1 + source[column] * source[column]
    for row in range(len(tableau)):
        if row != leaving:
            own = tableau[row]
            factor, own[entering] = own[entering], 0
            for column in range(len(own)):
                entry = own[column] - factor * source[column]
                own[column] = entry
                lengths[column] += entry * entry
