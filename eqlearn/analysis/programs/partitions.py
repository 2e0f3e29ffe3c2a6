"""L1 and L-infinity projections under few rows, by a linear program in which groups of cells move as one.

Its multipliers say which cells of a group would rather move otherwise, and the group is split there. A few
hundred groups often suffice, however many cells there are (Bienstock and Zuckerberg 2010).
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from eqlearn.analysis.programs.candidates import Candidate
from eqlearn.analysis.programs.constraints import Constraints
from eqlearn.analysis.programs.objectives import Chebyshev, Manhattan, Objective
from eqlearn.core.arrays import Floats, Integers

_MOST_STEPS = 50
_MANY_GROUPS, _MOST_GROUPS = 250, 1000
_FIRST_PENALTY, _LAST_PENALTY = 1e7, 1e12
"""For gains, which the first, coarse groups cannot avoid."""
_NEW_CELLS = 40
_OPTIONS = {"presolve": False, "primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}


def refine_partition(constraints: Constraints, objective: Objective) -> Iterator[Candidate]:
    assert isinstance(objective, Manhattan | Chebyshev)
    program = (_MovedMass if isinstance(objective, Manhattan) else _Radius)(constraints, objective.target)
    groups, last = np.zeros(constraints.size, np.int64), np.zeros(0)
    for _ in range(_MOST_STEPS):
        if (found := program.solve(groups)) is None:
            return
        yield found
        if np.array_equal(last, last := found.p):  # No split helps, so gains must be too cheap.
            if program.penalty >= _LAST_PENALTY:
                return
            program.penalty *= 30
        groups = program.split(groups, constraints.charges(found.multipliers) + found.level)
        groups = (np.cumsum(np.bincount(groups) > 0) - 1)[groups]


class _GroupProgram:
    def __init__(self, constraints: Constraints, target: Floats) -> None:
        self.target, self.limits, self.penalty = target, constraints.rows.limits, _FIRST_PENALTY
        by_row = np.array([constraints.charges(row) for row in np.eye(constraints.rows.count)])
        self.gains = np.ascontiguousarray(by_row.T)

    def pooled(self, groups: Integers, weights: Floats) -> tuple[Floats, Floats]:
        """Each group's total weight, and its mean gains under those weights."""
        totals = np.asarray(np.bincount(groups, weights), np.float64)
        members = sparse.csc_array((weights, groups, np.arange(len(groups) + 1)))
        return totals, members @ self.gains / np.where(totals > 0, totals, 1)[:, None]

    def minimise(
        self, costs: Floats, gains: Floats, bounds: Floats, ties: Any = None
    ) -> tuple[Floats, Floats, float] | None:
        """The best x with `ties @ x <= 0`, multipliers and level. x begins with masses of these `gains`."""
        rows, others = len(self.limits), len(costs) - len(gains)
        matrix = sparse.csr_array(np.column_stack([gains.T, np.zeros((rows, others)), -np.ones(rows)]))
        if ties is not None:
            matrix = sparse.vstack([matrix, sparse.hstack([ties, sparse.csr_array((ties.shape[0], 1))])])
        found = linprog(  # type: ignore[call-overload]  # Its stubs leave out sparse matrices.
            np.append(costs, self.penalty),
            matrix,
            np.append(self.limits, np.zeros(matrix.shape[0] - rows)),
            np.append(np.ones(len(gains)), np.zeros(others + 1))[None],
            [1],
            np.vstack([bounds, [0, np.inf]]),
            options=_OPTIONS,
        )
        return (
            (found.x[:-1], -found.ineqlin.marginals[:rows], -found.eqlin.marginals[0])
            if found.success
            else None
        )


class _MovedMass(_GroupProgram):
    """L1: each group keeps a share of its mass, and the rest goes to a few cheap cells at a cost of 2."""

    receivers: Integers = np.zeros(0, np.int64)
    shares: Floats

    def solve(self, groups: Integers) -> Candidate | None:
        (masses, gains), receivers = self.pooled(groups, self.target), self.receivers
        costs = np.repeat([0.0, 2.0], [len(masses), len(receivers)])
        most = np.append(masses, np.full(len(receivers), np.inf))
        solved = self.minimise(
            costs, np.vstack([gains, self.gains[receivers]]), np.column_stack([0 * costs, most])
        )
        if solved is None:
            return None
        kept, added = np.split(solved[0], [len(masses)])
        self.shares = kept / np.where(masses > 0, masses, 1)
        p = self.shares[groups] * self.target
        p[receivers] += added
        self.receivers = receivers[added > 0] if len(receivers) > _MANY_GROUPS else receivers
        return Candidate(p, *solved[1:])

    def split(self, groups: Integers, charges: Floats) -> Integers:
        """Set apart the cells that would rather be empty. The cheapest cells become receivers."""
        if len(self.shares) > _MANY_GROUPS:  # Joining those that moved alike keeps the solution.
            groups = np.unique(self.shares.round(9), return_inverse=True)[1][groups]
        self.receivers = np.union1d(self.receivers, np.argpartition(charges, _NEW_CELLS)[:_NEW_CELLS])
        return 2 * groups + (charges > 0)


class _Radius(_GroupProgram):
    """L-infinity: each group keeps a share of its mass, and its cells all rise or fall by one amount.

    That is linear in a cell's mass, so it stays within the radius if the lightest and the heaviest cell do.
    """

    radius = 0.0

    def solve(self, groups: Integers) -> Candidate | None:
        if groups.max() > _MOST_GROUPS:  # Joining groups would make it slower than the interior-point method.
            return None
        cells = len(groups)
        (masses, by_mass), (counts, by_count) = (
            self.pooled(groups, by) for by in (self.target, np.ones(cells))
        )
        # In units of the mean cell, which suit the solver's tolerances.
        lightest, heaviest, count = np.full(len(masses), np.inf), np.zeros(len(masses)), len(masses)
        np.minimum.at(lightest, groups, cells * self.target)
        np.maximum.at(heaviest, groups, cells * self.target)
        per_mass, per_count = 1 / np.where(masses > 0, masses, 1), cells / counts
        # The variables are the masses kept, the masses added, the radius, and the constant 1.
        rise, radius = sparse.diags_array(per_count), -np.ones((count, 1))
        light, heavy = (sparse.diags_array(per_mass * mass) for mass in (lightest, heaviest))
        ties: list[Any] = [
            [light, rise, radius, -lightest[:, None]],
            [-heavy, -rise, radius, heaviest[:, None]],
            [-light, -rise, None, None],
        ]
        bounds = np.vstack([np.column_stack([0 * masses, masses]), [[-np.inf, np.inf]] * (count + 1), [1, 1]])
        costs = np.eye(1, len(bounds), 2 * count)[0]
        if (
            solved := self.minimise(costs, np.vstack([by_mass, by_count]), bounds, sparse.block_array(ties))
        ) is None:
            return None
        found, multipliers, level = solved
        shares, rises, self.radius = found[:count] * per_mass, found[count:-2] * per_count, found[-2] / cells
        p = shares[groups] * self.target + rises[groups] / cells
        return Candidate(p, multipliers / cells, level / cells)

    def split(self, groups: Integers, charges: Floats) -> Integers:
        """Set apart the cells that would rise by the radius, be empty, or fall by the radius."""
        return 3 * groups + (charges > 0) * (1 + (self.target > self.radius).astype(np.int64))
