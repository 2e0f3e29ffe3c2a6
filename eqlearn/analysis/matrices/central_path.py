"""An interior-point method for a matrix game, with the predictor and corrector of Mehrotra (1992).

Pivots go astray among actions that are nearly dependent, as in a matrix of low rank that has been rounded.
The central path passes no vertex, so it does not.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from eqlearn.analysis.matrices.bands import Band
from eqlearn.core.arrays import Array, Floats

_MOST_STEPS = 80
_NEAR, _CONVERGED = 1e-6, 1e-14
_TO_BOUNDARY = 0.99
_REFINEMENTS = 2
_HEAVY = 30
"""A row is heavy if its probability over its slack exceeds the square of this."""
_MARGIN = 0.2
"""The first slacks exceed the gap of uniform play by this share."""
_CORRECTIONS, _LONG_ENOUGH = 2, 0.8

_Step = tuple[Floats, Floats, Floats, float]
_Solver = Callable[[Floats, Floats], tuple[Floats, Floats]]
"""From the rows' scaled right side and the rest, to the rows' scaled moves and the other unknowns."""


def follow_central_path(matrix: Floats, band: Band | None = None) -> Iterator[list[Floats]]:
    """Yield multiples of strategies at the last steps: without the actions that fade, and then with all.

    Steps solve normal equations until those lose too many digits, and then use a slower factorisation.
    The matrix's `band` is quicker than either.
    """
    if matrix.shape[0] < matrix.shape[1] and not band:
        yield from (strategies[::-1] for strategies in follow_central_path(-matrix.T))
        return
    rows, entries = len(matrix), band.matrix if band else matrix
    mixes = np.concatenate([np.full(actions, 1 / actions) for actions in matrix.shape])
    earned, conceded = entries @ mixes[rows:], mixes[:rows] @ entries
    margin = _MARGIN * (earned.max() - conceded.min()) + _NEAR
    values, careful = np.array([earned.max() + margin, conceded.min() - margin]), bool(band)
    slacks = np.append(values[0] - earned, conceded - values[1])
    for _ in range(_MOST_STEPS):
        if not (products := mixes * slacks).sum() > _CONVERGED:
            break
        try:
            system = _NewtonSystem(entries, mixes, slacks, values, careful, band)
        except np.linalg.LinAlgError:
            if careful:
                return
            careful = True
            continue
        move, slack_move, value_move, length = _corrected_step(system, mixes, slacks)
        if not careful:
            missed = (values + value_move)[1] + (slacks + slack_move)[rows:] - (mixes + move)[:rows] @ matrix
            if careful := not np.abs(missed).max() < products.sum():
                continue
        mixes, slacks = mixes + length * move, slacks + length * slack_move
        values = values + length * value_move
        if mixes @ slacks < _NEAR:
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

    def __init__(
        self, matrix: Any, mixes: Floats, slacks: Floats, values: Floats, careful: bool, band: Band | None
    ) -> None:
        rows = matrix.shape[0]
        self._mixes, self._slacks = mixes, slacks
        (x, y), (behind, ahead) = np.split(mixes, [rows]), np.split(slacks, [rows])
        self._errors = values[0] - matrix @ y - behind, values[1] + ahead - x @ matrix
        self._missing = 1 - x.sum(), 1 - y.sum()
        self._scales = np.sqrt(x / behind)
        if band:
            self._solve = _by_band(band, self._scales, ahead / y)
            return
        scaled = np.empty((rows, len(y) + 1))
        np.multiply(matrix, self._scales[:, None], out=scaled[:, :-1])
        scaled[:, -1] = self._scales
        self._solve = (_by_pivoting if careful else _by_normal_equations)(scaled, ahead / y)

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
    from scipy.linalg import blas, cho_factor, cho_solve

    diagonal, summed = np.append(diagonal, 0), np.append(np.ones(len(diagonal)), 0)
    normal = blas.dsyrk(1, scaled.T, lower=True)
    np.fill_diagonal(normal, (normal.diagonal() + diagonal) * (1 + 1e-15))
    factor = cho_factor(normal, lower=True, overwrite_a=True, check_finite=False)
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


def _by_pivoting(scaled: Floats, diagonal: Floats) -> _Solver:
    """Eliminate only the light rows, which costs few digits, and solve for the other moves together.

    Heavy rows that outnumber the columns are first reduced to that many.
    """
    from scipy.linalg import lapack, lu_solve, qr

    is_heavy = scaled[:, -1] > _HEAVY
    light, basis = scaled[~is_heavy], None
    heavy: Array = scaled[is_heavy]
    if len(heavy) > heavy.shape[1]:
        basis, heavy = qr(heavy, mode="economic", check_finite=False)
    # The unknowns are the moves of the heavy rows, of the columns, and of the two values.
    rank = len(heavy)
    system = np.diag(np.concatenate([np.full(rank, -1), diagonal, [0, 0]])).T
    system[:rank, rank:-1], system[rank:-1, :rank] = heavy, heavy.T
    system[rank:-1, rank:-1] += (light.T @ light).T
    system[rank:-2, -1] = system[-1, rank:-2] = 1
    factors, pivots, singular = lapack.dgetrf(system, overwrite_a=True)
    if singular:
        raise np.linalg.LinAlgError("the equations of a step are singular")

    def solve(wanted: Floats, right: Floats) -> tuple[Floats, Floats]:
        within = wanted[is_heavy] if basis is None else wanted[is_heavy] @ basis
        right = right + np.append(wanted[~is_heavy] @ light, 0)
        found = lu_solve((factors, pivots), np.append(within, right), check_finite=False)
        row_move = np.empty(len(wanted))
        row_move[~is_heavy] = light @ found[rank:-1] - wanted[~is_heavy]
        row_move[is_heavy] = (
            found[:rank] if basis is None else basis @ (found[:rank] + within) - wanted[is_heavy]
        )
        return row_move, found[rank:]

    return solve


def _by_band(band: Band, scales: Floats, diagonal: Floats) -> _Solver:
    """Solve for both players' moves within the band, and then for the two values, which border it."""
    rows = len(scales)
    within = band.factorised(np.append(-(scales**-2), diagonal))
    border = np.repeat(np.eye(2), [rows, len(diagonal)], axis=0)
    along = within(border)
    corner = np.linalg.inv(border.T @ along)

    def solve(wanted: Floats, right: Floats) -> tuple[Floats, Floats]:
        moves = within(np.append(wanted / scales, right[:-2]))
        values = corner @ (moves @ border - right[-2:])
        moves -= along @ values
        return moves[:rows] / scales, np.append(moves[rows:], values)

    return solve
