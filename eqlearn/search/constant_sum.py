"""Whether a simulator's payoffs have a constant sum, judged from those that it returns."""

from collections.abc import Iterator
from typing import TypeVar

import numpy as np

from eqlearn.core.arrays import Array, Floats, Integers
from eqlearn.core.spreads import unequal_totals
from eqlearn.queries.source import PayoffSource

_Offer = TypeVar("_Offer")

_PROBES = 16
_REPEATS = 64
_MOST_RATIO = 3.5
"""Of the variance between profiles to that within them. Noise alone makes it about 1."""


class SumWatcher:
    """Watches the total payoffs that the source of a two-player game gives.

    Totals may vary by noise, as when each player's payoff is measured with its own error, so long as their
    mean is the same at every profile. This only chooses a method: bounds on gains do not rest on it.
    """

    def __init__(self, source: PayoffSource) -> None:
        self._source = source
        self._profiles, self._payoffs = np.zeros((0, 2), np.int64), np.zeros((0, 2))
        self._verdict: bool | None = None
        source.observers.append(self._observe)
        if count := min(_PROBES, source.remaining // 8):
            source.ask(self._random_profiles(count))

    def looks_constant(self) -> bool:
        """Judge by all answers so far. If their totals differ, more queries tell if noise is the cause."""
        if self._verdict is None and (rows := unequal_totals(self._payoffs.T)):
            self._verdict = not self._source.game.deterministic and self._means_agree(
                self._profiles[list(rows)]
            )
        return self._verdict is not False

    def while_constant(self, offers: Iterator[_Offer]) -> Iterator[_Offer]:
        """Pass on `offers` for as long as the sum looks constant."""
        while self.looks_constant() and (offer := next(offers, None)) is not None:
            yield offer

    def _means_agree(self, unequal: Integers) -> bool:
        source = self._source
        if (count := min(_PROBES, source.remaining // (8 * _REPEATS))) < 2:
            return False
        profiles = np.vstack([unequal, self._random_profiles(count - 2)])
        first, second = source.ask(profiles.repeat(_REPEATS, axis=0)).T.reshape(2, count, _REPEATS)
        # Heavy noise hides any difference, so the players' interests must be seen to be opposed.
        return _variance_ratio(first + second) <= _MOST_RATIO <= _variance_ratio(first - second) / _MOST_RATIO

    def _observe(self, profiles: Array, payoffs: Floats) -> None:
        """Keep the first few answers, and those with the lowest and the highest total."""
        profiles, payoffs = np.vstack([self._profiles, profiles]), np.vstack([self._payoffs, payoffs])
        totals = payoffs.sum(axis=1)
        kept = [*range(min(len(totals), _PROBES)), totals.argmin(), totals.argmax()]
        self._profiles, self._payoffs = profiles[kept], payoffs[kept]

    def _random_profiles(self, count: int) -> Integers:
        game = self._source.game
        return self._source.rng.integers(game.sizes, size=(count, game.players))


def _variance_ratio(values: Floats) -> float:
    """Compare the spread between the rows of `values[profile, repeat]` with that within them."""
    return float(_REPEATS * values.mean(axis=1).var(ddof=1)) / max(
        float(values.var(axis=1, ddof=1).mean()), 1e-300
    )
