"""One equilibrium of a matrix game."""

from collections.abc import Iterator

import numpy as np

from eqlearn.analysis.matrices.central_path import follow_central_path
from eqlearn.analysis.matrices.regret_matching import PredictiveRegretMatching, matrix_gap
from eqlearn.analysis.matrices.subgames import solve_by_subgames
from eqlearn.analysis.matrices.tableau import Tableau
from eqlearn.analysis.programs.scaling import normalised
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Array, Floats, Integers
from eqlearn.core.errors import SolverError
from eqlearn.core.memory import fits, require_memory
from eqlearn.core.spreads import OUTLIER

_EXACT = 1e-11
_ACCEPTABLE = 1e-8
_NEGLIGIBLE = 1e-30
"""Products of smaller payoffs soon become subnormal numbers, which are slow."""
_COPIES, _CENTRAL_PATH_COPIES = 4, 16
_FEW_ACTIONS = 250
"""If a player has no more than this, the simplex method is the quickest."""
_HEAD_START = 400
"""Rounds of regret matching, which most large games need no more than, before pivots take turns."""
_SLOW = 0.1
"""Its gap times its rounds, as a share of the range, is about 0.01 in a random game and 1 in a smooth one."""


def minimax(payoffs: Floats) -> list[Floats]:
    """Optimal strategies, by the row player's `payoffs`. The best candidate is checked by its gap.

    If one strategy is optimal for both players, as it is in a symmetric game, both get it.
    """
    require_memory(
        _COPIES * payoffs.nbytes, f"solving a matrix of {payoffs.size:,} payoffs", "use fewer actions"
    )
    rows, columns = _playable(payoffs)
    if not (rows.all() and columns.all()):
        strategies = [np.zeros(actions) for actions in payoffs.shape]
        strategies[0][rows], strategies[1][columns] = minimax(payoffs[np.ix_(rows, columns)])
        return strategies
    matrix, (x, y) = _solve_in_units(payoffs)
    if len(x) == len(y):
        for shared in x, y:
            if matrix_gap(matrix, [shared, shared]) <= max(_EXACT, matrix_gap(matrix, [x, y])):
                return [shared, shared.copy()]
    return [x, y]


def _playable(payoffs: Floats) -> tuple[Array, Array]:
    """Mark the actions whose best payoff reaches what another is sure of. The rest must not set the unit."""
    return payoffs.max(axis=1) >= payoffs.min(axis=1).max(), payoffs.min(axis=0) <= payoffs.max(axis=0).min()


def _solve_in_units(payoffs: Floats) -> tuple[Floats, list[Floats]]:
    """Return the matrix in units of what is at stake in its equilibrium, and that equilibrium.

    Usual payoffs set the unit, unless play turns on the outliers, as on sparse prizes among faint noise.
    """
    matrix = normalised(payoffs)
    matrix[np.abs(matrix) < _NEGLIGIBLE] = 0
    if (bracket := matrix.max(axis=0).min() - matrix.min(axis=1).max()) > OUTLIER:  # The value is in it.
        coarse = matrix / bracket
        x, y = _solve(coarse)
        if x @ np.abs(coarse - x @ coarse @ y) @ y * max(matrix.shape) > 1 / OUTLIER:
            return coarse, [x, y]
    return matrix, _solve(matrix)


def _solve(matrix: Floats) -> list[Floats]:
    return _best(matrix) if min(matrix.shape) <= _FEW_ACTIONS else _solve_large(matrix)


def _solve_large(matrix: Floats) -> list[Floats]:
    if found := solve_by_subgames(matrix, _EXACT):
        for candidate in _indifferent(matrix, found), found:
            if matrix_gap(matrix, candidate) <= _EXACT:
                return candidate
    kept = _distinct(matrix), _distinct(matrix.T)  # Copies would make every support singular.
    if tuple(map(len, kept)) == matrix.shape:
        return _best(matrix)
    parts = zip(kept, _best(matrix[np.ix_(*kept)]), matrix.shape, strict=True)
    return [np.asarray(np.bincount(*part), np.float64) for part in parts]


def _indifferent(matrix: Floats, strategies: list[Floats]) -> list[Floats]:
    """The strategies solved anew from their supports, free of the rounding that many pivots pile up."""
    rows, columns = map(np.flatnonzero, strategies)
    system, (x, y) = bordered(matrix, rows, columns), map(np.zeros_like, strategies)
    try:
        inverse = np.linalg.inv(system)
    except np.linalg.LinAlgError:
        return strategies
    x[rows], y[columns] = np.maximum(inverse[0, 1:], 0), np.maximum(inverse[1:, 0], 0)
    return [x / x.sum(), y / y.sum()] if all(0 < mix.sum() < np.inf for mix in (x, y)) else strategies


def _distinct(rows: Floats) -> Integers:
    return np.array(list({row.tobytes(): index for index, row in enumerate(rows)}.values()))


