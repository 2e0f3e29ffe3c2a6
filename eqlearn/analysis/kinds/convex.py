"""Gaps of games on convex sets, and the equilibria of those that are monotone."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

import numpy as np

from eqlearn.analysis.allowance import Allowance
from eqlearn.analysis.continuous.equilibria import excess_gain, find_equilibrium, nearest_safest_point
from eqlearn.analysis.continuous.exact_payoffs import ExactPayoffs
from eqlearn.analysis.continuous.monotone import MonotoneProgram
from eqlearn.analysis.continuous.movers import Movers
from eqlearn.analysis.continuous.responses import replies
from eqlearn.analysis.gaps import Gap, find_cce_gap, find_nash_gap
from eqlearn.analysis.zero_sum import (
    NORM_ORDERS,
    NashDistance,
    ZeroSumSolution,
    find_nearest,
    find_solution,
    require_zero_sum,
)
from eqlearn.core.arrays import Floats, frozen, offsets
from eqlearn.core.errors import InputError, SolverError
from eqlearn.games.convex import ConvexGame
from eqlearn.games.saddle import SaddleGame
from eqlearn.point_clouds import PointCloud, as_cloud, as_profile
from eqlearn.queries.opening import QueryJob

_FAILED_GAP = 1e-3
_VALUE_SAMPLES = 2000


@find_cce_gap.register
def _cloud_gap(game: ConvexGame, distribution: Any, allowance: Allowance) -> Gap:
    cloud = as_cloud(distribution, game.sets)
    return allowance.spend(game, game.players, lambda job: convex_gap(job, cloud))


def convex_gap(job: QueryJob, cloud: PointCloud) -> Gap:
    found = replies(job, range(job.game.players), cloud)
    gains = frozen(np.array([reply.gain for reply in found]))
    return Gap(gains, all(reply.exact for reply in found), queries=job.budget.spent * job.game.simulated)


@find_nash_gap.register
def _profile_gap(game: ConvexGame, strategies: Any, allowance: Allowance) -> Gap:
    return _cloud_gap(game, as_profile(strategies, game.sets), allowance)


@require_zero_sum.register
def _saddle_is_zero_sum(game: SaddleGame) -> None:
    pass


@find_solution.register
def _saddle_solution(game: SaddleGame, max_entropy: bool, allowance: Allowance) -> ZeroSumSolution:
    if max_entropy:
        raise InputError("max_entropy needs finitely many actions, and a SaddleGame has a continuum")

    def work(job: QueryJob) -> ZeroSumSolution:
        profile = find_equilibrium(job, Movers.everyone(cast(ConvexGame, job.game)))
        points = np.split(profile, game.sizes[:1])
        cost, gains = _cost(job, profile), convex_gap(job, as_profile(points, game.sets))
        gap = float(gains.per_player.sum())
        return ZeroSumSolution(cost, list(map(frozen, points)), gap, _is_settled(game, points), gains.queries)

    return allowance.spend(game, 4, work)


def _cost(job: QueryJob, profile: Floats) -> float:
    if job.game.simulated and not job.budget.remaining:
        return np.nan
    if payoffs := ExactPayoffs.of(job):
        return float(payoffs.ask(profile)[1])
    count = min(_VALUE_SAMPLES, job.budget.remaining // 4 + 1)
    return float(job.source.ask(np.tile(profile, (count, 1)))[:, 1].mean())


@find_nearest.register
def _nearest_equilibrium(
    game: ConvexGame, strategies: Any, metric: str, allowance: Allowance
) -> NashDistance:
    """Where the whole set of equilibria cannot be searched, the distance to one of them is an upper bound."""
    norm, targets = NORM_ORDERS[metric], as_profile(strategies, game.sets).means()

    def measured(points: list[Floats], job: QueryJob) -> NashDistance:
        distance = float(np.linalg.norm(np.concatenate(points) - np.concatenate(targets), norm))
        return NashDistance(distance, list(map(frozen, points)), metric, False, job.budget.spent)

    def work(job: QueryJob) -> NashDistance:
        movers = Movers.everyone(cast(ConvexGame, job.game))
        profile = find_equilibrium(job, movers)
        points = np.split(profile, offsets(game.sizes)[1:-1])
        gains = convex_gap(job, as_profile(points, game.sets))
        if (
            not game.is_saddle
            and ExactPayoffs.of(job)
            and (gains.per_player > _FAILED_GAP * game.loss_units).any()
        ):
            raise SolverError(
                f"no Nash equilibrium was found: a player still gains {gains.value:g}; the game "
                "may not be monotone, or may need more of max_queries"
            )
        with suppress(SolverError):
            nearer = _nearer(job, movers, points, targets, norm) if _is_settled(game, points) else []
            if nearer and _is_settled(game, nearer):
                return replace(measured(nearer, job), exact=True)
        return measured(points, job)

    return allowance.spend(game, 2 * game.players, work)


def _nearer(
    job: QueryJob, movers: Movers, known: list[Floats], targets: list[Floats], norm: float
) -> list[Floats]:
    """The nearest equilibrium, if all can be searched. A saddle game's are all pairs of safest points."""
    if program := MonotoneProgram.of(movers):
        position = movers.position_of(np.concatenate(known))
        return movers.points(program.nearest(position, np.concatenate(targets), norm))
    players = range(2 if movers.game.is_saddle else 0)
    return [nearest_safest_point(job, player, known, targets[player], norm) for player in players]


def _is_settled(game: ConvexGame, points: list[Floats]) -> bool:
    return game.known and excess_gain(game, np.concatenate(points)) <= 1
