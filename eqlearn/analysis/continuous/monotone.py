"""The equilibria of a monotone quadratic game, which are the solutions of one convex program."""

from typing import Any, Self

import numpy as np

from eqlearn.analysis.continuous.movers import Movers
from eqlearn.core.arrays import Floats

_FLAT = 1e-10


class MonotoneProgram:
    """The slopes are M z + q, with M + M' negative semidefinite.

    The sum of the movers' linear gains, support(M z + q) - z'M z - q'z, is then convex in z, and it is 0 at
    the equilibria alone. They all share (M + M') z.
    """

    def __init__(self, movers: Movers, matrix: Floats, offset: Floats) -> None:
        scale = max(np.abs(matrix).max(initial=0), np.abs(offset).max(initial=0)) or 1.0
        self._movers, self._matrix, self._offset = movers, matrix / scale, offset / scale
        self._curvature = -(self._matrix + self._matrix.T) / 2
        spectrum, axes = np.linalg.eigh(self._curvature)
        self._monotone = spectrum.min(initial=0) >= -_FLAT * np.abs(self._matrix).max(initial=0)
        self._flat = axes[:, spectrum <= _FLAT * spectrum.max(initial=0)]

    @classmethod
    def of(cls, movers: Movers) -> Self | None:
        """None unless the game is quadratic, and monotone in its own units or in equalised ones."""
        if (form := movers.game.form) is None:
            return None
        matrix, offset = form.field
        curvatures = np.array([np.abs(matrix[part, part]).max() for part in movers.parts])
        for units in np.ones(len(curvatures)), curvatures, movers.game.loss_units[movers.players]:
            if units.all():
                weights = 1 / movers.by_axis(units)
                if (program := cls(movers, weights[:, None] * matrix, weights * offset))._monotone:
                    return program
        return None

    def solve(self) -> Floats:
        """The position of an equilibrium."""
        import cvxpy as cp

        from eqlearn.analysis.continuous.set_programs import minimiser

        if not self._movers.dimension:
            return np.zeros(0)
        position, linear_part, constraints = self._pose()
        gains = linear_part + cp.quad_form(position, self._curvature, assume_PSD=True)
        return self._movers.nearest(minimiser(position, gains, constraints))

    def nearest(self, equilibrium: Floats, target: Floats, norm: float) -> Floats:
        """The equilibrium whose profile is nearest `target`, given the position of any one."""
        import cvxpy as cp
        from scipy.linalg import block_diag

        from eqlearn.analysis.continuous.set_programs import nearest_equilibrium

        if not self._flat.size:
            return equilibrium
        movers, slack = self._movers, cp.Parameter()
        position, linear_part, constraints = self._pose()
        gain = movers.linear_gains(equilibrium, self._matrix @ equilibrium + self._offset).sum()
        constraints.append(position == equilibrium + self._flat @ cp.Variable(self._flat.shape[1]))
        constraints.append(linear_part <= gain - equilibrium @ self._curvature @ equilibrium + slack)
        basis = block_diag(*(region.basis for region in movers.game.sets))
        offset = (movers.standing(0 * equilibrium)[0] - target + basis @ position) / np.abs(basis).max()
        return movers.nearest(nearest_equilibrium(position, cp.norm(offset, norm), constraints, slack))

    def _pose(self) -> tuple[Any, Any, list[Any]]:
        """A position, support(M z + q) - q'z, and the constraints behind both."""
        import cvxpy as cp

        from eqlearn.analysis.continuous.set_programs import inside, support

        position = cp.Variable(self._movers.dimension)
        reaches, constraints = [], []
        for region, part in self._movers.each():
            reach, prices = support(region, self._matrix[part] @ position + self._offset[part])
            reaches.append(reach)
            constraints += [*prices, inside(region, position[part])]
        return position, cp.sum(cp.hstack(reaches)) - self._offset @ position, constraints
