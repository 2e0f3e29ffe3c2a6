"""Nash equilibria of monotone games, saddle games among them."""

from contextlib import suppress
from typing import cast

import numpy as np

from eqlearn.analysis.continuous.ascent import Ascent
from eqlearn.analysis.continuous.exact_payoffs import ExactPayoffs
from eqlearn.analysis.continuous.expressions import expression_values, payoff_expression
from eqlearn.analysis.continuous.fields import AffineField, SecantField, gradient_source
from eqlearn.analysis.continuous.monotone import MonotoneProgram
from eqlearn.analysis.continuous.movers import Movers
from eqlearn.analysis.continuous.noisy_ascent import NoisyAscent
from eqlearn.analysis.continuous.responses import SETTLED, follow_gradient
from eqlearn.core.arrays import Floats
from eqlearn.core.errors import SolverError
from eqlearn.games.convex import ConvexGame
from eqlearn.point_clouds import PointCloud
from eqlearn.queries.opening import QueryJob
from eqlearn.queries.source import Budget, BudgetSpentError

_MOST_CUTS = 200
_SAME_POSITION = 1e-3
"""Cuts that have closed in this far on the known equilibrium leave a solver no room to work in."""


def find_equilibrium(job: QueryJob, movers: Movers) -> Floats:
    """The position of an equilibrium, or the best that half the budget finds. The caller checks its gap."""
    if program := MonotoneProgram.of(movers):
        return program.solve()
    game, position, end = (
        movers.game,
        np.zeros(movers.dimension),
        job.budget.spent + job.budget.remaining // 2,
    )
    if not movers.dimension:
        return position
    if (payoffs := ExactPayoffs.of(job)) is None:
        noisy = NoisyAscent(movers, position, job.source, gradient_source(job, movers))
        noisy.run(job.budget.remaining // 2)
        return noisy.position
    ascent = None
    with suppress(BudgetSpentError):
        field = AffineField(movers, game.form, Budget()) if game.form else SecantField(movers, payoffs)
        tolerance = SETTLED * payoffs.spreads.sum()
        position = follow_gradient(job, movers, position, tolerance, job.budget.remaining // 4)
        ascent = Ascent(field, position, job.rng)
        ascent.run(tolerance, lambda: job.budget.spent < end)
    return ascent.position if ascent else position


def nearest_safest_point(
    job: QueryJob, player: int, solution: list[Floats], target: Floats, norm: float
) -> Floats:
    """In a saddle game with an expression: the point nearest `target` that is as safe as in `solution`."""
    import cvxpy as cp

    from eqlearn.analysis.continuous.exact_replies import expression_reply
    from eqlearn.analysis.continuous.set_programs import nearest_equilibrium, position_in

    game = cast(ConvexGame, job.game)
    region, unit, points = game.sets[player], game.loss_units[0], list(solution)
    if not region.dimension:
        return solution[player]

    def guarantee() -> float:
        """What the player is sure of. The opponent's best reply is left in `points`."""
        if game.sets[1 - player].dimension:
            profile = PointCloud([np.concatenate(points)], [1], game.sizes)
            points[1 - player] = expression_reply(game, 1 - player, profile)[0]
        return float(expression_values(game, np.concatenate(points)[None])[0, player])

    level, known = guarantee() - 1e-9 * unit, region.position_of(solution[player])
    (position, constraints), slack = position_in(region), cp.Parameter(value=0.0)
    point = region.center + region.basis @ position
    distance = cp.norm((point - target) / np.abs(region.basis).max(), norm)
    for _ in range(_MOST_CUTS):
        constraints.append((payoff_expression(game, player, point, points) - level) / unit >= -slack)
        found = nearest_equilibrium(position, distance, constraints, slack)
        points[player] = region.point_at(found)
        if np.linalg.norm(found - known) <= _SAME_POSITION:
            return solution[player]
        if guarantee() >= level - (1e-8 + 2 * float(np.asarray(slack.value))) * unit:
            return points[player]
    raise SolverError(f"the nearest equilibrium was not found in {_MOST_CUTS} cuts")
