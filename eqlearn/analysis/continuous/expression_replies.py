"""Best replies by a CVXPY expression. A solver's answer counts only as far as the values bear it out."""

import math
import warnings
from contextlib import suppress
from typing import Any

import cvxpy as cp
import numpy as np

from eqlearn.analysis.continuous.expressions import payoff_expression, term_sizes
from eqlearn.analysis.continuous.lines import search_line
from eqlearn.analysis.continuous.set_programs import inside_near, solve
from eqlearn.core.arrays import Floats
from eqlearn.core.errors import SolverError
from eqlearn.games.convex import ConvexGame
from eqlearn.point_clouds import PointCloud

_LAST_BITS = 2.0**-50
_PROBES = 0.01 ** np.arange(7)
"""Shares of the way to the edge."""
_MOST_PROGRAMS = 6
_GROWTH = 50


class ExpressionReply:
    """One player's mean payoff against a cloud, and the best point that is known for it."""

    def __init__(self, game: ConvexGame, player: int, cloud: PointCloud) -> None:
        self._game, self._player, self._cloud, self._region = game, player, cloud, game.sets[player]
        self._argument = cp.Variable(self._region.size)
        self._payoff = self._mean([self._argument] * len(cloud.weights))
        self._point = self._region.moved(cloud.means()[player], np.zeros(self._region.dimension))
        self._best = self._value(self._point)

    def find(self, negligible: float) -> tuple[Floats, float, float]:
        """Return the best point, its sure gain, and the most by which another point could gain more."""
        earned = self._mean(list(map(cp.Constant, self._cloud.points[self._player])))
        doubt = self._on_a_line(negligible) if self._region.dimension == 1 else self._by_programs(negligible)
        self._argument.value = self._point
        rounding = _LAST_BITS * float(term_sizes(self._payoff) + term_sizes(earned))
        return self._point, self._best - float(earned.value) - rounding, doubt + 2 * rounding

    def _mean(self, points: list[Any]) -> Any:
        pairs = zip(points, zip(*self._cloud.points, strict=True), strict=True)
        terms = [payoff_expression(self._game, self._player, *pair) for pair in pairs]
        return self._cloud.weights @ cp.hstack(terms)

    def _value(self, point: Floats) -> float:
        self._argument.save_value(point)
        with np.errstate(all="ignore"):
            value = float(self._payoff.value)
        return -math.inf if math.isnan(value) else value

    def _try(self, start: Floats, move: Floats) -> float:
        """Return the value after a move, and keep the point if it is the best."""
        if (value := self._value(point := self._region.moved(start, move))) > self._best:
            self._point, self._best = point, value
        return value

    def _on_a_line(self, negligible: float) -> float:
        start, unit = self._point, np.ones(1)
        line = search_line(
            lambda place: self._try(start, place * unit),
            *self._region.span(start, unit),
            lambda value: max(negligible / 1e4, _LAST_BITS * abs(value)),
        )
        return max(line.ceiling() - self._best, 0)

    def _by_programs(self, negligible: float) -> float:
        """Solve on the whole set, and then as near the answer as the play is large, until one is borne out.

        By concavity, a point that is best in its neighbourhood is best in the whole set.
        """
        region, radius, first, ceiling = self._region, math.inf, self._best, math.inf
        widths = 2 * np.linalg.norm(region.basis, axis=0) * region.extents
        for _ in range(_MOST_PROGRAMS):
            start, doubt, before = self._point, math.inf, self._best
            with suppress(SolverError):
                doubt = self._solve_within(2 * region.extents * np.minimum(radius / widths, 1), radius)
            claimed = self._best + doubt
            self._probe()
            enough = max(negligible, 1e-9 * (self._best - first), _LAST_BITS * abs(self._best))
            # A claim is void once any point has beaten it.
            ceiling = min((top for top in (ceiling, claimed) if top >= self._best - enough), default=math.inf)
            if ceiling - self._best <= enough:
                break
            if radius == math.inf:
                size = float(max(map(np.linalg.norm, [self._point, *self._cloud.means()])))
                radius = min(size or math.inf, widths.max() / 2)
            elif doubt == math.inf and self._best - before > enough:
                radius = min(_GROWTH * float(np.linalg.norm(self._point - start)), widths.max() / 2)
            else:
                radius /= _GROWTH
        return max(ceiling - self._best, 0)

    def _solve_within(self, scales: Floats, radius: float) -> float:
        """Solve within `scales` of the best point. Return the doubt, which is infinite if they may bind."""
        region, start, before = self._region, self._point, self._best
        moves = np.vstack([np.diag(scales), -np.diag(scales)]) / 2
        changes = np.abs([self._value(region.moved(start, move)) - before for move in moves])
        changes = changes[np.isfinite(changes) & (changes > 0)]
        unit = float(np.quantile(changes, 0.25, method="lower")) if len(changes) else 0.0
        move = cp.Variable(region.dimension)
        payoff = self._mean([start + (region.basis * scales) @ move] * len(self._cloud.weights))
        limits = [inside_near(region, start, scales, move)[0], cp.abs(move) <= 1.5]
        problem = cp.Problem(cp.Minimize(-payoff / (unit or 1)), limits)
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.filterwarnings("ignore", ".*too many subexpressions")  # A user cannot act on that.
            tolerance = solve(problem)
        found, claimed = np.asarray(move.value), -(unit or 1) * problem.solution.opt_val
        reached = self._try(start, scales * found)
        if radius < math.inf and np.abs(found).max() > 1:
            return math.inf
        error = tolerance * max(unit, float(term_sizes(payoff, constants=False)))
        return float(max(abs(claimed - reached), self._best - reached) + error)

    def _probe(self) -> None:
        """Try moves of all sizes along each axis, in case a gain was too small for the solver to see."""
        for axis in np.eye(self._region.dimension):
            start = self._point
            for length in np.outer(self._region.span(start, axis), _PROBES).ravel():
                if length:
                    self._try(start, length * axis)
