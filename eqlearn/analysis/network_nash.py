"""The Nash equilibria of a constant-sum polymatrix game.

Cai, Candogan, Daskalakis and Papadimitriou, "Zero-Sum Polymatrix Games: A Generalization of Minmax".
"""

import warnings
from contextlib import suppress
from typing import Any

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import csr_array, diags_array, eye_array, hstack

from eqlearn.arrays import Floats
from eqlearn.errors import InputError, SolverError
from eqlearn.games.edge_table import as_matrix, row_players
from eqlearn.games.polymatrix import PolymatrixGame

_ZERO = 1e-9
"""A probability, or a share of a payoff range, that counts as 0."""
_ATTEMPTS: dict[str, list[dict[str, Any]]] = {
    "CLARABEL": [{"tol_gap_abs": 1e-12, "tol_gap_rel": 1e-12, "tol_feas": 1e-10}, {"max_step_fraction": 0.8}],
    "HIGHS": [{"highs_options": {"solver": "ipm"}}],
}


def require_constant_sum(game: PolymatrixGame) -> None:
    """The total payoff is constant if no move from the first profile changes it, by one player or by two.

    No single edge need be zero-sum for that.
    """
    table = game.shortfalls
    matrix, owners = as_matrix(table), row_players(table)
    actions, firsts = np.arange(len(owners)), table.first_actions[owners]
    moves = eye_array(len(owners)) - csr_array((np.ones(len(owners)), (actions, firsts)), shape=matrix.shape)
    changes = moves @ (matrix + matrix.T)
    alone, together = np.abs(changes @ (actions == firsts)), abs(changes @ moves.T).tocoo()
    tolerance = _ZERO * game.ranges.max() + 1e-14 * np.abs(game.bounds).max()
    if together.data.max(initial=0) > tolerance:
        i, j = (game.nodes[owners[side[together.data.argmax()]]] for side in together.coords)
        cause = f"how players {i!r} and {j!r} meet"
    elif alone.max() > tolerance:
        cause = f"the action of player {game.nodes[owners[alone.argmax()]]!r}"
    else:
        return
    raise InputError(f"this needs a zero-sum or constant-sum game, but the total payoff depends on {cause}")


class NashSet:
    """A polytope of strategies, laid end to end.

    Attributes
    ----------
    vertex
        One equilibrium, from a linear program. It maximises the sum of the players' least shortfalls,
        which falls below the constant total by the sum of their gains.
    """

    def __init__(self, game: PolymatrixGame) -> None:
        self._owners = owners = row_players(game.shortfalls)
        actions, players = len(owners), game.players
        self._losses = diags_array(1 / game.loss_units[owners]) @ as_matrix(game.shortfalls)
        self._spread = csr_array((np.ones(actions), (np.arange(actions), owners)))
        result = linprog(
            np.concatenate([np.zeros(actions), -game.ranges / (game.ranges.max() or 1)]),
            hstack([-self._losses, self._spread]),
            np.zeros(actions),
            hstack([self._spread.T, csr_array((players, players))]),
            np.ones(players),
            method="highs-ipm",
        )
        if not result.success:
            raise SolverError(f"the linear program for a Nash equilibrium failed: {result.message}")
        self.vertex = self._normalised(result.x[:actions])
        losses = self._losses @ self.vertex
        least = np.minimum.reduceat(losses, game.shortfalls.first_actions[:-1])
        self._played = self.vertex > _ZERO
        self._best = self._played | (losses - least[owners] <= _ZERO)

    def nearest(self, target: Floats, order: float) -> Floats:
        """The equilibrium that is closest to `target` in the norm of this order."""
        import cvxpy

        strategies, constraints = self._statement(self._best)
        difference = strategies - target
        if order == 2:
            _solve(cvxpy.Minimize(cvxpy.sum_squares(difference)), constraints, "CLARABEL")
        else:
            _solve(cvxpy.Minimize(cvxpy.norm(difference, order)), constraints, "HIGHS")
        return self._normalised(strategies.value)

    def most_mixed(self) -> Floats:
        """The equilibrium with the largest sum of entropies."""
        import cvxpy

        # Entropy is infinitely steep at 0, so first set aside the actions that no equilibrium plays.
        scaled, constraints = self._statement(self._best, total=cvxpy.Variable(nonneg=True))
        _solve(cvxpy.Maximize(cvxpy.sum(cvxpy.minimum(scaled, 1))), constraints, "HIGHS")
        support = self._played | (scaled.value > 0.5)
        strategies, constraints = self._statement(support)
        _solve(cvxpy.Maximize(cvxpy.sum(cvxpy.entr(strategies[support]))), constraints, "CLARABEL")
        return self.nearest(strategies.value, 1)  # A linear program meets the constraints more exactly.

    def _statement(self, support: Any, total: Any = 1) -> tuple[Any, list[Any]]:
        """Strategies are an equilibrium exactly if they and the vertex are best replies to each other.

        Unlike a bound on the sum of the gains, this form leaves a solver some room to move.
        """
        import cvxpy

        chances = cvxpy.Variable(int(support.sum()), nonneg=True)
        strategies = eye_array(len(support), format="csc")[:, support] @ chances
        behind = self._losses @ strategies - self._spread @ cvxpy.Variable(self._spread.shape[1])
        constraints = [self._spread.T @ strategies == total, behind[self._played] == 0]
        return strategies, constraints + ([] if self._played.all() else [behind[~self._played] >= 0])

    def _normalised(self, strategies: Floats) -> Floats:
        chances = np.maximum(strategies, 0)
        return np.asarray(chances / np.bincount(self._owners, chances)[self._owners])


def _solve(objective: Any, constraints: list[Any], solver: str) -> None:
    import cvxpy

    problem = cvxpy.Problem(objective, constraints)
    for options in _ATTEMPTS[solver]:
        # The caller checks the answer, so a warning that it may be inaccurate adds nothing.
        with suppress(cvxpy.SolverError), warnings.catch_warnings(action="ignore", category=UserWarning):
            problem.solve(solver, warm_start=False, **options)
            if problem.status in cvxpy.settings.SOLUTION_PRESENT:
                return
    raise SolverError(f"{solver} found no point in the set of equilibria")
