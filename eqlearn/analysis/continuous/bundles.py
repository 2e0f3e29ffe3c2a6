"""Programs over several cuts. They only choose weights and positions: no bound trusts their values."""

from collections.abc import Sequence

import numpy as np

from eqlearn.analysis.continuous.fields import Cut
from eqlearn.analysis.continuous.movers import Movers
from eqlearn.core.arrays import Floats


class Bundle:
    """The planes of `cuts`. Each says what the movers could gain, over `level` if payoffs count."""

    def __init__(self, movers: Movers, cuts: Sequence[Cut], level: float | None = None) -> None:
        self._movers = movers
        self.positions = np.array([cut.position for cut in cuts])
        self._slopes = np.array([cut.slopes for cut in cuts])
        rises = np.add.reduceat(self._slopes * self.positions, [part.start for part in movers.parts], axis=1)
        self._heights = np.array([cut.slacks for cut in cuts]) - rises
        if level is not None:
            self._heights += np.array([cut.payoffs for cut in cuts]) - level

    def gains(self, weights: Floats) -> Floats:
        """The most that each mover gains under this mixture of the planes."""
        slopes = weights @ self._slopes
        return np.asarray(weights @ self._heights + self._movers.linear_gains(0 * slopes, slopes))

    def best_weights(self) -> Floats:
        """The mixture with the least sum of `gains`."""
        return self._solve(np.ones(len(self._movers.players)))[1]

    def fairest_weights(self, units: Floats) -> tuple[Floats, Floats]:
        """The mixture with the least `max(gains / units)`, and the best position against it."""
        position, weights = self._solve(units, shared=True)
        return weights, position

    def nearest_above(self, position: Floats, gain: float) -> Floats:
        """The position nearest this one at which every plane promises the movers `gain` in all."""
        return self._solve(np.ones(len(self._movers.players)), projected=(position, gain))[0]

    def _solve(
        self, units: Floats, shared: bool = False, projected: tuple[Floats, float] | None = None
    ) -> tuple[Floats, Floats]:
        """The variables are each mover's share, its scaled position times that share, and the gain."""
        import clarabel
        from scipy.linalg import block_diag
        from scipy.sparse import csc_array, diags_array

        movers, count, axes = self._movers, len(units), self._movers.dimension
        planes = np.hstack([self._heights / units, self._slopes * movers.radii / movers.by_axis(units)])
        scale = np.abs(planes).max(axis=1).min() + 1e-3 * np.abs(planes).max() or 1.0
        size = count + axes + 1
        fixed, values = (
            (np.eye(count, size).sum(axis=0)[None], [1.0]) if shared else (np.eye(count, size), [1.0] * count)
        )
        costs, curvature = -np.eye(size)[-1], np.zeros(size)
        if projected:
            fixed, values = np.vstack([fixed, -costs]), [*values, projected[1] / scale]
            curvature[count:-1], costs[count:-1] = 1, -projected[0] / movers.radii
        cones = [clarabel.ZeroConeT(len(fixed)), clarabel.NonnegativeConeT(len(planes))]
        shares, limits = [], []
        for region in movers.sets:
            if (faces := region.faces) is None:
                shares.append(-np.eye(region.dimension + 1, 1))
                limits.append(-np.eye(region.dimension + 1, region.dimension, -1))
                cones.append(clarabel.SecondOrderConeT(region.dimension + 1))
            else:
                shares.append(-np.ones((len(faces), 1)))
                limits.append(faces * region.outer_radius)
                cones.append(clarabel.NonnegativeConeT(len(faces)))
        inside = np.hstack([block_diag(*shares), block_diag(*limits), np.zeros((sum(map(len, shares)), 1))])
        rows = np.vstack([fixed, np.column_stack([-planes / scale, np.ones(len(planes))]), inside])
        settings = clarabel.DefaultSettings()
        settings.verbose = False
        settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-11
        program = (
            diags_array(curvature).tocsc(),
            costs,
            csc_array(rows),
            np.pad(values, (0, len(rows) - len(values))),
        )
        solution = clarabel.DefaultSolver(*program, cones, settings).solve()
        found, prices = np.nan_to_num(solution.x), np.nan_to_num(solution.z)[len(fixed) :][: len(planes)]
        position = found[count:-1] * movers.radii / movers.by_axis(np.maximum(found[:count], 1e-12))
        weights = np.clip(prices, 1e-300, 1e100)
        return movers.nearest(position.clip(-movers.radii, movers.radii)), weights / weights.sum()
