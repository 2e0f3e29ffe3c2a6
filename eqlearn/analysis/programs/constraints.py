"""What a method may ask of the matrix G."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

import numpy as np

from eqlearn.analysis.programs.highs import PackedColumns
from eqlearn.analysis.programs.rows import ConstraintRows
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats, Integers

if TYPE_CHECKING:
    from scipy import sparse

MAX_DENSE_ROWS = 6000
"""The most rows for which methods ask for a Gram matrix."""


class Constraints(ABC):
    """G as an operator, scaled so that ordinary entries are at most about 1.

    Attributes
    ----------
    size
        The number of cells.
    heights
        For each cell, the size of its largest entry, or 1 if that is more.
    """

    rows: ConstraintRows
    size: int
    heights: Floats

    @abstractmethod
    def gains(self, p: Floats) -> Floats:
        """G p."""

    @abstractmethod
    def charges(self, multipliers: Floats) -> Floats:
        """G' multipliers, in a new array."""

    @abstractmethod
    def packed(self, cells: Integers) -> PackedColumns:
        """The columns of G at `cells`."""

    @abstractmethod
    def gram(self, weights: Floats) -> Floats:
        """G diag(weights) G', for non-negative weights."""

    def columns(self, cells: Integers) -> "sparse.csr_array":
        """A row for each of `cells`: its column of G."""
        return self.packed(cells).as_matrix(self.rows.count)


class Explicit(Constraints):
    """`p @ matrix <= 0`."""

    def __init__(self, matrix: Floats) -> None:
        self.matrix, self.size = matrix, len(matrix)
        self.rows = ConstraintRows(Deviations.fixed_actions(matrix.shape[1:]))
        self.heights = np.abs(matrix).max(axis=1, initial=1)

    def gains(self, p: Floats) -> Floats:
        return p @ self.matrix

    def charges(self, multipliers: Floats) -> Floats:
        return self.matrix @ multipliers

    def packed(self, cells: Integers) -> PackedColumns:
        return PackedColumns.of(self.matrix[cells])

    def gram(self, weights: Floats) -> Floats:
        return self.matrix.T * weights @ self.matrix


class Restricted(Constraints):
    """The same constraints on distributions over some of the cells."""

    def __init__(self, whole: Constraints, cells: Integers) -> None:
        self.whole, self.cells = whole, cells
        self.rows, self.size, self.heights = whole.rows, len(cells), whole.heights[cells]

    def embed(self, values: Floats) -> Floats:
        everywhere = np.zeros(self.whole.size)
        everywhere[self.cells] = values
        return everywhere

    def gains(self, p: Floats) -> Floats:
        return self.whole.gains(self.embed(p))

    def charges(self, multipliers: Floats) -> Floats:
        return self.whole.charges(multipliers)[self.cells]

    def packed(self, cells: Integers) -> PackedColumns:
        return self.whole.packed(self.cells[cells])

    def gram(self, weights: Floats) -> Floats:
        return self.whole.gram(self.embed(weights))
