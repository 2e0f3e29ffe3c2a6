"""Upper bounds on means that hold at all times, by betting (after Waudby-Smith and Ramdas 2024).

Let X <= top have mean mu, and choose a centre c and a bet 0 <= b < 1 / (top - c) before seeing it. Then

    E[1 + b (c - X)] = 1 + b (c - mu) <= exp(b (c - mu)),

so the product of (1 + b (c - X)) / exp(b (c - mu)) over the samples is a non-negative supermartingale. By
Ville's inequality it ever reaches 1 / risk with probability at most `risk`. Solving for mu gives

    mu <= (ln(1 / risk) + sum(b c - ln(1 + b (c - X)))) / sum(b).

Any bets are valid. Good ones, which follow the variance, make the bound tight.

Without a `top`, ln(1 + y) gives way to y - y^2 / 2 for y < 0. That bound is asymptotic, and needs only a
variance (Waudby-Smith, Arbour, Sinha, Kennedy and Ramdas 2024).
"""

import math
from typing import NamedTuple, Self

import numpy as np

from eqlearn.core.arrays import Floats, Integers

BOLDEST = 0.95
"""The largest share of its wealth that a bet can lose."""
PLANNED = 0.8
"""What a plan lets it lose, as the last bit of boldness costs more than it gains."""
_USUAL_SWING = 0.5
"""The most that a plan lets a usual sample move the wealth. Past it, a variance says too little."""
LEAST_ASYMPTOTIC = 32
"""An asymptotic bound says nothing until it has this many samples."""


class Terms(NamedTuple):
    """A batch of `count` independent samples X of each mean, as the sums of the `powers_of` X - centre.

    Attributes
    ----------
    rises, falls
        The most by which a sample could have exceeded its centre, and fallen short of it.
    informative
        How many of the samples told anything of each mean.
    """

    count: int  # type: ignore[assignment]
    centres: Floats
    powers: Floats
    rises: Floats
    falls: Floats
    informative: Floats

    def negated(self) -> Self:
        powers = self.powers[[0, 1, 3, 2]] * np.array([[-1], [1], [1], [1]])
        return self._replace(centres=-self.centres, powers=powers, rises=self.falls, falls=self.rises)


def powers_of(values: Floats) -> Floats:
    """On a new first axis: the values, their squares, and the cubed sizes of those above and below 0."""
    squares = values * values
    return np.array([values, squares, squares * np.maximum(values, 0), squares * np.maximum(-values, 0)])


def _cubic_rest(y: Floats) -> Floats:
    return (-np.log1p(-y) - y - y**2 / 2) / y**3


class UpperBounds:
    """A bound for each of `size` means. For lower bounds, negate the samples.

    If the means change from batch to batch, each bound is on their average, weighted by the stakes.
    """

    def __init__(self, size: int | tuple[int, int], asymptotic: bool = False) -> None:
        self.asymptotic, self.informative = asymptotic, np.zeros(size)
        self.stakes, self._sums, self._peaks = np.zeros(size), np.zeros(size), np.zeros(size)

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
        lost = bets * excess
        returns = loose_log1p(-lost) if self.asymptotic else np.log1p(-lost)
        self._sums[chosen] += len(samples) * bets * centre - returns.sum(axis=0)
        self.informative[chosen] += len(samples)
        self.stakes[chosen] += len(samples) * bets
        self._peaks[chosen] = np.maximum(self._peaks[chosen], excess.max(axis=0))

    def add_terms(self, terms: Terms, bets: Floats, most: Floats) -> None:
        """Take in a batch, with `bets` on each sample, chosen before it. No mean exceeds `most`.

        The part of a bet that could lose more than `BOLDEST` is not placed, and is charged at `most`.
        """
        first, second, rising, falling = terms.powers
        if self.asymptotic:
            placed = np.where(np.isfinite(terms.rises), bets, 0)
            costs = placed * first + placed**2 * second / 2
        else:
            placed = np.minimum(bets, BOLDEST / np.maximum(terms.rises, 1e-300))
            # What -ln(1 - y) has beyond y + y^2 / 2, over y^3, grows with y, so its ends bound it.
            highest, deepest = (
                np.minimum(placed * np.minimum(end, 1e100), 1e9) for end in (terms.rises, terms.falls)
            )
            cubes = rising * _cubic_rest(highest.clip(0.05, BOLDEST)) - falling * _cubic_rest(
                -np.maximum(deepest, 0.05)
            )
            costs = placed * (first + placed * (second / 2 + placed * cubes))
        unplaced = np.where(placed < bets, most, 0) * (bets - placed)
        self.add_costs(
            terms.count * (placed * terms.centres + unplaced) + costs, terms.count * bets, terms.informative
        )

    def add_costs(self, costs: Floats, stakes: Floats, informative: Floats) -> None:
        """Take in any batch for which exp(stakes * mean - costs) has an expectation of at most 1."""
        self._sums += costs
        self.stakes += stakes
        self.informative += informative

    def numerators(self, risk: float | Floats) -> Floats:
        """The bounds, times the stakes so far."""
        return self._sums - np.log(risk)

    def at(self, risk: float | Floats) -> Floats:
        """Each of these falls below its mean, now or at any other time, with probability at most `risk`."""
        with np.errstate(divide="ignore"):
            bounds = self.numerators(risk) / self.stakes
        return np.where(self.informative < LEAST_ASYMPTOTIC, np.inf, bounds) if self.asymptotic else bounds


def loose_log1p(returns: Floats) -> Floats:
    """ln(1 + y) for a bet that wins, and its series to the second power for one that loses, however much."""
    return np.where(returns > 0, np.log1p(np.abs(returns)), returns - returns**2 / 2)


def reach(variance: Floats, samples: Floats, risk: float) -> Floats:
    """About how far above the mean a bound lies after this many samples of at most 1."""
    evidence = -math.log(risk) / samples
    return np.maximum(np.sqrt(2 * variance * evidence), evidence)


def samples_needed(variance: Floats, room: Floats, risk: float) -> Floats:
    """About how many samples of at most 1 bring a bound within `room` of the mean."""
    bets = np.minimum(room / np.maximum(variance, 1e-100), BOLDEST)
    growth: Floats = bets * room - bets**2 * variance / 2
    return -math.log(risk) / growth


def stakes_needed(
    variance: Floats, room: Floats, jump: Floats, evidence: float | Floats
) -> tuple[Floats, Floats]:
    """The cheapest way to a bound within `room` of the mean, if a sample can lie `jump` above it.

    Returns the sum of the bets, and the variance of the mean of the samples that it allows.
    """
    spread = np.sqrt(variance) + 1e-150
    bets = np.minimum(np.minimum(room / spread, _USUAL_SWING) / spread, PLANNED / jump)
    stakes = evidence / (room - bets * variance / 2)
    return stakes, np.maximum(bets * variance, 1e-3 * room) / stakes
