"""The linear program that reweights profiles, kept warm while columns come and go."""

from typing import NamedTuple

import numpy as np

from eqlearn.analysis.programs.highs import PRIMAL_SIMPLEX, is_solved, with_rows
from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.errors import SolverError

_MARGIN_WORTH = 0.05
_OPTIONS = {"solver": "simplex", "simplex_strategy": PRIMAL_SIMPLEX, "simplex_scale_strategy": 0}
"""The primal method, because new columns leave its basis feasible."""


class Reweighting(NamedTuple):
    support: Integers
    """The names of the profiles with weight: at most one more than there are deviations."""
    weights: Floats
    duals: Floats
    """How much each deviation holds the objective back."""
    objective: float


class ReweightingProgram:
    """Minimises the sum of the players' positive gains, and next to that pushes them `margins` below 0.

    Parameters
    ----------
    players
        Whose each deviation is. There is a row for each, and one for the sum of the weights.
    """

    def __init__(self, players: Integers, margins: Floats) -> None:
        size, count = len(players), len(margins)
        self._highs = with_rows(
            np.append(np.full(size, -np.inf), 1), np.append(np.zeros(size), 1), **_OPTIONS
        )
        # Each player has two columns before those of the profiles: its gain above 0, and below.
        entries = size, players.searchsorted(np.arange(count)), np.arange(size), -np.ones(size)
        self._highs.addCols(count, np.ones(count), np.zeros(count), np.full(count, np.inf), *entries)
        self._highs.addCols(count, np.full(count, _MARGIN_WORTH), -margins, np.zeros(count), *entries)
        self._first = 2 * count
        self._names = np.zeros(0, np.int64)

    def put(self, names: Integers, gains: Floats, rewards: Floats | None = None) -> None:
        """Add a column for each profile, in place of any that has the same name."""
        if len(stale := np.flatnonzero(np.isin(self._names, names))):
            self._highs.changeColsBounds(len(stale), stale + self._first, *np.zeros((2, len(stale))))
            self._names[stale] = -1
        count, columns = len(names), np.column_stack([gains, np.ones(len(names))])
        column, row = np.nonzero(columns)
        costs = np.zeros(count) if rewards is None else -rewards
        bounds, firsts = (np.zeros(count), np.full(count, np.inf)), column.searchsorted(np.arange(count))
        self._highs.addCols(count, costs, *bounds, len(row), firsts, row, columns[column, row])
        self._names = np.concatenate([self._names, names])

    def maximise(self, rewards: Floats, allowed: Floats) -> None:
        """From now on, keep each player's gain within `allowed`, and maximise `rewards[name]`."""
        costs = np.concatenate([np.zeros(self._first), -rewards[self._names]])
        self._highs.changeColsCost(len(costs), np.arange(len(costs)), costs)
        self._highs.changeColsBounds(len(allowed), np.arange(len(allowed)), allowed, allowed)

    def refactorise(self) -> None:
        """Have the next solution worked out afresh, without the rounding that many pivots have left."""
        basis = self._highs.getBasis()
        self._highs.clearSolver()
        self._highs.setBasis(basis)

    def solve(self) -> Reweighting:
        """Callers work out the gains of the weights for themselves, so a rough answer does no harm."""
        self._highs.run()
        if not is_solved(self._highs):
            self._highs.clearSolver()
            self._highs.run()
        found = self._highs.getSolution()
        weights = np.array(found.col_value)[self._first :]
        if not len(used := np.flatnonzero((weights > 1e-13) & (self._names >= 0))):
            raise SolverError(f"HiGHS could not reweight the profiles: {self._highs.getModelStatus().name}")
        duals = np.maximum(-np.array(found.row_dual)[:-1], 0)
        return Reweighting(
            self._names[used], weights[used] / weights[used].sum(), duals, self._highs.getObjectiveValue()
        )
