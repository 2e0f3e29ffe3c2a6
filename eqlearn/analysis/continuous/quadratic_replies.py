"""Best replies in a quadratic game. They are worked out about the play, and bounded by duality."""

import math
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from eqlearn.core.arrays import Floats
from eqlearn.core.errors import SolverError
from eqlearn.games.quadratic import Quadratic
from eqlearn.point_clouds import PointCloud
from eqlearn.sets import ConvexSet

_MOST_PROGRAMS = 8
_STRIDE = 1e3
"""A program's unit of length is no more than what changes the payoff by this many times the gain sought."""
_FLAT, _LAST_BITS = 1e-14, 2.0**-50


def quadratic_reply(
    form: Quadratic, player: int, cloud: PointCloud, negligible: float
) -> tuple[Floats, float, float]:
    """Return the best point, its gain, and the most by which another point could gain more."""
    region, columns, mean = form.sets[player], form.columns[player], np.concatenate(cloud.means())
    hessian, offsets = form.hessians[player, columns], cloud.profiles - mean
    gradient, own = form.gradient(player, mean), hessian[:, columns]

    def slopes_at(point: Floats) -> Floats:
        profile = mean.copy()
        profile[columns] = point
        return form.gradient(player, profile) @ region.basis

    curvature = -form.block(player, player, player)
    point, doubt = region.moved(mean[columns], np.zeros(region.dimension)), math.inf
    if region.dimension == 1:
        # The second step mends the rounding of the first, and the third measures the rest.
        for _ in range(3):
            slope, (low, high) = slopes_at(point)[0], region.span(point, np.ones(1))
            end = high if slope > 0 else low
            move = slope / curvature[0, 0] if abs(slope) < curvature[0, 0] * abs(end) else end * bool(slope)
            point, doubt = region.moved(point, np.array([move])), float(slope * move)
    else:
        point, doubt = _climb(region, curvature, slopes_at, point, negligible / 1e3)
    # Along a line, a quadratic changes by its gradient at the middle.
    steps = point - cloud.points[player]
    gains = (steps * (gradient + offsets @ hessian.T + steps @ own / 2)).sum(axis=1)
    sizes = np.abs(gradient) + np.abs(offsets) @ np.abs(hessian.T) + np.abs(steps) @ np.abs(own)
    rounding = _LAST_BITS * float(cloud.weights @ (np.abs(steps) * sizes).sum(axis=1))
    return point, float(cloud.weights @ gains), doubt + rounding


def _climb(
    region: ConvexSet, curvature: Floats, slopes_at: Callable[[Floats], Floats], point: Floats, enough: float
) -> tuple[Floats, float]:
    """Solve about the latest point, in units of what may still be gained there, while that falls."""
    slopes = slopes_at(point)
    doubt = _dual_bound(region, point, curvature, slopes, 0 * region.headroom(point))
    with suppress(SolverError):
        for _ in range(_MOST_PROGRAMS):
            if doubt <= enough:
                break
            move, prices = _solved_move(region, point, curvature, slopes, doubt)
            moved = region.moved(point, move)
            slopes = slopes_at(moved)
            if (left := _dual_bound(region, moved, curvature, slopes, prices)) >= doubt:
                break
            point, doubt = moved, left
    return point, doubt


def _solved_move(
    region: ConvexSet, point: Floats, curvature: Floats, slopes: Floats, unit: float
) -> tuple[Floats, Floats]:
    """Return the best move that is not very many units long, and the prices of the set's limits."""
    import cvxpy as cp

    from eqlearn.analysis.continuous.set_programs import inside_near, minimiser

    inverses = [np.sqrt(curvature.diagonal().clip(0) / unit), np.abs(slopes) / (_STRIDE * unit)]
    scales = 1 / np.maximum(np.max(inverses, axis=0), 1 / region.extents)
    move, scaled = cp.Variable(region.dimension), scales[:, None] * curvature * scales / (2 * unit)
    inside, lengths = inside_near(region, point, scales, move)
    loss = cp.quad_form(move, scaled, assume_PSD=True) - scales * slopes / unit @ move
    found = minimiser(move, loss, [inside, cp.abs(move) <= _STRIDE])
    return scales * found, unit * np.ravel(inside.dual_value).clip(0) / lengths


def _dual_bound(region: ConvexSet, point: Floats, curvature: Floats, slopes: Floats, prices: Floats) -> float:
    """Bound what any move from `point` gains. It holds for all `prices`, so no solver is trusted."""
    normals, rooms = region.normals_at(point), region.headroom(point).clip(0)

    def bound(prices: Floats) -> float:
        bent = curvature + 2 * prices.sum() * (region.faces is None) * np.eye(len(slopes))
        scales = np.sqrt(np.where(bent.diagonal() > 0, bent.diagonal(), 1))
        spectrum, axes = np.linalg.eigh(bent / scales / scales[:, None])
        rises, reaches = np.abs((slopes - prices @ normals) / scales @ axes), 2 * region.extents * scales
        reaches, spectrum = reaches @ np.abs(axes), np.where(spectrum > _FLAT, spectrum, 0)
        moves = np.divide(rises, spectrum, out=reaches.copy(), where=rises < spectrum * reaches)
        return float(prices @ rooms + moves @ (rises - spectrum * moves / 2))

    # A solver prices every limit a little. Those that bind can take up the slopes to the last bit.
    binding = prices * np.linalg.norm(normals, axis=1) > rooms * np.abs(slopes).max()
    fitted = prices * binding
    for _ in range(2):
        fitted[binding] += np.linalg.lstsq(normals[binding].T, slopes - fitted @ normals)[0]
    return (1 + _FLAT) * min(bound(prices), bound(fitted.clip(0)))
