"""Row generation: a program gets a row only when a solution breaks it. Few of a CE's swaps ever bind."""

from typing import Any

import numpy as np

from eqlearn.analysis.programs.highs import Columns, PackedColumns
from eqlearn.core.arrays import Floats, Integers


class LazyRows:
    """Rows with upper `limits`. Those with `blocks` come first and wait; the rest are given at once.

    Attributes
    ----------
    given
        The rows that HiGHS has, in its order.
    """

    def __init__(self, limits: Floats, blocks: Integers) -> None:
        self._limits, self._blocks = limits, blocks
        self.given = np.arange(len(blocks), len(limits))
        self._matrix = PackedColumns.of(np.zeros((0, 0))).as_matrix(len(limits))

    def keep(self, columns: Columns) -> Columns:
        """Remember new columns, and return their entries in the given rows."""
        from scipy import sparse

        shape = len(columns.indptr) - 1, len(self._limits)
        new = sparse.csr_array((columns.data, columns.indices, columns.indptr), shape=shape)
        self._matrix = sparse.vstack([self._matrix, new], format="csr")
        return new[:, self.given]

    def add_broken(self, highs: Any) -> bool:
        """Give HiGHS the row of each block that its solution breaks most, and say if there were any."""
        values = np.array(highs.getSolution().col_value)
        used = np.flatnonzero(values)
        excess = values[used] @ self._matrix[used] - self._limits
        excess[self.given] = 0
        if not len(broken := np.flatnonzero(excess > 0)):
            return False
        broken = broken[np.argsort(-excess[broken], kind="stable")]
        rows = broken[np.unique(self._blocks[broken], return_index=True)[1]]
        entries = self._matrix[:, rows].tocsc()
        layout = entries.nnz, entries.indptr[:-1], entries.indices, entries.data
        highs.addRows(len(rows), np.full(len(rows), -np.inf), self._limits[rows], *layout)
        self.given = np.append(self.given, rows)
        return True

    def spread(self, duals: Floats) -> Floats:
        """For all rows, from those of the given ones."""
        return np.asarray(np.bincount(self.given, duals, len(self._limits)), np.float64)
