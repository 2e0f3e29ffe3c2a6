"""Damped best replies along lines. They are slow, but kinks, steep walls and wide sets do not stop them."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from eqlearn.analysis.continuous.exact_payoffs import ExactPayoffs
from eqlearn.analysis.continuous.lines import search_line
from eqlearn.analysis.continuous.movers import Movers
from eqlearn.core.arrays import Floats

_MOST_SWEEPS, _MOST_SETBACKS = 100, 5
_PRECISION = 1e-3
"""Of what a line gains: how much more it may be left to hold."""
_PROGRESS = 0.1
_ACROSS = 1e-4 * np.array([-2, -1, 1, 2])
"""Steps to both sides of a kink, in shares of the point or the set."""
_LAST_BITS = 2.0**-46


def reply_in_turn(
    payoffs: ExactPayoffs, profile: Floats, enough: float, can_go_on: Callable[[], bool]
) -> Floats | None:
    """Let the players improve in turn, until a sweep gains at most `enough` in all. None if play circles."""
    movers, profile = Movers.everyone(payoffs.game), profile.copy()
    share, setbacks, gains = 1.0, 0, [math.inf]
    best = profile.copy()
    while len(gains) <= _MOST_SWEEPS and setbacks < _MOST_SETBACKS and min(gains) > enough:
        gain = 0.0
        for player, columns in zip(movers.players, movers.columns, strict=True):
            start = profile[columns].copy()
            for direction in _directions(payoffs, profile, player, columns):
                if not can_go_on():
                    return best
                gain += _climb(payoffs, profile, player, columns, direction, enough / movers.dimension)
            profile[columns] += (1 - share) * (start - profile[columns])
        if gain < min(gains):
            best = profile.copy()
        if gain >= gains[-1]:
            share, setbacks = max(share / 2, 1 / 8), setbacks + 1
        gains.append(gain)
    return best if min(gains) <= max(enough, _PROGRESS * gains[1]) else None


def _directions(payoffs: ExactPayoffs, profile: Floats, player: int, columns: slice) -> Iterator[Floats]:
    """Yield the axes, and then the ways along a wall that has stopped them all, in the latest `profile`."""
    from scipy.linalg import null_space

    region = payoffs.game.sets[player]
    yield from (axes := np.eye(region.dimension))
    if not 1 < region.dimension <= payoffs.job.budget.remaining // (2 * len(_ACROSS)):
        return
    point, profiles = profile[columns], np.tile(profile, (region.dimension, len(_ACROSS), 1))
    steps = _ACROSS * min(np.abs(point).max() / np.abs(region.basis).max(), 1)
    profiles[..., columns] = [[region.moved(point, step * axis) for step in steps] for axis in axes]
    behind, _, ahead = np.diff(payoffs.ask(profiles)[..., player]).T
    # The slope jumps by the wall's normal, and is the steeper on the wall's side.
    yield from null_space([(behind - ahead) * np.sign(behind + ahead)]).T


def _climb(
    payoffs: ExactPayoffs, profile: Floats, player: int, columns: slice, direction: Floats, enough: float
) -> float:
    """Move the player to its best point on a line, in place, and return what it gains."""
    region, start = payoffs.game.sets[player], profile[columns].copy()

    def payoff_at(place: float) -> float:
        profile[columns] = region.moved(start, place * direction)
        return float(payoffs.ask(profile)[player])

    earned = payoff_at(0)
    place, best = search_line(
        payoff_at,
        *region.span(start, direction),
        lambda value: max(_PRECISION * max(min(value - earned, abs(value)), enough), _LAST_BITS * abs(value)),
    ).best
    profile[columns] = region.moved(start, place * direction) if best > earned else start
    return max(best - earned, 0)
