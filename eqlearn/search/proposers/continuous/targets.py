"""Default targets in a continuous game, from what moves of one player change near some play."""

from contextlib import suppress

import numpy as np

from eqlearn.analysis.continuous.exact_payoffs import ExactPayoffs
from eqlearn.analysis.continuous.movers import Movers
from eqlearn.analysis.continuous.sampler import PairedSampler
from eqlearn.core.arrays import Array, Floats, offsets
from eqlearn.core.spreads import OUTLIER
from eqlearn.games.base import ROUNDING
from eqlearn.point_clouds import PointCloud
from eqlearn.queries.source import BudgetSpentError
from eqlearn.sets import ConvexSet

_SHORT_MOVE, _JOINT_DISCOUNT = 0.25, 4
_WIDTH_PER_SIZE, _WIDE = 4, 0.5
"""A set counts as so many times as wide as the play is large, if that is under this share of it."""
_FROM_THE_ORIGIN = 0.25 ** np.arange(8)
_STANDARD_ERRORS, _LEAST_DRAWS = 5, 16
_NOTICEABLE = 1e-7


class Targets:
    """The `given` targets, or else `share` of the stakes: one for each player, or one if `summed`.

    Attributes
    ----------
    zooms
        For each player, the share of its set's width that matters at the latest play.
    """

    def __init__(self, payoffs: ExactPayoffs, given: Floats | None, summed: bool, share: float) -> None:
        self._payoffs, self.given, self.summed, self.share = payoffs, given, summed, share
        players = payoffs.game.players
        self.latest = np.zeros(1 if summed else players) if given is None else given
        self.zooms, self._has_size = np.ones(players), False
        self._reaches = np.array(list(map(_farthest_coordinate, payoffs.game.sets)))

    def near(self, profile: Floats, queries: int = 0) -> None:
        """Measure the zooms and the stakes at `profile`, with about so many `queries` if there is noise."""
        game = self._payoffs.game
        size = max(map(np.linalg.norm, np.split(profile, offsets(game.sizes)[1:-1])))
        wide = (_WIDTH_PER_SIZE * size > 0) & (_WIDTH_PER_SIZE * size < _WIDE * self._reaches)
        with suppress(BudgetSpentError):
            if wide.any() and not self._has_size:
                movers = Movers(game, np.flatnonzero(wide).tolist(), PointCloud([profile], [1], game.sizes))
                self._has_size = _leaves_origin(self._payoffs, movers, queries)
            self.zooms = np.ones(game.players)
            np.divide(_WIDTH_PER_SIZE * size, self._reaches, out=self.zooms, where=wide & self._has_size)
            if self.given is None:
                stakes = self.share * _stakes(self._payoffs, profile, self.zooms, queries)
                self.latest = np.array([len(stakes) * stakes.min()]) if self.summed else stakes


def _farthest_coordinate(region: ConvexSet) -> float:
    """Return a bound on the magnitude of any coordinate in the set, or 0 if it is a single point."""
    along_axes, in_a_ball = np.abs(region.basis) @ region.extents, np.linalg.norm(region.basis, axis=1)
    reach = np.minimum(along_axes, in_a_ball * region.outer_radius)
    return float((np.abs(region.center) + reach)[reach > 0].max(initial=0))


def _leaves_origin(payoffs: ExactPayoffs, movers: Movers, queries: int) -> bool:
    """Say whether a mover would gain by leaving 0. If none would, play near 0 is small only by its error."""
    game, position = payoffs.game, movers.mean_position()
    origin = movers.position_of(np.zeros(sum(game.sizes)))
    trials = [origin[part] + np.outer(_FROM_THE_ORIGIN, (position - origin)[part]) for part in movers.parts]
    owners = np.repeat(movers.players, len(_FROM_THE_ORIGIN))
    means, errors = _tried(payoffs, movers, origin, trials, max(queries, _LEAST_DRAWS * len(owners)))
    moves = 1 + np.arange(len(owners)), owners
    doubts = _NOTICEABLE * np.abs(means[0]) + ROUNDING / 100 * np.where(
        np.isfinite(game.ranges), game.ranges, 0
    )
    if game.presumed_noise_free:
        doubts += payoffs.roughness
    return bool(((means - means[0] - doubts - _STANDARD_ERRORS * errors)[moves] > 0).any())


