"""Whether a simulator's payoffs have a constant sum, judged from those that it returns."""

import numpy as np

from eqlearn.analysis.sampling.oracle import Memo, Oracle
from eqlearn.arrays import Array, Floats, Integers
from eqlearn.errors import SimulatorError

_ROUNDING = 1e-6
"""Of the payoff range, which allows for single precision."""
_PROBES = 16
_REPEATS = 64
_ERRORS = 5


class SumWatcher(Oracle):
    """An oracle that notes the lowest and the highest total payoff that pass through it.

    Totals may vary by noise, as when each player's payoff is measured with its own error, so long as their
    mean is the same at every profile. Bounds on gains do not rest on this check.
    """

    _extremes: tuple[tuple[float, tuple[int, ...]], ...] = ()
    _noisy = False

    def send(self, calls: Integers, states: Array) -> Floats:
        payoffs = super().send(calls, states)
        totals, profiles = payoffs.sum(axis=-1).ravel(), calls.reshape(-1, self.game.players)
        seen = [(float(totals[k]), tuple(profiles[k].tolist())) for k in (totals.argmin(), totals.argmax())]
        self._extremes = min(*seen, *self._extremes), max(*seen, *self._extremes)
        return payoffs

    def probe(self) -> None:
        """Try a few profiles, so that the wrong kind of game is refused before much is spent on it."""
        if count := min(_PROBES, self.remaining // 8):
            self.ask_apart(self._random_profiles(count))
            self.require_constant_sum()

    def ask_apart(self, profiles: Integers) -> Floats:
        """The payoffs at profiles of shape (B, N), each with random numbers of its own."""
        return self.ask_in_common(profiles[:, None], np.arange(len(profiles)))[:, 0]

    def require_constant_sum(self) -> None:
        rounding = _ROUNDING * self.game.ranges.max() + 1e-14 * np.abs(self.game.bounds).max()
        if self._noisy or not self._extremes or self._extremes[1][0] - self._extremes[0][0] <= rounding:
            return
        if isinstance(self, Memo):
            self.spot_check()
            raise _refusal("payoffs", *self._extremes)
        count = min(_PROBES, self.remaining // (2 * _REPEATS))
        if count < 2:
            return
        profiles = np.vstack([[own for _, own in self._extremes], self._random_profiles(count - 2)])
        totals = self.ask_apart(profiles.repeat(_REPEATS, axis=0)).sum(axis=1).reshape(count, _REPEATS)
        # The second term allows for rare outcomes that the spread of one profile's totals misses.
        spread = self._extremes[1][0] - self._extremes[0][0]
        errors = _ERRORS * (totals.std(axis=1) / np.sqrt(_REPEATS) + spread / _REPEATS)
        means = totals.mean(axis=1)
        low, high = (means + errors).argmin(), (means - errors).argmax()
        if means[high] - means[low] > errors[high] + errors[low]:
            raise _refusal("mean payoffs", *((means[k], tuple(profiles[k].tolist())) for k in (low, high)))
        self._noisy = True

    def _random_profiles(self, count: int) -> Integers:
        return self.rng.integers(self.game.shape, size=(count, self.game.players))


class SumWatchingMemo(SumWatcher, Memo):
    """The same for a deterministic simulator."""


def _refusal(what: str, *ends: tuple[float, tuple[int, ...]]) -> SimulatorError:
    here, there = (f"{total:.7g} at profile {profile}" for total, profile in ends)
    return SimulatorError(
        f"the simulator is not zero-sum or constant-sum: {what} add up to {here}, but {there}; "
        "use approximate_cce"
    )
