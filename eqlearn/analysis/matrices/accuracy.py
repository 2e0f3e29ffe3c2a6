"""How near strategies are to an equilibrium of a matrix game, on the scale of the payoffs that they play."""

import math
from typing import NamedTuple, Self

import numpy as np

from eqlearn.core.arrays import Floats

ROUNDING = 2e-15
"""Of a sum's terms. The last bit of a probability moves a huge payoff by this share, whatever the method."""
_CLOSE, _EXACT = 1e-11, 1e-8


class Accuracy(NamedTuple):
    """No range or unit enters these, so a penalty or a prize that is not played excuses nothing.

    Attributes
    ----------
    value
        The row player's payoff.
    stake
        The mean distance of the payoffs that are played from the likeliest one. Play that is nearly pure has
        almost none, so beside an error it is at least the distance to the nearest other payoff.
    error
        The duality gap, less the rounding in each action's own payoff.
    nearly_pure
        Whether the stake is that distance.
    """

    value: float
    stake: float
    error: float
    nearly_pure: bool = False

    @classmethod
    def of(cls, payoffs: Floats, strategies: list[Floats]) -> Self:
        x, y = strategies
        likeliest = payoffs.item(x.argmax(), y.argmax())  # An offset would cost precision.
        rows, columns = x.nonzero()[0], y.nonzero()[0]
        across, down, mix, other = payoffs.take(columns, 1), payoffs.take(rows, 0), x[rows], y[columns]
        across -= likeliest
        down -= likeliest
        earned, conceded = across @ other, mix @ down
        sizes = np.abs(across, out=across) @ other, mix @ np.abs(down, out=down)
        highs, lows = earned - ROUNDING * sizes[0], conceded + ROUNDING * sizes[1]
        error = highs.item(highs.argmax()) - lows.item(lows.argmin())  # Quicker than `max` on a few entries.
        stake = x @ sizes[0]
        nearest = 0.0
        if error > _CLOSE * stake:
            distances = np.abs(payoffs - likeliest)
            nearest = float(distances[distances > 0].min())
        return cls(float(likeliest + x @ earned), max(float(stake), nearest), error, bool(nearest > stake))

    def within(self, share: float, scale: float = math.inf) -> bool:
        """Whether the error is at most this share of the stake, and of `scale`."""
        return self.error <= share * min(self.stake, scale)

    @property
    def exact(self) -> bool:
        return self.within(_EXACT)
