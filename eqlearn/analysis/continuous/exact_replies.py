"""Best replies by convex programs, where a form or an expression gives the payoffs."""

import warnings
from typing import Any

import cvxpy as cp
import numpy as np

from eqlearn.analysis.continuous.exact_payoffs import ExactPayoffs
from eqlearn.analysis.continuous.expressions import expression_values, payoff_expression
from eqlearn.analysis.continuous.set_programs import minimiser, position_in
from eqlearn.core.arrays import Floats
from eqlearn.core.errors import InputError
from eqlearn.games.convex import ConvexGame
from eqlearn.games.quadratic import Quadratic
from eqlearn.point_clouds import PointCloud


def quadratic_reply(form: Quadratic, player: int, cloud: PointCloud) -> tuple[Floats, float]:
    """The best point, and its gain."""
    region, mean = form.sets[player], np.concatenate(cloud.means())
    curvature, slope = -form.block(player, player, player), form.own_slopes(player, mean)
    if region.dimension == 1:
        best = np.sign(slope) * region.outer_radius
        if abs(slope[0]) < curvature[0, 0] * region.outer_radius:
            best = slope / curvature[0]
    else:
        scale = max(np.abs(curvature).max(), np.abs(slope).max()) or 1.0
        position, constraints = position_in(region)
        loss = cp.quad_form(position, curvature / (2 * scale), assume_PSD=True) - slope / scale @ position
        best = minimiser(position, loss, constraints)
    point = mean[form.columns[player]] = region.point_at(best)
    earned = cloud.weights @ form.own_payoffs(player, cloud.profiles)
    return point, float(form.own_payoffs(player, mean) - earned)


def expression_reply(game: ConvexGame, player: int, cloud: PointCloud) -> tuple[Floats, float]:
    """The best point, and its gain."""
    region, profiles = game.sets[player], list(zip(*cloud.points, strict=True))
    position, constraints = position_in(region)

    def mean_payoff(points: Any) -> Any:
        terms = [payoff_expression(game, player, *pair) for pair in zip(points, profiles, strict=True)]
        return cloud.weights @ cp.hstack(terms)

    with warnings.catch_warnings():  # CVXPY advises against so many terms, but a user cannot act on that.
        warnings.filterwarnings("ignore", ".*too many subexpressions")
        deviating = mean_payoff([region.center + region.basis @ position] * len(profiles))
        earned = float(mean_payoff(map(cp.Constant, cloud.points[player])).value)
        position.value = np.zeros(region.dimension)
        unit = min(game.loss_units[player], max(abs(earned), abs(float(deviating.value)))) or 1.0
        point = region.point_at(minimiser(position, -deviating / unit + 0 * cp.sum(position), constraints))
        position.value = region.position_of(point)
        return point, float(deviating.value) - earned


def require_agreement(payoffs: ExactPayoffs, profiles: Floats) -> None:
    """Refuse an expression that a function without noise contradicts, as far as the budget allows a look."""
    game = payoffs.game
    if not game.presumed_noise_free:
        return
    if not len(profiles := profiles[: payoffs.job.budget.remaining // 2]):
        return
    claimed, paid = expression_values(game, profiles), payoffs.ask(profiles)
    tolerances = 1e-6 * np.minimum(game.loss_units, np.abs(paid).max(axis=0)) + 1e-12 * game.loss_units
    if (wrong := ~(np.abs(paid - claimed) <= tolerances)).any():
        row, player = np.argwhere(wrong)[0]
        again = [row] * min(64, payoffs.job.budget.remaining)
        payoffs.repeat(profiles[again], paid[again])
        raise InputError(
            f"the expression pays player {player} {claimed[row, player]:g} where the function pays "
            f"{paid[row, player]:g}, {game.where(profiles[row])}"
        )
