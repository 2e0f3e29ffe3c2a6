"""An interior-point method for a matrix game, with the predictor and corrector of Mehrotra (1992).

Pivots go astray among actions that are nearly dependent, as in a matrix of low rank that has been rounded.
The central path passes no vertex, so it does not.
"""

from collections.abc import Iterator

import numpy as np

from eqlearn.core.arrays import Floats

_MOST_STEPS = 50
_CONVERGED = 1e-14
_TO_BOUNDARY = 0.99


def follow_central_path(matrix: Floats) -> Iterator[list[Floats]]:
    """Yield multiples of strategies: at each step without the actions that fade, and at the end with all."""
    if matrix.shape[0] < matrix.shape[1]:
        yield from (strategies[::-1] for strategies in follow_central_path(-matrix.T))
        return
    rows = len(matrix)
    mixes = np.concatenate([np.full(actions, 1 / actions) for actions in matrix.shape])
    slacks, values = np.ones(len(mixes)), np.zeros(2)
    for _ in range(_MOST_STEPS):
        if not (products := mixes * slacks).sum() > _CONVERGED:
            break
        system = _NewtonSystem(matrix, mixes, slacks, values)
        if system.singular:
            break
        move, slack_move, _, length = system.step(-products)
        target = products.mean() * (1 - length) ** 3
        move, slack_move, value_move, length = system.step(target - products - move * slack_move)
        mixes, slacks = mixes + length * move, slacks + length * slack_move
        values = values + length * value_move
        yield np.split(np.where(mixes > slacks, mixes, 0), [rows])
    yield np.split(mixes, [rows])


class _NewtonSystem:
    """The factorised equations of a step. `mixes` and `slacks` hold the rows' entries, then the columns'.

    The slacks are how far each action falls short of its player's entry of `values`. A QR factorisation
    reduces the rows to about as many as the columns: normal equations would lose half of the digits.
    """

    def __init__(self, matrix: Floats, mixes: Floats, slacks: Floats, values: Floats) -> None:
        from scipy.linalg import lapack, qr

        rows = len(matrix)
        self._mixes, self._slacks = mixes, slacks
        (x, y), (behind, ahead) = np.split(mixes, [rows]), np.split(slacks, [rows])
        self._errors = values[0] - matrix @ y - behind, values[1] + ahead - x @ matrix
        self._missing = 1 - x.sum(), 1 - y.sum()
        self._scales = np.sqrt(x / behind)
        scaled = np.column_stack([matrix * self._scales[:, None], self._scales])
        self._basis, triangle = qr(scaled, mode="economic", check_finite=False)

        # The unknowns are the moves of the rows in that basis, of the columns, and of the two values.
        rank = len(triangle)
        system = np.asfortranarray(np.diag(np.concatenate([np.full(rank, -1), ahead / y, [0, 0]])))
        system[:rank, rank:-1], system[rank:-1, :rank] = triangle, triangle.T
        system[rank:-2, -1] = system[-1, rank:-2] = 1
        factors, pivots, self.singular = lapack.dgetrf(system, overwrite_a=True)
        self._factors = factors, pivots

    def step(self, changes: Floats) -> tuple[Floats, Floats, Floats, float]:
        """Find the moves of mixes, slacks and values that change the products so, and a safe length."""
        from scipy.linalg import lu_solve

        rows, rank = self._basis.shape
        wanted = self._scales * (self._errors[0] - (shifts := changes / self._mixes)[:rows])
        within = wanted @ self._basis
        right = np.concatenate([within, self._errors[1] + shifts[rows:], self._missing])
        found = lu_solve(self._factors, right, check_finite=False)
        move = np.append(self._scales * (self._basis @ (found[:rank] + within) - wanted), found[rank:-2])
        slack_move = (changes - self._slacks * move) / self._mixes
        steepest = -min((move / self._mixes).min(), (slack_move / self._slacks).min())
        return move, slack_move, -found[-2:], 1 / max(1, steepest / _TO_BOUNDARY)
