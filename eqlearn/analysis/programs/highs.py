"""HiGHS, set up for linear programs whose columns arrive a few at a time."""

from typing import Any

import highspy

from eqlearn.core.arrays import Floats

DUAL_SIMPLEX, PRIMAL_SIMPLEX = 1, 4
"""Values of the option `simplex_strategy`."""

_OPTIONS = {
    "output_flag": False,
    "presolve": "off",
    "primal_feasibility_tolerance": 1e-10,
    "dual_feasibility_tolerance": 1e-10,
    "small_matrix_value": 1e-12,
}


def with_rows(lower: Floats, upper: Floats, **options: Any) -> Any:
    """A program with these bounds on its rows, and no columns yet."""
    highs = highspy.Highs()
    for name, value in (_OPTIONS | options).items():
        highs.setOptionValue(name, value)
    highs.addRows(len(lower), lower, upper, 0, [], [], [])
    return highs


def is_solved(highs: Any) -> bool:
    return bool(highs.getModelStatus() == highspy.HighsModelStatus.kOptimal)
