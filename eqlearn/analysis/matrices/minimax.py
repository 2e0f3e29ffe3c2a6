"""One equilibrium of a matrix game."""

from collections.abc import Iterable, Iterator

import numpy as np

from eqlearn.analysis.matrices.accuracy import Accuracy
from eqlearn.analysis.matrices.bands import Band, is_sparse
from eqlearn.analysis.matrices.central_path import follow_central_path
from eqlearn.analysis.matrices.classes import solve_by_classes
from eqlearn.analysis.matrices.decimals import solve_in_decimals
from eqlearn.analysis.matrices.long_tableau import solve_in_long_floats
from eqlearn.analysis.matrices.regret_matching import PredictiveRegretMatching, matrix_gap
from eqlearn.analysis.matrices.subgames import solve_by_subgames
from eqlearn.analysis.matrices.tableau import Tableau
from eqlearn.analysis.programs.scaling import middle, unit
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.blas import one_blas_thread
from eqlearn.core.errors import SolverError
from eqlearn.core.memory import fits, require_memory
from eqlearn.core.spreads import OUTLIER

_EXACT = 1e-11
_FINE = 1e-9
"""An error above this share of the stake, or of the usual payoffs, is worth longer numbers."""
_LAST_DIGITS = 1e-13
"""An error below this share of the stake needs no second look, whatever the usual payoffs."""
_LONG_PASSES = 2
_ACCEPTABLE, _ALIKE = 1e-8, 1e-3
_NEGLIGIBLE = 1e-30
"""Products of smaller payoffs soon become subnormal numbers, which are slow."""
_COPIES, _CENTRAL_PATH_COPIES = 4, 16
_FEW_ACTIONS = 250
"""If a player has no more than this, the simplex method is the quickest."""
_HEAD_START = 400
"""Rounds of regret matching, which most large games need no more than, before pivots take turns."""
_SLOW = 0.1
"""Its gap times its rounds, as a share of the range, is about 0.01 in a random game and 1 in a smooth one."""

_Checked = tuple[list[Floats], Accuracy]


def minimax(payoffs: Floats) -> list[Floats]:
    """Optimal strategies, by the row player's `payoffs`."""
    return checked_minimax(payoffs)[0]


def checked_minimax(payoffs: Floats) -> _Checked:
    """Optimal strategies, and their check. If one is optimal for both players, both get it."""
    require_memory(
        _COPIES * payoffs.nbytes, f"solving a matrix of {payoffs.size:,} payoffs", "use fewer actions"
    )
    floors, ceilings = payoffs.min(axis=1), payoffs.max(axis=0)
    row, column = floors.argmax(), ceilings.argmin()
    low, high = floors.item(row), ceilings.item(column)  # The value lies between these.
    if low == high:
        return [np.eye(1, len(floors), row)[0], np.eye(1, len(ceilings), column)[0]], Accuracy(low, 0, 0)
    if min(payoffs.shape) <= _FEW_ACTIONS:  # Most small games take longer to scale with care than to solve.
        scale = max(ceilings.tolist()) / 2 - min(floors.tolist()) / 2
        tableau = Tableau((payoffs - low) / scale, floor=0)
        for found in _distributions([tableau.advance(2 * sum(payoffs.shape))]):
            if (accuracy := Accuracy.of(payoffs, found)).within(_LAST_DIGITS) and not accuracy.nearly_pure:
                return _shared(payoffs, found, accuracy, scale)
    # An action whose best payoff is under what another is sure of is never played, and must not set the unit.
    rows, columns = payoffs.max(axis=1) >= low, payoffs.min(axis=0) <= high
    if not (rows.all() and columns.all()):
        x, y = (np.zeros(actions) for actions in payoffs.shape)
        (x[rows], y[columns]), accuracy = checked_minimax(payoffs[np.ix_(rows, columns)])
        return [x, y], accuracy
    scale, found = _solve_in_units(payoffs, low, high)
    if min(payoffs.shape) > _FEW_ACTIONS:  # Longer numbers would take seconds, so the stake alone decides.
        scale = np.inf
    accuracy = Accuracy.of(payoffs, found)
    if not accuracy.within(_FINE, scale):
        found, accuracy = _refined(payoffs, (found, accuracy), low, high, scale)
    return _shared(payoffs, found, accuracy, scale)


