"""Notices rare prizes and disasters in a game without bounds.

An asymptotic bound allows for jumps of the size that payoffs usually have. Once a far larger one has been
seen, any player's deviation may hide another.
"""

import numpy as np

from eqlearn.core.arrays import Array, Floats

_USUAL_SHARE, _LEAST_ANSWERS = 0.8, 64
_FAR = 2
"""Times the cube root of the answers so far, and their usual spread. Student's tails seldom reach that."""
_NO_SPREAD = 1e-150


class PrizeSeenError(Exception):
    """The job must start again, and allow for jumps of `sizes[player]`."""

    def __init__(self, sizes: Floats) -> None:
        self.sizes = sizes


class PrizeWatch:
    """An observer of a source, whose bounds allow for `known` prizes already."""

    def __init__(self, known: Floats) -> None:
        self._known, self._first, self._count = known, np.zeros((0, len(known))), 0
        self._middles = self._spreads = self._first

    def __call__(self, profiles: Array, payoffs: Floats) -> None:
        self._count += len(payoffs)
        if len(self._first) < _LEAST_ANSWERS:
            self._first = payoffs = np.vstack([self._first, payoffs])
            if len(payoffs) < _LEAST_ANSWERS:
                return
            lows, self._middles, highs = np.quantile(
                payoffs, 0.5 + _USUAL_SHARE * np.array([-0.5, 0, 0.5]), 0
            )
            self._spreads = np.where(highs > lows, highs - lows, (highs - lows).max() or _NO_SPREAD)
        jumps = np.abs(payoffs - self._middles).max(axis=0, initial=0)
        far = jumps > np.maximum(_FAR * np.cbrt(self._count) * self._spreads, 4 * self._known)
        if far.any():
            raise PrizeSeenError(np.maximum((jumps / self._spreads)[far].max() * self._spreads, self._known))
