"""Column generation: the master program over the profiles chosen so far, and the loop that adds to it."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from eqlearn.analysis.programs.highs import (
    DUAL_SIMPLEX,
    PRIMAL_SIMPLEX,
    Columns,
    PackedColumns,
    add_columns,
    run_to_optimum,
    with_rows,
)
from eqlearn.analysis.programs.lazy_rows import LazyRows
from eqlearn.analysis.programs.rows import ConstraintRows
from eqlearn.core.arrays import Floats, Integers

FIRST_PENALTY = 1e2
NEGLIGIBLE = 1e-10

_LAST_PENALTY = 1e10
_MARGIN_WORTH = 0.05


class Optimum(NamedTuple):
    """`weights` of the columns in the order added, and the total `violation` that the rows were allowed."""

    weights: Floats
    violation: float
    multipliers: Floats
    level: float


class Master:
    """Weights that sum to 1. Rows may be violated at a `penalty`, so that there is always a solution.

    Parameters
    ----------
    margins
        One for each of the rows' `owners`, whose violations then add up. Going this far under the limits is
        worth a little too. By default only the largest violation counts, down to `least_violation`.
    lazy
        Whether HiGHS gets a deviation's row only once a solution breaks it. The optimum is the same.

    Attributes
    ----------
    work
        Pivots times matrix entries: a measure of time that is the same on every machine.
    """

    def __init__(
        self,
        rows: ConstraintRows,
        penalty: float,
        margins: Floats | None = None,
        least_violation: float = 0,
        lazy: bool = False,
    ) -> None:
        # The primal method suits added columns, but stalls where thousands of rows tie at 0.
        self._warm_strategy = PRIMAL_SIMPLEX if rows.count < 1500 else DUAL_SIMPLEX
        options = {} if margins is None else {"simplex_strategy": PRIMAL_SIMPLEX, "simplex_scale_strategy": 0}
        lower, upper = np.append(np.full(rows.count, -np.inf), 1), np.append(rows.limits, 1)
        self._lazy = LazyRows(upper, rows.deviations.blocks) if lazy else None
        given = self._lazy.given if self._lazy else slice(None)
        self._highs = with_rows(lower[given], upper[given], **options)
        owners = np.minimum(rows.owners, 0) if margins is None else rows.owners
        relaxed, self._violations = np.flatnonzero(owners >= 0), np.arange(owners[-1] + 1)
        firsts = owners[relaxed].searchsorted(np.arange(owners[-1] + 2))
        relaxation = PackedColumns(-np.ones(len(relaxed)), relaxed, firsts)
        self._add_columns(relaxation, penalty, least_violation)
        if margins is not None:
            self._add_columns(relaxation, _MARGIN_WORTH * penalty, -margins, 0)
            self._warm_strategy = PRIMAL_SIMPLEX
        if rows.summed:
            self._add_columns(rows.auxiliary.T.tocsr(), 0)
        self._first, self._stretch, self._sum_row = self._highs.getNumCol(), np.empty(0), rows.count
        self.penalty, self.work = penalty, 0

    def add(
        self, columns: Columns, cost: Floats | float, low: Floats | float = 0, high: Floats | float = np.inf
    ) -> None:
        """Make each of `columns` a variable between `low` and `high`."""
        if not (count := len(columns.indptr) - 1):
            return
        if np.isfinite(high).all():  # The dual method flips many such variables in one pivot.
            self._warm_strategy = DUAL_SIMPLEX
        # An outlier needs a weight far under HiGHS's tolerance. Its root goes into the variable.
        stretch, entries, ends = np.ones(count), columns.data, columns.indptr[1:]
        if (tall := np.abs(entries) > 2).any():
            variables = np.repeat(np.arange(count), np.diff(columns.indptr))
            np.maximum.at(stretch, variables[tall], np.sqrt(np.abs(entries[tall])))
            entries = entries / stretch[variables]
        summed = PackedColumns(
            np.insert(entries, ends, 1 / stretch),
            np.insert(columns.indices, ends, self._sum_row),
            columns.indptr + np.arange(count + 1),
        )
        self._add_columns(summed, cost / stretch, low * stretch, high * stretch)
        self._stretch = np.concatenate([self._stretch, stretch])

    def retire(self, columns: Integers) -> None:
        """Keep these columns at 0 from now on."""
        self._highs.changeColsBounds(len(columns), columns + self._first, *np.zeros((2, len(columns))))

    def reprice(self, costs: Floats, penalty: float) -> None:
        """Give every column a new cost, and violations a new penalty. Margins lose their worth."""
        every = np.concatenate([np.zeros(self._first), costs / self._stretch])
        every[self._violations] = self.penalty = penalty
        self._highs.changeColsCost(len(every), np.arange(len(every)), every)

    def raise_penalty(self) -> bool:
        """Make violations dearer, and say whether that was still possible."""
        if self.penalty >= _LAST_PENALTY:
            return False
        self.penalty *= 100
        count = len(self._violations)
        self._highs.changeColsCost(count, self._violations, np.full(count, self.penalty))
        return True

    def refactorise(self) -> None:
        """Have the next solution worked out afresh, without the rounding that many pivots have left."""
        basis = self._highs.getBasis()
        self._highs.clearSolver()
        self._highs.setBasis(basis)

    def solve(self) -> Optimum | None:
        """None if HiGHS finds no optimum, from its last basis or from nothing."""
        for _ in range(2):
            while (solved := self._run()) and self._lazy and self._lazy.add_broken(self._highs):
                self._highs.setOptionValue("simplex_strategy", DUAL_SIMPLEX)
            if solved:
                self._highs.setOptionValue("simplex_strategy", self._warm_strategy)
                solution = self._highs.getSolution()
                values, duals = np.array(solution.col_value), -np.array(solution.row_dual)
                duals = self._lazy.spread(duals) if self._lazy else duals
                weights = values[self._first :] / self._stretch
                return Optimum(weights, values[self._violations].sum(), np.maximum(duals[:-1], 0), duals[-1])
            self._highs.clearSolver()
            self._highs.setOptionValue("simplex_strategy", DUAL_SIMPLEX)
        return None

    def _run(self) -> bool:
        solved = run_to_optimum(self._highs)
        self.work += self._highs.getInfo().simplex_iteration_count * self._highs.getNumNz()
        return solved

    def _add_columns(self, columns: Columns, *costs_and_bounds: Floats | float) -> None:
        add_columns(self._highs, self._lazy.keep(columns) if self._lazy else columns, *costs_and_bounds)


Pricing = Callable[[Optimum, int], bool]
"""Given the optimum, and how often in a row it has failed: improve the program, and say whether it did."""


def generate(
    solve: Callable[[], Optimum | None], pricing: Pricing, patience: int = 1, rounds: float = math.inf
) -> Iterator[Optimum]:
    """Yield each optimum of a master program, and have `pricing` add columns before the next.

    This ends after so many `rounds`, when pricing has failed `patience` times in a row, or if `solve` fails.
    """
    failures = 0
    while rounds > 0 and (optimum := solve()) is not None:
        yield optimum
        failures, rounds = 0, rounds - 1
        while not pricing(optimum, failures):
            if (failures := failures + 1) == patience:
                return
