"""Best responses on convex sets."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from eqlearn.analysis.allowance import Allowance
from eqlearn.analysis.continuous.ascent import Ascent
from eqlearn.analysis.continuous.exact_payoffs import ExactPayoffs
from eqlearn.analysis.continuous.exact_replies import (
    SolvedReply,
    gain_scales,
    require_agreement,
    solved_reply,
)
from eqlearn.analysis.continuous.fields import GradientField, SecantField, gradient_source
from eqlearn.analysis.continuous.movers import Movers, within_sets
from eqlearn.analysis.continuous.noisy_ascent import NoisyAscent
from eqlearn.analysis.continuous.sampler import PairedSampler
from eqlearn.core.arrays import Floats, Seed, brief, frozen, offsets
from eqlearn.core.checks import whole_number
from eqlearn.core.errors import InputError, kind_of
from eqlearn.games.convex import ConvexGame
from eqlearn.plays import StrategiesLike
from eqlearn.point_clouds import PointCloud, as_cloud
from eqlearn.queries.opening import QueryJob
from eqlearn.queries.source import BudgetSpentError

MAX_EXPRESSIONS = 2000
"""A user's expression is built once for each point of a cloud, so larger clouds are searched instead."""
SETTLED = 1e-8
"""A search without noise ends when it could gain only this share of the spread of payoffs."""

_COMPARED_ROWS = 8
_PLANNED_CUTS = 30
_SEARCHING_SHARE = 0.75


@dataclass(frozen=True, eq=False)
class BestResponse:
    """A player's best fixed point, and what it gains by it, in the game's units.

    Attributes
    ----------
    exact
        False if the point was found by numerical search, or could not be verified. The gain is then an
        estimate, which `certify` can bound. It is NaN if `max_queries` did not suffice for one.
    queries
        How many times the game's functions were asked.
    """

    point: Floats
    gain: float
    exact: bool
    queries: int = 0

    def __repr__(self) -> str:
        return f"BestResponse(point={brief(self.point)}, gain={self.gain:.6g}, exact={self.exact})"


def best_response(
    game: ConvexGame,
    player: int,
    play: PointCloud | StrategiesLike,
    *,
    max_queries: int | None = None,
    rng: Seed = 0,
) -> BestResponse:
    """Find a player's best reply in a ConvexGame or a SaddleGame.

    Parameters
    ----------
    game
        A continuous game.
    player
        By number, from 0.
    play
        A point for each player, or a PointCloud.
    max_queries
        The most calls of the game's function and gradient, with a call for each row. By default 100,000 for
        each search. One under noise spends them all.
    rng
        The source of all randomness. By default the same question gets the same answer.

    Returns
    -------
    BestResponse
    """
    if not isinstance(game, ConvexGame):
        raise InputError(f"best_response needs a ConvexGame or a SaddleGame, not {kind_of(game)}")
    players, cloud = [whole_number(player, "player", 0, game.players - 1)], as_cloud(play, game.sets)
    return Allowance(max_queries, rng).spend(
        game, 1, lambda job: replace(replies(job, players, cloud)[0], queries=job.budget.spent)
    )


def is_solvable(game: ConvexGame, cloud: PointCloud) -> bool:
    """Whether best replies to `cloud` can be worked out, and need no search by queries."""
    return game.form is not None or (game.known and len(cloud.weights) <= MAX_EXPRESSIONS)


def replies(job: QueryJob, players: Sequence[int], cloud: PointCloud) -> list[BestResponse]:
    """The best replies of `players`, who share what is left of the budget."""
    game, payoffs, found = cast(ConvexGame, job.game), ExactPayoffs(job), []
    if is_solvable(game, cloud):
        solved = solved_replies(payoffs, players, cloud)
        return [BestResponse(frozen(reply.point), reply.stated_gain, reply.exact) for reply in solved]
    for place, player in enumerate(players):
        point, gain = game.sets[player].center, 0.0
        if game.sets[player].dimension:
            allowed = job.budget.remaining // (len(players) - place)
            search = _searched if game.presumed_noise_free else _sampled
            point, gain = search(payoffs, Movers(game, [player], within_sets(game, cloud)), allowed)
        if len(cloud.weights) == 1 and gain < 0:
            point, gain = within_sets(game, cloud).points[player][0], 0.0
        found.append(BestResponse(frozen(point), gain, False))
    return found


