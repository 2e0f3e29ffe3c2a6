"""Notices rare prizes and disasters in a game without bounds.

An asymptotic bound allows for jumps of the size that payoffs usually have. Once a far larger one has been
seen, any player's deviation may hide another.
"""

import numpy as np

from eqlearn.core.arrays import Array, Floats
from eqlearn.queries.source import PayoffSource

_TAIL, _LEAST_ANSWERS, _REPEATS = 0.1, 64, 4
_FAR = 2
"""Times the cube root of the answers so far, and their usual spread. Student's tails seldom reach that."""
_NO_SPREAD = 1e-150


class PrizeSeenError(Exception):
    """The job must start again. `sizes[player]` are jumps like the one that was seen at `profile`."""

    def __init__(self, sizes: Floats, profile: Array, payoffs: Floats) -> None:
        self.sizes, self._profile, self._payoffs = sizes, profile, payoffs

    def is_luck(self, source: PayoffSource) -> bool:
        """Whether the profile can pay otherwise. A sure penalty hides nothing."""
        if source.remaining < _REPEATS:
            return True
        again = source.ask(np.tile(self._profile, (_REPEATS, 1)))
        return bool((np.abs(again - self._payoffs) > self.sizes / 2).any())


class PrizeWatch:
    """An observer of a source. It passes over jumps like the `known` ones."""

    def __init__(self, known: Floats) -> None:
        self._known, self._first, self._count = known, np.zeros((0, len(known))), 0
        self._first_profiles: list[Array] = []
        self._middles = self._spreads = self._first

    def __call__(self, profiles: Array, payoffs: Floats) -> None:
        self._count += len(payoffs)
        if len(self._first) < _LEAST_ANSWERS:
            self._first = payoffs = np.vstack([self._first, payoffs])
            self._first_profiles.append(profiles)
            if len(payoffs) < _LEAST_ANSWERS:
                return
            profiles = np.vstack(self._first_profiles)
            lows, self._middles, highs = np.quantile(payoffs, [_TAIL, 0.5, 1 - _TAIL], axis=0)
            self._spreads = np.where(highs > lows, highs - lows, (highs - lows).max() or _NO_SPREAD)
        jumps = np.abs(payoffs - self._middles)
        far = jumps > np.maximum(_FAR * np.cbrt(self._count) * self._spreads, 4 * self._known)
        if far.any():
            ratios = np.where(far, jumps / self._spreads, 0).max(axis=1)
            row = ratios.argmax()
            raise PrizeSeenError(ratios[row] * self._spreads, profiles[row], payoffs[row])
