"""Default targets in a continuous game, from what moves of one player change near some play."""

from contextlib import suppress

import numpy as np

from eqlearn.analysis.continuous.exact_payoffs import ExactPayoffs
from eqlearn.analysis.continuous.movers import Movers
from eqlearn.core.arrays import Array, Floats, offsets
from eqlearn.point_clouds import PointCloud
from eqlearn.queries.source import BudgetSpentError
from eqlearn.search.proposers.continuous.closer_looks import CloserLooks
from eqlearn.search.proposers.continuous.earnings import earning_shares
from eqlearn.search.proposers.continuous.origin import least_size, small_sizes
from eqlearn.search.proposers.continuous.trials import mean_payoffs, mean_payoffs_after
from eqlearn.sets import ConvexSet

_SHORT_MOVE, _JOINT_DISCOUNT = 0.25, 4
_WIDTH_PER_SIZE, _WIDE = 4, 0.5
"""A set counts as so many times as wide as the play is large, if that is under this share of it."""
_CORNERED = 1e-3
_SMALL = 1 / 4
"""Of the largest play. Play below this is measured on its own."""
_WALL, _EARNINGS = 10, 10
"""A move meets a wall if it loses this many times what the mildest does, and this many times the payoff."""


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
        self.zooms, self.closer_looks = np.ones(players), CloserLooks(payoffs)
        self._least_size: float | None = None
        self._follows_earnings = False
        self._small_sizes, self._telling_plays = np.zeros((2, players))
        self._reaches = np.array(list(map(_farthest_coordinate, payoffs.game.sets)))
        self._are_shares = np.array(list(map(_holds_shares, payoffs.game.sets)))
        self._corners = np.concatenate(
            [region.nearest_to_zero * (region.dimension == region.size) for region in payoffs.game.sets]
        )

    def near(self, profile: Floats, queries: int = 0) -> None:
        """Measure the zooms and the stakes at `profile`, with about so many `queries` if there is noise."""
        game = self._payoffs.game
        plays, cloud = self._plays(profile), PointCloud([profile], [1], game.sizes)
        size, self._telling_plays = float(plays.max()), 0 * plays
        with suppress(BudgetSpentError):
            if (wide := self._is_wide(size)).any() and self._least_size is None:
                movers = Movers(game, np.flatnonzero(wide).tolist(), cloud)
                self._least_size = least_size(self._payoffs, movers, queries)
            size, self.zooms = max(size, self._least_size or 0), np.ones(game.players)
            if size and self._least_size is not None:
                np.divide(_WIDTH_PER_SIZE * size, self._reaches, out=self.zooms, where=self._is_wide(size))
            self._zoom_on_small_players(cloud, plays, queries)
            movers = Movers(game, range(game.players), cloud)
            ways_to_zero = np.ones(len(movers.players))
            if ExactPayoffs.of(self._payoffs.job):
                ways_to_zero = earning_shares(self._payoffs, movers, self.zooms[movers.players])
                self.zooms[movers.players] *= ways_to_zero
            self._follows_earnings, self.closer_looks.are_wanted = bool((ways_to_zero < 1).any()), False
            if self.given is None:
                earned, stakes = _stakes(self._payoffs, movers, self.zooms, ways_to_zero, queries)
                if not self._follows_earnings:
                    self.closer_looks.see(profile, earned, stakes, bool(wide.any()))
                stakes = self.share * np.minimum(stakes, self.closer_looks.earnings)
                self.latest = np.array([len(stakes) * stakes.min()]) if self.summed else stakes

    @property
    def windows(self) -> Floats:
        """For each player, the share of its set's width to search in."""
        return self.zooms if self._follows_earnings else self.zooms * self.closer_looks.share

    def is_stale(self, profile: Floats) -> bool:
        """Whether some play has shrunk so far since it was measured that its stake may have too."""
        plays = self._plays(profile)
        return bool((self._is_small(plays) & (plays < _SMALL * self._telling_plays)).any())

    def excess_width(self, profile: Floats) -> float:
        """Return how many times as far from 0 as `profile` the sets reach, or 1 if that says nothing."""
        plays = self._plays(profile)
        shared = plays.max() * (self._least_size is not None)
        sizes = np.where(self._small_sizes > 0, self._small_sizes, shared)
        return float((self._reaches[sizes > 0] / sizes[sizes > 0]).max(initial=1)) / self.closer_looks.share

    def _zoom_on_small_players(self, cloud: PointCloud, plays: Floats, queries: int) -> None:
        """Narrow the zooms of those who play far less than another, if their payoffs show a scale."""
        self._small_sizes = sizes = 0 * plays
        if (small := self._is_small(plays)).any():
            movers = Movers(self._payoffs.game, np.flatnonzero(small).tolist(), cloud)
            sizes[small] = small_sizes(self._payoffs, movers, queries)
            np.maximum(sizes, plays, out=sizes, where=sizes > 0)
            own = (sizes > 0) & self._is_wide(sizes)
            self.zooms[own] = np.minimum(self.zooms[own], _WIDTH_PER_SIZE * sizes[own] / self._reaches[own])
        self._telling_plays = np.where(~small | (plays == sizes), plays, 0)

    def _plays(self, profile: Floats) -> Floats:
        """Return how far each point lies from 0, or from its set's corner if all keep very close to those."""
        ends = offsets(self._payoffs.game.sizes)[1:-1]
        plays, beyond = (
            np.array(list(map(np.linalg.norm, np.split(some, ends))))
            for some in (profile, profile - self._corners)
        )
        return beyond if beyond.max() < _CORNERED * self._reaches.max() else plays

    def _is_small(self, plays: Floats) -> Array:
        return np.asarray(self._is_wide(plays) & (plays < _SMALL * plays.max()) & ~self._are_shares)

    def _is_wide(self, size: float | Floats) -> Array:
        return np.asarray(_WIDTH_PER_SIZE * size < _WIDE * self._reaches)


