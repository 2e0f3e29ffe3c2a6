"""Upper bounds on means that hold at all times, by betting (after Waudby-Smith and Ramdas 2024).

Let X <= top have mean mu, and choose a centre c and a bet 0 <= b < 1 / (top - c) before seeing it. Then

    E[1 + b (c - X)] = 1 + b (c - mu) <= exp(b (c - mu)),

so the product of (1 + b (c - X)) / exp(b (c - mu)) over the samples is a non-negative supermartingale. By
Ville's inequality it ever reaches 1 / risk with probability at most `risk`. Solving for mu gives

    mu <= (ln(1 / risk) + sum(b c - ln(1 + b (c - X)))) / sum(b).

Any bets are valid. Good ones, which follow the variance, make the bound tight.
"""

import math

import numpy as np

from eqlearn.core.arrays import Floats, Integers

BOLDEST = 0.95
"""The largest share of its wealth that a bet can lose."""


class UpperBounds:
    """A bound for each of `size` means. For lower bounds, negate the samples."""

    def __init__(self, size: int) -> None:
        self._stakes, self._sums, self._peaks = np.zeros(size), np.zeros(size), np.zeros(size)

    def add(
        self, chosen: Integers, samples: Floats, top: Floats, centre: Floats, variance: Floats, aim: Floats
    ) -> None:
        """Take in `samples[draw, chosen]`, independent from draw to draw and at most `top`.

        `centre` and `variance` are guesses, and `aim` is how far above the mean the bound is meant to end.
        None of them may depend on these samples.
        """
        # Kelly's bet for a variable with this variance that jumps as high as any sample has.
        kelly = aim / (variance + aim * self._peaks[chosen])
        bets = np.minimum(kelly, BOLDEST / np.maximum(top - centre, 1e-3))
        excess = samples - centre
        self._sums[chosen] += len(samples) * bets * centre - np.log1p(-bets * excess).sum(axis=0)
        self._stakes[chosen] += len(samples) * bets
        self._peaks[chosen] = np.maximum(self._peaks[chosen], excess.max(axis=0))

    def at(self, risk: float) -> Floats:
        """Each of these falls below its mean, now or at any other time, with probability at most `risk`."""
        with np.errstate(divide="ignore"):
            return (self._sums - math.log(risk)) / self._stakes


def reach(variance: Floats, samples: Floats, risk: float) -> Floats:
    """About how far above the mean a bound lies after this many samples of at most 1."""
    evidence = -math.log(risk) / samples
    return np.maximum(np.sqrt(2 * variance * evidence), evidence)


def samples_needed(variance: Floats, room: Floats, risk: float) -> Floats:
    """About how many samples of at most 1 bring a bound within `room` of the mean."""
    bets = np.minimum(room / np.maximum(variance, 1e-300), BOLDEST)
    growth: Floats = bets * room - bets**2 * variance / 2
    return -math.log(risk) / growth