def _solve_in_units(payoffs: Floats, low: float, high: float) -> tuple[float, list[Floats]]:
    """Return a unit of what is at stake, and the best strategies that floats give in it.

    Usual payoffs set the unit, unless play turns on the outliers, as on sparse prizes among faint noise.
    """
    matrix = payoffs - middle(payoffs)
    matrix /= (scale := unit(matrix))
    matrix[np.abs(matrix) < _NEGLIGIBLE] = 0
    if (bracket := (high - low) / scale) > OUTLIER:
        coarse = matrix / bracket
        x, y = _solve(coarse)
        if x @ np.abs(coarse - x @ coarse @ y) @ y * max(matrix.shape) > 1 / OUTLIER:
            return scale, [x, y]
    return scale, _solve(matrix)


def _refined(payoffs: Floats, best: _Checked, low: float, high: float, scale: float) -> _Checked:
    """Better strategies, where the unit has hidden the payoffs that matter or rounding has spoilt them."""
    floor, reach = low - (high - low), high - low
    for _ in range(_LONG_PASSES):
        found, accuracy = best = _better(payoffs, best, solve_in_long_floats(payoffs, floor, reach))
        if accuracy.within(_FINE, scale):
            return best
        reach = max(accuracy.stake, accuracy.error)  # A closer bracket of the value leaves more digits.
        floor = accuracy.value - 2 * reach
    if not accuracy.exact and (precise := solve_in_decimals(payoffs, found)):
        best = _better(payoffs, best, precise)
    if not (error := best[1].error) <= _ACCEPTABLE * np.ptp(payoffs):
        raise SolverError(f"no method found strategies that passed their check: the gap is {error:.2g}")
    return best


def _better(payoffs: Floats, best: _Checked, candidate: list[Floats]) -> _Checked:
    rivals = [(strategies, Accuracy.of(payoffs, strategies)) for strategies in _distributions([candidate])]
    return min([best, *rivals], key=lambda checked: (not checked[1].exact, checked[1].error))


def _shared(payoffs: Floats, found: list[Floats], accuracy: Accuracy, scale: float) -> _Checked:
    """One strategy for both players if that is as good, as it is in a symmetric game."""
    (x, y), (value, stake, *_) = found, accuracy
    if len(x) == len(y) and abs(x @ payoffs @ x - value) <= _ALIKE * (stake + abs(value)):
        for mix in found:
            check = Accuracy.of(payoffs, shared := [mix, mix.copy()])
            if check.error <= accuracy.error or check.within(_EXACT, scale):
                return shared, check
    return found, accuracy


def _solve(matrix: Floats) -> list[Floats]:
    return _best(matrix) if min(matrix.shape) <= _FEW_ACTIONS else _solve_large(matrix)


def _solve_large(matrix: Floats) -> list[Floats]:
    if (band := Band.of(matrix)) and (found := _within_band(matrix, band)):
        return found
    if (found := solve_by_classes(matrix, _solve)) and matrix_gap(matrix, found) <= _EXACT:
        return found
    if found := solve_by_subgames(matrix, _EXACT):
        for candidate in _indifferent(matrix, found), found:
            if matrix_gap(matrix, candidate) <= _EXACT:
                return candidate
    kept = _distinct(matrix), _distinct(matrix.T)  # Copies would make every support singular.
    if tuple(map(len, kept)) == matrix.shape:
        return _best(matrix)
    parts = zip(kept, _best(matrix[np.ix_(*kept)]), matrix.shape, strict=True)
    return [np.asarray(np.bincount(*part), np.float64) for part in parts]


