"""Damped best replies along lines. They are slow, but kinks, steep walls and wide sets do not stop them."""

import math
from collections.abc import Callable

import numpy as np

from eqlearn.analysis.continuous.exact_payoffs import ExactPayoffs
from eqlearn.analysis.continuous.lines import search_line
from eqlearn.analysis.continuous.movers import Movers
from eqlearn.core.arrays import Floats

_MOST_SWEEPS, _MOST_SETBACKS = 100, 5
_PRECISION = 1e-3
"""Of what a line gains: how much more it may be left to hold."""
_PROGRESS = 0.1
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
        for player, region, columns in zip(movers.players, movers.sets, movers.columns, strict=True):
            start = profile[columns].copy()
            for direction in np.eye(region.dimension):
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
