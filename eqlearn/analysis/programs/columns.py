"""Columns priced from a whole table: an optimal vertex uses no more cells than there are rows."""

from collections.abc import Iterator

import numpy as np

from eqlearn.analysis.programs.candidates import Candidate
from eqlearn.analysis.programs.constraints import MAX_DENSE_ROWS, Constraints
from eqlearn.analysis.programs.highs import PackedColumns
from eqlearn.analysis.programs.master import FIRST_PENALTY, NEGLIGIBLE, Master, Optimum, generate
from eqlearn.analysis.programs.objectives import LinearCost, Manhattan, Objective
from eqlearn.core.arrays import Floats, Integers

SMALL_SUPPORT = 2000

_ALL_AT_ONCE = 256
_REMOVED_AT_ONCE = 300


def generate_columns(constraints: Constraints, objective: Objective) -> Iterator[Candidate]:
    """For a linear objective, or an L1 distance: mass is removed from the target for free and added at 2."""
    master, size = Master(constraints.rows, FIRST_PENALTY), constraints.size
    chosen: list[Integers] = []
    addable, removable, base = np.ones(size, bool), np.empty(0, np.int64), np.broadcast_to(0.0, size)

    def add(cells: Integers, cost: Floats | float, low: Floats | float, high: Floats | float) -> None:
        if len(cells):
            master.add(constraints.packed(cells), cost, low, high)
            chosen.append(cells)

    if isinstance(objective, LinearCost):
        costs = objective.costs
    else:
        assert isinstance(objective, Manhattan)
        costs, support = np.broadcast_to(2.0, size), np.flatnonzero(objective.target)
        if len(support) <= SMALL_SUPPORT:
            add(support, 0, 0, objective.target[support])
        else:  # The whole target is one fixed column, and cells are priced for removal too.
            removable, base = support, objective.target
            master.add(PackedColumns.of(constraints.gains(base)[None]), 0, 1, 1)

    # Ties can make the simplex method crawl. It gives way once an interior point would have been cheaper.
    count = constraints.rows.count
    patience = 1e10 + 1e4 * size + count**3 if count <= MAX_DENSE_ROWS else np.inf
    batch = min(max(count // 2, 40), 200)

    def enter(cells: Integers) -> None:
        add(cells, costs[cells], 0, np.inf)
        addable[cells] = False

    def price_every_cell(optimum: Optimum, failures: int) -> bool:
        nonlocal removable
        charges = constraints.charges(optimum.multipliers)
        charges += optimum.level
        leaving = _cheapest(-charges[removable], _REMOVED_AT_ONCE, -NEGLIGIBLE)
        add(removable[leaving], 0, -base[removable[leaving]], 0)
        removable = np.delete(removable, leaving)
        enter(entering := _cheapest(np.where(addable, charges + costs, np.inf), batch, -NEGLIGIBLE))
        return len(entering) + len(leaving) > 0 or (
            optimum.violation >= NEGLIGIBLE and master.raise_penalty()
        )

    enter(np.arange(size) if size <= _ALL_AT_ONCE else _cheapest(costs, batch))
    last, cells = None, np.empty(0, np.int64)
    for optimum in generate(master.solve, price_every_cell):
        last, cells = optimum, np.concatenate(chosen)
        if master.work > patience:
            break
    if last is not None:
        yield Candidate(base + np.bincount(cells, last.weights[-len(cells) :], size), last.multipliers)


def _cheapest(costs: Floats, count: int, under: float = np.inf) -> Integers:
    """The cheapest cell in each of `count` classes. The cheapest overall are often nearly the same column."""
    while any(count % factor == 0 for factor in range(2, 14)):  # Classes then cut across the axes.
        count += 1
    padded = np.append(costs, np.full(count - len(costs) % count, np.inf))
    cells: Integers = padded.reshape(-1, count).argmin(axis=0) * count + np.arange(count)
    return cells[padded[cells] < under]
