"""Gaps of games on convex sets, and the equilibria of saddle games."""

from contextlib import suppress
from typing import Any

import numpy as np

from eqlearn.analysis.continuous.responses import payoffs_at, respond
from eqlearn.analysis.gaps import Gap, find_cce_gap, find_nash_gap
from eqlearn.analysis.zero_sum import (
    NORM_ORDERS,
    NashDistance,
    ZeroSumSolution,
    find_nearest,
    find_solution,
    require_zero_sum,
)
from eqlearn.core.arrays import Floats, frozen
from eqlearn.core.errors import InputError, SolverError
from eqlearn.games.convex import ConvexGame
from eqlearn.games.saddle import SaddleGame
from eqlearn.point_clouds import PointCloud, as_cloud, as_profile
from eqlearn.queries.source import PayoffSource

_ACCEPTED_GAP = 1e-6


@find_cce_gap.register
def _cloud_gap(game: ConvexGame, distribution: Any) -> Gap:
    return convex_gap(game, as_cloud(distribution, game.sets))


def convex_gap(game: ConvexGame, cloud: PointCloud, source: PayoffSource | None = None) -> Gap:
    replies = [respond(game, player, cloud, source) for player in range(game.players)]
    return Gap(frozen(np.array([reply.gain for reply in replies])), all(reply.exact for reply in replies))


@find_nash_gap.register
def _profile_gap(game: ConvexGame, strategies: Any) -> Gap:
    return _cloud_gap(game, as_profile(strategies, game.sets))


@require_zero_sum.register
def _saddle_is_zero_sum(game: SaddleGame) -> None:
    pass


@find_solution.register
def _saddle_solution(game: SaddleGame, max_entropy: bool) -> ZeroSumSolution:
    from eqlearn.analysis.continuous.saddle_points import Side, double_oracle

    if max_entropy:
        raise InputError("max_entropy needs finitely many actions, and a SaddleGame has a continuum")
    if game.form is None:
        return _checked(game, double_oracle(game))
    sides = [Side(game.form, player, game.loss_units[0]) for player in (0, 1)]
    return _checked(game, [side.own.point_at(side.safest()) for side in sides])


def _checked(game: SaddleGame, points: list[Floats]) -> ZeroSumSolution:
    gains = _profile_gap(game, points)
    gap = float(gains.per_player.sum())
    if game.form is not None and gap > _ACCEPTED_GAP * game.loss_units[0]:
        raise SolverError(f"the saddle point that was found has a duality gap of {gap:g}")
    cost = float(payoffs_at(game, np.concatenate(points)[None])[0, 1])
    return ZeroSumSolution(cost, list(map(frozen, points)), gap, gains.exact)


@find_nearest.register
def _nearest_saddle_point(game: SaddleGame, strategies: Any, metric: str) -> NashDistance:
    """Where the whole set of equilibria cannot be searched, the distance to one of them is an upper bound."""
    from eqlearn.analysis.continuous.saddle_points import nearest_equilibrium

    norm, targets = NORM_ORDERS[metric], as_profile(strategies, game.sets).means()
    found, exact = _saddle_solution(game, max_entropy=False), False
    if _is_settled(game, found):
        with suppress(SolverError):
            nearer = _checked(game, nearest_equilibrium(game, found.strategies, targets, norm))
            if exact := _is_settled(game, nearer):
                found = nearer
    distance = np.linalg.norm(np.concatenate(found.strategies) - np.concatenate(targets), norm)
    return NashDistance(float(distance), found.strategies, metric, exact)


def _is_settled(game: SaddleGame, solution: ZeroSumSolution) -> bool:
    return solution.exact and bool(solution.gap <= _ACCEPTED_GAP * game.loss_units[0])