def solved_replies(payoffs: ExactPayoffs, players: Sequence[int], cloud: PointCloud) -> list[SolvedReply]:
    """Work out the best replies to a cloud that `is_solvable`, and check an expression at them."""
    game = payoffs.game
    scales = gain_scales(game, cloud)
    found = [solved_reply(game, player, cloud, scales[player]) for player in players]
    if game.form is None:
        played = within_sets(game, cloud).profiles[:_COMPARED_ROWS]
        replied, ends = played[:1].repeat(len(found), axis=0), offsets(game.sizes)
        for profile, player, reply in zip(replied, players, found, strict=True):
            profile[ends[player] : ends[player + 1]] = reply.point
        require_agreement(payoffs, np.vstack([replied, played]))
    return found


def follow_gradient(job: QueryJob, movers: Movers, start: Floats, tolerance: float, allowed: float) -> Floats:
    """Where the game's gradient leads from `start`, if it has one."""
    if (source := gradient_source(job, movers)) is None:
        return start
    ascent, end = Ascent(GradientField(movers, source), start, job.rng), job.budget.spent + allowed
    while (
        ascent.gap > tolerance and not ascent.finished and job.budget.spent + len(movers.cloud.weights) <= end
    ):
        ascent.step()
    return ascent.position


def _searched(payoffs: ExactPayoffs, movers: Movers, allowed: int) -> tuple[Floats, float]:
    budget, (player,), cut_cost = payoffs.job.budget, movers.players, 2 * movers.dimension + 1
    cloud = _thinned(movers.cloud, max(allowed // (_PLANNED_CUTS * cut_cost), 1))
    movers, end = Movers(movers.game, [player], cloud), budget.spent + allowed
    position, gain = movers.mean_position(), np.nan
    with suppress(BudgetSpentError):
        field, earned = SecantField(movers, payoffs), cloud.weights @ payoffs.ask(cloud.profiles)[:, player]
        tolerance = SETTLED * payoffs.spreads[player]
        start = follow_gradient(payoffs.job, movers, position, tolerance, (end - budget.spent) / 2)
        ascent = Ascent(field, start, payoffs.rng)
        ascent.run(tolerance, lambda: budget.spent + (cut_cost + 1) * len(cloud.weights) <= end)
        if ascent.settled(tolerance) or not np.array_equal(ascent.position, position):
            position = ascent.position
            gain = payoffs.tried(movers, position, [position[None]])[0][0] - earned
    return movers.sets[0].points_at(position), float(gain)


def _sampled(payoffs: ExactPayoffs, movers: Movers, allowed: int) -> tuple[Floats, float]:
    job, cloud, (player,) = payoffs.job, movers.cloud, movers.players
    end, gradients = job.budget.spent + allowed, gradient_source(job, movers)
    ascent = NoisyAscent(movers, movers.mean_position(), job.source, gradients)
    ascent.run(_SEARCHING_SHARE * allowed)
    sampler, gains = PairedSampler(job.source, cloud), []
    while count := (end - job.budget.spent) // 2:
        answers = sampler.sample(
            lambda rows: np.array([cloud.profiles[rows], movers.standing(ascent.position, rows)]), 2, count
        )
        gains.append(np.diff(answers[..., player]).ravel())
    return movers.sets[0].points_at(ascent.position), float(np.concatenate(gains).mean() if gains else np.nan)


def _thinned(cloud: PointCloud, most: int) -> PointCloud:
    """At most this many rows, at even steps of probability."""
    if len(cloud.weights) <= most:
        return cloud
    rows = np.searchsorted(np.cumsum(cloud.weights), (np.arange(most) + 0.5) / most)
    return PointCloud(cloud.profiles[rows], np.full(most, 1 / most), cloud.sizes)
