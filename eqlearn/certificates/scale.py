"""Payoffs as shares of a range, so that all bounds work with numbers near 1."""

from typing import NamedTuple, Self

import numpy as np

from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats
from eqlearn.core.spreads import usual_spread
from eqlearn.games.base import Game
from eqlearn.games.roles import Seating

_TAIL = 0.01


class PayoffScale(NamedTuple):
    """A share is (payoff - low) / unit, for each player. If `bounded`, every share lies in [0, 1]."""

    lows: Floats
    units: Floats
    bounded: bool

    @classmethod
    def of(cls, game: Game, payoffs: Floats | None = None) -> Self:
        """From the game's bounds or, if it has none, from where most of `payoffs[row, player]` lie."""
        if np.isfinite(game.ranges).all():
            return cls(game.bounds[:, 0], game.loss_units, True)
        if payoffs is None or not len(payoffs):
            return cls(np.zeros(game.players), np.ones(game.players), False)
        lows, highs = np.quantile(payoffs, [_TAIL, 1 - _TAIL], axis=0)
        spreads = np.where(highs > lows, highs - lows, np.ptp(payoffs, axis=0))
        return cls(lows, np.where(spreads > 0, spreads, spreads.max() or np.abs(lows).max() or 1), False)

    @classmethod
    def around(cls, game: Game, payoffs: Floats) -> Self:
        """From the usual `payoffs[row, player]` alone, for play that must not depend on the bounds."""
        if not len(payoffs):
            return cls.of(game)
        spreads = seen_spreads(game, payoffs)
        return cls(np.median(payoffs, axis=0) - spreads / 2, spreads, False)

    def allowing_for(self, prizes: Floats) -> Self:
        """This scale, widened so that its `reach` takes in jumps of these sizes."""
        return self._replace(units=np.maximum(self.units, 2 * prizes))

    def shares(self, payoffs: Floats) -> Floats:
        return (payoffs - self.lows) / self.units

    def reach(self, centres: Floats) -> tuple[Floats, Floats]:
        """How far a share can lie above and below `centres`. Without bounds, how far it usually does."""
        return (1 - centres, centres) if self.bounded else (0 * centres + 0.5, 0 * centres + 0.5)

    def jumps(self, centres: Floats) -> Floats:
        """What a plan allows for. A deep fall cannot ruin a bet, but it makes a bold one dear."""
        rises, falls = self.reach(centres)
        return np.maximum(rises, falls / 2)

    def clip(self, shares: Floats) -> Floats:
        return shares.clip(0, 1) if self.bounded else shares


def seen_spreads(game: Game, payoffs: Floats) -> Floats:
    """How far each player's `payoffs[row, player]` are spread, whatever the bounds and penalties.

    The players of a role get the same. One whose payoffs do not vary is taken to be like the rest.
    """
    spreads = np.array([usual_spread(np.ascontiguousarray(column)) for column in payoffs.T])
    for members in Seating.of(game).members:
        spreads[members] = spreads[members].max()
    usual = spreads.max() or np.abs(payoffs).max(initial=0) or 1
    return np.minimum(np.where(spreads > 0, spreads, usual), game.loss_units)


def largest_gains(game: Game, deviations: Deviations, chances: Floats) -> Floats:
    """The most that each row can gain, in shares, if it changes play with these chances."""
    ranges = game.ranges[deviations.players]
    return np.where((chances > 0) & (ranges > 0), np.where(np.isfinite(ranges), chances, np.inf), 0)
