"""The range of a player's payoff, which limits the bets on it."""

import math

from eqlearn.core.arrays import Floats
from eqlearn.games.convex import ConvexGame


class PayoffRange:
    """That of the bounds. Without bounds it is that of the payoffs so far, and the bets are asymptotic.

    A variance alone would not do: under discrete noise, a short step can see no change in many draws.
    The range is at least a rare `prize` that was seen elsewhere.
    """

    def __init__(self, game: ConvexGame, player: int, prize: float) -> None:
        self._stated, self._prize = float(game.loss_units[player]), prize
        self.asymptotic = self._stated == math.inf
        self._lowest, self._highest = math.inf, -math.inf

    @property
    def is_known(self) -> bool:
        return not self.asymptotic or self._lowest <= self._highest

    @property
    def width(self) -> float:
        """1 until payoffs have differed."""
        return (max(self._highest - self._lowest, self._prize) or 1.0) if self.asymptotic else self._stated

    def see(self, payoffs: Floats) -> None:
        if self.asymptotic:
            self._lowest = min(self._lowest, float(payoffs.min()))
            self._highest = max(self._highest, float(payoffs.max()))
