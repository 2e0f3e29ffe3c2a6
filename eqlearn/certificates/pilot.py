"""A few queries that tell what a simulator's noise is like, and so which way of sampling suits it."""

import math
from typing import NamedTuple

import numpy as np

from eqlearn.certificates.scale import PayoffScale
from eqlearn.core.arrays import Floats, Integers
from eqlearn.distributions import JointDistribution, draw_independently
from eqlearn.queries.source import PayoffSource

_PAIRS = 32
_LEAST_PAIRS = 6
_SHARE_OF_BUDGET = 0.125


class Noise(NamedTuple):
    """Variances, in shares of `scale`, as means over players. They are NaN if the budget allowed no pilot."""

    scale: PayoffScale
    alone: float
    """Of a payoff at one profile."""
    paired: float
    """Of a deviation's gain at one profile, under common random numbers."""
    payoffs: float
    """Of a payoff, with the profile drawn at random too."""
    gains: float
    """Likewise of a gain."""

    @property
    def cancels(self) -> bool:
        """Whether common random numbers save more than queries that serve all players would."""
        return self.paired < 0.6 * self.alone


def measure_noise(source: PayoffSource, play: JointDistribution | list[Floats] | None = None) -> Noise:
    """Ask twice for each of some profiles of `play`, by default uniform, and for one deviation from it."""
    game, rng = source.game, source.rng
    pairs, sizes = min(_PAIRS, int(_SHARE_OF_BUDGET * source.remaining) // 4), np.array(game.sizes)
    if pairs < _LEAST_PAIRS or sizes.max() == 1:
        few = 0 if np.isfinite(game.ranges).all() else min(_PAIRS, source.remaining // 4)
        payoffs = source.ask(_draw(play, sizes, few, rng)) if few else None
        return Noise(PayoffScale.of(game, payoffs), math.nan, math.nan, math.nan, math.nan)
    profiles, places = _draw(play, sizes, pairs, rng), np.arange(pairs)
    movers = np.resize(rng.permutation(np.flatnonzero(sizes > 1)), pairs)
    moved = profiles.copy()
    moved[places, movers] = (profiles[places, movers] + rng.integers(1, sizes[movers])) % sizes[movers]
    rows = min(pairs, game.batch_size or 1) if pairs % min(pairs, game.batch_size or 1) == 0 else 1
    calls = np.array([[profiles, moved]] * 2).reshape(-1, rows, game.players)
    draws = np.tile(np.arange(2 * pairs // rows).reshape(2, 1, -1), (1, 2, 1)).ravel()
    payoffs = source.ask_in_common(calls, draws).reshape(
        2, 2, pairs, -1
    )  # [draw, moved or not, pair, player]
    scale = PayoffScale.of(game, payoffs.reshape(-1, game.players))
    shares = scale.shares(payoffs)
    gains = (shares[:, 1] - shares[:, 0])[:, places, movers]
    alone, paired = (float(((values[0] - values[1]) ** 2).mean() / 2) for values in (shares, gains))
    return Noise(scale, alone, paired, float(shares.var(axis=(0, 1, 2)).mean()), float((gains**2).mean()))


def _draw(
    play: JointDistribution | list[Floats] | None, sizes: Integers, count: int, rng: np.random.Generator
) -> Integers:
    if play is None:
        return rng.integers(sizes, size=(count, len(sizes)))
    return draw_independently(play, count, rng) if isinstance(play, list) else play.sample(count, rng)
