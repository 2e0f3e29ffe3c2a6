"""From the payoffs and gains at some profiles to default targets."""

import math

import numpy as np

from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats
from eqlearn.core.spreads import OUTLIER, usual_difference, usual_spread
from eqlearn.games.base import Game
from eqlearn.games.roles import Seating
from eqlearn.search.stakes.wide import nearness
from eqlearn.search.targets import DEFAULT_SHARE, stakes_of

LEAST_PROFILES, _MOST_PROFILES, _MOST_ENTRIES = 8, 128, 2**17
_CLIFF = 1000
_SPREAD_PER_DEVIATION = 2.45
"""Payoffs that are spread evenly over a range differ by the range over this, in the root mean square."""


def profile_count(deviations: Deviations) -> int:
    """Return how many profiles to survey where that costs no query."""
    return int(np.clip(_MOST_ENTRIES // deviations.count, LEAST_PROFILES, _MOST_PROFILES))


def surveyed_stakes(deviations: Deviations, payoffs: Floats, gains: Floats, answers: Floats) -> Floats:
    """Return the stakes, from one or two draws of `payoffs[draw, profile, player]` and of their `gains`.

    `answers[profile, player]` come from all over the game, and tell a penalty from a usual loss.
    """
    by_player = np.split(gains, deviations.block_starts[1:], axis=2)
    sizes = map(_sizes, np.moveaxis(payoffs, 2, 0), by_player, answers.T)
    return stakes_of(*np.transpose(list(sizes)))


def _sizes(payoffs: Floats, gains: Floats, answers: Floats) -> tuple[float, float, float, float]:
    """Return one player's arguments of `stakes_of`. Penalties, prizes and NaN are left out."""
    if not (seen := np.isfinite(payoffs[0])).any():
        return 0, 0, 0, 1
    low, usual, high = np.quantile(payoffs[0, seen], [0.25, 0.5, 0.75], method="higher")
    difference = min(usual_difference(answers), _largest_before_cliff(usual, gains))
    reach = OUTLIER * max(difference, high - low, _isolation(usual, answers)) or np.inf
    ordinary = (np.abs(payoffs - usual) <= reach).any(axis=0)
    payoffs, gains = payoffs[:, ordinary], gains[:, ordinary]
    kept = (np.abs(gains) <= reach).any(axis=0)
    near = nearness(np.where(kept, gains, 0)[..., kept.any(axis=0)])
    gains, reached = gains[:, kept], (payoffs[..., None] + gains)[:, kept]
    # Two independent draws at one profile agree only in their mean, so their product leaves out the noise.
    spread = _root_mean(gains[0], gains[-1], gains.shape[1] - payoffs.shape[1])
    noise = _root_mean(errors := payoffs[0] - payoffs[-1], errors, 2 * len(errors))
    spread = max(_SPREAD_PER_DEVIATION * spread, noise)
    earned = _SPREAD_PER_DEVIATION * _root_mean(payoffs[0], payoffs[-1], payoffs.shape[1])
    return spread, earned, max(np.ptp(reached), usual_spread(answers)), max(near, noise / (spread or 1))


def _largest_before_cliff(payoff: float, gains: Floats) -> float:
    """Return the largest of the gains that are of this usual `payoff`'s size, if one void follows them.

    Beyond a capacity, most of a game may be penalties, which then set its usual difference.
    """
    steady = np.abs(gains[0] - gains[-1]) < np.abs(gains[0] + gains[-1]) / 2  # More than noise.
    sizes = np.sort(np.abs(gains[0][steady]))
    edges = np.flatnonzero(sizes[1:] / _CLIFF > sizes[:-1])
    if len(edges) != 1 or edges[0] < len(sizes) / 10:  # The tails of a kernel have many voids.
        return np.inf
    return (
        float(sizes[edges[0]]) if abs(payoff) / OUTLIER < sizes[edges[0]] < OUTLIER * abs(payoff) else np.inf
    )


def _isolation(payoff: float, answers: Floats) -> float:
    """Return how far the nearest other answer lies, if there are some on both sides, or else 0.

    In a league of sure wins, a draw lies between two clusters. Neither is a penalty or a prize.
    """
    above, below = answers[answers > payoff] - payoff, payoff - answers[answers < payoff]
    return float(min(above.min(), below.min())) if len(above) and len(below) else 0.0


def _root_mean(first: Floats, second: Floats, count: int) -> float:
    """Return the root of the sum of products over `count`, in units where no product overflows."""
    unit = float(np.abs([first, second]).max(initial=0)) or 1
    return unit * math.sqrt(max(float((first / unit) @ (second / unit)), 0) / max(count, 1))


def targets_of(game: Game, stakes: Floats, answers: Floats) -> Floats:
    """Where no gain was seen, `answers[row, player]` tell the stakes. Bounds can only lower a target."""
    if not stakes.any() and len(answers):
        # Rare prizes are worth their mean, however large their spread.
        distances = np.abs(answers - np.median(answers, axis=0)).mean(axis=0)
        widest = np.array(list(map(usual_spread, answers.T)))
        spreads = np.min([answers.std(axis=0), _SPREAD_PER_DEVIATION * distances, widest], axis=0)
        stakes = stakes_of(spreads, _SPREAD_PER_DEVIATION * np.abs(answers.mean(axis=0)), widest)
    stakes = np.minimum(stakes if stakes.any() else 1, game.ranges)
    return DEFAULT_SHARE * (Seating.of(game).role_means(stakes) if game.roles else stakes)