def _best(matrix: Floats) -> list[Floats]:
    best, least = [], np.inf
    for candidate in _candidates(matrix):
        strategies = [np.maximum(own, 0) for own in candidate]
        if not all(0 < own.sum() < np.inf for own in strategies):
            continue
        strategies = [own / own.sum() for own in strategies]
        if (gap := matrix_gap(matrix, strategies)) < least:
            best, least = strategies, gap
        if least <= _EXACT:
            return best
    if not least <= _ACCEPTABLE * np.ptp(matrix):
        raise SolverError(f"no method found strategies that passed their check: the gap is {least:.2g} units")
    return best


def _candidates(matrix: Floats) -> Iterator[list[Floats]]:
    """Multiples of strategies, from the quickest method to the surest."""
    floors, ceilings = matrix.min(axis=1), matrix.max(axis=0)
    if floors.max() >= ceilings.min():
        yield [np.eye(1, len(own), own.argmax())[0] for own in (floors, -ceilings)]
    large = min(matrix.shape) > _FEW_ACTIONS
    if large:
        yield from _by_learning(matrix)
    # Many pivots suggest that they have gone astray. But outliers hamper the central path more.
    methods = [_by_pivots, _by_central_path]
    for method in methods[:: -1 if large and np.ptp(matrix) < OUTLIER else 1]:
        yield from method(matrix)
    yield from _by_highs(matrix)


def _by_pivots(matrix: Floats) -> Iterator[list[Floats]]:
    yield Tableau(matrix).advance(20 * sum(matrix.shape))


def _by_learning(matrix: Floats) -> Iterator[list[Floats]]:
    """Learning wins where supports are large, and a spell of pivots where there are ties."""
    play, tableau, spread = PredictiveRegretMatching(matrix), None, np.ptp(matrix)
    while play.rounds < _HEAD_START + min(matrix.shape):
        steps = 100 + play.rounds // 3
        slow = play.advance(steps) * play.rounds > _SLOW * spread
        yield play.strategies
        if not slow:
            yield from _snapped(matrix, play.strategies)
        if play.rounds > _HEAD_START:
            tableau = tableau or Tableau(matrix)
            yield tableau.advance(4 * min(matrix.shape) // 3 if slow else 3 * steps)
            if slow:
                return


def _by_central_path(matrix: Floats) -> Iterator[list[Floats]]:
    if fits(_CENTRAL_PATH_COPIES * matrix.nbytes):
        yield from follow_central_path(matrix)


def _by_highs(matrix: Floats) -> Iterator[list[Floats]]:
    from scipy import sparse

    from eqlearn.analysis.programs.master import Master
    from eqlearn.analysis.programs.rows import ConstraintRows

    for scaled in matrix, normalised(matrix, coarse=True):
        master = Master(
            ConstraintRows(Deviations.fixed_actions(scaled.shape[1:])), penalty=1, least_violation=-np.inf
        )
        master.add(sparse.csr_array(-scaled), 0)
        if (optimum := master.solve()) is not None:
            yield (found := [optimum.weights, optimum.multipliers])
            yield from _snapped(matrix, found)


def _snapped(matrix: Floats, strategies: list[Floats]) -> Iterator[list[Floats]]:
    """The exact equilibrium, if approximate strategies rank all but a few actions rightly.

    Actions that are surely played are indifferent, which eliminates them from the linear program. Those
    that are surely not are dropped. What is left, a Schur complement, is small.
    """
    from eqlearn.analysis.programs.highs import solve_small

    x, y = strategies
    earned, conceded = matrix @ y, x @ matrix
    behind = earned.max() - earned, conceded - conceded.min()
    rate = 1 / max((behind[0].mean() + behind[1].mean()) * min(matrix.shape), _EXACT)
    scores = x - rate * behind[0], y - rate * behind[1]
    played = min(sum(np.count_nonzero(own > 0) for own in scores) // 2, *matrix.shape)
    doubtful = 10 + played // 12
    sure = max(played - doubtful, 1)
    rows, columns = (np.argsort(-own)[: played + doubtful] for own in scores)
    system, known = bordered(matrix, rows, columns), sure + 1
    try:
        inverse = np.linalg.inv(system[:known, :known])
    except np.linalg.LinAlgError:
        return
    right, below = inverse @ system[:known, known:], system[known:, :known] @ inverse
    complement = system[known:, known:] - system[known:, :known] @ right
    if (found := solve_small(right[0], complement, -below[:, 0])) is not None:
        x, y = np.zeros(len(x)), np.zeros(len(y))
        x[rows] = np.append((inverse[0] - found[1] @ below)[1:], found[1])
        y[columns] = np.append((inverse[:, 0] - right @ found[0])[1:], found[0])
        yield [x, y]


def bordered(matrix: Floats, rows: Integers, columns: Integers) -> Floats:
    """The equations of a strategy's sum, and of indifference on two supports."""
    system = np.ones((len(rows) + 1, len(columns) + 1))
    system[1:, 1:], system[0, 0] = matrix[np.ix_(rows, columns)], 0
    return system