def _stakes(payoffs: ExactPayoffs, profile: Floats, zooms: Floats, queries: int) -> Floats:
    """Return each payoff's size, kept between how much short and long moves of one player change it."""
    game = payoffs.game
    movers = Movers(game, range(game.players), PointCloud([profile], [1], game.sizes))
    position, trials = movers.mean_position(), []
    for (region, part), zoom in zip(movers.each(), zooms[movers.players], strict=True):
        directions = payoffs.rng.normal(size=(min(region.dimension, 2), region.dimension))
        ends = np.array([ray * region.room(0 * ray, ray) for ray in np.vstack([directions, -directions])])
        moves = zoom * (ends - position[part])
        trials.append(position[part] + np.vstack([_SHORT_MOVE * moves, moves]))
    short = np.concatenate([[True], *(np.arange(len(tried)) < len(tried) / 2 for tried in trials)])
    means, errors = _tried(payoffs, movers, position, trials, queries)
    ordinary = _is_ordinary(movers, position, trials, means)
    means, errors, short = means[ordinary], errors[ordinary], short[ordinary]
    spreads = np.array([np.ptp(means[short], axis=0), np.ptp(means, axis=0)])
    stakes = np.clip(np.abs(means[0]), *np.maximum(spreads - 3 * errors.max(axis=0), spreads / 4))
    if len(trials) > 1 and ordinary.all():
        joint = _joint_changes(payoffs, movers, position, trials, queries // 4)
        stakes = np.maximum(stakes, joint / (_JOINT_DISCOUNT * len(trials)))
    fallback = stakes[stakes > 0].min() if stakes.any() else np.abs(means).max() or 1.0
    return np.where(stakes > 0, stakes, fallback)


def _joint_changes(
    payoffs: ExactPayoffs, movers: Movers, position: Floats, trials: list[Floats], queries: int
) -> Floats:
    """Return how much each payoff changes if all go halfway to a trial.

    Where all are indifferent, as at a mixed equilibrium, no lone move shows what is at stake.
    """
    ends = [
        np.concatenate([tried[-1 - turn * (place % 2)] for place, tried in enumerate(trials)])
        for turn in (0, 1)
    ]
    profiles = np.array([movers.standing((position + end) / 2) for end in (position, *ends)])
    means, errors = _means(payoffs, movers, profiles, queries)
    return np.asarray((np.abs(means - means[0]) - 3 * errors).max(axis=0))


def _is_ordinary(movers: Movers, position: Floats, trials: list[Floats], means: Floats) -> Array:
    """Say of each row of `means` whether it is free of a penalty.

    That is a loss which dwarfs the mover's payoff, its usual change, and its mildest move at full length.
    """
    ordinary, starts = np.ones(len(means), bool), 1 + offsets(list(map(len, trials)))
    for player, part, tried, start in zip(movers.players, movers.parts, trials, starts, strict=False):
        changes, rows = np.abs(means[:, player] - means[0, player]), slice(start, start + len(tried))
        squares = ((tried - position[part]) ** 2).sum(axis=1)
        mildest = min(changes[rows][squares > 0] / squares[squares > 0], default=0)
        ordinary[rows] = changes[rows] <= OUTLIER**2 * max(abs(means[0, player]), np.median(changes), mildest)
    return ordinary


def _tried(
    payoffs: ExactPayoffs, movers: Movers, position: Floats, trials: list[Floats], queries: int
) -> tuple[Floats, Floats]:
    """Return the `_means` at `position` and at each trial."""
    standing = movers.standing(position)
    profiles = (
        np.concatenate([standing[None], movers.trying(standing, trials)[0]]) if trials else standing[None]
    )
    return _means(payoffs, movers, profiles, queries)


def _means(payoffs: ExactPayoffs, movers: Movers, profiles: Floats, queries: int) -> tuple[Floats, Floats]:
    """Return the mean payoffs [row, player] of `profiles`, and the errors of changes from the first."""
    if ExactPayoffs.of(payoffs.job):
        return (means := payoffs.ask(profiles[:, 0])), 0 * means
    count = max(queries // len(profiles), 1)
    sampler = PairedSampler(payoffs.job.source, movers.cloud)
    answers = sampler.sample(lambda rows: profiles[:, rows], len(profiles), count, 8).mean(axis=1)
    return answers.mean(axis=0), (answers - answers[:, :1]).std(axis=0) / np.sqrt(len(answers))
