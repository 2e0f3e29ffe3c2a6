"""Newton's method along a central path, for smooth games whose players differ widely in scale.

Each player is pushed away from the edges of its set, ever less. So play never meets an edge, where a
contest's payoffs jump. Every step is a share of the room that is left, and the players' units do not matter.
"""

from collections.abc import Callable

import numpy as np

from eqlearn.analysis.continuous.exact_payoffs import ExactPayoffs
from eqlearn.analysis.continuous.movers import Movers
from eqlearn.core.arrays import Floats

_MOST_STEPS, _MOST_CORRECTIONS = 150, 12
_PROBE, _NEAR, _LONGEST = 1e-3, 0.3, 0.5
"""Shares of the room to the nearest edge: a difference, a step from near the path, and any other step."""
_FADING = 0.25
_FAINTEST = 1e-9
"""Of a player's payoff. Rounding would swamp a weaker push."""
_STILL = 1e-8


def step_cost(movers: Movers) -> int:
    """Return the queries of one step along the path."""
    return 2 * movers.dimension * (movers.dimension + 1)


def follow_central_path(payoffs: ExactPayoffs, can_go_on: Callable[[], bool]) -> Floats | None:
    """Return the profile at the end of the path from the sets' centres. None if it is lost, as at a kink."""
    axes = _Axes(payoffs)
    profile: Floats = axes.movers.cloud.profiles[0]
    pushes, corrections = None, 0
    for _ in range(_MOST_STEPS):
        if corrections == _MOST_CORRECTIONS or not can_go_on() or not (rooms := axes.rooms(profile)).all():
            return None
        probes = _PROBE * rooms.min(axis=0)
        profiles = [profile, *(axes.moved(profile, move) for move in np.diag(probes))]
        slopes, earned = axes.slopes(profiles, probes)
        repulsions = np.array([np.diff(1 / axes.rooms(near), axis=0)[0] for near in profiles])
        if pushes is None:
            sizes = np.abs(slopes[0]) + np.abs((slopes[1:] - slopes[0]).T / probes).sum(axis=1)
            pushes = axes.movers.by_axis(axes.movers.norms(sizes))
            pushes[pushes == 0] = pushes.max() or 1
        weaker = np.maximum(_FADING * pushes, _FAINTEST * np.abs(earned))
        # In these units every axis has a room of 1, and every push is 1.
        here, *beside = (slopes - pushes * repulsions) * probes / pushes
        eased = (slopes[0] - weaker * repulsions[0]) * probes / pushes
        correction, advance = np.linalg.lstsq((here - beside).T / _PROBE, np.array([here, eased]).T)[0].T
        if is_near := np.abs(correction).max() < _NEAR:
            pushes, corrections = weaker, 0
        else:
            corrections += 1
        move = (advance if is_near else correction) * probes / _PROBE
        move /= max(axes.share_of_room(profile, move) / (1 - _FADING**2 if is_near else _LONGEST), 1)
        before, profile = profile, axes.moved(profile, move)
        if is_near and np.abs(profile - before).max() <= _STILL * np.abs(profile).max():
            break
    return profile


class _Axes:
    """Moves along the axes of the players' frames, which keep the precision of the points."""

    def __init__(self, payoffs: ExactPayoffs) -> None:
        self._payoffs, self.movers = payoffs, Movers.everyone(payoffs.game)
        self._owners = np.repeat(self.movers.players, self.movers.dimensions)
        self._each = list(zip(self.movers.sets, self.movers.parts, self.movers.columns, strict=True))

    def moved(self, profile: Floats, move: Floats) -> Floats:
        profile = profile.copy()
        for region, part, columns in self._each:
            if move[part].any():
                profile[columns] = region.moved(profile[columns], move[part])
        return profile

    def rooms(self, profile: Floats) -> Floats:
        """Return how far the edges are [behind or ahead, axis]."""
        spans = [
            region.span(profile[columns], axis)
            for region, _, columns in self._each
            for axis in np.eye(region.dimension)
        ]
        return np.abs(spans).T

    def share_of_room(self, profile: Floats, move: Floats) -> float:
        """Return the largest share of the way to an edge that a player's move takes."""
        rooms = [
            region.span(profile[columns], move[part])[1]
            for region, part, columns in self._each
            if move[part].any()
        ]
        return 1 / min(rooms, default=np.inf)

    def slopes(self, profiles: list[Floats], probes: Floats) -> tuple[Floats, Floats]:
        """Return the slopes [profile, axis], and about what each axis's owner earns at the first profile."""
        moves = np.diag(probes)
        tried = np.array(
            [[[self.moved(at, way * move) for move in moves] for at in profiles] for way in (1, -1)]
        )
        ahead, behind = self._payoffs.ask(tried)[:, :, np.arange(len(probes)), self._owners]
        return (ahead - behind) / (2 * probes), ahead[0]