def _within_band(matrix: Floats, band: Band) -> list[Floats] | None:
    """Play may keep to the zeros, with little at stake, so follow the path until that is resolved."""
    found = None
    for candidate in _distributions(_by_central_path(matrix, band)):
        if matrix_gap(matrix, candidate) <= _EXACT and Accuracy.of(matrix, found := candidate).within(_FINE):
            break
    return found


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
    if np.diff(np.sort(rows[:, 0])).all():
        return np.arange(len(rows))
    return np.array(list({row.tobytes(): index for index, row in enumerate(rows)}.values()))


def _best(matrix: Floats) -> list[Floats]:
    best, least = [np.full(actions, 1 / actions) for actions in matrix.shape], np.inf
    for strategies in _distributions(_candidates(matrix)):
        if (gap := matrix_gap(matrix, strategies)) < least:
            best, least = strategies, gap
        if least <= _EXACT:
            break
    return best


def _distributions(candidates: Iterable[list[Floats]]) -> Iterator[list[Floats]]:
    """Strategies from their multiples. A method that has broken down gives none."""
    for candidate in candidates:
        x, y = (np.maximum(mix, 0) for mix in candidate)
        if 0 < (x_sum := x.sum()) < np.inf and 0 < (y_sum := y.sum()) < np.inf:
            yield [x / x_sum, y / y_sum]


def _candidates(matrix: Floats) -> Iterator[list[Floats]]:
    """Multiples of strategies, from the quickest method to the surest."""
    large = min(matrix.shape) > _FEW_ACTIONS
    yield from (_by_learning if large else _by_pivots)(matrix)
    if np.ptp(matrix) < OUTLIER:  # Outliers hamper these more than they do pivots on longer numbers.
        yield from _by_central_path(matrix)
        if large:
            yield from _by_pivots(matrix)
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
        elif play.rounds > _HEAD_START / 2 and spread < OUTLIER and not is_sparse(matrix):
            return  # A smooth game, in which pivots go astray.
        if play.rounds > _HEAD_START:
            tableau = tableau or Tableau(matrix)
            yield tableau.advance(4 * min(matrix.shape) // 3 if slow else 3 * steps)
            if slow:
                return


def _by_central_path(matrix: Floats, band: Band | None = None) -> Iterator[list[Floats]]:
    if fits(_CENTRAL_PATH_COPIES * matrix.nbytes):
        import scipy.linalg  # noqa: F401  # Its BLAS must be loaded to be limited.

        with one_blas_thread():
            yield from follow_central_path(matrix, band)


def _by_highs(matrix: Floats) -> Iterator[list[Floats]]:
    from scipy import sparse

    from eqlearn.analysis.programs.master import Master
    from eqlearn.analysis.programs.rows import ConstraintRows

    master = Master(
        ConstraintRows(Deviations.fixed_actions(matrix.shape[1:])), penalty=1, least_violation=-np.inf
    )
    master.add(sparse.csr_array(-matrix), 0)
    if (optimum := master.solve()) is not None:
        yield (found := [optimum.weights, optimum.multipliers])
        yield from _snapped(matrix, found)


@one_blas_thread()
def _snapped(matrix: Floats, strategies: list[Floats]) -> list[list[Floats]]:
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
        return []
    right, below = inverse @ system[:known, known:], system[known:, :known] @ inverse
    complement = system[known:, known:] - system[known:, :known] @ right
    if (found := solve_small(right[0], complement, -below[:, 0])) is None:
        return []
    x, y = np.zeros(len(x)), np.zeros(len(y))
    x[rows] = np.append((inverse[0] - found[1] @ below)[1:], found[1])
    y[columns] = np.append((inverse[:, 0] - right @ found[0])[1:], found[0])
    return [[x, y]]


def bordered(matrix: Floats, rows: Integers, columns: Integers) -> Floats:
    """The equations of a strategy's sum, and of indifference on two supports."""
    system = np.ones((len(rows) + 1, len(columns) + 1))
    system[1:, 1:], system[0, 0] = matrix[np.ix_(rows, columns)], 0
    return system
