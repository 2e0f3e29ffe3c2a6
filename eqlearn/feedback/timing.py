"""What learners are told about the delays of a chunk of rounds."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from eqlearn.core.arrays import Floats, Integers
from eqlearn.feedback.delays import Delay

_CHUNK = 2**16


@dataclass(frozen=True)
class Timing:
    """One entry for each of some consecutive rounds t.

    Attributes
    ----------
    rounds
        t itself, counted from 1.
    delays
        d_t.
    outstanding
        The number of earlier rounds whose feedback has not arrived when round t is played.
    delay_sum
        The sum of d_s over the rounds s <= t, as a measure for step sizes. Feedback that never arrives adds
        nothing, and no delay adds more than 1 + sqrt(the sum before it): one stale sample does bounded
        harm, and should not slow all later learning.
    """

    rounds: Integers
    delays: Integers
    outstanding: Integers
    delay_sum: Floats


@dataclass(frozen=True)
class DelaySequence:
    """One player's delays over a whole run."""

    delay: Delay
    seed: int
    horizon: int

    def at(self, rounds: Integers) -> Integers:
        return self.delay.at(rounds, self.seed)

    def chunks(self) -> Iterator[tuple[Integers, Integers]]:
        """Rounds and their delays, up to the horizon."""
        for first in range(1, self.horizon + 1, _CHUNK):
            rounds = np.arange(first, min(first + _CHUNK, self.horizon + 1))
            yield rounds, self.at(rounds)

    def arrived_sum(self) -> float:
        """The sum of the delays that end within the horizon."""
        return sum(float(d.sum(where=t + d <= self.horizon, dtype=float)) for t, d in self.chunks())
