"""Safest points in a saddle game: by duality if it is quadratic, and by cutting planes if not."""

from contextlib import suppress
from typing import Any

import cvxpy as cp
import numpy as np
from scipy.linalg import null_space
from scipy.optimize import linprog

from eqlearn.analysis.continuous.responses import payoff_expression, payoffs_at, respond
from eqlearn.analysis.continuous.set_programs import minimiser, position_in, square_root, support
from eqlearn.core.arrays import Floats
from eqlearn.core.errors import SolverError
from eqlearn.games.quadratic import Quadratic
from eqlearn.games.saddle import SaddleGame
from eqlearn.point_clouds import PointCloud
from eqlearn.sets import ConvexSet

_SLACKS = 1e-11, 1e-10, 1e-9, 1e-8, 1e-7
_FLAT = 1e-10
_MOST_CUTS = 200
_SETTLED = 1e-9
_SAME_POSITION = 1e-3
"""Cuts that have closed in this far on the known equilibrium leave a solver no room to work in."""


class Side:
    """A quadratic game as one player sees it, in the frames and in units of the payoff range.

    It loses x'Px/2 + x'Ay - y'Qy/2 + b'x + c'y, and its opponent picks y. Where `root` is Q^(1/2), the
    worst y costs the least |z|^2/2 + support(A'x + c - root z) over z, so minimax is one convex program.
    """

    def __init__(self, form: Quadratic, player: int, unit: float) -> None:
        other = 1 - player
        self.own, self.opposed = form.sets[player], form.sets[other]
        self.curvature = -form.block(player, player, player) / unit
        self.coupling = -form.block(player, player, other) / unit
        self.root = square_root(form.block(player, other, other) / unit)
        self.slope = -form.own_slopes(player, form.center) / unit
        self.opposed_slope = form.own_slopes(other, form.center) / unit

    def safest(self) -> Floats:
        if not self.own.dimension:
            return np.zeros(0)
        position, constraints = position_in(self.own)
        worst = cp.quad_form(position, self.curvature / 2, assume_PSD=True) + self.slope @ position
        if self.opposed.dimension:
            z = cp.Variable(self.opposed.dimension)
            reach, prices = support(
                self.opposed, position @ self.coupling + self.opposed_slope - self.root @ z
            )
            worst, constraints = worst + cp.sum_squares(z) / 2 + reach, constraints + prices
        return minimiser(position, worst, constraints)

    def nearest(self, safest: Floats, reply: Floats, target: Floats, norm: Any) -> Floats:
        """The safest position whose point is nearest `target`, given the equilibrium (safest, reply).

        All safest positions share P x, and z = root @ reply serves them all, so the rest is linear.
        """
        flat = null_space(self.curvature, _FLAT) if self.own.dimension else np.zeros((0, 0))
        if not flat.size:
            return safest
        slack = cp.Parameter()
        position, constraints = position_in(self.own)
        pull = self.opposed_slope - self.root @ self.root @ reply
        worst, prices = support(self.opposed, position @ self.coupling + pull)
        gradient = self.curvature @ safest + self.slope
        level = gradient @ safest + _reach(self.opposed, safest @ self.coupling + pull)
        constraints += [*prices, position == safest + flat @ cp.Variable(flat.shape[1])]
        constraints.append(gradient @ position + worst <= level + slack)
        return _nearest(self.own, position, slack, constraints, target, norm)


def _reach(region: ConvexSet, direction: Floats) -> float:
    if not region.dimension:
        return 0.0
    position, inside = position_in(region)
    return float(direction @ minimiser(position, -direction @ position, inside))


def _nearest(
    region: ConvexSet, position: Any, slack: Any, constraints: Any, target: Floats, norm: Any
) -> Floats:
    """A set of equilibria leaves the solver no interior to work in, so `slack` widens it as needed."""
    offset = (region.center - target + region.basis @ position) / np.abs(region.basis).max()
    for slack.value in _SLACKS:
        with suppress(SolverError):
            return minimiser(position, cp.norm(offset, norm), constraints)
    raise SolverError("Clarabel could not find the nearest equilibrium")


