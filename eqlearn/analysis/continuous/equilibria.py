"""Nash equilibria of monotone games, saddle games among them."""

from contextlib import suppress
from typing import cast

import numpy as np

from eqlearn.analysis.continuous.ascent import Ascent
from eqlearn.analysis.continuous.exact_payoffs import ExactPayoffs
from eqlearn.analysis.continuous.exact_replies import GainScale, gain_scales, solved_reply
from eqlearn.analysis.continuous.expressions import expression_values, payoff_expression
from eqlearn.analysis.continuous.fields import AffineField, SecantField, gradient_source
from eqlearn.analysis.continuous.monotone import MonotoneProgram
from eqlearn.analysis.continuous.movers import Movers
from eqlearn.analysis.continuous.noisy_ascent import NoisyAscent
from eqlearn.analysis.continuous.responses import SETTLED, follow_gradient
from eqlearn.analysis.continuous.windows import in_windows
from eqlearn.core.arrays import Floats
from eqlearn.core.errors import SolverError
from eqlearn.games.convex import ConvexGame
from eqlearn.point_clouds import PointCloud
from eqlearn.queries.opening import QueryJob
from eqlearn.queries.source import Budget, BudgetSpentError

_ZOOMS = 0.01 ** np.arange(1, 7)
_ACCEPTED = 1e-6
_MOST_CUTS = 200
_SAME_POSITION = 1e-3
"""Cuts that have closed in this far on the known equilibrium leave a solver no room to work in."""


def find_equilibrium(job: QueryJob, movers: Movers) -> Floats:
    """Return the profile of an equilibrium, or the best that half the budget finds. The caller checks it.

    A search is precise to a share of the sets. Where gaps are known, it goes on in ever smaller windows.
    """
    payoffs, game = ExactPayoffs(job), movers.game
    profile: Floats = movers.standing(_search(payoffs, movers))[0]
    if not game.known:
        return profile
    excess = excess_gain(game, profile)
    for zoom in _ZOOMS:
        if excess <= 1:
            break
        local = in_windows(payoffs, profile, np.full(game.players, zoom))
        with suppress(SolverError):
            found = (inside := Movers.everyone(local.game)).standing(_search(local, inside))[0]
            if (left := excess_gain(game, found)) < excess:
                profile, excess = found, left
    return profile


def excess_gain(game: ConvexGame, profile: Floats) -> float:
    """Return the most that a player may gain in a known game, in units of what counts as an equilibrium."""
    cloud = PointCloud([profile], [1], game.sizes)
    excess = 0.0
    for player, scale in enumerate(gain_scales(game, cloud)):
        _, gain, doubt, _ = solved_reply(game, player, cloud, scale)
        excess = max(excess, (gain + doubt) / max(_ACCEPTED * scale.change, 1e-150))
    return excess


def _search(payoffs: ExactPayoffs, movers: Movers) -> Floats:
    job = payoffs.job
    if program := MonotoneProgram.of(movers):
        return program.solve()
    game, position, end = (
        movers.game,
        np.zeros(movers.dimension),
        job.budget.spent + job.budget.remaining // 2,
    )
    if not movers.dimension:
        return position
    if ExactPayoffs.of(job) is None:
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

    from eqlearn.analysis.continuous.set_programs import nearest_equilibrium, position_in

    game = cast(ConvexGame, job.game)
    region, unit, points = game.sets[player], game.loss_units[0], list(solution)
    if not region.dimension:
        return solution[player]

    def guarantee() -> float:
        """What the player is sure of. The opponent's best reply is left in `points`."""
        if game.sets[1 - player].dimension:
            profile = PointCloud([np.concatenate(points)], [1], game.sizes)
            points[1 - player] = solved_reply(game, 1 - player, profile, GainScale(unit, unit)).point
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
