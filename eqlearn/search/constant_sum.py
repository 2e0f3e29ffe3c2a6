"""Whether a simulator's payoffs have a constant sum, judged from those that it returns."""

import numpy as np

from eqlearn.core.arrays import Array, Floats, Integers
from eqlearn.core.errors import SimulatorError
from eqlearn.queries.source import PayoffSource

_ROUNDING = 1e-6
"""Of the largest payoff, which allows for single precision."""
_PROBES = 16
_REPEATS = 64
_ERRORS = 5


class SumWatcher:
    """Notes the lowest and the highest total payoff that a source gives.

    Totals may vary by noise, as when each player's payoff is measured with its own error, so long as their
    mean is the same at every profile. Bounds on gains do not rest on this check.
    """

    def __init__(self, source: PayoffSource) -> None:
        self._source, self._noisy, self._largest = source, False, 0.0
        self._extremes: tuple[tuple[float, tuple[int, ...]], ...] = ()
        source.observers.append(self._observe)

    def probe(self) -> None:
        """Try a few profiles, so that the wrong kind of game is refused before much is spent on it."""
        if count := min(_PROBES, self._source.remaining // 8):
            self._source.ask(self._random_profiles(count))
            self.require_constant_sum()

    def require_constant_sum(self) -> None:
        source = self._source
        spread = self._extremes[1][0] - self._extremes[0][0] if self._extremes else 0
        if self._noisy or spread <= _ROUNDING * min(
            2 * self._largest, source.game.ranges.max() + 1e-8 * self._largest
        ):
            return
        if source.game.deterministic:
            source.spot_check()
            raise _refusal("payoffs", *self._extremes)
        count = min(_PROBES, source.remaining // (2 * _REPEATS))
        if count < 2:
            return
        profiles = np.vstack([[profile for _, profile in self._extremes], self._random_profiles(count - 2)])
        totals = source.ask(profiles.repeat(_REPEATS, axis=0)).sum(axis=1).reshape(count, _REPEATS)
        # The second term allows for rare outcomes that the spread of one profile's totals misses.
        spread = self._extremes[1][0] - self._extremes[0][0]
        errors = _ERRORS * (totals.std(axis=1) / np.sqrt(_REPEATS) + spread / _REPEATS)
        means = totals.mean(axis=1)
        low, high = (means + errors).argmin(), (means - errors).argmax()
        if means[high] - means[low] > errors[high] + errors[low]:
            raise _refusal("mean payoffs", *((means[k], tuple(profiles[k].tolist())) for k in (low, high)))
        self._noisy = True

    def _observe(self, profiles: Array, payoffs: Floats) -> None:
        totals, self._largest = payoffs.sum(axis=1), max(self._largest, float(np.abs(payoffs).max()))
        seen = [(float(totals[k]), tuple(profiles[k].tolist())) for k in (totals.argmin(), totals.argmax())]
        self._extremes = min(*seen, *self._extremes), max(*seen, *self._extremes)

    def _random_profiles(self, count: int) -> Integers:
        game = self._source.game
        return self._source.rng.integers(game.sizes, size=(count, game.players))


def _refusal(what: str, *ends: tuple[float, tuple[int, ...]]) -> SimulatorError:
    here, there = (f"{total:.7g} at profile {profile}" for total, profile in ends)
    return SimulatorError(
        f"the simulator is not zero-sum or constant-sum: {what} add up to {here}, but {there}; "
        "use approximate_cce"
    )