def _holds_shares(region: ConvexSet) -> bool:
    """Whether the centre is the nearest point to 0, as in a simplex. Small numbers then mean nothing."""
    return bool(region.center.any() and np.allclose(region.nearest_to_zero, region.center, atol=0))


def _farthest_coordinate(region: ConvexSet) -> float:
    """Return a bound on the magnitude of any coordinate in the set, or 0 if it is a single point."""
    along_axes, in_a_ball = np.abs(region.basis) @ region.extents, np.linalg.norm(region.basis, axis=1)
    reach = np.minimum(along_axes, in_a_ball * region.outer_radius)
    return float((np.abs(region.center) + reach)[reach > 0].max(initial=0))


def _stakes(
    payoffs: ExactPayoffs, movers: Movers, zooms: Floats, ways_to_zero: Floats, queries: int
) -> tuple[Floats, Floats]:
    """Return the payoffs, and their sizes kept between what short and long moves of one player change."""
    position, trials = movers.mean_position(), []
    for (region, part), zoom, way_to_zero in zip(
        movers.each(), zooms[movers.players], ways_to_zero, strict=True
    ):
        directions = payoffs.rng.normal(size=(min(region.dimension, 2), region.dimension))
        ends = np.array([ray * region.room(0 * ray, ray) for ray in np.vstack([directions, -directions])])
        # Capacities can wall in all of those, but leave the way to 0 open.
        origin = region.position_of(region.nearest_to_zero)
        moves = np.vstack([way_to_zero * (origin - position[part]), zoom * (ends - position[part])])
        trials.append(position[part] + np.vstack([_SHORT_MOVE * moves, moves]))
    short = np.concatenate([[True], *(np.arange(len(tried)) < len(tried) / 2 for tried in trials)])
    means, errors = mean_payoffs_after(payoffs, movers, position, trials, queries)
    ordinary = _is_ordinary(movers, position, trials, means, errors)
    walls = np.abs(means - means[0])[~ordinary].max(axis=0, initial=0)
    means, errors, short = means[ordinary], errors[ordinary], short[ordinary]
    spreads = np.array([np.ptp(means[short], axis=0), np.ptp(means, axis=0)])
    stakes = np.clip(np.abs(means[0]), *np.maximum(spreads - 3 * errors.max(axis=0), spreads / 4))
    if len(trials) > 1:
        joint = _joint_changes(payoffs, movers, position, trials, queries // 4)
        if walls.max() * _WALL < joint.max() or ordinary.all():
            stakes = np.maximum(stakes, joint / (_JOINT_DISCOUNT * len(trials)))
    fallback = stakes[stakes > 0].min() if stakes.any() else np.abs(means).max() or 1.0
    return means[0], np.where(stakes > 0, stakes, fallback)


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
    means, errors = mean_payoffs(payoffs, movers, profiles, queries)
    return np.asarray((np.abs(means - means[0]) - 3 * errors).max(axis=0))


def _is_ordinary(
    movers: Movers, position: Floats, trials: list[Floats], means: Floats, errors: Floats
) -> Array:
    """Say of each row of `means` whether its move is clear of walls, such as penalties and soaring costs."""
    ordinary, starts = np.ones(len(means), bool), 1 + offsets(list(map(len, trials)))
    for player, part, tried, start in zip(movers.players, movers.parts, trials, starts, strict=False):
        rows, earned = slice(start, start + len(tried)), means[0, player]
        changes, noise = np.abs(means[rows, player] - earned), 3 * errors[rows, player]
        squares = ((tried - position[part]) ** 2).sum(axis=1)
        telling = (squares > 0) & (changes + noise > 0)
        mildest = min((changes + noise)[telling] / squares[telling], default=0)
        earned = min(abs(earned), mildest * squares.max())  # Any more may be just a constant.
        ordinary[rows] = changes - noise <= np.maximum(_WALL * mildest * squares, _EARNINGS * earned)
    return ordinary
