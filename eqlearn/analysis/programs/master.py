"""A linear program over the cells chosen so far, which HiGHS re-solves from its last basis."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from eqlearn.analysis.programs.highs import DUAL_SIMPLEX, PRIMAL_SIMPLEX, is_solved, with_rows
from eqlearn.analysis.programs.rows import ConstraintRows
from eqlearn.core.arrays import Floats


class Optimum(NamedTuple):
    """`weights` of the columns in the order added, and the `violation` that every row was allowed."""

    weights: Floats
    violation: float
    multipliers: Floats
    level: float


class Master:
    """Weights that sum to 1. Rows may be violated at a `penalty`, so that there is always a solution.

    `work` counts pivots times matrix entries: a measure of time that is the same on every machine.
    """

    def __init__(self, rows: ConstraintRows, penalty: float, least_violation: float = 0.0) -> None:
        self._highs = with_rows(np.append(np.full(rows.count, -np.inf), 1), np.append(rows.limits, 1))
        every_row = np.arange(rows.count)
        self._highs.addCol(penalty, least_violation, np.inf, rows.count, every_row, -np.ones(rows.count))
        if extra := rows.auxiliary.shape[1]:
            _add_columns(self._highs, sparse.csr_array(rows.auxiliary.T), np.zeros(extra))
        self._first, self._stretch = 1 + extra, np.empty(0)
        # The primal method suits added columns, but stalls where thousands of rows tie at 0.
        self._warm_strategy = PRIMAL_SIMPLEX if rows.count < 1500 else DUAL_SIMPLEX
        self.penalty, self.work = penalty, 0

    def add(
        self,
        columns: sparse.csr_array,
        cost: Floats | float,
        low: Floats | float = 0,
        high: Floats | float = np.inf,
    ) -> None:
        """Each row of `columns` becomes a variable between `low` and `high`."""
        count, rows = columns.shape
        if not count:
            return
        if np.isfinite(high).all():  # The dual method flips many such variables in one pivot.
            self._warm_strategy = DUAL_SIMPLEX
        # An outlier needs a weight far under HiGHS's tolerance. Its root goes into the variable.
        owners = np.repeat(np.arange(count), np.diff(columns.indptr))
        stretch = np.ones(count)
        tall = np.abs(columns.data) > 2
        np.maximum.at(stretch, owners[tall], np.sqrt(np.abs(columns.data[tall])))
        ends = columns.indptr[1:]
        entries = np.insert(columns.data / stretch[owners], ends, 1 / stretch)
        layout = np.insert(columns.indices, ends, rows), columns.indptr + np.arange(count + 1)
        _add_columns(
            self._highs, sparse.csr_array((entries, *layout)), cost / stretch, low * stretch, high * stretch
        )
        self._stretch = np.append(self._stretch, stretch)

    def raise_penalty(self) -> None:
        self.penalty *= 100
        self._highs.changeColCost(0, self.penalty)

    def solve(self) -> Optimum | None:
        """None if HiGHS finds no optimum, from its last basis or from nothing."""
        for _ in range(2):
            solved = _run(self._highs)
            self.work += self._highs.getInfo().simplex_iteration_count * self._highs.getNumNz()
            if solved:
                self._highs.setOptionValue("simplex_strategy", self._warm_strategy)
                solution = self._highs.getSolution()
                values, duals = np.array(solution.col_value), -np.array(solution.row_dual)
                weights = values[self._first :] / self._stretch
                return Optimum(weights, values[0], np.maximum(duals[:-1], 0), duals[-1])
            self._highs.clearSolver()
            self._highs.setOptionValue("simplex_strategy", DUAL_SIMPLEX)
        return None


def solve_small(costs: Floats, matrix: Floats, limits: Floats) -> tuple[Floats, Floats] | None:
    """The x >= 0 that minimises `costs @ x` with `matrix @ x <= limits`, and the rows' multipliers."""
    highs = with_rows(np.full(len(limits), -np.inf), limits)
    _add_columns(highs, sparse.csr_array(matrix.T), costs)
    if not _run(highs):
        return None
    solution = highs.getSolution()
    return np.array(solution.col_value), -np.array(solution.row_dual)


def _run(highs: Any) -> bool:
    """Whether HiGHS found an optimum. Beside an outlier it can cycle, so its pivots are limited."""
    highs.setOptionValue("simplex_iteration_limit", 1000 + 40 * highs.getNumRow() + 4 * highs.getNumCol())
    highs.run()
    return is_solved(highs)


def _add_columns(
    highs: Any, columns: sparse.csr_array, costs: Floats, low: Any = 0.0, high: Any = np.inf
) -> None:
    layout = columns.nnz, columns.indptr[:-1], columns.indices, columns.data
    highs.addCols(len(costs), costs, np.full(len(costs), low), np.full(len(costs), high), *layout)
