"""HiGHS, set up for linear programs whose columns arrive a few at a time."""

from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias

import numpy as np

from eqlearn.core.arrays import Floats, Integers

if TYPE_CHECKING:
    from scipy import sparse

DUAL_SIMPLEX, PRIMAL_SIMPLEX = 1, 4
"""Values of the option `simplex_strategy`."""

_OPTIONS = {
    "output_flag": False,
    "presolve": "off",
    "primal_feasibility_tolerance": 1e-10,
    "dual_feasibility_tolerance": 1e-10,
    "small_matrix_value": 1e-12,
}


class PackedColumns(NamedTuple):
    """The fields of a `csr_array` with a row for each column, without the cost of its checks."""

    data: Floats
    indices: Integers
    indptr: Integers

    @classmethod
    def of(cls, dense: Floats) -> Self:
        """From an array [column, row]."""
        columns, rows = np.nonzero(dense)
        return cls(dense[columns, rows], rows, columns.searchsorted(np.arange(len(dense) + 1)))

    def as_matrix(self, rows: int) -> "sparse.csr_array":
        from scipy import sparse  # Importing it takes longer than solving a small game.

        return sparse.csr_array(tuple(self), shape=(len(self.indptr) - 1, rows))


Columns: TypeAlias = "PackedColumns | sparse.csr_array"


def with_rows(lower: Floats, upper: Floats, **options: Any) -> Any:
    """A program with these bounds on its rows, and no columns yet."""
    import highspy

    highs = highspy.Highs()
    for name, value in (_OPTIONS | options).items():
        highs.setOptionValue(name, value)
    highs.addRows(len(lower), lower, upper, 0, [], [], [])
    return highs


def add_columns(
    highs: Any,
    columns: Columns,
    costs: Floats | float,
    low: Floats | float = 0,
    high: Floats | float = np.inf,
) -> None:
    count = len(columns.indptr) - 1
    layout = len(columns.data), columns.indptr[:-1], columns.indices, columns.data
    highs.addCols(count, *(np.full(count, values, np.float64) for values in (costs, low, high)), *layout)


def run_to_optimum(highs: Any) -> bool:
    """Whether HiGHS found an optimum. Beside an outlier it can cycle, so its pivots are limited."""
    highs.setOptionValue("simplex_iteration_limit", 1000 + 40 * highs.getNumRow() + 4 * highs.getNumCol())
    highs.run()
    return is_solved(highs)


def is_solved(highs: Any) -> bool:
    return bool(highs.getModelStatus().name == "kOptimal")


def solve_small(costs: Floats, matrix: Floats, limits: Floats) -> tuple[Floats, Floats] | None:
    """The x >= 0 that minimises `costs @ x` with `matrix @ x <= limits`, and the rows' multipliers."""
    highs = with_rows(np.full(len(limits), -np.inf), limits)
    add_columns(highs, PackedColumns.of(matrix.T), costs)
    if not run_to_optimum(highs):
        return None
    solution = highs.getSolution()
    return np.array(solution.col_value), -np.array(solution.row_dual)