def double_oracle(game: SaddleGame) -> list[Floats]:
    """Solve the matrix game among the best replies so far and reply to its mean points, until they settle."""
    unit = game.loss_units[0]
    xs, ys = (own.center[None] for own in game.sets)

    def costs(rows: Floats, columns: Floats) -> Floats:
        profiles = np.hstack([rows.repeat(len(columns), axis=0), np.tile(columns, (len(rows), 1))])
        return game.losses(payoffs_at(game, profiles))[:, 0].reshape(len(rows), -1)

    table, means = costs(xs, ys), [xs[0], ys[0]]
    best, guarantees = list(means), [-np.inf, -np.inf]
    for _ in range(_MOST_CUTS):
        profile = PointCloud([np.concatenate(means)], [1], game.sizes)
        replies = [respond(game, player, profile) for player in (0, 1)]
        for player, payoff in enumerate(payoffs_at(game, profile.profiles)[0]):
            if (guarantee := payoff - replies[1 - player].gain) > guarantees[player]:
                best[player], guarantees[player] = means[player], guarantee
        if -sum(guarantees) <= _SETTLED * unit:
            break
        table, xs = np.vstack([table, costs(replies[0].point[None], ys)]), np.vstack([xs, replies[0].point])
        table, ys = np.hstack([table, costs(xs, replies[1].point[None])]), np.vstack([ys, replies[1].point])
        mixtures = _mixtures(table)
        moved = [own[0] + chances @ (own - own[0]) for chances, own in zip(mixtures, (xs, ys), strict=True)]
        if all(map(np.array_equal, moved, means)):
            break
        means = moved
    return best


def _mixtures(costs: Floats) -> list[Floats]:
    """An equilibrium of a matrix game with costs in [0, 1]."""
    options: Any = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
    program = -np.ones(len(costs)), costs.T + 1, np.ones(costs.shape[1])
    if (
        not (result := linprog(*program, options=options)).success
        and not (result := linprog(*program)).success
    ):
        raise SolverError(f"the game among the best replies could not be solved: {result.message}")
    masses = np.maximum(np.array([result.x, -result.ineqlin.marginals]), 0)
    return list(masses / masses.sum(axis=1, keepdims=True))


def nearest_equilibrium(
    game: SaddleGame, solution: list[Floats], targets: list[Floats], norm: Any
) -> list[Floats]:
    """Equilibria are all pairs of safest points, so each player's nearest is found by itself."""
    if game.form is None:
        return [_nearest_by_cuts(game, player, solution, targets[player], norm) for player in (0, 1)]
    sides = [Side(game.form, player, game.loss_units[0]) for player in (0, 1)]
    known = [own.position_of(point) for own, point in zip(game.sets, solution, strict=True)]
    return [
        side.own.point_at(side.nearest(known[i], known[1 - i], targets[i], norm))
        for i, side in enumerate(sides)
    ]


def _nearest_by_cuts(
    game: SaddleGame, player: int, solution: list[Floats], target: Floats, norm: Any
) -> Floats:
    """The point nearest `target` that is as safe as the player's in `solution`, by the user's expression."""
    region, unit, points = game.sets[player], game.loss_units[0], list(solution)
    if not region.dimension:
        return solution[player]

    def guarantee() -> float:
        """What the player is sure of. The opponent's best reply is left in `points`."""
        profile = PointCloud([np.concatenate(points)], [1], game.sizes)
        reply = respond(game, 1 - player, profile)
        points[1 - player] = reply.point
        return float(payoffs_at(game, profile.profiles)[0, player] - reply.gain)

    level = guarantee() - _SETTLED * unit
    known = region.position_of(solution[player])
    (position, constraints), slack = position_in(region), cp.Parameter(value=0.0)
    for _ in range(_MOST_CUTS):
        payoff = payoff_expression(game, player, region.center + region.basis @ position, points)
        constraints.append((payoff - level) / unit >= -slack)
        found = _nearest(region, position, slack, constraints, target, norm)
        points[player] = region.point_at(found)
        if np.linalg.norm(found - known) <= _SAME_POSITION:
            return solution[player]
        if guarantee() >= level - (10 * _SETTLED + 2 * float(np.asarray(slack.value))) * unit:
            return points[player]
    raise SolverError(f"the nearest equilibrium was not found in {_MOST_CUTS} cuts")
