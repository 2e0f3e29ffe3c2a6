"""A matrix whose actions can be ordered so that each meets only its neighbours, as in a search game."""

from collections.abc import Callable
from functools import cached_property
from typing import Self

import numpy as np

from eqlearn.core.arrays import Floats, Integers
from eqlearn.core.spreads import sample_of

_FAINT = 2e-12
"""Tails below this many units count as 0."""
_MOST_FILLED = 0.3
_WIDEST = 0.3
"""Of the fewer actions. Beyond this, dense factors are quicker."""


def is_sparse(matrix: Floats) -> bool:
    return bool(np.mean(np.abs(sample_of(matrix)) > _FAINT) < _MOST_FILLED)


class Band:
    """The symmetric system with the matrix in one corner and its transpose in the other, in a narrow order.

    Attributes
    ----------
    matrix
        The matrix, as a sparse one.
    """

    def __init__(self, matrix: Floats) -> None:
        from scipy import sparse
        from scipy.sparse.csgraph import reverse_cuthill_mckee

        cells = np.flatnonzero(np.abs(matrix) > _FAINT)
        rows, columns = np.divmod(cells, matrix.shape[1])
        starts = rows.searchsorted(np.arange(len(matrix) + 1))
        self.matrix = sparse.csr_array((matrix.ravel()[cells], columns, starts), matrix.shape)
        self._order = reverse_cuthill_mckee(
            sparse.block_array([[None, self.matrix], [self.matrix.T, None]], format="csr"), True
        )
        self._places: Integers = self._order.argsort()
        self._ends = self._places[rows], self._places[len(matrix) + columns]
        self._width = int(np.abs(self._ends[0] - self._ends[1]).max(initial=0))

    @classmethod
    def of(cls, matrix: Floats) -> Self | None:
        """The band of a centred matrix, if it is narrow."""
        band = cls(matrix) if is_sparse(matrix) else None
        return band if band and band._width <= _WIDEST * min(matrix.shape) else None

    @cached_property
    def _packed(self) -> Floats:
        """LAPACK's layout, with room for what pivoting fills in."""
        packed = np.zeros((3 * self._width + 1, len(self._order)), order="F")
        for here, there in self._ends, self._ends[::-1]:
            packed[2 * self._width + here - there, there] = self.matrix.data
        return packed

    def factorised(self, diagonal: Floats) -> Callable[[Floats], Floats]:
        """A solver of the system with this `diagonal`: the rows' entries, then the columns'."""
        from scipy.linalg import lapack

        packed, width = self._packed.copy("F"), self._width
        packed[2 * width] = diagonal[self._order]
        factors, pivots, singular = lapack.dgbtrf(packed, width, width, overwrite_ab=True)
        if singular:
            raise np.linalg.LinAlgError("the equations of a step are singular")
        return lambda right: lapack.dgbtrs(factors, width, width, right[self._order], pivots)[0][self._places]
