"""An interior-point method for a matrix game, with the predictor and corrector of Mehrotra (1992).

Pivots go astray among actions that are nearly dependent, as in a matrix of low rank that has been rounded.
The central path passes no vertex, so it does not.
"""

from collections.abc import Callable, Iterator

import numpy as np

from eqlearn.core.arrays import Floats

_MOST_STEPS = 80
_CONVERGED = 1e-14
_TO_BOUNDARY = 0.99
_REFINEMENTS = 2
_CORRECTIONS, _LONG_ENOUGH = 2, 0.8

_Step = tuple[Floats, Floats, Floats, float]
_Solver = Callable[[Floats, Floats], tuple[Floats, Floats]]
"""From the rows' scaled right side and the rest, to the rows' scaled moves and the other unknowns."""


def follow_central_path(matrix: Floats) -> Iterator[list[Floats]]:
    """Yield multiples of strategies at each step: without the actions that fade, and then with all.

    Steps solve normal equations until those lose too many digits, and then use a slower QR factorisation.
    """
    if matrix.shape[0] < matrix.shape[1]:
        yield from (strategies[::-1] for strategies in follow_central_path(-matrix.T))
        return
    rows = len(matrix)
    mixes = np.concatenate([np.full(actions, 1 / actions) for actions in matrix.shape])
    slacks, values, careful = np.ones(len(mixes)), np.zeros(2), False
    for _ in range(_MOST_STEPS):
        if not (products := mixes * slacks).sum() > _CONVERGED:
            break
        try:
            system = _NewtonSystem(matrix, mixes, slacks, values, careful)
        except np.linalg.LinAlgError:
            return
        move, slack_move, value_move, length = _corrected_step(system, mixes, slacks)
        missed = (values + value_move)[1] + (slacks + slack_move)[rows:] - (mixes + move)[:rows] @ matrix
        if not (careful or np.abs(missed).max() < products.sum()):
            careful = True
            continue
        mixes, slacks = mixes + length * move, slacks + length * slack_move
        values = values + length * value_move
        yield np.split(np.where(mixes > slacks, mixes, 0), [rows])
        yield np.split(mixes, [rows])


def _corrected_step(system: "_NewtonSystem", mixes: Floats, slacks: Floats) -> _Step:
    """Take Mehrotra's step, and lengthen it by pulling in stray products (Gondzio 1996)."""
    products = mixes * slacks
    move, slack_move, _, length = system.step(-products)
    target = products.mean() * (1 - length) ** 3
    best = system.step(changes := target - products - move * slack_move)
    for _ in range(_CORRECTIONS):
        move, slack_move, _, length = best
        if length > _LONG_ENOUGH:
            break
        longer = min(1, length + 0.3)
        reached = (mixes + longer * move) * (slacks + longer * slack_move)
        changes = changes + np.maximum(reached.clip(target / 10, 10 * target) - reached, -10 * target)
        if not (step := system.step(changes))[-1] > length:
            break
        best = step
    return best


class _NewtonSystem:
    """The factorised equations of a step. `mixes` and `slacks` hold the rows' entries, then the columns'.

    The slacks are how far each action falls short of its player's entry of `values`.
    """

    def __init__(self, matrix: Floats, mixes: Floats, slacks: Floats, values: Floats, careful: bool) -> None:
        rows = len(matrix)
        self._mixes, self._slacks = mixes, slacks
        (x, y), (behind, ahead) = np.split(mixes, [rows]), np.split(slacks, [rows])
        self._errors = values[0] - matrix @ y - behind, values[1] + ahead - x @ matrix
        self._missing = 1 - x.sum(), 1 - y.sum()
        self._scales = np.sqrt(x / behind)
        scaled = np.column_stack([matrix * self._scales[:, None], self._scales])
        self._solve = (_by_qr if careful else _by_normal_equations)(scaled, ahead / y)

    def step(self, changes: Floats) -> _Step:
        """Find the moves of mixes, slacks and values that change the products so, and a safe length."""
        rows = len(self._scales)
        wanted = self._scales * (self._errors[0] - (shifts := changes / self._mixes)[:rows])
        row_move, found = self._solve(wanted, np.append(self._errors[1] + shifts[rows:], self._missing))
        move = np.append(self._scales * row_move, found[:-2])
        slack_move = (changes - self._slacks * move) / self._mixes
        steepest = -min((move / self._mixes).min(), (slack_move / self._slacks).min())
        return move, slack_move, -found[-2:], 1 / max(1, steepest / _TO_BOUNDARY)


def _by_normal_equations(scaled: Floats, diagonal: Floats) -> _Solver:
    """Eliminate the rows' moves, and win back lost digits by iterative refinement."""
    from scipy.linalg import cho_solve

    from eqlearn.analysis.programs.linear_algebra import cholesky

    diagonal, summed = np.append(diagonal, 0), np.append(np.ones(len(diagonal)), 0)
    normal = scaled.T @ scaled
    normal[np.diag_indices_from(normal)] += diagonal
    factor = cholesky(normal.T), True
    along = cho_solve(factor, summed, check_finite=False)

    def solve(wanted: Floats, right: Floats) -> tuple[Floats, Floats]:
        row_move, found, value = -wanted, np.zeros(len(summed)), 0.0
        for _ in range(_REFINEMENTS):
            error = right[:-1] - row_move @ scaled - diagonal * found - value * summed
            change = cho_solve(factor, error, check_finite=False)
            shift = (summed @ (found + change) - right[-1]) / (summed @ along)
            change -= shift * along
            row_move, found, value = row_move + scaled @ change, found + change, value + shift
        return row_move, np.append(found, value)

    return solve


def _by_qr(scaled: Floats, diagonal: Floats) -> _Solver:
    """Reduce the rows to about as many as the columns, and solve for the moves of both together."""
    from scipy.linalg import lapack, lu_solve, qr

    basis, triangle = qr(scaled, mode="economic", check_finite=False)
    # The unknowns are the moves of the rows in that basis, of the columns, and of the two values.
    rank = len(triangle)
    system = np.asfortranarray(np.diag(np.concatenate([np.full(rank, -1), diagonal, [0, 0]])))
    system[:rank, rank:-1], system[rank:-1, :rank] = triangle, triangle.T
    system[rank:-2, -1] = system[-1, rank:-2] = 1
    factors, pivots, singular = lapack.dgetrf(system, overwrite_a=True)
    if singular:
        raise np.linalg.LinAlgError("the equations of a step are singular")

    def solve(wanted: Floats, right: Floats) -> tuple[Floats, Floats]:
        within = wanted @ basis
        found = lu_solve((factors, pivots), np.append(within, right), check_finite=False)
        return basis @ (found[:rank] + within) - wanted, found[rank:]

    return solve
