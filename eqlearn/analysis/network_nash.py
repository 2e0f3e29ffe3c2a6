"""The Nash equilibria of a constant-sum polymatrix game.

Cai, Candogan, Daskalakis and Papadimitriou, "Zero-Sum Polymatrix Games: A Generalization of Minmax".
"""

import warnings
from contextlib import suppress
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import csc_array, csr_array, diags_array, eye_array, hstack

from eqlearn.core.arrays import Floats, Integers, frozen
from eqlearn.core.errors import InputError, SolverError
from eqlearn.core.spreads import usual_spread
from eqlearn.games.edge_table import as_matrix, row_players
from eqlearn.games.polymatrix import PolymatrixGame

_ZERO = 1e-9
"""A probability, or a share of a payoff range, that counts as 0."""
_LAST_BITS = 1e-14
_ROOM = 1e-7
_LINEAR: list[dict[str, Any]] = [
    {"solver": "HIGHS", "highs_options": {"solver": method}} for method in ("ipm", "simplex")
]
_CONIC: list[dict[str, Any]] = [
    {"solver": "CLARABEL", "tol_gap_abs": 1e-12, "tol_gap_rel": 1e-12, "tol_feas": 1e-10},
    # Shorter steps get through where ties leave the set with no interior.
    {"solver": "CLARABEL", "max_step_fraction": 0.8},
    {"solver": "CLARABEL", "max_step_fraction": 0.5},
]
_SETS: WeakKeyDictionary[PolymatrixGame, "NashSet"] = WeakKeyDictionary()


def require_constant_sum(game: PolymatrixGame) -> None:
    """The total payoff is constant if no move from the first profile changes it, by one player or by two.

    No single edge need be zero-sum for that.
    """
    table = game.shortfalls
    matrix, owners = as_matrix(table), row_players(table)
    actions, firsts = np.arange(len(owners)), table.first_actions[owners]
    moves = _selection(actions, len(owners)) - _selection(firsts, len(owners))
    totals, terms, first_profile = matrix + matrix.T, abs(moves), actions == firsts
    # Each change may be out by the rounding of its own terms, so a huge penalty excuses nothing elsewhere.
    changes, errors = moves @ totals, _LAST_BITS * terms @ totals
    alone = np.abs(changes @ first_profile) - errors @ first_profile
    together = (abs(changes @ moves.T) - errors @ terms.T).tocoo()
    tolerance = _ZERO * usual_spread(table.entries) + _LAST_BITS * np.abs(game.bounds[:, 1]).max()
    if together.data.max(initial=0) > tolerance:
        i, j = (game.nodes[owners[side[together.data.argmax()]]] for side in together.coords)
        cause = f"how players {i!r} and {j!r} meet"
    elif alone.max() > tolerance:
        cause = f"the action of player {game.nodes[owners[alone.argmax()]]!r}"
    else:
        return
    raise InputError(f"this needs a zero-sum or constant-sum game, but the total payoff depends on {cause}")


def _selection(columns: Integers, width: int) -> csr_array:
    """The matrix with a single 1 in each row, in these columns."""
    return csr_array((np.ones(len(columns)), columns, np.arange(len(columns) + 1)), (len(columns), width))


def nash_set(game: PolymatrixGame) -> "NashSet":
    """Tracking a run asks for many distances in one game, so its set is kept while it lives."""
    if game not in _SETS:
        _SETS[game] = NashSet(game)
    return _SETS[game]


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
        self._spread = _selection(owners, players)
        self._shares, self._firsts = (
            game.ranges / (game.ranges.max() or 1),
            game.shortfalls.first_actions[:-1],
        )
        result = linprog(  # type: ignore[call-overload]  # Its stubs leave out sparse matrices.
            np.concatenate([np.zeros(actions), -self._shares]),
            hstack([-self._losses, self._spread]),
            np.zeros(actions),
            hstack([self._spread.T, csc_array((players, players))]),
            np.ones(players),
            method="highs-ipm",
        )
        if not result.success:
            raise SolverError(f"the linear program for a Nash equilibrium failed: {result.message}")
        self.vertex = frozen(self._normalised(result.x[:actions]))
        losses, least = self._losses @ self.vertex, self._least(self.vertex)
        self._played = self.vertex > _ZERO
        self._best = self._played | (losses - least[owners] <= _ZERO)

    @cached_property
    def is_single(self) -> bool:
        """Whether the vertex is all of it, as is usual: a direction that is in no way special tells."""
        strategies, constraints = self._statement(self._best)
        height = np.random.default_rng(0).normal(size=len(self.vertex)) @ strategies
        ends = (_minimiser(strategies, sign * height, constraints) for sign in (1, -1))
        return all(np.abs(end - self.vertex).max() <= 10 * _ZERO for end in ends)

    def nearest(self, target: Floats, order: float) -> Floats:
        """The equilibrium that is closest to `target` in the norm of this order."""
        import cvxpy

        if self.is_single:
            return self.vertex
        strategies, constraints = self._statement(self._best)
        size = (
            cvxpy.sum_squares(strategies - target) if order == 2 else cvxpy.norm(strategies - target, order)
        )
        return self._normalised(_minimiser(strategies, size, constraints))

    def most_mixed(self) -> Floats:
        """The equilibrium with the largest sum of entropies."""
        with suppress(SolverError):
            if self._gains(found := self._most_mixed_exactly()) <= self._gains(self.vertex) + 2 * _ROOM:
                return found
        return self._most_mixed_nearly()

    def _most_mixed_nearly(self) -> Floats:
        """Actions that are nearly alike leave a set too thin for a solver, so allow gains of `_ROOM`."""
        import cvxpy

        strategies, least = cvxpy.Variable(len(self.vertex), nonneg=True), cvxpy.Variable(len(self._shares))
        floor = self._shares @ self._least(self.vertex) - _ROOM
        constraints = [
            self._spread.T @ strategies == 1,
            self._losses @ strategies >= self._spread @ least,
            self._shares @ least >= floor,
        ]
        found = self._normalised(_minimiser(strategies, -cvxpy.sum(cvxpy.entr(strategies)), constraints))
        # Gains are convex, so a step towards the vertex makes up for the solver's tolerance.
        kept = 2 * _ROOM / max(self._gains(found) - self._gains(self.vertex), 2 * _ROOM)
        return kept * found + (1 - kept) * self.vertex

    def _least(self, strategies: Floats) -> Floats:
        """Each player's loss under its best reply."""
        return np.minimum.reduceat(self._losses @ strategies, self._firsts)

    def _gains(self, strategies: Floats) -> float:
        """The sum of the players' gains, as a share of the widest range."""
        suffered = np.add.reduceat(strategies * (self._losses @ strategies), self._firsts)
        return float(self._shares @ (suffered - self._least(strategies)))

    def _most_mixed_exactly(self) -> Floats:
        import cvxpy

        if self.is_single:
            return self.vertex
        # Entropy is infinitely steep at 0, so first set aside the actions that no equilibrium plays.
        scaled, constraints = self._statement(self._best, total=cvxpy.Variable(nonneg=True))
        support = self._played | (_minimiser(scaled, -cvxpy.sum(cvxpy.minimum(scaled, 1)), constraints) > 0.5)
        strategies, constraints = self._statement(support)
        found = _minimiser(strategies, -cvxpy.sum(cvxpy.entr(strategies[support])), constraints)
        return self.nearest(found, 1)  # A linear program meets the constraints more exactly.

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


def _minimiser(strategies: Any, objective: Any, constraints: list[Any]) -> Floats:
    import cvxpy

    problem = cvxpy.Problem(cvxpy.Minimize(objective), constraints)
    for options in _LINEAR if objective.is_pwl() else _CONIC:
        # The caller checks the answer, so a warning that it may be inaccurate adds nothing.
        with (
            suppress(cvxpy.SolverError, ValueError),
            warnings.catch_warnings(action="ignore", category=UserWarning),
        ):
            problem.solve(warm_start=False, **options)
            if problem.status in {cvxpy.OPTIMAL, cvxpy.OPTIMAL_INACCURATE}:
                return np.asarray(strategies.value)
    raise SolverError(f"no solver finished its search of the set of equilibria (status: {problem.status})")
